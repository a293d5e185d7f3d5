//! `cargo repair infer`: propose contracts, as a patch.

use std::path::PathBuf;

use repair_lab::Workspace;
use repair_model::error::Result;
use repair_model::options::Selection;

use super::config::{Config, Format};
use super::output;
use super::status::Status;
use crate::flows;
use crate::report::{Progress, inferred, terminal};

const EXAMPLES: &str = "\
Examples:
  cargo repair infer                 Propose contracts, as target/repair/infer.patch
  cargo repair infer --no-explore    Learn from the tests alone
  cargo repair infer --format json   Print the contracts for another program";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("message_format", |it| it.hide(true)), mut_arg("proposer", |it| it.hide(true)))]
#[command(mut_arg("format", |it| it.value_parser(Format::without_sarif())))]
#[command(mut_arg("no_explore", |it| it.help("Infer from the tests alone, with no generated calls")))]
pub struct Arguments {
    /// Depend on the `contracts-runtime` in this folder [default: that of the registry]
    #[arg(long, value_name = "DIR")]
    runtime_path: Option<PathBuf>,
    #[command(flatten)]
    config: Config,
    #[command(flatten)]
    selection: Selection,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let workspace = Workspace::locate(&arguments.selection)?;
    let config = arguments.config.with_defaults(workspace.configuration())?;
    let progress = Progress::start();
    let inference = flows::infer::run(
        &workspace,
        &arguments.selection,
        &config.settings(),
        arguments.runtime_path.as_deref(),
        &|event| progress.show(event),
    )?;
    drop(progress);

    // A failure to save must not cost the user the result.
    let saved = inferred::save(&workspace.output, &inference);
    match config.format() {
        // SARIF can only come from the configuration, which means it for the commands that find faults.
        Format::Human | Format::Sarif | Format::Messages { .. } => {
            let path = saved.iter().flatten().next();
            let path = path.map(|it| output::short_path(it, &workspace.root));
            output::print(&terminal::inferred(&inference, path.as_deref()))?;
        }
        Format::Json => output::print_data(&inferred::to_json(&inference))?,
    }
    saved.map(|_| Status::Success)
}
