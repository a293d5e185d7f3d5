//! The reports for browsers and for CI.

use serde_json::Value;

use crate::project::{Project, assert_contains};

/// Two slips, each with several patches that pass its tests.
const SLIPS: &str = "pub fn is_adult(age: u32) -> bool {
    age > 18
}

pub fn perimeter(width: u32, height: u32) -> u32 {
    2 * (width - height)
}

#[test]
fn comes_of_age() {
    assert!(is_adult(18));
}

#[test]
fn others() {
    assert!(!is_adult(17) && is_adult(30));
}

#[test]
fn goes_round() {
    assert_eq!(perimeter(4, 3), 14);
}
";

/// A program with a report of two panics, which takes no build to make.
fn with_suggestions() -> Project {
    let project = Project::library("");
    let function = |name| {
        format!("fn {name}(a: &[u32]) -> Option<u32> {{\n    Some(9 / a.len() as u32)\n}}\n\n")
    };
    project.write("src/main.rs", &(function("one") + &function("two")));
    let panic = |line| {
        format!("thread 'main' panicked at src/main.rs:{line}:10:\nattempt to divide by zero\n")
    };
    project.write("crash.log", &(panic(2) + &panic(6)));
    let arguments = ["panic", "--no-check", "crash.log"];
    project.repair(&arguments).exits(3);
    project
}

#[test]
fn merged_shards_come_to_the_first_fixes_of_one_run() {
    let project = Project::library(SLIPS);
    let whole = project.faults(&["--no-explore"], 3);
    for (shard, file) in [("1/2", "1.json"), ("2/2", "2.json")] {
        let output = project.repair(&["--no-explore", "--format=json", "--shard", shard]);
        assert!(output.json()["stats"]["tested"].as_u64() > Some(0));
        project.write(file, &output.stdout);
    }

    let merged = project.faults(&["merge", "2.json", "1.json"], 3);
    let first = |fault: &Value| {
        let fix = &fault["fixes"][0];
        [&fault["tests"], &fix["diff"], &fix["summary"]].map(Value::clone)
    };
    let firsts = |faults: &[Value]| Vec::from_iter(faults.iter().map(first));
    assert_eq!(firsts(&merged), firsts(&whole));
    project.repair(&["apply", "1.1", "2.1"]).exits(0);
    project.cargo_test().exits(0);

    let late = project.repair(&["merge", "1.json"]);
    late.prints(&["shard 2/2 is missing", "`src/lib.rs` differs"]);
}

