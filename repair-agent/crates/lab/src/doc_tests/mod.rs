//! Runs doc tests. Each is a program of its own to compile, so those that cannot matter are left out.

mod code;
mod results;
mod stand_ins;

pub use results::DocTests;
pub use stand_ins::StandIns;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_syntax::source::expr;

use self::code::DocCode;
use crate::cargo::launch::Launch;
use crate::cargo::{Built, helper};
use crate::process::{self, Finished, Limits};
use crate::suite::libtest::{self, TestArguments};
use crate::workspace::additions::Addition;
use crate::{Lab, LibraryTarget, Mode, Sandbox, Suite, locked, workspace};

/// More doc tests than this are run sooner as one binary of stand-ins than one by one.
const MANY: usize = 8;
/// How much longer rustdoc may take for each test.
const TIME_FOR_EACH: Duration = Duration::from_secs(1);
/// How many tests there is time for, where their number is not known.
const UNLISTED: usize = 60;
/// Errors of names hide those of types, and these hide those of borrows.
const MOST_BUILDS: usize = 4;

impl Lab<'_> {
    /// Has rustdoc run all doc tests of `suite` on the last plain build.
    pub fn doc_tests(&self, suite: &Suite) -> Result<DocTests> {
        let words = TestArguments::new(&self.selection.test_arguments).all();
        let run = |it| self.run_doc_tests(it, &words, self.list_doc_tests(it)?.as_deref());
        suite.rustdocs.iter().map(run).sum()
    }

    /// The same, but sooner: where there are many, stand-ins answer for those that pass.
    ///
    /// With `names`, only the tests that mention one of them run. Those of the same items as `suspects`
    /// are always left to rustdoc.
    pub fn screened_doc_tests(
        &self,
        suite: &Suite,
        names: Option<&HashSet<&str>>,
        suspects: &[String],
    ) -> Result<DocTests> {
        let arguments = TestArguments::new(&self.selection.test_arguments);
        let run = |rustdoc: &Launch| {
            let Some(mut chosen) = self.list_doc_tests(rustdoc)? else {
                return self.run_doc_tests(rustdoc, &arguments.all(), None);
            };
            chosen.retain(|test| names.is_none_or(|names| may_mention(self.code(test), names)));
            let mut passed = Vec::new();
            // Stand-ins know nothing of a crate's lints for doc tests, which no fix to a body can set off.
            if chosen.len() > MANY
                && arguments.ignored.is_none()
                && (names.is_some() || !self.has_doc_test_settings(rustdoc))
            {
                let mut others = chosen.iter().map(String::as_str).collect_vec();
                others.retain(|test| !suspects.iter().any(|other| DocTests::are_akin(other, test)));
                passed = self.screen(root_of(rustdoc), &others)?;
                chosen.retain(|test| !passed.contains(test));
            }
            let words = [arguments.options(), filters_for(&chosen)].concat();
            let mut docs = self.run_doc_tests(rustdoc, &words, Some(&chosen))?;
            docs.passed += passed.len();
            docs.is_screened = !passed.is_empty();
            Ok(docs)
        };
        suite.rustdocs.iter().map(run).sum()
    }

    /// Adds to the suite, and builds, a stand-in for each of `docs` that fails and can have one.
    pub fn add_stand_ins(&self, docs: &DocTests) -> Result<Vec<StandIns>> {
        let failed = docs.failed.iter().map(String::as_str);
        let by_root = failed.into_group_map_by(|&it| &docs.roots[it]);
        let mut added = Vec::new();
        for (root, names) in BTreeMap::from_iter(by_root) {
            if let Some((library, tests)) = self.with_code(root, &names) {
                let (stand_ins, _) =
                    self.build_stand_ins(&library, Addition::Test, tests, &Texts::new())?;
                added.push(stand_ins);
            }
        }
        Ok(added)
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
            if !docs.errors.is_empty() || !(1..=MANY).contains(&docs.failed.len()) {
                return Ok(Vec::new());
            }
            let words = [
                filters_for(&docs.failed),
                TestArguments::new(words).options(),
            ]
            .concat();
            let again = self.rustdoc(rustdoc, &words, MANY, sandbox)?;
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

    /// Those of the doc tests `names` whose stand-ins pass.
    fn screen(&self, root: &str, names: &[&str]) -> Result<Vec<String>> {
        let (texts, mut passed) = (self.scratch.texts(), Vec::new());
        if let Some((library, mut tests)) = self.with_code(root, names) {
            tests.retain(|(_, code)| !code.has_crate_attributes());
            let (stand_ins, built) =
                self.build_stand_ins(&library, Addition::Screen, tests, &texts)?;
            for (_, launch) in built.binaries.iter().take(1) {
                let mut command = launch.command();
                // Doc tests have a process each, so they need not be able to run side by side in one.
                command.arg("--test-threads=1");
                let limits = Limits::within(self.settings.budget / 4);
                let ran = self
                    .doc_sandbox()
                    .confine(|| process::capture(command, limits))?;
                let ran: HashSet<_> = results::named(&ran.stdout, "ok").collect();
                let passing = stand_ins.tests.iter().filter(|it| ran.contains(&*it.name));
                passed.extend(passing.map(|it| it.doc_test.clone()));
            }
        }
        Ok(passed)
    }

    /// The library that starts at `root`, and those of its doc tests `names` whose code can be found, with that code.
    fn with_code(
        &self,
        root: &str,
        names: &[&str],
    ) -> Option<(LibraryTarget, Vec<(String, DocCode)>)> {
        let with_code = |&name: &&str| Some((name.to_owned(), self.code(name)?));
        let tests = names.iter().filter_map(with_code);
        Some((self.library_at(root)?, tests.collect_vec())).filter(|(_, it)| !it.is_empty())
    }

    /// Builds stand-ins for as many of `tests` as will compile.
    fn build_stand_ins(
        &self,
        library: &LibraryTarget,
        kind: Addition,
        mut tests: Vec<(String, DocCode)>,
        texts: &Texts,
    ) -> Result<(StandIns, Built)> {
        let name = stand_ins_name(library, kind);
        let path = library.added_path(&name);
        let mut misfits = locked(&self.misfits);
        for round in 1.. {
            tests.retain(|(_, code)| {
                round <= MOST_BUILDS && !misfits.contains(&code.code().join("\n"))
            });
            let stand_ins = StandIns::write(library, path.clone(), &tests);
            self.add_target(library, kind, &name, &stand_ins.source)?;
            let built = self.build_with(texts, Mode::Plain, [kind.flag(&name)])?;
            if built.errors.is_empty() || tests.is_empty() {
                return Ok((stand_ins, built));
            }
            let blamed = stand_ins.blamed(&built.errors);
            let refused =
                (tests.iter()).filter(|(name, _)| blamed.is_empty() || blamed.contains(name));
            misfits.extend(refused.map(|(_, code)| code.code().join("\n")));
        }
        unreachable!("no test is left after the last round")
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

fn stand_ins_name(library: &LibraryTarget, kind: Addition) -> String {
    format!("{}_docs_{kind:?}_{}", helper::PROBE_CRATE, library.name).to_lowercase()
}

/// Whether a test mentions one of `names`, or has `code` that cannot be read in full.
fn may_mention(code: Option<DocCode>, names: &HashSet<&str>) -> bool {
    code.is_none_or(|code| {
        let mut words = code.code().flat_map(expr::words);
        words.any(|word| names.contains(word) || word.starts_with("include"))
    })
}

/// Rustdoc splits a filter at its spaces, so each is only the end of a name: `12)`.
fn filters_for(names: &[impl AsRef<str>]) -> Vec<String> {
    let origins = names.iter().filter_map(|it| code::origin(it.as_ref()));
    origins.map(|(_, line)| format!("{line})")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_left_out_only_if_its_code_is_there_to_read() {
        let text = "/// ```\n/// set.push(1);\n/// ```\n/// Like `pop`.\n/// ```\n/// set.pop();\n/// ```\n#[doc = made!()]";
        let is_chosen = |line| may_mention(DocCode::of(text, line), &HashSet::from(["pop"]));
        assert_eq!([1, 5, 8].map(is_chosen), [false, true, true]);
    }
}
