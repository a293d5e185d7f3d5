//! What the commands that build and run code share: their options, and how their findings go out.

use super::config::{Config, Format};
use super::{apply, output};
use crate::error::{Error, Result};
use crate::findings::Findings;
use crate::lab::Workspace;
use crate::options::{Selection, Settings};
use crate::report::{Progress, Record, terminal};
use crate::search::{self, Request};

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    selection: Selection,
}

/// A run that has been reported.
pub struct Done {
    pub workspace: Workspace,
    pub findings: Findings,
    pub record: Record,
    format: Format,
}

impl Options {
    /// The workspace, and the settings with its defaults.
    pub fn settle(self) -> Result<(Workspace, Settings)> {
        let workspace = Workspace::locate(&self.selection)?;
        let settings = self
            .config
            .with_defaults(workspace.configuration())?
            .settings();
        Ok((workspace, settings))
    }

    /// Carries out `request`, then saves and prints what it found. `suggests` adds how to apply the fixes.
    pub fn run(self, request: Request<'_>, suggests: bool) -> Result<Done> {
        let workspace = Workspace::locate(&self.selection)?;
        let config = self.config.with_defaults(workspace.configuration())?;

        let progress = Progress::start();
        let show = |event| progress.show(event);
        let findings = search::run(
            request,
            &workspace,
            &self.selection,
            &config.settings(),
            &show,
        )?;
        drop(progress);

        let record = Record::new(&findings);
        // Saved first, so that a script can act on what it reads; but a failure to save must not
        // cost the user the result.
        let saved = record.save(&workspace.output);
        match config.format() {
            Format::Human => {
                let command = apply::command_line(self.selection.manifest_path.as_deref());
                let hint = (saved.is_ok() && suggests).then_some(command.as_str());
                output::print(&terminal::run(&findings, &record, hint))?;
            }
            Format::Json => output::print_data(&record.document.to_json())?,
        }
        saved?;
        if findings.is_interrupted {
            return Err(Error::Interrupted);
        }
        Ok(Done {
            workspace,
            findings,
            record,
            format: config.format(),
        })
    }
}

impl Done {
    /// Prints `lines` behind the result, where they do not spoil its format.
    pub fn add(&self, lines: &str) -> Result<()> {
        match self.format {
            Format::Human => output::print(lines)?,
            Format::Json => output::print_aside(lines),
        }
        Ok(())
    }
}
