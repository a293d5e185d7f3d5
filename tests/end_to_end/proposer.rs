//! `--proposer`, with a script that gives prepared answers.

use crate::project::{Project, assert_contains, text};

const SOURCE: &str = r#"
/// The first letters of the words in `name`.
pub fn initials(name: &str) -> String {
    name.to_owned()
}

#[test]
fn of_two_names() {
    assert_eq!(initials("Émile Zola"), "É.Z.");
}
"#;

const SCRIPT: &str =
    "n=$(ls ../brief-* 2>/dev/null | wc -l | tr -d ' '); cat > ../brief-$n; cat ../answer-$n";

fn asked(answers: &[String]) -> Project {
    let project = Project::library(SOURCE);
    for (number, answer) in answers.iter().enumerate() {
        project.write(&format!("../answer-{number}"), answer);
    }
    project
}

fn function(body: &str) -> String {
    format!("Try this:\n\n```rust\npub fn initials(name: &str) -> String {{\n    {body}\n}}\n```\n")
}

#[test]
fn a_patch_that_fails_goes_back_with_its_counterexample() {
    let project = asked(&[
        "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -40,1 +40,1 @@\n-    name.to_owned()\n+    name.len()\n".to_owned(),
        function(r#"name.split(' ').map(|it| format!("{}.", it.chars().next().unwrap())).collect()"#),
        function(r#"name.split(' ').filter_map(|it| it.chars().next()).map(|it| format!("{it}.")).collect()"#),
    ]);
    let faults = project.faults(&["--proposer", SCRIPT], 3);
    let fix = &faults[0]["fixes"][0];
    assert_eq!(fix["strategy"], "proposer");
    assert_contains(text(&fix["diff"]), &["filter_map"]);
    let brief = project.read("../brief-2");
    let evidence = [
        "right: \"É.Z.\"",
        "fn of_two_names",
        "/// The first letters",
        "mismatched types",
        "initials(\"\")",
    ];
    assert_contains(&brief, &evidence);
}

#[test]
fn answers_that_only_silence_the_test_give_no_fix_and_a_failure_gives_a_note() {
    let project = asked(&[
        "```rust\n#[test]\nfn of_two_names() {}\n```".to_owned(),
        function(r#"if name == "Émile Zola" { "É.Z.".into() } else { name.into() }"#),
        function(r#""É.Z.".to_owned()"#),
    ]);
    let run = project.repair(&["--proposer", SCRIPT]).exits(4);
    run.prints(&[
        "no sound patch in 3 rounds",
        "changes a test",
        "a special case of",
        "is what the test expects",
    ]);
    let run = project
        .repair(&["--proposer", "echo no model >&2; exit 7"])
        .exits(4);
    run.prints(&["the proposer failed, as it ended with status 7: no model"]);
}
