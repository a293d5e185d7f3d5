//! How the tests fare on the user's own source.

use std::time::Duration;

use rayon::prelude::*;
use repair_model::error::{Error, Result};
use repair_model::evidence::{Failure, TestId, TestOutcome};
use repair_syntax::panic_log::{Panic, panics};

use crate::{Ending, Finished, Lab, Limits, Suite};

/// What a panic says that only passes another one on.
const ECHOES: [&str; 4] = [
    "Any { .. }",
    "PoisonError",
    "a scoped thread panicked",
    "cannot unwind",
];

/// Runs every test of the last plain build, giving each a quarter of the budget.
pub fn run(lab: &Lab<'_>, suite: &Suite) -> Result<Vec<TestOutcome>> {
    let time = (lab.settings.budget / 4).max(Duration::from_secs(2));
    let run = |test: TestId| {
        let finished = suite.capture(test, &[], Limits::for_test(time))?;
        if !finished.passed()
            && finished.stderr.contains("ermission")
            && suite.passes_unconfined(test, Limits::for_test(time))?
        {
            let name = &suite[test].name;
            return Err(Error::Usage(format!(
                "the test `{name}` writes outside the workspace and the temporary folder; `--no-sandbox` allows that"
            )));
        }
        let mut failure = (!finished.passed()).then(|| failure(&finished, time));
        if let Some(Failure::Panic(panic)) = &mut failure
            && let Some(name) = lab.name_of(&panic.file)
        {
            panic.file = name;
        }
        Ok(TestOutcome {
            time: finished.time,
            failure,
        })
    };
    let tests: Vec<_> = suite.ids().collect();
    tests.into_par_iter().map(run).collect()
}

/// The same, with the failures that do not recur set aside.
pub fn run_steady(lab: &Lab<'_>, suite: &Suite) -> Result<Vec<TestOutcome>> {
    let mut outcomes = run(lab, suite)?;
    super::flaky::sift(suite, &mut outcomes)?;
    Ok(outcomes)
}

fn failure(finished: &Finished, time: Duration) -> Failure {
    let Finished { stdout, stderr, .. } = finished;
    // A test may catch panics on purpose, so the last one counts, unless it only passes one on.
    let is_echo = |panic: &Panic| ECHOES.iter().any(|echo| panic.message.contains(echo));
    let mut panics = panics(stderr).into_iter().map(|logged| logged.panic);
    let panic = panics.rfind(|panic| !is_echo(panic));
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
        failure(&finished, Duration::ZERO)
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
