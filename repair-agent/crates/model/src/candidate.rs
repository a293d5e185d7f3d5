//! A change that a strategy proposes.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use repair_syntax::source::{Edit, FileId, Program, SiteId, apply, expr};

use crate::compiler::Texts;
use crate::findings::{Change, FixKind};
use crate::options::Shard;

/// The strategy of the patches that another program writes.
pub const PROPOSER: &str = "proposer";

/// A change that has yet to meet the compiler and the tests.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// Its edits, grouped by the piece of code that they change.
    pub parts: Vec<Part>,
    /// The site that it was proposed for.
    pub site: SiteId,
    /// What it changes.
    pub effect: Effect,
    /// The name of its strategy.
    pub strategy: &'static str,
    /// About how often it is the right change, given that the site is at fault.
    pub prior: f64,
    /// What it does, in one sentence.
    pub summary: String,
}

/// What a candidate does to the program's behaviour or its contracts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// It changes the code.
    Code,
    /// It changes what the code stores, and so what later calls find.
    State,
    /// It changes the code so that the failing call does nothing at all.
    Idle,
    /// It widens a precondition to let in some runs, generated ones among them, which were all fine.
    Admits {
        /// How many.
        runs: usize,
    },
    /// It weakens a clause on less evidence.
    Relaxes {
        /// How many runs support it.
        runs: usize,
    },
    /// It adds preconditions to some functions.
    Refuses {
        /// Their titles.
        functions: Vec<String>,
        /// How many calls they let in.
        passing: usize,
        /// How many they refuse.
        failing: usize,
    },
}

impl Effect {
    /// The kind of fix that has it.
    pub fn kind(&self) -> FixKind {
        match self {
            Self::Code | Self::State | Self::Idle => FixKind::Implementation,
            Self::Admits { .. } | Self::Relaxes { .. } => FixKind::Weaken,
            Self::Refuses { .. } => FixKind::Strengthen,
        }
    }
}

impl Candidate {
    /// Writes `text` for the last `old` in `program`. It is for tests that ask no strategy.
    pub fn replacing(program: &Program, old: &str, text: &str) -> Self {
        let node = program.find(old);
        let (file, edits) = (node.file.id, vec![Edit::replace(node.range(), text)]);
        Self {
            parts: vec![Part { file, edits }],
            site: program.site_around(node).expect("it is in a function"),
            effect: Effect::Code,
            strategy: "test",
            prior: 0.5,
            summary: text.to_owned(),
        }
    }

    /// Both as one change, whose effect is that of the first.
    pub fn joined(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self.summary += &format!(", and {}", other.summary);
        self
    }

    /// The edits of all its parts.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.parts.iter().flat_map(|part| &part.edits)
    }

    /// What it does to each file.
    pub fn changes(&self, program: &Program) -> Vec<Change> {
        changes(program, &self.parts)
    }

    /// Whether `shard` is the one to judge it.
    pub fn falls_to(&self, shard: Shard) -> bool {
        let key = |edit: &Edit| format!("{}:{}", edit.range.start, edit.text);
        shard.owns(&self.edits().map(key).join(""))
    }

    /// The length of its new text.
    pub fn size(&self) -> usize {
        self.edits().map(|edit| edit.text.len()).sum()
    }

    /// Whether both change the same code.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.is_within(0, other, |_, offset| offset)
    }

    /// Whether no unchanged line lies between them, which `git apply` needs to take one after the other.
    pub fn adjoins(&self, other: &Self, program: &Program) -> bool {
        self.is_within(1, other, |file, offset| program[file].line_of(offset))
    }

    fn is_within(
        &self,
        distance: usize,
        other: &Self,
        measure: impl Fn(FileId, usize) -> usize,
    ) -> bool {
        let is_near = |(ours, theirs): (&Part, &Part)| {
            let span = |part: &Part| {
                let extent = expr::extent(&part.edits);
                [extent.start, extent.end].map(|offset| measure(part.file, offset))
            };
            let ([start, end], [other_start, other_end]) = (span(ours), span(theirs));
            ours.file == theirs.file
                && start <= other_end + distance
                && other_start <= end + distance
        };
        iproduct!(&self.parts, &other.parts).any(is_near)
    }
}

/// Edits within one function that only make sense together.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Part {
    /// The file that they apply to.
    pub file: FileId,
    /// In order, and without overlap.
    pub edits: Vec<Edit>,
}

/// The edits of `parts`, in order, by file.
pub fn edits_by_file<'a>(parts: impl IntoIterator<Item = &'a Part>) -> BTreeMap<FileId, Vec<Edit>> {
    let mut files: BTreeMap<_, Vec<Edit>> = BTreeMap::new();
    for part in parts {
        let edits = files.entry(part.file).or_default();
        edits.extend_from_slice(&part.edits);
    }
    for edits in files.values_mut() {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    }
    files
}

/// What `parts` do to each file.
pub fn changes(program: &Program, parts: &[Part]) -> Vec<Change> {
    let change = |(file, edits): (FileId, _)| Change {
        path: program[file].path.clone(),
        before: program[file].text.clone(),
        edits,
    };
    edits_by_file(parts).into_iter().map(change).collect()
}

/// The files that `parts` change, as they are then.
pub fn texts<'a>(program: &Program, parts: impl IntoIterator<Item = &'a Part>) -> Texts {
    let patch = |(file, edits): (FileId, Vec<Edit>)| {
        let file = &program[file];
        (file.path.clone(), apply(&file.text, &edits))
    };
    edits_by_file(parts).into_iter().map(patch).collect()
}
