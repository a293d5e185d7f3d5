//! The recorded calls, each distinct one held once.

use std::collections::HashMap;

use repair_probe::calls::NEW_SEQUENCE;

use super::Subjects;

/// A number from which on even right code may overflow, or ask for too much memory.
const EXTREME: u128 = 1 << 30;

/// What the tests and the generated sequences did.
#[derive(Debug, Default)]
pub struct Calls {
    pub(super) distinct: Vec<RecordedCall>,
    /// Each test and sequence, with its calls in the order in which they ended.
    pub(super) runs: Vec<(CallOrigin, Vec<usize>)>,
    positions: HashMap<String, usize>,
}

/// Who made some calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallOrigin {
    /// A test that passed.
    Test,
    /// One that passed by a panic with the words that it expects, which a precondition would change.
    TestOfMessage,
    /// A driver.
    Generated,
}

/// The values around one call, by the place of their variable. Booleans are 0 and 1.
pub type Values = [Option<i128>];

#[derive(Debug)]
pub struct RecordedCall {
    pub subject: usize,
    pub is_outermost: bool,
    /// Whether it ran inside another call of its type, when no invariant need hold.
    pub is_inner: bool,
    pub outcome: CallEnding,
    pub values: Box<Values>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallEnding {
    Returned,
    Panicked,
    /// It took too many steps.
    Stopped,
}

impl Calls {
    /// Adds what the probes of one process wrote. A line that was cut off is skipped.
    pub fn read(&mut self, subjects: &Subjects, origin: CallOrigin, text: &str) {
        let mut run = Vec::new();
        for line in text.split_inclusive('\n').chain([NEW_SEQUENCE]) {
            if line == NEW_SEQUENCE {
                self.runs.push((origin, std::mem::take(&mut run)));
            } else if let Some(&known) = self.positions.get(line) {
                run.push(known);
            } else if let Some(call) = RecordedCall::parse(subjects, line) {
                run.push(self.distinct.len());
                self.positions.insert(line.to_owned(), self.distinct.len());
                self.distinct.push(call);
            }
        }
    }
}

impl RecordedCall {
    pub fn is_extreme(&self) -> bool {
        let mut values = self.values.iter().flatten();
        values.any(|it| it.unsigned_abs() >= EXTREME)
    }

    fn parse(subjects: &Subjects, line: &str) -> Option<Self> {
        let mut words = line.strip_suffix('\n')?.split(' ');
        let subject: usize = words.next()?.parse().ok()?;
        let (nesting, outcome) = (words.next()?, words.next()?);
        let mut values = vec![None; subjects.functions.get(subject)?.variables.len()];
        for word in words {
            let (variable, value) = word.split_once('=')?;
            *values.get_mut(variable.parse::<usize>().ok()?)? = value.parse().ok();
        }
        Some(Self {
            subject,
            is_outermost: nesting == "o",
            is_inner: nesting == "i",
            outcome: match outcome {
                "returned" => CallEnding::Returned,
                "panicked" => CallEnding::Panicked,
                _ => CallEnding::Stopped,
            },
            values: values.into(),
        })
    }
}
