//! Faults whose fix is in the contract.

use serde_json::Value;

use crate::project::{Project, added, items, text};

fn fixes(fault: &Value) -> Vec<(&str, String)> {
    let fixes = items(&fault["fixes"]).iter();
    fixes.map(|fix| (text(&fix["kind"]), added(fix))).collect()
}

#[test]
fn the_circular_list_gets_all_three_fixes_with_the_weakening_first() {
    let project = Project::copy_of("examples/circular-list");
    let faults = project.faults(&[], 3);
    let code = "let mut copy = Self::make(self.count().max(1));";
    let expected = [
        ("weaken", String::new()),
        ("implementation", code.to_owned()),
        ("strengthen", "#[require(!self.is_empty())]".to_owned()),
    ];
    assert_eq!(fixes(&faults[0]), expected);
    let narrowing = faults[0]["fixes"][2]["evidence"].to_string();
    assert!(narrowing.contains("narrows the API") && narrowing.contains("copies_an_empty_list"));

    project.git_apply(&faults[0]["fixes"][0]["diff"]);
    assert!(!project.read("src/lib.rs").contains("m >= 1"));
    project.cargo_test().exits(0);
}

#[test]
fn a_clause_is_relaxed_only_as_far_as_runs_and_tests_allow() {
    let faults = Project::fixture("overspecified").faults(&[], 3);
    let of = |test: &str| {
        let fault = faults.iter().find(|fault| fault["tests"][0] == test);
        fixes(fault.unwrap())
    };

    let relaxed = "#[ensure(ret <= n)]";
    assert_eq!(of("half_of_nothing")[0], ("weaken", relaxed.to_owned()));
    let both = "#[require(end <= bytes.len())] #[require(among <= bytes.len())]";
    assert_eq!(of("zeros_among_all")[0], ("strengthen", both.to_owned()));
    let fee_fixes = of("no_tip_no_fee");
    assert_eq!(fee_fixes[0].1, "if tip == 0 { return 0; }");
    assert!(fee_fixes.iter().all(|(kind, _)| *kind != "weaken"));
}
