//! Compares texts by the words in their names, as a reader who searches the source would.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;
use itertools::Itertools;

/// The first so many letters stand for a word, so that `parsing` meets `parser`.
const STEM: usize = 5;

/// The stems of the words in a text.
#[derive(Debug, Clone, Default)]
pub struct Words(BTreeSet<String>);

impl Words {
    /// Those of `text`.
    pub fn of(text: &str) -> Self {
        let names = text.split(|it: char| !it.is_alphabetic()).unique();
        let lower = names.map(ToSnakeCase::to_snake_case).join("_");
        let words = lower.split('_').filter(|it| it.len() > 1 && *it != "test");
        let stem = |word: &str| String::from_iter(word.chars().take(STEM));
        Self(
            words
                .map(|it| stem(it).trim_end_matches('s').to_owned())
                .collect(),
        )
    }

    /// Those that only one of both has.
    pub fn apart_from(&self, other: &Self) -> Self {
        Self(&self.0 ^ &other.0)
    }

    /// Whether `other` has one of them.
    pub fn meets(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// For each of `texts`: how many of these words it has. A word that several have is shared out among them.
    pub fn matches<'a>(&self, texts: impl Iterator<Item = &'a Self> + Clone) -> Vec<f64> {
        let shared = |text: &'a Self| text.0.iter().filter(|it| self.0.contains(*it));
        let counts: HashMap<_, _> = texts.clone().flat_map(shared).counts();
        let score = |text| shared(text).fold(0.0, |sum, it| sum + 1.0 / counts[it] as f64);
        texts.map(score).collect()
    }
}

#[test]
fn a_word_counts_for_less_the_more_texts_have_it() {
    let texts = [
        "fn parser(hour: u8)",
        "fn parse_dates()",
        "InvalidHours",
        "test",
    ]
    .map(Words::of);
    let scores = Words::of("test_parsed_invalid_hour").matches(texts.iter());
    assert_eq!(scores, [1.0, 0.5, 1.5, 0.0]);
}
