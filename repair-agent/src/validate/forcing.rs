//! Finds angelic values: forces what a hole evaluates to, until a failing test passes.

use std::collections::BTreeMap;
use std::time::Instant;

use itertools::Itertools;

use super::filter::Field;
use super::schema::{self, Width};
use super::trial::Trial;
use super::{Judge, in_order};
use crate::error::Result;
use crate::lab::TestId;
use crate::observe::{Evaluation, Recording, Run};
use crate::probe::Force;
use crate::propose::angelic::{Constraint, Hole};
use crate::source::syntax;

const MOST_FAILING: usize = 4;
const MOST_PASSING: usize = 12;
const MOST_PATHS: usize = 3;
/// Single evaluations are forced only among the last so many.
const MOST_SINGLES: usize = 6;
/// A hole that a test evaluates more often than this is left alone.
const MOST_EVALUATIONS: usize = 400;
/// How often a path is lengthened, when forcing its last evaluation only moves the failure.
const MOST_STEPS: usize = 4;

impl Judge<'_> {
    /// The constraint of each of `holes` that has angelic values, by position.
    pub fn force(&self, holes: &[&Hole], deadline: Instant) -> Result<BTreeMap<usize, Constraint>> {
        let candidates = holes.iter().map(|it| {
            (
                &it.candidate,
                schema::least_width(self.program, &it.candidate),
            )
        });
        let mut field: Field<'_> = candidates
            .enumerate()
            .filter(|(_, (_, width))| *width != Width::Alone)
            .collect();
        let failing = self
            .suite
            .targets_of(self.evidence.failing().map(|run| run.test));
        let schema = self.build_schema(&mut field, &failing, deadline)?;
        let trial = Trial::new(self, true);
        let reaching = |key: usize, runs: &mut dyn Iterator<Item = &Run>, most| {
            runs.filter(|run| self.reaches(run, &holes[key].candidate))
                .map(|run| run.test)
                .take(most)
                .collect_vec()
        };
        let cures = in_order(&schema.arms, deadline, |key, arms| {
            let tests = reaching(key, &mut self.evidence.failing(), MOST_FAILING).into_iter();
            let paths = tests.map(|test| self.paths(&trial, holes[key], test, arms));
            let cures: Vec<_> = paths.filter_ok(|it| !it.is_empty()).try_collect()?;
            Ok(Some(cures).filter(|it| !it.is_empty()))
        })?;

        let passing = |key| reaching(key, &mut self.evidence.passing(), MOST_PASSING);
        field.retain(|key, _| cures.contains_key(key));
        let tests = cures.keys().flat_map(|&key| passing(key)).collect_vec();
        let mut arms = self
            .extend_schema(schema, &mut field, &failing, tests)?
            .arms;
        arms.retain(|key, _| cures.contains_key(key));
        in_order(&arms, deadline, |key, arms| {
            let runs = passing(key)
                .into_iter()
                .map(|test| trial.run(test, arms, &[]).map(|(_, it)| it.forced));
            let passing = runs
                .map_ok(|it| it.into_iter().take(MOST_EVALUATIONS / 4))
                .flatten_ok()
                .try_collect()?;
            Ok(Some(Constraint {
                cures: cures[&key].clone(),
                passing,
            }))
        })
    }

    /// Some runs of `test` that pass once `hole` is forced.
    fn paths(
        &self,
        trial: &Trial<'_>,
        hole: &Hole,
        test: TestId,
        arms: &[usize],
    ) -> Result<Vec<Vec<Evaluation>>> {
        let (
            passes,
            Recording {
                forced: natural, ..
            },
        ) = trial.run(test, arms, &[])?;
        let Some(last) = natural
            .last()
            .filter(|_| !passes && natural.len() <= MOST_EVALUATIONS)
        else {
            return Ok(Vec::new());
        };
        let end = natural.len() - 1;
        let mut plans = if hole.is_number() {
            // An assertion's message shows the number that the test wants.
            let fault = self.faults.iter().find(|it| it.tests.contains(&test));
            let expected = fault
                .into_iter()
                .flat_map(|it| syntax::words(&it.symptom.message))
                .filter_map(|it| it.parse().ok())
                .take(4);
            let terms = last.state.values.values().copied().unique().take(8);
            let values = [
                last.original.saturating_add(1),
                last.original.saturating_sub(1),
                0,
            ]
            .into_iter()
            .chain(expected)
            .chain(terms.clone())
            // An offset may be missing, or taken from the wrong end.
            .chain(terms.flat_map(|it| {
                [
                    last.original.saturating_add(it),
                    last.original.saturating_sub(it),
                ]
            }));
            values
                .filter(|&it| it != last.original)
                .unique()
                .map(|value| Force::set(end..=end, value))
                .collect_vec()
        } else {
            let singles = (0..=end)
                .rev()
                .take(MOST_SINGLES)
                .map(|at| Force::flip(at..=at));
            singles
                .chain([1, 0].map(|value| Force::set(0..=usize::MAX, value)))
                .collect_vec()
        };
        plans.retain(|it| {
            natural
                .iter()
                .enumerate()
                .any(|(at, seen)| it.apply(at, seen.original) != seen.original)
        });
        let mut paths = Vec::new();
        for (position, force) in plans.into_iter().enumerate() {
            let mut plan = vec![force];
            for _ in 0..MOST_STEPS {
                let (passes, Recording { forced: path, .. }) = trial.run(test, arms, &plan)?;
                let goes_on = position == 0
                    && !hole.is_number()
                    && path.last().is_some_and(|it| it.value == it.original);
                if passes && path.len() <= MOST_EVALUATIONS && !paths.contains(&path) {
                    paths.push(path.clone());
                }
                if passes || !goes_on {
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
}
