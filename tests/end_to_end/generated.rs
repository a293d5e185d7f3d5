//! Generated calls: `explore`, `check`, and their part in a repair run.

use serde_json::Value;

use crate::project::{Project, added};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn a_patch_that_only_passes_the_tests_is_refuted_by_check_and_dropped_by_repair() {
    let project = Project::copy_of("tests/fixtures/shelf");
    let fixes = |arguments: &[&str]| {
        let faults = project
            .repair(&[&["--format", "json"], arguments].concat())
            .exits(3)
            .faults();
        faults[0]["fixes"].as_array().unwrap().clone()
    };
    let (credulous, wary) = (fixes(&["--no-explore"]), fixes(&[]));
    assert_eq!(added(&credulous[0]), "for place in 0..=self.used {");
    assert_eq!(added(&wary[0]), "for place in 0..self.weights.len() {");
    assert!(wary.iter().all(|fix| fix["diff"] != credulous[0]["diff"]));

    // As an editor on Windows would save what `git diff --color` printed.
    let saved = format!(
        "\u{feff}\u{1b}[1m{}\u{1b}[m",
        text(&wary[0]["diff"]).replace('\n', "\r\n")
    );
    project.write("right.patch", &saved);
    let right = project.repair(&["check", "right.patch"]).exits(0);
    assert!(
        right
            .stdout
            .contains("cures `counts_what_stands_behind_a_gap`"),
        "{}",
        right.stdout
    );

    project.write("wrong.patch", text(&credulous[0]["diff"]));
    let before = project.files();
    let faults = project
        .repair(&["check", "wrong.patch", "--format", "json"])
        .exits(4)
        .faults();
    assert_eq!(project.files(), before);
    assert!(text(&faults[0]["explanation"][0]).contains("brings in"));
    project.write("tests/found.rs", text(&faults[0]["reproducer"]));
    project.git_apply(&credulous[0]["diff"]);
    assert!(
        project
            .cargo_test()
            .exits(101)
            .stdout
            .contains("index out of bounds")
    );
}

#[test]
fn a_patch_that_cannot_be_read_or_applied_is_a_usage_error() {
    let project = Project::copy_of("tests/fixtures/shelf");
    assert!(
        project
            .repair(&["check", "absent.patch"])
            .exits(2)
            .stderr
            .contains("absent.patch")
    );
    project.write("prose.patch", "Just make it work.\n");
    assert!(
        project
            .repair(&["check", "prose.patch"])
            .exits(2)
            .stderr
            .contains("does not apply")
    );
}

#[test]
fn explore_tells_faults_from_documented_panics_and_outlives_hangs_and_aborts() {
    let project = Project::copy_of("tests/fixtures/unruly");
    let run = project
        .repair(&["explore", "--format", "json", "--budget", "15"])
        .exits(4);
    let call = |fault: &Value| {
        let line = text(&fault["reproducer"]).lines().rev().nth(1).unwrap();
        let call = line.rsplit("unruly::").next().unwrap();
        let doubt = if fault["explanation"]
            .to_string()
            .contains("possibly documented")
        {
            " (unsure)"
        } else {
            ""
        };
        format!(
            "{} {}{doubt}",
            text(&fault["kind"]),
            call.split('(').next().unwrap()
        )
    };
    let mut found: Vec<_> = run.faults().iter().map(call).collect();
    found.sort();
    assert_eq!(
        found,
        [
            "abort dives",
            "panic initial",
            "panic moody (unsure)",
            "panic share",
            "timeout spins"
        ]
    );
    assert!(run.stdout.contains("unruly::share(201)"), "{}", run.stdout);
    for note in [
        "asks for more memory",
        "it is unsafe: `raw`",
        "`std::fs::write`: `saves`",
        "ignores it: `ignored`",
    ] {
        assert!(
            run.stdout.contains(note),
            "{note} is missing from {}",
            run.stdout
        );
    }
}

#[test]
fn explore_saves_its_test_and_goes_on_to_repair() {
    let project =
        Project::library("pub fn first(items: &[u8]) -> Option<u8> {\n    Some(items[0])\n}\n");
    let faults = project
        .repair(&[
            "explore", "--save", "--fix", "--format", "json", "--budget", "30",
        ])
        .exits(3)
        .faults();
    assert_eq!(
        added(&faults[0]["fixes"][0]),
        "if items.is_empty() { return None; }"
    );
    assert_eq!(
        project.read("tests/first.rs"),
        text(&faults[0]["reproducer"])
    );
    project.cargo_test().exits(101);
    project.repair(&["apply", "1.1"]).exits(0);
    project.cargo_test().exits(0);
}