#[test]
fn a_run_with_contracts_gives_sarif_and_a_page_with_all_its_evidence() {
    let project = Project::copy_of("examples/sorted-set");
    let output = project.repair(&["--format", "sarif", "--no-explore"]);
    let result = &output.exits(3).json()["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "precondition");
    let change = &result["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], "src/lib.rs");

    let parts = [
        r#"<tr class="shade-5">"#,
        r#"<tr class="telling"><th>self.before()</th><td class="bad side">true<"#,
        r#"<path class="failing""#,
        ">duplicate ×",
        r#"<tr class="added">"#,
    ];
    assert_contains(&project.read("target/repair/report.html"), &parts);
}

#[test]
fn sarif_in_the_configuration_is_for_the_commands_that_have_it() {
    let project = with_suggestions();
    let table = "[package.metadata.repair]\nformat = \"sarif\"\n";
    project.append("Cargo.toml", table);
    let merged = project.repair(&["merge", "target/repair/report.json"]);
    assert_eq!(merged.exits(3).json()["version"], "2.1.0");

    project.git(&["init"]);
    project.git(&["commit", "--allow-empty", "--message", "Begin"]);
    let survey = project.repair(&["history"]).exits(0).stdout;
    assert!(!survey.starts_with('{'), "{survey}");
    project.refuses(&["history", "--format", "sarif"], "values: human, json");
}

#[cfg(unix)]
#[test]
fn bash_completes_the_flags_of_a_subcommand() {
    let script = Project::empty().repair(&["completions", "bash"]).exits(0);
    let tab = r#"COMP_WORDS=(cargo-repair explore --sh) COMP_CWORD=2
        $(compgen -A function _cargo) cargo-repair --sh explore
        echo "${COMPREPLY[@]}""#;
    let mut bash = std::process::Command::new("bash");
    let output = bash.args(["-c", &(script.stdout + tab)]).output().unwrap();
    assert_eq!(output.stdout, b"--shard\n", "{output:?}");
}

#[cfg(unix)]
mod on_a_terminal {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::process::Command;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    use super::*;

    /// Runs the tool on a pseudo-terminal on which `keys` are typed. Gives its status and the screen.
    fn run(
        project: &Project,
        arguments: &[&str],
        variables: &[(&str, &str)],
        keys: &str,
    ) -> (i32, String) {
        let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        grantpt(&keyboard).and(unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, []).unwrap().into_string().unwrap();
        let terminal = || File::options().read(true).write(true).open(&name).unwrap();
        let mut child = Command::new(env!("CARGO_BIN_EXE_cargo-repair"))
            .args(arguments)
            .current_dir(project.root())
            .env_remove("CARGO_TARGET_DIR")
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR")
            .env("TERM", "xterm")
            .envs(variables.iter().copied())
            .stdin(terminal())
            .stdout(terminal())
            .stderr(terminal())
            .spawn()
            .unwrap();
        keyboard.write_all(keys.as_bytes()).unwrap();
        // Linux ends the reading with an error once the other side is closed.
        let mut screen = Vec::new();
        let _ = keyboard.read_to_end(&mut screen);
        let status = child.wait().unwrap().code().unwrap();
        (status, String::from_utf8(screen).unwrap())
    }

    #[test]
    fn the_review_writes_only_what_is_accepted() {
        let project = with_suggestions();
        let (status, screen) = run(&project, &["apply"], &[], "what?\ns\ny\n\x04");
        assert_eq!(status, 0, "{screen}");
        let dialogue = ["Apply this fix (1 of", "n  show the next fix"];
        assert_contains(&screen, &dialogue);
        assert_contains(&screen, &["Applied 1 fix."]);
        let source = project.read("src/main.rs");
        let (one, two) = source.split_once("fn two").unwrap();
        assert!(!one.contains("None") && two.contains("None"), "{source}");

        project.append("src/main.rs", "// An afterthought.\n");
        let (status, screen) = run(&project, &["apply"], &[], "y\n\x04");
        assert_eq!(status, 0, "{screen}");
        let source = project.read("src/main.rs");
        let (one, two) = source.split_once("fn two").unwrap();
        assert!(
            one.contains("None") && two.contains("afterthought"),
            "{source}"
        );
    }

    #[test]
    fn no_color_holds_for_help_progress_and_results() {
        let project = Project::library("#[test]\nfn passes() {}\n");
        let color = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
        for (arguments, words) in [
            (&["--help"][..], "Usage"),
            (&["--lib"], "Building"),
            (&["aply"], "error"),
        ] {
            for (value, expected) in [("", true), ("1", false)] {
                let (_, screen) = run(&project, arguments, &[("NO_COLOR", value)], "");
                assert!(screen.contains(words), "{screen:?}");
                assert_eq!(color.is_match(&screen), expected, "{screen:?}");
            }
        }
    }

    #[test]
    fn a_missing_browser_costs_only_a_note() {
        let arguments = ["panic", "--no-check", "crash.log", "--open"];
        let variables = [("BROWSER", "./absent")];
        let (status, screen) = run(&with_suggestions(), &arguments, &variables, "");
        assert_eq!(status, 3, "{screen}");
        let note = ["cannot start a browser for", "target/repair/report.html"];
        assert_contains(&screen, &note);
    }
}
