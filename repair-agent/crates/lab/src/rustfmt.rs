//! Lays a patch out as rustfmt would, in a file that follows rustfmt.

use std::process::Command;
use std::time::Duration;

use repair_model::findings::Change;
use repair_syntax::source::{apply, hunks};

use crate::{Limits, Workspace, process};

const PATIENCE: Duration = Duration::from_secs(5);

impl Workspace {
    /// `change` in rustfmt's layout, if that is another one. Rustfmt need not be installed.
    pub fn laid_out(&self, change: &Change) -> Option<Change> {
        let [before, after] =
            [&*change.before, &apply(&change.before, &change.edits)].map(str::to_owned);
        let formatted = self
            .formatted(&change.path, &after)
            .filter(|it| *it != after)?;
        let is_followed = self.formatted(&change.path, &before)? == before;
        is_followed.then(|| Change {
            edits: hunks::undoing(&formatted, &before),
            ..change.clone()
        })
    }

    /// `text` as rustfmt writes it under the configuration and the edition of the file at `path`.
    fn formatted(&self, path: &str, text: &str) -> Option<String> {
        let path = self.root.join(path);
        let packages = self.metadata.packages.iter();
        let owners = packages.filter(|it| {
            it.manifest_path
                .parent()
                .is_some_and(|folder| path.starts_with(folder))
        });
        let package = owners.max_by_key(|it| it.manifest_path.as_str().len())?;
        let mut command = Command::new("rustfmt");
        command
            .args(["--edition", package.edition.as_str()])
            .current_dir(path.parent()?);
        // Rustfmt drops a BOM.
        let (mark, code) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let finished = process::filter(command, code, Limits::within(PATIENCE)).ok()?;
        finished.passed().then(|| [mark, &finished.stdout].concat())
    }
}
