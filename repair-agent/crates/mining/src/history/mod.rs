//! Says which past commits lie in the search space of which repair system, after RSCommitDetector.
//!
//! It judges one commit at a time, from text. It starts no process and builds nothing.

mod ingredients;
mod matching;
mod misses;
pub(crate) mod paths;
#[cfg(test)]
mod recall;
mod sifting;
mod spaces;
mod survey;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use serde::Serialize;

pub use survey::{Detected, Survey};

use repair_core::propose;
use repair_model::commit::Commit;
use repair_model::error::Result;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::{Node, Production, Program, diff};

use self::ingredients::Ingredients;
use self::paths::FileRole;
use self::spaces::{SPACES, Space};

/// The name of this tool's own search space.
const OURS: &str = "cargo-repair";

/// Gives a file's text by its hash, if that can be had.
pub type ReadBlob<'a> = &'a (dyn Fn(&str) -> Result<Option<String>> + Sync);

/// What one commit is.
#[derive(Debug, PartialEq)]
pub enum CommitVerdict {
    /// It is in no space, for a reason that takes no edit script.
    Skipped(Reason),
    /// It changes the code of one file.
    Judged(Judgement),
}

/// Why a commit has no edit script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// It has several parents.
    Merge,
    /// It has none: it is the first, or a shallow clone ends there.
    Root,
    /// It changes only tests, docs, manifests, comments and layout.
    NoCode,
    /// It changes a file that is neither Rust nor set aside, binary ones among them.
    OtherFiles,
    /// It adds, deletes or renames source.
    MovesFiles,
    /// It changes something outside the bodies of functions.
    Declarations,
    /// It changes several files of code, or writes more than any system.
    Large,
    /// A version of its file is absent, too long, not UTF-8, or not Rust.
    Unreadable,
}

/// What the systems make of a change to one file.
#[derive(Debug, Default, PartialEq)]
pub struct Judgement {
    path: String,
    line: usize,
    /// The systems whose space it is in, each with its pattern or strategy.
    matches: Vec<(&'static str, &'static str)>,
    /// What it does, if it is small and not in our own space.
    missed: Option<String>,
}

/// The names of all systems.
pub fn systems() -> impl Iterator<Item = &'static str> {
    SPACES.iter().map(|it| it.name).chain([OURS])
}

/// Judges `commit`.
pub fn judge(commit: &Commit, read: ReadBlob<'_>, patterns: &PatternSet) -> Result<CommitVerdict> {
    let skip = |reason| Ok(CommitVerdict::Skipped(reason));
    let is_aside = |path: &str| paths::role(path) == FileRole::Aside;
    let mut files = commit.files.iter().collect_vec();
    files.retain(|it| !(is_aside(&it.path) && it.renamed_from.as_deref().is_none_or(is_aside)));
    let has_other = files
        .iter()
        .any(|it| paths::role(&it.path) == FileRole::Other);
    let has_moved = files
        .iter()
        .any(|it| it.renamed_from.is_some() || it.blobs.contains(&None));
    match commit.parents {
        0 => return skip(Reason::Root),
        2.. => return skip(Reason::Merge),
        _ if has_other => return skip(Reason::OtherFiles),
        _ if has_moved => return skip(Reason::MovesFiles),
        _ => {}
    }
    let text = |hash: &Option<String>| read(hash.as_deref().unwrap_or_default());
    let mut changed = None;
    for file in files {
        let [before, after] = file.blobs.each_ref().map(text);
        let (Some(before), Some(after)) = (before?, after?) else {
            return skip(Reason::Unreadable);
        };
        let [before, after] = [&before, &after].map(|it| Production::of(it));
        let [old, new] = [&before, &after].map(Production::tokens);
        if old == new {
            continue;
        }
        if changed.is_some() {
            return skip(Reason::Large);
        }
        if let Some(reason) = sifting::obstacle(&old, &new) {
            return skip(reason);
        }
        changed = Some((&file.path, before.text(), after.text()));
    }
    match changed {
        Some((path, before, after)) => Ok(judge_file(path, &before, &after, patterns)),
        None => skip(Reason::NoCode),
    }
}

fn judge_file(path: &str, before: &str, after: &str, patterns: &PatternSet) -> CommitVerdict {
    let (Ok(before), Ok(after)) = (Program::lone(before), Program::lone(after)) else {
        return CommitVerdict::Skipped(Reason::Unreadable);
    };
    let (old, new) = (root(&before), root(&after));
    let Some(first) = diff::script(old, new).first().map(|it| it.place()) else {
        return CommitVerdict::Skipped(Reason::NoCode);
    };
    let ours = propose::covering(&before, patterns, old, new);
    let mut matches = matches(&before, &after);
    matches.extend(ours.map(|strategy| (OURS, strategy)));
    CommitVerdict::Judged(Judgement {
        path: path.to_owned(),
        line: old.file.line_of(first.range().start),
        matches,
        missed: ours.is_none().then(|| misses::name(old, new)).flatten(),
    })
}

/// The eight systems that could turn `before` into `after`, each with its pattern.
fn matches(before: &Program, after: &Program) -> Vec<(&'static str, &'static str)> {
    let changes = matching::interpretations(root(before), root(after));
    let ingredients = Ingredients::new(before, after);
    let first_match = |space: &Space| {
        let mut pairs = space.patterns.iter().cartesian_product(&changes);
        let (pattern, _) =
            pairs.find(|(pattern, change)| change.is_instance(pattern, &ingredients))?;
        Some((space.name, pattern.0))
    };
    SPACES.iter().filter_map(first_match).collect()
}

/// The only file of `program`.
fn root(program: &Program) -> Node<'_> {
    program.files().next().expect("it has one file").root()
}
