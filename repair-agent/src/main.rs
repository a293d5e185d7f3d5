//! `cargo repair`: explains failing tests and proposes validated fixes.
//!
//! `docs/architecture.md` describes the stages and what each must not know.

mod error;
mod findings;
mod options;
mod source;

fn main() {}
