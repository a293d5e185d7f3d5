//! Text and trees: the user's source, conditions as formulas, panics and their patterns. It does no I/O.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

pub mod logic;
pub mod panic_log;
pub mod patterns;
pub mod source;
pub mod unified_diff;

/// Compiles a `pattern` that this crate spells out.
fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("the pattern is valid")
}
