//! Runs tests on a build with probes.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, Failure, Run, TestOutcome, Trace};
use repair_syntax::source::Program;

use super::{Probing, flaky};
use crate::{Ending, Lab, Limits, Suite};

/// The steps after which a test that does not end is stopped when it is watched.
const ENDLESS: u64 = 2_000_000;
/// The time after which it is stopped if it takes no steps. It has had its full time already.
const BLOCKED: Duration = Duration::from_secs(2);
/// A long test has used up its samples when it fails. So all visits are sampled within this many steps of its end.
const FINALE: u64 = 4_000;
/// The passing tests are watched for one such part of the time left, but for no less than this.
const WATCHING_PARTS: u32 = 12;
const LEAST_WATCHING: Duration = Duration::from_secs(3);

/// Runs the test of `run` on the build with the probes, with the waivers `active`.
pub fn watch_again(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    run: &Run,
    active: &[usize],
) -> Result<Run> {
    let probing = Probing {
        active,
        fuel: Some(ENDLESS),
        ..Probing::everything(program, 2_000)
    };
    let limits = Limits::for_test(run.outcome.allowance());
    let (finished, recording) =
        probing.record(lab, |variables| suite.run(run.test, variables, limits))?;
    Ok(Run {
        test: run.test,
        name: run.name.clone(),
        outcome: TestOutcome {
            time: finished.time,
            failure: (!finished.passed()).then(|| Failure::Verdict(String::new())),
        },
        recording: Some(recording),
        trace: Trace::default(),
    })
}

/// Records tests on the last build.
pub(super) struct Watcher<'a> {
    pub lab: &'a Lab<'a>,
    pub program: &'a Program,
    pub suite: &'a Suite,
    /// Whether to record the values at the sites.
    pub has_values: bool,
}

impl Watcher<'_> {
    /// Records the passing tests of `evidence` that were built, quickest first, as far as `deadline` allows.
    pub fn watch_passing(&self, evidence: &Evidence, deadline: Instant) -> Result<Vec<Run>> {
        let now = Instant::now();
        let end =
            now + (deadline.saturating_duration_since(now) / WATCHING_PARTS).max(LEAST_WATCHING);
        let is_built = |run: &&Run| {
            let mut failing = evidence.failing();
            !evidence.is_frugal || failing.any(|it| self.suite.share_target(it.test, run.test))
        };
        let quickest = evidence.passing().filter(is_built);
        let quickest = quickest.sorted_by_key(|run| run.outcome.time);
        let due = quickest.take_while(|run| Instant::now() + run.outcome.time < end);
        due.par_bridge().map(|run| self.watch(run)).collect()
    }

    /// Records the test of `known`, which has its outcome on the user's source.
    pub fn watch(&self, known: &Run) -> Result<Run> {
        let (&Self { lab, suite, .. }, test, outcome) = (self, known.test, &known.outcome);
        let mut run = super::unwatched_run(suite, test, outcome);
        if suite.is_flaky(test) {
            return Ok(run);
        }
        let (samples, is_endless) = match &outcome.failure {
            None => (48, false),
            Some(Failure::Abort(words)) => (2_000, words.contains("memory allocation")),
            Some(failure) => (2_000, matches!(failure, Failure::Timeout(_))),
        };
        let seen = known.recording.as_ref().filter(|_| known.failed());
        let end = seen.map(|it| it.steps);
        let samples = if self.has_values { samples } else { 0 };
        let probing = Probing {
            finale: end.map_or(0..0, |it| it.saturating_sub(FINALE)..it + FINALE),
            fuel: is_endless.then_some(ENDLESS),
            enough: outcome.sampled_steps(),
            ..Probing::following(self.program, samples, known.failed())
        };
        let limits = Limits::for_test(match outcome.failure {
            Some(Failure::Timeout(_)) => BLOCKED,
            _ => outcome.allowance(),
        });
        let record = || probing.trace(lab, |variables| suite.run(test, variables, limits));
        let (finished, recording, trace) = record()?;
        let usual = outcome.failure.is_none();
        // The probes may disturb a test, but then they do so each time.
        let wavers = || flaky::ever(flaky::FEW, || Ok(record()?.0.passed() == usual));
        if finished.passed() == usual {
            run.recording = Some(recording);
        } else if finished.ending != Ending::TimedOut && wavers()? {
            suite.set_aside(test);
            return Ok(super::unwatched_run(suite, test, outcome));
        }
        Ok(Run { trace, ..run })
    }
}
