//! The sources of a workspace as they were at one commit.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use repair_model::error::{Error, Result};
use repair_model::options::Settings;
use repair_syntax::source::Program;

use super::{Blobs, Stream, answer};
use crate::Workspace;

/// The commit that failing tests are held against.
#[derive(Debug)]
pub struct Revision {
    /// What the user calls it.
    pub name: String,
    id: String,
    /// The root of the workspace.
    folder: String,
}

impl Revision {
    /// The one that `settings` name, which must exist; or else `HEAD`, if git knows of one.
    pub fn find(workspace: &Workspace, settings: &Settings) -> Result<Option<Self>> {
        let name = settings.since.as_deref().unwrap_or("HEAD");
        let (folder, commit) = (
            workspace.root.to_string_lossy(),
            format!("{name}^{{commit}}"),
        );
        match answer(&[
            "-C",
            &folder,
            "rev-parse",
            "--verify",
            "--end-of-options",
            &commit,
        ]) {
            Ok(Ok(id)) => Ok(Some(Self {
                name: name.to_owned(),
                id,
                folder: folder.into(),
            })),
            _ if settings.since.is_none() => Ok(None),
            Ok(Err(complaint)) => Err(Error::Usage(format!(
                "`--since {name}` names no commit: {complaint}"
            ))),
            Err(error) => Err(error),
        }
    }

    /// The text that each Rust file had which differs now; `None` for one of `program` that is new.
    pub(crate) fn changed_sources(
        &self,
        program: &Program,
    ) -> Result<BTreeMap<String, Option<String>>> {
        let list = |words: &[&str]| {
            let place = ["-C", &self.folder, "-c", "core.fsmonitor=false"];
            answer(&[&place, words, &["--", "*.rs"]].concat()).map(Result::unwrap_or_default)
        };
        // Unlike `git diff`, this leaves the index alone.
        let tracked = list(&[
            "diff-index",
            "-z",
            "--name-only",
            "--relative",
            "--no-renames",
            &self.id,
        ])?;
        if tracked.is_empty() {
            return Ok(BTreeMap::new());
        }
        let untracked = list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked = untracked
            .split_terminator('\0')
            .filter(|it| program.file(it).is_some());
        let paths = chain!(tracked.split_terminator('\0'), untracked);
        let mut blobs = Blobs(Stream::start(&["-C", &self.folder, "cat-file", "--batch"])?);
        let mut sources = BTreeMap::new();
        for path in paths.unique().filter(|it| !it.contains('\n')) {
            let bytes = blobs.read(&format!("{}:./{path}", self.id), usize::MAX)?;
            let old = bytes.map(|it| String::from_utf8_lossy(&it).into_owned());
            if old.as_deref() != program.file(path).map(|it| &*it.text) {
                sources.insert(path.to_owned(), old);
            }
        }
        Ok(sources)
    }
}
