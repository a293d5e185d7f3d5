//! Finds the tests that end now one way and now the other on the same build.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Failure, TestOutcome};

use crate::{Limits, Suite};

/// The tries that a test gets as a matter of course.
pub const FEW: u32 = 8;
/// The tries that it gets once it has given cause for doubt.
pub const MANY: u32 = 40;

/// The time allowed for each try, so that a slow test gets fewer.
const TRY: Duration = Duration::from_millis(25);
/// A test that fails more slowly than this is next run when it is watched, which shows the same.
const SLOW: Duration = Duration::from_secs(1);
/// The tries that the failing tests of a suite share.
const SHARED_TRIES: u32 = 16 * FEW;

/// Whether something `happens` in one of up to `tries`, of which the first is always made.
pub fn ever(tries: u32, mut happens: impl FnMut() -> Result<bool>) -> Result<bool> {
    let end = Instant::now() + TRY * tries;
    for made in 1.. {
        if happens()? {
            return Ok(true);
        }
        if made >= tries || Instant::now() >= end {
            break;
        }
    }
    Ok(false)
}

/// Runs the failing tests again. One that passes is set aside, and its outcome is no failure.
pub fn sift(suite: &Suite, outcomes: &mut [TestOutcome]) -> Result<()> {
    let failing: Vec<_> = (suite.ids().zip(outcomes))
        .filter(|(_, it)| matches!(it.failure, Some(Failure::Panic(_) | Failure::Verdict(_))))
        .filter(|(_, it)| it.time < SLOW)
        .collect();
    let tries = FEW.min(SHARED_TRIES / failing.len().max(1) as u32);
    failing.into_par_iter().try_for_each(|(test, outcome)| {
        let limits = Limits::for_test(outcome.allowance());
        if ever(tries, || Ok(suite.run(test, &[], limits)?.passed()))? {
            suite.set_aside(test);
            outcome.failure = None;
        }
        Ok(())
    })
}
