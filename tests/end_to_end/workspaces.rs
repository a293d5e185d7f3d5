//! Workspaces as people really have them.

use itertools::Itertools;
use serde_json::Value;

use crate::project::{
    ProcessOutput, Project, added, assert_contains, items, text, with_bom_and_crlf,
};

/// A run without generated calls, which are beside the point here.
fn repair(project: &Project, arguments: &[&str]) -> ProcessOutput {
    project.repair(&[&["--format", "json", "--no-explore"], arguments].concat())
}

/// For each fault: its tests, then what its first fix adds.
fn firsts(faults: &[Value]) -> Vec<String> {
    let line = |fault: &Value| {
        let tests = items(&fault["tests"]).iter().map(text).join(", ");
        format!("{tests}: {}", added(&fault["fixes"][0]))
    };
    faults.iter().map(line).collect()
}

#[test]
fn faults_are_fixed_across_members_features_and_binaries() {
    let project = Project::fixture("members");
    let output = repair(&project, &["--features", "till/discounts"]);
    assert_eq!(
        firsts(&output.exits(3).faults()),
        [
            "a_discount_lowers_the_price: full - discount",
            "change::tests::the_exact_sum_is_enough: paid >= due",
            "counts_its_arguments: arguments - 1",
        ]
    );
}

#[test]
fn a_package_keeps_its_surroundings_and_its_dependencies_are_built_once() {
    let project = Project::fixture("surrounded");
    project.write(".gitignore", "ignored.txt\n");
    project.write("crates/inner/ignored.txt", "needed");
    project.git(&["init"]);
    project.git(&["commit", "--allow-empty", "--message=first"]);
    let manifest = "--manifest-path=crates/inner/Cargo.toml";
    for _ in 0..2 {
        let faults = repair(&project, &[manifest]).exits(3).faults();
        assert_eq!(firsts(&faults), ["the_limit_fits: size <= counted::LIMIT"]);
        assert_eq!(project.read("counted/runs"), "x");
    }
}

#[test]
fn the_users_own_build_is_left_as_it_was() {
    let project = Project::fixture("flaky");
    let steady = || project.cargo(&["test", "--lib", "steady"]).exits(101);
    steady();
    repair(&project, &["--lib", "--", "steady"]).exits(3);
    let after = steady();
    assert!(!after.stderr.contains("Compiling"), "{}", after.stderr);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    use std::fs;
    use std::os::unix::fs::symlink;

    let project = Project::library("mod inside;\nmod beyond;\n");
    let outside = Project::empty();
    outside.write("beyond.rs", "pub fn limit() -> u8 { 18 }\n");
    outside.write("Cargo.lock", "version = 4\n");
    project.write(
        "real/inside.rs",
        "fn is_adult(age: u8) -> bool { age > crate::beyond::limit() }\n\
         #[test] fn adult() { assert_eq!([17, 18, 40].map(is_adult), [false, true, true]); }\n",
    );
    for (target, link) in [
        (project.root().join("real/inside.rs"), "src/inside.rs"),
        (outside.root().join("beyond.rs"), "src/beyond.rs"),
        (outside.root().join("Cargo.lock"), "Cargo.lock"),
        ("nowhere".into(), "dangling"),
    ] {
        symlink(target, project.root().join(link)).unwrap();
    }
    let before = outside.files();
    let output = project.repair(&["--apply"]).exits(0);
    output.prints(&["`src/beyond.rs`, which leads out of the workspace"]);
    assert!(project.read("real/inside.rs").contains("age >= crate"));
    assert!(fs::read_link(project.root().join("src/inside.rs")).is_ok());
    assert_eq!(outside.files(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn tests_that_allocate_fork_expect_a_panic_or_have_no_harness_get_their_fixes() {
    let project = Project::fixture("wild");
    let faults = repair(&project, &[]).exits(3).faults();
    assert_eq!(
        firsts(&faults),
        [
            "allocates_without_end: left -= 1;",
            "ten_is_no_digit: if value >= 10 {",
            "bare: width * height",
        ]
    );
    assert_eq!(faults[0]["kind"], "abort");
    for child in project.read("target/repair/build/children").lines() {
        let status = std::fs::read_to_string(format!("/proc/{child}/status"));
        assert!(status.map_or(true, |it| it.contains("zombie") || !it.contains("sleep")));
    }
}

#[test]
fn faults_in_a_macro_and_an_async_fn_are_fixed_and_every_other_byte_is_kept() {
    let project = Project::fixture("dialects");
    let faulty = with_bom_and_crlf(&project.read("src/lib.rs"));
    project.write("src/lib.rs", &faulty);
    repair(&project, &["--apply"]).exits(0);
    let fixed = faulty.replace("> 10", "< 10").replace("first *", "first +");
    assert_eq!(project.read("src/lib.rs"), fixed);
}

#[test]
fn failing_doc_tests_get_fixes_under_their_own_names_and_places() {
    let mut faults = repair(&Project::fixture("doctests"), &[]).exits(3).faults();
    faults.sort_by_key(|it| it["location"]["line"].as_u64());
    assert_eq!(
        firsts(&faults),
        [
            "src/lib.rs - (line 3): width * height",
            "src/lib.rs - is_adult (line 4): age >= 18",
        ]
    );
    let place = |it: &Value| format!("{} {}:{}", it["file"], it["line"], it["column"]);
    let places: Vec<_> = faults.iter().map(|it| place(&it["location"])).collect();
    assert_eq!(places, ["\"guide.md\" 5:5", "\"src/lib.rs\" 7:5"]);
}

#[test]
fn a_doc_test_that_fails_beside_another_test_has_its_say_among_many() {
    // The unit test alone is content with `age != 18`, and the last example is not.
    let example = |code: &str| format!("/// ```\n/// assert!({code});\n/// ```\n");
    let project = Project::library(&format!(
        "{}{}{}pub fn is_minor(age: u8) -> bool {{\n    age > 18\n}}\n\n\
         #[test] fn child() {{ assert!(is_minor(3)); }}\n",
        example("!subject::is_minor(18)").repeat(26),
        "/// ```compile_fail\n/// subject::is_minor();\n/// ```\n",
        example("subject::is_minor(17) && !subject::is_minor(40)"),
    ));
    repair(&project, &["--apply"]).exits(0);
    assert!(project.read("src/lib.rs").contains("age < 18"));
}

#[test]
fn flaky_tests_are_set_aside_by_name() {
    let project = Project::fixture("flaky");
    let alone = project.repair(&["--", "fails_at_first"]).exits(0);
    alone.prints(&["only flaky tests fail"]);

    let shown = project.repair(&["--no-explore", "--apply"]).exits(0).stdout;
    assert!(project.read("src/lib.rs").contains("age >= 18"), "{shown}");
    for name in [
        "fails_at_first",
        "fails_in_the_trial",
        "fails_in_the_confirmation",
        "passes_only_once",
    ] {
        assert_contains(&shown, &[&format!("`tests::{name}` is flaky")]);
    }
    assert!(!shown.contains("`tests::steady` is flaky"), "{shown}");
}

#[test]
fn a_flaky_test_does_not_hide_its_steady_namesake() {
    let project = Project::fixture("flaky");
    let namesake = "mod tests { #[test] fn fails_at_first() { assert!(flaky::is_adult(18)); } }";
    project.write("tests/other.rs", namesake);
    let output = project.repair(&["--no-explore", "--", "fails_at_first"]);
    let note = "`--lib tests::fails_at_first` is flaky";
    output.exits(3).prints(&[note]);
}
