//! Reads a run's trail: its calls, what each visit depends on, and what the failure depends on.
//!
//! It goes by names, so a field is one place however many objects have it.

mod calls;
mod graph;
mod slice;
mod statements;
#[cfg(test)]
pub(super) mod tests;

pub use calls::{Call, Calls, Turn};
pub use graph::{Link, Reason};
pub use slice::{Distance, Slice};
pub use statements::Statements;
