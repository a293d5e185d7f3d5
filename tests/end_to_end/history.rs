//! `cargo repair history` on small repositories.

use std::fs;

use serde_json::{Value, json};

use crate::project::{Project, items, text, with_bom_and_crlf};

const SOURCE: &str =
    "pub fn is_adult(age: u8) -> bool {\n    if age > 18 { true } else { false }\n}\n";

fn survey(project: &Project, range: &[&str]) -> Value {
    let arguments = [&["history", "--format=json"], range].concat();
    project.repair(&arguments).exits(0).json()
}

#[test]
fn every_kind_of_commit_is_found_or_counted() {
    let project = Project::empty();
    project.git(&["init", "--initial-branch=main"]);
    assert_eq!(survey(&project, &[])["scanned"], 0);

    let fixed = SOURCE.replace("> 18", ">= 18");
    let with_test = with_bom_and_crlf(&format!("/// Docs.\n{fixed}#[test]\nfn t() {{}}\n"));
    let commit = |subject, files: &[(&str, &str)]| {
        for (name, text) in files {
            project.write(name, text);
        }
        project.git(&["add", "--all"]);
        project.git(&["commit", "--allow-empty", "--message", subject]);
    };
    let (age, other) = ("src/é a.rs", "src/b.rs");
    commit("Begin", &[(age, SOURCE), (other, "fn b() { g(\"a\"); }")]);
    project.write("tests/t.rs", "fn t() {}");
    project.write("Cargo.toml", "");
    commit("Count 18 \u{1b}[31min", &[(age, &with_test)]);
    commit("Format", &[(age, &fixed)]);
    commit("Say more", &[(other, "fn b() { g(\"ab\"); }")]);
    let both = [(age, SOURCE), (other, "fn b() { h(); }")];
    commit("Undo, and more", &both);
    commit("Fix with a logo", &[(age, &fixed), ("logo.png", "\0\0")]);
    commit("Break", &[(other, "fn b() { let; }")]);
    fs::write(project.root().join(other), b"// \xe9\n").unwrap();
    commit("Save as Latin-1", &[]);
    project.git(&["checkout", "-b", "side"]);
    project.git(&["mv", age, "src/age.rs"]);
    commit("Rename", &[]);
    project.git(&["checkout", "main"]);
    project.git(&["rm", other]);
    commit("Delete", &[]);
    project.git(&["merge", "--no-edit", "side"]);

    let found = survey(&project, &[]);
    assert_eq!(found["scanned"], 11);
    let [detected] = items(&found["commits"]) else {
        panic!("{found:#}")
    };
    let systems = ["elixir", "jmutrepair", "nopol", "cargo-repair"];
    assert_eq!(detected["systems"], json!(systems));
    assert_eq!(detected["location"], json!({"file": age, "line": 2}));
    assert_eq!(found["missed"][0]["change"], "change a string");
    let skipped = json!({"merge": 1, "root": 1, "no-code": 1, "other-files": 1, "moves-files": 2, "large": 1, "unreadable": 2});
    assert_eq!(found["skipped"], skipped);
    assert_eq!(survey(&project, &["side..main"])["scanned"], 2);

    let shown = project.repair(&["history", "--color=always"]).exits(0);
    shown.prints(&["Count 18 ␛[31min", "nopol               1    9.09%       0"]);

    let shallow = Project::empty();
    let origin = project.root().display().to_string();
    shallow.git(&["clone", "--no-local", "--depth=2", &origin, "."]);
    assert!(text(&survey(&shallow, &[])["notes"][0]).contains("shallow"));
    shallow.refuses(&["history", "nowhere"], "`nowhere` is no range of commits");
}

#[test]
fn outside_a_repository_it_says_so() {
    Project::empty().refuses(&["history"], "needs a git repository");
}

#[test]
fn past_fixes_are_replayed_once_and_the_checkout_stays_as_it_is() {
    let source = |limit, name, tests| {
        let code = format!(
            "pub fn is_adult(age: u8) -> bool {{\n    age {limit} 18\n}}\n\npub fn name() -> String {{\n    {name}.into()\n}}\n"
        );
        format!(
            "{code}#[test]\nfn broken_anyway() {{ panic!() }}\n#[test]\nfn t() {{ assert!(is_adult(19) && !is_adult(17)); {tests} }}\n"
        )
    };
    let project = Project::library(&source(">", "\"a\"", ""));
    project.write(".gitignore", "target\n");
    project.git(&["init"]);
    project.git(&["add", "--all"]);
    project.git(&["commit", "--message=Begin"]);
    let (adult, named) = ("assert!(is_adult(18));", "assert!(name().len() == 3);");
    for (subject, text) in [
        ("Count 18 in", source(">=", "\"a\"", adult)),
        ("Rename", source(">=", "\"abc\"", named)),
        ("Reword", source(">=", "\"xyz\"", adult)),
    ] {
        project.write("src/lib.rs", &text);
        project.git(&["commit", "--all", "--message", subject]);
    }
    project.write("src/lib.rs", "not yet committed");
    let snapshot = || {
        let files = walkdir::WalkDir::new(project.root())
            .sort_by_file_name()
            .into_iter();
        let files = files
            .filter_entry(|it| it.file_name() != "target")
            .map(Result::unwrap);
        Vec::from_iter(files.map(|it| (fs::read(it.path()).ok(), it.into_path())))
    };
    let before = snapshot();

    let replay = |more: &[&str]| {
        let arguments = [&["history", "--replay", "--lib", "--format=json"], more].concat();
        project.repair(&arguments).exits(0)
    };
    let shares = ["--shard=1/2", "--shard=2/2"].map(|it| replay(&[it]).json());
    assert_eq!(
        shares.iter().flat_map(|it| items(&it["replays"])).count(),
        3
    );
    let resumed = replay(&[]);
    assert!(!resumed.stderr.contains("Replaying"), "{}", resumed.stderr);
    let found = resumed.json();
    let [reworded, renamed, counted] = items(&found["replays"]) else {
        panic!("{found:#}")
    };
    assert_eq!(reworded["skipped"], "no-failure");
    assert_eq!(renamed["lost"], "search-space");
    assert_eq!(counted["patch"]["likeness"], "same-code");
    assert_eq!(counted["lost"], Value::Null);
    assert!(snapshot() == before);
    project.refuses(&["history", "--lib"], "need `--replay`");
}
