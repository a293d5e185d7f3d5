//! Writes fixes into the user's sources: the only code that does.
//!
//! Which fixes a file holds is told from its text. So no list goes stale when the user undoes a fix, or applies its patch with git.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use repair_model::error::{Error, IoContext, Result};
use repair_model::findings::Change;
use repair_syntax::source::{self, anchor};

use super::atomic::{self, Staged};
use super::document::{Document, FaultEntry, FixEntry};
use super::record::RepairRecord;
use super::text::list;

/// Applies the fixes named by `ids` to the workspace at `root`, all or none, and returns them.
pub fn apply<'a>(record: &'a RepairRecord, root: &Path, ids: &[&str]) -> Result<Vec<&'a FixEntry>> {
    let (files, fixes) = plan(record, root, ids)?;
    write_files(&files)?;
    Ok(fixes)
}

/// Does the same with the `changes` of a patch `id` that is in no record.
pub fn apply_changes(root: &Path, id: &str, changes: &[Change]) -> Result<()> {
    let mut files = read(changes.iter().map(|it| (id, it)), root)?;
    if held(&files).next().is_some() {
        return Err(Error::Usage(format!("fix {id} is already applied")));
    }
    files.values_mut().try_for_each(|file| file.add(id))?;
    write_files(&files)
}

/// Gives the error with which [`apply`] would refuse the fix `id`, and writes nothing.
pub fn check_applies(record: &RepairRecord, root: &Path, id: &str) -> Result<()> {
    plan(record, root, &[id]).map(drop)
}

/// The ids of the fixes that the workspace at `root` holds now.
pub fn applied<'a>(record: &'a RepairRecord, root: &Path) -> Result<Vec<&'a str>> {
    Ok(held(&read_files(record, root)?).unique().collect())
}

fn plan<'a>(
    record: &'a RepairRecord,
    root: &Path,
    ids: &[&str],
) -> Result<(Files<'a>, Vec<&'a FixEntry>)> {
    let mut files = read_files(record, root)?;
    let mut fixes: Vec<&FixEntry> = Vec::new();
    for id in ids {
        let (fault, fix) = find(&record.document, id)?;
        if let Some(rival) = fixes.iter().find(|fix| has_fix(fault, &fix.id)) {
            return Err(Error::Usage(if rival.id == *id {
                format!("fix {id} is named twice")
            } else {
                let other = &rival.id;
                format!("fixes {other} and {id} are for the same fault: name one")
            }));
        }
        if let Some(rival) = held(&files).find(|held| has_fix(fault, held)) {
            return Err(Error::Usage(if rival == *id {
                format!("fix {id} is already applied")
            } else {
                format!("fault {} already has fix {rival}: undo it first", fault.id)
            }));
        }
        files.values_mut().try_for_each(|file| file.add(id))?;
        fixes.push(fix);
    }
    Ok((files, fixes))
}

/// By their real paths, so that a write goes through a symlink and two names share one entry.
type Files<'a> = BTreeMap<PathBuf, TargetFile<'a>>;

/// A file that some fix changes.
struct TargetFile<'a> {
    /// Its text now. `None` if it is gone, or is no longer text.
    current: Option<String>,
    /// What each of the run's fixes would do to it, by the fix's id.
    offered: Vec<(&'a str, &'a Change)>,
    /// Those that it holds.
    held: Vec<(&'a str, &'a Change)>,
    /// Those that it is about to get, and its text with them.
    added: Vec<(&'a str, &'a Change)>,
    text: String,
}

impl TargetFile<'_> {
    /// Takes on the share that the fix `id` has in this file, if any.
    fn add(&mut self, id: &str) -> Result<()> {
        for &(id, change) in self.offered.iter().filter(|(fix, _)| *fix == id) {
            let name = &change.path;
            let mut others = self.held.iter().chain(&self.added);
            if let Some((other, _)) = others.find(|(_, other)| collide(change, other)) {
                return Err(Error::Usage(format!(
                    "fixes {other} and {id} change the same code in `{name}`: \
                     keep one, then run `cargo repair` again"
                )));
            }
            let Some(edits) = anchor::carry(&change.before, &self.text, &change.edits) else {
                return Err(Error::Usage(format!(
                    "the code that fix {id} is for has changed in `{name}`: run `cargo repair` again"
                )));
            };
            self.text = source::apply(&self.text, &edits);
            self.added.push((id, change));
        }
        Ok(())
    }
}

