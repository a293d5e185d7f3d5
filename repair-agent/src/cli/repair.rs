//! `cargo repair`: run the tests, explain each fault, show fixes.

use super::config::{Config, Format};
use super::status::Status;
use super::{apply, output};
use crate::error::Result;
use crate::lab::Workspace;
use crate::options::Selection;
use crate::report::{self, Progress, Record, terminal};
use crate::search;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Write the best fix of each fault to the sources
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    selection: Selection,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let selection = &arguments.selection;
    let workspace = Workspace::locate(selection)?;
    let config = arguments.config.with_defaults(workspace.configuration())?;

    let progress = Progress::start();
    let show = |event| progress.show(event);
    let findings = search::repair(&workspace, selection, &config.settings(), &show)?;
    drop(progress);

    let record = Record::new(&findings);
    // Saved first, so that a script can act on what it reads; but a failure to save must not
    // cost the user the result.
    let saved = record.save(&workspace.output);
    match config.format() {
        Format::Human => {
            let command = apply::command_line(selection.manifest_path.as_deref());
            let hint = (saved.is_ok() && !arguments.apply).then_some(command.as_str());
            output::print(&terminal::run(&findings, &record, hint))?;
        }
        Format::Json => output::print_data(&record.document.to_json())?,
    }
    saved?;

    if arguments.apply {
        let fixes = report::apply(&record, &workspace.root, &record.document.first_fixes())?;
        let lines = terminal::applied(&record, &fixes);
        match config.format() {
            Format::Human => output::print(&lines)?,
            Format::Json => output::print_aside(&lines),
        }
    }
    Ok(Status::of_run(&findings, arguments.apply))
}
