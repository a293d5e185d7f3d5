//! Takes one wave of candidates through the compiler, the tests and the generated calls.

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
        let (entered, builder) = (live.len(), self.driver_builder());
        let targets = self.targets_reaching(live.values().map(|it| it.0));
        let build = |texts: &_| builder.build(texts, &targets);
        let schema = self.with_filter(&build, |it| it.run(&mut live, deadline))?;
        let total = schema.arms.len();
        let wave = Mutex::new(Wave {
            compiled: total,
            refused: entered - live.len(),
            ..Wave::default()
        });
        let (runner, challenge) = (TestRunner::new(self, true), Challenge::new(self, builder));
        let wanted = AtomicUsize::new(candidates.len());
        // A build that ended late has cost far more than a first look at its likeliest arms.
        let deadline_of_runs = deadline.max(Instant::now() + GRACE);
        let verdicts = in_order(&schema.arms, deadline_of_runs, |key, arms| {
            if key >= wanted.load(Relaxed) {
                return Ok(None);
            }
            let (cured, advance) = runner.cured(candidates[key], arms)?;
            let mut wave = locked(&wave);
            wave.tested += 1;
            let done = wave.tested;
            (self.lab.events)(Event::Progress { done, total });
            if cured.is_empty() {
                wave.advances
                    .extend((advance > 0).then_some((key, advance)));
                return Ok(None);
            }
            drop(wave);
            let Some(mut verdict) = runner.verdict(candidates[key], arms, cured)? else {
                return Ok(None);
            };
            challenge.face(arms, &mut verdict)?;
            wanted.fetch_min(still_wanted(key, &verdict), Relaxed);
            Ok(Some(verdict))
        })?;
        let mut wave = Wave {
            verdicts,
            ..std::mem::take(&mut *locked(&wave))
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