/// Whether the two touch the same text, so that no file can hold both.
fn collide(one: &Change, other: &Change) -> bool {
    let mut pairs = one.edits.iter().cartesian_product(&other.edits);
    pairs.any(|(a, b)| a.range.start <= b.range.end && b.range.start <= a.range.end)
}

fn read_files<'a>(record: &'a RepairRecord, root: &Path) -> Result<Files<'a>> {
    let changes = record.document.fixes().flat_map(|(_, fix)| {
        let changes = record.changes(fix).iter();
        changes.map(|change| (&*fix.id, change))
    });
    read(changes, root)
}

/// The files of `changes`, each of which has the id of its fix.
fn read<'a>(
    changes: impl Iterator<Item = (&'a str, &'a Change)>,
    root: &Path,
) -> Result<Files<'a>> {
    let real_path = |(_, change): &(_, &Change)| {
        let path = root.join(&change.path);
        path.canonicalize().unwrap_or(path)
    };
    let mut files = Files::new();
    for (path, offered) in changes.into_group_map_by(real_path) {
        let bytes = path.is_file().then(|| fs::read(&path)).transpose();
        let current = bytes
            .during("read", &path)?
            .and_then(|it| String::from_utf8(it).ok());
        let text = current.clone().unwrap_or_default();
        let mut held = offered.clone();
        held.retain(|(_, it)| current.is_some() && anchor::are_made(&it.before, &text, &it.edits));
        let added = Vec::new();
        files.insert(
            path,
            TargetFile {
                current,
                offered,
                held,
                added,
                text,
            },
        );
    }
    Ok(files)
}

fn write_files(files: &Files) -> Result<()> {
    let changed = files.iter().filter(|(_, file)| !file.added.is_empty());
    let staged: Vec<Staged> = (changed.clone())
        .map(|(path, file)| Staged::new(path, &file.text))
        .try_collect()?;
    for (done, staged) in staged.into_iter().enumerate() {
        if let Err(error) = staged.commit() {
            for (path, file) in changed.take(done) {
                atomic::write(path, file.current.as_deref().unwrap_or_default())?;
            }
            return Err(error);
        }
    }
    Ok(())
}

fn held<'a>(files: &Files<'a>) -> impl Iterator<Item = &'a str> {
    files
        .values()
        .flat_map(|file| &file.held)
        .map(|&(id, _)| id)
}

fn has_fix(fault: &FaultEntry, id: &str) -> bool {
    fault.fixes.iter().any(|fix| fix.id == id)
}

