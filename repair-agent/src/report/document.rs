//! The JSON report. `docs/command.md` describes its keys.
//!
//! Keys may be added within a version, so unknown ones are skipped and missing ones default.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use repair_model::confidence::Confidence;
use repair_model::error::{Error, Result};
use repair_model::findings::{Change, FaultKind, Findings, FixKind, Stats, Suspect, UpdatedTest};
use repair_model::options::Shard;
use repair_model::rank::{Rank, Tier};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{diff, text};

/// The version that this program writes, and the newest that it reads.
pub const VERSION: u64 = 1;

/// The whole report.
#[derive(Debug, Serialize, Deserialize)]
pub struct Document {
    version: u64,
    /// The faults, in the order of their ids.
    pub faults: Vec<FaultEntry>,
    #[serde(default)]
    pub(super) notes: Vec<String>,
    #[serde(default)]
    pub(super) stats: Stats,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) shard: Option<ShardEntry>,
}

/// What `merge` must know of a shard, beyond its faults.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShardEntry {
    /// Which one it is.
    pub id: Shard,
    /// The fingerprint of each source file, by its path.
    #[serde(default)]
    pub sources: BTreeMap<String, String>,
    /// What decides among equal scores, by the id of the fix.
    #[serde(default)]
    pub ties: BTreeMap<String, [usize; 2]>,
}

/// One fault of the report.
#[derive(Debug, Serialize, Deserialize)]
pub struct FaultEntry {
    /// "1" for the first.
    pub id: String,
    pub(super) kind: FaultKind,
    /// The whole panic message.
    #[serde(default)]
    pub message: String,
    /// The code to look at.
    #[serde(default)]
    pub location: Location,
    #[serde(default)]
    pub(super) tests: Vec<String>,
    #[serde(default)]
    pub(super) explanation: Vec<String>,
    #[serde(default)]
    pub(super) suspects: Vec<Suspect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) updated_test: Option<UpdatedTest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) link: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) reproducer: Option<String>,
    /// Best first.
    #[serde(default)]
    pub fixes: Vec<FixEntry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) deciding_test: Option<String>,
}

/// A point in one of the user's files.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Location {
    /// Relative to the workspace root.
    pub file: String,
    /// From 1.
    pub line: usize,
    pub(super) column: usize,
}

/// One fix of the report.
#[derive(Debug, Serialize, Deserialize)]
pub struct FixEntry {
    /// "1.2" for the second fix of the first fault.
    pub id: String,
    pub(super) kind: FixKind,
    #[serde(default)]
    pub(super) strategy: String,
    #[serde(default)]
    pub(super) score: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) confidence: Option<Confidence>,
    /// What it does.
    #[serde(default)]
    pub summary: String,
    /// What speaks for and against it.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// A patch for `git apply`.
    #[serde(default)]
    pub diff: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edits: Vec<EditEntry>,
}

/// New text for a range of bytes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct EditEntry {
    file: String,
    start: usize,
    end: usize,
    text: String,
}

impl Document {
    /// Numbers the faults and fixes, and writes their diffs.
    pub fn new(findings: &Findings) -> Self {
        let faults = &findings.faults;
        let entries: Vec<_> = (0..faults.len()).map(|i| entry(findings, i)).collect();
        let fix_entries = entries.iter().flat_map(|it| &it.fixes);
        let ids = fix_entries.map(|it| it.id.clone());
        let fixes = faults.iter().flat_map(|it| &it.fixes);
        let ties = fixes.map(|it| [it.rank.size, it.rank.arrival]);
        Self {
            version: VERSION,
            shard: findings.shard.map(|id| ShardEntry {
                id,
                sources: findings.sources.clone(),
                ties: ids.zip(ties).collect(),
            }),
            faults: entries,
            notes: findings.notes.clone(),
            stats: findings.stats,
        }
    }

    /// Reads `json`, the contents of the file at `path`.
    pub fn parse(path: &Path, json: &[u8]) -> Result<Self> {
        /// The one key that every version has.
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }

        let Header { version } = parse(path, json)?;
        if version > VERSION {
            return Err(Error::Usage(format!(
                "`{}` has version {version}, from a newer `cargo repair`: \
                 upgrade, or run `cargo repair` again",
                path.display()
            )));
        }
        parse(path, json)
    }

    /// The document as text, with a final line break.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("plain data serializes") + "\n"
    }

    /// Every fix, with its fault.
    pub fn fixes(&self) -> impl Iterator<Item = (&FaultEntry, &FixEntry)> {
        let faults = self.faults.iter();
        faults.flat_map(|fault| fault.fixes.iter().map(move |fix| (fault, fix)))
    }

    /// The id of the best fix of each fault that has one.
    pub fn first_fixes(&self) -> Vec<&str> {
        let first = self.faults.iter().filter_map(|fault| fault.fixes.first());
        first.map(|fix| fix.id.as_str()).collect()
    }
}

/// Reads `json`, the contents of the file at `path`, to which an editor may have added a BOM.
pub fn parse<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    let bom = text::BOM.to_string();
    let json = json.strip_prefix(bom.as_bytes()).unwrap_or(json);
    serde_json::from_slice(json).map_err(|error| damaged(path, error))
}

/// The refusal of a file that a run wrote.
pub fn damaged(path: &Path, reason: impl Display) -> Error {
    let path = path.display();
    Error::Usage(format!(
        "`{path}` is damaged ({reason}): run `cargo repair` again"
    ))
}

