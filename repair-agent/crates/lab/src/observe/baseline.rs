//! How the tests fare on the user's own source.

use std::iter::zip;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::error::{Error, Result};
use repair_model::evidence::{Failure, Run, TestId, TestOutcome};
use repair_syntax::panic_log::{Logged, Panic, panics};

use super::flaky;
use crate::{Ending, Finished, Lab, Limits, Suite};

/// A test that sleeps or waits is likelier to be slow than endless, and gets this much longer.
const PATIENCE: Duration = Duration::from_secs(45);

/// A test that has had its full time without ending gets this much on other source.
const SECOND_WAIT: Duration = Duration::from_secs(2);

/// Once some test fails, a passing one that takes longer than this is not run again in company.
const SLOW: Duration = Duration::from_millis(250);

/// What a panic says that only passes another one on.
const ECHOES: [&str; 4] = [
    "Any { .. }",
    "PoisonError",
    "a scoped thread panicked",
    "cannot unwind",
];

/// Runs every test of the last plain build in a process of its own, giving each a quarter of the budget.
pub fn run(lab: &Lab<'_>, suite: &Suite) -> Result<Vec<TestOutcome>> {
    run_each(lab, suite, &suite.ids().collect_vec())
}

/// The same, but the failures are those that `cargo test` shows, and those that do not recur are set aside.
pub fn run_steady(lab: &Lab<'_>, suite: &Suite) -> Result<Vec<TestOutcome>> {
    let mut outcomes = run(lab, suite)?;
    let mut strays = Vec::new();
    for tests in suite.by_binary() {
        strays.extend(reconcile(lab, suite, &tests, &mut outcomes)?);
    }
    flaky::sift(suite, &mut outcomes)?;
    for test in strays {
        if outcomes[test.0].failure.take().is_some() {
            suite[test].cannot_run_alone.store(true, Relaxed);
            suite.set_aside(test);
        }
    }
    Ok(outcomes)
}

/// Holds the `outcomes` of the `tests` of one binary against a run of all of it, since tests that share
/// a process may help or hinder each other. Gives those that pass there, and still fail alone.
fn reconcile(
    lab: &Lab<'_>,
    suite: &Suite,
    tests: &[TestId],
    outcomes: &mut [TestOutcome],
) -> Result<Vec<TestId>> {
    let is_red = outcomes.iter().any(|it| it.failure.is_some());
    let is_slow = |it: &TestId| outcomes[it.0].failure.is_none() && outcomes[it.0].time > SLOW;
    let slow = tests
        .iter()
        .copied()
        .filter(|it| is_red && is_slow(it))
        .collect_vec();
    let own = &mut outcomes[tests[0].0..][..tests.len()];
    let failures = || own.iter().filter_map(|it| it.failure.as_ref());
    let ends_binary = failures().any(|it| matches!(it, Failure::Timeout(_) | Failure::Abort(_)));
    let has_failure = failures().next().is_some();
    if ends_binary || ((tests.len() == 1 || lab.runs_apart()) && !has_failure) {
        return Ok(Vec::new());
    }
    let time = own.iter().map(|it| it.time).sum::<Duration>() * 4 + time_limit(lab);
    let root = &lab.workspace.root;
    if lab.runs_apart() {
        // Only the sandbox can then make a test fail that passes for the user.
        let failing = zip(tests, &*own).filter(|(_, it)| it.failure.is_some());
        let strays = failing
            .map(|(&test, _)| Ok(suite.passes_unconfined(test, root, time)?.then_some(test)));
        return strays.flatten_ok().collect();
    }
    let together = || suite.run_binary(tests[0], &slow, root, time);
    let failed = match together()? {
        Some(failed) => failed,
        None if has_failure => return Ok(Vec::new()),
        None => {
            return Err(Error::Failed(format!(
                "the tests beside `{}` pass one by one, but their binary dies or hangs when it runs them all",
                suite[tests[0]].name
            )));
        }
    };
    let strays = |of_tests: &[TestOutcome]| {
        let failing = zip(tests, of_tests).filter(|(_, outcome)| outcome.failure.is_some());
        let failing = failing.map(|(&test, _)| test);
        failing.filter(|test| !failed.contains(test)).collect_vec()
    };
    let disagreements = |of_tests: &[TestOutcome]| {
        let pairs = zip(tests, of_tests);
        pairs
            .filter(|(test, outcome)| outcome.failure.is_some() != failed.contains(test))
            .count()
    };
    // A lock within the process may keep them off a file that they share, and one may look at a backtrace.
    let remedies = [
        (&suite.is_serial, !strays(own).is_empty()),
        (&suite.has_backtraces, suite.wants_backtraces(tests[0])),
    ];
    for (remedy, may_help) in remedies {
        if may_help && disagreements(own) > 0 && !remedy.load(Relaxed) {
            let without = disagreements(&run_each(lab, suite, tests)?);
            remedy.store(true, Relaxed);
            let with = run_each(lab, suite, tests)?;
            if disagreements(&with) < without {
                own.clone_from_slice(&with);
            } else {
                remedy.store(false, Relaxed);
            }
        }
    }
    let strays = strays(own);
    for &test in &failed {
        if outcomes[test.0].failure.is_some() {
            continue;
        }
        let is_steady = run_one(lab, suite, test)?.failure.is_none()
            && together()?.is_some_and(|it| it.contains(&test));
        if is_steady {
            suite[test].needs_company.store(true, Relaxed);
            outcomes[test.0] = run_one(lab, suite, test)?;
        } else {
            suite.set_aside(test);
        }
    }
    Ok(strays)
}

