//! One run at a time in a workspace.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use repair_model::error::{IoContext, Result};

use crate::interrupt;

/// The sole right to a workspace's output folder. It ends with the process, however that ends.
#[derive(Debug)]
pub struct WorkspaceLock {
    _lock: File,
    /// Names the scratch folder of the run that held it last.
    note: PathBuf,
}

impl WorkspaceLock {
    /// Takes the lock on the folder `output`. While another run has it, calls `on_wait` and waits.
    pub fn take(output: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        fs::create_dir_all(output).during("create", output)?;
        let path = output.join(".lock");
        let lock = File::create(&path).during("create", &path)?;
        let mut on_wait = Some(on_wait);
        // A blocking call would not return for Ctrl-C.
        while let Err(error) = lock.try_lock() {
            if let TryLockError::Error(error) = error {
                return Err(error).during("lock", &path);
            }
            on_wait.take().into_iter().for_each(|it| it());
            interrupt::check()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Self {
            _lock: lock,
            note: output.join(".scratch"),
        })
    }

    /// A new temporary folder. If the last run was killed, the one that it left is removed.
    ///
    /// It has that run's name if it can, since cargo builds vendored crates anew when their path changes.
    pub fn scratch_folder(&self) -> Result<tempfile::TempDir> {
        const PREFIX: &str = "cargo-repair-";

        let temporary = std::env::temp_dir();
        let last = fs::read_to_string(&self.note).unwrap_or_default();
        let letters = last.strip_prefix(PREFIX).unwrap_or_default();
        if !letters.is_empty() && letters.chars().all(char::is_alphanumeric) {
            let _ = fs::remove_dir_all(temporary.join(&last));
            // This fails if someone else has taken the name.
            let mut builder = tempfile::Builder::new();
            if let Ok(folder) = builder.prefix(&last).rand_bytes(0).tempdir() {
                return Ok(folder);
            }
        }
        let folder = tempfile::TempDir::with_prefix(PREFIX).during("write to", &temporary)?;
        let name = folder.path().file_name().unwrap_or_default();
        fs::write(&self.note, name.as_encoded_bytes()).during("write", &self.note)?;
        Ok(folder)
    }
}
