//! Slips that the code alone suggests: each strategy changes one operator, literal, name or jump.

mod arms;
pub mod cases;
pub mod casts;
pub mod flow;
pub mod literals;
pub mod names;
pub mod operators;
pub mod ranges;
pub mod structure;
