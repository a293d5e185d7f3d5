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
    /// Look for what has broken the tests since this commit [default: HEAD]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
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
    let options = arguments
        .options
        .sharded(arguments.shard)
        .since(arguments.since);
    let mut published = options.run(request, !arguments.apply)?;
    if arguments.apply {
        published.confirm_if_outdated()?;
        let ids = published.record.document.first_fixes();
        let lines = apply::write(&published.record, &published.workspace, &ids)?;
        published.add(&lines)?;
    }
    Ok(Status::of_run(&published.findings, arguments.apply))
}
