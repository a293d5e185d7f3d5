//! Packages and faults of the kinds that are hard on a tool that weaves code into a copy.

use crate::project::{Project, added, assert_contains, items};

#[test]
fn two_faults_in_a_strict_old_crate_get_fixes_that_combine() {
    let project = Project::fixture("strict");
    let faults = project.faults(&[], 3);
    let firsts = faults.iter().map(|fault| &fault["fixes"][0]);
    let expected = ["byte >= b'0' && byte <= b'9'", "bytes[bytes.len() - 1]"];
    assert_eq!(Vec::from_iter(firsts.clone().map(added)), expected);
    firsts.for_each(|fix| project.git_apply(&fix["diff"]));
    project.cargo_test().exits(0);
}

#[test]
fn an_endless_loop_is_a_fault_with_a_fix() {
    let faults = Project::fixture("endless").faults(&["--budget", "20"], 3);
    assert_eq!(faults[0]["kind"], "timeout");
    assert_eq!(added(&faults[0]["fixes"][0]), "low = middle + 1;");
}

#[test]
fn a_patch_that_breaks_a_doc_test_is_not_shown() {
    let project = Project::fixture("documented");
    assert!(items(&project.faults(&[], 4)[0]["fixes"]).is_empty());
    // Without the doc test there is a patch.
    assert!(!items(&project.faults(&["--test", "limit"], 3)[0]["fixes"]).is_empty());
}

#[test]
fn a_second_edit_is_built_on_one_that_takes_the_test_further() {
    let project = Project::library(
        "pub fn is_adult(age: u8) -> bool {
    age > 18
}

pub fn fare(stops: u32) -> u32 {
    (1..stops).sum()
}

#[test]
fn an_adult_pays_for_each_stop() {
    assert_eq!(fare(0), 0);
    assert!(!is_adult(17) && is_adult(19) && is_adult(18));
    assert_eq!(fare(3), 6);
    assert_eq!(fare(4), 10);
}
",
    );
    project.repair(&["--apply", "--no-explore"]).exits(0);
    assert_contains(&project.read("src/lib.rs"), &["age >= 18", "1..=stops"]);
}

#[test]
fn a_test_that_fails_at_once_may_be_long_when_it_passes() {
    let project = Project::library(
        "pub fn is_adult(age: u32) -> bool {\n    age > 18\n}\n\
         #[test] fn all() { (0..1_500_000).for_each(|it| assert_eq!(is_adult(it), it / 18 != 0)) }\n",
    );
    let faults = project.faults(&["--no-explore"], 3);
    assert_eq!(added(&faults[0]["fixes"][0]), "age >= 18");
}

#[test]
fn the_end_of_a_heavy_test_still_refutes_a_fix() {
    let project = Project::library(
        "pub fn is_open(day: u32) -> bool {\n    day > 5\n}\n\
         #[test] fn edge() { assert_eq!([0, 4, 5, 6].map(is_open), [false, false, true, true]) }\n\
         #[test] fn heavy() {\n\
             std::thread::sleep(std::time::Duration::from_millis(60));\n\
             (6..1_000_000).for_each(|day| assert!(is_open(day)));\n\
             assert!(!is_open(5));\n\
         }\n",
    );
    // The search sees only the test's start, and so has something to confirm.
    let output = project.repair(&["--no-explore"]).exits(4);
    output.complains(&["Confirming"]);
}

#[test]
fn a_small_repair_takes_few_compiler_runs_and_timings_count_them_all() {
    let project = Project::library(
        "/// ```\n/// assert!(subject::is_adult(40));\n/// ```\n\
         pub fn is_adult(age: u8) -> bool {\n    age > 18\n}\n\
         #[test] fn edge() { assert_eq!([17, 18].map(is_adult), [false, true]) }\n",
    );
    let output = project.repair(&["--timings", "--format=json"]).exits(3);
    let builds = output.json()["stats"]["builds"].as_u64().unwrap();
    output.complains(&[&format!(" {builds}  in all\n"), "Found src/lib.rs:5"]);
    assert!(builds <= 10, "{}", output.stderr);
}
