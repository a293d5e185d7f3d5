//! Compiles doc tests as one binary of stand-ins, which is far quicker than rustdoc.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::error::Result;

use super::code::DocCode;
use super::{DocTests, StandIns, results};
use crate::cargo::helper;
use crate::cargo::launch::Launch;
use crate::process::{self, Limits};
use crate::workspace::additions::Addition;
use crate::{Lab, LibraryTarget, Mode, locked};

/// Errors of names hide those of types, and these hide those of borrows.
const MOST_BUILDS: usize = 4;

/// Doc tests by name, each with its code.
pub(super) type WithCode = Vec<(String, DocCode)>;

impl Lab<'_> {
    /// Adds to the suite, and builds, a stand-in for each of `docs` that fails and can have one.
    pub fn add_stand_ins(&self, docs: &DocTests) -> Result<Vec<StandIns>> {
        let by_root = docs.failed.iter().into_group_map_by(|&it| &docs.roots[it]);
        let mut added = Vec::new();
        for (root, names) in BTreeMap::from_iter(by_root) {
            let with_code = |name: &String| Some((name.clone(), self.code(name)?));
            let tests = names.into_iter().filter_map(with_code).collect_vec();
            if let Some(library) = self.library_at(root).filter(|_| !tests.is_empty()) {
                let (stand_ins, _) =
                    self.build_stand_ins(&library, Addition::Test, tests, &Texts::new())?;
                added.push(stand_ins);
            }
        }
        Ok(added)
    }

    /// Those of `tests` whose stand-ins pass on the last build.
    pub(super) fn screen(&self, library: &LibraryTarget, tests: WithCode) -> Result<Vec<String>> {
        match self.build_stand_ins(library, Addition::Screen, tests, &self.scratch.texts())? {
            (stand_ins, Some(launch)) => self.run_screen(&stand_ins, &launch),
            (_, None) => Ok(Vec::new()),
        }
    }

    /// The doc tests whose `stand_ins` pass in the binary of `launch`.
    pub(super) fn run_screen(&self, stand_ins: &StandIns, launch: &Launch) -> Result<Vec<String>> {
        let mut command = launch.command();
        // Doc tests have a process each, so they need not be able to run side by side in one.
        command.arg("--test-threads=1");
        let limits = Limits::within(self.settings.budget / 4);
        let sandbox = self.doc_sandbox();
        let ran = sandbox.confine(|| process::capture(command, limits))?;
        let ran: HashSet<_> = results::named(&ran.stdout, "ok").collect();
        let passing = stand_ins.tests.iter().filter(|it| ran.contains(&*it.name));
        Ok(passing.map(|it| it.doc_test.clone()).collect())
    }

    /// Gives `library` a target of `kind` with the stand-ins of `tests`, less those that are known not to compile.
    pub(super) fn write_stand_ins(
        &self,
        library: &LibraryTarget,
        kind: Addition,
        tests: &mut WithCode,
    ) -> Result<StandIns> {
        let name = target_name(library, kind);
        let misfits = locked(&self.misfits);
        tests.retain(|(_, code)| !misfits.contains(&code.code().join("\n")));
        let stand_ins = StandIns::write(library, library.added_path(&name), tests);
        self.add_target(library, kind, &name, &stand_ins.source)?;
        Ok(stand_ins)
    }

    /// Builds stand-ins for as many of `tests` as will compile. Only a screen has its launch given.
    fn build_stand_ins(
        &self,
        library: &LibraryTarget,
        kind: Addition,
        mut tests: WithCode,
        texts: &Texts,
    ) -> Result<(StandIns, Option<Launch>)> {
        let name = target_name(library, kind);
        for round in 1.. {
            tests.retain(|_| round <= MOST_BUILDS);
            let stand_ins = self.write_stand_ins(library, kind, &mut tests)?;
            let mut built = self.build_with(texts, Mode::Plain, [kind.flag(&name)])?;
            let errors = built.all_errors().cloned().collect_vec();
            if errors.is_empty() || tests.is_empty() {
                return Ok((stand_ins, built.sides.remove(&name).and_then(Result::ok)));
            }
            let blamed = stand_ins.blamed(&errors);
            let refused =
                (tests.iter()).filter(|(name, _)| blamed.is_empty() || blamed.contains(name));
            locked(&self.misfits).extend(refused.map(|(_, code)| code.code().join("\n")));
        }
        unreachable!("no test is left after the last round")
    }
}

/// The name of the target of `kind` that holds stand-ins for the doc tests of `library`.
pub(super) fn target_name(library: &LibraryTarget, kind: Addition) -> String {
    let prefix = match kind {
        Addition::Test => helper::PROBE_CRATE,
        _ => helper::SIDE,
    };
    format!("{prefix}_docs_{}", library.name).to_lowercase()
}
