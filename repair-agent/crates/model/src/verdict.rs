//! What the compiler and the tests say of candidates.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use crate::candidate::Candidate;
use crate::error::Result;
use crate::evidence::TestId;
use crate::generated::Comparison;

/// Hears the verdict of the candidate at a position in a wave, and says how many of the first are still worth a try.
pub type StillWanted<'a> = &'a (dyn Fn(usize, &Verdict) -> usize + Sync);

/// Judges candidates for the faults of one diagnosis.
pub trait Judge {
    /// Tries `candidates`, likeliest first, as far as they are `still_wanted`, and starts on no more of them after `deadline`.
    fn wave(
        &self,
        candidates: &[&Candidate],
        still_wanted: StillWanted<'_>,
        deadline: Instant,
    ) -> Result<Wave>;

    /// Whether `candidates` together, as plain source under the user's lints, cure the faults `cured` and break no test.
    fn confirm(
        &self,
        candidates: &[&Candidate],
        cured: &BTreeSet<usize>,
    ) -> Result<Option<Confirmation>>;
}

/// What the tests say of a candidate that cures a fault and breaks none of them.
#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// The faults that it cures, by position.
    pub cured: BTreeSet<usize>,
    /// Whether it cures them by refusing their tests' calls, and not by making those pass.
    pub refuses: bool,
    /// The passing tests whose later calls find another state with it.
    pub changed: BTreeSet<TestId>,
    /// How many recorded values differ in those tests: the state distance.
    pub distance: usize,
    /// What it does to the generated sequences, if there are any.
    pub generated: Option<Arc<Comparison>>,
}

/// The advance of a candidate for each test that it makes pass. Further calls in a test that still fails count as one.
pub const PASSED_TEST: usize = 4;

/// The outcome of judging some candidates together.
#[derive(Debug, Default)]
pub struct Wave {
    /// By the positions of the candidates that have one.
    pub verdicts: BTreeMap<usize, Verdict>,
    /// The candidates with no verdict that still take a failing test further, and how far.
    pub advances: BTreeMap<usize, usize>,
    /// The candidates that need a build each, and are left until no cheaper one waits.
    pub postponed: BTreeSet<usize>,
    /// How many compiled.
    pub compiled: usize,
    /// How many the compiler refused.
    pub refused: usize,
    /// How many met a test.
    pub tested: usize,
}

/// What a confirmed fix was seen to do.
#[derive(Debug, Clone)]
pub struct Confirmation {
    /// The names of the tests whose calls a new precondition refuses.
    pub refused: Vec<String>,
    /// How many tests pass with it, doc tests included.
    pub passed: usize,
    /// Whether no test fails with it.
    pub leaves_no_failure: bool,
}
