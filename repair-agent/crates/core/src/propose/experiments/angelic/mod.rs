//! Constraint-based repair: holes whose value a run can force, and the code that gives the values that helped.

mod assumed_fills;
mod forcing;

pub(crate) use assumed_fills::{assumed, is_predicate};
pub(super) use forcing::run;

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::evidence::{Evaluation, Probes, Term};
use repair_model::experiment::{Constraint, Hole};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, NodeId, SiteKind, Ty, layout};

use crate::propose::context::{further_test, quoted, replacement};
use crate::propose::synthesis::exits;
use crate::propose::synthesis::table::{Condition, Table};
use crate::propose::{Proposal, SiteContext, nodes};

const NAME: &str = "angelic";

/// The most exits that are tried at one site, and the most fixes that one hole gives.
const MOST_EXITS: usize = 5;
const MOST_FIXES: usize = 5;

/// What stands in a hole.
#[derive(Debug)]
pub enum HoleKind {
    /// A boolean expression.
    Condition(NodeId),
    /// The condition of a new `if` around this exit.
    Exit(String),
    /// The condition under which a new assertion fails.
    Assertion,
    /// The condition under which the site's statement is skipped.
    Skip,
    /// An integer expression.
    Number(NodeId, Ty),
}

/// The holes at the site of `ctx`.
pub fn holes(ctx: &SiteContext<'_>, probes: &Probes) -> Vec<(Hole, HoleKind)> {
    let forced = |original: &str| probes.forced(ctx.program, ctx.site, original);
    let test = || format!("{} != 0", forced("false"));
    let mut proposals = Vec::new();
    for node in ctx.expressions() {
        if expr::is_asserted(node) || expr::binds(node) || node.kind() == Kind::Literal {
            continue;
        }
        let is_whole = node.parent_kind().is_some_and(|parent| match parent {
            Kind::Let
            | Kind::Return
            | Kind::Statement
            | Kind::FieldValue
            | Kind::Closure
            | Kind::Range => true,
            Kind::Assign | Kind::Index | Kind::Call | Kind::MethodCall | Kind::Arm => {
                node.previous().is_some()
            }
            _ => false,
        });
        let (kind, code, prior) = match ctx.ty(node) {
            ty if expr::is_condition(node) || (is_whole && ty.is_some_and(|it| it.is("bool"))) => (
                HoleKind::Condition(node.id()),
                format!("({} != 0)", forced(node.text())),
                0.15,
            ),
            Some(ty) if is_whole && ty.is_integer() && !ty.as_str().starts_with('{') => (
                HoleKind::Number(node.id(), ty.clone()),
                format!("({} as {ty})", forced(node.text())),
                0.05,
            ),
            _ => continue,
        };
        proposals.push((kind, replacement(node, &Code::atom(code), prior)));
    }
    if ctx.kind() == SiteKind::Statement {
        let mut exits = exits::from(ctx);
        exits.sort_by(|a, b| b.1.total_cmp(&a.1));
        let exits = exits.into_iter().take(MOST_EXITS);
        let exits =
            exits.map(|(exit, share)| (HoleKind::Exit(exit.clone()), exit, 0.1 * share.max(0.25)));
        let assertion = ctx
            .wants_panic()
            .then(|| (HoleKind::Assertion, "panic!()".to_owned(), 0.3));
        for (kind, exit, prior) in exits.chain(assertion) {
            let guard = format!("if {} {{ {exit}; }}", test());
            let proposal = ctx.insertion(&guard, prior, String::new());
            proposals.extend(proposal.map(|proposal| (kind, proposal)));
        }
        let is_skippable =
            ctx.node.kind() == Kind::Statement && nodes::is_simple_statement(&ctx.node);
        if is_skippable && !expr::is_asserted(ctx.node) {
            let edits = layout::wrap(ctx.node, ctx.node, &format!("if !({}) {{", test()), "}");
            proposals.push((HoleKind::Skip, Proposal::new(edits, 0.015, String::new())));
        }
    }
    let hole = |(kind, proposal): (HoleKind, Proposal)| {
        let hole = Hole {
            candidate: proposal.at(ctx, NAME),
            is_number: matches!(kind, HoleKind::Number(..)),
        };
        (hole, kind)
    };
    proposals.into_iter().map(hole).collect()
}

