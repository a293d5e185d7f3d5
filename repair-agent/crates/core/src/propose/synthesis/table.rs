//! Searches recorded values for the simplest conditions with given truth values. It builds nothing.

use itertools::Itertools;
use repair_model::evidence::{Sample, Term};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Constant, Ty};

/// Comparisons of three grow with the cube of this.
const MOST_INTEGERS: usize = 14;
/// Pairs are made of the simplest this many conditions that could be half of an answer.
const MOST_HALVES: usize = 60;

/// What can be written at one site, with its value in each of some states.
#[derive(Debug)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
}

/// An expression, and its value in each row.
#[derive(Debug, Clone)]
pub struct Column {
    pub code: Code,
    pub ty: Ty,
    pub values: Vec<i128>,
    /// About 1 for a variable; the higher, the less likely to be meant.
    pub cost: f64,
    is_constant: bool,
}

/// A boolean expression, and its value in each row.
#[derive(Debug, Clone)]
pub struct Condition {
    pub code: Code,
    pub opposite: Code,
    pub holds: Vec<bool>,
    pub cost: f64,
}

impl Table {
    /// Has a column for each of a site's `terms` that has a `cost`, and a value in all `rows`.
    pub fn new(
        terms: &[(Term, bool)],
        rows: &[&Sample],
        cost: impl Fn(&Term) -> Option<f64>,
    ) -> Self {
        let column = |(index, (term, _)): (usize, &(Term, bool))| {
            Some(Column {
                values: rows
                    .iter()
                    .map(|row| row.values.get(&index).copied())
                    .collect::<Option<_>>()?,
                cost: cost(term)?,
                code: term.code.clone(),
                ty: term.ty.clone(),
                is_constant: false,
            })
        };
        let mut table = Self {
            columns: terms.iter().enumerate().filter_map(column).collect(),
            rows: rows.len(),
        };
        table.add_constant("0", &Ty::new("{integer}"), 0, 0.5);
        table.add_constant("1", &Ty::new("{integer}"), 1, 1.0);
        table
    }

    /// Adds a literal or a named constant.
    pub fn add_constant(&mut self, text: &str, ty: &Ty, value: i128, cost: f64) {
        if self.columns.iter().all(|it| it.code.text != text) {
            let (code, values) = (Code::atom(text), vec![value; self.rows]);
            self.columns.push(Column {
                code,
                ty: ty.clone(),
                values,
                cost,
                is_constant: true,
            });
        }
    }

