//! What a trace comes to: its incidents, the coverage of its clauses, and its state machines.
//!
//! It does no I/O, and knows nothing of the source.

mod coverage;
mod incident;
mod machine;

pub use coverage::Coverage;
pub use incident::Incident;
pub use machine::{Machine, State};

use crate::observe::Trace;

/// A trace, summed up.
#[derive(Debug)]
pub struct Digest {
    /// What went wrong, in the order of the trace.
    pub incidents: Vec<Incident>,
    /// Which clauses were put to the test.
    pub coverage: Coverage,
    /// One for each type that has boolean or enum queries, by name.
    pub machines: Vec<Machine>,
    /// Whether calls are missing because a file reached its size limit.
    pub is_truncated: bool,
}

impl Digest {
    /// Sums up `trace`.
    pub fn of(trace: &Trace) -> Self {
        Self {
            incidents: Incident::all(trace),
            coverage: Coverage::of(trace),
            machines: Machine::all(trace),
            is_truncated: trace.is_truncated,
        }
    }
}
