//! `cargo repair completions`: a script for the user's shell.

use clap_complete::Shell;
use repair_model::error::Result;

use super::output;
use super::status::Status;

const EXAMPLES: &str = "\
Examples:
  cargo repair completions bash > ~/.local/share/bash-completion/completions/cargo-repair
  cargo repair completions zsh > ~/.zfunc/_cargo-repair
  cargo repair completions fish > ~/.config/fish/completions/cargo-repair.fish";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell to write it for
    shell: Shell,
}

/// Runs the command, for the whole command line `top`.
pub fn run(Arguments { shell }: Arguments, mut top: clap::Command) -> Result<Status> {
    let (name, mut script) = (top.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut top, name, &mut script);
    // For bash, the generator spells the hyphen of our name in two ways, and then finds no subcommand.
    let script = String::from_utf8_lossy(&script).replace("cargo__subcmd__repair", "cargo__repair");
    output::print_data(&script)?;
    Ok(Status::Success)
}
