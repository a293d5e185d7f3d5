//! `cargo repair` as users run it, on copies of the examples and of small fixture trees.

#![expect(clippy::disallowed_types, reason = "these tests start the binary")]

mod bad_input;
mod cargo_test;
mod compile_time;
mod contracts;
mod editors;
mod examples;
mod generated;
mod history;
mod infer;
mod laws;
mod manual;
mod nextest;
mod packages;
mod panics;
mod project;
#[cfg(unix)]
mod proposer;
mod regressions;
mod reports;
#[cfg(target_os = "linux")]
mod resilience;
mod synthesis;
mod toolchain;
mod traces;
mod workspaces;
