//! The habits of those who test with `cargo nextest`.

use crate::project::Project;

/// Each test passes in a process of its own, and whichever comes second fails in a shared one.
const SHARING: &str = "
static LOGGER: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[test] fn one() { LOGGER.set(()).unwrap() }
#[test] fn two() { LOGGER.set(()).unwrap() }
";

#[test]
fn with_its_configuration_tests_need_not_share_a_process() {
    let project = Project::library(SHARING);
    project.write(".config/nextest.toml", "");
    project.repair(&[]).exits(0);
    project.append("src/lib.rs", "#[test] fn three() { panic!() }");
    assert_eq!(
        project.faults(&[], 4)[0]["tests"],
        serde_json::json!(["three"])
    );
}

#[test]
#[ignore = "needs `cargo nextest`"]
fn a_filterset_chooses_among_namesakes() {
    let project = Project::library(SHARING);
    project.write("tests/outer.rs", "#[test] fn one() { panic!() }");
    let report = project
        .repair(&["-E", "kind(lib)", "--format=json"])
        .exits(0)
        .json();
    assert_eq!(report["stats"]["tests"], 2);
    let report = project
        .repair(&["-E", "binary(outer) & test(one)", "--format=json"])
        .exits(4)
        .json();
    assert_eq!(report["stats"]["tests"], 1);
    project.refuses(&["-E", "test("], "cannot evaluate the filterset");
}
