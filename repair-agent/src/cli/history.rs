//! `cargo repair history`: which past commits a repair system could have made, and which fixes this one finds.

use std::num::NonZeroU32;

use repair_lab::{Repository, Workspace, interrupt};
use repair_mining::replay::Replays;
use repair_model::error::{Error, Result};
use repair_model::findings::Event;
use repair_model::options::{Selection, Shard};

use super::config::{Config, Format};
use super::output;
use super::status::Status;
use crate::flows;
use crate::flows::replay::{Past, Replayer};
use crate::report::replay::{self, Journal};
use crate::report::{Progress, history};

const EXAMPLES: &str = "\
Examples:
  cargo repair history                 Survey all commits up to HEAD
  cargo repair history v1.0..main      Survey a range
  cargo repair history --format json   Print the commits as a data set
  cargo repair history --replay        See which past bugs it would have fixed";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The commits to survey, as for `git log`
    #[arg(default_value = "HEAD")]
    range: String,
    /// Form of the result on standard output
    #[arg(long, value_name = "FORMAT", default_value = "human", value_parser = Format::without_sarif())]
    format: Format,
    /// Repair the bug behind each small commit with a test, and compare with the real fix
    #[arg(long)]
    replay: bool,
    /// Time for each repair [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "replay")]
    budget: Option<NonZeroU32>,
    /// Replay only the Kth of N shares of the commits
    #[arg(long, value_name = "K/N", requires = "replay")]
    shard: Option<Shard>,
    #[command(flatten)]
    selection: Selection,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    if arguments.replay {
        return replay(arguments);
    }
    if arguments.selection != Selection::default() {
        let problem = "the flags of `cargo test` need `--replay`: a survey builds nothing";
        return Err(Error::Usage(problem.to_owned()));
    }
    let progress = Progress::start();
    let survey = flows::history::run(&arguments.range, &|event| progress.show(event))?;
    drop(progress);
    match arguments.format {
        Format::Human | Format::Sarif | Format::Messages { .. } => {
            output::print(&history::to_text(&survey))?
        }
        Format::Json => output::print_data(&history::to_json(&survey))?,
    }
    Ok(Status::Success)
}

fn replay(arguments: Arguments) -> Result<Status> {
    let repository = Repository::open()?;
    let workspace = Workspace::locate(&arguments.selection)?;
    let config = Config::of_budget(arguments.budget).with_defaults(workspace.configuration())?;
    let settings = config.settings();
    let journal = Journal::open(&workspace.output, &settings, &arguments.selection)?;
    let selection = Selection {
        target_dir: Some(workspace.target_folder()),
        ..arguments.selection
    };
    let progress = Progress::start();
    let replayer = Replayer {
        repository: &repository,
        selection: &selection,
        settings: &settings,
        events: &|event| progress.show(event),
    };
    let past = replayer.find(&arguments.range, arguments.shard.unwrap_or(Shard::ONLY))?;
    let replays = resume(&replayer, past, &journal)?;
    drop(progress);
    match arguments.format {
        Format::Human | Format::Sarif | Format::Messages { .. } => {
            output::print(&replay::to_text(&replays))?
        }
        Format::Json => output::print_data(&replay::to_json(&replays))?,
    }
    if interrupt::has_come() {
        return Err(Error::Interrupted);
    }
    Ok(Status::Success)
}

/// Replays the fixes of `past` that `journal` lacks, until Ctrl-C.
fn resume(replayer: &Replayer<'_>, past: Past, journal: &Journal) -> Result<Replays> {
    let (mut replays, mut notes, total) = (Vec::new(), past.notes, past.fixes.len());
    for (done, fix) in past.fixes.iter().enumerate() {
        if let Some(known) = journal.recall(&fix.id)? {
            replays.push(known);
            continue;
        }
        let subject = format!("{:.10} {}", fix.id, fix.subject);
        (replayer.events)(Event::Stage("Replaying", subject));
        (replayer.events)(Event::Progress { done, total });
        let Some(replay) = interrupt::survive(replayer.replay(fix, &past.newest))? else {
            notes.push(format!(
                "stopped after {done} of {total}: the same command goes on from there"
            ));
            break;
        };
        journal.keep(&replay)?;
        replays.push(replay);
    }
    Ok(Replays {
        replays,
        scanned: past.scanned,
        notes,
    })
}
