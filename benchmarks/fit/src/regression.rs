//! Logistic regression, with each weight drawn towards a starting value.

use std::collections::BTreeMap;

use repair_core::rank::Weights;

use crate::data::{Example, Fix};

/// Where weights start that do not start at 0.
///
/// Only candidates that pass are labelled, and few of those show a new panic or a changed state. So the numbers alone
/// cannot say in which order to try edits, nor how much such rare signs count. None is of a regression.
const STARTS: [(&str, f64); 12] = [
    ("edit.added", -0.12),
    ("edit.orphans", -0.8),
    ("edit.prior", 0.5),
    ("edit.suspicion", 0.5),
    ("panic.prior", 0.5),
    ("runs.changed_after_crash", -0.5),
    ("runs.distance", -0.25),
    ("runs.new_panic", -1.0),
    ("runs.partial", -1.0),
    ("runs.restores_old", 0.7),
    ("runs.still_fails", -1.0),
    ("runs.strays_from_old", -0.7),
];
const MOST_SWEEPS: usize = 5_000;
const SETTLED: f64 = 1e-5;

/// How strongly the weight of the feature `name` is held at its start: one over the variance of its prior.
fn stiffness(name: &str) -> f64 {
    match name.split_once('.') {
        Some((_, "bias")) => 0.01,
        // Every example has these, so the numbers say most about them.
        Some(("search" | "panic", _)) => 1.0,
        // These also order the search. An unlikely edit is only tried, and so labelled, where no likely one has passed.
        Some(("edit" | "kind", _)) => 40.0,
        _ => 5.0,
    }
}

/// An example during the fit.
struct Row {
    target: f64,
    importance: f64,
    logit: f64,
}

/// The weights that best explain which patches of `fixes` are right.
pub fn fit<'a>(fixes: impl Iterator<Item = &'a Fix>) -> Weights {
    let starts = BTreeMap::from(STARTS);
    let start = |name: &str| starts.get(name).copied().unwrap_or(0.0);
    let (mut rows, mut columns) = (Vec::new(), BTreeMap::<&str, Vec<(usize, f64)>>::new());
    columns.extend(starts.keys().map(|&it| (it, Vec::new())));
    let groups = fixes.flat_map(|it| [&it.candidates[..], it.suggestion.as_slice()]);
    for group in groups {
        for Example {
            right, features, ..
        } in group
        {
            for (name, &value) in features {
                columns.entry(name).or_default().push((rows.len(), value));
            }
            rows.push(Row {
                target: f64::from(u8::from(*right)),
                // The candidates of one fix are much alike, and so worth less than as many fixes.
                importance: (group.len() as f64).sqrt().recip(),
                logit: features.iter().map(|(name, it)| start(name) * it).sum(),
            });
        }
    }
    let mut weights: BTreeMap<_, _> = columns.keys().map(|&it| (it, start(it))).collect();
    for _ in 0..MOST_SWEEPS {
        let mut largest = 0.0_f64;
        for ((name, weight), column) in weights.iter_mut().zip(columns.values()) {
            let step = descend(&mut rows, column, *weight - start(name), stiffness(name));
            *weight += step;
            largest = largest.max(step.abs());
        }
        if largest < SETTLED {
            break;
        }
    }
    let owned = weights.into_iter().map(|(name, it)| (name.to_owned(), it));
    Weights(owned.collect())
}

/// Moves one weight, which is `offset` from its start, and gives the step.
fn descend(rows: &mut [Row], column: &[(usize, f64)], offset: f64, stiffness: f64) -> f64 {
    let (mut slope, mut curvature) = (stiffness * offset, stiffness);
    for &(at, value) in column {
        let Row {
            target,
            importance,
            logit,
        } = rows[at];
        slope += importance * value * (1.0 / (1.0 + (-logit).exp()) - target);
        // The most that the curvature can be, so that no step overshoots.
        curvature += importance * value * value / 4.0;
    }
    let step = -slope / curvature;
    for &(at, value) in column {
        rows[at].logit += step * value;
    }
    step
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Source;

    #[test]
    fn with_many_examples_the_fit_gives_their_rates() {
        let features = |is_marked: bool| {
            let names = ["search.bias"]
                .into_iter()
                .chain(is_marked.then_some("search.mark"));
            names.map(|it| (it.to_owned(), 1.0)).collect()
        };
        let fix = |at: usize| Fix {
            repository: 0,
            lost: None,
            candidates: vec![Example {
                right: at % 10 < if at < 1000 { 8 } else { 3 },
                labelled_by: Source::Replay,
                features: features(at < 1000),
            }],
            suggestion: None,
        };
        let weights = fit(Vec::from_iter((0..2000).map(fix)).iter());
        let rate = |is_marked| weights.confidence(1.0, &features(is_marked)).value();
        assert_eq!([true, false].map(rate), [0.8, 0.3]);
    }
}
