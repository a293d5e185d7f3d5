//! The library as its users see it, one module per feature.

// Every module doubles as a test that the expansion raises no lint.
#![deny(warnings)]
#![warn(clippy::pedantic, unused_qualifications)]

mod asynchronous;
mod bodies;
mod boxed;
mod builds;
mod clauses;
mod constant;
mod invariants;
mod lending;
mod loops;
mod messages;
mod policies;
mod production;
mod records;
mod results;
mod support;
mod trace;
mod traits;

#[test]
fn mistakes_give_one_error_with_the_remedy() {
    trybuild::TestCases::new().compile_fail("tests/library/refusals/*.rs");
}
