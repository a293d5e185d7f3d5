//! Fits the model of suspects: a softmax over the functions of a fault, and one over the statements of a function.

use itertools::Itertools;
use repair_core::diagnose::suspects::features::{FUNCTION, STATEMENT};
use repair_core::rank::Weights;
use repair_mining::replay::Choice;

use crate::data::Suspects;

/// Where weights start that do not start at 0, by the end of their name.
///
/// Few replayed fixes have several failing tests, and none has contracts. So the numbers say little or nothing of these.
/// A reader also expects the first fix to stand at a suspect.
const STARTS: [(&str, f64); 10] = [
    ("broke_contract", 3.0),
    ("cures_best", 1.5),
    ("failing", 3.0),
    ("fails", 1.0),
    ("generated", 1.0),
    ("in_time", 2.0),
    ("on_stack", 0.5),
    ("other_faults", 1.5),
    ("seen", 1.0),
    ("specifies", -2.0),
];
/// One over the variance of each weight's prior.
const STIFFNESS: f64 = 2.0;
const MOST_SWEEPS: usize = 500;
const SETTLED: f64 = 1e-4;

/// The weights that best explain where the real fixes of `all` were made.
pub fn fit<'a>(all: impl Iterator<Item = &'a Suspects> + Clone) -> Weights {
    let functions = all.clone().map(|it| &it.lineup.functions);
    let statements = all.flat_map(|it| &it.lineup.statements);
    let weights = softmax(&FUNCTION, functions).into_iter();
    Weights(weights.chain(softmax(&STATEMENT, statements)).collect())
}

/// Where the first faulty one of `choices` stands, from 1, with `weights` for the features `names`.
pub fn rank(weights: &Weights, names: &[&str], choices: &[Choice]) -> Option<usize> {
    let rows = choices.iter().map(Choice::features).collect_vec();
    let shares = weights.shares(names, rows.iter().map(Vec::as_slice));
    let sorted = shares
        .iter()
        .zip(choices)
        .sorted_by(|a, b| b.0.total_cmp(a.0));
    Some(sorted.map(|it| it.1.is_faulty).position(|it| it)? + 1)
}

/// One choice during the fit.
struct Row {
    is_faulty: bool,
    features: Vec<f64>,
    odds: f64,
}

/// Makes it likeliest that one of the faulty choices of each group is chosen, one weight at a time.
fn softmax<'a>(
    names: &[&str],
    groups: impl Iterator<Item = &'a Vec<Choice>>,
) -> Vec<(String, f64)> {
    let start = |name: &&str| {
        let mut starts = STARTS.iter();
        starts
            .find(|it| name.split_once('.').is_some_and(|(_, end)| end == it.0))
            .map_or(0.0, |it| it.1)
    };
    let starts = names.iter().map(start).collect_vec();
    let row = |choice: &Choice| Row {
        is_faulty: choice.is_faulty,
        odds: choice
            .features()
            .iter()
            .zip(&starts)
            .map(|(a, b)| a * b)
            .sum::<f64>()
            .exp(),
        features: choice.features(),
    };
    let groups = groups.filter(|group| group.iter().any(|it| it.is_faulty));
    let mut groups = groups
        .map(|it| it.iter().map(row).collect_vec())
        .collect_vec();
    let mut weights = starts.clone();
    for _ in 0..MOST_SWEEPS {
        let mut largest = 0.0_f64;
        for (at, weight) in weights.iter_mut().enumerate() {
            let (mut slope, mut curvature) = (STIFFNESS * (*weight - starts[at]), STIFFNESS);
            for group in &groups {
                let (mean, variance) = moments(group.iter(), at);
                slope += mean - moments(group.iter().filter(|it| it.is_faulty), at).0;
                curvature += variance;
            }
            let step = (-slope / curvature).clamp(-0.5, 0.5);
            for row in groups.iter_mut().flatten() {
                row.odds *= (step * row.features[at]).exp();
            }
            *weight += step;
            largest = largest.max(step.abs());
        }
        if largest < SETTLED {
            break;
        }
    }
    names.iter().map(|&it| it.to_owned()).zip(weights).collect()
}

/// The mean and the variance of the feature `at` among `rows`, each weighed by its odds.
fn moments<'a>(rows: impl Iterator<Item = &'a Row>, at: usize) -> (f64, f64) {
    let (mut total, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for row in rows {
        total += row.odds;
        sum += row.odds * row.features[at];
        squares += row.odds * row.features[at].powi(2);
    }
    (sum / total, squares / total - (sum / total).powi(2))
}

#[test]
fn with_many_faults_the_fit_gives_their_rates() {
    let group = |at: usize| {
        vec![
            Choice::new(!at.is_multiple_of(5), &[1.0]),
            Choice::new(at.is_multiple_of(5), &[0.0]),
        ]
    };
    let groups = (0..5000).map(group).collect_vec();
    let weights = Weights(
        softmax(&["function.mark"], groups.iter())
            .into_iter()
            .collect(),
    );
    let shares = weights.shares(&["function.mark"], [&[1.0][..], &[0.0]].into_iter());
    assert!((shares[0] - 0.8).abs() < 0.005, "{shares:?}");
}
