//! `cargo repair`: run the tests, explain each fault, show fixes.

use std::path::PathBuf;

use super::job::Options;
use super::status::Status;
use crate::digest::Incident;
use crate::error::Result;
use crate::observe::Trace;
use crate::report::{self, terminal};
use crate::search::Request;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Write the best fix of each fault to the sources
    #[arg(long)]
    apply: bool,
    /// Also repair the violations in the trace in this folder
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let trace = arguments.trace.as_deref().map(Trace::open).transpose()?;
    let incidents = trace.as_ref().map(Incident::all);
    let request = incidents
        .as_deref()
        .map_or(Request::Repair, Request::RepairRecorded);
    let done = arguments.options.run(request, !arguments.apply)?;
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
