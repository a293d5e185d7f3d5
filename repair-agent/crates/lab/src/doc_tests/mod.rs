//! Runs doc tests. Each is a program of its own to compile, so those that cannot matter are left out.

mod code;
mod rerun;
mod results;
mod screen;
mod stand_ins;

pub(crate) use rerun::{Rerun, RerunBuild};
pub use results::DocTests;
pub use stand_ins::StandIns;

use std::fs;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use repair_model::error::Result;

use self::code::DocCode;
use self::screen::WithCode;
use crate::cargo::launch::Launch;
use crate::process::{self, Finished, Limits};
use crate::suite::libtest::{self, TestArguments};
use crate::{Lab, LibraryTarget, Sandbox, Suite, workspace};

/// More doc tests than this are run sooner as one binary of stand-ins than one by one.
const FEW: usize = 2;
/// Failing doc tests get a second try if there are no more than this.
const MOST_RETRIED: usize = 8;
/// How much longer rustdoc may take for each test.
const TIME_FOR_EACH: Duration = Duration::from_secs(1);
/// How many tests there is time for, where their number is not known.
const UNLISTED: usize = 60;

impl Lab<'_> {
    /// Has rustdoc run all doc tests of `suite` on the last plain build.
    pub fn doc_tests(&self, suite: &Suite) -> Result<DocTests> {
        let words = TestArguments::new(&self.selection.test_arguments).all();
        let run = |it| self.run_doc_tests(it, &words, self.list_doc_tests(it)?.as_deref());
        suite.rustdocs.iter().map(run).sum()
    }

    /// The same, but sooner: where there are several, stand-ins answer for those that pass.
    pub fn screened_doc_tests(&self, suite: &Suite) -> Result<DocTests> {
        let arguments = TestArguments::new(&self.selection.test_arguments);
        let run = |rustdoc: &Launch| {
            let Some(mut open) = self.list_doc_tests(rustdoc)? else {
                return self.run_doc_tests(rustdoc, &arguments.all(), None);
            };
            let listing = Vec::from_iter(open.iter().map(|it| (it.clone(), self.code(it))));
            let may_screen = !self.has_doc_test_settings(rustdoc);
            let passed = match self.screenable(rustdoc, listing.iter().filter(|_| may_screen)) {
                Some((library, tests)) if tests.len() > FEW => self.screen(&library, tests)?,
                _ => Vec::new(),
            };
            open.retain(|test| !passed.contains(test));
            let words = [arguments.options(), filters_for(&open)].concat();
            let mut docs = self.run_doc_tests(rustdoc, &words, Some(&open))?;
            docs.passed += passed.len();
            docs.is_screened = !passed.is_empty();
            docs.listings.insert(root_of(rustdoc).to_owned(), listing);
            Ok(docs)
        };
        suite.rustdocs.iter().map(run).sum()
    }

    /// The library of `rustdoc`, with those of `tests` that stand-ins can answer for, if there are any.
    fn screenable<'a>(
        &self,
        rustdoc: &Launch,
        tests: impl Iterator<Item = &'a (String, Option<DocCode>)>,
    ) -> Option<(LibraryTarget, WithCode)> {
        let arguments = TestArguments::new(&self.selection.test_arguments);
        let tests = tests.filter_map(|(name, code)| Some((name.clone(), code.clone()?)));
        let tests = tests.filter(|(_, code)| code.is_plain() && !code.has_crate_attributes());
        let tests =
            Some(tests.collect_vec()).filter(|it| !it.is_empty() && arguments.ignored.is_none());
        self.library_at(root_of(rustdoc)).zip(tests)
    }

    /// The file at `path` as it is now, with its real name.
    fn read(&self, path: &str) -> Option<(String, Arc<str>)> {
        let name = self.name_of(path)?;
        let text = fs::read_to_string(self.scratch.root.join(&name)).ok()?;
        Some((name, text.into()))
    }

    /// The file of the doc test `name`, with its text and the first line of the test.
    pub fn doc_test_place(&self, name: &str) -> Option<(String, Arc<str>, Range<usize>)> {
        if let Some(code) = self.code(name) {
            return Some((code.path, code.text, code.fence));
        }
        let (path, line) = code::origin(name)?;
        let (path, text) = self.read(path)?;
        let before = text.split_inclusive('\n').take(line.checked_sub(1)?);
        let start: usize = before.map(str::len).sum();
        let end = start + text[start..].lines().next()?.len();
        Some((path, text, start..end))
    }

    fn code(&self, name: &str) -> Option<DocCode> {
        DocCode::find(name, &|path| self.read(path))
    }

    /// The selected doc tests of one library. `None` if rustdoc fails, or would run them as soon as list them.
    fn list_doc_tests(&self, rustdoc: &Launch) -> Result<Option<Vec<String>>> {
        // From this edition on, rustdoc compiles all tests as one program.
        if rustdoc.words.iter().any(|it| it == "--edition=2024") {
            return Ok(None);
        }
        let mut words = TestArguments::new(&self.selection.test_arguments).all();
        words.push("--list".to_owned());
        let listed = self.rustdoc(rustdoc, &words, 0, self.doc_sandbox())?;
        let names = libtest::listed(&listed.stdout).map(str::to_owned);
        Ok(listed.passed().then(|| names.collect()))
    }

    /// Runs the tests that `words` select, which are those `expected` if that is known.
    ///
    /// One that fails gets a second try, and is flaky if that passes.
    fn run_doc_tests(
        &self,
        rustdoc: &Launch,
        words: &[String],
        expected: Option<&[String]>,
    ) -> Result<DocTests> {
        if expected.is_some_and(<[_]>::is_empty) {
            return Ok(DocTests::default());
        }
        let tests = expected.map_or(UNLISTED, <[_]>::len);
        let finished = self.rustdoc(rustdoc, words, tests, self.doc_sandbox())?;
        let mut docs = DocTests::read(&finished, root_of(rustdoc), expected);
        let mut retry = |sandbox| -> Result<Vec<String>> {
            if !docs.errors.is_empty() || !(1..=MOST_RETRIED).contains(&docs.failed.len()) {
                return Ok(Vec::new());
            }
            let words = [
                filters_for(&docs.failed),
                TestArguments::new(words).options(),
            ]
            .concat();
            let again = self.rustdoc(rustdoc, &words, MOST_RETRIED, sandbox)?;
            let passed = results::named(&again.stdout, "ok").collect_vec();
            let has_passed = |name: &mut String| passed.contains(&name.as_str());
            Ok(docs.failed.extract_if(.., has_passed).collect())
        };
        let flaky = retry(self.doc_sandbox())?;
        // Only the user's own code gets the rights that it has under `cargo test`.
        let may_widen = finished.stdout.contains("ermission") && self.scratch.texts().is_empty();
        let wider = may_widen.then(|| retry(self.doc_sandbox().all_but(&self.workspace.root)));
        (docs.unconfinable, docs.flaky) = (wider.transpose()?.unwrap_or_default(), flaky);
        Ok(docs)
    }

    /// Whether the library's root or the user's flags may give its doc tests attributes of their own.
    fn has_doc_test_settings(&self, rustdoc: &Launch) -> bool {
        let (_, source) = self.read(root_of(rustdoc)).unwrap_or_default();
        let text = source.split_whitespace().join("");
        let mut words = rustdoc.words.iter().map(|it| it.to_string_lossy());
        text.contains("test(attr(")
            || text.contains("test(no_crate_inject")
            || words.any(|it| it.starts_with("-D") || it.starts_with("--deny"))
    }

    /// Starts rustdoc as cargo would, with `words` for its harness, and with time for so many `tests`.
    fn rustdoc(
        &self,
        launch: &Launch,
        words: &[String],
        tests: usize,
        sandbox: Sandbox,
    ) -> Result<Finished> {
        let mut command = launch.command();
        command.args(words.iter().flat_map(|it| ["--test-args", it]));
        let time = self.settings.doc_test_time() + TIME_FOR_EACH * tests as u32;
        let finished = sandbox.confine(|| process::capture(command, Limits::within(time)))?;
        self.count_compiler_run(finished.time);
        log::debug!("rustdoc took {:.2?}", finished.time);
        Ok(finished)
    }

    /// A doc test may start cargo, which takes its locks in its home.
    fn doc_sandbox(&self) -> Sandbox {
        self.sandbox(true).with(workspace::cargo_home())
    }
}

/// The file at which the library starts whose doc tests `rustdoc` runs.
fn root_of(rustdoc: &Launch) -> &str {
    rustdoc.value_of("--test").unwrap_or_default()
}

/// Rustdoc splits a filter at its spaces, so each is only the end of a name: `12)`.
fn filters_for(names: &[impl AsRef<str>]) -> Vec<String> {
    let origins = names.iter().filter_map(|it| code::origin(it.as_ref()));
    origins.map(|(_, line)| format!("{line})")).collect()
}
