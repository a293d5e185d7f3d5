//! What a driver finds when it explores, as read from its answers.

use std::collections::{BTreeMap, BTreeSet};

use repair_model::generated::Sequence;
use repair_probe::shrink;
use repair_probe::wire::{CallOutcome, Crash, Wire};

/// What an exploration came to.
#[derive(Debug, Default)]
pub struct Exploration {
    /// One for each distinct crash, by its key.
    pub found: BTreeMap<String, FailingSequence>,
    /// Sequences that ran the focus, passing and failing, each ending in reads of its objects.
    pub samples: Vec<Sequence>,
    /// How many calls were made.
    pub calls: u64,
    /// The operations that got valid arguments at least once.
    pub called: BTreeSet<usize>,
    /// The operations that failed at least once.
    pub(super) failed: BTreeSet<usize>,
    /// The operations that get only small numbers.
    pub(super) tame: BTreeSet<usize>,
    /// Whether it stopped because it had long found nothing new.
    pub(super) is_saturated: bool,
}

/// A shrunk sequence whose last call fails.
#[derive(Debug, Clone)]
pub struct FailingSequence {
    /// The calls.
    pub steps: Sequence,
    /// How the last one fails.
    pub crash: Crash,
}

impl Exploration {
    /// Adds `other`.
    pub fn merge(mut self, other: Self) -> Self {
        other.found.into_values().for_each(|found| self.add(found));
        self.samples.extend(other.samples);
        self.calls += other.calls;
        self.called.extend(other.called);
        self.failed.extend(other.failed);
        self
    }

    /// Whether the operation at `position` was called, and never failed.
    pub fn always_returned(&self, position: usize) -> bool {
        self.called.contains(&position) && !self.failed.contains(&position)
    }

    /// The failing sequences that are worth replaying, then the samples.
    pub fn into_sequences(self) -> Vec<Sequence> {
        // To replay a death costs a process, and an endless call its whole allowance.
        let found = self.found.into_values().filter(|it| it.crash.line > 0);
        found.map(|it| it.steps).chain(self.samples).collect()
    }

    /// Keeps `found`, unless a better sequence for its crash is known.
    pub(super) fn add(&mut self, found: FailingSequence) {
        let measure = |it: &FailingSequence| (it.crash.doc_status, shrink::size(&it.steps));
        let key = found.crash.key();
        let known = self.found.entry(key).or_insert_with(|| found.clone());
        if measure(&found) < measure(known) {
            *known = found;
        }
    }

    /// Takes in one line of a driver's answers.
    pub(super) fn read(&mut self, line: &str) -> Option<()> {
        match line.split_once(' ')? {
            ("calls", count) => self.calls += count.parse::<u64>().ok()?,
            ("tame", operation) => _ = self.tame.insert(operation.parse().ok()?),
            ("saturated", _) => self.is_saturated = true,
            ("called", operation) => _ = self.called.insert(operation.parse().ok()?),
            ("failed", operation) => _ = self.failed.insert(operation.parse().ok()?),
            ("sample", steps) => self.samples.push(Vec::decode(steps)?),
            (_, rest) => {
                let (steps, outcome) = rest.split_once('|')?;
                let CallOutcome::Failed(crash) = CallOutcome::decode(outcome)? else {
                    return None;
                };
                let steps = Vec::decode(steps)?;
                self.add(FailingSequence { steps, crash });
            }
        }
        Some(())
    }
}
