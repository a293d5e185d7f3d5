//! Fixes that the failure suggests: a violated clause, a fault profile, or a known way to panic.

pub mod expected;
pub mod extremes;
pub mod guards;
pub mod missing_calls;
pub mod patterns;
pub mod promises;
