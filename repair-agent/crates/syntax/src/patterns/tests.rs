//! Holds every built-in pattern to its own examples, and to this toolchain.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "one test runs rustc"
)]

use std::fs;
use std::process::Command;

use super::*;
use crate::source::{Program, Ty, apply, tokens};

const PRELUDE: &str = "use std::{cell::RefCell, cmp::Ordering, collections::HashMap, sync::{Mutex, mpsc}, time::Duration};";

fn examples() -> impl Iterator<Item = (&'static Pattern, &'static Example)> {
    PatternSet::shared()
        .0
        .iter()
        .flat_map(|pattern| pattern.examples.iter().map(move |it| (pattern, it)))
}

/// What `example` makes of the code that `found` lies on, with the ways out that the examples take.
fn results(pattern: &Pattern, example: &Example, found: &Match<'_>, output: &str) -> Vec<String> {
    let exits = match output {
        "Option" => vec!["return None"],
        "Result" => vec!["return Err(())"],
        _ => vec!["return", "continue", "break"],
    };
    // With no types, a cast stays as it is written.
    let typing = |node: Node<'_>| {
        scope::written_type(node).filter(|_| example.after.root().text().contains(") as u16"))
    };
    let setting = Setting {
        typing: &typing,
        exits: exits.iter().map(|it| (it.to_string(), 1.0)).collect(),
        output: Some(&Ty::new(output)),
    };
    example
        .patches(&pattern.shape, found, &setting)
        .iter()
        .map(|it| apply(&found.roots[0].file.text, &it.edits))
        .collect()
}

/// The example's `before` as the engine patches it; an example that only illustrates has its `after`.
fn patched(pattern: &Pattern, example: &Example) -> String {
    let own = example.matched(&pattern.shape).unwrap();
    match &results(
        pattern,
        example,
        &own,
        example.before.output_at(own.roots[0]),
    )[..]
    {
        _ if example.weight == 0.0 => example.after.root().text().to_owned(),
        [first, ..] => first.clone(),
        [] => format!("no patch from `{}`", pattern.name),
    }
}

#[test]
fn each_example_gives_its_own_fix() {
    let plain = |text: &str| {
        text.replace("u32::from(", "")
            .replace(" as u32", "")
            .replace(['(', ')'], " ")
    };
    let wrong = examples()
        .map(|(pattern, example)| (patched(pattern, example), example.after.root().text()));
    let wrong = wrong.filter(|(found, after)| {
        found != after && !(found.contains("::from(") && tokens::same(&plain(found), &plain(after)))
    });
    assert_eq!(
        wrong
            .map(|(found, after)| format!("{found}but not\n{after}"))
            .join("\n"),
        ""
    );
}

#[test]
fn each_pattern_is_complete() {
    for pattern in &PatternSet::shared().0 {
        assert!(
            pattern.link.starts_with("https://doc.rust-lang.org/") && !pattern.examples.is_empty(),
            "{}",
            pattern.name
        );
        for example in pattern.examples.iter().filter(|it| it.weight > 0.0) {
            let own = example.matched(&pattern.shape).unwrap();
            let mut names = message::names(example.summary.as_deref().unwrap())
                .chain(message::names(example.caution.as_deref().unwrap_or("")));
            assert!(
                names.all(|it| it == "exit" || own.words.contains_key(it)),
                "{}",
                pattern.name
            );
        }
    }
}

#[test]
fn each_example_panics_as_its_pattern_says_and_stops_once_patched() {
    let versions = examples()
        .flat_map(|(pattern, it)| {
            [
                (it, it.before.root().text().to_owned()),
                (it, patched(pattern, it)),
            ]
        })
        .collect_vec();
    let modules = versions.iter().enumerate().map(|(at, (it, code))| {
        format!(
            "mod m{at} {{ use super::*;\n{code}pub fn run() {{ {}; }} }}\n",
            it.call.as_ref().unwrap()
        )
    });
    let calls = (0..versions.len())
        .map(|at| format!("m{at}::run"))
        .join(",");
    let main = format!(
        "fn main() {{ [{calls}][std::env::args().nth(1).unwrap().parse::<usize>().unwrap()]() }}"
    );
    let (source, folder) = (
        format!("{PRELUDE}\n{}{main}", modules.collect::<String>()),
        tempfile::tempdir().unwrap(),
    );
    fs::write(folder.path().join("live.rs"), &source).unwrap();
    let mut rustc = Command::new("rustc");
    let built = rustc
        .args([
            "--edition=2024",
            "--cap-lints=allow",
            "-Cdebuginfo=line-tables-only",
            "live.rs",
        ])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );

    let program = Program::of(&source);
    let file = program.files().next().unwrap();
    let run = |at: usize, backtrace| {
        Command::new(folder.path().join("live"))
            .arg(at.to_string())
            .env("RUST_BACKTRACE", backtrace)
            .output()
            .unwrap()
    };
    let complaint = |(at, (pattern, _)): (usize, (&Pattern, _))| {
        let panic = |backtrace| {
            crate::panic_log::panics(&String::from_utf8_lossy(&run(2 * at, backtrace).stderr)).pop()
        };
        let Some(logged) = panic("0")
            .filter(|it| it.panic.file == "live.rs")
            .or_else(|| panic("1"))
        else {
            return Some(format!("`{}` does not panic", pattern.name));
        };
        let line = [&logged.panic]
            .into_iter()
            .chain(&logged.frames)
            .find(|it| it.file.ends_with("live.rs"))
            .map(|it| file.line_range(it.line));
        let fits = match line {
            Some(line) => {
                let operations = file
                    .covering(&line)
                    .descendants()
                    .filter(|it| line.contains(&it.range().start))
                    .collect_vec();
                let fits = PatternSet::shared().fits(
                    &logged.panic.message,
                    &operations,
                    &scope::written_type,
                );
                fits.iter()
                    .any(|it| it.pattern.name == pattern.name && it.explanation().is_some())
            }
            None => PatternSet::shared()
                .by_message(&logged.panic.message)
                .is_some_and(|it| it.name == pattern.name),
        };
        match (fits, run(2 * at + 1, "0").status.success()) {
            (false, _) => Some(format!(
                "`{}` does not fit {:?}",
                pattern.name, logged.panic
            )),
            (_, false) => Some(format!(
                "`{}` still panics:\n{}",
                pattern.name,
                versions[2 * at + 1].1
            )),
            _ => None,
        }
    };
    assert_eq!(examples().enumerate().filter_map(complaint).join("\n"), "");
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
    let setting = Setting {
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
    for text in [
        OWN.to_owned(),
        format!("\u{feff}{}", OWN.replace('\n', "\r\n")),
    ] {
        let mut patterns = PatternSet::default();
        patterns.add("die", &text).unwrap();
        let found = suggested(
            &patterns,
            "no face 9",
            "fn f() { println!(\"rolling\"); g(self.cube.face(n + 1)); }",
            "self.cube.face(n + 1)",
        );
        assert_eq!(
            found,
            ["fn f() { println!(\"rolling\"); g(self.cube.face((n + 1) % self.cube.faces())); }"]
        );
    }
}

