//! The command refuses bad input before it builds or downloads anything.
//!
//! `.ci/run` goes on to use the binary that cargo builds for these tests.

use std::process::Command;

fn refusal(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_corpus"));
    let output = command.args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_filter_that_matches_nothing_is_named() {
    assert!(refusal(&["eui48", "eui49"]).contains("no case in tests/corpus has `eui49`"));
}

#[test]
fn a_missing_binary_is_named() {
    assert!(
        refusal(&["--bin", "absent/cargo-repair"]).contains("absent/cargo-repair is not a file")
    );
}

#[test]
fn rate_refuses_cases_on_which_the_tools_would_differ() {
    assert!(refusal(&["rate", "ring_queue"]).contains("is seeded"));
    assert!(refusal(&["rate", "eui48"]).contains("selects some with `test_args`"));
}
