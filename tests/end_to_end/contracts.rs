//! Faults whose fix is in the contract.

use serde_json::Value;

use crate::project::{Project, added};

fn fixes(fault: &Value) -> Vec<(&str, String)> {
    let fixes = fault["fixes"].as_array().unwrap().iter();
    fixes
        .map(|fix| (fix["kind"].as_str().unwrap(), added(fix)))
        .collect()
}

#[test]
fn the_circular_list_gets_all_three_fixes_with_the_weakening_first() {
    let project = Project::copy_of("examples/circular-list");
    let faults = project.repair(&["--format", "json"]).exits(3).faults();
    let expected = [
        ("weaken", ""),
        (
            "implementation",
            "let mut copy = Self::make(self.count().max(1));",
        ),
        ("strengthen", "#[require(!self.is_empty())]"),
    ];
    assert_eq!(
        fixes(&faults[0]),
        expected.map(|(kind, text)| (kind, text.to_owned()))
    );
    let narrowing = faults[0]["fixes"][2]["evidence"].to_string();
    assert!(narrowing.contains("narrows the API") && narrowing.contains("copies_an_empty_list"));

    project.git_apply(&faults[0]["fixes"][0]["diff"]);
    assert!(!project.read("src/lib.rs").contains("m >= 1"));
    project.cargo_test().exits(0);
}

#[test]
fn a_clause_is_relaxed_only_as_far_as_runs_and_tests_allow() {
    let project = Project::copy_of("tests/fixtures/overspecified");
    let faults = project.repair(&["--format", "json"]).exits(3).faults();
    let of = |test: &str| fixes(faults.iter().find(|it| it["tests"][0] == test).unwrap());

    assert_eq!(
        of("half_of_nothing")[0],
        ("weaken", "#[ensure(ret <= n)]".to_owned())
    );
    let both = "#[require(end <= bytes.len())] #[require(among <= bytes.len())]";
    assert_eq!(of("zeros_among_all")[0], ("strengthen", both.to_owned()));
    assert_eq!(of("no_tip_no_fee")[0].1, "if tip == 0 { return 0; }");
    assert!(
        of("no_tip_no_fee")
            .iter()
            .all(|(kind, _)| *kind != "weaken")
    );
}
