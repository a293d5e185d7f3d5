//! A typed expression that can be written out and, as far as its parts were recorded, evaluated.

use std::sync::Arc;

use repair_syntax::source::Ty;
use repair_syntax::source::expr::{self, Code, Precedence};

/// The recorded values of one state, by column. Truth values and characters are numbers here.
pub type Row = [Option<i128>];

/// How fast odds fall with cost.
pub(super) const STEEPNESS: f64 = 1.3;
/// Tests that have a name for their opposite.
const OPPOSITES: [[&str; 2]; 2] = [[".is_some()", ".is_none()"], [".is_ok()", ".is_err()"]];

/// A piece of code with a value.
#[derive(Debug, Clone)]
pub struct Expression {
    /// How it is written.
    pub code: Code,
    /// Its type.
    pub ty: Ty,
    /// About 1 for a variable; the higher, the less likely to be meant.
    pub cost: f64,
    meaning: Meaning,
}

#[derive(Debug, Clone)]
enum Meaning {
    Opaque,
    Column(usize),
    Number(i128),
    /// An operator or a method of the standard library, with its operands.
    Applied(Arc<(String, Vec<Expression>)>),
}

/// Why an expression has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Undefined {
    /// Some part of it was not recorded.
    Unknown,
    /// It would overflow, or divide by zero.
    Panic,
}

impl Expression {
    /// One whose value no run shows.
    pub fn opaque(code: Code, ty: Ty, cost: f64) -> Self {
        let meaning = Meaning::Opaque;
        Self {
            code,
            ty,
            cost,
            meaning,
        }
    }

    /// The same, with its values in `column`.
    pub fn recorded(self, column: usize) -> Self {
        let meaning = Meaning::Column(column);
        Self { meaning, ..self }
    }

    /// The same, as a literal or a constant that is always `value`.
    pub fn fixed(self, value: i128) -> Self {
        let meaning = Meaning::Number(value);
        Self { meaning, ..self }
    }

    /// The same, as what the operator or method `name` makes of `operands`.
    pub(super) fn applying(self, name: &str, operands: Vec<Self>) -> Self {
        let meaning = Meaning::Applied(Arc::new((name.to_owned(), operands)));
        Self { meaning, ..self }
    }

    /// The literal `value`, of any integer type.
    pub fn number(value: i128, cost: f64) -> Self {
        Self::opaque(Code::atom(value.to_string()), Ty::new("{integer}"), cost).fixed(value)
    }

    /// `self operator right`, where `min`, `max` and `implies` count as operators.
    pub fn binary(&self, operator: &str, right: &Self) -> Self {
        let (ours, theirs) = (&self.code, &right.code);
        let code = match operator {
            "min" | "max" => ours.dot(&format!("{operator}({})", theirs.text)),
            "implies" => Code::atom(format!("implies({}, {})", ours.text, theirs.text)),
            _ => ours.binary(operator, theirs),
        };
        let ty = match () {
            () if expr::is_comparison(operator) => Ty::boolean(),
            () if self.is_constant() => right.ty.clone(),
            () => self.ty.clone(),
        };
        Self::opaque(code, ty, self.cost + right.cost)
            .applying(operator, vec![self.clone(), right.clone()])
    }

    /// The same, less likely by `cost`.
    pub fn dearer(mut self, cost: f64) -> Self {
        self.cost += cost;
        self
    }

    /// About how much less often it is meant than a variable.
    pub fn odds(&self) -> f64 {
        (STEEPNESS * (1.0 - self.cost)).exp()
    }

    /// The opposite of a condition, as a person would write it.
    pub fn negated(&self) -> Self {
        let opposite = match self.operation() {
            Some(("!", [inner])) => inner.clone(),
            Some((operator @ ("&&" | "||"), [a, b])) => {
                a.negated().binary(expr::dual(operator), &b.negated())
            }
            Some((operator, [a, b])) if expr::is_comparison(operator) => {
                let has_no_sign = a.ty.is_unsigned() && b.code.text == "0";
                match operator {
                    ">" if has_no_sign => a.binary("==", b),
                    "==" if has_no_sign => a.binary(">", b),
                    _ => a.binary(expr::opposite(operator), b),
                }
            }
            _ => {
                let mut pairs = OPPOSITES.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
                let is_call = self.code.precedence == Precedence::TIGHT;
                let named =
                    pairs.find_map(|[a, b]| Some([self.code.text.strip_suffix(a)?, b].concat()));
                let code = named
                    .filter(|_| is_call)
                    .map_or_else(|| self.code.negated(), Code::atom);
                Self::opaque(code, Ty::boolean(), 0.0).applying("!", vec![self.clone()])
            }
        };
        Self {
            cost: self.cost,
            ..opposite
        }
    }

