//! Strategies: pure functions from a suspect site to the candidates that might fix it.
//!
//! A strategy builds nothing and runs nothing. To add one, write its file and list it in `STRATEGIES`.
//! One that needs runs of its own is an [experiment](experiments).

mod context;
mod covering;
pub mod experiments;
mod from_crate;
mod from_failure;
mod mutations;
mod queue;
mod suspect_sites;
mod synthesis;
#[cfg(test)]
mod testing;

use repair_model::candidate::{Candidate, Effect, Part};
use repair_syntax::source::{Edit, Kind, expr};

use self::from_crate::{donors, lookups, reuse, stale};
use self::from_failure::{extremes, guards, missing_calls, patterns, promises};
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
    ("stale", stale::propose),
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

    /// It as a candidate of `strategy` for `spot`.
    fn at(self, ctx: &SiteContext<'_>, strategy: &'static str) -> Candidate {
        let Self {
            edits,
            effect,
            prior,
            summary,
        } = self;
        let mut around = ctx.node.file.covering(&expr::extent(&edits)).ancestors();
        let stores = around.any(|it| it.kind() == Kind::Assign && donors::written(it).is_some());
        let effect = if stores && effect == Effect::Code {
            Effect::State
        } else {
            effect
        };
        Candidate {
            parts: vec![Part {
                file: ctx.node.file.id,
                edits,
            }],
            site: ctx.site,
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
pub fn candidates(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    let of_strategy = |&(strategy, propose): &(&'static str, Strategy)| {
        propose(ctx)
            .into_iter()
            .map(move |proposal| proposal.at(ctx, strategy))
    };
    STRATEGIES.iter().flat_map(of_strategy).collect()
}
