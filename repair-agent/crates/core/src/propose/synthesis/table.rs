//! Searches recorded values for the simplest conditions with given truth values. It builds nothing.

use itertools::{Itertools, chain};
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
            let values = rows.iter().map(|row| row.values.get(&index).copied());
            Some(Column {
                values: values.collect::<Option<_>>()?,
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
        let column = Column {
            code,
            ty: ty.clone(),
            values,
            cost,
            is_constant: false,
        };
        self.columns.insert(0, column);
    }

    /// The columns of type `ty`, and all that one operation makes of two of them.
    pub fn expressions(&self, ty: &Ty) -> Vec<Column> {
        let mut numbers = self.numbers();
        numbers.retain(|it| it.ty.fits(ty));
        let pairs = numbers.iter().array_combinations().flat_map(|[a, b]| {
            let forward =
                ["min", "max", "+", "-", "*", "/", "%"].map(|operator| a.combine(operator, b));
            let reversed = ["-", "/", "%"].map(|operator| b.combine(operator, a));
            chain!(forward, reversed).flatten()
        });
        numbers.iter().copied().cloned().chain(pairs).collect()
    }

    /// The value of the column written `text` in `row`.
    pub fn value(&self, text: &str, row: usize) -> Option<i128> {
        let column = self.columns.iter().find(|it| it.code.text == text)?;
        Some(column.values[row])
    }

    /// The boolean terms and the comparisons, each in both senses, simplest first.
    pub fn conditions(&self) -> Vec<Condition> {
        let flags = self.columns.iter().filter(|it| it.ty.is("bool"));
        let truths = flags.map(|flag| Condition {
            code: flag.code.clone(),
            opposite: flag.code.negated(),
            holds: flag.values.iter().map(|&value| value != 0).collect(),
            cost: flag.cost,
        });
        let numbers = self.numbers();
        let pairs = || numbers.iter().array_combinations();
        let sums = pairs().filter_map(|[a, b]| a.combine("+", b));
        let triples = sums
            .cartesian_product(&numbers)
            .filter(|(sum, other)| !sum.has_operand(other));
        let of_pairs = pairs().flat_map(|[a, b]| a.comparisons(b));
        // A lone variable reads best on the left of an offset: `at < len + 1`.
        let of_triples = triples.flat_map(|(sum, other)| {
            if sum.code.text.ends_with(" 1") {
                other.comparisons(&sum)
            } else {
                sum.comparisons(other)
            }
        });
        let both = chain!(truths, of_pairs, of_triples).flat_map(|it| [it.clone(), it.negated()]);
        both.sorted_by(|a, b| a.cost.total_cmp(&b.cost)).collect()
    }

    /// The conditions that hold in just the rows that are `wanted`, simplest first. `None` allows either.
    pub fn separators(&self, wanted: &[Option<bool>]) -> Vec<Condition> {
        let conditions = self.conditions();
        let agrees = |condition: &Condition, side: bool| {
            let mut rows = condition.holds.iter().zip(wanted);
            rows.all(|(&holds, &wanted)| wanted != Some(side) || holds == side)
        };
        let is_answer = |it: &Condition| agrees(it, true) && agrees(it, false);
        let single = conditions.iter().filter(|it| is_answer(it));
        let mut answers = single.cloned().collect_vec();
        for (operator, side) in [("&&", true), ("||", false)] {
            let is_half = |it: &&Condition| agrees(it, side) && !agrees(it, !side);
            let halves = conditions.iter().filter(is_half).unique_by(|it| &it.holds);
            let pairs = halves.take(MOST_HALVES).array_combinations();
            answers.extend(pairs.map(|[a, b]| a.joined(operator, b)).filter(is_answer));
        }
        answers.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        answers
    }

    /// The cheapest integers and characters, in their own order with the constants last.
    fn numbers(&self) -> Vec<&Column> {
        let columns = self.columns.iter().enumerate();
        let mut numbers = columns.filter(|(_, it)| !it.ty.is("bool")).collect_vec();
        numbers.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        numbers.truncate(MOST_INTEGERS);
        numbers.sort_by_key(|&(position, it)| (it.is_constant, position));
        numbers.into_iter().map(|(_, column)| column).collect()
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
            value.filter(|&value| value >= 0 || !self.ty.is_unsigned())
        };
        let values = self.values.iter().zip(&other.values).map(value);
        Some(Self {
            values: values.collect::<Option<_>>()?,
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
        let compare = |&(operator, cost): &(&str, f64)| {
            let pairs = self.values.iter().zip(&right.values);
            let holds = pairs.map(|(a, b)| match operator {
                "<=" => a <= b,
                "<" => a < b,
                ">" => a > b,
                _ => a == b,
            });
            let opposite = match operator {
                ">" => "==",
                _ => expr::opposite(operator),
            };
            Condition {
                code: self.code.binary(operator, &right.code),
                opposite: self.code.binary(opposite, &right.code),
                holds: holds.collect(),
                cost: self.cost + right.cost + cost,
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
        let pairs = self.holds.iter().zip(&other.holds);
        let holds = pairs.map(|(a, b)| if operator == "&&" { a & b } else { a | b });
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
    use crate::propose::testing::{entry_terms, state};

    fn simplest(parameters: &str, holds: impl Fn(i128, i128, i128) -> bool) -> Option<String> {
        let program = Program::of(&format!("fn f({parameters}) {{ g(); }}"));
        let terms = entry_terms(&program, "f");
        let least = if parameters.contains("i8") { -3 } else { 0 };
        let (mut rows, mut wanted) = (Vec::new(), Vec::new());
        for (a, b, c) in itertools::iproduct!(least..5, least..5, least..5) {
            rows.push(state(&terms, &[("a", a), ("b", b), ("c", c)]));
            wanted.push(Some(holds(a, b, c)));
        }
        let table = Table::new(&terms, &rows.iter().collect_vec(), |_| Some(1.0));
        Some(table.separators(&wanted).first()?.code.text.clone())
    }

    #[test]
    fn the_simplest_separator_comes_first() {
        let unsigned = |holds: fn(_, _, _) -> _| simplest("c: u8, b: u8, a: u8", holds).unwrap();
        assert_eq!(unsigned(|a, _, _| a != 0), "a > 0");
        assert_eq!(unsigned(|a, b, _| b >= a), "a <= b");
        assert_eq!(unsigned(|a, b, c| c - a >= b), "a + b <= c");
        assert_eq!(unsigned(|a, b, _| a < b + 2), "a <= b + 1");
        assert_eq!(unsigned(|a, b, c| a == 0 || b < c), "a == 0 || b < c");
        let signed = simplest("c: i8, b: i8, a: i8", |a, b, _| a >= -b);
        assert_eq!(signed.unwrap(), "a + b >= 0");
    }

    #[test]
    fn what_cannot_be_said_is_not_approximated() {
        let is_multiple = |a, b, c| (a * b + c) % 3 == 0;
        assert_eq!(simplest("c: u8, b: u8, a: u8", is_multiple), None);
        assert_eq!(simplest("c: u8, b: u16, a: u32", |a, b, _| a < b), None);
    }
}
