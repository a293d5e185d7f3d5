//! Constraint-based repair: holes whose value a run can force, and the code that gives the values that helped.

mod wishes;

use itertools::Itertools;

pub(super) use wishes::{assumed, is_predicate};

use super::spot::{discounted, quoted, replacement};
use super::table::{Condition, Table};
use super::{Candidate, Idea, Spot, exits};
use crate::observe::{Evaluation, Probes, Term};
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node, NodeId, SiteKind, Ty, layout};

const NAME: &str = "angelic";

/// The most exits that are tried at one site, and the most fixes that one hole gives.
const MOST_EXITS: usize = 5;
const MOST_FIXES: usize = 5;

/// A place whose value a run can force.
#[derive(Debug)]
pub struct Hole {
    /// The code with the hole in it. It is only for experiments; its prior is that of all its fixes.
    pub candidate: Candidate,
    form: Form,
}

#[derive(Debug)]
enum Form {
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

/// What the code in a hole has to do.
#[derive(Debug, Default)]
pub struct Constraint {
    /// For each failing test that forced values can cure, some ways to do so: its angelic paths.
    pub cures: Vec<Vec<Vec<Evaluation>>>,
    /// What the hole was in the tests that pass.
    pub passing: Vec<Evaluation>,
}

impl Hole {
    /// Whether it is the condition of a new `if`, and so false in every run so far.
    pub fn is_guard(&self) -> bool {
        !matches!(self.form, Form::Condition(_) | Form::Number(..))
    }

