//! What a run leaves in `target/repair`, for its user and for `cargo repair apply`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use repair_model::error::{Error, IoContext, Result, unless_absent};
use repair_model::findings::{Change, Findings};
use repair_syntax::source::Edit;
use serde::{Deserialize, Serialize};

use super::atomic::Staged;
use super::document::{Document, FixEntry, damaged, parse};
use super::lock::RecordLock;

const REPORT: &str = "report.json";
const PAGE: &str = "report.html";
const EDITS: &str = "edits.json";
const PATCHES: &str = "patches";

/// A run's report, with all that is needed to apply its fixes.
#[derive(Debug)]
pub struct RepairRecord {
    /// The report.
    pub document: Document,
    /// By the id of their fix. Every fix of the document has an entry.
    changes: BTreeMap<String, Vec<Change>>,
}

/// The changes on disk. They hold whole files, so they stay out of the report, which gets shared.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredChanges {
    /// By path, each file as the run read it.
    sources: BTreeMap<String, String>,
    /// By the id of their fix, the path and the edits of each change.
    fixes: BTreeMap<String, Vec<(String, Vec<Edit>)>>,
}

impl RepairRecord {
    /// The record of a run that has just ended.
    pub fn new(findings: &Findings) -> Self {
        let document = Document::new(findings);
        let fixes = findings.faults.iter().flat_map(|fault| &fault.fixes);
        let changes = (document.fixes().zip(fixes))
            .map(|((_, entry), fix)| (entry.id.clone(), fix.changes.clone()))
            .collect();
        Self { document, changes }
    }

    /// What one of the document's fixes does to each file.
    pub fn changes(&self, fix: &FixEntry) -> &[Change] {
        &self.changes[&fix.id]
    }

    /// Replaces the record in `folder`, and the `page` that shows it. Gives the path of the page.
    pub fn save(&self, folder: &Path, page: &str) -> Result<PathBuf> {
        let (report, patches) = (folder.join(REPORT), folder.join(PATCHES));
        let _lock = RecordLock::take(folder)?;
        fs::create_dir_all(&patches).during("create", &patches)?;
        let old = fs::read_dir(&patches).during("read", &patches)?;
        let old = old.flatten().map(|entry| entry.path()).collect_vec();

        // All is written before anything is removed, so a full disk leaves the last record whole.
        let edits = serde_json::to_string(&StoredChanges::new(&self.changes));
        let edits = edits.expect("plain data serializes");
        let json = self.document.to_json();
        let diffs = (self.document.fixes())
            .map(|(_, fix)| (patches.join(format!("{}.patch", fix.id)), &*fix.diff));
        let rest = [(EDITS, &*edits), (PAGE, page), (REPORT, &*json)];
        let files = diffs.chain(rest.map(|(name, text)| (folder.join(name), text)));
        let staged: Vec<_> = files
            .map(|(path, text)| Staged::new(&path, text))
            .try_collect()?;

        // The report goes first and comes last, so it never stands beside another run's files.
        for path in [report].iter().chain(old.iter().filter(|it| !it.is_dir())) {
            unless_absent(fs::remove_file(path)).during("remove", path)?;
        }
        staged.into_iter().try_for_each(Staged::commit)?;
        Ok(folder.join(PAGE))
    }

    /// Reads the record in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let _lock = folder
            .exists()
            .then(|| RecordLock::take(folder))
            .transpose()?;
        let (report, edits) = (folder.join(REPORT), folder.join(EDITS));
        let Some(json) = unless_absent(fs::read(&report)).during("read", &report)? else {
            return Err(Error::Usage(format!(
                "no earlier run has left a report in `{}`: run `cargo repair` first",
                folder.display()
            )));
        };
        let document = Document::parse(&report, &json)?;
        let json = unless_absent(fs::read(&edits)).during("read", &edits)?;
        let json = json.ok_or_else(|| damaged(&edits, "it is missing"))?;
        let changes = parse::<StoredChanges>(&edits, &json)?
            .restore(&document)
            .ok_or_else(|| damaged(&edits, "it does not fit the report"))?;
        Ok(Self { document, changes })
    }
}

impl StoredChanges {
    fn new(changes: &BTreeMap<String, Vec<Change>>) -> Self {
        let source = |change: &Change| (change.path.clone(), change.before.to_string());
        let edits = |change: &Change| (change.path.clone(), change.edits.clone());
        Self {
            sources: changes.values().flatten().map(source).collect(),
            fixes: (changes.iter())
                .map(|(id, changes)| (id.clone(), changes.iter().map(edits).collect()))
                .collect(),
        }
    }

