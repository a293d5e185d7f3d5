//! Where code is built and run: a scratch copy of the workspace, with a target folder of its own.
//!
//! Only this module starts processes. It knows nothing of faults or candidates, and it never writes
//! to the user's sources or build.

mod cargo;
mod diagnostics;
mod helper;
mod libtest;
mod platform;
mod process;
mod scratch;
mod sources;
mod suite;
mod workspace;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

pub use cargo::{Mode, Texts};
pub use diagnostics::Diagnostic;
pub use helper::act_as_helper;
pub use libtest::{DocTests, Panic, panics};
pub use process::{Ending, Finished, Limits, catch_interrupts};
pub use suite::{Suite, Target, TestId};
pub use workspace::Workspace;

use crate::error::{IoContext, Result};
use crate::options::Selection;
use scratch::Scratch;

/// A scratch copy of one workspace, for the length of one run.
#[derive(Debug)]
pub struct Lab<'a> {
    workspace: &'a Workspace,
    selection: &'a Selection,
    scratch: Scratch,
    /// Kept between runs, so that dependencies are built once.
    target: PathBuf,
    builds: AtomicUsize,
    _lock: File,
}

impl<'a> Lab<'a> {
    /// Copies the workspace. While another run works on it, calls `on_wait` and waits.
    pub fn open(
        workspace: &'a Workspace,
        selection: &'a Selection,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        fs::create_dir_all(&workspace.output).during("create", &workspace.output)?;
        let path = workspace.output.join(".lock");
        let lock = File::create(&path).during("create", &path)?;
        if lock.try_lock().is_err() {
            on_wait();
            lock.lock().during("lock", &path)?;
        }
        let target = workspace.output.join("build");
        if !target.exists() {
            scratch::seed_target(workspace, &target)?;
        }
        let scratch = Scratch::copy(workspace)?;
        Ok(Self {
            workspace,
            selection,
            scratch,
            target,
            builds: AtomicUsize::new(0),
            _lock: lock,
        })
    }

    /// A folder that is removed when the run ends.
    pub fn temporary(&self) -> &Path {
        self.scratch.temporary()
    }

    /// How often cargo has been asked to build.
    pub fn builds(&self) -> usize {
        self.builds.load(Ordering::Relaxed)
    }
}
