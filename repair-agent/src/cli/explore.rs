//! `cargo repair explore`: find faults with generated calls.

use super::job::Options;
use super::status::Status;
use crate::error::Result;
use crate::report::{self, terminal};
use crate::search::Request;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Write each fault's test under `tests/`
    #[arg(long)]
    save: bool,
    /// Go on to search for fixes
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let done = arguments.options.run(
        Request::Explore {
            fixes: arguments.fix,
        },
        true,
    )?;
    for reproducer in done
        .findings
        .faults
        .iter()
        .flat_map(|fault| &fault.reproducer)
        .filter(|_| arguments.save)
    {
        done.add(&terminal::saved(&report::save_test(
            &done.workspace.root,
            reproducer,
        )?))?;
    }
    Ok(Status::of_run(&done.findings, false))
}
