//! Where code is built and run: a scratch copy of the workspace, with a target folder of its own.
//!
//! Only this module starts processes. It knows nothing of faults or candidates, and it never writes
//! to the user's sources or build.

mod additions;
mod browser;
mod cargo;
mod diagnostics;
mod doc_code;
mod docs;
mod git;
mod helper;
pub mod interrupt;
mod libtest;
mod log;
mod lookup;
mod manifests;
mod platform;
mod probe_crate;
mod process;
mod sandbox;
mod scratch;
mod sources;
mod stand_ins;
mod suite;
mod turn;
mod workspace;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use additions::Library;
pub use browser::open_in_browser;
pub use cargo::{Mode, Texts};
pub use diagnostics::Diagnostic;
pub use git::{Commit, Repository};
pub use helper::act_as_helper;
pub use libtest::DocTests;
pub use log::{Logged, Panic, panics};
pub use lookup::toml_files;
pub use process::{Ending, Finished, Limits};
pub use stand_ins::StandIns;
pub use suite::{Suite, Target, TestId};

pub use workspace::Workspace;

use crate::error::Result;
use crate::options::Selection;
use probe_crate::ProbeCrate;
use sandbox::Sandbox;
use scratch::Scratch;
use turn::Turn;

/// A scratch copy of one workspace, for the length of one run.
#[derive(Debug)]
pub struct Lab<'a> {
    workspace: &'a Workspace,
    selection: &'a Selection,
    scratch: Scratch,
    probe: ProbeCrate,
    /// Kept between runs, so that dependencies are built once.
    target: PathBuf,
    builds: AtomicUsize,
    /// The files of the tests that were added to the copy.
    added_tests: Mutex<BTreeSet<String>>,
    /// The code of the doc tests that do not compile as stand-ins.
    misfits: Mutex<HashSet<String>>,
    _turn: Turn,
}

impl<'a> Lab<'a> {
    /// Copies the workspace. While another run works on it, calls `on_wait` and waits.
    pub fn open(
        workspace: &'a Workspace,
        selection: &'a Selection,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let turn = Turn::take(&workspace.output, on_wait)?;
        let target = workspace.output.join("build");
        if !target.exists() {
            scratch::seed_target(workspace, &target)?;
        }
        let scratch = Scratch::copy(workspace, turn.scratch_folder()?)?;
        let probe = ProbeCrate::locate(&target)?;
        Ok(Self {
            workspace,
            selection,
            scratch,
            probe,
            target,
            builds: AtomicUsize::new(0),
            added_tests: Mutex::default(),
            misfits: Mutex::default(),
            _turn: turn,
        })
    }

    /// Compiles the crate that generated code calls, unless an earlier run has.
    pub fn install_probe(&self) -> Result<()> {
        self.probe.install(self.temporary())
    }

    /// A folder that is removed when the run ends.
    pub fn temporary(&self) -> &Path {
        self.scratch.temporary()
    }

    /// How often cargo has been asked to build.
    pub fn builds(&self) -> usize {
        self.builds.load(Ordering::Relaxed)
    }

    fn sandbox(&self, is_for_tests: bool) -> Sandbox {
        let own = [self.temporary().to_owned(), platform::DEVICES.into()];
        let shared = [std::env::temp_dir(), self.target.clone()]
            .into_iter()
            .filter(|_| is_for_tests);
        Sandbox {
            writable: (!self.selection.no_sandbox).then(|| own.into_iter().chain(shared).collect()),
            has_tcp: is_for_tests,
        }
    }
}
