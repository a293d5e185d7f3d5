//! `cargo repair panic` on what programs really print.

use crate::project::{Project, added, assert_contains, items, text, with_bom_and_crlf};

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
    // Only the column, in display width, tells the two divisions apart.
    let wide = "\t/* 漢e\u{301} */ Some(7 / 1 + marks.iter().sum::<u32>() / marks.len() as u32)";
    let source = PROGRAM.replace(PROGRAM.lines().nth(1).unwrap(), wide);
    let project = program(&with_bom_and_crlf(&source));
    let log = project.cargo(&["run"]).exits(101).stderr;
    let before = project.files();
    project.piped(&["panic"], &log).exits(3).prints(&[
        "`marks` is empty",
        "see https://doc.rust-lang.org/std/",
        "fix 1.1 (a guess): `return None` when",
    ]);
    assert!(
        project
            .read("target/repair/report.json")
            .contains("it compiles")
    );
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
    let message = "called `Option::unwrap()` on a `None` value";
    let panic = |place| format!("thread 't' panicked at src/lib.rs:{place}:\n{message}\n");
    project.write("crash.log", &(panic("3:9") + &panic("7:7")));
    let unchecked = project.faults(&["panic", "crash.log", "--no-check"], 3);
    assert_eq!(added(&unchecked[0]["fixes"][0]), "key.unwrap_or_default()");
    let checked = project.faults(&["panic", "crash.log"], 4);
    assert!(items(&checked[0]["fixes"]).is_empty());
    assert!(text(&checked[0]["link"]).ends_with("#method.unwrap"));
    assert!(text(&checked[1]["fixes"][0]["evidence"][0]).contains("leaves its code out"));
}

#[test]
fn a_panic_is_followed_to_the_users_line_from_any_machine() {
    let project = program(PROGRAM);
    let from_std = "thread 'main' panicked at /rustc/5980/library/core/src/num/mod.rs:9:5:\nattempt to divide by zero\n";
    let backtrace = "stack backtrace:\n   0: dep::div\n      at /home/ci/.cargo/registry/src/index/dep-1.0.0/src/main.rs:6:5\n   \
                     1: subject::mean\n      at ./src/main.rs:2:10\n";
    let suggested = |log: &str| {
        let output = project.piped(&["panic", "--no-check", "--format=json"], log);
        output.exits(3).faults()[0]["fixes"].clone()
    };
    let expected = suggested(DIVISION);
    for log in [
        DIVISION.replace("src/", "D:\\a\\subject\\src\\"),
        DIVISION.replace("src/", "/builds/team/subject/src/"),
        "thread 'main' panicked at 'attempt to divide by zero', src/main.rs:2:10\n".to_owned(),
        format!("{from_std}{backtrace}"),
    ] {
        assert_eq!(suggested(&log), expected, "{log}");
    }
    let lost = project.piped(&["panic", "--no-check"], from_std).exits(4);
    lost.prints(&["divided by zero", "RUST_BACKTRACE=1"]);
}

#[test]
fn a_log_with_no_panic_or_of_other_source_says_so() {
    let project = program(&format!("// A new line.\n// And another.\n{PROGRAM}"));
    let calm = project.piped(&["panic"], "all is well\n").exits(0);
    calm.prints(&["holds no panic"]);
    for log in [DIVISION.to_owned(), DIVISION.replace(":2:", ":900:")] {
        let stale = project.piped(&["panic"], &log).exits(4);
        stale.prints(&["no longer matches", "divided by zero"]);
    }
    let headless = project.piped(&["panic"], &DIVISION[..35]).exits(2);
    assert_contains(&headless.stderr, &["cut short"]);
    let halved = project.piped(&["panic"], &DIVISION[..55]).exits(4);
    halved.prints(&["cut short"]);
    project.refuses(&["panic", "absent.log"], "cannot read `absent.log`");
}

#[test]
fn a_learned_fix_is_suggested_and_then_validated_by_tests() {
    let project = Project::library(
        "pub fn ticks(rate: u64) -> usize {\n    (0..9).step_by(rate as usize).count()\n}\n\
         #[test]\nfn stopped() {\n    assert_eq!((ticks(0), ticks(3)), (2, 3));\n}\n",
    );
    let table = "[package.metadata.repair]\npatterns = [\"patterns\"]\n";
    project.append("Cargo.toml", table);
    project.refuses(&["panic"], "cannot read the patterns in");
    project.write("patterns/notes.txt", "");
    let before = "...\nfor n in range.step_by(gap) {\n    show(n)";
    let after = "for n in range.step_by(if gap == 0 { 5 } else { gap }) {\n    show(n)\n}";
    project.write("before.rs", before);
    project.write("after.rs", after);
    let arguments = ["panic", "--learn", "before.rs", "after.rs"];
    let learned = project.repair(&arguments).exits(0);
    learned.prints(&["saved patterns/size-of-zero.toml"]);

    let fix = &project.faults(&[], 3)[0]["fixes"][0];
    assert_eq!(fix["strategy"], "pattern");
    let guarded = "if rate as usize == 0 { 5 } else { rate as usize }";
    assert_contains(&added(fix), &[guarded]);

    project.write("patterns/size-of-zero.toml", "[[example]]\nbefore = 1\n");
    project.refuses(&["panic"], "size-of-zero.toml` cannot be used");
}