    /// The changes of every fix in `document`, if they are all there and can be made.
    fn restore(mut self, document: &Document) -> Option<BTreeMap<String, Vec<Change>>> {
        let change = |(path, edits): (String, Vec<Edit>)| {
            let before = Arc::<str>::from(self.sources.get(&path)?.as_str());
            let inside = |edit: &Edit| before.get(edit.range.clone()).is_some();
            let ordered = edits.is_sorted_by(|a, b| a.range.end <= b.range.start);
            (ordered && edits.iter().all(inside)).then_some(Change {
                path,
                before,
                edits,
            })
        };
        let changes = document.fixes().map(|(_, fix)| {
            let changes = self.fixes.remove(&fix.id)?.into_iter().map(change);
            Some((fix.id.clone(), changes.collect::<Option<_>>()?))
        });
        changes.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{change, fault, files, findings, tree};

    fn record(replacements: &[&str]) -> RepairRecord {
        let fix = |new| change("src/lib.rs", "é\n", &[("é", new)]);
        let fixes = replacements.iter().copied().map(fix);
        RepairRecord::new(&findings([fault("é\n", "é", fixes)]))
    }

    #[test]
    fn a_run_replaces_the_files_of_the_last_and_no_others() {
        let folder = tree(&[("build/kept", "")]);
        record(&["a", "b"]).save(folder.path(), "").unwrap();
        let saved = record(&["c"]);
        saved.save(folder.path(), "").unwrap();

        let files = files(folder.path());
        assert_eq!(
            files.keys().join(" "),
            ".record.lock build/kept edits.json patches/1.1.patch report.html report.json"
        );
        assert!(files["patches/1.1.patch"].ends_with("-é\n+c\n"));
        let loaded = RepairRecord::load(folder.path()).unwrap();
        assert_eq!(format!("{loaded:?}"), format!("{saved:?}"));
    }

    #[test]
    fn a_write_that_fails_leaves_the_last_record_whole() {
        let folder = tree(&[]);
        record(&["a", "b"]).save(folder.path(), "old").unwrap();
        let before = files(folder.path());
        let mut unwritable = record(&["c", "d"]);
        unwritable.document.faults[0].fixes[1].id = "no such folder/1.2".into();
        assert!(unwritable.save(folder.path(), "new").is_err());
        assert_eq!(files(folder.path()), before);
    }

    #[test]
    fn runs_that_save_at_once_never_mix_their_files() {
        let folder = tree(&[]);
        let work = |texts: &[&str]| {
            for _ in 0..10 {
                record(texts).save(folder.path(), "").unwrap();
                let loaded = RepairRecord::load(folder.path()).unwrap();
                for (_, fix) in loaded.document.fixes() {
                    let text = &loaded.changes(fix)[0].edits[0].text;
                    assert!(fix.diff.ends_with(&format!("+{text}\n")));
                }
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| work(&["a", "b", "c"]));
            work(&["x"]);
        });
    }

    #[test]
    fn an_unusable_record_is_a_usage_error() {
        let mid_character = r#"{"sources": {"a": "é"},
            "fixes": {"1.1": [["a", [{"range": {"start": 0, "end": 1}, "text": ""}]]]}}"#;
        for (file, contents, expected) in [
            (REPORT, None, "no earlier run"),
            (REPORT, Some(r#"{"version": 1, "fau"#), "is damaged (EOF"),
            (REPORT, Some("{}"), "is damaged (missing field `version`"),
            (REPORT, Some(r#"{"version": 2}"#), "from a newer"),
            (EDITS, None, "is damaged (it is missing)"),
            (EDITS, Some("{}"), "does not fit the report"),
            (EDITS, Some(mid_character), "does not fit the report"),
        ] {
            let folder = tree(&[]);
            record(&["a"]).save(folder.path(), "").unwrap();
            let path = folder.path().join(file);
            match contents {
                Some(contents) => fs::write(path, contents).unwrap(),
                None => fs::remove_file(path).unwrap(),
            }
            match RepairRecord::load(folder.path()) {
                Err(Error::Usage(message)) => assert!(message.contains(expected), "{message}"),
                other => panic!("expected {expected:?}, got {other:?}"),
            }
        }
    }
}
