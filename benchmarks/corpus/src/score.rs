//! Scores the tool: a line for each case, then the totals of each set.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::case::Case;
use crate::judge::{self, Verdict};
use crate::{tool::Run, totals::Totals, tree::Tree};

/// Prints the scores. Fails if a case is `broken`, or fewer than `least_first` are `first`.
pub fn run(
    cases: &[Case],
    job: &dyn Fn(&Case, &Tree) -> Result<Run>,
    least_first: usize,
) -> Result<()> {
    let width = cases.iter().map(|case| case.name.len()).max().unwrap_or(0);
    let mut sets = BTreeMap::<&str, Totals>::new();
    for case in cases {
        let (verdict, time) =
            attempt(case, job).with_context(|| format!("cannot score {}", case.name))?;
        let (name, word, seconds) = (&case.name, verdict.name(), time.as_secs_f64());
        let detail = match &verdict {
            Verdict::Broken(defect) => format!("  {defect}"),
            _ => String::new(),
        };
        println!("{name:width$}  {word:6} {seconds:5.1} s{detail}");
        sets.entry(case.set()).or_default().add(&verdict, time);
    }
    println!();
    for (set, totals) in &sets {
        println!("{set}: {totals}");
    }

    let broken: usize = sets.values().map(|totals| totals.broken).sum();
    let first: usize = sets.values().map(|totals| totals.first).sum();
    ensure!(broken == 0, "the tool is broken on {broken} of the cases");
    ensure!(
        first >= least_first,
        "`--first` asks for {least_first} correct first patches, and the run has {first}"
    );
    Ok(())
}

fn attempt(case: &Case, job: &dyn Fn(&Case, &Tree) -> Result<Run>) -> Result<(Verdict, Duration)> {
    let tree = Tree::lay_out(case)?;
    let run = job(case, &tree)?;
    let verdict = match run.report {
        Ok(report) => judge::verdict(case, &tree, &report.patches())?,
        Err(defect) => Verdict::Broken(defect),
    };
    Ok((verdict, run.time))
}
