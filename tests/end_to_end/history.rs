//! `cargo repair history` on small repositories.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

const SOURCE: &str =
    "pub fn is_adult(age: u8) -> bool {\n    if age > 18 { true } else { false }\n}\n";

fn commit(project: &Project, subject: &str, files: &[(&str, &str)]) {
    files
        .iter()
        .for_each(|(name, text)| project.write(name, text));
    project.git(&["add", "--all"]);
    project.git(&["commit", "--allow-empty", "--message", subject]);
}

fn survey(project: &Project, range: &[&str]) -> Value {
    serde_json::from_str(
        &project
            .repair(&[&["history", "--format=json"], range].concat())
            .exits(0)
            .stdout,
    )
    .unwrap()
}

#[test]
fn every_kind_of_commit_is_found_or_counted() {
    let project = Project::empty();
    project.git(&["init", "--initial-branch=main"]);
    assert_eq!(survey(&project, &[])["scanned"], 0);

    let fixed = SOURCE.replace("> 18", ">= 18");
    let with_test =
        format!("\u{feff}/// Docs.\n{fixed}#[test]\nfn t() {{}}\n").replace('\n', "\r\n");
    commit(
        &project,
        "Begin",
        &[("src/é a.rs", SOURCE), ("src/b.rs", "fn b() { g(\"a\"); }")],
    );
    commit(
        &project,
        "Count 18 \u{1b}[31min",
        &[
            ("src/é a.rs", &with_test),
            ("tests/t.rs", "fn t() {}"),
            ("Cargo.toml", ""),
        ],
    );
    commit(&project, "Format", &[("src/é a.rs", &fixed)]);
    commit(
        &project,
        "Say more",
        &[("src/b.rs", "fn b() { g(\"ab\"); }")],
    );
    commit(
        &project,
        "Undo, and more",
        &[("src/é a.rs", SOURCE), ("src/b.rs", "fn b() { h(); }")],
    );
    commit(
        &project,
        "Fix with a logo",
        &[("src/é a.rs", &fixed), ("logo.png", "\0\0")],
    );
    commit(&project, "Break", &[("src/b.rs", "fn b() { let; }")]);
    fs::write(project.root().join("src/b.rs"), b"// \xe9\n").unwrap();
    commit(&project, "Save as Latin-1", &[]);
    project.git(&["checkout", "-b", "side"]);
    project.git(&["mv", "src/é a.rs", "src/age.rs"]);
    commit(&project, "Rename", &[]);
    project.git(&["checkout", "main"]);
    project.git(&["rm", "src/b.rs"]);
    commit(&project, "Delete", &[]);
    project.git(&["merge", "--no-edit", "side"]);

    let found = survey(&project, &[]);
    assert_eq!(
        (
            &found["scanned"],
            found["commits"].as_array().unwrap().len()
        ),
        (&json!(11), 1)
    );
    assert_eq!(
        found["commits"][0]["systems"],
        json!(["elixir", "jmutrepair", "nopol", "cargo-repair"])
    );
    assert_eq!(
        found["commits"][0]["location"],
        json!({"file": "src/é a.rs", "line": 2})
    );
    assert_eq!(found["missed"][0]["change"], "change a string");
    let skipped = json!({"merge": 1, "root": 1, "no-code": 1, "other-files": 1, "moves-files": 2, "large": 1, "unreadable": 2});
    assert_eq!(found["skipped"], skipped);
    assert_eq!(survey(&project, &["side..main"])["scanned"], 2);

    let text = project
        .repair(&["history", "--color=always"])
        .exits(0)
        .stdout;
    assert!(
        text.contains("Count 18 ␛[31min")
            && text.contains("nopol               1    9.09%       0"),
        "{text}"
    );

    let shallow = Project::empty();
    shallow.git(&[
        "clone",
        "--no-local",
        "--depth=2",
        project.root().to_str().unwrap(),
        ".",
    ]);
    assert!(
        survey(&shallow, &[])["notes"][0]
            .as_str()
            .unwrap()
            .contains("shallow")
    );
    assert!(
        shallow
            .repair(&["history", "nowhere"])
            .exits(2)
            .stderr
            .contains("`nowhere` is no range of commits")
    );
}

#[test]
fn outside_a_repository_it_says_so() {
    assert!(
        Project::empty()
            .repair(&["history"])
            .exits(2)
            .stderr
            .contains("needs a git repository")
    );
}
