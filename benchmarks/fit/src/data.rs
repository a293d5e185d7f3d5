//! The numbers that are kept of each replayed fix: no name, and no code.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use repair_core::rank::features::Features;
use repair_mining::replay::{Likeness, Lineup, Loss, Replay, Rival};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// One real fix.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fix {
    /// The same for all fixes of one repository.
    pub repository: usize,
    /// The stage that lost it, unless a right candidate passed.
    pub lost: Option<Loss>,
    /// Those that passed the tests.
    pub candidates: Vec<Example>,
    /// The first of `cargo repair panic`, if the tests panicked and it had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Example>,
}

/// The suspects of one real fix that lies in a function.
#[derive(Debug, Serialize, Deserialize)]
pub struct Suspects {
    /// The same number as its fix has.
    pub repository: usize,
    #[serde(flatten)]
    pub lineup: Lineup,
}

/// One patch.
#[derive(Debug, Serialize, Deserialize)]
pub struct Example {
    pub right: bool,
    pub labelled_by: Source,
    pub features: Features,
}

/// Where a label is from.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The replay's own comparison.
    Replay,
    /// A model that read the patch beside the real fix.
    Model,
}

/// The records in the file at `path`, one on each line.
pub fn read<T: DeserializeOwned>(path: &str) -> Result<Vec<T>> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read `{path}`"))?;
    let records = serde_json::Deserializer::from_str(&text).into_iter();
    records
        .try_collect()
        .with_context(|| format!("`{path}` is damaged"))
}

/// Replaces them.
pub fn write<T: Serialize>(path: &str, records: &[T]) -> Result<()> {
    let lines: Vec<_> = records.iter().map(serde_json::to_string).try_collect()?;
    fs::write(path, lines.join("\n") + "\n").with_context(|| format!("cannot write `{path}`"))
}

/// The fixes that `cargo repair history --replay` has left in `folder`, and their suspects.
///
/// A fix with a candidate that the replay could not judge is left out: to call that wrong would teach the model so.
pub fn of_journal(folder: &Path, repository: usize) -> Result<(Vec<Fix>, Vec<Suspects>)> {
    let unreadable = |path: &Path| format!("cannot read `{}`", path.display());
    let entries = fs::read_dir(folder).with_context(|| unreadable(folder))?;
    let paths: Vec<_> = entries.map_ok(|it| it.path()).try_collect()?;
    let (mut fixes, mut suspects) = (Vec::new(), Vec::new());
    for path in paths.into_iter().sorted() {
        let bytes = fs::read(&path).with_context(|| unreadable(&path))?;
        let replay: Replay = serde_json::from_slice(&bytes).with_context(|| unreadable(&path))?;
        let Ok(attempt) = replay.attempt else {
            continue;
        };
        suspects.extend(attempt.lineup.map(|lineup| Suspects { repository, lineup }));
        if attempt
            .rivals
            .iter()
            .all(|it| it.likeness != Likeness::Undecided)
        {
            fixes.push(Fix {
                repository,
                lost: attempt.loss.filter(|&it| it != Loss::Ranking),
                candidates: attempt.rivals.into_iter().map(example).collect(),
                suggestion: None,
            });
        }
    }
    Ok((fixes, suspects))
}

fn example(rival: Rival) -> Example {
    let rounded = |(name, value): (String, f64)| (name, (value * 1000.0).round() / 1000.0);
    Example {
        right: rival.likeness.is_right(),
        labelled_by: Source::Replay,
        features: rival.features.into_iter().map(rounded).collect(),
    }
}
