//! Finds angelic values: forces what a hole evaluates to, until a failing test passes.

use std::collections::BTreeMap;
use std::time::Instant;

use itertools::{Itertools, chain};
use repair_model::error::Result;
use repair_model::evidence::{Evaluation, Run};
use repair_model::experiment::{Constraint, Hole};
use repair_probe::{Force, MOST_EVALUATIONS};
use repair_syntax::source::expr;

use super::runner::TestRunner;
use super::schema::Width;
use super::{Validator, filter, in_order};
use crate::Mode;

const MOST_FAILING: usize = 4;
const MOST_PASSING: usize = 12;
const MOST_PATHS: usize = 3;
/// Single evaluations are forced only among the last so many.
const MOST_SINGLES: usize = 6;
/// How often a path is lengthened, when forcing its last evaluation only moves the failure.
const MOST_STEPS: usize = 4;

impl Validator<'_> {
    /// The constraint of each of `holes` that has angelic values, by position.
    pub(super) fn constraints(
        &self,
        holes: &[&Hole],
        deadline: Instant,
    ) -> Result<BTreeMap<usize, Constraint>> {
        let mut live = filter::enter(self.program, holes.iter().map(|it| &it.candidate));
        self.take_compile_time(&mut live);
        live.retain(|_, (_, width)| *width != Width::Alone);
        let reaching = |key: usize, runs: &mut dyn Iterator<Item = &Run>, most| {
            let runs = runs.filter(|run| self.reaches(run, &holes[key].candidate));
            runs.map(|run| run.test).take(most).collect_vec()
        };
        let passing_tests = |key| {
            let is_heavy = |run: &&Run| run.outcome.sampled_steps().is_some();
            let mut light = self.evidence.passing().filter(|it| !is_heavy(it));
            match reaching(key, &mut light, MOST_PASSING) {
                tests if tests.is_empty() => reaching(key, &mut self.evidence.passing(), 1),
                tests => tests,
            }
        };
        let failing = self.evidence.failing().map(|run| run.test);
        let passing = live.keys().flat_map(|&key| passing_tests(key));
        let targets = self.suite.targets_of(chain!(failing, passing));
        let build = |texts: &_| self.lab.build(texts, Mode::Woven, &targets);
        let schema = self.with_filter(&build, |it| it.run(&mut live, deadline))?;
        let runner = TestRunner::new(self, true);
        in_order(&schema.arms, deadline, |key, arms| {
            let tests = reaching(key, &mut self.evidence.failing(), MOST_FAILING).into_iter();
            let paths = tests.map(|test| {
                let fault = self.faults.iter().find(|fault| fault.tests.contains(&test));
                let message = fault.map_or("", |fault| &fault.symptom.message);
                angelic_paths(holes[key].is_number, message, &|plan| {
                    let (passes, recording) = runner.run(test, arms, plan)?;
                    Ok((passes, recording.forced))
                })
            });
            let cures: Vec<_> = paths.filter_ok(|paths| !paths.is_empty()).try_collect()?;
            if cures.is_empty() {
                return Ok(None);
            }
            let mut passing = Vec::new();
            for test in passing_tests(key) {
                let (_, recording) = runner.run(test, arms, &[])?;
                passing.extend(recording.forced.into_iter().take(MOST_EVALUATIONS / 4));
            }
            Ok(Some(Constraint { cures, passing }))
        })
    }
}

/// Runs a test with some evaluations of a hole forced. Says whether it passes, and gives all evaluations.
type ForcedRun<'a> = &'a dyn Fn(&[Force]) -> Result<(bool, Vec<Evaluation>)>;

