//! Fits the ranking's model to the numbers in `fixes.jsonl`. `docs/ranking.md` describes both.

mod data;
mod evaluation;
mod regression;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixes.jsonl");
const WEIGHTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../repair-agent/crates/core/src/rank/weights.txt"
);

/// Rewrites the model's weights, and prints how it does on repositories left out of the fit
#[derive(Parser)]
struct Arguments {
    /// First add the replays of one repository, from its folder in target/repair/replay
    #[arg(long, value_name = "DIR")]
    add: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut fixes = data::read(DATA)?;
    if let Some(folder) = arguments.add {
        let repository = fixes.iter().map(|it| it.repository + 1).max().unwrap_or(0);
        fixes.extend(data::of_journal(&folder, repository)?);
        data::write(DATA, &fixes)?;
    }
    let weights = regression::fit(fixes.iter());
    fs::write(WEIGHTS, weights.to_string()).with_context(|| format!("cannot write `{WEIGHTS}`"))?;
    print!("{}", evaluation::report(&fixes));
    Ok(())
}

#[test]
fn the_weights_in_use_are_those_of_the_numbers() {
    let refitted = regression::fit(data::read(DATA).unwrap().iter());
    let in_use = repair_core::rank::Weights::fitted();
    assert_eq!(
        refitted.to_string(),
        in_use.to_string(),
        "run `cargo run -p fit`"
    );
}
