//! The data that passes between the stages, from options to findings. It does no I/O.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

pub mod candidate;
pub mod commit;
pub mod compiler;
pub mod confidence;
pub mod error;
pub mod evidence;
pub mod experiment;
pub mod fault;
pub mod findings;
pub mod generated;
pub mod options;
pub mod rank;
pub mod verdict;
