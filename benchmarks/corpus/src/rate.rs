//! Compares how fast `cargo repair` and `cargo mutants` judge changes to the same crate.

use std::fmt;
use std::num::NonZeroUsize;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use crate::case::{Case, Origin};
use crate::{files, mutants, tool::Tool, tree::Tree};

/// Small crates whose own tests pass in spite of their bug.
pub const CASES: [&str; 3] = [
    "clru-is-full-assertion",
    "rust-lapper-find-after-merge",
    "priority-queue-peek-empty",
];

/// The `stats` of the tool's report.
#[derive(Debug, Deserialize)]
struct Stats {
    candidates_judged: u64,
    judging_seconds: f64,
    seconds: f64,
}

/// Changes judged in some time, both above zero.
#[derive(Debug, Clone, Copy)]
struct Rate {
    judged: u64,
    seconds: f64,
}

/// Refuses a case on which the two tools cannot run the same tests.
pub fn check_comparable(case: &Case) -> Result<()> {
    let name = &case.name;
    ensure!(
        matches!(case.origin, Origin::Published(_)),
        "`rate` takes real cases, and {name} is seeded"
    );
    ensure!(
        case.test_args.is_empty(),
        "`rate` runs all the tests of a crate, and {name} selects some with `test_args`"
    );
    Ok(())
}

/// Prints both rates and their ratios for each case.
pub fn run(cases: &[Case], tool: &Tool, jobs: NonZeroUsize) -> Result<()> {
    for case in cases {
        println!("\n{}, with --jobs={jobs}", case.name);
        compare(case, tool, jobs).with_context(|| format!("cannot time {}", case.name))?;
    }
    Ok(())
}

fn compare(case: &Case, tool: &Tool, jobs: NonZeroUsize) -> Result<()> {
    let run = tool.repair(case, &Tree::lay_out(case)?, &[format!("--jobs={jobs}")])?;
    let report = run
        .report
        .map_err(|defect| anyhow!("cargo-repair is broken: {defect}"))?;
    let (judging, whole_run) = our_rates(&report.stats)?;

    // A fresh tree, so that cargo-mutants does not spend its time copying our builds.
    let tree = Tree::lay_out(case)?;
    files::remove(&tree.path("tests/repro.rs"))?;
    let sample = mutants::sample(&tree, jobs)?;
    let theirs = Rate::new(sample.judged, sample.seconds).context("cargo-mutants has no rate")?;

    println!(
        "  cargo mutants            {theirs}  ({} timed out)",
        sample.timeouts
    );
    for (title, ours) in [("judging  ", judging), ("whole run", whole_run)] {
        let ratio = ours.per_second() / theirs.per_second();
        println!("  cargo repair, {title}  {ours}  ratio {ratio:.1}");
    }
    Ok(())
}

/// The tool's rate while it judges, and over its whole run.
fn our_rates(stats: &serde_json::Value) -> Result<(Rate, Rate)> {
    let stats = Stats::deserialize(stats).context(
        "the report of this cargo-repair lacks `stats.candidates_judged`, \
         `stats.judging_seconds` or `stats.seconds`",
    )?;
    let over =
        |seconds| Rate::new(stats.candidates_judged, seconds).context("cargo-repair has no rate");
    Ok((over(stats.judging_seconds)?, over(stats.seconds)?))
}

impl Rate {
    fn new(judged: u64, seconds: f64) -> Result<Self> {
        ensure!(
            judged > 0 && seconds > 0.0,
            "it judged {judged} changes in {seconds} s"
        );
        Ok(Self { judged, seconds })
    }

    fn per_second(self) -> f64 {
        self.judged as f64 / self.seconds
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (judged, seconds, rate) = (self.judged, self.seconds, self.per_second());
        write!(f, "{judged:5} in {seconds:5.1} s  {rate:7.2} a second")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(stats: &serde_json::Value) -> String {
        our_rates(stats).unwrap_err().root_cause().to_string()
    }

    #[test]
    fn one_count_gives_both_rates() {
        let stats = json!({"candidates_judged": 300, "judging_seconds": 2.0, "seconds": 6});
        let (judging, whole_run) = our_rates(&stats).unwrap();
        assert_eq!(judging.per_second(), 150.0);
        assert_eq!(whole_run.per_second(), 50.0);
    }

    #[test]
    fn no_other_count_stands_in_for_a_missing_one() {
        let stats = json!({"candidates": 300, "judging_seconds": 2.0, "seconds": 6.0});
        assert_eq!(refusal(&stats), "missing field `candidates_judged`");
    }

    #[test]
    fn no_time_gives_no_rate() {
        let stats = json!({"candidates_judged": 300, "judging_seconds": 0.0, "seconds": 6.0});
        assert_eq!(refusal(&stats), "it judged 300 changes in 0 s");
    }

    #[test]
    fn the_default_cases_are_comparable() {
        let cases = crate::case::select(&CASES.map(String::from)).unwrap();
        assert_eq!(cases.len(), CASES.len());
        cases.iter().try_for_each(check_comparable).unwrap();
    }
}
