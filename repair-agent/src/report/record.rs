//! What a run leaves in `target/repair`, for its user and for `cargo repair apply`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::atomic;
use super::document::{Document, FixEntry, VERSION};
use crate::error::{Error, IoContext, Result};
use crate::findings::{Change, Findings};
use crate::source::Edit;

const REPORT: &str = "report.json";
const EDITS: &str = "edits.json";
const PATCHES: &str = "patches";

/// A run's report, with all that is needed to apply its fixes.
#[derive(Debug)]
pub struct Record {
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

impl Record {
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

    /// Replaces the record in `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let (report, patches) = (folder.join(REPORT), folder.join(PATCHES));
        // The report goes first and comes last, so it never stands beside another run's files.
        unless_absent(fs::remove_file(&report)).during("remove", &report)?;
        unless_absent(fs::remove_dir_all(&patches)).during("remove", &patches)?;
        fs::create_dir_all(&patches).during("create", &patches)?;
        for (_, fix) in self.document.fixes() {
            atomic::write(&patches.join(format!("{}.patch", fix.id)), &fix.diff)?;
        }
        let stored = serde_json::to_string(&StoredChanges::new(&self.changes));
        atomic::write(&folder.join(EDITS), &stored.expect("plain data serializes"))?;
        atomic::write(&report, &self.document.to_json())
    }

    /// Reads the record in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        /// The one key that every version has.
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }

        let (report, edits) = (folder.join(REPORT), folder.join(EDITS));
        let Some(json) = unless_absent(fs::read(&report)).during("read", &report)? else {
            return Err(Error::Usage(format!(
                "no earlier run has left a report in `{}`: run `cargo repair` first",
                folder.display()
            )));
        };
        let Header { version } = parse(&report, &json)?;
        if version > VERSION {
            return Err(Error::Usage(format!(
                "`{}` has version {version}, from a newer `cargo repair`: \
                 upgrade, or run `cargo repair` again",
                report.display()
            )));
        }
        let document = parse(&report, &json)?;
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

fn parse<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| damaged(path, error))
}

fn damaged(path: &Path, reason: impl Display) -> Error {
    let path = path.display();
    Error::Usage(format!(
        "`{path}` is damaged ({reason}): run `cargo repair` again"
    ))
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{change, fault, files, findings, tree};

    fn record(replacements: &[&str]) -> Record {
        let fix = |new| change("src/lib.rs", "é\n", &[("é", new)]);
        let fixes = replacements.iter().copied().map(fix);
        Record::new(&findings([fault("é\n", "é", fixes)]))
    }

    #[test]
    fn a_run_replaces_the_files_of_the_last_and_no_others() {
        let folder = tree(&[("build/kept", "")]);
        record(&["a", "b"]).save(folder.path()).unwrap();
        let saved = record(&["c"]);
        saved.save(folder.path()).unwrap();

        let files = files(folder.path());
        let expected = ["build/kept", EDITS, "patches/1.1.patch", REPORT];
        assert_eq!(files.keys().collect::<Vec<_>>(), expected);
        assert!(files["patches/1.1.patch"].ends_with("-é\n+c\n"));
        let loaded = Record::load(folder.path()).unwrap();
        assert_eq!(format!("{loaded:?}"), format!("{saved:?}"));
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
            record(&["a"]).save(folder.path()).unwrap();
            let path = folder.path().join(file);
            match contents {
                Some(contents) => fs::write(path, contents).unwrap(),
                None => fs::remove_file(path).unwrap(),
            }
            match Record::load(folder.path()) {
                Err(Error::Usage(message)) => assert!(message.contains(expected), "{message}"),
                other => panic!("expected {expected:?}, got {other:?}"),
            }
        }
    }
}
