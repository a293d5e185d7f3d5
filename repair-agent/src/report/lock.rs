//! Keeps two commands from saving a record or applying fixes at the same moment.

use std::fs::{self, File};
use std::path::Path;

use repair_model::error::{IoContext, Result};

/// The sole right to the record in a folder, until it is dropped or the process ends.
///
/// It is not the lab's lock, which a run holds for minutes: `apply` should not wait for that.
pub struct RecordLock {
    _file: File,
}

impl RecordLock {
    /// Waits for the lock of `folder`, which no one holds for longer than a few writes take.
    pub fn take(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).during("create", folder)?;
        let path = folder.join(".record.lock");
        let file = File::create(&path).during("create", &path)?;
        file.lock().during("lock", &path)?;
        Ok(Self { _file: file })
    }
}
