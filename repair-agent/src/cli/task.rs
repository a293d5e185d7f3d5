//! What the commands that build and run code share: their options, and a run from them to its report.

use std::time::Instant;

use repair_lab::{Lab, Workspace, interrupt};
use repair_model::error::{Error, Result};
use repair_model::findings::Findings;
use repair_model::options::{Selection, Settings, Shard};

use super::config::{Config, Format, MESSAGE_FORMATS};
use super::output;
use super::publish::Outlet;
use crate::flows::{self, Request};
use crate::report::{Progress, RepairRecord, Timings};

#[derive(Debug, Clone, clap::Args)]
pub struct Options {
    #[command(flatten)]
    config: Config,
    /// Open target/repair/report.html in a browser
    #[arg(long)]
    open: bool,
    /// Show where the time went, on standard error
    #[arg(long)]
    timings: bool,
    #[arg(skip)]
    shard: Option<Shard>,
    #[arg(skip)]
    since: Option<String>,
    #[command(flatten)]
    selection: Selection,
}

/// Findings that have been saved and printed.
pub struct Published {
    pub workspace: Workspace,
    pub findings: Findings,
    pub record: RepairRecord,
    format: Format,
    selection: Selection,
    settings: Settings,
}

impl Options {
    /// The same, for one of several jobs.
    pub fn sharded(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    /// The same, with failing tests held against the revision `since`.
    pub fn since(self, since: Option<String>) -> Self {
        Self { since, ..self }
    }

    /// The tests to work on.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The workspace, and the settings with its defaults.
    pub fn resolve(self) -> Result<(Workspace, Settings)> {
        let workspace = Workspace::locate(&self.selection)?;
        let config = self.config.with_defaults(workspace.configuration())?;
        Ok((workspace, config.settings()))
    }

    /// Carries out `request`, then saves and prints what it found. `suggests` adds how to apply the fixes.
    pub fn run(self, request: Request<'_>, suggests: bool) -> Result<Published> {
        let workspace = Workspace::locate(&self.selection)?;
        let config = self.config.with_defaults(workspace.configuration())?;
        let mut settings = config.settings();
        settings.since = self.since;
        match (self.shard, request) {
            // Each job finds faults of its own, so it must try all candidates for them.
            (Some(shard), Request::Explore { .. }) => {
                settings.seed = settings.seed.wrapping_add(u64::from(shard.number) - 1);
            }
            (Some(shard), _) => settings.shard = shard,
            (None, _) => {}
        }

        let (progress, timings) = (Progress::start(), Timings::default());
        let start = Instant::now();
        let show = |event| {
            timings.hear(&event, start.elapsed());
            progress.show(event);
        };
        let findings = flows::run(request, &workspace, &self.selection, &settings, &show);
        drop(progress);
        // An editor that runs this in place of `cargo check` must still get the compiler's errors.
        if let (Err(Error::Build(_)), Format::Messages { has_colours }) =
            (&findings, config.format())
        {
            let name = MESSAGE_FORMATS[usize::from(has_colours)];
            output::print_data(&workspace.compiler_messages(&self.selection, name)?)?;
        }
        let mut findings = findings?;
        if interrupt::is_cancelled() {
            return Err(Error::Interrupted);
        }
        if self.timings {
            output::print_aside(&timings.table(start.elapsed()));
        }
        findings.shard = self.shard;
        findings.hold_to(config.min_confidence());

        let outlet = Outlet {
            workspace: Some(&workspace),
            selection: &self.selection,
            format: config.format(),
            saves: true,
            suggests,
            opens: self.open,
        };
        let record = outlet.publish(&findings)?;
        if findings.is_interrupted {
            return Err(Error::Interrupted);
        }
        Ok(Published {
            workspace,
            findings,
            record,
            selection: self.selection,
            settings,
            format: config.format(),
        })
    }
}

impl Published {
    /// Fails if the user's files have changed so that the first fixes no longer hold.
    pub fn confirm_if_outdated(&mut self) -> Result<()> {
        let has_fix = self.findings.faults.iter().any(|it| !it.fixes.is_empty());
        if self.findings.is_outdated && has_fix {
            let progress = Progress::start();
            let show = |event| progress.show(event);
            let lab = Lab::open(&self.workspace, &self.selection, &self.settings, &show)?;
            self.findings.cures_all = flows::apply::confirm_again(&lab, &self.findings)?;
        }
        Ok(())
    }

    /// Prints `lines` behind the result, where they do not spoil its format.
    pub fn add(&self, lines: &str) -> Result<()> {
        match self.format {
            Format::Human => output::print(lines)?,
            _ => output::print_aside(lines),
        }
        Ok(())
    }
}