    /// The same, with the sides of a comparison of two variables exchanged if its operator begins with `sign`.
    pub fn without(self, sign: char) -> Self {
        match self.operation() {
            Some((operator, [left, right]))
                if operator.starts_with(sign) && !right.is_constant() =>
            {
                right.binary(
                    &operator.replace(sign, if sign == '<' { ">" } else { "<" }),
                    left,
                )
            }
            _ => self,
        }
    }

    /// Its last operator or method, and the operands of that.
    pub fn operation(&self) -> Option<(&str, &[Self])> {
        match &self.meaning {
            Meaning::Applied(it) => Some((&it.0, &it.1)),
            _ => None,
        }
    }

    /// Whether it is a literal or a constant whose value is known.
    pub fn is_constant(&self) -> bool {
        matches!(self.meaning, Meaning::Number(_))
    }

    /// The columns that it reads.
    pub fn columns(&self) -> Vec<usize> {
        match &self.meaning {
            Meaning::Column(column) => vec![*column],
            Meaning::Applied(it) => it.1.iter().flat_map(Self::columns).collect(),
            Meaning::Opaque | Meaning::Number(_) => Vec::new(),
        }
    }

    /// Whether it is true in `row`.
    pub fn holds(&self, row: &Row) -> bool {
        self.value(row) == Ok(1)
    }

    /// Its value in `row`.
    pub fn value(&self, row: &Row) -> Result<i128, Undefined> {
        let (name, operands) = match &self.meaning {
            Meaning::Opaque => return Err(Undefined::Unknown),
            Meaning::Column(at) => {
                return row.get(*at).copied().flatten().ok_or(Undefined::Unknown);
            }
            Meaning::Number(value) => return Ok(*value),
            Meaning::Applied(it) => (it.0.as_str(), &it.1),
        };
        let first = operands.first().ok_or(Undefined::Unknown)?.value(row)?;
        let value = match (name, first, &operands[1..]) {
            ("&&", 0, _) | ("||", 1, _) => return Ok(first),
            ("implies", 0, _) => return Ok(1),
            ("&&" | "||" | "implies", _, [second]) => return second.value(row),
            (_, _, []) => unary(name, first)?,
            (_, _, [second]) => binary(name, first, second.value(row)?)?,
            _ => return Err(Undefined::Unknown),
        };
        let is_in_range = self.ty.range().is_none_or(|it| it.contains(&value));
        is_in_range.then_some(value).ok_or(Undefined::Panic)
    }
}

fn unary(name: &str, value: i128) -> Result<i128, Undefined> {
    let character = || {
        let character = u32::try_from(value).ok().and_then(char::from_u32);
        character.ok_or(Undefined::Unknown)
    };
    Ok(match name {
        "!" => 1 - value,
        "abs" => value.saturating_abs(),
        "len_utf8" => character()?.len_utf8() as i128,
        "is_ascii" => character()?.is_ascii().into(),
        "is_ascii_digit" => character()?.is_ascii_digit().into(),
        "is_whitespace" => character()?.is_whitespace().into(),
        "is_alphanumeric" => character()?.is_alphanumeric().into(),
        "is_control" => character()?.is_control().into(),
        _ => return Err(Undefined::Unknown),
    })
}

fn binary(name: &str, a: i128, b: i128) -> Result<i128, Undefined> {
    let value = match name {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "min" => Some(a.min(b)),
        "max" => Some(a.max(b)),
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        "<=" => Some((a <= b).into()),
        ">" => Some((a > b).into()),
        ">=" => Some((a >= b).into()),
        _ => return Err(Undefined::Unknown),
    };
    value.ok_or(Undefined::Panic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(name: &str, ty: &str) -> Expression {
        Expression::opaque(Code::atom(name), Ty::new(ty), 1.0).recorded(0)
    }

    #[test]
    fn a_sum_that_would_overflow_its_type_has_no_value() {
        for (ty, most) in [("u8", 255), ("i8", 127), ("u64", u64::MAX.into())] {
            let sum = variable("x", ty).binary("+", &Expression::number(1, 1.0));
            assert_eq!(sum.value(&[Some(most - 1)]), Ok(most), "{ty}");
            assert_eq!(sum.value(&[Some(most)]), Err(Undefined::Panic), "{ty}");
            assert_eq!(sum.value(&[None]), Err(Undefined::Unknown));
        }
    }

    #[test]
    fn an_opposite_reads_naturally_and_has_the_other_value() {
        let (zero, missing) = (Expression::number(0, 1.0), variable("a.is_none()", "bool"));
        let positive = variable("n", "u8").binary(">", &zero);
        for (condition, expected) in [
            (variable("n", "i8").binary(">", &zero), "n <= 0"),
            (positive.binary("&&", &missing), "n == 0 || a.is_some()"),
            (variable("ok", "bool").negated(), "ok"),
        ] {
            let opposite = condition.negated();
            assert_eq!(opposite.code.text, expected);
            assert!(
                [[Some(0)], [Some(1)]]
                    .iter()
                    .all(|it| opposite.holds(it) != condition.holds(it))
            );
        }
    }
}
