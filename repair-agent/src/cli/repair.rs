//! `cargo repair`: run the tests, explain each fault, show fixes.

use super::job::Options;
use super::status::Status;
use crate::error::Result;
use crate::report::{self, terminal};
use crate::search::Request;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Write the best fix of each fault to the sources
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let done = arguments.options.run(Request::Repair, !arguments.apply)?;
    if arguments.apply {
        let fixes = report::apply(
            &done.record,
            &done.workspace.root,
            &done.record.document.first_fixes(),
        )?;
        done.add(&terminal::applied(&done.record, &fixes))?;
    }
    Ok(Status::of_run(&done.findings, arguments.apply))
}
