//! Fits the models of fixes and of suspects to the numbers in `fixes.jsonl` and `suspects.jsonl`.
//!
//! `docs/ranking.md` and `docs/diagnosis.md` describe them.

mod choice;
mod data;
mod evaluation;
mod regression;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use repair_core::rank::Weights;

use self::data::{Fix, Suspects};

const FIXES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixes.jsonl");
const SUSPECTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/suspects.jsonl");
const WEIGHTS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../repair-agent/crates/core/src/rank/weights.txt"
);

/// Rewrites the models' weights, and prints how they do on repositories left out of the fit
#[derive(Parser)]
struct Arguments {
    /// First add the replays of one repository, from its folder in target/repair/replay
    #[arg(long, value_name = "DIR")]
    add: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (mut fixes, mut suspects): (Vec<Fix>, _) = (data::read(FIXES)?, data::read(SUSPECTS)?);
    if let Some(folder) = arguments.add {
        let repository = fixes.iter().map(|it| it.repository + 1).max().unwrap_or(0);
        let added = data::of_journal(&folder, repository)?;
        fixes.extend(added.0);
        suspects.extend(added.1);
        data::write(FIXES, &fixes)?;
        data::write(SUSPECTS, &suspects)?;
    }
    let weights = fit(&fixes, &suspects);
    fs::write(WEIGHTS, weights.to_string()).with_context(|| format!("cannot write `{WEIGHTS}`"))?;
    print!(
        "{}\n{}",
        evaluation::report(&fixes),
        evaluation::of_suspects(&suspects)
    );
    Ok(())
}

fn fit(fixes: &[Fix], suspects: &[Suspects]) -> Weights {
    let mut weights = regression::fit(fixes.iter());
    weights.0.extend(choice::fit(suspects.iter()).0);
    weights
}

#[test]
fn the_weights_in_use_are_those_of_the_numbers() {
    let refitted = fit(&data::read(FIXES).unwrap(), &data::read(SUSPECTS).unwrap());
    let in_use = Weights::fitted();
    assert_eq!(
        refitted.to_string(),
        in_use.to_string(),
        "run `cargo run -p fit`"
    );
}
