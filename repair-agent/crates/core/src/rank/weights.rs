//! The weights of the models of fixes and of suspects: one for each feature.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use repair_model::confidence::Confidence;

use super::features::Features;

/// Odds grow with this power of the model's own. It makes them about proportional to a prior, whose
/// weight is near one half, so that a contract fix, which has only a prior, stands on the same scale.
const SHARPNESS: f64 = 2.0;

/// The weight of each feature. One that is not listed has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Weights(pub BTreeMap<String, f64>);

impl Weights {
    /// Those that `cargo run -p fit` has written.
    pub fn fitted() -> &'static Self {
        static FITTED: LazyLock<Weights> = LazyLock::new(|| {
            let entry = |line: &str| {
                let (name, weight) = line.split_once(' ')?;
                Some((name.to_owned(), weight.trim().parse().ok()?))
            };
            let entries = include_str!("weights.txt").lines().map(entry);
            Weights(
                entries
                    .collect::<Option<_>>()
                    .expect("each line is a name and a number"),
            )
        });
        &FITTED
    }

    /// What `features` do to the odds that order candidates.
    ///
    /// Those of the search are left out, so that no rank depends on which rivals were tried, or by which shard.
    pub fn odds(&self, features: &Features) -> f64 {
        let own = features
            .iter()
            .filter(|(name, _)| !name.starts_with("search."));
        (SHARPNESS * self.sum(own)).exp()
    }

    /// The probability that a fix with `odds` is right, given the `further` features that those leave out.
    pub fn confidence(&self, odds: f64, further: &Features) -> Confidence {
        let logit = odds.ln() / SHARPNESS + self.sum(further.iter());
        Confidence::new(1.0 / (1.0 + (-logit).exp()))
    }

    /// The probability of each of `rows` to be the right one among them. Each has the values of the features `names`.
    pub fn shares<'a>(&self, names: &[&str], rows: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
        let weights = names
            .iter()
            .map(|&it| self.0.get(it).copied().unwrap_or(0.0));
        let weights = Vec::from_iter(weights);
        let odds = |row: &[f64]| {
            row.iter()
                .zip(&weights)
                .map(|(a, b)| a * b)
                .sum::<f64>()
                .exp()
        };
        let odds = Vec::from_iter(rows.map(odds));
        let total: f64 = odds.iter().sum();
        odds.iter().map(|it| it / total).collect()
    }

    fn sum<'a>(&self, features: impl Iterator<Item = (&'a String, &'a f64)>) -> f64 {
        let terms = features.filter_map(|(name, value)| Some(self.0.get(name)? * value));
        terms.sum()
    }
}

impl fmt::Display for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = self.0.iter();
        entries.try_for_each(|(name, weight)| writeln!(f, "{name:29} {weight:5.2}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rivals_bear_on_the_confidence_and_not_on_the_order() {
        let named = |values: [f64; 2]| {
            let names = ["edit.added", "search.rivals_apart"].map(str::to_owned);
            Features::from_iter(names.into_iter().zip(values))
        };
        let weights = Weights(named([0.5, -1.0]));
        let odds = weights.odds(&named([2.0, 9.0]));
        assert_eq!(odds, 2.0_f64.exp());
        let confidence = |rivals| weights.confidence(odds, &named([0.0, rivals])).value();
        assert_eq!([0.0, 1.0, 2.0].map(confidence), [0.73, 0.5, 0.27]);
    }
}
