//! Overrides the values of an expression, evaluation by evaluation.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;

use crate::sites;

/// Turns some evaluations, counted from 0, into `factor * original + offset`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Force {
    evaluations: RangeInclusive<usize>,
    factor: i128,
    offset: i128,
}

impl Force {
    /// Makes them `value`.
    pub fn set(evaluations: RangeInclusive<usize>, value: i128) -> Self {
        Self {
            evaluations,
            factor: 0,
            offset: value,
        }
    }

    /// Makes them the other truth value.
    pub fn flip(evaluations: RangeInclusive<usize>) -> Self {
        Self {
            evaluations,
            factor: -1,
            offset: 1,
        }
    }

    /// What becomes of `original` in the evaluation with this `number`.
    pub fn apply(&self, number: usize, original: i128) -> i128 {
        if self.evaluations.contains(&number) {
            self.factor * original + self.offset
        } else {
            original
        }
    }

    /// Its form in the environment.
    pub fn encode(&self) -> String {
        let (first, last) = (self.evaluations.start(), self.evaluations.end());
        format!("{first} {last} {} {}", self.factor, self.offset)
    }

    fn decode(text: &str) -> Option<Self> {
        let [first, last, factor, offset] = text.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            evaluations: first.parse().ok()?..=last.parse().ok()?,
            factor: factor.parse().ok()?,
            offset: offset.parse().ok()?,
        })
    }
}

/// A hole that a test evaluates more often than this is left alone, so one more is the last to be recorded.
pub const MOST_EVALUATIONS: usize = 400;

static EVALUATIONS: AtomicUsize = AtomicUsize::new(0);

/// Asks for the values at `site`, where a hole is about to be evaluated.
pub fn before_force(site: usize) -> bool {
    EVALUATIONS.load(Relaxed) <= MOST_EVALUATIONS && sites::state(site)
}

/// The value that the expression is to have this time, in place of `original`.
pub fn force(original: i128) -> i128 {
    static PLAN: OnceLock<Vec<Force>> = OnceLock::new();
    if sites::PROBING.get() {
        return original;
    }
    let plan = PLAN.get_or_init(|| {
        let text = std::env::var("CARGO_REPAIR_FORCED").unwrap_or_default();
        text.split(',').filter_map(Force::decode).collect()
    });
    let number = EVALUATIONS.fetch_add(1, Relaxed);
    let value = plan
        .iter()
        .fold(original, |value, it| it.apply(number, value));
    if number <= MOST_EVALUATIONS {
        sites::record_forced(original, value);
    }
    value
}
