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

use self::Trait::{Blind, Expression, Local};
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

/// What holds for all edits of a strategy.
#[derive(PartialEq)]
enum Trait {
    /// They change an expression, and so suit a clause too.
    Expression,
    /// They change a calculation with no look at its values.
    Blind,
    /// They suit the place that they were made for, and seldom its copies.
    Local,
}

const STRATEGIES: &[(&str, Strategy, &[Trait])] = &[
    ("operator", operators::propose, &[Expression, Blind]),
    ("literal", literals::propose, &[Expression, Blind, Local]),
    ("variable", values::propose, &[Expression, Local]),
    ("range", ranges::propose, &[Expression, Blind]),
    ("structure", structure::propose, &[Expression, Blind]),
    ("name", names::propose, &[Expression, Local]),
    ("case", cases::propose, &[Expression, Blind]),
    ("expected", expected::propose, &[]),
    ("guard", guards::propose, &[]),
    ("schema", missing_calls::propose, &[]),
    ("flow", flow::propose, &[]),
    ("extreme", extremes::propose, &[]),
    ("promise", promises::propose, &[]),
    ("cast", casts::propose, &[]),
    (patterns::NAME, patterns::propose, &[]),
    ("reuse", reuse::propose, &[Local]),
    ("step", steps::propose, &[]),
    ("condition", conditions::propose, &[]),
    ("statement", statements::propose, &[Local]),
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
    ask(ctx, |_| true)
}

/// Those of them that suit a clause.
fn edits(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    ask(ctx, |traits| traits.contains(&Expression))
}

fn is_local(strategy: &str) -> bool {
    (STRATEGIES.iter()).any(|(name, _, traits)| *name == strategy && traits.contains(&Local))
}

fn ask(ctx: &SiteContext<'_>, is_wanted: fn(&[Trait]) -> bool) -> Vec<Candidate> {
    let share = if ctx.is_excused() { 0.3 } else { 1.0 };
    let mut candidates = Vec::new();
    for &(name, propose, traits) in STRATEGIES.iter().filter(|it| is_wanted(it.2)) {
        let mut proposals = propose(ctx);
        if traits.contains(&Blind) {
            ctx.weigh_by_values(&mut proposals);
        }
        candidates.extend(proposals.into_iter().map(|mut it| {
            it.prior *= share;
            it.at(ctx, name)
        }));
    }
    candidates
}
