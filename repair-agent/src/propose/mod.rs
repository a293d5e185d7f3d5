//! Strategies: pure functions from a suspect site to the candidates that might fix it.
//!
//! A strategy builds nothing and runs nothing. To add one, write its file and list it in `STRATEGIES`.

pub mod angelic;
mod cases;
mod casts;
mod covering;
mod donors;
mod exits;
mod extremes;

mod flow;
mod guards;
mod literals;
mod lookups;
mod names;
mod operators;
mod patterns;
mod promises;
mod ranges;
mod reuse;
mod schemas;
mod spot;
mod stale;
pub mod strengthen;
mod structure;
mod table;
#[cfg(test)]
mod testing;
mod twins;
mod variables;
pub mod weaken;
pub mod widenings;

use itertools::Itertools;

pub use covering::covering;
pub use donors::Donors;
pub use patterns::suggestions;
pub use spot::{Context, Spot};
pub use twins::Twins;

use crate::findings::FixKind;
use crate::source::{Edit, FileId, Kind, Program, SiteId, syntax};

type Strategy = fn(&Spot<'_>) -> Vec<Idea>;

const STRATEGIES: &[(&str, Strategy)] = &[
    ("operator", operators::propose),
    ("literal", literals::propose),
    ("variable", variables::propose),
    ("range", ranges::propose),
    ("guard", guards::propose),
    ("schema", schemas::propose),
    ("flow", flow::propose),
    ("extreme", extremes::propose),
    ("promise", promises::propose),
    ("structure", structure::propose),
    ("name", names::propose),
    ("cast", casts::propose),
    (patterns::NAME, patterns::propose),
    ("reuse", reuse::propose),
    ("lookup", lookups::propose),
    ("stale", stale::propose),
    ("case", cases::propose),
];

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
    /// It widens a precondition to let in so many `runs`, generated ones among them, which were all fine.
    Admits { runs: usize },
    /// It weakens a clause on less evidence.
    Relaxes { runs: usize },
    /// It adds preconditions to `functions`, which let in the `passing` calls and refuse the `failing` ones.
    Refuses {
        functions: Vec<String>,
        passing: usize,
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
        let span = |part: &Part| {
            let extent = syntax::extent(&part.edits);
            (
                part.file,
                measure(part.file, extent.start),
                measure(part.file, extent.end),
            )
        };
        let mut pairs = self
            .parts
            .iter()
            .map(span)
            .cartesian_product(other.parts.iter().map(span));
        pairs.any(|(a, b)| a.0 == b.0 && a.1 <= b.2 + distance && b.1 <= a.2 + distance)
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

/// What a strategy says of a candidate.
#[derive(Debug)]
struct Idea {
    edits: Vec<Edit>,
    effect: Effect,
    prior: f64,
    summary: String,
}

impl Idea {
    fn new(edits: impl IntoIterator<Item = Edit>, prior: f64, summary: String) -> Self {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        Self {
            edits,
            effect: Effect::Code,
            prior,
            summary,
        }
    }

    /// It as a candidate of `strategy` for `spot`.
    fn at(self, spot: &Spot<'_>, strategy: &'static str) -> Candidate {
        let Self {
            edits,
            effect,
            prior,
            summary,
        } = self;
        let mut around = spot.node.file.covering(&syntax::extent(&edits)).ancestors();
        let stores = around.any(|it| it.kind() == Kind::Assign && donors::written(it).is_some());
        let effect = if stores && effect == Effect::Code {
            Effect::State
        } else {
            effect
        };
        Candidate {
            parts: vec![Part {
                file: spot.node.file.id,
                edits,
            }],
            site: spot.site,
            effect,
            strategy,
            prior,
            summary,
        }
    }

    /// Marks it as changing what is stored.
    fn storing(self) -> Self {
        Self {
            effect: Effect::State,
            ..self
        }
    }

    /// Marks it as making the call do nothing, if it `is_idle`.
    fn idle_if(self, is_idle: bool) -> Self {
        Self {
            effect: if is_idle { Effect::Idle } else { self.effect },
            ..self
        }
    }
}

/// All that the strategies propose at `spot`.
pub fn candidates(spot: &Spot<'_>) -> Vec<Candidate> {
    let of_strategy = |&(strategy, propose): &(&'static str, Strategy)| {
        propose(spot)
            .into_iter()
            .map(move |idea| idea.at(spot, strategy))
    };
    STRATEGIES.iter().flat_map(of_strategy).collect()
}
