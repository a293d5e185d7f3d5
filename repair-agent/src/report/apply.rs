//! Writes fixes into the user's sources: the only code that does.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use repair_model::error::{Error, IoContext, Result};
use repair_syntax::source;

use super::atomic::{self, Staged};
use super::document::{Document, FaultEntry, FixEntry};
use super::recognize::{FixPart, merge, recognize};
use super::record::RepairRecord;
use super::text::list;

/// Applies the fixes named by `ids` to the workspace at `root`, all or none, and returns them.
pub fn apply<'a>(record: &'a RepairRecord, root: &Path, ids: &[&str]) -> Result<Vec<&'a FixEntry>> {
    let (files, fixes) = plan(record, root, ids)?;
    write_files(&files)?;
    Ok(fixes)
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
    name: &'a str,
    original: &'a str,
    /// What each of the run's fixes would do to it.
    offered: Vec<FixPart<'a>>,
    /// The fixes that it holds, or `None` if it has changed in another way.
    held: Option<Vec<FixPart<'a>>>,
    /// The fixes that it is about to get.
    added: Vec<FixPart<'a>>,
}

impl<'a> TargetFile<'a> {
    /// Takes on the share that the fix `id` has in this file, if any.
    fn add(&mut self, id: &str) -> Result<()> {
        let name = self.name;
        for part in self.offered.iter().filter(|part| part.fix == id) {
            let Some(held) = &self.held else {
                return Err(Error::Usage(format!(
                    "`{name}` has changed since the run that found fix {id}: \
                     run `cargo repair` again"
                )));
            };
            let mut others = held.iter().chain(&self.added);
            if let Some(other) = others.find(|other| other.collides_with(part)) {
                return Err(Error::Usage(format!(
                    "fixes {} and {id} change the same code in `{name}`: \
                     keep one, then run `cargo repair` again",
                    other.fix
                )));
            }
            self.added.push(*part);
        }
        Ok(())
    }

    /// The text with the fixes that it holds, and `more`.
    fn text_with(&self, more: &[FixPart<'a>]) -> String {
        let parts = [self.held.as_deref().unwrap_or_default(), more].concat();
        source::apply(self.original, &merge(&parts))
    }
}

fn read_files<'a>(record: &'a RepairRecord, root: &Path) -> Result<Files<'a>> {
    let mut files = Files::new();
    for (_, fix) in record.document.fixes() {
        for change in record.changes(fix) {
            let path = root.join(&change.path);
            let file = files.entry(path.canonicalize().unwrap_or(path));
            let file = file.or_insert_with(|| TargetFile {
                name: &change.path,
                original: &change.before,
                offered: Vec::new(),
                held: None,
                added: Vec::new(),
            });
            file.offered.push(FixPart {
                fix: &fix.id,
                edits: &change.edits,
            });
        }
    }
    // A file that is gone, or is no longer text, has changed like any other.
    for (path, file) in files.iter_mut().filter(|(path, _)| path.is_file()) {
        if let Ok(current) = String::from_utf8(fs::read(path).during("read", path)?) {
            file.held = recognize(file.original, &current, &file.offered);
        }
    }
    Ok(files)
}

fn write_files(files: &Files) -> Result<()> {
    let changed = files.iter().filter(|(_, file)| !file.added.is_empty());
    let staged: Vec<Staged> = (changed.clone())
        .map(|(path, file)| Staged::new(path, &file.text_with(&file.added)))
        .try_collect()?;
    for (done, staged) in staged.into_iter().enumerate() {
        if let Err(error) = staged.commit() {
            for (path, file) in changed.take(done) {
                atomic::write(path, &file.text_with(&[]))?;
            }
            return Err(error);
        }
    }
    Ok(())
}

fn held<'a>(files: &Files<'a>) -> impl Iterator<Item = &'a str> {
    let parts = files.values().flat_map(|file| file.held.iter().flatten());
    parts.map(|part| part.fix)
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
    fn a_changed_file_stops_every_write_but_only_for_its_own_fixes() {
        let (record, root) = workspace();
        let other = root.path().join("other.rs");
        fs::write(&other, format!("{TEXT}\n")).unwrap();
        let reason = refusal(&record, root.path(), &["2.1", "1.2"]);
        assert!(reason.starts_with("`other.rs` has changed"), "{reason}");
        fs::remove_file(&other).unwrap();
        assert_eq!(refusal(&record, root.path(), &["1.2"]), reason);
        assert_eq!(apply(&record, root.path(), &["2.1"]).unwrap().len(), 1);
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
