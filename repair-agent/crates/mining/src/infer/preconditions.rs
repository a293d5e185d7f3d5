//! Preconditions: what a caller can check, every call that returned met, and failing calls did not.

use itertools::{Itertools, chain, iproduct};
use repair_core::synthesis::{Expression, Synthesiser};
use repair_syntax::source::{Kind, Node, Program, expr};

use super::calls::Values;
use super::evidence::Evidence;
use super::invariants::Guard;
use super::sifting::FunctionCalls;
use super::subjects::Subject;
use super::{Attribute, Clause, distinct};

const MOST: usize = 3;
/// That of a product of two variables that equals a third.
const MOST_COST: f64 = 4.0;
/// A clause is dropped if calls that fail at random would support it more often than this.
const CHANCE: f64 = 0.001;
/// The same for one that explains every panic of its function.
const CHANCE_IF_COMPLETE: f64 = 0.1;
/// The widths at which shifts overflow, which no literal need name.
const WIDTHS: [i128; 5] = [8, 16, 32, 64, 128];

/// The `guards` of `subject`, then the clauses that separate its panics.
pub fn of<'a>(
    program: &Program,
    subject: &Subject,
    calls: &FunctionCalls<'_>,
    guards: impl Iterator<Item = &'a Guard>,
) -> Vec<Clause> {
    let (function, allowed) = (&program[subject.function], calls.allowed());
    let clause = |condition: &Expression, evidence| {
        let text = condition.code.text.clone();
        Clause::on(function, Attribute::Precondition, &text, evidence)
    };
    let (mut clauses, mut open) = (Vec::new(), calls.panicked.clone());
    for guard in guards {
        open.retain(|it| !guard.condition.refuses(it));
        let evidence = format!(
            "refuses {} that returned but broke `{}`",
            distinct(guard.refused, "generated call"),
            guard.keeps
        );
        clauses.push(Clause {
            keeps: Some(guard.keeps.clone()),
            ..clause(&guard.condition, evidence)
        });
    }
    for (condition, refused) in separate(program, subject, &allowed, &open) {
        let chance = (0..refused)
            .map(|it| (open.len() - it) as f64 / (open.len() + allowed.len() - it) as f64);
        let limit = if refused == calls.panicked.len() {
            CHANCE_IF_COMPLETE
        } else {
            CHANCE
        };
        if chance.product::<f64>() < limit {
            let evidence = format!(
                "false in {} that panicked, and in none of {} that returned",
                distinct(refused, "call"),
                calls.returned.len()
            );
            clauses.push(clause(&condition, evidence));
        }
    }
    clauses
}

/// A few conditions that all `allowed` calls meet, each with how many further `failing` ones it refuses.
pub fn separate(
    program: &Program,
    subject: &Subject,
    allowed: &[&Values],
    failing: &[&Values],
) -> Vec<(Expression, usize)> {
    if allowed.is_empty() || failing.is_empty() {
        return Vec::new();
    }
    let mut candidates = candidates(program, subject, &[allowed, failing].concat());
    candidates
        .retain(|it| it.always_holds(allowed) && it.touches(allowed, 0) && it.touches(failing, -1));
    // Where most calls fail for other reasons, the largest number that happened to pass is no limit.
    candidates.retain(|condition| {
        let is_at_limit = |row: &&&Values| condition.slack(row) == Some(0);
        let at_limit = |rows: &[&Values]| rows.iter().filter(is_at_limit).count();
        !is_limit(condition) || at_limit(allowed) >= at_limit(failing)
    });
    let (mut open, mut chosen) = (failing.to_vec(), Vec::new());
    while chosen.len() < MOST {
        let count =
            |condition: &Expression| open.iter().filter(|row| condition.refuses(row)).count();
        let refusals = candidates.iter().map(|it| (it, count(it)));
        // Of equals the first is taken, which is the simplest.
        let best = refusals.min_by_key(|&(_, refused)| std::cmp::Reverse(refused));
        let Some((best, refused)) = best.filter(|&(_, refused)| refused > 0) else {
            break;
        };
        open.retain(|row| !best.refuses(row));
        chosen.push((best.clone(), refused));
    }
    chosen
}

fn is_limit(condition: &Expression) -> bool {
    matches!(condition.operation(), Some((_, [_, bound])) if bound.value(&[]).is_ok_and(|it| it > 0))
}

/// Simplest first. `rows` are all the calls that they will be held to.
fn candidates(program: &Program, subject: &Subject, rows: &[&Values]) -> Vec<Expression> {
    let variables = subject.variables.iter().enumerate();
    let leaves = variables
        .filter(|(_, it)| it.is_at_entry() && it.is_public && it.is_read)
        // `index < self.len()` reads better than its mirror image.
        .sorted_by_key(|(_, it)| it.root == "self")
        .map(|(position, it)| it.leaf(position, false));
    let limits = numbers(program, subject)
        .into_iter()
        .map(|it| Expression::number(it, 1.2));
    let mut all = Synthesiser::new(chain(leaves, limits)).conditions(MOST_COST, rows);
    // One number that fails, or that happens to fit a sum, is no law.
    all.retain(|it| match it.operation() {
        Some(("==" | "!=", [_, right])) if right.is_constant() => right.code.text == "0",
        Some((operator, [left, right])) if left.operation().or(right.operation()).is_some() => {
            operator != "!=" && left.operation().is_none_or(|(_, it)| !it[1].is_constant())
        }
        _ => true,
    });
    // What has no shape yet takes any.
    let is_own = |it: &Expression| {
        it.columns()
            .iter()
            .all(|&it| subject.variables[it].root == "self")
    };
    let is_premise = |it: &&Expression| {
        is_own(it) && (it.code.text.starts_with('!') || it.code.text.ends_with(" > 0"))
    };
    let is_equation = |it: &&Expression| matches!(it.operation(), Some(("==", sides)) if sides.iter().all(|it| it.columns().len() == 1 && it.operation().is_none()));
    let pairs = iproduct!(
        all.iter().filter(is_premise),
        all.iter().filter(is_equation)
    );
    let implications = pairs
        .map(|(premise, equation)| premise.binary("implies", equation))
        .collect_vec();
    let simple = all.partition_point(|it| it.cost < 2.5);
    all.splice(simple..simple, implications);
    all
}

/// The integers that the body names, as literals or through constants, and the widths if it shifts.
fn numbers(program: &Program, subject: &Subject) -> Vec<i128> {
    let body = program.node(program[subject.function].body);
    let numbers = body.descendants().filter_map(|node| match node.kind() {
        Kind::Literal => expr::integer(node.text()),
        Kind::Path => {
            let mut constants = program.constants(node.file.id);
            constants.find(|known| known.name == node.text())?.value
        }
        _ => None,
    });
    let mut labels = body.descendants().map(Node::label);
    let shifts = labels.any(|it| it.starts_with("<<") || it.starts_with(">>"));
    let widths = WIDTHS.into_iter().filter(|_| shifts);
    let all = numbers.filter(|&it| it != 0).chain(widths);
    all.unique().collect()
}
