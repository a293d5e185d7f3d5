//! `cargo repair`: explains failing tests and proposes validated fixes.
//!
//! `docs/architecture.md` describes the stages and what each must not know.

use std::process::ExitCode;

mod cli;
mod diagnose;
mod digest;
mod error;
mod explore;
mod findings;
mod history;
mod infer;
mod lab;
mod logic;
mod observe;
mod options;
mod patterns;
mod probe;
mod propose;
mod rank;
mod report;
mod search;
mod source;
mod validate;

fn main() -> ExitCode {
    // The lab starts this same binary as its rustc wrapper.
    lab::act_as_helper().unwrap_or_else(cli::run)
}
