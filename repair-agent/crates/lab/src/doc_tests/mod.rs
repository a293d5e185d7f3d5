//! Runs doc tests. Each is a program of its own to compile, so those that cannot matter are left out.

mod code;
mod results;
mod stand_ins;

pub use results::DocTests;
pub use stand_ins::StandIns;

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_syntax::source::expr;

use self::code::DocCode;
use crate::cargo::helper;
use crate::process::{self, Finished, Limits};
use crate::workspace::additions::Addition;
use crate::{Lab, LibraryTarget, Mode};

/// More doc tests than this are run sooner as one binary of stand-ins than one by one.
const MANY: usize = 24;
/// Errors of names hide those of types, and these hide those of borrows.
const MOST_BUILDS: usize = 4;

impl Lab<'_> {
    /// Runs the doc tests of the last plain build, if the user's selection includes them.
    pub fn doc_tests(&self, time: Duration) -> Result<DocTests> {
        self.doc_tests_with(None, &[], time)
    }

    /// The same, for the user's own source.
    pub fn original_doc_tests(&self, time: Duration) -> Result<DocTests> {
        self.scratch.lay_out(&Texts::new())?;
        self.doc_tests(time)
    }

    /// The same as `doc_tests`, but where there are `names`, only the tests that mention one of them.
    ///
    /// Tests of the same items as `suspects` are left to rustdoc, however many others there are.
    pub fn doc_tests_with(
        &self,
        names: Option<&HashSet<&str>>,
        suspects: &[String],
        time: Duration,
    ) -> Result<DocTests> {
        let mut targets = self.workspace.selected().flat_map(|it| &it.targets);
        if !targets.any(|target| target.doctest) || !self.target_flags().is_empty() {
            return Ok(DocTests::default());
        }
        let filters = &self.selection.filters;
        if !filters.is_empty() || (names.is_none() && !self.has_many_doc_tests()) {
            return self.run_doc_tests(filters, time);
        }
        let listed = self.rustdoc(&["--list".to_owned()], time)?;
        if !listed.passed() {
            return self.run_doc_tests(&[], time);
        }
        let mut chosen = (listed.stdout.lines())
            .filter_map(|it| it.strip_suffix(": test"))
            .filter(|test| names.is_none_or(|names| may_mention(self.code(test), names)))
            .collect_vec();
        let mut passed = Vec::new();
        if chosen.len() > MANY {
            let is_suspect = |name| {
                suspects
                    .iter()
                    .any(|suspect| DocTests::are_akin(suspect, name))
            };
            let others = chosen.iter().copied().filter(|it| !is_suspect(it));
            passed = self.screen(&others.collect_vec(), time)?;
            chosen.retain(|name| !passed.iter().any(|test| test == name));
        }
        let mut docs = match &chosen[..] {
            [] => DocTests::default(),
            chosen => self.run_doc_tests(&filters_for(chosen), time)?,
        };
        docs.passed += passed.len();
        Ok(docs)
    }

    /// Adds to the suite, and builds, a stand-in for each of the doc tests `names` that can have one.
    pub fn add_stand_ins(&self, names: &[String]) -> Result<Vec<StandIns>> {
        let names = names.iter().map(String::as_str).collect_vec();
        let build =
            |(library, tests)| self.build_stand_ins(&library, Addition::Test, tests, &Texts::new());
        self.by_library(&names).into_iter().map(build).collect()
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

    /// A test that fails gets a second try, and is flaky if that passes.
    fn run_doc_tests(&self, filters: &[String], time: Duration) -> Result<DocTests> {
        let mut docs = DocTests::read(&self.rustdoc(filters, time)?);
        if !docs.cut_short && (1..=MANY).contains(&docs.failed.len()) {
            let again = self.rustdoc(&filters_for(&docs.failed), time)?;
            let passed = results::named(&again.stdout, "ok").collect_vec();
            let flaky = docs
                .failed
                .extract_if(.., |it| passed.contains(&it.as_str()));
            docs.flaky.extend(flaky);
        }
        Ok(docs)
    }

    /// A guess from the fences in the libraries' sources, which saves asking rustdoc for a list.
    fn has_many_doc_tests(&self) -> bool {
        let libraries = self.libraries();
        let files =
            (libraries.iter()).flat_map(|it| self.workspace.neighbours(&it.manifest_path()));
        let texts = files.filter_map(|it| self.workspace.read(&it).ok());
        texts.map(|it| it.matches("```").count()).sum::<usize>() > 2 * MANY
    }

    /// Those of the doc tests `names` whose stand-ins pass.
    fn screen(&self, names: &[&str], time: Duration) -> Result<Vec<String>> {
        let (texts, mut passed) = (self.scratch.texts(), Vec::new());
        for (library, tests) in self.by_library(names) {
            let built = self.build_stand_ins(&library, Addition::Screen, tests, &texts)?;
            let mut command = self.cargo_test(Mode::Plain)?;
            command.arg(Addition::Screen.flag(&stand_ins_name(&library, Addition::Screen)));
            let ran = self.confined(command, time)?;
            let ran: HashSet<_> = results::named(&ran.stdout, "ok").collect();
            let passing = built.tests.into_iter().filter(|it| ran.contains(&*it.name));
            passed.extend(passing.map(|it| it.doc_test));
        }
        Ok(passed)
    }

    /// The doc tests `names` whose code can be found, with that code.
    fn by_library(&self, names: &[&str]) -> Vec<(LibraryTarget, Vec<(String, DocCode)>)> {
        let package_id = |path: &str| Some(&self.workspace.package_of(path)?.id);
        let tests_of = |library: LibraryTarget| {
            let package = package_id(&library.manifest_path());
            let is_own = |name: &&&str| {
                let (path, _) = code::origin(name).unwrap_or_default();
                package_id(path) == package
            };
            let own = names.iter().filter(is_own);
            let tests = own.filter_map(|&name| Some((name.to_owned(), self.code(name)?)));
            let tests = tests.collect_vec();
            (!tests.is_empty()).then_some((library, tests))
        };
        self.libraries().into_iter().filter_map(tests_of).collect()
    }

    /// Builds stand-ins for as many of `tests` as will compile.
    fn build_stand_ins(
        &self,
        library: &LibraryTarget,
        kind: Addition,
        mut tests: Vec<(String, DocCode)>,
        texts: &Texts,
    ) -> Result<StandIns> {
        let name = stand_ins_name(library, kind);
        let path = format!("{}{name}.rs", library.folder);
        let mut misfits = self.misfits.lock().expect("no holder of the lock panics");
        for round in 1.. {
            tests.retain(|(_, code)| {
                round <= MOST_BUILDS && !misfits.contains(&code.code().join("\n"))
            });
            let stand_ins = StandIns::write(library, path.clone(), &tests);
            self.add_target(library, kind, &name, &stand_ins.source)?;
            let (errors, _) = self.build_with(texts, Mode::Plain, [kind.flag(&name)])?;
            if errors.is_empty() || tests.is_empty() {
                return Ok(stand_ins);
            }
            let blamed = stand_ins.blamed(&errors);
            let refused =
                (tests.iter()).filter(|(name, _)| blamed.is_empty() || blamed.contains(name));
            misfits.extend(refused.map(|(_, code)| code.code().join("\n")));
        }
        unreachable!("no test is left after the last round")
    }

    fn rustdoc(&self, arguments: &[String], time: Duration) -> Result<Finished> {
        let mut command = self.cargo_test(Mode::Plain)?;
        command
            .args(["--doc", "--no-fail-fast", "--"])
            .args(arguments);
        let finished = self.confined(command, time)?;
        log::debug!("rustdoc took {:.2?}", finished.time);
        Ok(finished)
    }

    fn confined(&self, cargo: Command, time: Duration) -> Result<Finished> {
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
            .confine(|| process::capture(cargo, limits))
    }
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
