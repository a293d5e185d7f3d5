//! What the passing tests have done, against which a failing one stands out.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use repair_model::evidence::{Evidence, Run};
use repair_syntax::source::{Program, SiteId};

use crate::diagnose::trail::{Calls, Turn};

/// All passing tests together.
#[derive(Debug, Default)]
pub struct Passing {
    tests: HashMap<SiteId, usize>,
    turns: HashSet<Turn>,
    /// The least and the greatest value of each term, by its site and position.
    ranges: HashMap<(SiteId, usize), (i128, i128)>,
}

impl Passing {
    /// Those of `evidence`.
    pub fn of(program: &Program, evidence: &Evidence) -> Self {
        let mut passing = Self::default();
        for recording in evidence.passing().flat_map(|run| &run.recording) {
            for &site in recording.visits.keys().chain(recording.assumed.keys()) {
                *passing.tests.entry(site).or_default() += 1;
            }
            let calls = Calls::of(program, &recording.trail);
            (passing.turns).extend((0..recording.trail.len()).map(|it| calls.turn(it)));
            for (&site, samples) in &recording.samples {
                for (&term, &value) in samples.iter().flat_map(|it| &it.values) {
                    let range = passing.ranges.entry((site, term)).or_insert((value, value));
                    *range = (range.0.min(value), range.1.max(value));
                }
            }
        }
        passing
    }

    /// How many reach `site`.
    pub fn tests_at(&self, site: SiteId) -> usize {
        self.tests.get(&site).copied().unwrap_or(0)
    }

    /// Whether one takes `turn`.
    pub fn takes(&self, turn: &Turn) -> bool {
        self.turns.contains(turn)
    }

    /// Whether `run` has a value at `site` that is less or greater than all of theirs.
    pub fn is_exceeded(&self, run: &Run, site: SiteId) -> bool {
        let values = run.samples(site).iter().flat_map(|it| &it.values);
        values.dedup().any(|(&term, value)| {
            let range = self.ranges.get(&(site, term));
            range.is_some_and(|&(least, greatest)| !(least..=greatest).contains(value))
        })
    }
}
