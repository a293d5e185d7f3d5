//! Reads what test programs print.

use std::sync::LazyLock;

use regex::Regex;

use super::{Ending, Finished};

/// A panic, as the standard hook prints it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Panic {
    /// The file, as the compiler recorded it.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1, if that is known.
    pub column: Option<usize>,
    /// The payload.
    pub message: String,
}

/// The panics in a program's standard error, in order.
pub fn panics(stderr: &str) -> Vec<Panic> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)^thread '.*' (?:\(\d+\) )?panicked at (.+):(\d+):(\d+):$")
            .expect("the pattern is valid")
    });
    let heads: Vec<_> = HEAD.captures_iter(stderr).collect();
    let ends = heads
        .iter()
        .skip(1)
        .map(|head| head.get_match().start())
        .chain([stderr.len()]);
    let read = |(head, end): (&regex::Captures<'_>, usize)| {
        let lines = stderr[head.get_match().end()..end].lines().skip(1);
        let lines = lines.take_while(|line| {
            !line.starts_with("note: run with `RUST_BACKTRACE") && *line != "stack backtrace:"
        });
        Some(Panic {
            file: head[1].to_owned(),
            line: head[2].parse().ok()?,
            column: head[3].parse().ok(),
            message: lines.collect::<Vec<_>>().join("\n").trim_end().to_owned(),
        })
    };
    heads.iter().zip(ends).filter_map(read).collect()
}

/// The outcome of `cargo test --doc`.
#[derive(Debug, Clone, Default)]
pub struct DocTests {
    /// How many passed.
    pub passed: usize,
    /// The names of the others, such as `src/lib.rs - Set::item (line 12)`.
    pub failed: Vec<String>,
    /// Whether the run was stopped before its end.
    pub cut_short: bool,
    /// What the run printed, with the words of each failure.
    pub output: String,
}

impl DocTests {
    pub(super) fn read(finished: &Finished) -> Self {
        let mut tests = Self {
            cut_short: finished.ending == Ending::TimedOut,
            output: finished.stdout.clone(),
            ..Self::default()
        };
        for line in finished.stdout.lines() {
            match line
                .strip_prefix("test ")
                .and_then(|rest| rest.rsplit_once(" ... "))
            {
                Some((_, "ok")) => tests.passed += 1,
                Some((name, "FAILED")) => tests.failed.push(name.to_owned()),
                _ => {}
            }
        }
        tests
    }

    /// Whether a test fails here that did not fail `before`. A patch may have moved its line.
    pub fn regresses_from(&self, before: &Self) -> bool {
        fn item(name: &str) -> Option<&str> {
            name.split("(line ").next()
        }
        let count = |tests: &Self, name: &str| {
            tests
                .failed
                .iter()
                .filter(|it| item(it) == item(name))
                .count()
        };
        self.failed
            .iter()
            .any(|name| count(self, name) > count(before, name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panics_keep_their_whole_message_and_nothing_else() {
        let found = panics(
            "noise\n\nthread 'a::b' (71) panicked at src/é x.rs:3:9:\nfirst\n  left: 1\n\
             note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\n\n\
             thread '<unnamed>' panicked at C:\\p\\lib.rs:10:1:\r\nsecond\r\n",
        );
        let seen: Vec<_> = found
            .iter()
            .map(|it| {
                (
                    it.file.as_str(),
                    it.line,
                    it.column.unwrap(),
                    it.message.as_str(),
                )
            })
            .collect();
        assert_eq!(
            seen,
            [
                ("src/é x.rs", 3, 9, "first\n  left: 1"),
                ("C:\\p\\lib.rs", 10, 1, "second")
            ]
        );
    }

    #[test]
    fn a_doc_test_that_only_moved_is_no_regression() {
        let failing = |names: &[&str]| DocTests {
            failed: names.iter().map(|it| it.to_string()).collect(),
            ..DocTests::default()
        };
        let before = failing(&["src/lib.rs - f (line 3)"]);
        assert!(!failing(&["src/lib.rs - f (line 6)"]).regresses_from(&before));
        assert!(
            failing(&["src/lib.rs - f (line 3)", "src/lib.rs - f (line 9)"])
                .regresses_from(&before)
        );
        assert!(failing(&["src/lib.rs - g (line 3)"]).regresses_from(&before));
    }
}
