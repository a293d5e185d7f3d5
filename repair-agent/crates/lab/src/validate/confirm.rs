//! The last word on a fix: the user's own build and all their tests, with the fix as plain source.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::candidate::{Candidate, Effect, texts};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::evidence::Run;
use repair_model::verdict::Confirmation;

use super::{Validator, schema};
use crate::doc_tests::{Rerun, RerunBuild};
use crate::observe::flaky;
use crate::{DocTests, Ending, Limits, locked};

/// A cured test that is quicker than this runs three times, so that luck does not confirm a fix.
const QUICK: Duration = Duration::from_millis(50);

/// The doc tests on the user's source.
#[derive(Debug)]
pub struct DocTestBaseline {
    /// How all doc tests fare there.
    pub original: DocTests,
    /// The name of each test that stands in for one of them, with the name of that.
    pub stand_ins: BTreeMap<String, String>,
}

/// How one test fares with a fix.
enum TestResult {
    Passed,
    /// A new precondition refuses its call.
    Refused,
    Failed(Ending),
}

impl Validator<'_> {
    /// Whether `candidates` build under the user's lints, cure the faults `cured` and break no test.
    pub(super) fn confirm_plainly(
        &self,
        candidates: &[&Candidate],
        cured: &BTreeSet<usize>,
    ) -> Result<Option<Confirmation>> {
        let parts: Vec<_> = candidates.iter().flat_map(|it| &it.parts).collect();
        let faults = self.faults.iter().enumerate();
        let still_failing = faults.filter(|(fault, _)| !cured.contains(fault));
        let excused: BTreeSet<_> = still_failing.flat_map(|(_, fault)| &fault.tests).collect();
        let mut runs = self.evidence.runs.iter().collect_vec();
        runs.retain(|run| !excused.contains(&run.test));
        runs.sort_by_cached_key(|run| (self.refuters.order(run.test), Reverse(run.outcome.time)));
        let refusing = candidates.iter().flat_map(|fix| match &fix.effect {
            Effect::Refuses { functions, .. } => &functions[..],
            _ => &[],
        });
        let refusals = refusing.map(|title| format!("precondition violated in `{title}`"));
        let texts = texts(self.program, parts.iter().copied());
        let changed = parts
            .iter()
            .map(|it| schema::changed_node(self.program, it));
        let functions: Option<Vec<_>> =
            changed.map(|it| self.program.function_around(it)).collect();
        let names = functions.and_then(|it| self.program.names_leading_to(it));
        let doc_test = |run: &&Run| self.docs.stand_ins.get(&run.name).cloned();
        let cured_runs = runs.iter().filter(|run| run.failed());
        let promised = cured_runs.filter_map(doc_test).collect_vec();
        let reruns =
            (self.lab).plan_reruns(self.suite, &self.docs.original, names.as_ref(), &promised);
        let Some((refused, build)) =
            self.meet_tests(&texts, &reruns, &runs, &refusals.collect_vec())?
        else {
            return Ok(None);
        };
        let docs = self.lab.rerun(&reruns, &build)?;
        locked(&self.flaky_docs).extend(docs.flaky.iter().cloned());
        let mut expected = self.docs.original.clone();
        expected.failed.retain(|it| !promised.contains(it));
        expected.failed.append(&mut expected.flaky);
        expected.failed.append(&mut expected.unconfinable);
        if docs.regresses_from(&expected) {
            return Ok(None);
        }
        let leaves_no_failure = excused.iter().all(|&&it| self.suite.is_flaky(it))
            && refused.is_empty()
            && docs.errors.is_empty()
            && docs.failed.len() <= self.docs.original.unconfinable.len();
        let counted = runs.iter().filter(|run| {
            !self.suite.is_flaky(run.test)
                && doc_test(run).is_none()
                && !refused.contains(&run.name)
        });
        Ok(Some(Confirmation {
            passed: counted.count() + docs.passed,
            refused,
            leaves_no_failure,
        }))
    }

    /// The names of the doc tests that have failed and then passed in a confirmation.
    pub fn flaky_docs(&self) -> BTreeSet<String> {
        locked(&self.flaky_docs).clone()
    }

    /// Builds `texts`, with `reruns`. If all `runs` pass or meet one of `refusals`, gives the names of the latter.
    fn meet_tests(
        &self,
        texts: &Texts,
        reruns: &[Rerun<'_>],
        runs: &[&Run],
        refusals: &[String],
    ) -> Result<Option<(Vec<String>, RerunBuild)>> {
        let mut failures = Vec::new();
        // A fix to a build script may make that fail.
        let builds = || match self.lab.build_with_reruns(texts, reruns) {
            Err(Error::Build(_)) => Ok(None),
            build => build,
        };
        while let Some(build) = builds()? {
            let mut refused = Vec::new();
            if failures.is_empty() {
                for (run, result) in self.round(runs, refusals)? {
                    match result {
                        TestResult::Passed => {}
                        TestResult::Refused => refused.push(run.name.clone()),
                        TestResult::Failed(ending) => failures.push((run, ending)),
                    }
                }
            }
            let Some((run, ending)) = failures.pop() else {
                return Ok(Some((refused.into_iter().sorted().collect(), build)));
            };
            if !self.is_flaky(run, ending)? {
                self.refuters.credit(run.test);
                break;
            }
            self.suite.set_aside(run.test);
        }
        Ok(None)
    }

    /// Runs the steady ones of `runs`. None starts after a failure, and those under way are still heard.
    fn round<'r>(
        &self,
        runs: &[&'r Run],
        refusals: &[String],
    ) -> Result<Vec<(&'r Run, TestResult)>> {
        let has_failed = AtomicBool::new(false);
        let is_due =
            |run: &&&Run| !has_failed.load(Ordering::Relaxed) && !self.suite.is_flaky(run.test);
        let meet = |&run: &&'r Run| {
            let result = self.meet(run, refusals)?;
            has_failed.fetch_or(matches!(result, TestResult::Failed(_)), Ordering::Relaxed);
            Ok((run, result))
        };
        runs.iter().filter(is_due).par_bridge().map(meet).collect()
    }

    fn meet(&self, run: &Run, refusals: &[String]) -> Result<TestResult> {
        let limits = Limits::for_test(run.outcome.allowance());
        let finished = self.suite.capture(run.test, &[], limits)?;
        let is_lucky = || flaky::ever(2, || Ok(!self.passes(run)?));
        let is_refused = refusals.iter().any(|it| finished.stderr.contains(it));
        Ok(match (finished.passed(), run.failed()) {
            (false, true) if is_refused => TestResult::Refused,
            (false, _) => TestResult::Failed(finished.ending),
            (true, true) if finished.time < QUICK && is_lucky()? => {
                TestResult::Failed(finished.ending)
            }
            (true, _) => TestResult::Passed,
        })
    }

    /// Whether the test of `run`, which has just failed with a fix, does so for no fault of that fix.
    ///
    /// A wrong fix can also fail a test now and then, one of random inputs for instance. Only a build of
    /// the user's source tells the two apart, so this may leave another build than it found.
    fn is_flaky(&self, run: &Run, ending: Ending) -> Result<bool> {
        let wavers = ending != Ending::TimedOut && flaky::ever(flaky::FEW, || self.passes(run))?;
        if wavers && !run.failed() && !flaky::ever(flaky::MANY, || Ok(!self.passes(run)?))? {
            return Ok(true);
        }
        // A test that has ended alike twice needs no third run on the user's source.
        let is_doubtful = wavers || (!run.failed() && run.recording.is_none());
        if !is_doubtful || !self.refuters.first_doubt(run.test) {
            return Ok(false);
        }
        self.lab.build_all(&Texts::new())?;
        flaky::ever(flaky::MANY, || Ok(self.passes(run)? == run.failed()))
    }

    fn passes(&self, run: &Run) -> Result<bool> {
        let limits = Limits::for_test(run.outcome.allowance());
        Ok(self.suite.run(run.test, &[], limits)?.passed())
    }
}
