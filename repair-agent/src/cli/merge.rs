//! `cargo repair merge`: join the reports of several jobs.

use std::path::PathBuf;

use repair_lab::Workspace;
use repair_model::confidence::Confidence;
use repair_model::error::Result;
use repair_model::options::Selection;

use super::config::{Config, Format};
use super::publish::Outlet;
use super::status::Status;
use crate::report;

const EXAMPLES: &str = "\
Examples:
  cargo repair merge shards/*/report.json           Show the best fixes of all shards
  cargo repair merge 1.json 2.json --format sarif   The same, for code scanning";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The `report.json` of each shard
    #[arg(value_name = "REPORT", required = true)]
    reports: Vec<PathBuf>,
    /// Form of the result on standard output [default: human]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// Report only the fixes that are right with this probability [default: 0]
    #[arg(long, value_name = "P")]
    min_confidence: Option<Confidence>,
    /// Open target/repair/report.html in a browser
    #[arg(long)]
    open: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let selection = Selection {
        manifest_path: arguments.manifest_path,
        ..Selection::default()
    };
    let workspace = match Workspace::locate(&selection) {
        // Reports can be merged anywhere, but a manifest that was asked for must be there.
        Err(error) if selection.manifest_path.is_some() => return Err(error),
        located => located.ok(),
    };
    let mut config = Config::of_report(arguments.format, arguments.min_confidence);
    if let Some(workspace) = &workspace {
        config = config.with_defaults(workspace.configuration())?;
    }
    let root = workspace.as_ref().map(|it| it.root.as_path());
    let mut merged = report::merge(&arguments.reports, root)?;
    merged.findings.hold_to(config.min_confidence());
    let outlet = Outlet {
        workspace: workspace.as_ref(),
        selection: &selection,
        format: config.format(),
        saves: merged.fits_workspace,
        suggests: true,
        opens: arguments.open,
    };
    outlet.publish(&merged.findings)?;
    Ok(Status::of_run(&merged.findings, false))
}
