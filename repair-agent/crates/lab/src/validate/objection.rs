//! Says in words why a candidate is no fix, for whoever wrote it.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::candidate::{Candidate, texts};
use repair_model::error::{Error, Result};
use repair_model::evidence::Run;

use super::Validator;
use crate::{Ending, Limits};

impl Validator<'_> {
    /// What the compiler or a test has against `candidate` as the fix for the fault at position `fault`.
    pub fn objection(&self, candidate: &Candidate, fault: usize) -> Result<Option<String>> {
        let errors = match self.lab.build_all(&texts(self.program, &candidate.parts)) {
            Err(Error::Build(words)) => vec![words],
            errors => errors?.into_iter().map(|it| it.rendered).unique().collect(),
        };
        if !errors.is_empty() {
            return Ok(Some(format!(
                "it does not compile:\n{}",
                errors.iter().take(2).join("")
            )));
        }
        let own: BTreeSet<_> = self.faults[fault].tests.iter().collect();
        let mut runs = self.evidence.runs.iter().collect_vec();
        runs.retain(|it| !self.suite.is_flaky(it.test) && (!it.failed() || own.contains(&it.test)));
        runs.sort_by_key(|it| !it.failed());
        let object = |run: &&Run| {
            let finished =
                self.suite
                    .capture(run.test, &[], Limits::for_test(run.outcome.allowance()))?;
            let verb = if run.failed() {
                "still fails"
            } else {
                "passed before, and now fails"
            };
            let words = match finished.ending {
                Ending::TimedOut => "it does not end".to_owned(),
                _ if finished.stderr.trim().is_empty() => finished.stdout.trim().to_owned(),
                _ => finished
                    .stderr
                    .trim()
                    .lines()
                    .filter(|it| !it.contains("RUST_BACKTRACE"))
                    .join("\n"),
            };
            Ok((!finished.passed()).then(|| format!("the test `{}` {verb}:\n{words}", run.name)))
        };
        runs.par_iter()
            .map(object)
            .find_map_first(Result::transpose)
            .transpose()
    }
}
