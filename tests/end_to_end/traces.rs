//! Showing a trace, and repairing from one.

use crate::project::{Project, added};

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn violations_that_fail_no_test_are_shown_and_repaired() {
    let project = Project::copy_of("tests/fixtures/meter");
    project.write(
        ".cargo/config.toml",
        "[env]\nCONTRACTS_TRACE = { value = \"recorded\", relative = true }\n",
    );
    project.cargo_test().exits(0);
    project.write(".cargo/config.toml", "");

    let shown = project.repair(&["trace"]).exits(0).stdout;
    assert_holds(
        &shown,
        &[
            "recorded 2 times in `survives_a_surge`; repaired 2 times by `clamp`",
            "never reached: src/lib.rs:29: postcondition of `Meter::reset`",
            "never true: src/lib.rs:24: precondition of `Meter::lower`",
            "S2 -> S1: raise ×1",
        ],
    );
    assert_holds(
        &project.read("target/repair/machines/Meter.dot"),
        &["raise ×4"],
    );
    assert_holds(
        &project.read("target/repair/machines/Meter.svg"),
        &["<svg", "!is_zero"],
    );

    let elsewhere = Project::empty();
    let folder = project.root().join("recorded");
    let shown = elsewhere
        .repair(&["trace", folder.to_str().unwrap()])
        .exits(0)
        .stdout;
    assert_holds(
        &shown,
        &["S2 -> S1: raise ×1", "no DOT or SVG file was written"],
    );
    elsewhere.repair(&["trace", "."]).exits(2);

    // The misuse is the caller's, so no generated call shows it and no fix is offered.
    let run = project
        .repair(&["--trace", "recorded", "--format=json"])
        .exits(4);
    let [surge, misuse] = &run.faults()[..] else {
        panic!("{}", run.stdout);
    };
    assert_eq!(
        surge["reproducer"]
            .as_str()
            .unwrap()
            .matches(".raise()")
            .count(),
        4
    );
    assert_holds(
        &surge["explanation"].to_string(),
        &["repaired 2 times by `clamp`"],
    );
    assert_eq!(added(&surge["fixes"][0]), "if self.level < 3 {");
    assert_eq!(misuse["location"]["line"], 24);
    assert_holds(
        &misuse["explanation"].to_string(),
        &["is_zero = true", "service.rs:16"],
    );
}
