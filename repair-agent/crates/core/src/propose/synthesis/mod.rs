//! Builds the expressions that strategies put into their fixes.

pub mod exits;
pub mod table;
