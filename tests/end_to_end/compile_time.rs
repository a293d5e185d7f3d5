//! Faults in code that the compiler runs or expands, and faults that point at no code.

use itertools::Itertools;
use serde_json::Value;

use crate::project::{Project, added, assert_contains, with_bom_and_crlf};

/// Repairs `project`, which must then pass its tests. Gives the report, and the lines that the first fixes add.
fn mend(project: &Project) -> (Value, String) {
    let output = project.repair(&["--workspace", "--format=json"]).exits(3);
    let faults = output.faults();
    let firsts = faults.iter().map(|fault| &fault["fixes"][0]).collect_vec();
    firsts.iter().for_each(|it| project.git_apply(&it["diff"]));
    project.cargo(&["test", "--workspace"]).exits(0);
    (output.json(), firsts.into_iter().map(added).join("\n"))
}

/// Each function in its own stretch of lines, so that each fix has a diff of its own.
fn spaced(items: &[&str]) -> String {
    items.join(&"\n".repeat(8))
}

#[test]
fn const_fns_and_the_rules_of_macros_are_repaired() {
    let project = Project::library(&with_bom_and_crlf(&spaced(&[
        "#![no_std]\n#![deny(warnings)]",
        "pub const fn is_free(age: u32) -> bool { age > 65 }",
        "const fn is_tall(height: u32) -> bool { height > 190 }",
        "use is_wide as broad; pub const fn is_wide(n: u32) -> bool { n > 9 }",
        "pub const TALL: [bool; 3] = [is_tall(189), is_tall(190), is_tall(191)]; pub const WIDE: bool = broad(1);",
        "macro_rules! adult { ($age:expr) => { $age > 18 } }",
        "macro_rules! heavy { ($load:expr) => {{ let load = $load; load > 40 }} }",
        "macro_rules! from { ($v:vis $name:ident, $least:expr) => { $v fn $name(n: u32) -> bool { n > $least } } }",
        "from!(pub many, 5); from!(pub lots, 50);
pub fn votes(age: u32) -> bool { adult!(age) }
pub fn sinks(load: u32) -> bool { heavy!(load) }
#[test] fn free() { assert!(is_free(65) && is_free(66) && !is_free(64)); }
#[test] fn tall() { assert_eq!(TALL, [false, true, true]); }
#[test] fn adult() { assert!(votes(18) && votes(19) && !votes(17)); }
#[test] fn heavy() { assert!(sinks(40) && sinks(41) && !sinks(39)); }
#[test] fn made() { assert!(many(5) && many(6) && lots(50) && !lots(49)); }
",
    ])));
    let (report, added) = mend(&project);
    let expected = [
        "age >= 65",
        "height >= 190",
        "$age >= 18",
        "load >= 40",
        "n >= $least",
    ];
    assert_contains(&added, &expected);
    let said = [
        "`is_tall` could not be observed",
        "`adult!` could not",
        "in `$name`",
    ];
    assert_contains(&report.to_string(), &said);
    let notes = report["notes"].to_string();
    assert!(!notes.contains("is_free"), "{notes}");
    assert!(!notes.contains("heavy!"), "{notes}");
}

#[test]
fn a_procedural_macro_and_a_build_script_are_repaired() {
    let project = Project::library(
        "include!(concat!(env!(\"OUT_DIR\"), \"/table.rs\"));
#[test] fn votes() { assert!(rules::votes!(18) && rules::votes!(19) && !rules::votes!(17)); }
#[test] fn table() { assert_eq!(SQUARES.to_vec(), [0, 1, 4, 9]); }
",
    );
    project.append("Cargo.toml", "[dependencies]\nrules.path = \"rules\"\n");
    project.write(
        "build.rs",
        r#"fn main() {
    let squares: Vec<u32> = (0..3).map(|n| n * n).collect();
    let path = std::env::var("OUT_DIR").unwrap() + "/table.rs";
    std::fs::write(path, format!("pub const SQUARES: &[u32] = &{squares:?};")).unwrap();
}
"#,
    );
    let manifest = "[package]\nname = \"rules\"\nedition = \"2021\"\n[lib]\nproc-macro = true\n";
    project.write("rules/Cargo.toml", manifest);
    project.write(
        "rules/src/lib.rs",
        "fn may_vote(age: u32) -> bool { age > 18 }
#[proc_macro]
pub fn votes(age: proc_macro::TokenStream) -> proc_macro::TokenStream {
    may_vote(age.to_string().parse().unwrap()).to_string().parse().unwrap()
}
",
    );
    assert_contains(&mend(&project).1, &["age >= 18", "(0..=3)"]);
}

#[test]
fn a_fault_with_no_place_stands_at_its_test() {
    let project = Project::library(
        "macro_rules! exiting { ($(fn $name:ident();)*) => { $(#[test] fn $name() { std::process::exit(2) })* } }
exiting! {
    fn leaves();
}
",
    );
    let target = "[[test]]\nname = \"by-hand\"\nharness = false\n";
    project.append("Cargo.toml", target);
    let source = "\nfn main() { std::process::exit(1) }\n";
    project.write("tests/by-hand.rs", source);

    let output = project.repair(&[]).exits(4);
    output.prints(&["src/lib.rs:3:8", "tests/by-hand.rs:2:4"]);
}
