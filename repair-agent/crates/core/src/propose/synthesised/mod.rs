//! Strategies that ask the [synthesiser](crate::synthesis) for new code, and the recorded values for its weight.

pub mod conditions;
pub mod holes;
mod material;
pub mod statements;
pub mod steps;
pub mod values;

pub(crate) use material::{States, shares};
