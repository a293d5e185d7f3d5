//! A value outside a linear clause, brought to the nearest value that the clause allows.

use std::cmp::Reverse;

use itertools::{Either, Itertools};
use repair_syntax::logic::{Bound, Formula, Sum};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{ClauseKind, Kind, scope};

use crate::diagnose::RequiredCondition;
use crate::propose::writing::{quoted, replacement};
use crate::propose::{Proposal, SiteContext, nodes};

/// Stands for the chosen variable while a clause is solved for it.
const VARIABLE: &str = "__variable";

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    match ctx.required_condition().filter(|_| ctx.is_failing_site()) {
        Some(required) => arguments(ctx, &required),
        None => assignments(ctx),
    }
}

/// For a precondition: each argument that it bounds, the one that it names most often first.
fn arguments(ctx: &SiteContext<'_>, required: &RequiredCondition<'_>) -> Vec<Proposal> {
    let Some(breach) = ctx.symptom.and_then(|it| it.breach.as_ref()) else {
        return Vec::new();
    };
    let (program, conjunct) = (ctx.program, ctx.program.node(breach.conjunct));
    let uses = |name: &str| {
        let paths = nodes::of_kind(conjunct, Kind::Path);
        paths.filter(|path| path.text() == name).count()
    };
    let variables = required.arguments.iter().filter(|(name, argument)| {
        *name != "self" && uses(name) > 0 && ctx.may_be_integer(*argument)
    });
    let variables = variables.sorted_by_key(|(name, _)| Reverse(uses(name)));
    let mut proposals = Vec::new();
    for (&(name, argument), rank) in variables.zip(1..) {
        let read = |clause| {
            let code = required.said_of(clause, Some((name, VARIABLE)));
            Formula::read(&expr::one_line(&code.text), &|_| true)
        };
        let clauses = program.clauses(&program[breach.function], ClauseKind::Require);
        let whole = Formula::All(clauses.map(read).collect());
        let is_unsigned = ctx.ty(argument).is_some_and(|it| it.is_unsigned());
        for (call, share) in limits(ctx, &read(conjunct), &whole, VARIABLE, is_unsigned) {
            let prior = 0.35 * share / f64::from(rank);
            let proposal = match (argument.kind(), call.split_once('(')) {
                // Nobody writes `0.max(1)`.
                (Kind::Literal, Some(("min" | "max", bound))) => {
                    replacement(argument, &Code::atom(&bound[..bound.len() - 1]), prior)
                }
                (Kind::Literal, _) => continue,
                _ => replacement(argument, &Code::of(argument).dot(&call), prior),
            };
            proposals.push(proposal);
        }
    }
    proposals
}

/// For a clause on the way out: a last assignment that brings one of its places into range.
fn assignments(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let Some(conjunct) = ctx.owed_clause() else {
        return Vec::new();
    };
    let mut bindings = nodes::of_kind(conjunct, Kind::Path).filter_map(scope::resolve);
    let is_about_fields = bindings.all(|binding| binding.label() == "self");
    if !is_about_fields || conjunct.label() == "==" || nodes::mentions(conjunct, &["old", "ret"]) {
        return Vec::new();
    }
    let clause = ctx.background.read(conjunct.text());
    let mut proposals = Vec::new();
    for place in ctx.mutable_terms().filter(|it| it.ty.is_integer()) {
        let name = &place.code.text;
        for (call, share) in limits(ctx, &clause, &clause, name, place.ty.is_unsigned()) {
            let statement = format!("{name} = {};", place.code.dot(&call).text);
            let summary = format!("keep {} in range", quoted(name));
            proposals.extend(ctx.insertion(&statement, 0.25 * share, summary));
        }
    }
    proposals
}

/// Calls such as `min(n)` that bring `variable` within the `broken` part of the `whole` clause.
fn limits(
    ctx: &SiteContext<'_>,
    broken: &Formula,
    whole: &Formula,
    variable: &str,
    is_unsigned: bool,
) -> Vec<(String, f64)> {
    let is_known = |fact| {
        ctx.background
            .theory
            .implies(&Formula::All(Vec::new()), &fact)
    };
    let at_least = |a: &Sum, b: &Sum| Formula::compare(a, ">=", b).is_some_and(is_known);
    let bounds = whole.bounds(variable).into_iter();
    let (mut lowers, uppers): (Vec<_>, Vec<_>) = bounds.partition_map(|bound| match bound {
        Bound::Lower(sum) => Either::Left(sum),
        Bound::Upper(sum) => Either::Right(sum),
    });
    // The invariant may show that one bound is always the tighter.
    lowers.retain(|it| !(is_unsigned && at_least(&Sum::number(0), it)));
    let lower = lowers
        .iter()
        .reduce(|a, b| if at_least(b, a) { b } else { a });
    let upper = uppers
        .iter()
        .reduce(|a, b| if at_least(a, b) { b } else { a });
    let one_sided = |bound| match bound {
        Bound::Lower(sum) => {
            let tighter = lower.filter(|lower| at_least(lower, &sum));
            (format!("max({})", tighter.unwrap_or(&sum)), 1.0)
        }
        Bound::Upper(sum) => {
            let tighter = upper.filter(|upper| at_least(&sum, upper));
            (format!("min({})", tighter.unwrap_or(&sum)), 1.0)
        }
    };
    let both = lower
        .zip(upper)
        .map(|(lower, upper)| (format!("clamp({lower}, {upper})"), 0.8));
    let bounds = broken.bounds(variable).into_iter();
    bounds.map(one_sided).chain(both).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results_after_breach, results_at_exit};

    const ROW: &str = "struct Row { n: usize, at: usize } #[invariant(self.at <= self.n)]
        impl Row { #[require(i >= 1 && i < self.n + 1)] #[require(i <= self.n + self.at)] fn set(&mut self, i: usize) {} }";

    #[test]
    fn an_argument_gets_the_tightest_extremal_value() {
        let run = |argument, conjunct| {
            let call = format!("row.set({argument})");
            let text = format!("{ROW} fn f(row: &mut Row, k: usize) {{ {call}; }}");
            results_after_breach(propose, &text, "row.set", &call, conjunct)
        };
        let found = run("k + 2", "i <= self.n + self.at");
        assert!(found[0].contains("row.set((k + 2).min(row.n))"));
        assert_offers(&found, "(k + 2).clamp(1, row.n)");
        assert!(run("0", "i >= 1")[0].contains("row.set(1)"));
    }

    #[test]
    fn a_field_is_brought_into_the_range_of_the_invariant() {
        let text = format!("{ROW} impl Row {{ fn cut(&mut self) {{ self.n = 1; }} }}");
        let found = results_at_exit(propose, &text, "self.at <= self.n");
        assert_offers(&found, "self.n = 1; self.at = self.at.min(self.n);");
    }
}
