//! Someone's patch: which files of the workspace its paths mean, and applying it to the copy.

use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::{Itertools, iproduct};
use repair_model::compiler::Texts;
use repair_model::error::{Error, IoContext, Result};
use repair_syntax::unified_diff::{self, Action, FileDiff};

use super::slashed;
use crate::Lab;
use crate::process::{self, Limits};

/// A patch that applies to the workspace.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Patch {
    /// The files that it changes, from the workspace root.
    pub paths: Vec<String>,
    /// The files outside the workspace, whose changes are left out.
    pub outside: Vec<String>,
    /// As `git diff` would print it at the workspace root.
    text: String,
}

impl Lab<'_> {
    /// Reads what `git diff` or `diff -u` printed, and sees that it applies.
    pub fn read_patch(&self, text: &str) -> Result<Patch> {
        self.scratch.lay_out(&Texts::new())?;
        let root = &self.workspace.root;
        let root = root.canonicalize().during("find", root)?;
        let working = env::current_dir().and_then(fs::canonicalize);
        let check = |patch: &Patch| patch.apply(&self.scratch.root, self.temporary(), true);
        resolve(text, &root, working.as_ref().unwrap_or(&root), check)
    }

    /// Applies `patch` to the copy.
    pub fn apply_patch(&self, patch: &Patch) -> Result<()> {
        self.scratch.lay_out(&Texts::new())?;
        (patch.paths.iter()).for_each(|it| self.scratch.remember(&self.scratch.root.join(it)));
        patch.apply(&self.scratch.root, self.temporary(), false)
    }
}

impl Patch {
    /// Whether it changes a file in `folder`, a path from the workspace root.
    pub fn changes(&self, folder: &str) -> bool {
        self.paths.iter().any(|it| it.starts_with(folder))
    }

    /// `files` has the old and the new file of each of `diffs`.
    fn new(diffs: &[FileDiff], files: &[[PathBuf; 2]], root: &Path) -> Self {
        let mut patch = Self::default();
        let inside = |file: &PathBuf| slashed(file.strip_prefix(root).ok()?);
        for (diff, files) in diffs.iter().zip(files) {
            if let [Some(old), Some(new)] = files.each_ref().map(inside) {
                patch.text += &diff.with_paths(&old, &new);
                patch.paths.push(new);
            } else {
                patch.outside.push(diff.shared_path());
            }
        }
        patch
    }

    fn apply(&self, root: &Path, temporary: &Path, only_check: bool) -> Result<()> {
        let path = temporary.join("given.patch");
        fs::write(&path, &self.text).during("write", &path)?;
        let mut command = Command::new("git");
        command.args(["apply", "--ignore-whitespace"]);
        command.args(only_check.then_some("--check")).arg(&path);
        // Outside a repository, git takes paths from the working folder and touches no index.
        command.current_dir(root);
        command.env("GIT_DIR", temporary.join("no-repository"));
        let finished = process::capture(command, Limits::NONE)?;
        if finished.passed() {
            return Ok(());
        }
        Err(refusal(&format!("\n{}", finished.stderr.trim_end())))
    }
}

/// A diff says neither where it was made nor what its prefixes are. Of the readings that find the
/// most files, this gives the first that passes `check`.
fn resolve(
    text: &str,
    root: &Path,
    working: &Path,
    check: impl Fn(&Patch) -> Result<()>,
) -> Result<Patch> {
    let diffs = unified_diff::parse(text);
    if diffs.is_empty() {
        return Err(refusal(" it is not what `git diff` or `diff -u` prints"));
    }
    let repository = root.ancestors().find(|it| it.join(".git").exists());
    let first = repository.filter(|_| diffs.iter().all(FileDiff::is_from_repository));
    let folders = first.into_iter().chain([working]).chain(root.ancestors());
    let readings = iproduct!(spellings(&diffs), folders.collect_vec()).map(|(paths, folder)| {
        let files = paths.into_iter();
        (files.map(|pair| pair.map(|path| joined(folder, &path)))).collect_vec()
    });
    let found = |files: &Vec<[PathBuf; 2]>| {
        let is_there = |(diff, [old, new]): &(&FileDiff, &[PathBuf; 2])| match diff.action {
            Action::Create => new.parent().is_some_and(Path::is_dir),
            _ => old.is_file(),
        };
        diffs.iter().zip(files).filter(is_there).count()
    };
    let mut first_error = None;
    for files in readings.unique().max_set_by_key(found) {
        let patch = Patch::new(&diffs, &files, root);
        if !patch.paths.is_empty() {
            match check(&patch) {
                Ok(()) => return Ok(patch),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
    }
    let path = diffs[0].shared_path();
    Err(first_error.unwrap_or_else(|| refusal(&format!(" `{path}` is outside the workspace"))))
}

/// The old and the new path of each of `diffs`, for each guess at their prefixes, likeliest first.
fn spellings(diffs: &[FileDiff]) -> Vec<Vec<[String; 2]>> {
    let spell = |path: &dyn Fn(&FileDiff) -> String| {
        let pair = |diff: &FileDiff| match diff.action {
            Action::Move => diff.paths.clone(),
            _ => [path(diff), path(diff)],
        };
        diffs.iter().map(pair).collect_vec()
    };
    let mut all = vec![spell(&FileDiff::shared_path)];
    if !diffs.iter().all(FileDiff::is_from_repository) {
        let paths = diffs.iter().flat_map(|it| &it.paths);
        let depth = paths.map(|it| it.matches('/').count()).max().unwrap_or(0);
        for (skipped, side) in iproduct!(0..=depth, [1, 0]) {
            let tail = |path: &str| path.splitn(skipped + 1, '/').last().map(str::to_owned);
            all.push(spell(&|diff| tail(&diff.paths[side]).unwrap_or_default()));
        }
    }
    all
}

/// `path` from `folder`, with no `..` in it. The file need not exist.
fn joined(folder: &Path, path: &str) -> PathBuf {
    let mut file = folder.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::ParentDir => _ = file.pop(),
            Component::CurDir => {}
            _ => file.push(part),
        }
    }
    file
}

