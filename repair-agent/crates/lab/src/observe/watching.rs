//! Runs one test on a build with probes.

use repair_model::error::Result;
use repair_model::evidence::{Failure, Run, TestId, TestOutcome, Trace};
use repair_syntax::source::Program;

use super::{Probing, flaky};
use crate::{Ending, Lab, Limits, Suite};

/// The steps after which a test that does not end is stopped when it is watched.
const ENDLESS: u64 = 2_000_000;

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

/// Records `test`, which had `outcome` on the user's source, with the values at its sites if `has_values`.
pub(super) fn watch(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    (test, outcome): (TestId, &TestOutcome),
    has_values: bool,
) -> Result<Run> {
    let mut run = super::unwatched_run(suite, test, outcome);
    if suite.is_flaky(test) {
        return Ok(run);
    }
    let (samples, is_endless) = match &outcome.failure {
        None => (48, false),
        Some(Failure::Abort(words)) => (2_000, words.contains("memory allocation")),
        Some(failure) => (2_000, matches!(failure, Failure::Timeout(_))),
    };
    let probing = Probing {
        fuel: is_endless.then_some(ENDLESS),
        ..Probing::everything(program, if has_values { samples } else { 0 })
    };
    let limits = Limits::for_test(match outcome.failure {
        Some(Failure::Timeout(_)) => outcome.time,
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
