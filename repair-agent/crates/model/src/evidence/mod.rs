//! What was seen of the tests: coverage, values, call stacks, static types and the contract trace.

mod assumed;
mod borrows;
mod outcome;
mod probes;
mod recording;
mod regression;
mod sampling;
pub mod shown;
pub mod terms;
mod thawing;
mod trace;
mod types;

use std::collections::BTreeMap;
use std::time::Duration;

use repair_syntax::source::{Program, SiteId};

pub use assumed::{NAMED, assume};
pub use outcome::{Failure, TestId, TestOutcome};
pub use probes::{Probes, weave_steps};
pub use recording::{Evaluation, Point, Recording, Sample, Stop, Visit};
pub use regression::{Hunk, Regression};
pub use terms::Term;
pub use trace::{Trace, violated};
pub use types::{Types, is_worth_asking};

/// All that was seen of the tests on the user's source.
#[derive(Debug, Default)]
pub struct Evidence {
    /// One for each test of the suite, in its order.
    pub runs: Vec<Run>,
    /// Generated sequences that reach the suspect code: passing ones, and those that fail as a test does.
    pub generated: Vec<Run>,
    /// For one test of each fault, if it passes at an earlier revision: what has broken it.
    pub regressions: BTreeMap<TestId, Regression>,
    /// The types in the functions that failing tests reach.
    pub types: Types,
    /// What was recorded where.
    pub probes: Probes,
    /// Whether builds are so slow that only the binaries with failing tests are watched, and no calls generated.
    pub is_frugal: bool,
    /// How long the first build with probes took.
    pub build_time: Duration,
    /// The most steps that a build script or a compiler took in it.
    pub build_steps: u64,
}

/// One test or generated sequence on the user's source.
#[derive(Debug)]
pub struct Run {
    /// Which test; of no meaning for a generated sequence.
    pub test: TestId,
    /// Its name.
    pub name: String,
    /// How it ended.
    pub outcome: TestOutcome,
    /// What the probes saw; `None` if it ended otherwise when it was watched.
    pub recording: Option<Recording>,
    /// What its contracts recorded.
    pub trace: Trace,
}

impl Run {
    /// Whether it failed.
    pub fn failed(&self) -> bool {
        self.outcome.failure.is_some()
    }

    /// Whether anything in it panicked, as something does in a passing test that expects it.
    pub fn panics(&self) -> bool {
        matches!(&self.recording, Some(recording) if !recording.stops.is_empty())
    }

    /// Whether it hangs where no probe counts its steps, so that each run of it takes all the time that it gets.
    pub fn is_blocked(&self) -> bool {
        matches!(self.outcome.failure, Some(Failure::Timeout(_))) && !self.panics()
    }

    /// Whether it was seen at `site`, or is assumed to depend on it.
    pub fn visits(&self, site: SiteId) -> bool {
        let recording = self.recording.as_ref();
        recording.is_some_and(|it| it.visits.contains_key(&site) || it.assumed.contains_key(&site))
    }

    /// The values that were recorded at `site`, in order.
    pub fn samples(&self, site: SiteId) -> &[Sample] {
        let samples = self.recording.as_ref().and_then(|it| it.samples.get(&site));
        samples.map_or(&[], Vec::as_slice)
    }
}

impl Evidence {
    /// The runs that passed.
    pub fn passing(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| !run.failed())
    }

    /// The runs that failed.
    pub fn failing(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.failed())
    }

    /// Whether `run` may evaluate `site`: it was seen to, or nothing was watching.
    ///
    /// A passing test that failed when it was watched is too fickle to judge a candidate.
    pub fn may_reach(&self, program: &Program, run: &Run, site: SiteId) -> bool {
        run.visits(site)
            || (run.failed() && run.recording.is_none())
            || !self.probes.functions.contains(&program[site].function)
            || self
                .probes
                .may_run_in_build(program, program[site].function)
    }
}
