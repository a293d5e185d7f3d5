//! Scores `cargo repair` on the cases in `tests/corpus`, as `docs/benchmarks.md` describes.
//!
//! It needs git.

mod case;
mod files;
mod judge;
mod manifest;
mod mutants;
mod process;
mod rate;
mod report;
mod score;
mod tool;
mod totals;
mod tree;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};

use crate::{case::Case, tool::Tool, tree::Tree};

/// Runs `cargo repair` on known faults, and judges its patches with tests that it never saw.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    job: Option<Job>,
    /// Run only the cases whose names contain one of these, such as `real/` or `tinyvec`
    filters: Vec<String>,
    /// Fail if fewer than N cases are `first`
    #[arg(long, value_name = "N", default_value_t = 0)]
    first: usize,
    #[command(flatten)]
    tool: ToolArguments,
}

#[derive(Subcommand)]
enum Job {
    /// Score `cargo repair panic` on the logs of the cases that panic
    Panic {
        /// Run only the cases whose names contain one of these
        filters: Vec<String>,
        #[command(flatten)]
        tool: ToolArguments,
    },
    /// Score the real cases that have a `contract.diff`, with that contract
    Contract {
        /// Run only the cases whose names contain one of these
        filters: Vec<String>,
        #[command(flatten)]
        tool: ToolArguments,
    },
    /// Compare the candidates judged per second with the mutants that cargo-mutants judges
    Rate {
        /// Run only the cases whose names contain one of these
        #[arg(default_values = rate::CASES)]
        filters: Vec<String>,
        /// Parallel jobs for each of the two tools [default: one per core]
        #[arg(short, long, value_name = "N")]
        jobs: Option<NonZeroUsize>,
        #[command(flatten)]
        tool: ToolArguments,
    },
}

#[derive(Args)]
struct ToolArguments {
    /// The cargo-repair to run [default: build it in release mode]
    #[arg(long, value_name = "PATH")]
    bin: Option<PathBuf>,
    /// The tool's budget for one case
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    budget: NonZeroU32,
}

impl ToolArguments {
    fn tool(&self) -> Result<Tool> {
        match &self.bin {
            Some(binary) => Tool::at(binary, self.budget),
            None => Tool::build(self.budget),
        }
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    process::catch_interrupts()?;
    match arguments.job {
        None => {
            let cases = case::select(&arguments.filters)?;
            let tool = arguments.tool.tool()?;
            let repair = |case: &Case, tree: &Tree| tool.repair(case, tree, &[]);
            score::run(&cases, &repair, arguments.first)
        }
        Some(Job::Panic { filters, tool }) => {
            let mut cases = case::select(&filters)?;
            let tool = tool.tool()?;
            cases.retain(|case| case.panics);
            score::run(&cases, &|_, tree| tool.panic(tree), 0)
        }
        Some(Job::Contract { filters, tool }) => {
            let mut cases = case::select(&filters)?;
            let tool = tool.tool()?;
            cases.retain(|case| case.contract().exists());
            cases.iter_mut().for_each(|case| case.adds_contract = true);
            score::run(&cases, &|case, tree| tool.repair(case, tree, &[]), 0)
        }
        Some(Job::Rate {
            filters,
            jobs,
            tool,
        }) => {
            let cases = case::select(&filters)?;
            cases.iter().try_for_each(rate::check_comparable)?;
            println!("{}", mutants::version()?);
            let jobs = jobs.map_or_else(std::thread::available_parallelism, Ok)?;
            rate::run(&cases, &tool.tool()?, jobs)
        }
    }
}
