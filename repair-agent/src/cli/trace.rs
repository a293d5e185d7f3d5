//! `cargo repair trace`: show what contracts recorded.

use std::path::PathBuf;

use repair_core::trace_summary::TraceSummary;
use repair_lab::Workspace;
use repair_lab::observe::trace;
use repair_model::error::Result;
use repair_model::evidence::Trace;
use repair_model::options::Selection;

use super::config::Config;
use super::output;
use super::status::Status;
use crate::flows;
use crate::report::{self, Progress, terminal};

const EXAMPLES: &str = "\
Examples:
  cargo repair trace           Record the tests, and show what their contracts saw
  cargo repair trace traces    Show what a program wrote with CONTRACTS_TRACE=traces";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The folder that `CONTRACTS_TRACE` named [default: run the tests and record them]
    #[arg(value_name = "DIR", conflicts_with_all = recording_flags())]
    folder: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

/// The flags that say how to record, and so mean nothing beside a folder.
fn recording_flags() -> Vec<clap::Id> {
    let command = <Selection as clap::Args>::augment_args(clap::Command::default());
    let ids = command.get_arguments().map(|it| it.get_id().clone());
    ids.filter(|it| it != "manifest_path" && it != "target_dir")
        .collect()
}

/// Runs the command.
pub fn run(Arguments { folder, selection }: Arguments) -> Result<Status> {
    let (trace, notes, workspace) = match (folder, Workspace::locate(&selection)) {
        // A trace can be read anywhere, but a manifest that was asked for must be there.
        (_, Err(error)) if selection.manifest_path.is_some() => return Err(error),
        (Some(folder), workspace) => (trace::open(&folder)?, Vec::new(), workspace),
        (None, workspace) => {
            let workspace = workspace?;
            let (trace, notes) = record(&workspace, &selection)?;
            (trace, notes, Ok(workspace))
        }
    };
    let summary = TraceSummary::of(&trace);
    output::print(&terminal::trace(&summary))?;
    for note in &notes {
        output::print(&terminal::note(note))?;
    }
    match workspace {
        Ok(workspace) => {
            for path in report::save_drawings(&workspace.output, &summary.machines)? {
                let path = output::short_path(&path, &workspace.root);
                output::print(&terminal::saved(&path))?;
            }
        }
        Err(reason) => {
            let note = format!("no DOT or SVG file was written: {reason}");
            output::print(&terminal::note(&note))?;
        }
    }
    Ok(Status::Success)
}

fn record(workspace: &Workspace, selection: &Selection) -> Result<(Trace, Vec<String>)> {
    let config = Config::default().with_defaults(workspace.configuration())?;
    let progress = Progress::start();
    let settings = config.settings();
    let show = |event| progress.show(event);
    flows::trace::run(&flows::open_lab(workspace, selection, &settings, &show)?)
}
