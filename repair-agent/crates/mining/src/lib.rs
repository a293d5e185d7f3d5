//! What can be mined from a crate as it is: contracts from its calls, and fixes from its commits. It does no I/O.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

pub mod history;
pub mod infer;
pub mod replay;
