//! A library's manifest and root, for a patch that gives it a dependency.

use std::fs;

use repair_model::error::{IoContext, Result};
use repair_syntax::source::{Edit, apply};

use super::scratch;
use crate::{Lab, LibraryTarget};

impl LibraryTarget {
    /// Its manifest, from the workspace root.
    pub fn manifest_path(&self) -> String {
        format!("{}Cargo.toml", self.folder)
    }
}

impl Lab<'_> {
    /// The manifest of `library` as the user has it.
    pub fn manifest(&self, library: &LibraryTarget) -> Result<String> {
        let path = self.workspace.root.join(library.manifest_path());
        fs::read_to_string(&path).during("read", &path)
    }

    /// Changes the copy of that manifest for the rest of the run.
    pub fn edit_manifest(
        &self,
        library: &LibraryTarget,
        edit: impl FnOnce(&str) -> Option<Edit>,
    ) -> Result<()> {
        let path = self.scratch.root.join(library.manifest_path());
        let text = fs::read_to_string(&path).during("read", &path)?;
        match edit(&text) {
            Some(edit) => scratch::replace(&path, apply(&text, &[edit]).as_bytes()),
            None => Ok(()),
        }
    }

    /// The name in `Program` of the file at which `library` starts.
    pub fn root_of(&self, library: &LibraryTarget) -> Option<String> {
        let mut targets = self.workspace.selected().flat_map(|it| &it.targets);
        let target = targets.find(|target| {
            (target.is_lib() || target.is_rlib()) && target.name.replace('-', "_") == library.name
        })?;
        self.name_of(&self.workspace.relative(target.src_path.as_std_path())?)
    }
}
