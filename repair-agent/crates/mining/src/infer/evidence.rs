//! What recorded calls say of a candidate clause.

use std::collections::HashSet;

use repair_core::synthesis::{Expression, Undefined};

use super::calls::Values;

/// The questions that inference asks of a condition.
pub trait Evidence {
    /// Whether it would stop the call, by its own doing and not that of a query.
    fn refuses(&self, values: &Values) -> bool;

    fn always_holds(&self, rows: &[&Values]) -> bool;

    /// How far an inequality is from failing: 0 if it just holds, and -1 if it just fails.
    fn slack(&self, values: &Values) -> Option<i128>;

    /// Whether some row is `slack` away from failing it; true unless it is an inequality.
    ///
    /// A bound that no call touches is one that the calls merely did not get to.
    fn touches(&self, rows: &[&Values], slack: i128) -> bool;

    /// Whether each of its variables takes at least `least` values in `rows`.
    fn varies(&self, rows: &[&Values], least: usize) -> bool;
}

impl Evidence for Expression {
    fn refuses(&self, values: &Values) -> bool {
        matches!(self.value(values), Ok(0) | Err(Undefined::Panic))
    }

    fn always_holds(&self, rows: &[&Values]) -> bool {
        rows.iter().all(|values| self.holds(values))
    }

    fn slack(&self, values: &Values) -> Option<i128> {
        let (operator, [left, right]) = self.operation()? else {
            return None;
        };
        let (left, right) = (left.value(values).ok()?, right.value(values).ok()?);
        match operator {
            "<=" => right.checked_sub(left),
            ">=" => left.checked_sub(right),
            "<" => right.checked_sub(left)?.checked_sub(1),
            ">" => left.checked_sub(right)?.checked_sub(1),
            _ => None,
        }
    }

    fn touches(&self, rows: &[&Values], slack: i128) -> bool {
        !matches!(self.operation(), Some(("<" | "<=" | ">" | ">=", _)))
            || rows.iter().any(|it| self.slack(it) == Some(slack))
    }

    fn varies(&self, rows: &[&Values], least: usize) -> bool {
        self.columns().into_iter().all(|variable| {
            let mut seen = HashSet::new();
            let mut values = rows.iter().filter_map(|values| values[variable]);
            values.any(|value| seen.insert(value) && seen.len() >= least)
        })
    }
}
