//! What a strategy may ask of the lab, where the source and the evidence are not enough.

use std::collections::BTreeMap;
use std::time::Instant;

use repair_syntax::source::SiteId;

use crate::candidate::Candidate;
use crate::error::Result;
use crate::evidence::{Evaluation, Run};
use crate::generated::{SampledCall, Signature};

/// The runs that an experiment can ask for.
///
/// A *waiver* is a switch around a violated clause. All but `force` use the build with the probes, which any other build replaces.
pub trait Instruments: Sync {
    /// Whether the file at `path` can have contracts.
    fn has_contracts(&self, path: &str) -> bool;

    /// Whether generated calls fail with `signature` on the user's source.
    fn knows(&self, signature: &Signature) -> bool;

    /// Repeats the tests of `runs` with `waiver` on.
    fn rerun_waiving(&self, waiver: usize, runs: Vec<&Run>) -> Result<Vec<Run>>;

    /// Generates new sequences with `waiver` on, and gives their calls with the states at `sites`.
    fn explore_waiving(&self, waiver: usize, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>>;

    /// Replays the generated sequences, and gives their calls with the states at `sites`.
    fn sample_states(&self, sites: &[SiteId]) -> Result<Vec<Vec<SampledCall>>>;

    /// Forces the values of `holes`, and gives the constraint of each that can cure a test, by position.
    fn force(&self, holes: &[&Hole], deadline: Instant) -> Result<BTreeMap<usize, Constraint>>;
}

/// An expression whose value a run can force.
#[derive(Debug)]
pub struct Hole {
    /// The code with the hole in it. It is never shown; its prior is that of all its fixes.
    pub candidate: Candidate,
    /// Whether its value is an integer, and not a truth value.
    pub is_number: bool,
}

/// What the code in a hole has to do.
#[derive(Debug, Default)]
pub struct Constraint {
    /// For each failing test that forced values can cure, some ways to do so: its angelic paths.
    pub cures: Vec<Vec<Vec<Evaluation>>>,
    /// What the hole was in the tests that pass.
    pub passing: Vec<Evaluation>,
}

impl Constraint {
    /// Whether each test has a path that some code follows. It `gives` a value at a position among all steps of `cures`.
    pub fn is_cured_by(&self, gives: &dyn Fn(usize, i128) -> bool) -> bool {
        let mut next = 0;
        self.cures.iter().all(|paths| {
            let followed = paths.iter().filter(|path| {
                let start = next;
                next += path.len();
                (start..).zip(*path).all(|(at, step)| gives(at, step.value))
            });
            followed.count() > 0
        })
    }
}