fn find<'a>(document: &'a Document, id: &str) -> Result<(&'a FaultEntry, &'a FixEntry)> {
    let found = document.fixes().find(|(_, fix)| fix.id == id);
    found.ok_or_else(|| {
        let known = list(document.fixes().map(|(_, fix)| &fix.id));
        let known = if known.is_empty() { "none" } else { &known };
        Error::Usage(format!("no fix `{id}`: the last run found {known}"))
    })
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::report::samples::{change, fault, files, findings, tree};

    const TEXT: &str = "\u{feff}a\r\nb\r\nc";

    /// Two faults in `lib.rs`. Fix 1.2 lies in `other.rs`, and 2.2 collides with 1.1.
    fn workspace() -> (RepairRecord, TempDir) {
        let fix = |path, old, new| change(path, TEXT, &[(old, new)]);
        let first = [fix("lib.rs", "a", "one"), fix("other.rs", "a", "A")];
        let second = [fix("lib.rs", "c", "two"), fix("lib.rs", "a\r\nb", "B")];
        let faults = [fault(TEXT, "a", first), fault(TEXT, "c", second)];
        let root = tree(&[("lib.rs", TEXT), ("other.rs", TEXT)]);
        (RepairRecord::new(&findings(faults)), root)
    }

    /// The reason for which `ids` are refused, having checked that no file was touched.
    fn refusal(record: &RepairRecord, root: &Path, ids: &[&str]) -> String {
        let before = files(root);
        let error = apply(record, root, ids).unwrap_err();
        assert!(matches!(error, Error::Usage(_)), "{error:?}");
        assert_eq!(files(root), before);
        error.to_string()
    }

    #[test]
    fn fixes_to_one_file_apply_together_or_in_turn() {
        let plans: [&[&[&str]]; 3] = [
            &[&["1.1", "2.1"]],
            &[&["1.1"], &["2.1"]],
            &[&["2.1"], &["1.1"]],
        ];
        for plan in plans {
            let (record, root) = workspace();
            for ids in plan {
                apply(&record, root.path(), ids).unwrap();
            }
            let texts = files(root.path()).into_values().collect_vec();
            assert_eq!(texts, ["\u{feff}one\r\nb\r\ntwo", TEXT]);
            assert_eq!(applied(&record, root.path()).unwrap(), ["1.1", "2.1"]);
        }
    }

    #[test]
    fn refusals_say_why() {
        let cases: [(&[&str], &[&str]); 7] = [
            (&[], &["1.1", "3.1"]),
            (&[], &["1.1", "1.1"]),
            (&[], &["1.1", "1.2"]),
            (&[], &["1.1", "2.2"]),
            (&["1.1"], &["1.1"]),
            (&["1.1"], &["1.2"]),
            (&["1.1"], &["2.2"]),
        ];
        let reasons = cases.map(|(earlier, ids)| {
            let (record, root) = workspace();
            apply(&record, root.path(), earlier).unwrap();
            refusal(&record, root.path(), ids)
        });
        insta::assert_snapshot!(reasons.join("\n"), @r"
        no fix `3.1`: the last run found 1.1, 1.2, 2.1 and 2.2
        fix 1.1 is named twice
        fixes 1.1 and 1.2 are for the same fault: name one
        fixes 1.1 and 2.2 change the same code in `lib.rs`: keep one, then run `cargo repair` again
        fix 1.1 is already applied
        fault 1 already has fix 1.1: undo it first
        fixes 1.1 and 2.2 change the same code in `lib.rs`: keep one, then run `cargo repair` again
        ");
    }

    #[test]
    fn changed_code_stops_every_write_but_only_for_its_own_fixes() {
        let (record, root) = workspace();
        let other = root.path().join("other.rs");
        fs::write(&other, TEXT.replace('a', "z")).unwrap();
        let reason = refusal(&record, root.path(), &["2.1", "1.2"]);
        assert!(reason.contains("has changed in `other.rs`"), "{reason}");
        fs::remove_file(&other).unwrap();
        assert_eq!(refusal(&record, root.path(), &["1.2"]), reason);
        assert_eq!(apply(&record, root.path(), &["2.1"]).unwrap().len(), 1);
    }

    #[test]
    fn edits_elsewhere_in_a_file_stay() {
        let (record, root) = workspace();
        let path = root.path().join("lib.rs");
        fs::write(&path, "// new\na\nbb\n  c\n").unwrap();
        apply(&record, root.path(), &["1.1", "2.1"]).unwrap();
        assert_eq!(
            fs::read_to_string(&path).unwrap(),
            "// new\none\nbb\n  two\n"
        );
        assert_eq!(applied(&record, root.path()).unwrap(), ["1.1", "2.1"]);
    }

    #[test]
    fn an_undone_fix_makes_way_for_another() {
        let (record, root) = workspace();
        apply(&record, root.path(), &["1.1"]).unwrap();
        fs::write(root.path().join("lib.rs"), TEXT).unwrap();
        apply(&record, root.path(), &["1.2"]).unwrap();
        assert_eq!(applied(&record, root.path()).unwrap(), ["1.2"]);
    }

    #[cfg(unix)]
    #[test]
    fn symlinks_and_permissions_stay() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let (record, root) = workspace();
        let (link, target) = (root.path().join("lib.rs"), root.path().join("other.rs"));
        fs::remove_file(&link).unwrap();
        symlink("other.rs", &link).unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o750)).unwrap();

        apply(&record, root.path(), &["1.2", "2.1"]).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&link).unwrap(), "\u{feff}A\r\nb\r\ntwo");
        let mode = target.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o750);
    }
}
