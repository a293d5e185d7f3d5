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
        // Rustfmt drops a BOM and may change line endings, both of which hunks ignore.
        let is_same = |one: &str, other: &str| hunks::undoing(one, other).is_empty();
        let (before, after) = (&change.before, apply(&change.before, &change.edits));
        let formatted = self.formatted(&change.path, &after)?;
        let is_due =
            !is_same(&formatted, &after) && is_same(&self.formatted(&change.path, before)?, before);
        is_due.then(|| Change {
            edits: hunks::undoing(&formatted, before),
            ..change.clone()
        })
    }

    /// `text` as rustfmt writes it under the configuration and the edition of the file at `path`.
    fn formatted(&self, path: &str, text: &str) -> Option<String> {
        let (package, path) = (self.package_of(path)?, self.root.join(path));
        let mut command = Command::new("rustfmt");
        command.args(["--edition", package.edition.as_str()]);
        command.current_dir(path.parent()?);
        let finished = process::filter(command, text, Limits::within(PATIENCE)).ok()?;
        finished.passed().then_some(finished.stdout)
    }
}
