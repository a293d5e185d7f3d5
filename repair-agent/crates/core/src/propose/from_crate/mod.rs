//! Fixes whose material is the crate's own code.

pub mod donors;
pub mod reuse;
pub mod twins;
