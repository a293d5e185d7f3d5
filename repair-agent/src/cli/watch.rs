//! `cargo repair watch`: a new run after each save.

use std::thread;
use std::time::{Duration, Instant};

use repair_lab::{Stamps, Workspace, interrupt};
use repair_model::error::{Error, Result};

use super::output;
use super::status::Status;
use super::task::Options;
use crate::flows::Request;
use crate::report::terminal;

const EXAMPLES: &str = "\
Examples:
  cargo repair watch                         Explain and repair after each save
  cargo repair watch --message-format json   The same, for an editor";

/// The least time between two looks at the files. An editor that saves several is done by then.
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
}

/// Runs until Ctrl-C.
pub fn run(Arguments { options }: Arguments) -> Result<Status> {
    let (workspace, _) = options.clone().resolve()?;
    interrupt::catch()?;
    while !interrupt::has_come() {
        interrupt::set_cancelled(false);
        let stamps = workspace.stamps()?;
        thread::scope(|scope| {
            scope.spawn(|| interrupt::set_cancelled(awaits_change(&workspace, &stamps)));
            match options.clone().run(Request::Repair, true) {
                Err(Error::Interrupted) if interrupt::has_come() => {}
                Err(Error::Interrupted) => output::print_aside(&terminal::note(
                    "a file has changed, so this run is dropped",
                )),
                // Code that is being edited often does not build, and has no tests yet.
                outcome => {
                    outcome.err().iter().for_each(output::print_error);
                    output::print_aside(&terminal::note("waiting for a change"));
                }
            }
        });
    }
    Ok(Status::Interrupted)
}

/// Waits until the files are no longer as `stamps` say, or Ctrl-C has come. Says whether it was the former.
fn awaits_change(workspace: &Workspace, stamps: &Stamps) -> bool {
    while !interrupt::has_come() {
        let start = Instant::now();
        let has_changed = !workspace.stamps().is_ok_and(|it| it == *stamps);
        // In a large tree, looking must leave the processor to the run.
        thread::sleep(PAUSE.max(start.elapsed() * 10));
        if has_changed {
            return true;
        }
    }
    false
}
