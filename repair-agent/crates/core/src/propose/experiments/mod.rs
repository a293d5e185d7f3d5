//! Experiments: strategies that need runs of their own, which they ask of the lab's [`Instruments`].
//!
//! To add one, write its file and list it in `EXPERIMENTS`.

pub(crate) mod angelic;
mod strengthen;
#[cfg(test)]
mod tests;
pub(crate) mod weaken;

use std::time::Instant;

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::experiment::Instruments;
use repair_model::options::Shard;
use repair_model::verdict::Verdict;

use super::SuspectSites;

type Experiment = fn(&ExperimentContext<'_>) -> Result<Vec<Lead>>;

const EXPERIMENTS: &[(Phase, Experiment)] = &[
    (Phase::OnProbes, weaken::run),
    (Phase::OnProbes, strengthen::run),
    (Phase::AfterFirstWave, angelic::run),
];

/// When an experiment is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Before any candidate is built, while the build with the probes is still there.
    OnProbes,
    /// Once the likeliest candidates are judged, so that it need not be made if one of them is good.
    AfterFirstWave,
}

/// All that an experiment may know and do.
pub struct ExperimentContext<'a> {
    /// The diagnosis, by site.
    pub suspects: &'a SuspectSites<'a>,
    /// Makes the runs.
    pub instruments: &'a dyn Instruments,
    /// Whose candidates this run judges.
    pub shard: Shard,
    /// The weight that a candidate needs to come before the fixes in hand.
    pub weight_to_beat: f64,
    /// When no more runs should start.
    pub deadline: Instant,
}

/// A candidate that an experiment has led to.
#[derive(Debug)]
pub enum Lead {
    /// It waits its turn among the others, with this weight.
    Untried(f64, Candidate),
    /// The experiment has shown what it does for the tests. Only confirmation is left.
    Judged(Candidate, Verdict),
    /// It needs a build of its own, which is worth it only for a fault with no better fix.
    LastResort(Candidate),
}

/// Makes the experiments of `phase`.
pub fn run(phase: Phase, ctx: &ExperimentContext<'_>) -> Result<Vec<Lead>> {
    let due = EXPERIMENTS.iter().filter(|(when, _)| *when == phase);
    due.map(|(_, run)| run(ctx)).flatten_ok().collect()
}
