//! Each kind of bad input gets one clear message and its own exit status, and changes nothing.

use crate::project::Project;

#[test]
fn no_manifest() {
    let project = Project::empty();
    assert!(
        project
            .repair(&[])
            .exits(2)
            .stderr
            .contains("could not find `Cargo.toml`")
    );
    assert!(std::fs::read_dir(project.root()).unwrap().next().is_none());
}

#[test]
fn a_package_that_does_not_build() {
    let project = Project::library("pub fn f() -> u8 { \"one\" }");
    let before = project.files();
    let run = project.repair(&[]).exits(5);
    assert!(
        run.stderr.contains("does not build") && run.stderr.contains("src/lib.rs:1:20"),
        "{}",
        run.stderr
    );
    assert_eq!(run.stderr.matches("mismatched types").count(), 1);
    assert_eq!(project.files(), before);
}

#[test]
fn no_tests_or_an_unknown_selection() {
    let project = Project::library("pub fn f() {}");
    assert!(project.repair(&[]).exits(2).stderr.contains("no tests"));
    assert!(
        project
            .repair(&["--test", "absent"])
            .exits(2)
            .stderr
            .contains("absent")
    );
    assert!(
        project
            .repair(&["--features", "absent"])
            .exits(2)
            .stderr
            .contains("absent")
    );
    assert!(
        project
            .repair(&["-p", "absent"])
            .exits(2)
            .stderr
            .contains("absent")
    );
}

#[test]
fn no_failing_test() {
    let project =
        Project::library("#[test] fn passes() {} #[test] #[ignore] fn fails() { panic!() }");
    assert!(
        project
            .repair(&[])
            .exits(0)
            .stdout
            .contains("nothing to repair")
    );
}
