//! How sure a fix is.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The probability that a fix is right.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Confidence(f64);

/// A confidence as people are told it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Below 0.25.
    Guess,
    /// Between the others.
    Possible,
    /// From 0.7.
    Likely,
}

impl Confidence {
    /// `probability` in hundredths, so that a threshold means the same for a report as for its run.
    pub fn new(probability: f64) -> Self {
        Self((probability.clamp(0.0, 1.0) * 100.0).round() / 100.0)
    }

    /// From 0 to 1.
    pub fn value(self) -> f64 {
        self.0
    }

    /// In a word.
    pub fn certainty(self) -> Certainty {
        match self.0 {
            0.7.. => Certainty::Likely,
            0.25.. => Certainty::Possible,
            _ => Certainty::Guess,
        }
    }
}

impl TryFrom<f64> for Confidence {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let is_probability = (0.0..=1.0).contains(&value);
        is_probability
            .then_some(Self(value))
            .ok_or("expected a number from 0 to 1")
    }
}

impl FromStr for Confidence {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}

impl fmt::Display for Certainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Guess => "a guess",
            Self::Possible => "possible",
            Self::Likely => "likely",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_agrees_with_the_number_that_is_reported() {
        for (probability, number, word) in [
            (0.696, 0.7, "likely"),
            (0.694, 0.69, "possible"),
            (0.25, 0.25, "possible"),
            (0.244, 0.24, "a guess"),
        ] {
            let it = Confidence::new(probability);
            assert_eq!((it.value(), &*it.certainty().to_string()), (number, word));
        }
    }

    #[test]
    fn only_a_probability_is_read() {
        assert_eq!("0.705".parse().map(Confidence::value), Ok(0.705));
        for text in ["70", "-0.1", "NaN", "likely", ""] {
            assert!(text.parse::<Confidence>().is_err(), "{text}");
        }
    }
}
