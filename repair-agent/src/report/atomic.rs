//! Writing a file so that a reader, or a crash, sees all of it or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use repair_model::error::{IoContext, Result};
use tempfile::NamedTempFile;

/// New contents that stand ready beside their file. Dropping them leaves no trace.
pub struct Staged {
    contents: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    /// Does everything that needs room on the disk, and nothing to `target` itself.
    pub fn new(target: &Path, text: &str) -> Result<Self> {
        Ok(Self {
            contents: stage(target, text).during("write", target)?,
            target: target.to_owned(),
        })
    }

    /// Puts the contents in their place.
    pub fn commit(self) -> Result<()> {
        let moved = self.contents.persist(&self.target).map(drop);
        moved.map_err(io::Error::from).during("write", self.target)
    }
}

/// Replaces or creates `target`.
pub fn write(target: &Path, text: &str) -> Result<()> {
    Staged::new(target, text)?.commit()
}

fn stage(target: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new("."));
    // Created by hand, since `tempfile` would make a new report private to its owner.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(target) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