    /// Adds those of `constants` whose value is known.
    pub fn add_constants<'a>(&mut self, constants: impl Iterator<Item = &'a Constant>, cost: f64) {
        for constant in constants {
            if let Some(value) = constant.value {
                self.add_constant(&constant.name, &constant.ty, value, cost);
            }
        }
    }

    /// Adds an expression that is no term.
    pub fn add(&mut self, code: Code, ty: &Ty, values: Vec<i128>, cost: f64) {
        self.columns.retain(|it| it.code != code);
        self.columns.insert(
            0,
            Column {
                code,
                ty: ty.clone(),
                values,
                cost,
                is_constant: false,
            },
        );
    }

    /// The columns of type `ty`, and all that one operation makes of two of them.
    pub fn expressions(&self, ty: &Ty) -> Vec<Column> {
        let numbers = self
            .numbers()
            .into_iter()
            .filter(|it| it.ty.fits(ty))
            .collect_vec();
        let pairs = numbers.iter().array_combinations().flat_map(|[a, b]| {
            let reversed = ["-", "/", "%"].map(|it| b.combine(it, a));
            ["min", "max", "+", "-", "*", "/", "%"]
                .map(|it| a.combine(it, b))
                .into_iter()
                .chain(reversed)
                .flatten()
        });
        numbers.iter().copied().cloned().chain(pairs).collect()
    }

    /// The value of the column written `text` in `row`.
    pub fn value(&self, text: &str, row: usize) -> Option<i128> {
        self.columns
            .iter()
            .find(|it| it.code.text == text)
            .map(|it| it.values[row])
    }

    /// The boolean terms and the comparisons, each in both senses, simplest first.
    pub fn conditions(&self) -> Vec<Condition> {
        let truths = self
            .columns
            .iter()
            .filter(|it| it.ty.is("bool"))
            .map(|it| Condition {
                code: it.code.clone(),
                opposite: it.code.negated(),
                holds: it.values.iter().map(|&value| value != 0).collect(),
                cost: it.cost,
            });
        let numbers = self.numbers();
        let pairs = numbers
            .iter()
            .array_combinations()
            .map(|[&a, &b]| (a.clone(), b.clone()));
        let sums = numbers
            .iter()
            .array_combinations()
            .filter_map(|[a, b]| a.combine("+", b));
        let triples = sums
            .cartesian_product(&numbers)
            .filter(|(sum, other)| !sum.has_operand(other));
        // A lone variable reads best on the left of an offset: `at < len + 1`.
        let triples = triples.map(|(sum, &other)| {
            if sum.code.text.ends_with(" 1") {
                (other.clone(), sum)
            } else {
                (sum, other.clone())
            }
        });
        let comparisons = pairs
            .chain(triples)
            .flat_map(|(left, right)| left.comparisons(&right));
        let both = truths
            .chain(comparisons)
            .flat_map(|it| [it.clone(), it.negated()]);
        both.sorted_by(|a, b| a.cost.total_cmp(&b.cost)).collect()
    }

    /// The conditions that hold in just the rows that are `wanted`, simplest first. `None` allows either.
    pub fn separators(&self, wanted: &[Option<bool>]) -> Vec<Condition> {
        let conditions = self.conditions();
        let agrees = |it: &Condition, side: bool| {
            it.holds
                .iter()
                .zip(wanted)
                .all(|(&holds, &wanted)| wanted != Some(side) || holds == side)
        };
        let is_answer = |it: &Condition| agrees(it, true) && agrees(it, false);
        let joined = [("&&", true), ("||", false)]
            .into_iter()
            .flat_map(|(operator, side)| {
                let halves = conditions
                    .iter()
                    .filter(|it| agrees(it, side) && !agrees(it, !side));
                let halves = halves
                    .unique_by(|it| &it.holds)
                    .take(MOST_HALVES)
                    .collect_vec();
                halves
                    .into_iter()
                    .array_combinations()
                    .map(move |[a, b]| a.joined(operator, b))
            });
        let answers = conditions
            .iter()
            .filter(|it| is_answer(it))
            .cloned()
            .chain(joined.filter(is_answer));
        answers
            .sorted_by(|a, b| a.cost.total_cmp(&b.cost))
            .collect()
    }

    /// The cheapest integers and characters, in their own order with the constants last.
    fn numbers(&self) -> Vec<&Column> {
        let numbers = self
            .columns
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.ty.is("bool"));
        let cheapest = numbers
            .sorted_by(|a, b| a.1.cost.total_cmp(&b.1.cost))
            .take(MOST_INTEGERS);
        cheapest
            .sorted_by_key(|&(position, it)| (it.is_constant, position))
            .map(|(_, it)| it)
            .collect()
    }
}

impl Column {
    /// `self operator other`, if that is an integer in range in every row.
    fn combine(&self, operator: &str, other: &Self) -> Option<Self> {
        let is_call = operator.starts_with('m');
        let is_idle = self.is_constant || (other.code.text == "0" && !is_call);
        if is_idle || !self.ty.is_integer() || !self.ty.fits(&other.ty) {
            return None;
        }
        let value = |(&a, &b): (&i128, &i128)| {
            let value = match operator {
                "+" => a.checked_add(b),
                "-" => a.checked_sub(b),
                "*" => a.checked_mul(b),
                "/" => a.checked_div(b),
                "%" => a.checked_rem(b),
                "min" => Some(a.min(b)),
                _ => Some(a.max(b)),
            };
            value.filter(|&it| it >= 0 || !self.ty.is_unsigned())
        };
        Some(Self {
            values: self
                .values
                .iter()
                .zip(&other.values)
                .map(value)
                .collect::<Option<_>>()?,
            code: if is_call {
                self.code.dot(&format!("{operator}({})", other.code.text))
            } else {
                self.code.binary(operator, &other.code)
            },
            ty: self.ty.clone(),
            cost: self.cost + other.cost + 0.5,
            is_constant: false,
        })
    }

    fn has_operand(&self, other: &Self) -> bool {
        self.code.text.split(" + ").any(|it| it == other.code.text)
    }

