//! Preconditions: what a caller can check, every call that returned met, and failing calls did not.

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program, expr};

use super::calls::Values;
use super::expression::Expression;
use super::invariants::Guard;
use super::sifting::FunctionCalls;
use super::subjects::{Subject, Variable};
use super::{Attribute, Clause, distinct};

const MOST: usize = 3;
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
        let text = condition.text(&subject.variables, false);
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
    let mut candidates = candidates(program, subject);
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
    matches!(condition, Expression::Comparison(_, sides) if matches!(sides[1], Expression::Number(1..)))
}

/// Simplest first.
fn candidates(program: &Program, subject: &Subject) -> Vec<Expression> {
    let variables = subject.variables.iter().enumerate();
    let (truths, integers): (Vec<_>, Vec<_>) = variables
        .filter(|(_, it)| it.is_at_entry() && it.is_public && it.is_read)
        .map(|(position, it)| (Expression::Variable(position), it))
        // `index < self.len()` reads better than its mirror image.
        .sorted_by_key(|(_, it)| it.root == "self")
        .partition(|(_, it)| it.is_bool());
    let (zero, one) = (Expression::Number(0), Expression::Number(1));
    let mut all = Vec::new();
    all.extend(truths.iter().map(|(truth, _)| truth.clone().negated()));
    all.extend(truths.iter().map(|(truth, _)| truth.clone()));
    for (x, _) in &integers {
        all.extend([">", ">=", "!="].map(|operator| x.compared(operator, &zero)));
    }
    let pairs = integers.iter().array_combinations();
    let pairs = pairs.filter(|[a, b]| a.1.ty == b.1.ty);
    for [(x, _), (y, _)] in pairs.clone() {
        all.extend(["<", "<=", ">", ">=", "==", "!="].map(|operator| x.compared(operator, y)));
    }
    for ((x, _), number) in integers.iter().cartesian_product(numbers(program, subject)) {
        all.extend(["<", "<=", ">="].map(|it| x.compared(it, &Expression::Number(number))));
    }
    // What has no shape yet takes any.
    let is_own = |(_, variable): &&(_, &Variable)| variable.root == "self";
    let (own_truths, own_integers) = (truths.iter().filter(is_own), integers.iter().filter(is_own));
    let filled = own_truths.map(|(truth, _)| truth.clone().negated());
    let sized = own_integers.map(|(size, _)| size.compared(">", &zero));
    for (premise, [(x, _), (y, _)]) in filled.chain(sized).cartesian_product(pairs.clone()) {
        all.push(Expression::Implies([premise, x.compared("==", y)].into()));
    }
    for [(x, first), (y, _)] in pairs {
        let (ty, sum) = (&first.ty, y.combined("+", x, &first.ty));
        all.push(x.compared("<=", &y.combined("+", &one, ty)));
        all.extend((!ty.is_unsigned()).then(|| sum.compared(">=", &zero)));
        // Backwards, so that a bound is taken from `self` where that serves.
        let backwards = integers.iter().rev();
        for (z, _) in backwards.filter(|(z, it)| it.ty == *ty && z != x && z != y) {
            all.push(sum.compared("<=", z));
            all.push(z.compared("==", &x.combined("*", y, ty)));
        }
    }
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