    /// Whether its value is an integer, and not a truth value.
    pub fn is_number(&self) -> bool {
        matches!(self.form, Form::Number(..))
    }
}

/// The holes at `spot`.
pub fn holes(spot: &Spot<'_>, probes: &Probes) -> Vec<Hole> {
    let forced = |original: &str| probes.forced(spot.site, original);
    let test = || format!("{} != 0", forced("false"));
    let mut ideas = Vec::new();
    for node in spot
        .expressions()
        .filter(|&it| !syntax::is_asserted(it) && !syntax::binds(it) && it.kind() != Kind::Literal)
    {
        let is_whole = matches!(
            node.parent_kind(),
            Some(Kind::Let | Kind::Return | Kind::Statement | Kind::FieldValue | Kind::Closure)
        ) || (matches!(
            node.parent_kind(),
            Some(Kind::Assign | Kind::Index | Kind::Call | Kind::MethodCall | Kind::Arm)
        ) && node.previous().is_some())
            || node.parent_kind() == Some(Kind::Range);
        let (form, code, prior) = match spot.ty(node) {
            ty if syntax::is_condition(node)
                || (is_whole && ty.is_some_and(|it| it.is("bool"))) =>
            {
                (
                    Form::Condition(node.id()),
                    format!("({} != 0)", forced(node.text())),
                    0.15,
                )
            }
            Some(ty) if is_whole && ty.is_integer() && !ty.as_str().starts_with('{') => (
                Form::Number(node.id(), ty.clone()),
                format!("({} as {ty})", forced(node.text())),
                0.05,
            ),
            _ => continue,
        };
        ideas.push((form, replacement(node, &Code::atom(code), prior)));
    }
    if spot.program[spot.site].kind == SiteKind::Statement {
        let exits = exits::from(spot)
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .take(MOST_EXITS);
        let exits =
            exits.map(|(exit, share)| (Form::Exit(exit.clone()), exit, 0.1 * share.max(0.25)));
        let assertion = spot
            .wants_panic()
            .then(|| (Form::Assertion, "panic!()".to_owned(), 0.3));
        for (form, exit, prior) in exits.chain(assertion) {
            ideas.extend(
                spot.insertion(&format!("if {} {{ {exit}; }}", test()))
                    .map(|edits| (form, Idea::new(edits, prior, String::new()))),
            );
        }
        if spot.node.kind() == Kind::Statement
            && spot.node.text().ends_with(';')
            && !syntax::diverges(spot.node)
            && !syntax::is_asserted(spot.node)
        {
            let edits = layout::wrap(spot.node, spot.node, &format!("if !({}) {{", test()), "}");
            ideas.push((Form::Skip, Idea::new(edits, 0.015, String::new())));
        }
    }
    ideas
        .into_iter()
        .map(|(form, idea)| Hole {
            candidate: idea.at(spot, NAME),
            form,
        })
        .collect()
}

/// The simplest code for `hole` that meets `constraint`.
pub fn fill(
    spot: &Spot<'_>,
    probes: &Probes,
    hole: &Hole,
    constraint: &Constraint,
) -> Vec<Candidate> {
    let rows = constraint
        .passing
        .iter()
        .chain(constraint.cures.iter().flatten().flatten())
        .collect_vec();
    let mut table = table(spot, probes.terms(spot.site), &rows);
    let originals = rows.iter().map(|it| it.original).collect_vec();
    let mut fills: Vec<(Idea, Vec<i128>, f64)> = Vec::new();
    if let Form::Number(node, ty) = &hole.form {
        let node = spot.program.node(*node);
        table.add(Code::of(node), ty, originals, 0.3);
        let numbers = table
            .expressions(ty)
            .into_iter()
            .filter(|it| constraint.is_cured_by(&it.values));
        fills.extend(numbers.map(|it| (replacement(node, &it.code, 1.0), it.values, it.cost)));
    } else {
        for condition in table.conditions() {
            // One more case of a kind that the condition already lists.
            let joined = |operator| match hole.form {
                Form::Condition(node)
                    if is_like_its_parts(spot.program.node(node), operator, &condition.code) =>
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
                let idea = constraint
                    .is_cured_by(&values)
                    .then(|| write(spot, &hole.form, operator, &condition));
                fills.extend(
                    idea.flatten()
                        .map(|idea| (idea, values, condition.cost + cost)),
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
    let odds = |(_, values, cost): &(Idea, Vec<i128>, f64)| {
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
    let candidate = |(odds, idea): (f64, Idea)| {
        Idea {
            prior: idea.prior * hole.candidate.prior * odds / crowd,
            ..idea
        }
        .at(spot, NAME)
    };
    ranked.into_iter().take(MOST_FIXES).map(candidate).collect()
}

/// Whether `code` has the form of all that `operator` joins in `condition`, but for the names.
fn is_like_its_parts(condition: Node<'_>, operator: &str, code: &Code) -> bool {
    let form = |text: &str| text.replace(|c: char| c.is_alphanumeric() || c == '_', "");
    let parts = syntax::chain(condition, operator);
    parts.len() > 1 && parts.iter().all(|it| form(it.text()) == form(&code.text))
}

impl Constraint {
    /// Whether `values`, one for each row of the table, follow a path for each test.
    fn is_cured_by(&self, values: &[i128]) -> bool {
        let mut rest = &values[self.passing.len()..];
        self.cures.iter().all(|paths| {
            let followed = paths.iter().filter(|path| {
                let own;
                (own, rest) = rest.split_at(path.len());
                own.iter().copied().eq(path.iter().map(|it| it.value))
            });
            followed.count() > 0
        })
    }
}

/// What the function already speaks of is likelier to be meant than what is merely in reach.
fn table(spot: &Spot<'_>, terms: &[(Term, bool)], rows: &[&Evaluation]) -> Table {
    let body = spot.body();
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
        if let Some((ty, value)) = syntax::scalar(literal.text()) {
            table.add_constant(literal.text(), &Ty::new(ty), value, 1.3);
        }
    }
    table.add_constants(spot.program.constants(spot.node.file.id), 1.2);
    table
}

/// The edit that puts `condition` in the hole, joined to what is there by `operator`.
fn write(spot: &Spot<'_>, form: &Form, operator: &str, condition: &Condition) -> Option<Idea> {
    let Condition { code, opposite, .. } = condition;
    let (edits, summary) = match (form, operator) {
        (&Form::Condition(node), "") => {
            return Some(replacement(spot.program.node(node), code, 1.0));
        }
        (&Form::Condition(node), _) => {
            let node: Node<'_> = spot.program.node(node);
            let edit = Code::of(node).binary(operator, code).replacing(node);
            return Some(Idea::new(
                [edit],
                discounted(node, 1.0),
                format!("also test {}", quoted(&code.text)),
            ));
        }
        (Form::Exit(exit), "||") => return exits::guard(spot, code, exit, 1.0),
        (Form::Assertion, "||") => (
            spot.insertion(&format!("assert!({});", opposite.text))?,
            format!("assert {}", quoted(&opposite.text)),
        ),
        (Form::Skip, "||") => (
            layout::wrap(
                spot.node,
                spot.node,
                &format!("if {} {{", opposite.text),
                "}",
            ),
            format!("run the statement only when {}", quoted(&opposite.text)),
        ),
        _ => return None,
    };
    Some(Idea::new(edits, 1.0, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{patched, states, with_spot};
    use crate::source::Program;

    /// The best fix for the first hole in `text` that fits `is_hole`, where it is `now` and should be `right`.
    fn best(
        text: &str,
        is_hole: fn(&Form) -> bool,
        now: fn([i128; 3]) -> i128,
        right: fn([i128; 3]) -> i128,
    ) -> String {
        let program = Program::of(text);
        with_spot(&program, "a", |spot| {
            let mut probes = Probes::default();
            probes.record(&program, spot.site, spot.terms.clone());
            let evaluation = |(a, b, c)| Evaluation {
                state: states(
                    probes.terms(spot.site),
                    [vec![("a", a), ("b", b), ("c", c)]],
                )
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
            let hole = holes(spot, &probes)
                .into_iter()
                .find(|it| is_hole(&it.form))
                .unwrap();
            syntax::one_line(&patched(
                &program,
                &fill(spot, &probes, &hole, &constraint)[0],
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
