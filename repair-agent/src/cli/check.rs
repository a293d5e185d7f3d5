//! `cargo repair check`: judge anyone's patch.

use std::fs;
use std::path::PathBuf;

use repair_model::error::{Error, Result};

use super::status::Status;
use super::task::Options;
use crate::flows::Request;

const EXAMPLES: &str = "\
Examples:
  cargo repair check fix.patch                  Judge a patch
  cargo repair check fix.patch --format sarif   The same, for code scanning";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A unified diff, as `git diff` or `diff -u` prints it
    patch: PathBuf,
    #[command(flatten)]
    options: Options,
}

/// Runs the command.
pub fn run(Arguments { patch, options }: Arguments) -> Result<Status> {
    let text = fs::read_to_string(&patch)
        .map_err(|error| Error::Usage(format!("cannot read `{}`: {error}", patch.display())))?;
    // `git diff --color` leaves its codes in a file.
    let text = anstream::adapter::strip_str(text.trim_start_matches('\u{feff}')).to_string();
    let published = options.run(Request::Check(&text), false)?;
    Ok(Status::of_run(&published.findings, false))
}
