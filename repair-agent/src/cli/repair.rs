//! `cargo repair`: run the tests, explain each fault, show fixes.

use std::path::PathBuf;

use repair_core::trace_summary::Incident;
use repair_lab::observe::trace;
use repair_model::error::Result;
use repair_model::options::Shard;

use super::apply;
use super::status::Status;
use super::task::Options;
use crate::flows::Request;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Write the best fix of each fault to the sources
    #[arg(long)]
    apply: bool,
    /// Also repair the violations in the trace in this folder
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
    /// Judge only part K of N of the candidates; `merge` joins the reports
    #[arg(long, value_name = "K/N", conflicts_with = "apply")]
    shard: Option<Shard>,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let trace = arguments.trace.as_deref().map(trace::open).transpose()?;
    let incidents = trace.as_ref().map(Incident::all);
    let request = incidents
        .as_deref()
        .map_or(Request::Repair, Request::RepairRecorded);
    let done = arguments
        .options
        .sharded(arguments.shard)
        .run(request, !arguments.apply)?;
    if arguments.apply {
        let ids = done.record.document.first_fixes();
        done.add(&apply::write(&done.record, &done.workspace, &ids)?)?;
    }
    Ok(Status::of_run(&done.findings, arguments.apply))
}
