//! Holds every built-in pattern to its own examples, and to this toolchain.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "one test runs rustc"
)]

use std::fs;
use std::process::Command;

use super::*;
use crate::panic_log::{self, Logged};
use crate::source::{File, Program, Ty, apply, tokens};

const PRELUDE: &str = "use std::{cell::RefCell, cmp::Ordering, collections::HashMap, sync::{Mutex, mpsc}, time::Duration};";
const NONE: &str = "called `Option::unwrap()` on a `None` value";

fn examples() -> impl Iterator<Item = (&'static Pattern, &'static Example)> {
    let patterns = PatternSet::shared().0.iter();
    patterns.flat_map(|pattern| std::iter::repeat(pattern).zip(&pattern.examples))
}

/// The example's `before` as the engine patches it; an example that only illustrates has its `after`.
fn patched(pattern: &Pattern, example: &Example) -> String {
    let own = example.matched(&pattern.shape).unwrap();
    let output = example.before.output_at(own.roots[0]);
    let exits = match output {
        "Option" => vec!["return None"],
        "Result" => vec!["return Err(())"],
        _ => vec!["return", "continue", "break"],
    };
    let after = example.after.root().text();
    // With no types, a cast stays as it is written.
    let typing = |node: Node<'_>| scope::written_type(node).filter(|_| after.contains(") as u16"));
    let setting = PatchContext {
        typing: &typing,
        exits: exits.iter().map(|it| (it.to_string(), 1.0)).collect(),
        output: Some(&Ty::new(output)),
    };
    match example.patches(&pattern.shape, &own, &setting).first() {
        _ if example.weight == 0.0 => after.to_owned(),
        Some(patch) => apply(example.before.root().text(), &patch.edits),
        None => format!("no patch from `{}`", pattern.name),
    }
}

#[test]
fn each_example_gives_its_own_fix() {
    let plain = |text: &str| {
        text.replace("u32::from(", "")
            .replace(" as u32", "")
            .replace(['(', ')'], " ")
    };
    for (pattern, example) in examples() {
        let (found, after) = (patched(pattern, example), example.after.root().text());
        let is_alike = found.contains("::from(") && tokens::same(&plain(&found), &plain(after));
        assert!(found == after || is_alike, "{found}but not\n{after}");
    }
}

#[test]
fn each_pattern_is_complete() {
    for pattern in &PatternSet::shared().0 {
        let Pattern { name, link, .. } = pattern;
        assert!(link.starts_with("https://doc.rust-lang.org/"), "{name}");
        assert!(!pattern.examples.is_empty(), "{name}");
        for example in pattern.examples.iter().filter(|it| it.weight > 0.0) {
            let own = example.matched(&pattern.shape).unwrap();
            let mut names = message::names(example.summary.as_deref().unwrap())
                .chain(message::names(example.caution.as_deref().unwrap_or("")));
            let is_bound = |wildcard| wildcard == "exit" || own.words.contains_key(wildcard);
            assert!(names.all(is_bound), "{name}");
        }
    }
}

/// Whether `pattern` is among those that explain `logged`, a panic of the program in `file`.
fn explains(pattern: &Pattern, logged: &Logged, file: &File) -> bool {
    let (patterns, message) = (PatternSet::shared(), &logged.panic.message);
    let mut places = [&logged.panic].into_iter().chain(&logged.frames);
    let Some(place) = places.find(|it| it.file.ends_with("live.rs")) else {
        let found = patterns.by_message(message);
        return found.is_some_and(|it| it.name == pattern.name);
    };
    let line = file.line_range(place.line);
    let nodes = file.covering(&line).descendants();
    let operations = nodes.filter(|it| line.contains(&it.range().start));
    let fits = patterns.fits(message, &operations.collect_vec(), &scope::written_type);
    fits.iter()
        .any(|it| it.pattern.name == pattern.name && it.explanation().is_some())
}

#[test]
fn each_example_panics_as_its_pattern_says_and_stops_once_patched() {
    let (mut source, mut runs) = (format!("{PRELUDE}\n"), Vec::new());
    for (pattern, example) in examples() {
        let call = example.call.as_ref().unwrap();
        for code in [example.before.root().text(), &patched(pattern, example)] {
            let at = runs.len();
            source += &format!("mod m{at} {{ use super::*;\n{code}pub fn run() {{ {call}; }} }}\n");
            runs.push(format!("m{at}::run"));
        }
    }
    let chosen = "std::env::args().nth(1).unwrap().parse::<usize>().unwrap()";
    source += &format!("fn main() {{ [{}][{chosen}]() }}", runs.join(","));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("live.rs"), &source).unwrap();
    let built = Command::new("rustc")
        .args(["--edition=2024", "--cap-lints=allow"])
        .args(["-Cdebuginfo=line-tables-only", "live.rs"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&built.stderr);
    assert!(built.status.success(), "{errors}");

    let program = Program::of(&source);
    let run = |at: usize, backtrace| {
        Command::new(folder.path().join("live"))
            .arg(at.to_string())
            .env("RUST_BACKTRACE", backtrace)
            .output()
            .unwrap()
    };
    for (at, (pattern, example)) in examples().enumerate() {
        let name = &pattern.name;
        let panic = |backtrace| {
            panic_log::panics(&String::from_utf8_lossy(&run(2 * at, backtrace).stderr)).pop()
        };
        let logged = panic("0")
            .filter(|it| it.panic.file == "live.rs")
            .or_else(|| panic("1"))
            .unwrap_or_else(|| panic!("`{name}` does not panic"));
        let fits = explains(pattern, &logged, program.root().file);
        assert!(fits, "`{name}` does not fit {:?}", logged.panic);
        let ends = run(2 * at + 1, "0").status.success();
        let fixed = patched(pattern, example);
        assert!(ends, "`{name}` still panics:\n{fixed}");
    }
}

