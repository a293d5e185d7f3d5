//! Other ways to build: checks off, `always`, no `std`, old editions and a renamed dependency.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Builds `programs/{program}.rs` against a renamed runtime with only `features`, and returns its output.
fn output(
    name: &str,
    program: &str,
    edition: &str,
    features: &str,
    debug_assertions: bool,
) -> String {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = runtime.join(format!("tests/library/programs/{program}.rs"));
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("builds");
    let package = scratch.join(name);
    let manifest = format!(
        "[package]
         name = '{name}'
         edition = '{edition}'
         [[bin]]
         name = '{name}'
         path = '{}'
         [dependencies]
         pact = {{ package = 'contracts-runtime', path = '{}', default-features = false, features = [{features}] }}
         [profile.dev]
         debug = false
         package.{name}.debug-assertions = {debug_assertions}
         [workspace]",
        source.display(),
        runtime.display(),
    );
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(runtime.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--offline", "--target-dir"])
        .arg(scratch.join("target"))
        .current_dir(package)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

const EVERY_CLAUSE: &str = "invariant kept-invariant precondition kept-precondition old check kept-check \
                            invariant kept-invariant postcondition ";

#[test]
fn without_debug_assertions_only_always_clauses_run() {
    let evaluated = output("off", "evaluated", "2021", "'std'", false);
    assert_eq!(
        evaluated,
        "kept-invariant kept-precondition kept-check kept-invariant "
    );
}

#[test]
fn the_always_feature_keeps_every_clause() {
    assert_eq!(
        output("always", "evaluated", "2024", "'always'", false),
        EVERY_CLAUSE
    );
}

#[test]
fn edition_2018_checks_every_clause() {
    assert_eq!(
        output("old", "evaluated", "2018", "'std'", true),
        EVERY_CLAUSE
    );
}

#[test]
fn without_std_nested_calls_pass_and_violations_show_operands() {
    let message = output("bare", "bare", "2021", "", true);
    assert!(
        message.starts_with("invariant violated in `Pair`: equal"),
        "{message}"
    );
    assert!(message.contains("value: self.0 = 3"), "{message}");
}
