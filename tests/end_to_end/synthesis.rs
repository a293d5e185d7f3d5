//! Fixes that take new code: forced values, rustfmt's layout, twins, clauses and `async` calls.

use crate::project::{Project, added, text, with_bom_and_crlf};

const HALL: &str = "\
pub fn book(seats_in_the_whole_hall: u32, seats_sold_until_now: u32, seats: u32) -> Option<u32> {
    let receipt = 1;
    Some(receipt)
}

#[test]
fn books_what_is_free() {
    for (hall, sold, seats) in [(9, 4, 5), (3, 1, 1), (8, 0, 8), (7, 6, 1), (9, 2, 3)] {
        assert!(book(hall, sold, seats).is_some());
    }
}

#[test]
fn refuses_more() {
    for (hall, sold, seats) in [(9, 5, 5), (8, 7, 2), (6, 1, 6), (20, 12, 9)] {
        assert_eq!(book(hall, sold, seats), None);
    }
}
";

#[test]
fn forced_values_give_a_guard_on_a_sum() {
    let faults = Project::library(HALL).faults(&[], 3);
    let fix = &faults[0]["fixes"][0];
    assert_eq!(fix["strategy"], "angelic");
    let guard = "if seats + seats_sold_until_now > seats_in_the_whole_hall { return None; }";
    assert_eq!(added(fix), guard);
}

const NAMES: &str = r#"pub fn clés(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|l| l.to_string()).collect::<Vec<String>>()
}

#[test]
fn newest_first() {
    assert_eq!(clés(&["a", "b", "c"]), ["c", "b", "a"]);
}
"#;

#[test]
fn a_patch_has_rustfmts_layout_where_the_file_has_it() {
    let broken = ["lines", ".iter()", ".rev()"].join(" ");
    let unformatted = NAMES.replace("fn newest", "fn  newest");
    for (source, is_broken) in [(with_bom_and_crlf(NAMES), true), (unformatted, false)] {
        let project = Project::library(&source);
        let code = added(&project.faults(&[], 3)[0]["fixes"][0]);
        assert_eq!(code.starts_with(&broken), is_broken, "{code}");
        project.repair(&["apply", "1.1"]).exits(0);
        project
            .cargo(&["fmt", "--check"])
            .exits(if is_broken { 0 } else { 1 });
    }
}

#[test]
fn a_mistake_is_also_fixed_where_only_generated_calls_show_it() {
    let function = |name| {
        format!("pub fn {name}(items: &[u8]) -> Option<u8> {{\n    Some(items[0] / 2)\n}}\n")
    };
    let test = "#[test]\nfn empty() {\n    assert_eq!(half(&[]), None);\n}\n";
    let project = Project::library(&(function("half") + &function("half_again") + test));
    let fix = &project.faults(&[], 3)[0]["fixes"][0];
    assert!(
        text(&fix["summary"]).ends_with("and likewise in 1 other place"),
        "{fix}"
    );
}

#[test]
fn explore_drives_an_async_function_and_writes_a_test_that_needs_no_runtime() {
    let project = Project::library("pub async fn share(n: u8) -> u8 {\n    12 / n\n}\n");
    let explored = project.repair(&["explore", "--save", "--budget", "10"]);
    explored.exits(4).prints(&["src/lib.rs:2:5"]);
    project
        .cargo_test()
        .exits(101)
        .prints(&["attempt to divide by zero"]);
}

const STEPS: &str = "\
use contracts_runtime::require;

#[require(heights.windows(2).all(|pair| pair[0] < pair[1]))]
pub fn climb(heights: &[u8]) -> u8 {
    heights.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
}
";

#[test]
fn a_precondition_is_edited_inside_its_closure() {
    let project = Project::fixture("overspecified");
    project.write("src/lib.rs", STEPS);
    let test = "#[test]\nfn flat() {\n    assert_eq!(overspecified::climb(&[1, 1, 4]), 3);\n}\n";
    project.write("tests/all.rs", test);
    let fix = &project.faults(&[], 3)[0]["fixes"][0];
    assert_eq!(fix["kind"], "weaken");
    assert!(added(fix).contains("pair[0] <= pair[1]"), "{fix}");
}