fn time_limit(lab: &Lab<'_>) -> Duration {
    (lab.settings.budget / 4).max(Duration::from_secs(5))
}

fn run_each(lab: &Lab<'_>, suite: &Suite, tests: &[TestId]) -> Result<Vec<TestOutcome>> {
    let outcomes = tests.par_iter().map(|&it| run_one(lab, suite, it));
    outcomes.collect()
}

fn run_one(lab: &Lab<'_>, suite: &Suite, test: TestId) -> Result<TestOutcome> {
    let limit = time_limit(lab);
    let limits = Limits {
        patience: PATIENCE,
        ..Limits::for_test(limit)
    };
    Ok(outcome(
        lab,
        suite,
        test,
        &suite.capture(test, &[], limits)?,
        limit,
    ))
}

/// How the test of `run` fails on the last build, which is of other source.
pub(super) fn run_again(lab: &Lab<'_>, suite: &Suite, run: &Run) -> Result<Option<Failure>> {
    let limit = match run.outcome.failure {
        Some(Failure::Timeout(_)) => SECOND_WAIT,
        _ => run.outcome.allowance(),
    };
    let finished = suite.capture(run.test, &[], Limits::for_test(limit))?;
    // Libtest is content if it finds no test of that name.
    if finished.stdout.trim_start().starts_with("running 0 tests") {
        return Ok(Some(Failure::Verdict("there is no such test".to_owned())));
    }
    Ok(outcome(lab, suite, run.test, &finished, limit).failure)
}

/// What became of `test`, which had the time `limit`.
fn outcome(
    lab: &Lab<'_>,
    suite: &Suite,
    test: TestId,
    finished: &Finished,
    limit: Duration,
) -> TestOutcome {
    // In company, the last panic may be that of another test.
    let has_company = suite[test].needs_company.load(Relaxed);
    let thread = has_company.then_some(&*suite[test].name);
    let waited = limit.max(Duration::from_secs(finished.time.as_secs()));
    let mut failure = (!finished.passed()).then(|| failure(finished, thread, waited));
    if let Some(Failure::Panic(panic)) = &mut failure
        && let Some(name) = lab.name_of(&panic.file)
    {
        panic.file = name;
    }
    let is_endless = finished.ending == Ending::TimedOut;
    TestOutcome {
        time: if is_endless { limit } else { finished.time },
        failure,
    }
}

fn failure(finished: &Finished, thread: Option<&str>, time: Duration) -> Failure {
    let Finished { stdout, stderr, .. } = finished;
    // A test may catch panics on purpose, so the last one counts, unless it only passes one on.
    let is_echo = |panic: &Panic| ECHOES.iter().any(|echo| panic.message.contains(echo));
    let is_own = |logged: &Logged| thread.is_none_or(|name| logged.thread == name);
    let own = panics(stderr).into_iter().filter(is_own);
    let panic = own.map(|it| it.panic).rfind(|it| !is_echo(it));
    let last_words = line_with(stderr, &["overflowed its stack", "memory allocation of"]);
    let error = line_with(stderr, &["Error: "]).filter(|_| panic.is_none());
    let verdict = line_with(stdout, &["test did not panic as expected"]).or(error);
    match (finished.ending, last_words, verdict, panic) {
        (Ending::TimedOut, ..) => Failure::Timeout(Some(time)),
        (_, Some(words), ..) if words.contains("stack") => {
            Failure::Abort("the test overflowed its stack".to_owned())
        }
        (_, Some(words), ..) => Failure::Abort(words),
        (_, _, Some(verdict), _) => Failure::Verdict(verdict),
        (.., Some(panic)) => Failure::Panic(panic),
        (Ending::Exited(status), ..) => {
            Failure::Verdict(format!("the test exited with status {status}"))
        }
        (Ending::Killed, ..) => Failure::Abort("the test was killed by a signal".to_owned()),
    }
}

/// The first line of `text` that holds one of `marks`.
fn line_with(text: &str, marks: &[&str]) -> Option<String> {
    let is_marked = |line: &&str| marks.iter().any(|mark| line.contains(mark));
    let line = text.lines().find(is_marked)?;
    Some(line.trim_start_matches("note: ").to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(ending: Ending, stdout: &str, stderr: &str) -> Failure {
        let finished = Finished {
            ending,
            time: Duration::ZERO,
            stdout: stdout.into(),
            stderr: stderr.into(),
        };
        failure(&finished, None, Duration::ZERO)
    }

    #[test]
    fn a_panic_in_a_thread_counts_and_not_the_join_that_repeats_it() {
        let stderr = "thread '<unnamed>' (2) panicked at src/lib.rs:1:1:\nboom\n\n\
                      thread 't' (1) panicked at tests/t.rs:9:5:\ncalled `Result::unwrap()` on an `Err` value: Any { .. }\n";
        let failure = read(Ending::Exited(101), "", stderr);
        assert!(matches!(failure, Failure::Panic(it) if it.message == "boom"));
    }

    #[test]
    fn failures_without_a_panic_keep_their_cause() {
        let verdict = "test did not panic as expected at tests/t.rs:3:4";
        let silent = read(Ending::Exited(101), &format!("note: {verdict}\n"), "");
        assert_eq!(silent, Failure::Verdict(verdict.into()));
        let error = read(Ending::Exited(101), "", "Error: Empty\n");
        assert_eq!(error, Failure::Verdict("Error: Empty".into()));
        let stderr = "\nthread 't' (4) has overflowed its stack\n";
        let overflow = Failure::Abort("the test overflowed its stack".into());
        assert_eq!(read(Ending::Killed, "", stderr), overflow);
    }
}
