//! The command line: arguments, one file per command, exit statuses.

mod apply;
mod check;
mod completions;
mod config;
mod explore;
mod history;
mod infer;
mod mcp;
mod merge;
mod output;
mod panic;
mod publish;
mod repair;
mod review;
mod status;
mod task;
mod trace;
mod watch;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand, ValueEnum};

use self::status::Status;

const EXAMPLES: &str = "\
Examples:
  cargo repair                     Explain each failing test and show fixes
  cargo repair --apply             Also write the best fix of each fault
  cargo repair -p parser -- utf8   Work on one package's tests with `utf8` in their names
  cargo repair --format json       Print the report for another program
  cargo repair --open              Also show the evidence in a browser
  cargo repair --shard 2/4         Search as the second of four CI jobs
  cargo repair apply 1.2           Write the second fix for the last run's first fault
  cargo repair watch               Run again after each save
  cargo repair explore --save      Find faults with generated calls, and keep their tests
  cargo repair check fix.patch     Judge a patch
  cargo repair trace               Show violations, clause coverage and state machines
  cargo repair --trace traces      Repair the violations that a program recorded
  cargo repair infer               Propose contracts for code that has none
  cargo repair panic crash.log     Suggest patches for the panics in a log
  cargo repair history             Find the past commits that a tool could have made

Exit status:
    0  no fault, or `--apply` left all tests passing
    1  the tool failed
    2  usage, no manifest or no tests
    3  faults, each with a fix
    4  a fault with no fix
    5  the package does not build
  130  stopped by Ctrl-C or SIGTERM";

/// Explain failing tests and propose validated fixes
#[derive(Debug, Parser)]
#[command(
    name = "cargo-repair",
    bin_name = "cargo repair",
    version,
    args_conflicts_with_subcommands = true,
    after_help = EXAMPLES
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// When to use colours
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    repair: repair::Arguments,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Apply fixes of the last run
    Apply(apply::Arguments),
    /// Run again after each save
    Watch(watch::Arguments),
    /// Serve coding agents over the Model Context Protocol
    Mcp(mcp::Arguments),
    /// Find faults with generated calls, and show a minimal test for each
    Explore(explore::Arguments),
    /// Judge a patch with the tests, the contracts and generated calls
    Check(check::Arguments),
    /// Show the violations, clause coverage and state machines of a trace
    Trace(trace::Arguments),
    /// Propose contracts that describe what the code does, as a patch
    Infer(infer::Arguments),
    /// Explain the panics in a log and suggest patches, with no test run
    Panic(panic::Arguments),
    /// Say which past commits lie in the search space of which repair system
    History(history::Arguments),
    /// Join the reports of `--shard` runs
    Merge(merge::Arguments),
    /// Print a script that completes the arguments in a shell
    Completions(completions::Arguments),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = match parse(env::args_os()) {
        Ok(cli) => cli,
        Err(error) => {
            output::use_color(color_among(env::args_os()));
            // If the stream is closed, there is no one left to tell.
            let _ = error.print();
            return Status::from(&error).into();
        }
    };
    output::use_color(cli.color);
    env_logger::init_from_env(env_logger::Env::new().filter("CARGO_REPAIR_LOG"));
    let result = match cli.command {
        None => repair::run(cli.repair),
        Some(Command::Apply(arguments)) => apply::run(arguments),
        Some(Command::Watch(arguments)) => watch::run(arguments),
        Some(Command::Mcp(arguments)) => mcp::run(arguments),
        Some(Command::Explore(arguments)) => explore::run(arguments),
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Trace(arguments)) => trace::run(arguments),
        Some(Command::Infer(arguments)) => infer::run(arguments),
        Some(Command::Panic(arguments)) => panic::run(arguments),
        Some(Command::History(arguments)) => history::run(arguments),
        Some(Command::Merge(arguments)) => merge::run(arguments),
        Some(Command::Completions(arguments)) => completions::run(arguments, Cli::command()),
    };
    let status = result.unwrap_or_else(|error| {
        output::print_error(&error);
        Status::from(&error)
    });
    status.into()
}

fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    let mut arguments = Vec::from_iter(arguments);
    // Cargo runs `cargo repair …` as `cargo-repair repair …`.
    if arguments.get(1).is_some_and(|first| first == "repair") {
        arguments.remove(1);
    }
    Cli::try_parse_from(arguments)
}

/// What `--color` asks for, in a line that clap stops reading at `--help` or at a mistake.
fn color_among(arguments: impl Iterator<Item = OsString>) -> ColorChoice {
    let words = arguments.map(|it| it.to_string_lossy().into_owned());
    let words = Vec::from_iter(words.take_while(|it| it != "--"));
    let mut parts = words.iter().flat_map(|it| it.splitn(2, '='));
    let value = parts.find(|&it| it == "--color").and(parts.next());
    let choice = value.and_then(|it| ValueEnum::from_str(it, false).ok());
    choice.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Result<Cli, clap::Error> {
        parse(line.split(' ').map(OsString::from))
    }

    #[test]
    fn runs_through_cargo_and_directly() {
        for rest in ["", " --budget 5 -p a -- repair", " apply 1.1 --color never"] {
            let direct = parse_line(&format!("cargo-repair{rest}")).unwrap();
            let through_cargo = parse_line(&format!("cargo-repair repair{rest}")).unwrap();
            assert_eq!(format!("{direct:?}"), format!("{through_cargo:?}"));
        }
    }

    #[test]
    fn help_succeeds_and_mistakes_are_usage_errors() {
        for (arguments, expected) in [
            ("--help", Status::Success),
            ("--version", Status::Success),
            ("--budget 0", Status::Usage),
            ("--budget soon", Status::Usage),
            ("--format xml", Status::Usage),
            ("--format json --message-format json", Status::Usage),
            ("--apply apply", Status::Usage),
            ("apply --budget 5", Status::Usage),
            ("trace traces --lib", Status::Usage),
            ("trace --format json", Status::Usage),
            ("history --format sarif", Status::Usage),
            ("infer --format sarif", Status::Usage),
            ("--shard 0/2", Status::Usage),
            ("--shard 1/2 --apply", Status::Usage),
            ("check fix.patch --shard 1/2", Status::Usage),
            ("merge", Status::Usage),
            ("aply", Status::Usage),
        ] {
            let error = parse_line(&format!("cargo-repair {arguments}")).unwrap_err();
            assert_eq!(Status::from(&error), expected, "{arguments}");
        }
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let top = Cli::command();
        for command in top.get_subcommands().chain([&top]) {
            let help = command.get_after_help().map(ToString::to_string);
            let help = help.unwrap_or_default();
            let examples = Vec::from_iter(help.lines().filter_map(|line| {
                let line = &line[line.find("cargo repair")?..];
                line.split("  ").next()?.split(" > ").next()
            }));
            assert!(!examples.is_empty(), "{}", command.get_name());
            for example in examples {
                assert!(parse_line(example).is_ok(), "{example}");
            }
        }
    }

    #[test]
    fn help_heeds_the_color_flag() {
        for (line, expected) in [
            ("--help --color never", ColorChoice::Never),
            ("apply --color=always -h", ColorChoice::Always),
            ("--help --color", ColorChoice::Auto),
            ("--help -- --color never", ColorChoice::Auto),
        ] {
            assert_eq!(color_among(line.split(' ').map(OsString::from)), expected);
        }
    }
}