/// The simplest code for `hole` that meets `constraint`.
pub fn fill(
    ctx: &SiteContext<'_>,
    probes: &Probes,
    hole: &Hole,
    kind: &HoleKind,
    constraint: &Constraint,
) -> Vec<Candidate> {
    let passing = &constraint.passing;
    let cures = constraint.cures.iter().flatten().flatten();
    let rows = passing.iter().chain(cures).collect_vec();
    let mut table = table(ctx, probes.terms(ctx.site), &rows);
    let originals = rows.iter().map(|it| it.original).collect_vec();
    let mut fills: Vec<(Proposal, Vec<i128>, f64)> = Vec::new();
    if let HoleKind::Number(node, ty) = kind {
        let node = ctx.program.node(*node);
        table.add(Code::of(node), ty, originals, 0.3);
        let numbers = table.expressions(ty).into_iter();
        let numbers = numbers.filter(|it| constraint.is_cured_by(&it.values));
        fills.extend(numbers.map(|it| (replacement(node, &it.code, 1.0), it.values, it.cost)));
    } else {
        for condition in table.conditions() {
            // One more case of a kind that the condition already lists.
            let joined = |operator| match *kind {
                HoleKind::Condition(node)
                    if is_like_its_parts(ctx.program.node(node), operator, &condition.code) =>
                {
                    -0.6
                }
                _ => 0.0,
            };
            for (operator, cost) in [("&&", joined("&&")), ("||", joined("||")), ("", 1.2)] {
                let value = |(&holds, &original): (&bool, &i128)| match operator {
                    "&&" => original & i128::from(holds),
                    "||" => original | i128::from(holds),
                    _ => i128::from(holds),
                };
                let pairs = condition.holds.iter().zip(&originals);
                let values = pairs.map(value).collect_vec();
                if constraint.is_cured_by(&values)
                    && let Some(proposal) = write(ctx, kind, operator, &condition)
                {
                    fills.push((proposal, values, condition.cost + cost));
                }
            }
        }
    }
    // A passing test may not care about a value, so to depart from one is doubtful, not wrong.
    let distinct = passing.iter().unique_by(|it| &it.state.values).count() as f64;
    let odds = |values: &[i128], cost: f64| {
        let pairs = values.iter().zip(passing);
        let kept = pairs.filter(|&(&new, old)| new == old.original).count();
        let all = passing.len();
        let agreement = if kept == all {
            1.0
        } else {
            0.2 * (kept as f64 / all as f64).powi(4)
        };
        (-1.3 * (cost - 1.0).max(0.0)).exp() * (distinct + 0.5) / (distinct + 3.0) * agreement
    };
    let ranked = fills
        .into_iter()
        .map(|(proposal, values, cost)| (odds(&values, cost), proposal))
        .filter(|&(odds, _)| odds > 0.0)
        .sorted_by(|a, b| b.0.total_cmp(&a.0))
        .collect_vec();
    // Where many fit about as well, it is chance that puts one first.
    let shares = ranked.iter().map(|(odds, _)| odds / ranked[0].0);
    let crowd = shares.sum::<f64>().sqrt();
    let candidate = |(odds, mut proposal): (f64, Proposal)| {
        proposal.prior = proposal.prior * hole.candidate.prior * odds / crowd;
        proposal.at(ctx, NAME)
    };
    ranked.into_iter().take(MOST_FIXES).map(candidate).collect()
}

/// Whether `code` has the form of all that `operator` joins in `condition`, but for the names.
fn is_like_its_parts(condition: Node<'_>, operator: &str, code: &Code) -> bool {
    let form = |text: &str| text.replace(|c: char| c.is_alphanumeric() || c == '_', "");
    let parts = expr::chain(condition, operator);
    parts.len() > 1 && parts.iter().all(|it| form(it.text()) == form(&code.text))
}

/// What the function already speaks of is likelier to be meant than what is merely in reach.
fn table(ctx: &SiteContext<'_>, terms: &[(Term, bool)], rows: &[&Evaluation]) -> Table {
    let body = ctx.body();
    let cost = |term: &Term| {
        let is_used = nodes::mentions(body, &[&term.code.text]);
        // Most cases that are forgotten are those of nothing at all.
        let boundaries = ["is_empty()", "is_zero()", "is_none()"];
        let is_boundary = boundaries.iter().any(|call| term.code.text.ends_with(call));
        let discount = 0.2 * f64::from(u8::from(is_used) + u8::from(is_boundary));
        Some([0.95, 1.25, 1.5, 1.8][term.depth.min(3)] - discount)
    };
    let mut table = Table::new(terms, &rows.iter().map(|it| &it.state).collect_vec(), cost);
    for literal in nodes::of_kind(body, Kind::Literal) {
        if let Some((ty, value)) = expr::scalar(literal.text()) {
            table.add_constant(literal.text(), &Ty::new(ty), value, 1.3);
        }
    }
    table.add_constants(ctx.constants(), 1.2);
    table
}

