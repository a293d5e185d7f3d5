//! Constraint-based repair: holes whose value a run can force, and the code that gives the values that helped.

mod assumed_fills;
mod forcing;

use itertools::Itertools;
use repair_model::experiment::{Constraint, Hole};

pub(crate) use assumed_fills::{assumed, is_predicate};
pub(super) use forcing::run;

use repair_model::candidate::Candidate;
use repair_model::evidence::{Evaluation, Probes, Term};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, NodeId, SiteKind, Ty, layout};

use crate::propose::context::{discounted, quoted, replacement};
use crate::propose::synthesis::exits;
use crate::propose::synthesis::table::{Condition, Table};
use crate::propose::{Proposal, SiteContext};

const NAME: &str = "angelic";

/// The most exits that are tried at one site, and the most fixes that one hole gives.
const MOST_EXITS: usize = 5;
const MOST_FIXES: usize = 5;

/// What stands in a hole.
#[derive(Debug)]
pub enum Form {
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

/// The holes at `spot`.
pub fn holes(ctx: &SiteContext<'_>, probes: &Probes) -> Vec<(Hole, Form)> {
    let forced = |original: &str| probes.forced(ctx.site, original);
    let test = || format!("{} != 0", forced("false"));
    let mut proposals = Vec::new();
    for node in ctx
        .expressions()
        .filter(|&it| !expr::is_asserted(it) && !expr::binds(it) && it.kind() != Kind::Literal)
    {
        let is_whole = matches!(
            node.parent_kind(),
            Some(Kind::Let | Kind::Return | Kind::Statement | Kind::FieldValue | Kind::Closure)
        ) || (matches!(
            node.parent_kind(),
            Some(Kind::Assign | Kind::Index | Kind::Call | Kind::MethodCall | Kind::Arm)
        ) && node.previous().is_some())
            || node.parent_kind() == Some(Kind::Range);
        let (form, code, prior) = match ctx.ty(node) {
            ty if expr::is_condition(node) || (is_whole && ty.is_some_and(|it| it.is("bool"))) => (
                Form::Condition(node.id()),
                format!("({} != 0)", forced(node.text())),
                0.15,
            ),
            Some(ty) if is_whole && ty.is_integer() && !ty.as_str().starts_with('{') => (
                Form::Number(node.id(), ty.clone()),
                format!("({} as {ty})", forced(node.text())),
                0.05,
            ),
            _ => continue,
        };
        proposals.push((form, replacement(node, &Code::atom(code), prior)));
    }
    if ctx.program[ctx.site].kind == SiteKind::Statement {
        let exits = exits::from(ctx)
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .take(MOST_EXITS);
        let exits =
            exits.map(|(exit, share)| (Form::Exit(exit.clone()), exit, 0.1 * share.max(0.25)));
        let assertion = ctx
            .wants_panic()
            .then(|| (Form::Assertion, "panic!()".to_owned(), 0.3));
        for (form, exit, prior) in exits.chain(assertion) {
            proposals.extend(
                ctx.insertion(&format!("if {} {{ {exit}; }}", test()))
                    .map(|edits| (form, Proposal::new(edits, prior, String::new()))),
            );
        }
        if ctx.node.kind() == Kind::Statement
            && ctx.node.text().ends_with(';')
            && !expr::diverges(ctx.node)
            && !expr::is_asserted(ctx.node)
        {
            let edits = layout::wrap(ctx.node, ctx.node, &format!("if !({}) {{", test()), "}");
            proposals.push((Form::Skip, Proposal::new(edits, 0.015, String::new())));
        }
    }
    proposals
        .into_iter()
        .map(|(form, proposal)| {
            let is_number = matches!(form, Form::Number(..));
            let candidate = proposal.at(ctx, NAME);
            (
                Hole {
                    candidate,
                    is_number,
                },
                form,
            )
        })
        .collect()
}

/// The simplest code for `hole` that meets `constraint`.
pub fn fill(
    ctx: &SiteContext<'_>,
    probes: &Probes,
    hole: &Hole,
    form: &Form,
    constraint: &Constraint,
) -> Vec<Candidate> {
    let rows = constraint
        .passing
        .iter()
        .chain(constraint.cures.iter().flatten().flatten())
        .collect_vec();
    let mut table = table(ctx, probes.terms(ctx.site), &rows);
    let originals = rows.iter().map(|it| it.original).collect_vec();
    let mut fills: Vec<(Proposal, Vec<i128>, f64)> = Vec::new();
    if let Form::Number(node, ty) = form {
        let node = ctx.program.node(*node);
        table.add(Code::of(node), ty, originals, 0.3);
        let numbers = table
            .expressions(ty)
            .into_iter()
            .filter(|it| constraint.is_cured_by(&it.values));
        fills.extend(numbers.map(|it| (replacement(node, &it.code, 1.0), it.values, it.cost)));
    } else {
        for condition in table.conditions() {
            // One more case of a kind that the condition already lists.
            let joined = |operator| match *form {
                Form::Condition(node)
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
                let values = condition
                    .holds
                    .iter()
                    .zip(&originals)
                    .map(value)
                    .collect_vec();
                let proposal = constraint
                    .is_cured_by(&values)
                    .then(|| write(ctx, form, operator, &condition));
                fills.extend(
                    proposal
                        .flatten()
                        .map(|proposal| (proposal, values, condition.cost + cost)),
                );
            }
        }
    }
    // A passing test may not care about a value, so to depart from one is doubtful, not wrong.
    let distinct = constraint
        .passing
        .iter()
        .unique_by(|it| &it.state.values)
        .count() as f64;
    let odds = |(_, values, cost): &(Proposal, Vec<i128>, f64)| {
        let kept = values
            .iter()
            .zip(&constraint.passing)
            .filter(|(value, it)| **value == it.original)
            .count();
        let all = constraint.passing.len();
        let agreement = if kept == all {
            1.0
        } else {
            0.2 * (kept as f64 / all as f64).powi(4)
        };
        (-1.3 * (cost - 1.0).max(0.0)).exp() * (distinct + 0.5) / (distinct + 3.0) * agreement
    };
    let ranked = fills
        .into_iter()
        .map(|it| (odds(&it), it.0))
        .filter(|it| it.0 > 0.0)
        .sorted_by(|a, b| b.0.total_cmp(&a.0))
        .collect_vec();
    // Where many fit about as well, it is chance that puts one first.
    let crowd = ranked
        .iter()
        .map(|(odds, _)| odds / ranked[0].0)
        .sum::<f64>()
        .sqrt();
    let candidate = |(odds, proposal): (f64, Proposal)| {
        Proposal {
            prior: proposal.prior * hole.candidate.prior * odds / crowd,
            ..proposal
        }
        .at(ctx, NAME)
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
        let is_used = body.descendants().any(|it| it.text() == term.code.text);
        // Most cases that are forgotten are those of nothing at all.
        let is_boundary = ["is_empty()", "is_zero()", "is_none()"]
            .iter()
            .any(|it| term.code.text.ends_with(it));
        Some(
            [0.95, 1.25, 1.5, 1.8][term.depth.min(3)]
                - 0.2 * f64::from(u8::from(is_used) + u8::from(is_boundary)),
        )
    };
    let mut table = Table::new(terms, &rows.iter().map(|it| &it.state).collect_vec(), cost);
    for literal in body.descendants().filter(|it| it.kind() == Kind::Literal) {
        if let Some((ty, value)) = expr::scalar(literal.text()) {
            table.add_constant(literal.text(), &Ty::new(ty), value, 1.3);
        }
    }
    table.add_constants(ctx.program.constants(ctx.node.file.id), 1.2);
    table
}

/// The edit that puts `condition` in the hole, joined to what is there by `operator`.
fn write(
    ctx: &SiteContext<'_>,
    form: &Form,
    operator: &str,
    condition: &Condition,
) -> Option<Proposal> {
    let Condition { code, opposite, .. } = condition;
    let (edits, summary) = match (form, operator) {
        (&Form::Condition(node), "") => {
            return Some(replacement(ctx.program.node(node), code, 1.0));
        }
        (&Form::Condition(node), _) => {
            let node: Node<'_> = ctx.program.node(node);
            let edit = Code::of(node).binary(operator, code).replacing(node);
            return Some(Proposal::new(
                [edit],
                discounted(node, 1.0),
                format!("also test {}", quoted(&code.text)),
            ));
        }
        (Form::Exit(exit), "||") => return exits::guard(ctx, code, exit, 1.0),
        (Form::Assertion, "||") => (
            ctx.insertion(&format!("assert!({});", opposite.text))?,
            format!("assert {}", quoted(&opposite.text)),
        ),
        (Form::Skip, "||") => (
            layout::wrap(ctx.node, ctx.node, &format!("if {} {{", opposite.text), "}"),
            format!("run the statement only when {}", quoted(&opposite.text)),
        ),
        _ => return None,
    };
    Some(Proposal::new(edits, 1.0, summary))
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::Program;

    use super::*;
    use crate::propose::testing::{patched, states, with_context};

    /// The best fix for the first hole in `text` that fits `is_hole`, where it is `now` and should be `right`.
    fn best(
        text: &str,
        is_hole: fn(&Form) -> bool,
        now: fn([i128; 3]) -> i128,
        right: fn([i128; 3]) -> i128,
    ) -> String {
        let program = Program::of(text);
        with_context(&program, "a", |ctx| {
            let mut probes = Probes::default();
            probes.record(&program, ctx.site, ctx.terms.clone());
            let evaluation = |(a, b, c)| Evaluation {
                state: states(probes.terms(ctx.site), [vec![("a", a), ("b", b), ("c", c)]])
                    .remove(0),
                original: now([a, b, c]),
                value: right([a, b, c]),
            };
            let (passing, failing): (Vec<_>, Vec<_>) = itertools::iproduct!(1..6, 1..6, 1..6)
                .map(evaluation)
                .partition(|it| it.original == it.value);
            let constraint = Constraint {
                passing,
                cures: failing.into_iter().map(|it| vec![vec![it]]).collect(),
            };
            let (hole, form) = holes(ctx, &probes)
                .into_iter()
                .find(|it| is_hole(&it.1))
                .unwrap();
            expr::one_line(&patched(
                &program,
                &fill(ctx, &probes, &hole, &form, &constraint)[0],
            ))
        })
    }

    #[test]
    fn a_condition_gains_the_missing_case() {
        let text = "fn f(c: u8, b: u8, a: u8) { if a == b || b == c { g(); } }";
        let found = best(
            text,
            |it| matches!(it, Form::Condition(_)),
            |[a, b, c]| (a == b || b == c).into(),
            |[a, b, c]| (a == b || b == c || a == c).into(),
        );
        assert!(found.contains("if a == b || b == c || a == c {"), "{found}");
    }

    #[test]
    fn a_guard_gets_its_condition() {
        let text = "fn f(c: u8, b: u8, a: u8) -> Option<u8> { g(a) }";
        let found = best(
            text,
            |it| matches!(it, Form::Exit(_)),
            |_| 0,
            |[a, b, c]| (a + b > c).into(),
        );
        assert!(found.contains("if a + b > c { return None; }"), "{found}");
    }

    #[test]
    fn a_number_stays_as_near_to_the_original_as_it_can() {
        let text = "fn f(c: u8, b: u8, a: u8) { let _ = a; }";
        let found = best(
            text,
            |it| matches!(it, Form::Number(..)),
            |[a, ..]| a,
            |[a, _, c]| a.min(c),
        );
        assert!(found.contains("= a.min(c);"), "{found}");
    }
}