fn refusal(cause: &str) -> Error {
    Error::Usage(format!("the patch does not apply:{cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUNK: &str = "@@ -1,2 +1,2 @@\n same\n-old\n+new\n";

    /// Applies `text` from the folder `working` of a workspace that is the folder `rust` of a repository.
    fn applied(text: &str, working: &str) -> Result<Patch> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("rust");
        let files = "../.git/HEAD ../other/src/lib.rs src/lib.rs src/lib.rs.orig core/src/lib.rs";
        for file in files.split(' ').chain(["old/src/lib.rs", "src/é x.rs"]) {
            let file = joined(&root, file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            let is_crlf = file.starts_with(root.join("core"));
            let end = if is_crlf { "\r\n" } else { "\n" };
            fs::write(file, format!("same{end}old{end}")).unwrap();
        }
        let text = text.replace("ROOT", root.to_str().unwrap());
        let check = |patch: &Patch| patch.apply(&root, folder.path(), true);
        let patch = resolve(&text, &root, &root.join(working), check)?;
        patch.apply(&root, folder.path(), false).map(|()| patch)
    }

    fn git(old: &str, new: &str) -> String {
        format!("diff --git {old} {new}\nindex 1234567..89abcde 100644\n") + &plain(old, new)
    }

    fn plain(old: &str, new: &str) -> String {
        format!("--- {old}\n+++ {new}\n{HUNK}")
    }

    #[test]
    fn paths_are_found_however_the_diff_was_made() {
        let (lib, core) = ("src/lib.rs", "core/src/lib.rs");
        let time = "\t2026-03-01 10:00:00.000000000 +0100";
        let quoted = |side| format!(r#""{side}/src/\303\251 x.rs""#);
        let moved = "diff --git a/rust/src/lib.rs b/rust/src/to.rs\nsimilarity index 100%\n\
                     rename from rust/src/lib.rs\nrename to rust/src/to.rs\n";
        let created = |old| format!("--- {old}\n+++ new/src/to.rs\n@@ -0,0 +1 @@\n+new\n");
        let deleted = "--- a/src/lib.rs\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-same\n-old\n";
        let dated = plain(&format!("{lib}.orig{time}"), &format!("{lib}{time}"));
        let absolute = plain("ROOT/core/src/lib.rs.orig", "ROOT/core/src/lib.rs");
        let at_epoch = created("old/src/to.rs\t1970-01-01 00:00:00 +0000");
        for (text, working, expected) in [
            (git("a/rust/src/lib.rs", "b/rust/src/lib.rs"), "core", lib),
            (git("i/core/src/lib.rs", "w/core/src/lib.rs"), "", core),
            (git("a/src/lib.rs", "b/src/lib.rs"), "core", core),
            (git(core, core), "", core),
            (git(&quoted("a"), &quoted("b")), "", "src/é x.rs"),
            (moved.to_owned(), "", "src/to.rs"),
            (dated, "", lib),
            (plain(lib, "src/lib.rs.new"), "", lib),
            (plain(lib, "/elsewhere/fixed.rs"), "", lib),
            (plain("old/src/lib.rs", "new/src/lib.rs"), "", lib),
            (absolute, "", core),
            (plain("../src/lib.rs", "../src/lib.rs"), "core", lib),
            (created("/dev/null"), "", "src/to.rs"),
            (at_epoch, "", "src/to.rs"),
            (deleted.to_owned(), "", lib),
        ] {
            for text in [text.replace('\n', "\r\n"), text] {
                let paths = applied(&text, working).map(|it| it.paths.join(" "));
                let paths = paths.map_err(|it| it.to_string());
                assert_eq!(paths.as_deref(), Ok(expected), "{text}");
            }
        }
    }

    #[test]
    fn a_patch_to_a_member_or_a_neighbour_is_none_to_the_root() {
        let neighbour = git("a/other/src/lib.rs", "b/other/src/lib.rs");
        let member = git("a/rust/core/src/lib.rs", "b/rust/core/src/lib.rs");
        let patch = applied(&format!("{neighbour}{member}"), "").unwrap();
        assert!(patch.changes("core/src/") && !patch.changes("src/"));
        assert_eq!(patch.outside, ["other/src/lib.rs"]);
        for (text, cause) in [
            (neighbour, "`other/src/lib.rs` is outside the workspace"),
            (member.replace("-old", "-else"), "core/src/lib.rs"),
            (git("a/src/gone.rs", "b/src/gone.rs"), "src/gone.rs"),
            ("prose".to_owned(), "not what `git diff`"),
        ] {
            let error = applied(&text, "").unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
