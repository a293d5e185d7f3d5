//! How a test ends.

use std::time::Duration;

use repair_syntax::panic_log::Panic;

/// A passing test that takes longer than this is heavy, and only so many of its steps are looked at.
const HEAVY: Duration = Duration::from_millis(50);
const SAMPLED_STEPS: u64 = 300_000;

/// A test's place in its suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(pub usize);

/// One test's result on the user's source.
#[derive(Debug, Clone)]
pub struct TestOutcome {
    /// How long it took.
    pub time: Duration,
    /// How it failed, if it did.
    pub failure: Option<Failure>,
}

impl TestOutcome {
    /// How long the same test may take with probes or a fix in the code.
    pub fn allowance(&self) -> Duration {
        self.time * 10 + Duration::from_secs(3)
    }

    /// For a heavy test: the steps after which it is taken to pass, in all runs but a confirmation.
    pub fn sampled_steps(&self) -> Option<u64> {
        (self.failure.is_none() && self.time > HEAVY).then_some(SAMPLED_STEPS)
    }
}

/// How a test failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// It panicked; the file is named as in `Program` where it lies in the workspace.
    Panic(Panic),
    /// It returned an error, or did not panic as it should have. This holds the harness's words.
    Verdict(String),
    /// It was stopped: after this long, or after too many steps.
    Timeout(Option<Duration>),
    /// Its process died, with these last words.
    Abort(String),
}
