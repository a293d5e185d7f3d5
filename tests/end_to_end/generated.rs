//! Generated calls: `explore`, `check`, and their part in a repair run.

use itertools::Itertools;
use serde_json::Value;

use crate::project::{Project, added, items, text};

#[test]
fn a_patch_that_only_passes_the_tests_is_refuted_by_check_and_dropped_by_repair() {
    let project = Project::fixture("shelf");
    let fixes = |arguments: &[&str]| items(&project.faults(arguments, 3)[0]["fixes"]).to_vec();
    let (credulous, wary) = (fixes(&["--no-explore"]), fixes(&[]));
    assert_eq!(added(&credulous[0]), "for place in 0..=self.used {");
    assert_eq!(added(&wary[0]), "for place in 0..self.weights.len() {");
    assert!(wary.iter().all(|fix| fix["diff"] != credulous[0]["diff"]));

    // As an editor on Windows would save what `git diff --color` printed.
    let diff = text(&wary[0]["diff"]).replace('\n', "\r\n");
    project.write("right.patch", &format!("\u{feff}\u{1b}[1m{diff}\u{1b}[m"));
    let right = project.repair(&["check", "right.patch"]).exits(0);
    right.prints(&["cures `counts_what_stands_behind_a_gap`"]);

    // As `diff -u` prints it for a backup and its file.
    let hunks = text(&credulous[0]["diff"]).split_once("\n@@").unwrap().1;
    let time = "\t2026-03-01 10:00:00.000000000 +0100";
    let diff = format!("--- src/lib.rs.orig{time}\n+++ src/lib.rs{time}\n@@{hunks}");
    project.write("wrong.patch", &diff);
    let before = project.files();
    let faults = project.faults(&["check", "wrong.patch"], 4);
    assert_eq!(project.files(), before);
    assert!(text(&faults[0]["explanation"][0]).contains("brings in"));
    project.write("tests/found.rs", text(&faults[0]["reproducer"]));
    project.git_apply(&credulous[0]["diff"]);
    let tested = project.cargo_test().exits(101);
    tested.prints(&["index out of bounds"]);
}

#[test]
fn two_close_fixes_come_with_a_test_of_the_call_that_tells_them_apart() {
    let project = Project::fixture("shelf");
    let arguments = ["--format=json", "--min-confidence=0.01", "--", "a_gap"];
    let faults = project.repair(&arguments).exits(3).faults();
    let fixes = items(&faults[0]["fixes"]);
    assert!(
        fixes.len() > 1
            && fixes
                .iter()
                .all(|it| it["confidence"].as_f64() >= Some(0.01))
    );
    let test = text(&faults[0]["deciding_test"]);
    assert!(test.contains("// The first fix gives `"), "{test}");
    project.write("tests/decide.rs", test);
    let unfinished = project.cargo(&["test", "--test=decide"]).exits(101);
    unfinished.prints(&["not yet implemented: assert what is right"]);
}

#[test]
fn a_patch_that_cannot_be_read_or_applied_is_a_usage_error() {
    let project = Project::fixture("shelf");
    project.refuses(&["check", "absent.patch"], "absent.patch");
    project.write("prose.patch", "Just make it work.\n");
    project.refuses(&["check", "prose.patch"], "does not apply");
}

#[test]
fn explore_tells_faults_from_documented_panics_and_outlives_hangs_and_aborts() {
    let arguments = ["explore", "--format", "json", "--budget", "15"];
    let output = Project::fixture("unruly").repair(&arguments).exits(4);
    let call = |fault: &Value| {
        let line = text(&fault["reproducer"]).lines().rev().nth(1).unwrap();
        let call = line.rsplit("unruly::").next().unwrap();
        let function = call.split('(').next().unwrap();
        let explanation = fault["explanation"].to_string();
        let is_unsure = explanation.contains("possibly documented");
        let doubt = if is_unsure { " (unsure)" } else { "" };
        format!("{} {function}{doubt}", text(&fault["kind"]))
    };
    assert_eq!(
        output.faults().iter().map(call).sorted().join(", "),
        "abort dives, panic initial, panic moody (unsure), panic share, timeout spins"
    );
    output.prints(&[
        "unruly::share(201)",
        "asks for more memory",
        "it is unsafe: `raw`",
        "`std::fs::write`: `saves`",
        "ignores it: `ignored`",
    ]);
}

#[test]
fn explore_saves_its_test_and_goes_on_to_repair() {
    let project =
        Project::library("pub fn first(items: &[u8]) -> Option<u8> {\n    Some(items[0])\n}\n");
    let fault = &project.faults(&["explore", "--save", "--fix", "--budget", "30"], 3)[0];
    let code = added(&fault["fixes"][0]);
    assert_eq!(code, "if items.is_empty() { return None; }");
    assert_eq!(project.read("tests/first.rs"), text(&fault["reproducer"]));
    project.cargo_test().exits(101);
    project.repair(&["apply", "1.1"]).exits(0);
    project.cargo_test().exits(0);
}
