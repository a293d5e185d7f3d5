//! Reads what the doc tests print.

use crate::{Ending, Finished};

/// The outcome of `cargo test --doc`.
#[derive(Debug, Clone, Default)]
pub struct DocTests {
    /// How many passed.
    pub passed: usize,
    /// The names of those that failed, such as `src/lib.rs - Set::item (line 12)`.
    pub failed: Vec<String>,
    /// The names of those that failed and then passed.
    pub flaky: Vec<String>,
    /// Whether the run was stopped before its end.
    pub cut_short: bool,
    /// What the run printed, with the words of each failure.
    pub output: String,
}

impl DocTests {
    pub(crate) fn read(finished: &Finished) -> Self {
        let with = |result| named(&finished.stdout, result);
        Self {
            passed: with("ok").count(),
            failed: with("FAILED").map(str::to_owned).collect(),
            flaky: Vec::new(),
            cut_short: finished.ending == Ending::TimedOut,
            output: finished.stdout.clone(),
        }
    }

    /// Whether two names are those of tests of one item. A patch may move their lines.
    pub fn are_akin(one: &str, other: &str) -> bool {
        one.split("(line ").next() == other.split("(line ").next()
    }

    /// Whether a test fails here that did not fail `before`.
    pub fn regresses_from(&self, before: &Self) -> bool {
        let count = |tests: &Self, name: &str| {
            let failed = tests.failed.iter();
            failed.filter(|other| Self::are_akin(other, name)).count()
        };
        self.failed
            .iter()
            .any(|name| count(self, name) > count(before, name))
    }
}

/// The tests that have `result` in `output`, named as `--list` names them.
pub(crate) fn named<'a>(output: &'a str, result: &'a str) -> impl Iterator<Item = &'a str> {
    output.lines().filter_map(move |line| {
        let (name, ending) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
        let kinds = [" - should panic", " - compile fail", " - compile"];
        let bare = kinds.iter().find_map(|kind| name.strip_suffix(kind));
        (ending == result).then(|| bare.unwrap_or(name))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doc_test_that_only_moved_is_no_regression() {
        let failing = |names: &[&str]| DocTests {
            failed: names.iter().map(|name| name.to_string()).collect(),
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