    /// One sense of each comparison with `right` that the types leave open.
    fn comparisons(&self, right: &Self) -> Vec<Condition> {
        let operators: &[(&str, f64)] = match () {
            () if self.is_constant || !self.ty.fits(&right.ty) => &[],
            () if self.ty.is_unsigned() && right.code.text == "0" => &[(">", 0.0)],
            () if self.ty.is("char") => &[("==", 0.0)],
            () => &[("<=", 0.0), ("<", 0.0), ("==", 0.1)],
        };
        // `a.len()` is sooner compared with `b.len()` than with anything else.
        let last = |it: &Self| {
            it.code
                .text
                .rsplit_once('.')
                .filter(|_| !it.code.text.contains(' '))
                .map(|(_, last)| last.to_owned())
        };
        let is_mirrored = last(self).is_some() && last(self) == last(right);
        let compare = |&(operator, cost): &(&str, f64)| {
            let holds = self
                .values
                .iter()
                .zip(&right.values)
                .map(|(a, b)| match operator {
                    "<=" => a <= b,
                    "<" => a < b,
                    ">" => a > b,
                    _ => a == b,
                });
            let opposite = if operator == ">" {
                "=="
            } else {
                expr::opposite(operator)
            };
            Condition {
                code: self.code.binary(operator, &right.code),
                opposite: self.code.binary(opposite, &right.code),
                holds: holds.collect(),
                cost: self.cost + right.cost + cost - if is_mirrored { 0.6 } else { 0.0 },
            }
        };
        operators.iter().map(compare).collect()
    }
}

impl Condition {
    /// Its opposite.
    pub fn negated(self) -> Self {
        let holds = self.holds.iter().map(|it| !it).collect();
        Self {
            code: self.opposite,
            opposite: self.code,
            holds,
            cost: self.cost,
        }
    }

    /// `self operator other`, for `&&` or `||`.
    pub fn joined(&self, operator: &str, other: &Self) -> Self {
        let holds = self
            .holds
            .iter()
            .zip(&other.holds)
            .map(|(a, b)| if operator == "&&" { a & b } else { a | b });
        Self {
            code: self.code.binary(operator, &other.code),
            opposite: self.opposite.binary(expr::dual(operator), &other.opposite),
            holds: holds.collect(),
            cost: self.cost + other.cost + 1.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::Program;

    use super::*;
    use crate::propose::testing::{entry_terms, states};

    fn simplest(parameters: &str, holds: impl Fn(i128, i128, i128) -> bool) -> Option<String> {
        let program = Program::of(&format!("fn f({parameters}) {{ g(); }}"));
        let terms = entry_terms(&program, "f");
        let least = if parameters.contains("i8") { -3 } else { 0 };
        let triples = itertools::iproduct!(least..5, least..5, least..5).collect_vec();
        let rows = states(
            &terms,
            triples
                .iter()
                .map(|&(a, b, c)| vec![("a", a), ("b", b), ("c", c)]),
        );
        let wanted = triples
            .iter()
            .map(|&(a, b, c)| Some(holds(a, b, c)))
            .collect_vec();
        let table = Table::new(&terms, &rows.iter().collect_vec(), |_| Some(1.0));
        table
            .separators(&wanted)
            .first()
            .map(|it| it.code.text.clone())
    }

    #[test]
    fn the_simplest_separator_comes_first() {
        let unsigned = "c: u8, b: u8, a: u8";
        assert_eq!(simplest(unsigned, |a, _, _| a != 0).unwrap(), "a > 0");
        assert_eq!(simplest(unsigned, |a, b, _| b >= a).unwrap(), "a <= b");
        assert_eq!(
            simplest(unsigned, |a, b, c| c - a >= b).unwrap(),
            "a + b <= c"
        );
        assert_eq!(
            simplest(unsigned, |a, b, _| a < b + 2).unwrap(),
            "a <= b + 1"
        );
        assert_eq!(
            simplest(unsigned, |a, b, c| a == 0 || b < c).unwrap(),
            "a == 0 || b < c"
        );
        assert_eq!(
            simplest("c: i8, b: i8, a: i8", |a, b, _| a >= -b).unwrap(),
            "a + b >= 0"
        );
    }

    #[test]
    fn what_cannot_be_said_is_not_approximated() {
        assert_eq!(
            simplest("c: u8, b: u8, a: u8", |a, b, c| (a * b + c) % 3 == 0),
            None
        );
        assert_eq!(simplest("c: u8, b: u16, a: u32", |a, b, _| a < b), None);
    }
}
