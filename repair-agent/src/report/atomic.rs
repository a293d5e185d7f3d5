//! Writing a file so that a reader, or a crash, sees all of it or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use repair_model::error::{IoContext, Result};
use tempfile::TempPath;

/// New contents that stand ready beside their file. Dropping them leaves no trace.
pub struct Staged {
    contents: TempPath,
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
    pub fn commit(mut self) -> Result<()> {
        replace(&self.contents, &self.target).during("write", &self.target)?;
        self.contents.disable_cleanup(true);
        Ok(())
    }
}

/// Replaces or creates `target`.
pub fn write(target: &Path, text: &str) -> Result<()> {
    Staged::new(target, text)?.commit()
}

/// Closes the file, since many are staged at once and macOS lets a process open only 256.
fn stage(target: &Path, text: &str) -> io::Result<TempPath> {
    let folder = target.parent().unwrap_or(Path::new("."));
    // Created by hand, since `tempfile` would make a new report private to its owner.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(target) {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// On Windows, `tempfile`'s own move would drop the file's attributes, and fail on a long path or an open `target`.
fn replace(staged: &Path, target: &Path) -> io::Result<()> {
    // Windows refuses to replace a read-only file.
    #[cfg(windows)]
    if let Ok(original) = fs::metadata(target).map(|it| it.permissions())
        && original.readonly()
    {
        let mut writable = original.clone();
        #[expect(clippy::permissions_set_readonly_false, reason = "this is not Unix")]
        writable.set_readonly(false);
        fs::set_permissions(target, writable)?;
        return fs::rename(staged, target)
            .inspect_err(|_| _ = fs::set_permissions(target, original));
    }
    fs::rename(staged, target)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{files, tree};

    #[test]
    fn a_file_that_is_open_and_read_only_is_replaced_and_stays_read_only() {
        let root = tree(&[("lib.rs", "old")]);
        let path = root.path().join("lib.rs");
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        let _reader = File::open(&path).unwrap();

        write(&path, "new").unwrap();
        assert_eq!(Vec::from_iter(files(root.path()).into_values()), ["new"]);
        assert!(path.metadata().unwrap().permissions().readonly());
    }
}