const OWN: &str = r#"
scenario = "a die was asked for a face that it lacks"
messages = ["no face $number"]
shape = "$die.face($side)"

[[example]]
before = """
println!("rolling")
...
total += die.face(side)
"""
after = """
println!("now rolling");
total += die.face(side % die.faces())
"""
"#;

fn suggested(patterns: &PatternSet, message: &str, code: &str, at: &str) -> Vec<String> {
    let program = Program::of(code);
    let setting = PatchContext {
        typing: &|_| None,
        exits: Vec::new(),
        output: None,
    };
    let fits = patterns.fits(message, &[program.find(at)], &|_| None);
    fits.iter()
        .flat_map(|it| it.patches(&setting))
        .map(|it| apply(code, &it.edits))
        .collect()
}

#[test]
fn a_users_pattern_takes_fragments_and_leaves_out_what_is_beside_the_point() {
    let from_windows = format!("\u{feff}{}", OWN.replace('\n', "\r\n"));
    for text in [OWN, &from_windows] {
        let mut patterns = PatternSet::default();
        patterns.add("die", text).unwrap();
        let code = "fn f() { println!(\"rolling\"); g(self.cube.face(n + 1)); }";
        let found = suggested(&patterns, "no face 9", code, "self.cube.face(n + 1)");
        assert_eq!(
            found,
            ["fn f() { println!(\"rolling\"); g(self.cube.face((n + 1) % self.cube.faces())); }"]
        );
    }
}

#[test]
fn a_patch_keeps_the_files_line_endings_and_indentation() {
    let code = "fn f() {\r\n\tmatch é {\r\n\t\t_ => g(v\r\n\t\t\t.a[v.len()]),\r\n\t}\r\n\tout.push(a\r\n\t\t.b().unwrap());\r\n}\r\n";
    let found = suggested(PatternSet::shared(), NONE, code, "a\r\n\t\t.b().unwrap()");
    let wrapped = "\tif let Some(value) = a\r\n\t\t.b() {\r\n\t\tout.push(value);\r\n\t}\r\n}\r\n";
    let is_wrapped = |text: &String| text.ends_with(wrapped) && text.starts_with(&code[..50]);
    assert!(found.iter().any(is_wrapped), "{found:#?}");
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    let (shape, shape_line) = ("$die.face($side)", "shape = \"$die.face($side)\"");
    let newer = "version = 2\nnovelty = 1\nscenario";
    let (names, weight) = ("names.dice = []\nmessages", "weight = 3.0\nbefore =");
    let after = "total += die.face(side % ";
    let unshaped = "in example 1, `before` does not have the pattern's shape";
    for (old, new, cause) in [
        ("scenario", "scenery", "unknown field `scenery`"),
        ("scenario", newer, "version 2, from a newer"),
        (shape_line, "", "no pattern `die` to add its examples to"),
        (shape, "$die.face(", "is no shape"),
        (shape, "$die.edge($side)", unshaped),
        ("messages", names, "`$dice` stands in no shape"),
        ("before =", weight, "`weight` must lie between 0 and 1"),
        (after, "total += = (", "`after` cannot be read"),
    ] {
        let text = OWN.replacen(old, new, 1);
        let problem = PatternSet::default().add("die", &text).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_gives_patches_that_keep_all_else() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..300 {
        let text: String = OWN.chars().filter(|_| random.usize(..150) > 0).collect();
        let mut patterns = PatternSet::default();
        if patterns.add("die", &text).is_ok() {
            let code = "fn f() { a(); g(d.face(n)); z(); }";
            for found in suggested(&patterns, "no face 9", code, "d.face(n)") {
                assert!(found.starts_with("fn f() { a(); "), "{text}");
                assert!(found.ends_with(" z(); }"), "{text}");
            }
        }
    }
}

#[test]
fn a_pair_joins_the_pattern_that_it_fits_or_drafts_a_new_one() {
    let mut patterns = PatternSet::built_in();
    let (before, after) = ("let n = limit.unwrap();", "let n = limit.unwrap_or(64);");
    let known = patterns.learn(before, after, Some(NONE)).unwrap();
    assert!(!known.is_new);
    assert_eq!(known.name, "option-unwrap");
    patterns.add(&known.name, &known.text).unwrap();
    let code = "fn f() { g(a.b.unwrap()) }";
    let found = suggested(&patterns, NONE, code, "a.b.unwrap()");
    let fixed = "fn f() { g(a.b.unwrap_or(64)) }".to_owned();
    assert!(found.contains(&fixed) && found.len() > 1, "{found:#?}");

    let before = "...\nlet t = wheel.spin(turns)\n}";
    let after = "let t = wheel.spin(turns.max(1));";
    let message = Some("cannot spin 0 times");
    let new = patterns.learn(before, after, message).unwrap();
    let shape = "shape = \"$wheel.spin($turns)\"";
    assert!(new.is_new && new.text.contains(shape), "{}", new.text);
    patterns.add(&new.name, &new.text).unwrap();
    let code = "fn f() { w.spin(a - b); }";
    let found = suggested(&patterns, "cannot spin -2 times", code, "w.spin(a - b)");
    assert_eq!(found, ["fn f() { w.spin((a - b).max(1)); }"]);

    let problem = patterns.learn("g(1);", "g( 1 );", None).unwrap_err();
    assert!(problem.contains("the same code"));
}
