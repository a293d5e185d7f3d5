//! The source behind some reports: the lines that their diffs quote, or all of it from a checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};
use std::sync::Arc;

use itertools::Itertools;
use repair_model::error::Result;
use repair_model::findings::{Change, Place, fingerprint};

use super::reports::Report;
use crate::report::blocks::lines;
use crate::report::document::{Location, damaged};
use crate::report::patch;
use crate::report::text::BOM;

/// No real line or column lies beyond this, and the text in front of one has to be made up.
const FURTHEST: usize = 1 << 22;

/// The text of each file by its path. A line that is not known is empty.
#[derive(Debug)]
pub struct Sources(BTreeMap<String, Arc<str>>);

impl Sources {
    /// What the diffs of `reports` quote. That is enough to write those diffs again, with any context.
    pub fn of_diffs(reports: &[Report]) -> Result<Self> {
        let mut files = BTreeMap::<String, BTreeMap<usize, (String, &Report)>>::new();
        for report in reports {
            let mut locations = report.document.faults.iter().map(|it| &it.location);
            if locations.any(|it| it.line.max(it.column) > FURTHEST) {
                return Err(damaged(&report.path, "a location is out of range"));
            }
            for (_, fix) in report.document.fixes() {
                let invalid = || damaged(&report.path, format!("fix {} has no valid diff", fix.id));
                let patches = patch::parse(&fix.diff)
                    .filter(|all| !all.is_empty() && all.iter().all(is_sound))
                    .ok_or_else(invalid)?;
                for patch in patches {
                    let known = files.entry(patch.path.clone()).or_default();
                    for (at, line) in patch.old_lines() {
                        let (known, other) = known.entry(at).or_insert((line.to_owned(), report));
                        if known != line {
                            return Err(other.differs_from(report, &patch.path));
                        }
                    }
                }
            }
        }
        let texts = files.into_iter().map(|(path, known)| {
            let length = known.keys().next_back().map_or(0, |last| last + 1);
            let lines = (0..length).map(|at| known.get(&at).map_or("\n", |(line, _)| line));
            (path, String::from_iter(lines).into())
        });
        Ok(Self(texts.collect()))
    }

    /// Takes the whole files from the workspace at `root`, or says why they are not those of `reports`.
    pub fn complete(&mut self, reports: &[Report], root: Option<&Path>) -> Result<(), String> {
        let root = root.ok_or("there is no workspace here")?;
        let mut whole = BTreeMap::new();
        let fingerprints = reports.iter().find_map(Report::sources);
        for (path, expected) in fingerprints.into_iter().flatten() {
            let text = is_inside(path).then(|| fs::read_to_string(root.join(path)).ok());
            let text = text.flatten().filter(|it| fingerprint(it) == *expected);
            let text = text.ok_or_else(|| format!("`{path}` differs from what the shards read"))?;
            whole.insert(path.clone(), Arc::<str>::from(text));
        }
        for (path, quoted) in &self.0 {
            let text = whole
                .get(path)
                .ok_or("only the report of a `--shard` run names its source")?;
            let actual = lines(text);
            let fits = |(at, line): (usize, &str)| {
                actual
                    .get(at)
                    .is_some_and(|&real| real == line || line == "\n")
            };
            if !lines(quoted).into_iter().enumerate().all(fits) {
                return Err(format!("a diff does not fit `{path}`"));
            }
        }
        self.0 = whole;
        Ok(())
    }

    /// What one of the reports' diffs does.
    pub fn changes(&self, diff: &str) -> Vec<Change> {
        let patches = patch::parse(diff).into_iter().flatten();
        let change = |patch: patch::FilePatch| {
            let before = self.0[&patch.path].clone();
            Change {
                edits: patch.edits(&before),
                path: patch.path,
                before,
            }
        };
        patches.map(change).collect()
    }

    /// The rest of the line from `location` on. It is empty if that line is not known.
    pub fn place(&self, Location { file, line, column }: &Location) -> Place {
        let (above, left) = (line.saturating_sub(1), column.saturating_sub(1));
        let known = self.0.get(file).and_then(|text| {
            let lines = lines(text);
            let line = lines.get(above)?;
            let mut characters = line.char_indices().skip_while(|&(_, first)| first == BOM);
            let start: usize = lines[..above].iter().map(|line| line.len()).sum();
            let range = start + characters.nth(left)?.0..start + line.trim_end().len();
            (!range.is_empty()).then(|| (text.clone(), range))
        });
        let (text, range) = known.unwrap_or_else(|| {
            let blank = "\n".repeat(above) + &" ".repeat(left);
            (blank.into(), above + left..above + left)
        });
        Place {
            path: file.clone(),
            text,
            range,
        }
    }
}

fn is_sound(patch: &patch::FilePatch) -> bool {
    is_inside(&patch.path) && patch.old_lines().all(|(at, _)| at < FURTHEST)
}

/// A report may come from anywhere, and must not lead `apply` out of the workspace.
fn is_inside(path: &str) -> bool {
    let parts = Path::new(path).components().collect_vec();
    !parts.is_empty() && parts.iter().all(|it| matches!(it, Component::Normal(_)))
}
