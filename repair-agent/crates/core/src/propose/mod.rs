//! Strategies: pure functions from a suspect site to the candidates that might fix it.
//!
//! A strategy builds nothing and runs nothing. To add one, write its file and list it in `STRATEGIES`.
//! One that needs runs of its own is an [experiment](experiments).

mod context;
mod covering;
pub mod experiments;
mod from_change;
mod from_crate;
mod from_failure;
mod mutations;
mod nodes;
mod queue;
mod suspect_sites;
mod synthesis;
#[cfg(test)]
mod testing;

use repair_model::candidate::{Candidate, Effect, Part};
use repair_syntax::source::{Edit, Kind, expr};

use self::from_crate::{donors, lookups, reuse};
use self::from_failure::{expected, extremes, guards, missing_calls, patterns, promises};
use self::mutations::{
    cases, casts, flow, literals, names, operators, ranges, structure, variables,
};

pub use context::{FaultContext, SiteContext};
pub use covering::covering;
pub use from_crate::donors::Donors;
pub use from_crate::twins::Twins;
pub use from_failure::patterns::suggestions;
pub use queue::{Entry, Queue};
pub use suspect_sites::SuspectSites;

type Strategy = fn(&SiteContext<'_>) -> Vec<Proposal>;

const STRATEGIES: &[(&str, Strategy)] = &[
    ("operator", operators::propose),
    ("literal", literals::propose),
    ("expected", expected::propose),
    ("variable", variables::propose),
    ("range", ranges::propose),
    ("guard", guards::propose),
    ("schema", missing_calls::propose),
    ("flow", flow::propose),
    ("extreme", extremes::propose),
    ("promise", promises::propose),
    ("structure", structure::propose),
    ("name", names::propose),
    ("cast", casts::propose),
    (patterns::NAME, patterns::propose),
    ("reuse", reuse::propose),
    ("lookup", lookups::propose),
    ("case", cases::propose),
];

/// What a strategy says of a candidate.
#[derive(Debug)]
pub(crate) struct Proposal {
    edits: Vec<Edit>,
    effect: Effect,
    prior: f64,
    summary: String,
}

impl Proposal {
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

    /// It as a candidate of `strategy` for the site of `ctx`.
    fn at(self, ctx: &SiteContext<'_>, strategy: &'static str) -> Candidate {
        let file = ctx.node.file;
        let mut around = file.covering(&expr::extent(&self.edits)).ancestors();
        let stores = around.any(|it| it.kind() == Kind::Assign && donors::written(it).is_some());
        Candidate {
            parts: vec![Part {
                file: file.id,
                edits: self.edits,
            }],
            site: ctx.site,
            effect: match self.effect {
                Effect::Code if stores => Effect::State,
                effect => effect,
            },
            strategy,
            prior: self.prior,
            summary: self.summary,
        }
    }

    /// Marks it as changing what is stored.
    fn storing(mut self) -> Self {
        self.effect = Effect::State;
        self
    }

    /// Marks it as making the call do nothing, if it `is_idle`.
    fn idle_if(mut self, is_idle: bool) -> Self {
        if is_idle {
            self.effect = Effect::Idle;
        }
        self
    }
}

/// All that the strategies propose at the site of `ctx`.
pub fn candidates(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for &(strategy, propose) in STRATEGIES {
        candidates.extend(propose(ctx).into_iter().map(|it| it.at(ctx, strategy)));
    }
    candidates
}
