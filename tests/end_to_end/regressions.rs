//! Tests that passed at an earlier commit.

use crate::project::{Project, added, assert_contains, items, text, with_bom_and_crlf};

const SHOP: &str = r#"const TAX: u32 = 19;

pub fn gross(net: u32) -> u32 {
    net * (100 + TAX) / 100
}

pub fn shipping(grams: u32) -> u32 {
    if grams <= 500 { 3 } else { 5 }
}

pub fn total(net: u32, grams: u32) -> u32 {
    net + shipping(grams)
}

#[test]
fn a_full_letter_is_cheap() {
    assert_eq!(total(10, 500), 13);
}

#[test]
fn a_parcel_is_dear() {
    assert_eq!(total(10, 501), 15);
}

#[test]
fn tax_is_added() {
    assert_eq!(gross(100), 119);
}
"#;

fn committed() -> Project {
    let project = Project::library(SHOP);
    project.git(&["init"]);
    commit(&project);
    project
}

fn commit(project: &Project) {
    project.git(&["add", "src", "Cargo.toml"]);
    project.git(&["commit", "--message", "Work"]);
}

#[test]
fn the_hunk_that_breaks_a_test_is_named_and_mended_and_the_rest_of_the_change_stays() {
    let project = committed();
    let changed = SHOP
        .replace(
            "if grams <= 500 { 3 } else { 5 }",
            "let is_letter = grams < 500;\n    if is_letter { 3 } else { 5 }",
        )
        .replace(
            "net + shipping(grams)",
            "shipping(grams).saturating_add(net)",
        );
    project.write("src/lib.rs", &with_bom_and_crlf(&changed));
    commit(&project);
    project.refuses(&["--since", "v0"], "`--since v0` names no commit");

    let faults = project.faults(&["--since", "HEAD~1"], 3);
    let [fault] = &faults[..] else {
        panic!("{faults:?}")
    };
    let story = items(&fault["explanation"])
        .iter()
        .map(text)
        .collect::<Vec<_>>();
    let parts = [
        "passed at HEAD~1; the 2 changes since then narrow down to the one at src/lib.rs:8",
        "`grams` = 500",
    ];
    assert_contains(&story.join("\n"), &parts);
    let suspect = &fault["suspects"][0];
    assert_eq!(
        (text(&suspect["function"]), text(&suspect["file"])),
        ("shipping", "src/lib.rs")
    );
    assert_eq!(suspect["line"], 8);
    assert_eq!(
        added(&fault["fixes"][0]).trim(),
        "let is_letter = grams <= 500;"
    );
}

#[test]
fn a_slip_is_found_in_a_file_that_has_moved_out_of_its_folder() {
    let shipping =
        "pub fn shipping(grams: u32) -> u32 {\n    if grams <= 500 { 3 } else { 5 }\n}\n";
    let project = Project::library(&SHOP.replace(shipping, "mod rates;\nuse rates::shipping;\n"));
    project.write("src/rates/mod.rs", shipping);
    project.git(&["init"]);
    commit(&project);
    project.git(&["rm", "-r", "src/rates"]);
    project.write("src/rates.rs", &shipping.replace("<=", "<"));
    let faults = project.faults(&[], 3);
    assert_eq!(faults[0]["suspects"][0]["file"], "src/rates.rs");
    assert_eq!(
        added(&faults[0]["fixes"][0]).trim(),
        "if grams <= 500 { 3 } else { 5 }"
    );
}

#[test]
fn a_deliberate_change_is_not_undone_and_its_stale_test_is_not_edited() {
    let project = committed();
    project.write("src/lib.rs", &SHOP.replace("= 19;", "= 20;"));
    let before = project.read("src/lib.rs");
    project.repair(&["--apply"]).exits(4).prints(&[
        "the change looks deliberate",
        "src/lib.rs:27 would now read:",
        "assert_eq!(gross(100), 120);",
        "suspect 1: `TAX`, at src/lib.rs:1",
        "1 fault, no fix",
    ]);
    assert_eq!(project.read("src/lib.rs"), before);
}
