//! `cargo repair explore`: find faults with generated calls.

use repair_model::error::Result;
use repair_model::options::Shard;

use super::status::Status;
use super::task::Options;
use crate::flows::Request;
use crate::report::{self, terminal};

const EXAMPLES: &str = "\
Examples:
  cargo repair explore --budget 20   Search for faults for 20 seconds
  cargo repair explore --save        Keep the test of each fault
  cargo repair explore --fix         Also search for fixes
  cargo repair explore --shard 2/4   Explore as the second of four CI jobs";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Write each fault's test under `tests/`
    #[arg(long)]
    save: bool,
    /// Go on to search for fixes
    #[arg(long)]
    fix: bool,
    /// Explore as job K of N, with a seed of its own; `merge` joins the reports
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let options = arguments.options.sharded(arguments.shard);
    let fixes = arguments.fix;
    let published = options.run(Request::Explore { fixes }, true)?;
    if arguments.save {
        let faults = &published.findings.faults;
        for reproducer in faults.iter().flat_map(|fault| &fault.reproducer) {
            let path = report::save_test(&published.workspace.root, reproducer)?;
            published.add(&terminal::saved(&path))?;
        }
    }
    Ok(Status::of_run(&published.findings, false))
}
