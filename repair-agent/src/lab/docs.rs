//! Runs doc tests. Each is a program of its own to compile, so those that cannot matter are left out.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::process::{self, Finished, Limits};
use super::{DocTests, Lab, Mode};
use crate::error::Result;
use crate::source::syntax;

impl Lab<'_> {
    /// Runs the doc tests of the last plain build, if the user's selection includes them.
    pub fn doc_tests(&self, time: Duration) -> Result<DocTests> {
        self.doc_tests_with(None, time)
    }

    /// The same, but where there are `names`, only the tests that mention one of them.
    pub fn doc_tests_with(
        &self,
        names: Option<&HashSet<&str>>,
        time: Duration,
    ) -> Result<DocTests> {
        let mut targets = self.workspace.selected().flat_map(|it| &it.targets);
        if !targets.any(|target| target.doctest) || !self.target_flags().is_empty() {
            return Ok(DocTests::default());
        }
        let mut filters = self.selection.filters.clone();
        if let Some(names) = names.filter(|_| filters.is_empty()) {
            let listed = self.rustdoc(&["--list".to_owned()], time)?;
            let read = |path: &str| std::fs::read_to_string(self.scratch.root.join(path)).ok();
            match choose(&listed.stdout, &read, names).filter(|_| listed.passed()) {
                Some(chosen) if chosen.is_empty() => return Ok(DocTests::default()),
                chosen => filters.extend(chosen.into_iter().flatten()),
            }
        }
        Ok(DocTests::read(&self.rustdoc(&filters, time)?))
    }

    fn rustdoc(&self, arguments: &[String], time: Duration) -> Result<Finished> {
        let mut command = self.cargo_test(Mode::Plain)?;
        command
            .args(["--doc", "--no-fail-fast", "--"])
            .args(arguments);
        // Cargo takes its locks in its home.
        let home = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or(std::env::home_dir().map(|it| it.join(".cargo")));
        let limits = Limits {
            wall: Some(time),
            ..Limits::NONE
        };
        self.sandbox(true)
            .with(home)
            .confine(|| process::capture(command, limits))
    }
}

/// Filters for the `listed` tests that mention one of `names`, or whose code cannot be found.
///
/// Rustdoc splits a filter at its spaces, so each is only the end of a name: `12)`.
fn choose(
    listed: &str,
    read: &dyn Fn(&str) -> Option<String>,
    names: &HashSet<&str>,
) -> Option<Vec<String>> {
    let mut filters = Vec::new();
    for test in listed.lines().filter(|it| it.ends_with(": test")) {
        let (path, _) = test.split_once(" - ")?;
        let line: usize = test
            .rsplit_once("(line ")?
            .1
            .split(')')
            .next()?
            .parse()
            .ok()?;
        let text = read(path).unwrap_or_default();
        let mut lines = text.lines().skip(line.saturating_sub(1));
        let fence = lines.next().filter(|it| it.contains("```"));
        let mut words = fence
            .into_iter()
            .chain(lines.take_while(|it| !it.contains("```")))
            .flat_map(syntax::words);
        if fence.is_none() || words.any(|it| names.contains(it) || it.starts_with("include")) {
            filters.push(format!("{line})"));
        }
    }
    Some(filters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_left_out_only_if_its_code_is_there_to_read() {
        let text = "/// ```\n/// set.push(1);\n/// ```\n/// Like `pop`.\n/// ```\n/// set.pop();\n/// ```\n#[doc = include_str!(\"x\")]";
        let listed = [1, 5, 8]
            .map(|line| format!("src/lib.rs - Set<T>::f (line {line}): test\n"))
            .concat();
        let chosen = choose(&listed, &|_| Some(text.to_owned()), &HashSet::from(["pop"]));
        assert_eq!(chosen.unwrap(), ["5)", "8)"]);
    }
}
