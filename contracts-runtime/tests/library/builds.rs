//! Other ways to build: checks off, `always`, no `std`, old editions a renamed dependency and rustdoc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("builds")
}

/// Runs a cargo `command` on `programs/{program}.rs`, with a renamed runtime that has only `features`.
/// Returns what it printed.
fn cargo(
    command: &str,
    name: &str,
    program: &str,
    edition: &str,
    features: &str,
    debug_assertions: bool,
) -> String {
    let runtime = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = runtime.join(format!("tests/library/programs/{program}.rs"));
    let scratch = scratch();
    let package = scratch.join(name);
    let manifest = format!(
        "[package]
         name = '{name}'
         edition = '{edition}'
         [[bin]]
         name = '{name}'
         path = '{}'
         [dependencies]
         pact.workspace = true
         [workspace.dependencies]
         pact = {{ package = 'contracts-runtime', path = '{}', default-features = false, features = [{features}] }}
         [profile.dev]
         debug = false
         package.{name}.debug-assertions = {debug_assertions}",
        source.display(),
        runtime.display(),
    );
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(runtime.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args([command, "--quiet", "--offline", "--target-dir"])
        .arg(scratch.join("target"))
        .current_dir(package)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    String::from_utf8(output.stdout).unwrap()
}

const EVERY_CLAUSE: &str = "invariant kept-invariant precondition kept-precondition old check kept-check \
                            invariant kept-invariant postcondition ";

#[test]
fn without_debug_assertions_only_always_clauses_run() {
    let evaluated = cargo("run", "off", "evaluated", "2021", "'std'", false);
    assert_eq!(
        evaluated,
        "kept-invariant kept-precondition kept-check kept-invariant "
    );
}

#[test]
fn only_a_release_build_samples_and_a_hook_is_judged_by_every_clause() {
    let thousands =
        |name, debug_assertions| cargo("run", name, "sampled", "2021", "'std'", debug_assertions);
    assert_eq!(thousands("sampled", false), "1 Err(()) Some(\"reset\")");
    assert_eq!(thousands("unsampled", true), "100 Err(()) Some(\"reset\")");
}

#[test]
fn the_always_feature_keeps_every_clause() {
    let evaluated = cargo("run", "always", "evaluated", "2024", "'always'", false);
    assert_eq!(evaluated, EVERY_CLAUSE);
}

#[test]
fn edition_2018_checks_every_clause() {
    let evaluated = cargo("run", "old", "evaluated", "2018", "'std'", true);
    assert_eq!(evaluated, EVERY_CLAUSE);
}

#[test]
fn without_std_nested_calls_pass_and_violations_show_operands() {
    let message = cargo("run", "bare", "bare", "2021", "", true);
    assert!(
        message.starts_with("invariant violated in `Pair`: equal"),
        "{message}"
    );
    assert!(message.contains("value: self.0 = 3"), "{message}");
}

#[test]
fn rustdoc_shows_the_clauses_of_functions_impls_and_traits() {
    cargo("doc", "documented", "documented", "2024", "'std'", true);
    let page =
        |name| fs::read_to_string(scratch().join("target/doc/documented").join(name)).unwrap();
    for (name, line) in [
        ("fn.half.html", "require n.is_multiple_of(2)  // even"),
        ("fn.half.html", "ensure ret * 2 == n"),
        ("struct.Gauge.html", "invariant self.0 != 0"),
        ("struct.Gauge.html", "ensure self.0 == level"),
        ("trait.Source.html", "ensure ret != 0"),
    ] {
        assert!(page(name).contains(line), "{name} lacks `{line}`");
    }
    assert!(!page("trait.Source.html").contains("__checked"));
}