#[test]
fn a_patch_keeps_the_files_line_endings_and_indentation() {
    let code = "fn f() {\r\n\tmatch é {\r\n\t\t_ => g(v\r\n\t\t\t.a[v.len()]),\r\n\t}\r\n\tout.push(a\r\n\t\t.b().unwrap());\r\n}\r\n";
    let found = suggested(
        PatternSet::shared(),
        "called `Option::unwrap()` on a `None` value",
        code,
        "a\r\n\t\t.b().unwrap()",
    );
    let wrapped = "\tif let Some(value) = a\r\n\t\t.b() {\r\n\t\tout.push(value);\r\n\t}\r\n}\r\n";
    assert!(
        found
            .iter()
            .any(|it| it.ends_with(wrapped) && it.starts_with(&code[..50])),
        "{found:#?}"
    );
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    for (old, new, cause) in [
        ("scenario", "scenery", "unknown field `scenery`"),
        (
            "scenario",
            "version = 2\nnovelty = 1\nscenario",
            "version 2, from a newer",
        ),
        (
            "shape = \"$die.face($side)\"",
            "",
            "no pattern `die` to add its examples to",
        ),
        ("$die.face($side)", "$die.face(", "is no shape"),
        (
            "$die.face($side)",
            "$die.edge($side)",
            "in example 1, `before` does not have the pattern's shape",
        ),
        (
            "messages",
            "names.dice = []\nmessages",
            "`$dice` stands in no shape",
        ),
        (
            "before =",
            "weight = 3.0\nbefore =",
            "`weight` must lie between 0 and 1",
        ),
        (
            "total += die.face(side % ",
            "total += = (",
            "`after` cannot be read",
        ),
    ] {
        let problem = PatternSet::default()
            .add("die", &OWN.replacen(old, new, 1))
            .unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_gives_patches_that_keep_all_else() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..300 {
        let (text, mut patterns) = (
            OWN.chars()
                .filter(|_| random.usize(..150) > 0)
                .collect::<String>(),
            PatternSet::default(),
        );
        if patterns.add("die", &text).is_ok() {
            let found = suggested(
                &patterns,
                "no face 9",
                "fn f() { a(); g(d.face(n)); z(); }",
                "d.face(n)",
            );
            assert!(
                found
                    .iter()
                    .all(|it| it.starts_with("fn f() { a(); ") && it.ends_with(" z(); }")),
                "{text}"
            );
        }
    }
}

#[test]
fn a_pair_joins_the_pattern_that_it_fits_or_drafts_a_new_one() {
    let mut patterns = PatternSet::built_in();
    let known = patterns
        .learn(
            "let n = limit.unwrap();",
            "let n = limit.unwrap_or(64);",
            Some("called `Option::unwrap()` on a `None` value"),
        )
        .unwrap();
    assert_eq!(
        (known.name.as_str(), known.is_new),
        ("option-unwrap", false)
    );
    patterns.add(&known.name, &known.text).unwrap();
    let found = suggested(
        &patterns,
        "called `Option::unwrap()` on a `None` value",
        "fn f() { g(a.b.unwrap()) }",
        "a.b.unwrap()",
    );
    assert!(
        found.contains(&"fn f() { g(a.b.unwrap_or(64)) }".to_owned()) && found.len() > 1,
        "{found:#?}"
    );

    let new = patterns
        .learn(
            "...\nlet t = wheel.spin(turns)\n}",
            "let t = wheel.spin(turns.max(1));",
            Some("cannot spin 0 times"),
        )
        .unwrap();
    assert!(
        new.is_new && new.text.contains("shape = \"$wheel.spin($turns)\""),
        "{}",
        new.text
    );
    patterns.add(&new.name, &new.text).unwrap();
    assert_eq!(
        suggested(
            &patterns,
            "cannot spin -2 times",
            "fn f() { w.spin(a - b); }",
            "w.spin(a - b)"
        ),
        ["fn f() { w.spin((a - b).max(1)); }"]
    );
    assert!(
        patterns
            .learn("g(1);", "g( 1 );", None)
            .unwrap_err()
            .contains("the same code")
    );
}
