//! Conditions as formulas: implication, redundancy and linear bounds.
//!
//! What it cannot see through is an opaque atom, so it may miss an implication but never invents one.
//! It does no I/O and knows no program.

mod formula;
mod linear;
mod solve;
#[cfg(test)]
mod tests;

pub use formula::Formula;
pub use linear::{Bound, Sum};
pub use solve::Theory;