/// Some runs of a test that pass once the hole is forced. Left alone, it fails with `message`.
fn angelic_paths(
    is_number: bool,
    message: &str,
    run: ForcedRun<'_>,
) -> Result<Vec<Vec<Evaluation>>> {
    let (passes, natural) = run(&[])?;
    if passes || (natural.is_empty() && is_number) || natural.len() > MOST_EVALUATIONS {
        return Ok(Vec::new());
    }
    let end = natural.len().saturating_sub(1);
    let mut plans = if is_number {
        let numbers = likely_numbers(&natural[end], message).into_iter();
        numbers.map(|it| Force::set(end..=end, it)).collect_vec()
    } else {
        let singles = (0..natural.len()).rev().take(MOST_SINGLES);
        let always = [1, 0].map(|value| Force::set(0..=usize::MAX, value));
        let flips = singles.map(|at| Force::flip(at..=at));
        flips.chain(always).collect_vec()
    };
    // A test that aborts leaves no record, so any plan may change it.
    plans.retain(|force| {
        let mut originals = natural.iter().map(|seen| seen.original).enumerate();
        natural.is_empty() || originals.any(|(at, original)| force.apply(at, original) != original)
    });
    let mut paths = Vec::new();
    for (position, force) in plans.into_iter().enumerate() {
        let mut plan = vec![force];
        for _ in 0..MOST_STEPS {
            let (passes, path) = run(&plan)?;
            let ends_unforced = path.last().is_some_and(|it| it.value == it.original);
            if passes && (1..=MOST_EVALUATIONS).contains(&path.len()) && !paths.contains(&path) {
                paths.push(path.clone());
            }
            if passes || position > 0 || is_number || !ends_unforced {
                break;
            }
            plan.push(Force::flip(path.len() - 1..=path.len() - 1));
        }
        if paths.len() >= MOST_PATHS {
            break;
        }
    }
    Ok(paths)
}

/// What an integer may have been meant to be at its `last` evaluation.
fn likely_numbers(last: &Evaluation, message: &str) -> Vec<i128> {
    let original = last.original;
    let around = |by| [original.saturating_add(by), original.saturating_sub(by)];
    // An assertion's message shows the number that the test wants.
    let expected = expr::words(message).filter_map(|it| it.parse().ok());
    let terms = last.state.values.values().copied().unique().take(8);
    // An offset may be missing, or taken from the wrong end.
    let offsets = terms.clone().flat_map(around);
    let all = chain!(around(1), [0], expected.take(4), terms, offsets);
    all.filter(|&it| it != original).unique().collect()
}

#[cfg(test)]
mod tests {
    use repair_model::evidence::Sample;

    use super::*;

    /// The paths of a test that fails at the first evaluation at which the hole is not as `wanted`.
    fn paths(is_number: bool, message: &str, natural: &[i128], wanted: &[i128]) -> Vec<Vec<i128>> {
        let run = |plan: &[Force]| {
            let mut path = Vec::new();
            for (at, &original) in natural.iter().enumerate() {
                let value = plan
                    .iter()
                    .fold(original, |value, force| force.apply(at, value));
                let state = Sample {
                    step: 0,
                    values: [(0, 10)].into(),
                };
                path.push(Evaluation {
                    state,
                    original,
                    value,
                });
                if value != wanted[at] {
                    return Ok((false, path));
                }
            }
            Ok((true, path))
        };
        let values = |path: Vec<Evaluation>| path.iter().map(|seen| seen.value).collect();
        let paths = angelic_paths(is_number, message, &run).unwrap();
        paths.into_iter().map(values).collect()
    }

    #[test]
    fn a_path_grows_where_one_flip_only_moves_the_failure() {
        let wanted = [1, 1, 1, 0];
        assert_eq!(paths(false, "", &[1, 0, 1, 1], &wanted), [wanted]);
        assert!(paths(false, "", &[1, 0], &[1, 0]).is_empty());
    }

    #[test]
    fn numbers_come_from_neighbours_the_state_and_the_message() {
        for (message, wanted, is_found) in [
            ("", 4, true),
            ("", 13, true),
            ("", 42, false),
            ("right: 42", 42, true),
        ] {
            let found = paths(true, message, &[3], &[wanted]);
            assert_eq!(found == [[wanted]], is_found, "{wanted}");
        }
    }
}
