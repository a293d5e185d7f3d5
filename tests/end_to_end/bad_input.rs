//! Each kind of bad input gets one clear message and its own exit status, and changes nothing.

use crate::project::Project;

#[test]
fn no_manifest() {
    let project = Project::empty();
    project.refuses(&[], "could not find `Cargo.toml`");
    assert!(std::fs::read_dir(project.root()).unwrap().next().is_none());
}

#[test]
fn a_package_that_does_not_build() {
    let project = Project::library("pub fn f() -> u8 { \"one\" }");
    let before = project.files();
    let output = project.repair(&[]).exits(5);
    output.complains(&["does not build", "src/lib.rs:1:20"]);
    assert_eq!(output.stderr.matches("mismatched types").count(), 1);
    assert_eq!(project.files(), before);
}

#[test]
fn no_tests_or_an_unknown_selection() {
    let project = Project::library("pub fn f() {}");
    project.refuses(&[], "no tests");
    for flag in ["--test", "--features", "-p"] {
        project.refuses(&[flag, "absent"], "absent");
    }
}

#[test]
fn no_failing_test() {
    let project =
        Project::library("#[test] fn passes() {} #[test] #[ignore] fn fails() { panic!() }");
    project.repair(&[]).exits(0).prints(&["nothing to repair"]);
}

#[test]
fn source_nested_past_the_limit_is_left_out_by_name_and_deep_source_is_not() {
    let nested = |depth| format!("{}age{}", "(".repeat(depth), ")".repeat(depth));
    let project = Project::library(&format!(
        "#[cfg(any())] mod abyss;\n\
         #[allow(unused_parens)]\n\
         pub fn is_adult(age: u8) -> bool {{\n    let age = {};\n    age > 18\n}}\n\
         #[test] fn adult() {{ assert_eq!([17, 18, 40].map(is_adult), [false, true, true]); }}\n",
        nested(300)
    ));
    project.write("src/abyss.rs", &format!("fn f() {{ {} }}", nested(100_000)));
    let output = project.repair(&["--no-explore"]).exits(3);
    let refusal = "`src/abyss.rs`, which could not be read: line 1 is nested more than 2048 deep";
    output.prints(&["age >= 18", refusal]);
}
