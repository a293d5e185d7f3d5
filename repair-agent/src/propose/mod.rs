//! Strategies: pure functions from a suspect site to the candidates that might fix it.
//!
//! A strategy builds nothing and runs nothing. To add one, write its file and list it in `STRATEGIES`.

mod exits;
mod extremes;
mod flow;
mod guards;
mod literals;

mod operators;
mod promises;
mod ranges;
mod schemas;
mod spot;
#[cfg(test)]
mod testing;
mod variables;

pub use spot::{Context, Spot};

use crate::findings::FixKind;
use crate::source::{Edit, FileId, SiteId};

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
];

/// A change that has yet to meet the compiler and the tests.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// Its edits, grouped by the piece of code that they change.
    pub parts: Vec<Part>,
    /// The site that it was proposed for.
    pub site: SiteId,
    /// What it changes.
    pub kind: FixKind,
    /// The name of its strategy.
    pub strategy: &'static str,
    /// About how often it is the right change, given that the site is at fault.
    pub prior: f64,
    /// What it does, in one sentence.
    pub summary: String,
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
    prior: f64,
    summary: String,
}

impl Idea {
    fn new(edits: impl IntoIterator<Item = Edit>, prior: f64, summary: String) -> Self {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        Self {
            edits,
            prior,
            summary,
        }
    }
}

/// All that the strategies propose at `spot`.
pub fn candidates(spot: &Spot<'_>) -> Vec<Candidate> {
    let of_strategy = |&(strategy, propose): &(&'static str, Strategy)| {
        propose(spot).into_iter().map(
            move |Idea {
                      edits,
                      prior,
                      summary,
                  }| Candidate {
                parts: vec![Part {
                    file: spot.node.file.id,
                    edits,
                }],
                site: spot.site,
                kind: FixKind::Implementation,
                strategy,
                prior,
                summary,
            },
        )
    };
    STRATEGIES.iter().flat_map(of_strategy).collect()
}
