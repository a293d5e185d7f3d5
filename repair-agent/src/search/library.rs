//! The panic patterns of a workspace.

use crate::error::{Error, Result};
use crate::lab::{self, Workspace};
use crate::options::Settings;
use crate::patterns::Library;

/// The built-in patterns, then the workspace's, then the package's.
pub fn library(workspace: &Workspace, settings: &Settings) -> Result<Library> {
    let mut library = Library::built_in();
    for folder in workspace.folders(&settings.patterns).iter().rev() {
        for (path, text) in lab::toml_files(folder)? {
            let added = library.add(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                &text,
            );
            added.map_err(|problem| {
                Error::Usage(format!(
                    "the pattern `{}` cannot be used: {problem}",
                    path.display()
                ))
            })?;
        }
    }
    Ok(library)
}
