//! The examples come out as the README says.

use crate::project::{Project, added};

#[test]
fn the_sorted_set_moves_to_its_start_before_it_copies() {
    let project = Project::copy_of("examples/sorted-set");
    let before = project.files();
    let faults = project.repair(&["--format", "json"]).exits(3).faults();
    assert_eq!(project.files(), before);

    let [fault] = &faults[..] else {
        panic!("{faults:#?}")
    };
    assert_eq!(fault["kind"], "precondition");
    assert!(
        fault["explanation"][0]
            .as_str()
            .unwrap()
            .contains("`self.before()` holds in")
    );
    assert_eq!(
        added(&fault["fixes"][0]),
        "if self.before() { self.start(); }"
    );
    // Schema (b) inside the loop would move an empty set's cursor off its other end.
    let in_loop = |fix: &&serde_json::Value| {
        fix["diff"]
            .as_str()
            .unwrap()
            .contains("\n+            if self.before()")
    };
    assert!(
        fault["fixes"]
            .as_array()
            .unwrap()
            .iter()
            .filter(in_loop)
            .all(|fix| added(fix).contains("else") || added(fix).contains("continue"))
    );
}

#[test]
fn the_leaderboard_gets_the_extremal_place() {
    let faults = Project::copy_of("examples/leaderboard")
        .repair(&["--format", "json"])
        .exits(3)
        .faults();
    assert_eq!(
        added(&faults[0]["fixes"][0]),
        "self.put_i_th(place.min(self.count()));"
    );
}

#[test]
fn the_triangle_gets_a_case_that_stands_nowhere_in_its_source() {
    let faults = Project::copy_of("examples/triangle")
        .repair(&["--format", "json"])
        .exits(3)
        .faults();
    assert_eq!(faults[0]["fixes"][0]["strategy"], "angelic");
    assert_eq!(
        added(&faults[0]["fixes"][0]),
        "} else if a == b || b == c || c == a {"
    );
}

#[test]
fn the_calendar_is_repaired_in_place_with_its_bom_and_line_endings() {
    let project = Project::copy_of("examples/calendar");
    let saved = format!(
        "\u{feff}{}",
        project.read("src/lib.rs").replace('\n', "\r\n")
    );
    project.write("src/lib.rs", &saved);
    project.repair(&["--apply"]).exits(0);
    assert_eq!(
        project.read("src/lib.rs"),
        saved.replace("1..length", "1..=length")
    );
    project.cargo_test().exits(0);
}

#[test]
fn a_fix_is_refused_once_its_file_has_changed() {
    let project = Project::copy_of("examples/calendar");
    project.repair(&[]).exits(3);
    let edited = project.read("src/lib.rs") + "// An afterthought.\n";
    project.write("src/lib.rs", &edited);
    assert!(
        project
            .repair(&["apply", "1.1"])
            .exits(2)
            .stderr
            .contains("changed")
    );
    assert_eq!(project.read("src/lib.rs"), edited);
}
