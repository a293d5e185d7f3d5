//! `cargo repair panic` on what programs really print.

use crate::project::{Project, added};

const PROGRAM: &str = "fn mean(marks: &[u32]) -> Option<u32> {
    Some(marks.iter().sum::<u32>() / marks.len() as u32)
}

fn main() {
    println!(\"{:?}\", mean(&[]));
}
";

const DIVISION: &str = "thread 'main' panicked at src/main.rs:2:10:\nattempt to divide by zero\n";

fn program(source: &str) -> Project {
    let project = Project::library("");
    project.write("src/main.rs", source);
    project
}

#[test]
fn a_piped_panic_gets_a_patch_that_ends_it() {
    let project = program(&format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")));
    let (log, before) = (project.cargo(&["run"]).exits(101).stderr, project.files());
    let run = project.piped(&["panic"], &log).exits(3);
    for words in [
        "`marks` is empty",
        "see https://doc.rust-lang.org/std/",
        "`return None` when",
        "it compiles",
    ] {
        assert!(run.stdout.contains(words), "{}", run.stdout);
    }
    assert_eq!(project.files(), before);
    project.repair(&["apply", "1.1"]).exits(0);
    assert_eq!(project.cargo(&["run"]).exits(0).stdout, "None\n");
}

#[test]
fn the_compiler_takes_out_what_does_not_fit_and_says_what_it_has_not_seen() {
    let project = Project::library(
        "pub struct Key;\npub fn open(key: Option<Key>) -> Key {\n    key.unwrap()\n}\n\
         #[cfg(feature = \"off\")]\npub fn count(n: Option<u8>) -> u8 {\n    n.unwrap()\n}\n",
    );
    let panic = |place| {
        format!(
            "thread 't' panicked at src/lib.rs:{place}:\ncalled `Option::unwrap()` on a `None` value\n"
        )
    };
    let log = panic("3:9") + &panic("7:7");
    let unchecked = project
        .piped(&["panic", "--format=json", "--no-check"], &log)
        .exits(3)
        .faults();
    assert_eq!(added(&unchecked[0]["fixes"][0]), "key.unwrap_or_default()");
    let checked = project
        .piped(&["panic", "--format=json"], &log)
        .exits(4)
        .faults();
    assert_eq!(checked[0]["fixes"], serde_json::json!([]));
    assert!(
        checked[0]["link"]
            .as_str()
            .unwrap()
            .ends_with("#method.unwrap")
    );
    assert!(
        checked[1]["fixes"][0]["evidence"][0]
            .as_str()
            .unwrap()
            .contains("leaves its code out")
    );
}

#[test]
fn a_panic_is_followed_to_the_users_line_from_any_machine() {
    let project = program(PROGRAM);
    let from_std = "thread 'main' panicked at /rustc/5980/library/core/src/num/mod.rs:9:5:\nattempt to divide by zero\n";
    let backtrace = "stack backtrace:\n   0: dep::div\n      at /home/ci/.cargo/registry/src/index/dep-1.0.0/src/main.rs:6:5\n   \
                     1: subject::mean\n      at ./src/main.rs:2:10\n";
    let suggested = |log: &str| {
        let run = project
            .piped(&["panic", "--no-check", "--format=json"], log)
            .exits(3);
        run.faults()[0]["fixes"].clone()
    };
    for log in [
        DIVISION.replace("src/", "D:\\a\\subject\\src\\"),
        DIVISION.replace("src/", "/builds/team/subject/src/"),
        "thread 'main' panicked at 'attempt to divide by zero', src/main.rs:2:10\n".to_owned(),
        format!("{from_std}{backtrace}"),
    ] {
        assert_eq!(suggested(&log), suggested(DIVISION), "{log}");
    }
    let lost = project
        .piped(&["panic", "--no-check"], from_std)
        .exits(4)
        .stdout;
    assert!(
        lost.contains("divided by zero") && lost.contains("RUST_BACKTRACE=1"),
        "{lost}"
    );
}

#[test]
fn a_log_with_no_panic_or_of_other_source_says_so() {
    let project = program(&format!("// A new line.\n// And another.\n{PROGRAM}"));
    assert!(
        project
            .piped(&["panic"], "all is well\n")
            .exits(0)
            .stdout
            .contains("holds no panic")
    );
    for log in [DIVISION.to_owned(), DIVISION.replace(":2:", ":900:")] {
        let stale = project.piped(&["panic"], &log).exits(4).stdout;
        assert!(
            stale.contains("no longer matches") && stale.contains("divided by zero"),
            "{stale}"
        );
    }
    assert!(
        project
            .repair(&["panic", "absent.log"])
            .exits(2)
            .stderr
            .contains("cannot read `absent.log`")
    );
}

#[test]
fn a_learned_fix_is_suggested_and_then_validated_by_tests() {
    let project = Project::library(
        "pub fn ticks(rate: u64) -> usize {\n    (0..9).step_by(rate as usize).count()\n}\n\
         #[test]\nfn stopped() {\n    assert_eq!((ticks(0), ticks(3)), (2, 3));\n}\n",
    );
    project.write(
        "Cargo.toml",
        &(project.read("Cargo.toml") + "[package.metadata.repair]\npatterns = [\"patterns\"]\n"),
    );
    assert!(
        project
            .repair(&["panic"])
            .exits(2)
            .stderr
            .contains("cannot read the patterns in")
    );
    project.write("patterns/notes.txt", "");
    project.write(
        "before.rs",
        "...\nfor n in range.step_by(gap) {\n    show(n)",
    );
    project.write(
        "after.rs",
        "for n in range.step_by(if gap == 0 { 5 } else { gap }) {\n    show(n)\n}",
    );
    let learned = project
        .repair(&["panic", "--learn", "before.rs", "after.rs"])
        .exits(0)
        .stdout;
    assert!(
        learned.contains("saved patterns/size-of-zero.toml"),
        "{learned}"
    );

    let faults = project.repair(&["--format=json"]).exits(3).faults();
    assert_eq!(faults[0]["fixes"][0]["strategy"], "pattern");
    assert!(
        added(&faults[0]["fixes"][0])
            .contains("if rate as usize == 0 { 5 } else { rate as usize }")
    );

    project.write("patterns/size-of-zero.toml", "[[example]]\nbefore = 1\n");
    assert!(
        project
            .repair(&["panic"])
            .exits(2)
            .stderr
            .contains("size-of-zero.toml` cannot be used")
    );
}
