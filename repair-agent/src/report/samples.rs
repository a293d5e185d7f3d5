//! Findings and file trees for tests.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use repair_model::confidence::Confidence;
use repair_model::evidence::Trace;
use repair_model::findings::{Change, FaultKind, Finding, Findings, Fix, FixKind, Place, Stats};
use repair_syntax::source::Edit;
use tempfile::TempDir;
use walkdir::WalkDir;

/// A run of 14 tests that found `faults`.
pub fn findings(faults: impl IntoIterator<Item = Finding>) -> Findings {
    Findings {
        faults: faults.into_iter().collect(),
        stats: Stats {
            tests: 14,
            ..Stats::default()
        },
        ..Findings::default()
    }
}

/// A panic at the first `culprit` in `text`, with one fix for each of `changes`.
pub fn fault(text: &str, culprit: &str, changes: impl IntoIterator<Item = Change>) -> Finding {
    let fix = |change| Fix {
        kind: FixKind::Implementation,
        strategy: "operator".into(),
        rank: super::document::rank(4.5, [0, 0]),
        confidence: Some(Confidence::new(0.8)),
        summary: "change it".into(),
        evidence: vec!["passes 14 tests".into()],
        changes: vec![change],
    };
    Finding {
        kind: FaultKind::Panic,
        message: "it broke".into(),
        place: Place {
            path: "src/lib.rs".into(),
            text: text.into(),
            range: find(text, culprit),
        },
        label: None,
        tests: vec!["works".into()],
        explanation: Vec::new(),
        suspects: Vec::new(),
        updated_test: None,
        link: None,
        reproducer: None,
        fixes: changes.into_iter().map(fix).collect(),
        deciding_test: None,
    }
}

/// Replaces the first match of each left side in `text` by its right side.
pub fn change(path: &str, text: &str, replacements: &[(&str, &str)]) -> Change {
    let edit = |&(old, new)| Edit::replace(find(text, old), new);
    Change {
        path: path.into(),
        before: text.into(),
        edits: replacements.iter().map(edit).collect(),
    }
}

/// A temporary folder with these paths and texts.
pub fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

/// The paths and texts of all files under `root`.
pub fn files(root: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(root).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file()).map(|entry| {
        let parts = entry.path().strip_prefix(root).unwrap().iter();
        let name = parts.map(|part| part.display()).join("/");
        (name, fs::read_to_string(entry.path()).unwrap())
    });
    files.collect()
}

fn find(text: &str, part: &str) -> Range<usize> {
    let start = text.find(part).unwrap();
    start..start + part.len()
}

/// A trace of version 1: a tank that overflows, runs dry and bursts.
pub fn tank() -> Trace {
    let text = include_str!("../../../contracts-runtime/tests/library/traces/version-1.jsonl");
    let mut trace = Trace::default();
    trace.add(text.as_bytes()).unwrap();
    trace
}
