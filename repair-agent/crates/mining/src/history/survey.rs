//! The verdicts of a range of commits, counted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use repair_model::commit::Commit;

use super::{CommitVerdict, Reason};

/// What a range came to. It keeps only the commits that lie in some space.
#[derive(Debug, Default)]
pub struct Survey {
    /// How many commits it has.
    pub scanned: usize,
    /// Those that lie in some space, newest first.
    pub commits: Vec<Detected>,
    /// How many were set aside, by reason.
    pub skipped: BTreeMap<Reason, usize>,
    /// Remarks on the repository.
    pub notes: Vec<String>,
    /// The wall time.
    pub seconds: f64,
    /// For each kind of small change that our own space lacks: how often it came, and its latest commit.
    missed: BTreeMap<String, (usize, String)>,
}

/// A commit that lies in some space.
#[derive(Debug)]
pub struct Detected {
    /// Its hash.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// The file that it changes, from the top of the repository.
    pub path: String,
    /// The first line that it changes, in the old version.
    pub line: usize,
    /// The systems, each with its matching pattern or strategy.
    pub matches: Vec<(&'static str, &'static str)>,
}

impl Survey {
    /// Counts one more commit.
    pub fn add(&mut self, Commit { id, subject, .. }: Commit, verdict: CommitVerdict) {
        self.scanned += 1;
        match verdict {
            CommitVerdict::Skipped(reason) => *self.skipped.entry(reason).or_default() += 1,
            CommitVerdict::Judged(judgement) => {
                if let Some(change) = judgement.missed {
                    let (count, _) = self.missed.entry(change).or_insert_with(|| (0, id.clone()));
                    *count += 1;
                }
                if !judgement.matches.is_empty() {
                    self.commits.push(Detected {
                        id,
                        subject,
                        path: judgement.path,
                        line: judgement.line,
                        matches: judgement.matches,
                    });
                }
            }
        }
    }

    /// For each system: its name, how many commits lie in its space, and how many in no other.
    pub fn systems(&self) -> impl Iterator<Item = (&'static str, usize, usize)> {
        super::systems().map(|name| {
            let is_own = |commit: &&Detected| commit.matches.iter().any(|found| found.0 == name);
            let own = self.commits.iter().filter(is_own);
            let unique = own.clone().filter(|commit| commit.matches.len() == 1);
            (name, own.count(), unique.count())
        })
    }

    /// `count` commits as a share of all, from 0 to 1.
    pub fn share(&self, count: usize) -> f64 {
        count as f64 / self.scanned.max(1) as f64
    }

    /// The kinds of small change that our own space lacks, the most frequent first, each with its count and a commit.
    pub fn missed(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        self.missed
            .iter()
            .map(|(change, (count, id))| (change.as_str(), *count, id.as_str()))
            .sorted_by_key(|&(_, count, _)| Reverse(count))
    }
}
