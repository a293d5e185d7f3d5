//! Where code is built and run: a scratch copy of the workspace, with a target folder of its own.
//!
//! Only this crate starts processes. It knows no strategy and no ranking, and it never writes to the
//! user's sources or build.
//!
//! This crate is an implementation detail of `cargo repair`. Any release may change its API.

mod browser;
mod cargo;
mod doc_tests;
pub mod explore;
mod git;
pub mod interrupt;
mod nextest;
pub mod observe;
mod process;
mod proposer;
mod rustfmt;
mod suite;
pub mod validate;
mod workspace;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use repair_model::compiler::{Diagnostic, must_build};
use repair_model::error::{IoContext, Result};
use repair_model::findings::{Event, Events};
use repair_model::options::{Selection, Settings};
use repair_syntax::patterns::PatternSet;

use crate::cargo::config::CargoConfig;
use crate::cargo::probe_crate::ProbeCrate;
use crate::nextest::Chosen;
use crate::process::sandbox::Sandbox;
use crate::process::{platform, reaper};
use crate::workspace::lock::WorkspaceLock;
use crate::workspace::scratch::Scratch;

pub use browser::open_in_browser;
pub use cargo::Mode;
pub use cargo::helper::act_as_helper;
pub use doc_tests::{DocTests, StandIns};
pub use git::{Repository, Revision};
pub use process::{Ending, Finished, Limits};
pub use suite::{Suite, Target};
pub use workspace::Workspace;
pub use workspace::additions::LibraryTarget;
pub use workspace::scratch::Stamps;

/// A scratch copy of one workspace, for the length of one run.
pub struct Lab<'a> {
    /// What is copied.
    pub workspace: &'a Workspace,
    /// How the run searches.
    pub settings: &'a Settings,
    /// The built-in panic patterns, and the workspace's.
    pub patterns: PatternSet,
    /// Hears of progress.
    pub events: Events<'a>,
    /// What is built and tested.
    pub selection: &'a Selection,
    scratch: Scratch,
    config: CargoConfig,
    probe: ProbeCrate,
    /// Kept between runs, so that dependencies are built once.
    target: PathBuf,
    builds: AtomicUsize,
    /// Whether a lint has objected to woven code.
    caps_lints: AtomicBool,
    /// The files of the tests that were added to the copy.
    added_tests: Mutex<BTreeSet<String>>,
    /// The code of the doc tests that do not compile as stand-ins.
    misfits: Mutex<HashSet<String>>,
    /// The tests that the user's filtersets choose.
    chosen: Option<Chosen>,
    _lock: WorkspaceLock,
}

impl<'a> Lab<'a> {
    /// Copies the workspace. While another run works on it, waits.
    pub fn open(
        workspace: &'a Workspace,
        selection: &'a Selection,
        settings: &'a Settings,
        events: Events<'a>,
    ) -> Result<Self> {
        interrupt::catch()?;
        let patterns = workspace.patterns(settings)?;
        let chosen = Chosen::ask(workspace, selection, events)?;
        let waiting = Event::Stage("Waiting", "for another run in this workspace".into());
        let lock = WorkspaceLock::take(&workspace.output, || events(waiting))?;
        let target = workspace.output.join("build");
        fs::create_dir_all(&target).during("create", &target)?;
        reaper::start(&cargo::own_path()?)?;
        let scratch = Scratch::copy(workspace, lock.scratch_folder()?, &target)?;
        let config = CargoConfig::load(&scratch.working_folder, selection)?;
        let probe = ProbeCrate::locate(&config.rustc, &target)?;
        let lab = Self {
            chosen,
            config,
            workspace,
            settings,
            patterns,
            events,
            selection,
            scratch,
            probe,
            target,
            builds: AtomicUsize::new(0),
            caps_lints: AtomicBool::new(false),
            added_tests: Mutex::default(),
            misfits: Mutex::default(),
            _lock: lock,
        };
        lab.seed_target()?;
        Ok(lab)
    }

    /// Says that a stage begins: a `verb` such as "Building", and what it works on.
    pub fn announce(&self, verb: &'static str, subject: impl Into<String>) {
        (self.events)(Event::Stage(verb, subject.into()));
    }

    /// Does `build`, which must succeed, and compiles the probe crate meanwhile.
    pub fn first_build(&self, build: impl FnOnce() -> Result<Vec<Diagnostic>>) -> Result<()> {
        self.announce("Building", "in a scratch copy");
        std::thread::scope(|scope| {
            let probe = scope.spawn(|| self.probe.install(&self.config, self.temporary()));
            let errors = build();
            let installed = probe.join().expect("installing the probe does not panic");
            // Where a platform is not installed, cargo says so best.
            must_build(&errors?).and(installed)
        })
    }

    /// Makes the copy as it was at first, for another run. Its builds stay.
    pub fn reset(&self) -> Result<()> {
        locked(&self.added_tests).clear();
        self.builds.store(0, Ordering::Relaxed);
        self.scratch.restore()
    }

    /// Whether the user's files have changed since they were copied.
    pub fn is_outdated(&self) -> bool {
        self.scratch.is_outdated(self.workspace)
    }

    /// A folder that is removed when the run ends.
    pub fn temporary(&self) -> &Path {
        self.scratch.temporary()
    }

    /// How often cargo has been asked to build, or rustdoc started.
    pub fn builds(&self) -> usize {
        self.builds.load(Ordering::Relaxed)
    }

    fn count_compiler_run(&self, time: Duration) {
        self.builds.fetch_add(1, Ordering::Relaxed);
        (self.events)(Event::Compiled(time));
    }

    fn sandbox(&self, is_for_tests: bool) -> Sandbox {
        let own = [self.temporary().to_owned(), platform::DEVICES.into()];
        let shared = [std::env::temp_dir(), self.target.clone()];
        let shared = shared.into_iter().filter(|_| is_for_tests);
        Sandbox {
            writable: (!self.selection.no_sandbox).then(|| own.into_iter().chain(shared).collect()),
            has_tcp: is_for_tests,
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder of the lock panics")
}
