//! Reads what the doc tests print.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::code::DocCode;
use crate::{Ending, Finished};

/// The outcome of `cargo test --doc`.
#[derive(Debug, Clone, Default)]
pub struct DocTests {
    /// How many passed.
    pub passed: usize,
    /// The names of those that failed, such as `src/lib.rs - Set::item (line 12)`.
    pub failed: Vec<String>,
    /// The root file of the library of each of those.
    pub(crate) roots: BTreeMap<String, String>,
    /// By a library's root file: the names of all its tests, with their code, if rustdoc has listed them.
    pub(super) listings: BTreeMap<String, Vec<(String, Option<DocCode>)>>,
    /// The names of those that failed and then passed.
    pub flaky: Vec<String>,
    /// The names of those that pass only where they may write outside the sandbox.
    pub unconfinable: Vec<String>,
    /// The root file of each library for which rustdoc failed or did not end, with what there is to say of it.
    pub errors: Vec<(String, String)>,
    /// Whether some passed only as stand-ins.
    pub is_screened: bool,
    /// What the run printed, with the words of each failure.
    pub output: String,
}

impl DocTests {
    /// What a run of rustdoc on the file `root` says of the tests `expected`, or else of all.
    pub(crate) fn read(finished: &Finished, root: &str, expected: Option<&[String]>) -> Self {
        let is_expected =
            |name: &&str| expected.is_none_or(|names| names.iter().contains(&(*name).to_owned()));
        let with = |result| named(&finished.stdout, result);
        let error = match finished.ending {
            Ending::TimedOut => Some(format!(
                "the doc tests did not end within {} s",
                finished.time.as_secs()
            )),
            _ if finished.passed() || with("FAILED").next().is_some() => None,
            _ => Some(format!(
                "rustdoc cannot run the doc tests\n{}",
                finished.stderr.trim_end()
            )),
        };
        let failed = with("FAILED").filter(is_expected);
        let roots = with("FAILED").map(|it| (it.to_owned(), root.to_owned()));
        Self {
            roots: roots.collect(),
            passed: with("ok").filter(is_expected).count(),
            failed: failed.map(str::to_owned).collect(),
            errors: Vec::from_iter(error.map(|it| (root.to_owned(), it))),
            output: finished.stdout.clone(),
            ..Self::default()
        }
    }

    /// Whether none fails, and rustdoc does not either.
    pub fn all_pass(&self) -> bool {
        self.failed.is_empty() && self.errors.is_empty()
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
        let fails_more = |name: &String| count(self, name) > count(before, name);
        self.errors.len() > before.errors.len() || self.failed.iter().any(fails_more)
    }
}

impl std::iter::Sum for DocTests {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.passed += part.passed;
            all.failed.extend(part.failed);
            all.roots.extend(part.roots);
            all.listings.extend(part.listings);
            all.unconfinable.extend(part.unconfinable);
            all.flaky.extend(part.flaky);
            all.errors.extend(part.errors);
            all.is_screened |= part.is_screened;
            all.output += &part.output;
        }
        all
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
        let both = failing(&["src/lib.rs - f (line 3)", "src/lib.rs - f (line 9)"]);
        assert!(both.regresses_from(&before));
        assert!(failing(&["src/lib.rs - g (line 3)"]).regresses_from(&before));
    }
}
