//! Strategies: pure functions from a suspect site to the candidates that might fix it.
//!
//! A strategy builds nothing and runs nothing. To add one, write its file and list it in `STRATEGIES`.
//! One that needs runs of its own is an [experiment](experiments).

mod context;
mod covering;
mod exits;
pub mod experiments;
mod from_change;
mod from_crate;
mod from_failure;
mod mutations;
mod nodes;
mod queue;
mod suspect_sites;
mod synthesised;
#[cfg(test)]
mod testing;
mod writing;

use repair_model::candidate::{Candidate, Effect, Part};
use repair_syntax::source::{Edit, Kind, expr};

use self::from_crate::{donors, reuse};
use self::from_failure::{expected, extremes, guards, missing_calls, patterns, promises};
use self::mutations::{cases, casts, flow, literals, names, operators, ranges, structure};
use self::synthesised::{conditions, statements, steps, values};

pub use context::{FaultContext, SiteContext};
pub use covering::covering;
pub use from_crate::donors::Donors;
pub use from_crate::twins::Twins;
pub use from_failure::patterns::suggestions;
pub use queue::{Entry, Queue};
pub use suspect_sites::SuspectSites;

type Strategy = fn(&SiteContext<'_>) -> Vec<Proposal>;

/// Those that edit an expression, and so suit a clause too.
const EDITS: &[(&str, Strategy)] = &[
    ("operator", operators::propose),
    ("literal", literals::propose),
    ("variable", values::propose),
    ("range", ranges::propose),
    ("structure", structure::propose),
    ("name", names::propose),
    ("case", cases::propose),
];

const STRATEGIES: &[(&str, Strategy)] = &[
    ("expected", expected::propose),
    ("guard", guards::propose),
    ("schema", missing_calls::propose),
    ("flow", flow::propose),
    ("extreme", extremes::propose),
    ("promise", promises::propose),
    ("cast", casts::propose),
    (patterns::NAME, patterns::propose),
    ("reuse", reuse::propose),
    ("step", steps::propose),
    ("condition", conditions::propose),
    ("statement", statements::propose),
];

/// Those that change a calculation with no look at its values.
const BLIND: [&str; 5] = ["operator", "literal", "range", "structure", "case"];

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
            prior: self.prior * if ctx.is_excused() { 0.3 } else { 1.0 },
            summary: self.summary,
        }
    }

    /// Marks it as changing what is stored, if its new `statement` does.
    fn storing(mut self, statement: &str) -> Self {
        if statement.starts_with("self.") {
            self.effect = Effect::State;
        }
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
    [edits(ctx), ask(ctx, STRATEGIES)].concat()
}

fn edits(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    ask(ctx, EDITS)
}

fn ask(ctx: &SiteContext<'_>, strategies: &[(&'static str, Strategy)]) -> Vec<Candidate> {
    let answer = |&(name, propose): &(_, Strategy)| {
        let mut proposals = propose(ctx);
        if BLIND.contains(&name) {
            ctx.weigh_by_values(&mut proposals);
        }
        proposals.into_iter().map(move |it| it.at(ctx, name))
    };
    strategies.iter().flat_map(answer).collect()
}