fn entry(findings: &Findings, index: usize) -> FaultEntry {
    let faults = &findings.faults;
    let fault = &faults[index];
    let id = (index + 1).to_string();
    let others = faults[..index].iter().chain(&faults[index + 1..]);
    let firsts = others.filter_map(|other| other.fixes.first());
    let neighbours: Vec<&Change> = firsts.flat_map(|fix| &fix.changes).collect();
    let fixes = fault.fixes.iter().zip(1..).map(|(fix, rank)| FixEntry {
        id: format!("{id}.{rank}"),
        kind: fix.kind,
        strategy: fix.strategy.clone(),
        score: score(fix.rank),
        confidence: fix.confidence,
        summary: fix.summary.clone(),
        evidence: fix.evidence.clone(),
        diff: diff::unified(&fix.changes, &neighbours),
        edits: (fix.changes.iter().filter(|_| !findings.lacks_source))
            .flat_map(edits)
            .collect(),
    });
    let (line, column) = text::position(&fault.place.text, fault.place.range.start);
    let file = fault.place.path.clone();
    FaultEntry {
        fixes: fixes.collect(),
        id,
        kind: fault.kind,
        message: fault.message.clone(),
        location: Location { file, line, column },
        tests: fault.tests.clone(),
        explanation: fault.explanation.clone(),
        suspects: fault.suspects.clone(),
        updated_test: fault.updated_test.clone(),
        link: fault.link.clone(),
        reproducer: fault.reproducer.as_ref().map(|it| it.text.clone()),
        deciding_test: fault.deciding_test.clone(),
    }
}

fn edits(change: &Change) -> impl Iterator<Item = EditEntry> {
    change.edits.iter().map(|edit| EditEntry {
        file: change.path.clone(),
        start: edit.range.start,
        end: edit.range.end,
        text: edit.text.clone(),
    })
}

/// The whole part of a `score` is a position here.
const TIERS: [Tier; 6] = [
    Tier::Overruling,
    Tier::Relaxation,
    Tier::Doubtful,
    Tier::Strengthening,
    Tier::Code,
    Tier::Widening,
];

/// `rank` as the one number that the report has for it.
fn score(rank: Rank) -> f64 {
    let whole = TIERS.iter().position(|&it| it == rank.tier).unwrap_or(0);
    whole as f64 + rank.odds.min(0.999)
}

/// The rank that a report has written as `score` and `ties`.
pub(super) fn rank(score: f64, [size, arrival]: [usize; 2]) -> Rank {
    let whole = (score as usize).min(TIERS.len() - 1);
    Rank {
        tier: TIERS[whole],
        odds: score - whole as f64,
        size,
        arrival,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{change, fault, findings};

    #[test]
    fn numbers_faults_and_keeps_their_diffs_apart() {
        let text = "\u{feff}é a\nb\nc\n";
        let fixed = |old, new| fault(text, old, [change("src/lib.rs", text, &[(old, new)])]);
        let document = Document::new(&findings([fixed("a", "x"), fixed("c", "y")]));
        let json = document.to_json().replace('\u{feff}', "<BOM>");
        insta::assert_snapshot!(json, @r#"
        {
          "version": 1,
          "faults": [
            {
              "id": "1",
              "kind": "panic",
              "message": "it broke",
              "location": {
                "file": "src/lib.rs",
                "line": 1,
                "column": 3
              },
              "tests": [
                "works"
              ],
              "explanation": [],
              "suspects": [],
              "fixes": [
                {
                  "id": "1.1",
                  "kind": "implementation",
                  "strategy": "operator",
                  "score": 4.5,
                  "confidence": 0.8,
                  "summary": "change it",
                  "evidence": [
                    "passes 14 tests"
                  ],
                  "diff": "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -1,2 +1,2 @@\n-<BOM>é a\n+<BOM>é x\n b\n",
                  "edits": [
                    {
                      "file": "src/lib.rs",
                      "start": 6,
                      "end": 7,
                      "text": "x"
                    }
                  ]
                }
              ]
            },
            {
              "id": "2",
              "kind": "panic",
              "message": "it broke",
              "location": {
                "file": "src/lib.rs",
                "line": 3,
                "column": 1
              },
              "tests": [
                "works"
              ],
              "explanation": [],
              "suspects": [],
              "fixes": [
                {
                  "id": "2.1",
                  "kind": "implementation",
                  "strategy": "operator",
                  "score": 4.5,
                  "confidence": 0.8,
                  "summary": "change it",
                  "evidence": [
                    "passes 14 tests"
                  ],
                  "diff": "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -2,2 +2,2 @@\n b\n-c\n+y\n",
                  "edits": [
                    {
                      "file": "src/lib.rs",
                      "start": 10,
                      "end": 11,
                      "text": "y"
                    }
                  ]
                }
              ]
            }
          ],
          "notes": [],
          "stats": {
            "tests": 14,
            "candidates": 0,
            "compiled": 0,
            "tested": 0,
            "candidates_judged": 0,
            "judging_seconds": 0.0,
            "calls": 0,
            "builds": 0,
            "seconds": 0.0
          }
        }
        "#);
    }

    #[test]
    fn opens_reports_with_fewer_or_more_keys() {
        let json = r#"{"version": 1, "later": true, "faults": [
            {"id": "1", "kind": "panic", "fixes": [{"id": "1.1", "kind": "implementation"}]}
        ]}"#;
        let document: Document = serde_json::from_str(json).unwrap();
        assert_eq!(document.first_fixes(), ["1.1"]);
    }
}
