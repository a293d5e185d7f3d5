//! Takes one wave of candidates through the compiler, the tests and the generated calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::evidence::Run;
use repair_model::findings::Event;
use repair_model::verdict::{StillWanted, Wave};

use super::generated::Challenge;
use super::runner::TestRunner;
use super::schema::Width;
use super::{Validator, filter, in_order};
use crate::{Target, locked};

/// How long the tests of a finished build may still run after the deadline.
const GRACE: Duration = Duration::from_secs(2);

/// The runs of one wave against the failing tests.
struct Trial<'a> {
    validator: &'a Validator<'a>,
    candidates: &'a [&'a Candidate],
    /// How many have compiled.
    total: usize,
    /// For each that has run: the faults that it cures, and how far it takes the tests of the others.
    effects: Mutex<BTreeMap<usize, (BTreeSet<usize>, usize)>>,
}

impl Trial<'_> {
    /// The faults that the candidate `key` cures. It runs only once, whichever build `runner` has.
    fn cured(
        &self,
        runner: &TestRunner<'_>,
        key: usize,
        arms: &[usize],
    ) -> Result<BTreeSet<usize>> {
        if let Some((cured, _)) = locked(&self.effects).get(&key) {
            return Ok(cured.clone());
        }
        let (cured, advance) = runner.cured(self.candidates[key], arms)?;
        let mut effects = locked(&self.effects);
        effects.insert(key, (cured.clone(), advance));
        let (done, total) = (effects.len(), self.total);
        (self.validator.lab.events)(Event::Progress { done, total });
        Ok(cured)
    }
}

impl<'a> Validator<'a> {
    /// Judges `candidates` in their order, as far as they are `still_wanted`.
    pub(super) fn judge_wave(
        &self,
        candidates: &[&Candidate],
        still_wanted: StillWanted<'_>,
        deadline: Instant,
    ) -> Result<Wave> {
        let mut live = filter::enter(self.program, candidates.iter().copied());
        let compile_time = self.take_compile_time(&mut live);
        let (entered, failing) = (live.len(), self.failing_targets());
        // Some of the likeliest candidates nearly always get past the failing tests, and later ones seldom.
        let is_first = !self.has_judged.swap(true, Relaxed);
        let builder = self.driver_builder();
        let mut schema = match is_first {
            true => {
                let targets = self.targets_reaching(live.values().map(|it| it.0));
                let build = |texts: &_| builder.build(texts, &targets);
                self.with_filter(&build, |it| it.run(&mut live, deadline))?
            }
            false => self.build_schema(&mut live, &failing, deadline)?,
        };
        let (refused, compiled) = (entered - live.len(), schema.arms.len());
        let trial = Trial {
            validator: self,
            candidates,
            total: compiled,
            effects: Mutex::default(),
        };
        // A build that ended late has cost far more than a first look at its likeliest arms.
        let grace = || deadline.max(Instant::now() + GRACE);
        if !is_first {
            let runner = TestRunner::new(self, true);
            let curing = in_order(&schema.arms, grace(), |key, arms| {
                Ok((!trial.cured(&runner, key, arms)?.is_empty()).then_some(()))
            })?;
            live.retain(|key, (_, width)| curing.contains_key(key) || *width == Width::Alone);
            let targets = self.targets_reaching(curing.keys().map(|&key| candidates[key]));
            let build = |texts: &_| builder.build(texts, &targets);
            schema = self.extend_schema(schema, &mut live, &failing, &targets, &build)?;
            schema.arms.retain(|key, _| curing.contains_key(key));
        }

        let (runner, challenge) = (TestRunner::new(self, true), Challenge::new(self, builder));
        let wanted = AtomicUsize::new(candidates.len());
        let verdicts = in_order(&schema.arms, grace(), |key, arms| {
            if key >= wanted.load(Relaxed) {
                return Ok(None);
            }
            let cured = trial.cured(&runner, key, arms)?;
            if cured.is_empty() {
                return Ok(None);
            }
            let Some(mut verdict) = runner.verdict(candidates[key], arms, cured)? else {
                return Ok(None);
            };
            challenge.face(arms, &mut verdict)?;
            wanted.fetch_min(still_wanted(key, &verdict), Relaxed);
            Ok(Some(verdict))
        })?;
        let effects = locked(&trial.effects);
        let advanced = effects
            .iter()
            .filter(|(_, (cured, advance))| cured.is_empty() && *advance > 0);
        let mut wave = Wave {
            verdicts,
            advances: advanced
                .map(|(&key, (_, advance))| (key, *advance))
                .collect(),
            postponed: BTreeSet::new(),
            tested: effects.len(),
            compiled,
            refused,
        };
        let wanted = wanted.into_inner();
        live.retain(|&key, (_, width)| *width == Width::Alone && key < wanted);
        self.rebuild_misfits(&live, &mut wave, deadline)?;
        self.rebuild_compile_time(compile_time, entered > 0, &mut wave, deadline)?;
        Ok(wave)
    }

    /// The binaries that hold the failing tests, or a test that reaches one of `candidates`.
    fn targets_reaching<'c>(
        &self,
        candidates: impl Iterator<Item = &'c Candidate> + Clone,
    ) -> Vec<&'a Target> {
        let is_needed =
            |run: &&Run| run.failed() || candidates.clone().any(|it| self.reaches(run, it));
        let runs = self.evidence.runs.iter().filter(is_needed);
        self.suite.targets_of(runs.map(|run| run.test))
    }
}
