//! Sums of integer terms, and inequalities over them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::iproduct;

/// Elimination may square the number of inequalities; beyond this many it gives up.
const MOST_INEQUALITIES: usize = 400;

/// A constant, plus multiples of terms that are named by their source text.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sum {
    terms: BTreeMap<String, i128>,
    constant: i128,
}

/// An extremal value of a variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Bound {
    /// It is at least this.
    Lower(Sum),
    /// It is at most this.
    Upper(Sum),
}

impl Sum {
    /// One term.
    pub fn term(name: &str) -> Self {
        Self {
            terms: BTreeMap::from([(name.to_owned(), 1)]),
            constant: 0,
        }
    }

    /// A number.
    pub fn number(constant: i128) -> Self {
        Self {
            terms: BTreeMap::new(),
            constant,
        }
    }

    /// Its value, if it has no terms.
    pub fn as_number(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The names of its terms.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.terms.keys().map(String::as_str)
    }

    /// `self + factor * other`, unless that overflows.
    pub fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        let added = other.constant.checked_mul(factor)?;
        sum.constant = sum.constant.checked_add(added)?;
        for (name, coefficient) in &other.terms {
            let own = sum.terms.entry(name.clone()).or_default();
            *own = own.checked_add(coefficient.checked_mul(factor)?)?;
        }
        sum.terms.retain(|_, coefficient| *coefficient != 0);
        Some(sum)
    }

    /// Its value, if `value` knows all its terms.
    pub fn evaluate(&self, value: &dyn Fn(&str) -> Option<i128>) -> Option<i128> {
        let add = |sum: i128, (name, &factor): (&String, &i128)| {
            sum.checked_add(value(name)?.checked_mul(factor)?)
        };
        self.terms.iter().try_fold(self.constant, add)
    }

    /// What `self <= 0` asks of `variable`, if that stands in it exactly once.
    pub fn bound(&self, variable: &str) -> Option<Bound> {
        let coefficient = *self.terms.get(variable)?;
        let rest = self.plus(-coefficient, &Self::term(variable))?;
        match coefficient {
            1 => Self::default().plus(-1, &rest).map(Bound::Upper),
            -1 => Some(Bound::Lower(rest)),
            _ => None,
        }
    }

    /// The sum that is at most 0 exactly when this one is not.
    pub(super) fn opposite(&self) -> Option<Self> {
        Self::number(1).plus(-1, self)
    }

    /// The same inequality over the integers, with no common factor: `2x + 1 <= 0` is `x + 1 <= 0`.
    fn tightened(mut self) -> Self {
        let gcd = |mut a: i128, mut b: i128| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a.saturating_abs()
        };
        let divisor = self.terms.values().copied().fold(0, gcd).max(1);
        for coefficient in self.terms.values_mut() {
            *coefficient /= divisor;
        }
        self.constant =
            self.constant.div_euclid(divisor) + i128::from(self.constant % divisor != 0);
        self
    }
}

/// `false` only if no integers make all `sums` at most 0. It eliminates terms after Fourier and Motzkin.
pub(super) fn may_hold(sums: impl IntoIterator<Item = Sum>) -> bool {
    let mut sums: BTreeSet<_> = sums.into_iter().map(Sum::tightened).collect();
    loop {
        if sums.iter().filter_map(Sum::as_number).any(|it| it > 0) {
            return false;
        }
        let first = sums.iter().flat_map(Sum::names).next().map(str::to_owned);
        let Some(name) = first.filter(|_| sums.len() <= MOST_INEQUALITIES) else {
            return true;
        };
        let factor = |sum: &Sum| sum.terms.get(&name).copied().unwrap_or(0);
        let uppers = sums.iter().filter(|sum| factor(sum) > 0);
        let lowers = sums.iter().filter(|sum| factor(sum) < 0);
        let others = sums.iter().filter(|sum| factor(sum) == 0);
        let combined = iproduct!(uppers, lowers).filter_map(|(upper, lower)| {
            let scaled = Sum::default().plus(-factor(lower), upper)?;
            scaled.plus(factor(upper), lower).map(Sum::tightened)
        });
        sums = combined.chain(others.cloned()).collect();
    }
}

/// As a person would write it: what is added comes first, so that no unsigned part goes below 0 early.
impl fmt::Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(name, &factor): (&String, &i128)| match factor.unsigned_abs() {
            1 => (factor < 0, name.clone()),
            size => (factor < 0, format!("{size} * {name}")),
        };
        let constant = (self.constant != 0 || self.terms.is_empty())
            .then(|| (self.constant < 0, self.constant.unsigned_abs().to_string()));
        let mut parts: Vec<_> = self.terms.iter().map(term).chain(constant).collect();
        parts.sort_by_key(|&(is_negative, _)| is_negative);
        for (position, (is_negative, text)) in parts.iter().enumerate() {
            match (position, is_negative) {
                (0, false) => write!(f, "{text}")?,
                (0, true) => write!(f, "-{text}")?,
                (_, false) => write!(f, " + {text}")?,
                (_, true) => write!(f, " - {text}")?,
            }
        }
        Ok(())
    }
}
