//! The reasoning: what is at fault, what might fix it, and which fix is likeliest. It does no I/O.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

pub mod answers;
pub mod diagnose;
pub mod propose;
pub mod rank;
pub mod synthesis;
pub mod trace_summary;
