//! Packages and faults of the kinds that are hard on a tool that weaves code into a copy.

use crate::project::{Project, added};

#[test]
fn two_faults_in_a_strict_old_crate_get_fixes_that_combine() {
    let project = Project::copy_of("tests/fixtures/strict");
    let faults = project.repair(&["--format", "json"]).exits(3).faults();
    let firsts: Vec<_> = faults
        .iter()
        .map(|fault| added(&fault["fixes"][0]))
        .collect();
    assert_eq!(
        firsts,
        ["byte >= b'0' && byte <= b'9'", "bytes[bytes.len() - 1]"]
    );
    faults
        .iter()
        .for_each(|fault| project.git_apply(&fault["fixes"][0]["diff"]));
    project.cargo_test().exits(0);
}

#[test]
fn an_endless_loop_is_a_fault_with_a_fix() {
    let project = Project::copy_of("tests/fixtures/endless");
    let faults = project
        .repair(&["--format", "json", "--budget", "20"])
        .exits(3)
        .faults();
    assert_eq!(faults[0]["kind"], "timeout");
    assert_eq!(added(&faults[0]["fixes"][0]), "low = middle + 1;");
}

#[test]
fn a_patch_that_breaks_a_doc_test_is_not_shown() {
    let project = Project::copy_of("tests/fixtures/documented");
    let shown = |arguments: &[&str], status| {
        let faults = project
            .repair(&[&["--format", "json"], arguments].concat())
            .exits(status)
            .faults();
        faults[0]["fixes"].as_array().unwrap().len()
    };
    assert_eq!(shown(&[], 4), 0);
    assert_ne!(
        shown(&["--test", "limit"], 3),
        0,
        "without the doc test there is a patch"
    );
}

#[test]
fn fixes_on_neighbouring_lines_become_one_patch() {
    let project = Project::library(
        "pub fn is_adult(age: u8) -> bool { age > 18 }\n\
         pub fn evens(n: u8) -> impl Iterator<Item = u8> { (0..n).filter(|x| x % 2 == 1) }\n\
         #[test] fn adult() { assert!(is_adult(18) && !is_adult(17) && is_adult(40)); }\n\
         #[test] fn even() { assert!(evens(5).eq([0, 2, 4])); }\n",
    );
    let faults = project.repair(&["--format", "json"]).exits(3).faults();
    let [fault] = &faults[..] else {
        panic!("{faults:#?}")
    };
    project.git_apply(&fault["fixes"][0]["diff"]);
    project.cargo_test().exits(0);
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
    let fixed = project.read("src/lib.rs");
    assert!(
        fixed.contains("age >= 18") && fixed.contains("1..=stops"),
        "{fixed}"
    );
}

#[test]
fn a_fix_that_cures_two_faults_makes_the_fix_of_one_needless() {
    // So many tests pass through `offset` that `is_first` is the likelier place of the first fault.
    let passing = |at| format!("#[test] fn at_{at}() {{ assert_eq!(before({at}), {at} * 3); }}\n");
    let project = Project::library(
        &(String::from(
            "fn offset(length: i32, index: i32) -> i32 {
    if index < 1 { length + index } else { index }
}

pub fn is_first(index: i32) -> bool {
    offset(9, index) == 0
}

pub fn before(index: i32) -> i32 {
    offset(9, index) * 3
}

#[test] fn first() { assert!(is_first(0)); }
#[test] fn start() { assert_eq!(before(0), 0); }
#[test] fn end() { assert_eq!(before(-1), 24); }
",
        ) + &(1..=30).map(passing).collect::<String>()),
    );
    let run = project.repair(&["--format", "json", "--no-explore"]);
    let [fault] = &run.exits(3).faults()[..] else {
        panic!("one fix is enough")
    };
    assert!(added(&fault["fixes"][0]).contains("index < 0"));
}

#[test]
fn a_test_that_fails_at_once_may_be_long_when_it_passes() {
    let project = Project::library(
        "pub fn is_adult(age: u32) -> bool {\n    age > 18\n}\n\
         #[test] fn all() { (0..1_500_000).for_each(|it| assert_eq!(is_adult(it), it / 18 != 0)) }\n",
    );
    let run = project.repair(&["--format", "json", "--no-explore"]);
    assert_eq!(added(&run.exits(3).faults()[0]["fixes"][0]), "age >= 18");
}
