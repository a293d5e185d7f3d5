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
    lab::act_as_helper().unwrap_or_else(|| {
        // The first thread's stack is too small for deeply nested source.
        let thread = std::thread::Builder::new().stack_size(source::limits::STACK);
        let command = thread.spawn(cli::run).expect("the system starts a thread");
        command.join().unwrap_or(ExitCode::FAILURE)
    })
}
