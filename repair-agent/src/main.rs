//! `cargo repair`: explains failing tests and proposes validated fixes.
//!
//! `docs/architecture.md` describes the stages and what each must not know.

use std::process::ExitCode;

mod cli;
mod flows;
mod report;

fn main() -> ExitCode {
    // The lab starts this same binary as its rustc wrapper.
    repair_lab::act_as_helper().unwrap_or_else(|| {
        // The first thread's stack is too small for deeply nested source.
        let thread = std::thread::Builder::new().stack_size(repair_syntax::source::limits::STACK);
        let command = thread.spawn(cli::run).expect("the system starts a thread");
        command.join().unwrap_or(ExitCode::FAILURE)
    })
}
