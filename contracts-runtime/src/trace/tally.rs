//! Counts a thread's calls, so that the trace grows with the states and not with the calls.
//!
//! A transition is written when it brings a new sample, whenever its count doubles, and when the
//! thread ends. A killed process therefore loses no transition, and less than half of each count.

use core::cell::RefCell;
use std::collections::HashMap;
use std::{string::String, vec::Vec};

use super::call::{Sample, Transition};
use super::{sink, test_name};
use crate::records::Record;
use crate::table::Clause;

/// Distinct samples kept of each transition.
const SAMPLE_LIMIT: usize = 8;
/// Transitions remembered before the table starts afresh.
const TRANSITION_LIMIT: usize = 4096;
/// Violations, and repairs, written of each clause.
const EVENT_LIMIT: u32 = 16;

std::thread_local! {
    static TALLY: RefCell<Tally> = RefCell::new(Tally {
        test: test_name(),
        transitions: HashMap::new(),
        events: HashMap::new(),
    });
}

struct Tally {
    test: Option<String>,
    transitions: HashMap<Transition, Count>,
    events: HashMap<(Clause, bool), u32>,
}

#[derive(Default)]
struct Count {
    written: u64,
    pending: u64,
    samples: Vec<Sample>,
}

pub(super) fn count(transition: Transition, sample: Sample) {
    let mut call = Some((transition, sample));
    with_tally(|tally| {
        call.take()
            .map(|(transition, sample)| tally.count(transition, sample))
    });
    // The thread is ending, and its table is gone.
    if let Some((transition, sample)) = call {
        sink::write(&Record::Call(transition.record(
            test_name(),
            1,
            Some(&sample),
        )));
    }
}

/// Whether to write one more violation, or repair, of `clause`.
pub(super) fn admits_event(clause: Clause, is_repair: bool) -> bool {
    let admits = |tally: &mut Tally| {
        let count = tally.events.entry((clause, is_repair)).or_default();
        *count = count.saturating_add(1);
        *count <= EVENT_LIMIT
    };
    with_tally(admits).unwrap_or(true)
}

fn with_tally<R>(action: impl FnOnce(&mut Tally) -> R) -> Option<R> {
    TALLY
        .try_with(|tally| Some(action(&mut *tally.try_borrow_mut().ok()?)))
        .ok()?
}

impl Tally {
    fn count(&mut self, transition: Transition, sample: Sample) {
        let Some(count) = self.transitions.get_mut(&transition) else {
            if self.transitions.len() == TRANSITION_LIMIT {
                self.flush();
            }
            sink::write(&Record::Call(transition.record(
                self.test.clone(),
                1,
                Some(&sample),
            )));
            let count = Count {
                written: 1,
                pending: 0,
                samples: std::vec![sample],
            };
            self.transitions.insert(transition, count);
            return;
        };
        count.pending += 1;
        let is_new = count.samples.len() < SAMPLE_LIMIT && !count.samples.contains(&sample);
        if is_new || count.pending >= count.written {
            let sample = is_new.then_some(sample);
            let record = transition.record(self.test.clone(), count.pending, sample.as_ref());
            sink::write(&Record::Call(record));
            count.written += core::mem::take(&mut count.pending);
            count.samples.extend(sample);
        }
    }

    fn flush(&mut self) {
        for (transition, count) in self.transitions.drain() {
            if count.pending > 0 {
                sink::write(&Record::Call(transition.record(
                    self.test.clone(),
                    count.pending,
                    None,
                )));
            }
        }
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.flush();
    }
}
