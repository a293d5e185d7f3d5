//! Runs the doc tests that a fix can reach. Their stand-ins are built with its other tests.

use std::collections::HashSet;

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_syntax::source::expr;

use super::code::DocCode;
use super::screen::{self, WithCode};
use super::{DocTests, StandIns, filters_for, root_of};
use crate::cargo::Built;
use crate::cargo::launch::Launch;
use crate::suite::libtest::TestArguments;
use crate::workspace::additions::Addition;
use crate::{Lab, LibraryTarget, Suite};

/// The doc tests of one library that a fix has to meet.
pub(crate) struct Rerun<'a> {
    rustdoc: &'a Launch,
    /// Their names on the user's source; `None` for all, if rustdoc has not listed them.
    chosen: Option<Vec<&'a String>>,
    /// Those that stand-ins may answer for.
    screen: Option<(LibraryTarget, WithCode)>,
}

/// A build of a fix, with the stand-ins for each of its reruns.
pub(crate) struct RerunBuild {
    built: Built,
    stand_ins: Vec<Option<StandIns>>,
}

impl Lab<'_> {
    /// Chooses among the `original` doc tests those that mention one of `names`, or else all.
    ///
    /// Those of the same items as `suspects` are left to rustdoc.
    pub(crate) fn plan_reruns<'a>(
        &self,
        suite: &'a Suite,
        original: &'a DocTests,
        names: Option<&HashSet<&str>>,
        suspects: &[String],
    ) -> Vec<Rerun<'a>> {
        let plan = |rustdoc| {
            let listed = original.listings.get(root_of(rustdoc));
            let chosen = (listed.into_iter().flatten())
                .filter(|(_, code)| names.is_none_or(|names| may_mention(code.as_ref(), names)));
            let is_suspect = |name| suspects.iter().any(|it| DocTests::are_akin(it, name));
            let others = chosen.clone().filter(|(name, _)| !is_suspect(name));
            // Stand-ins know nothing of a crate's lints for doc tests, which no fix to a body can set off.
            let may_screen = names.is_some() || !self.has_doc_test_settings(rustdoc);
            Rerun {
                rustdoc,
                screen: self.screenable(rustdoc, others.filter(|_| may_screen)),
                chosen: listed.map(|_| chosen.map(|(name, _)| name).collect()),
            }
        };
        suite.rustdocs.iter().map(plan).collect()
    }

    /// Builds all that `cargo test` would with `texts` in place, and the stand-ins of `reruns`. `None` if that fails.
    pub(crate) fn build_with_reruns(
        &self,
        texts: &Texts,
        reruns: &[Rerun<'_>],
    ) -> Result<Option<RerunBuild>> {
        let write = |kind| -> Result<Vec<_>> {
            let write = |(library, tests): &(LibraryTarget, WithCode)| {
                self.write_stand_ins(library, kind, &mut tests.clone())
            };
            let screens = reruns.iter().map(|it| it.screen.as_ref().map(write));
            screens.map(Option::transpose).collect()
        };
        let stand_ins = write(Addition::JoinedScreen)?;
        let built = self.build_selected(texts);
        write(Addition::Screen)?;
        Ok(Some(RerunBuild {
            built: built?,
            stand_ins,
        })
        .filter(|it| it.built.errors.is_empty()))
    }

    /// How the tests of `reruns` fare on `build`, which is the last.
    pub(crate) fn rerun(&self, reruns: &[Rerun<'_>], build: &RerunBuild) -> Result<DocTests> {
        let run = |(rerun, stand_ins): (&Rerun<'_>, &Option<StandIns>)| {
            let mut passed = Vec::new();
            if let Some(((library, tests), stand_ins)) =
                rerun.screen.as_ref().zip(stand_ins.as_ref())
            {
                let name = screen::target_name(library, Addition::Screen);
                passed = match build.built.sides.get(&name) {
                    Some(Ok(launch)) => self.run_screen(stand_ins, launch)?,
                    _ => self.screen(library, tests.clone())?,
                };
            }
            self.leave_to_rustdoc(rerun, passed)
        };
        reruns.iter().zip(&build.stand_ins).map(run).sum()
    }

    /// Has rustdoc run the tests of `rerun` that have not `passed` as stand-ins.
    fn leave_to_rustdoc(&self, rerun: &Rerun<'_>, mut passed: Vec<String>) -> Result<DocTests> {
        let arguments = TestArguments::new(&self.selection.test_arguments);
        let Some(chosen) = &rerun.chosen else {
            return self.run_doc_tests(rerun.rustdoc, &arguments.all(), None);
        };
        let open = chosen
            .iter()
            .filter(|it| !passed.contains(it))
            .collect_vec();
        // The fix may have moved the lines by which they are named.
        let is_open = |name: &String| open.iter().any(|it| DocTests::are_akin(it, name));
        let mut due = Vec::new();
        if !open.is_empty() {
            let Some(listed) = self.list_doc_tests(rerun.rustdoc)? else {
                return self.run_doc_tests(rerun.rustdoc, &arguments.all(), None);
            };
            due.extend(listed.into_iter().filter(is_open));
            passed.retain(|it| !is_open(it));
        }
        let words = [arguments.options(), filters_for(&due)].concat();
        let mut docs = self.run_doc_tests(rerun.rustdoc, &words, Some(&due))?;
        docs.passed += passed.len();
        Ok(docs)
    }
}

/// Whether a test mentions one of `names`, or has `code` that cannot be read in full.
fn may_mention(code: Option<&DocCode>, names: &HashSet<&str>) -> bool {
    code.is_none_or(|code| {
        let mut words = code.code().flat_map(expr::words);
        words.any(|word| names.contains(word) || word.starts_with("include"))
    })
}

#[test]
fn a_test_is_left_out_only_if_its_code_is_there_to_read() {
    let text = "/// ```\n/// set.push(1);\n/// ```\n/// Like `pop`.\n/// ```\n/// set.pop();\n/// ```\n#[doc = made!()]";
    let names = HashSet::from(["pop"]);
    let is_chosen = |line| may_mention(DocCode::of(text, line).as_ref(), &names);
    assert_eq!([1, 5, 8].map(is_chosen), [false, true, true]);
}
