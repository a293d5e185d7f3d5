//! The examples come out as the README says.

use serde_json::Value;

use crate::project::{Project, added, assert_contains, items, text};

#[test]
fn the_sorted_set_moves_to_its_start_before_it_copies() {
    let project = Project::copy_of("examples/sorted-set");
    let before = project.files();
    let faults = project.faults(&[], 3);
    assert_eq!(project.files(), before);

    let [fault] = &faults[..] else {
        panic!("{faults:#?}")
    };
    assert_eq!(fault["kind"], "precondition");
    assert_contains(
        text(&fault["explanation"][0]),
        &["`self.before()` holds in"],
    );
    let fixes = items(&fault["fixes"]);
    assert_eq!(added(&fixes[0]), "if self.before() { self.start(); }");
    // Schema (b) inside the loop would move an empty set's cursor off its other end.
    let is_in_loop = |fix: &&Value| text(&fix["diff"]).contains("\n+            if self.before()");
    for code in fixes.iter().filter(is_in_loop).map(added) {
        assert!(code.contains("else") || code.contains("continue"), "{code}");
    }
}

#[test]
fn the_leaderboard_gets_the_extremal_place() {
    let faults = Project::copy_of("examples/leaderboard").faults(&[], 3);
    let code = added(&faults[0]["fixes"][0]);
    let bounded = ["min(self.count())", "clamp(1, self.count())"];
    let right = bounded.map(|it| format!("self.put_i_th(place.{it});"));
    assert!(right.contains(&code), "{code}");
}

#[test]
fn the_triangle_gets_a_case_that_stands_nowhere_in_its_source() {
    let faults = Project::copy_of("examples/triangle").faults(&[], 3);
    let fix = &faults[0]["fixes"][0];
    assert_eq!(added(fix), "} else if a == b || b == c || c == a {");
}
