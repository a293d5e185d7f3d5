//! The synthesiser's conditions: truth values, comparisons, and pairs of those.

use std::collections::HashSet;

use itertools::{Itertools, chain};
use repair_syntax::source::Ty;

use super::{Expression, Row, Synthesiser};

/// Comparisons of three grow with the cube of this.
const MOST_NUMBERS: usize = 14;
/// Pairs are made of the simplest this many conditions that could be half of an answer.
const MOST_HALVES: usize = 60;
/// What it costs to compare the same thing of two objects, as `self.len() == other.len()` does.
const ALIKE: f64 = -0.7;

impl Synthesiser<'_> {
    /// The conditions up to `most_cost`, each in both senses, simplest first. `rows` show which sums are alike.
    pub fn conditions(&self, most_cost: f64, rows: &[&Row]) -> Vec<Expression> {
        let truths = self.values(&Ty::boolean());
        let numbers = self.numbers();
        let pairs = numbers.iter().array_combinations().map(|[a, b]| (*a, *b));
        let least = numbers
            .iter()
            .map(|it| it.cost)
            .fold(f64::INFINITY, f64::min);
        let sums = sums(&numbers, most_cost - least, rows);
        let triples = sums
            .iter()
            .cartesian_product(&numbers)
            .filter_map(|(sum, &other)| {
                let (_, operands) = sum.operation()?;
                // A lone variable reads best on the left of an offset: `at < len + 1`.
                let sides = if operands[1].is_constant() {
                    (other, sum)
                } else {
                    (sum, other)
                };
                operands
                    .iter()
                    .all(|it| it.code != other.code)
                    .then_some(sides)
            });
        let cheap = chain(pairs, triples).filter(|(a, b)| a.cost + b.cost + ALIKE <= most_cost);
        let all = chain!(
            truths,
            cheap.flat_map(|(a, b)| comparisons(a, b)),
            self.equalities()
        );
        let both = all
            .filter(|it| it.cost <= most_cost)
            .flat_map(|it| [it.negated(), it].into_iter().rev());
        both.sorted_by(|a, b| a.cost.total_cmp(&b.cost))
            .unique_by(|it| it.code.text.clone())
            .collect()
    }

    /// The conditions that hold in all of `accepted` and fail in all of `refused`, simplest first.
    pub fn separators(&self, accepted: &[&Row], refused: &[&Row]) -> Vec<Expression> {
        let rows = [accepted, refused].concat();
        let conditions = self.conditions(f64::INFINITY, &rows);
        let agrees = |condition: &Expression, side: bool| {
            let rows = if side { accepted } else { refused };
            rows.iter()
                .all(|row| condition.value(row) == Ok(side.into()))
        };
        let is_answer = |it: &Expression| agrees(it, false) && agrees(it, true);
        let mut answers = Vec::from_iter(conditions.iter().filter(|it| is_answer(it)).cloned());
        for (operator, side) in [("&&", true), ("||", false)] {
            let halves = conditions
                .iter()
                .filter(|it| agrees(it, side) && !agrees(it, !side));
            let halves = halves.unique_by(|it| values(it, &rows)).take(MOST_HALVES);
            let pairs = halves
                .array_combinations()
                .map(|[a, b]| a.binary(operator, b).dearer(1.0));
            answers.extend(pairs.filter(is_answer));
        }
        answers.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        answers
    }

    /// The cheapest leaves that have an order, in their own order with the constants last.
    fn numbers(&self) -> Vec<&Expression> {
        let is_number = |ty: &Ty| ty.is_integer() || ty.is_float() || ty.is("char");
        let numbers = self
            .leaves
            .iter()
            .enumerate()
            .filter(|(_, it)| is_number(&it.ty));
        let cheapest = numbers
            .sorted_by(|a, b| a.1.cost.total_cmp(&b.1.cost))
            .take(MOST_NUMBERS);
        let ordered = cheapest.sorted_by_key(|&(position, it)| (it.columns().is_empty(), position));
        ordered.map(|(_, it)| it).collect()
    }

    /// The equations of what has no order: texts, pointers, and the crate's types that can be compared.
    fn equalities(&self) -> Vec<Expression> {
        let has_equality = |ty: &Ty| {
            let derives = self.home.and_then(|(program, _)| program.derives(ty));
            let is_derived = derives.is_some_and(|all| all.iter().any(|it| it == "PartialEq"));
            is_derived || ty.is_text() || ty.head().starts_with('*')
        };
        let leaves = self.leaves.iter().filter(|it| has_equality(&it.ty));
        let pairs = leaves.array_combinations().filter(|[a, b]| {
            !a.columns().is_empty() && (a.ty.fits(&b.ty) || (a.ty.is("String") && b.ty.is_text()))
        });
        pairs.map(|[a, b]| a.binary("==", b)).collect()
    }
}

/// The sums and products of two integers up to `most_cost`, but for those with the values of a cheaper one or of an operand.
fn sums(numbers: &[&Expression], most_cost: f64, rows: &[&Row]) -> Vec<Expression> {
    let pairs = numbers.iter().array_combinations().filter(|[a, b]| {
        a.ty.is_integer() && a.ty.fits(&b.ty) && !a.columns().is_empty() && b.code.text != "0"
    });
    // What is added to an object's state stands behind it.
    let pairs = pairs.map(|[a, b]| {
        if b.code.text.starts_with("self.") && !a.code.text.starts_with("self.") {
            [b, a]
        } else {
            [a, b]
        }
    });
    let operations = pairs.cartesian_product([("+", 0.5), ("*", 1.0)]);
    let cheap = operations.filter(|([a, b], (_, cost))| a.cost + b.cost + cost <= most_cost);
    let sums = cheap.map(|([a, b], (operator, cost))| (a.binary(operator, b).dearer(cost), [a, b]));
    let mut seen = HashSet::new();
    let distinct =
        sums.sorted_by(|a, b| a.0.cost.total_cmp(&b.0.cost))
            .filter(|(sum, operands)| {
                let own = values(sum, rows);
                operands.iter().all(|it| values(it, rows) != own) && seen.insert(own)
            });
    distinct.map(|(sum, _)| sum).collect()
}

fn values(expression: &Expression, rows: &[&Row]) -> Vec<Option<i128>> {
    rows.iter().map(|row| expression.value(row).ok()).collect()
}

/// One sense of each comparison that the types leave open.
fn comparisons(left: &Expression, right: &Expression) -> Vec<Expression> {
    let is_product = left.operation().is_some_and(|it| it.0 == "*");
    let operators: &[(&str, f64)] = match () {
        () if left.columns().is_empty() || !left.ty.fits(&right.ty) => &[],
        () if left.ty.is_unsigned() && right.code.text == "0" => &[(">", 0.0)],
        () if left.ty.is("char") => &[("==", 0.0)],
        () if is_product && right.is_constant() => &[],
        () if is_product => &[("==", 0.0), ("<=", 0.1)],
        () => &[("<=", 0.0), ("<", 0.0), ("==", 0.1)],
    };
    let compare = |&(operator, cost): &(&str, f64)| {
        let names = [left, right].map(|it| it.code.text.split_once('.').map(|it| it.1));
        let form = match names {
            [Some(ours), Some(theirs)] if ours == theirs && left.operation().is_none() => ALIKE,
            // One case in particular is more likely that of the test than the one that was forgotten.
            _ if operator == "==" && right.code.text == "1" => 0.3,
            _ => 0.0,
        };
        left.binary(operator, right).dearer(cost + form)
    };
    operators.iter().map(compare).collect()
}
