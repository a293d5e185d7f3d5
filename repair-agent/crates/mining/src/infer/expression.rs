//! Candidate clauses: small expressions over variables, which can be evaluated and written out.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use repair_syntax::source::Ty;
use repair_syntax::source::expr::Code;

use super::calls::Values;
use super::subjects::{Moment, Variable};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expression {
    Variable(usize),
    Number(i128),
    Not(Box<Self>),
    /// `+`, `*`, `min` or `max`, with the range of its type.
    Arithmetic(&'static str, Box<[Self; 2]>, RangeInclusive<i128>),
    Comparison(&'static str, Box<[Self; 2]>),
    Implies(Box<[Self; 2]>),
}

/// Why an expression has no value. As a clause, it would panic in either case.
enum Undefined {
    Unread,
    Overflow,
}

impl Expression {
    pub fn negated(self) -> Self {
        Self::Not(self.into())
    }

    pub fn compared(&self, operator: &'static str, right: &Self) -> Self {
        Self::Comparison(operator, [self.clone(), right.clone()].into())
    }

    /// `self operator right`, computed in `ty`.
    pub fn combined(&self, operator: &'static str, right: &Self, ty: &Ty) -> Self {
        let range = match (ty.is_unsigned(), 128 - ty.bits()) {
            (true, spare) => 0..=i128::MAX >> spare.saturating_sub(1),
            (false, spare) => i128::MIN >> spare..=i128::MAX >> spare,
        };
        Self::Arithmetic(operator, [self.clone(), right.clone()].into(), range)
    }

    /// Whether it would pass as a clause.
    pub fn holds(&self, values: &Values) -> bool {
        matches!(self.value(values), Ok(1))
    }

    /// Whether it would stop the call, by its own doing and not that of a query.
    pub fn refuses(&self, values: &Values) -> bool {
        matches!(self.value(values), Ok(0) | Err(Undefined::Overflow))
    }

    pub fn always_holds(&self, rows: &[&Values]) -> bool {
        rows.iter().all(|values| self.holds(values))
    }

    /// Whether some row is `slack` away from failing it; true unless it is an inequality.
    ///
    /// A bound that no call touches is one that the calls merely did not get to.
    pub fn touches(&self, rows: &[&Values], slack: i128) -> bool {
        !matches!(self, Self::Comparison("<" | "<=" | ">" | ">=", _))
            || rows.iter().any(|it| self.slack(it) == Some(slack))
    }

    /// How far an inequality is from failing: 0 if it just holds, and -1 if it just fails.
    pub fn slack(&self, values: &Values) -> Option<i128> {
        let Self::Comparison(operator, sides) = self else {
            return None;
        };
        let (left, right) = (sides[0].value(values).ok()?, sides[1].value(values).ok()?);
        match *operator {
            "<=" => right.checked_sub(left),
            ">=" => left.checked_sub(right),
            "<" => right.checked_sub(left)?.checked_sub(1),
            ">" => left.checked_sub(right)?.checked_sub(1),
            _ => None,
        }
    }

    /// Whether each of its variables takes at least `least` values in `rows`.
    pub fn varies(&self, rows: &[&Values], least: usize) -> bool {
        self.variables().into_iter().all(|variable| {
            let mut seen = HashSet::new();
            let mut values = rows.iter().filter_map(|values| values[variable]);
            values.any(|value| seen.insert(value) && seen.len() >= least)
        })
    }

    pub fn variables(&self) -> Vec<usize> {
        match self {
            Self::Variable(position) => vec![*position],
            Self::Number(_) => Vec::new(),
            Self::Not(inner) => inner.variables(),
            Self::Arithmetic(_, parts, _) | Self::Comparison(_, parts) | Self::Implies(parts) => {
                parts.iter().flat_map(Self::variables).collect()
            }
        }
    }

    /// As Rust, for a clause that is checked at entry or, with `at_exit`, at exit.
    pub fn text(&self, variables: &[Variable], at_exit: bool) -> String {
        self.code(variables, at_exit).text
    }

    fn code(&self, variables: &[Variable], at_exit: bool) -> Code {
        let code = |part: &Self| part.code(variables, at_exit);
        match self {
            Self::Variable(position) => Code::atom(match &variables[*position] {
                it if at_exit && it.moment == Moment::Entry => format!("old({})", it.text()),
                it => it.text(),
            }),
            Self::Number(number) => Code::atom(number.to_string()),
            Self::Not(inner) => match code(inner) {
                it if it.text.ends_with(".is_some()") => {
                    Code::atom(it.text.replace(".is_some()", ".is_none()"))
                }
                it if it.text.ends_with(".is_ok()") => {
                    Code::atom(it.text.replace(".is_ok()", ".is_err()"))
                }
                it => it.negated(),
            },
            Self::Arithmetic(method @ ("min" | "max"), parts, _) => {
                code(&parts[0]).dot(&format!("{method}({})", code(&parts[1]).text))
            }
            Self::Arithmetic(operator, parts, _) | Self::Comparison(operator, parts) => {
                code(&parts[0]).binary(operator, &code(&parts[1]))
            }
            Self::Implies(parts) => {
                let [premise, conclusion] = parts.each_ref().map(|it| code(it).text);
                Code::atom(format!("implies({premise}, {conclusion})"))
            }
        }
    }

    fn value(&self, values: &Values) -> Result<i128, Undefined> {
        Ok(match self {
            Self::Variable(position) => values[*position].ok_or(Undefined::Unread)?,
            Self::Number(number) => *number,
            Self::Not(inner) => 1 - inner.value(values)?,
            Self::Arithmetic(operator, parts, range) => {
                let (left, right) = (parts[0].value(values)?, parts[1].value(values)?);
                let result = match *operator {
                    "+" => left.checked_add(right),
                    "*" => left.checked_mul(right),
                    "min" => Some(left.min(right)),
                    _ => Some(left.max(right)),
                };
                let fitting = result.filter(|it| range.contains(it));
                fitting.ok_or(Undefined::Overflow)?
            }
            Self::Comparison(operator, parts) => {
                let (left, right) = (parts[0].value(values)?, parts[1].value(values)?);
                i128::from(match *operator {
                    "==" => left == right,
                    "!=" => left != right,
                    "<" => left < right,
                    "<=" => left <= right,
                    ">" => left > right,
                    _ => left >= right,
                })
            }
            Self::Implies(parts) if parts[0].value(values)? == 0 => 1,
            Self::Implies(parts) => parts[1].value(values)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_that_would_overflow_its_type_does_not_hold() {
        let (x, one) = (Expression::Variable(0), Expression::Number(1));
        for (ty, most) in [("u8", 255), ("i8", 127), ("u64", u64::MAX.into())] {
            let clause = x.combined("+", &one, &Ty::new(ty)).compared(">", &x);
            assert!(clause.holds(&[Some(most - 1)]), "{ty}");
            assert!(clause.refuses(&[Some(most)]), "{ty}");
            assert!(!clause.holds(&[None]) && !clause.refuses(&[None]));
        }
    }
}
