//! Reads what the doc tests print.

use super::{Ending, Finished};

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
