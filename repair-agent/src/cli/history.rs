//! `cargo repair history`: which past commits a repair system could have made.

use repair_model::error::Result;

use super::config::Format;
use super::output;
use super::status::Status;
use crate::flows;
use crate::report::{Progress, history};

const EXAMPLES: &str = "\
Examples:
  cargo repair history                 Survey all commits up to HEAD
  cargo repair history v1.0..main      Survey a range
  cargo repair history --format json   Print the commits as a data set";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The commits to survey, as for `git log`
    #[arg(default_value = "HEAD")]
    range: String,
    /// Form of the result on standard output
    #[arg(long, value_name = "FORMAT", default_value = "human", value_parser = Format::without_sarif())]
    format: Format,
}

/// Runs the command.
pub fn run(Arguments { range, format }: Arguments) -> Result<Status> {
    let progress = Progress::start();
    let survey = flows::history::run(&range, &|event| progress.show(event))?;
    drop(progress);
    match format {
        Format::Human | Format::Sarif => output::print(&history::to_text(&survey))?,
        Format::Json => output::print_data(&history::to_json(&survey))?,
    }
    Ok(Status::Success)
}
