//! What a trace comes to: its incidents, the coverage of its clauses, and its state machines.
//!
//! It does no I/O, and knows nothing of the source.

mod coverage;
mod incident;
mod machine;

pub use coverage::Coverage;
pub use incident::Incident;
pub use machine::{State, StateMachine};

use repair_model::evidence::Trace;

/// A trace, summed up.
#[derive(Debug)]
pub struct TraceSummary {
    /// What went wrong, in the order of the trace.
    pub incidents: Vec<Incident>,
    /// Which clauses were put to the test.
    pub coverage: Coverage,
    /// One for each type that has boolean or enum queries, by name.
    pub machines: Vec<StateMachine>,
    /// Whether calls are missing because a file reached its size limit.
    pub is_truncated: bool,
}

impl TraceSummary {
    /// Sums up `trace`.
    pub fn of(trace: &Trace) -> Self {
        Self {
            incidents: Incident::all(trace),
            coverage: Coverage::of(trace),
            machines: StateMachine::all(trace),
            is_truncated: trace.is_truncated,
        }
    }
}

/// A trace of version 1: a tank that overflows, runs dry and bursts.
#[cfg(test)]
pub(crate) fn tank() -> Trace {
    let text =
        include_str!("../../../../../contracts-runtime/tests/library/traces/version-1.jsonl");
    let mut trace = Trace::default();
    trace.add(text.as_bytes()).unwrap();
    trace
}