/// The edit that puts `condition` in the hole, joined to what is there by `operator`.
fn write(
    ctx: &SiteContext<'_>,
    kind: &HoleKind,
    operator: &str,
    condition: &Condition,
) -> Option<Proposal> {
    let Condition { code, opposite, .. } = condition;
    match (kind, operator) {
        (&HoleKind::Condition(node), "") => Some(replacement(ctx.program.node(node), code, 1.0)),
        (&HoleKind::Condition(node), _) => {
            Some(further_test(ctx.program.node(node), operator, code, 1.0))
        }
        (HoleKind::Exit(exit), "||") => exits::guard(ctx, code, exit, 1.0),
        (HoleKind::Assertion, "||") => {
            let summary = format!("assert {}", quoted(&opposite.text));
            ctx.insertion(&format!("assert!({});", opposite.text), 1.0, summary)
        }
        (HoleKind::Skip, "||") => {
            let edits = layout::wrap(ctx.node, ctx.node, &format!("if {} {{", opposite.text), "}");
            let summary = format!("run the statement only when {}", quoted(&opposite.text));
            Some(Proposal::new(edits, 1.0, summary))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::Program;

    use super::*;
    use crate::propose::testing::{patched, state, with_context};

    /// The best fix for the first hole in `text` that fits `is_hole`, where it is `now` and should be `right`.
    fn best(
        text: &str,
        is_hole: fn(&HoleKind) -> bool,
        now: fn([i128; 3]) -> i128,
        right: fn([i128; 3]) -> i128,
    ) -> String {
        let program = Program::of(text);
        with_context(&program, "a", |ctx| {
            let mut probes = Probes::default();
            probes.record(&program, ctx.site, ctx.terms.clone());
            let evaluation = |(a, b, c)| Evaluation {
                state: state(probes.terms(ctx.site), &[("a", a), ("b", b), ("c", c)]),
                original: now([a, b, c]),
                value: right([a, b, c]),
            };
            let (passing, failing): (Vec<_>, Vec<_>) = itertools::iproduct!(1..6, 1..6, 1..6)
                .map(evaluation)
                .partition(|row| row.original == row.value);
            let constraint = Constraint {
                passing,
                cures: failing.into_iter().map(|row| vec![vec![row]]).collect(),
            };
            let mut holes = holes(ctx, &probes).into_iter();
            let (hole, kind) = holes.find(|(_, kind)| is_hole(kind)).unwrap();
            let fills = fill(ctx, &probes, &hole, &kind, &constraint);
            expr::one_line(&patched(&program, &fills[0]))
        })
    }

    #[test]
    fn a_condition_gains_the_missing_case() {
        let text = "fn f(c: u8, b: u8, a: u8) { if a == b || b == c { g(); } }";
        let found = best(
            text,
            |it| matches!(it, HoleKind::Condition(_)),
            |[a, b, c]| (a == b || b == c).into(),
            |[a, b, c]| (a == b || b == c || a == c).into(),
        );
        assert!(found.contains("if a == b || b == c || a == c {"), "{found}");
    }

    #[test]
    fn a_guard_gets_its_condition() {
        let text = "fn f(c: u8, b: u8, a: u8) -> Option<u8> { g(a) }";
        let is_exit = |kind: &HoleKind| matches!(kind, HoleKind::Exit(_));
        let found = best(text, is_exit, |_| 0, |[a, b, c]| (a + b > c).into());
        assert!(found.contains("if a + b > c { return None; }"), "{found}");
    }

    #[test]
    fn a_number_stays_as_near_to_the_original_as_it_can() {
        let text = "fn f(c: u8, b: u8, a: u8) { let _ = a; }";
        let is_number = |kind: &HoleKind| matches!(kind, HoleKind::Number(..));
        let found = best(text, is_number, |[a, ..]| a, |[a, _, c]| a.min(c));
        assert!(found.contains("= a.min(c);"), "{found}");
    }
}
