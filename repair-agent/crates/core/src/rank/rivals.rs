//! What the other candidates that pass say of a fix. Where many pass that behave otherwise, the tests decide little.

use repair_model::confidence::Confidence;
use repair_model::fault::Fault;

use super::features::{self, Features};
use super::{ScoredFix, Weights};

/// The features of `fix` among all that are `passing`, of which it is one.
pub fn features(fix: &ScoredFix, passing: &[&ScoredFix], faults: &[Fault]) -> Features {
    let cured = &fix.verdict.cured;
    let rivals = passing
        .iter()
        .filter(|it| !it.verdict.cured.is_disjoint(cured));
    let (alike, apart): (Vec<&&ScoredFix>, Vec<_>) =
        rivals.partition(|it| it.verdict.cured == *cured && it.apart_from(fix).is_none());
    let suspects = cured.iter().map(|&it| faults[it].suspects.len()).max();
    features::of_search(
        alike.len().saturating_sub(1),
        apart.len(),
        suspects.unwrap_or(0),
    )
}

/// The probability that it is right.
pub fn confidence(fix: &ScoredFix, passing: &[&ScoredFix], faults: &[Fault]) -> Confidence {
    Weights::fitted().confidence(fix.odds, &features(fix, passing, faults))
}
