//! Runs `cargo mutants` and reads its outcomes.

use std::num::NonZeroUsize;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::{files, process, tree::Tree};

/// About how many mutants are judged.
const SAMPLE: usize = 15;

/// The exit statuses of a whole run: all mutants caught, some missed, some timed out.
const COMPLETED: [i32; 3] = [0, 2, 3];

/// The exit status when the tests fail with no mutant.
const BASELINE_FAILED: i32 = 4;

/// What cargo-mutants did after its baseline.
#[derive(Debug)]
pub struct Sample {
    /// The mutants that got a verdict from the compiler or the tests.
    pub judged: u64,
    /// How many of them ran until their time was up.
    pub timeouts: u64,
    /// The time on the clock.
    pub seconds: f64,
}

#[derive(Deserialize)]
struct Outcomes {
    outcomes: Vec<Outcome>,
    total_mutants: u64,
    timeout: u64,
}

#[derive(Deserialize)]
struct Outcome {
    scenario: serde_json::Value,
    phase_results: Vec<Phase>,
}

#[derive(Deserialize)]
struct Phase {
    duration: f64,
}

/// The name and version of the cargo-mutants that is installed.
pub fn version() -> Result<String> {
    let line = process::output(Command::new("cargo").args(["mutants", "--version"])).context(
        "`rate` needs cargo-mutants on the PATH: run `cargo install --locked cargo-mutants`",
    )?;
    Ok(line.trim().to_owned())
}

/// Judges mutants taken evenly from all over the package, whose tests have to pass.
pub fn sample(tree: &Tree, jobs: NonZeroUsize) -> Result<Sample> {
    let listed = process::output(&mut tree.cargo(&["mutants", "--list"]))?;
    let all = listed.lines().count();
    ensure!(all > 0, "cargo-mutants finds nothing to mutate");
    // A baseline with nothing to build would leave the first mutant to fill rustc's cache.
    process::output(&mut tree.cargo(&["clean", "--workspace"]))?;
    let mut command = tree.cargo(&["mutants", "--sharding=round-robin", "--no-shuffle"]);
    command
        .arg(format!("--shard=0/{}", (all / SAMPLE).max(1)))
        .arg(format!("--jobs={jobs}"))
        .arg(format!("--jobserver-tasks={jobs}"))
        // Or else every job but the first would build the dependencies, which so few mutants
        // cannot make up for.
        .arg("--copy-target=true");
    let finished = process::run(&mut command, process::PATIENCE)?;
    match finished.code() {
        Some(code) if COMPLETED.contains(&code) => {}
        Some(BASELINE_FAILED) => bail!("cargo-mutants needs tests that pass:\n{}", finished.stdout),
        _ => bail!(
            "cargo-mutants failed ({}):\n{}",
            finished.ending(),
            finished.stderr
        ),
    }
    let json = files::read(&tree.path("mutants.out/outcomes.json"))?;
    after_baseline(&json, finished.time).context("cannot use mutants.out/outcomes.json")
}

fn after_baseline(json: &str, whole_run: Duration) -> Result<Sample> {
    let run: Outcomes = serde_json::from_str(json)?;
    let is_baseline = |outcome: &&Outcome| outcome.scenario == "Baseline";
    let baseline = run.outcomes.iter().find(is_baseline);
    let phases = &baseline.context("it has no baseline")?.phase_results;
    let baseline_seconds: f64 = phases.iter().map(|phase| phase.duration).sum();
    Ok(Sample {
        judged: run.total_mutants,
        timeouts: run.timeout,
        seconds: whole_run.as_secs_f64() - baseline_seconds,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys that are read, in the layout of cargo-mutants 27.1.
    const OUTCOMES: &str = r#"{
        "outcomes": [
            {"scenario": "Baseline", "phase_results": [{"duration": 2.5}, {"duration": 0.5}]},
            {"scenario": {"Mutant": {}}, "phase_results": [{"duration": 0.25}]},
            {"scenario": {"Mutant": {}}, "phase_results": [{"duration": 1.0}, {"duration": 20.0}]}
        ],
        "total_mutants": 2,
        "timeout": 1
    }"#;

    #[test]
    fn the_baseline_is_neither_counted_nor_timed() {
        let sample = after_baseline(OUTCOMES, Duration::from_secs(25)).unwrap();
        assert_eq!((sample.judged, sample.timeouts), (2, 1));
        assert_eq!(sample.seconds, 22.0);
    }

    #[test]
    fn outcomes_without_a_baseline_are_refused() {
        let renamed = OUTCOMES.replace("Baseline", "Unmutated");
        let error = after_baseline(&renamed, Duration::from_secs(25)).unwrap_err();
        assert_eq!(error.to_string(), "it has no baseline");
    }
}
