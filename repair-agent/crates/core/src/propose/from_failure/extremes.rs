//! A value outside a linear clause, brought to the nearest value that the clause allows.

use itertools::Itertools;
use repair_syntax::logic::{Bound, Formula, Sum};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{ClauseKind, Kind, Node, scope};

use crate::diagnose::RequiredCondition;
use crate::propose::context::{quoted, replacement};
use crate::propose::{Proposal, SiteContext};

/// Stands for the chosen variable while a clause is solved for it.
const VARIABLE: &str = "__variable";

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    match ctx.need().filter(|_| ctx.leads_to_failure_here()) {
        Some(need) => arguments(ctx, &need),
        None => assignments(ctx),
    }
}

/// For a precondition: each argument that it bounds, the one that it names most often first.
fn arguments(ctx: &SiteContext<'_>, need: &RequiredCondition<'_>) -> Vec<Proposal> {
    let Some(breach) = ctx.symptom.and_then(|it| it.breach.as_ref()) else {
        return Vec::new();
    };
    let (program, conjunct) = (ctx.program, ctx.program.node(breach.conjunct));
    let uses = |name: &str| {
        conjunct
            .descendants()
            .filter(|it| it.kind() == Kind::Path && it.text() == name)
            .count()
    };
    let variables = need.arguments.iter().filter(|(name, argument)| {
        *name != "self" && uses(name) > 0 && ctx.may_be_integer(*argument)
    });
    let mut proposals = Vec::new();
    for (&(name, argument), rank) in variables
        .sorted_by_key(|(name, _)| usize::MAX - uses(name))
        .zip(1..)
    {
        let read = |clause| {
            Formula::read(
                &expr::one_line(&need.said_of(clause, Some((name, VARIABLE))).text),
                &|_| true,
            )
        };
        let whole = Formula::All(
            program
                .clauses(&program[breach.function], ClauseKind::Require)
                .map(read)
                .collect(),
        );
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
    let Some(conjunct) = ctx.owed().filter(|it| {
        it.descendants()
            .all(|it| !["old", "ret"].contains(&it.text()))
    }) else {
        return Vec::new();
    };
    let clause = ctx.background.read(conjunct.text());
    let is_field = |place: Node<'_>| {
        place
            .descendants()
            .filter(|it| it.kind() == Kind::Path)
            .filter_map(scope::resolve)
            .all(|it| it.label() == "self")
    };
    let places = ctx.terms.iter().filter(|it| {
        ctx.is_mutable(it) && it.ty.is_integer() && is_field(conjunct) && conjunct.label() != "=="
    });
    let assign = |place: &Code, (call, share): (String, f64)| {
        let statement = format!("{} = {};", place.text, place.dot(&call).text);
        Some(Proposal::new(
            ctx.insertion(&statement)?,
            0.25 * share,
            format!("keep {} in range", quoted(&place.text)),
        ))
    };
    let proposals = places.flat_map(|it| {
        limits(ctx, &clause, &clause, &it.code.text, it.ty.is_unsigned())
            .into_iter()
            .map(|limit| assign(&it.code, limit))
    });
    proposals.flatten().collect()
}

/// Calls such as `min(n)` that bring `variable` within the `broken` part of the `whole` clause.
fn limits(
    ctx: &SiteContext<'_>,
    broken: &Formula,
    whole: &Formula,
    variable: &str,
    is_unsigned: bool,
) -> Vec<(String, f64)> {
    let at_least = |a: &Sum, b: &Sum| {
        Formula::compare(a, ">=", b).is_some_and(|it| {
            ctx.background
                .theory
                .implies(&Formula::All(Vec::new()), &it)
        })
    };
    let (lowers, uppers): (Vec<_>, Vec<_>) =
        whole
            .bounds(variable)
            .into_iter()
            .partition_map(|bound| match bound {
                Bound::Lower(sum) => itertools::Either::Left(sum),
                Bound::Upper(sum) => itertools::Either::Right(sum),
            });
    // The invariant may show that one bound is always the tighter.
    let lowers = lowers
        .into_iter()
        .filter(|it| !(is_unsigned && at_least(&Sum::number(0), it)));
    let lower = lowers.reduce(|a, b| if at_least(&b, &a) { b } else { a });
    let upper = uppers
        .into_iter()
        .reduce(|a, b| if at_least(&a, &b) { b } else { a });
    let one_sided = broken
        .bounds(variable)
        .into_iter()
        .map(|bound| match bound {
            Bound::Lower(sum) => (
                format!(
                    "max({})",
                    lower
                        .as_ref()
                        .filter(|it| at_least(it, &sum))
                        .unwrap_or(&sum)
                ),
                1.0,
            ),
            Bound::Upper(sum) => (
                format!(
                    "min({})",
                    upper
                        .as_ref()
                        .filter(|it| at_least(&sum, it))
                        .unwrap_or(&sum)
                ),
                1.0,
            ),
        });
    let both = lower
        .as_ref()
        .zip(upper.as_ref())
        .map(|(lower, upper)| (format!("clamp({lower}, {upper})"), 0.8));
    one_sided.chain(both).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results_after_breach, results_at_exit};

    const ROW: &str = "struct Row { n: usize, at: usize } #[invariant(self.at <= self.n)]
        impl Row { #[require(i >= 1 && i < self.n + 1)] #[require(i <= self.n + self.at)] fn set(&mut self, i: usize) {} }";

    #[test]
    fn an_argument_gets_the_tightest_extremal_value() {
        let run = |argument, conjunct| {
            let (text, call) = (
                format!("{ROW} fn f(row: &mut Row, k: usize) {{ row.set({argument}); }}"),
                format!("row.set({argument})"),
            );
            results_after_breach(propose, &text, "row.set", &call, conjunct)
        };
        let found = run("k + 2", "i <= self.n + self.at");
        assert!(
            found[0].contains("row.set((k + 2).min(row.n))")
                && offers(&found, "(k + 2).clamp(1, row.n)")
        );
        assert!(run("0", "i >= 1")[0].contains("row.set(1)"));
    }

    #[test]
    fn a_field_is_brought_into_the_range_of_the_invariant() {
        let text = format!("{ROW} impl Row {{ fn cut(&mut self) {{ self.n = 1; }} }}");
        assert!(offers(
            &results_at_exit(propose, &text, "self.at <= self.n"),
            "self.n = 1; self.at = self.at.min(self.n);"
        ));
    }
}
