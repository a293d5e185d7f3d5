//! How the text that a test has found differs from the one that it expects.

use itertools::Itertools;
use repair_model::fault::Symptom;
use repair_syntax::panic_log;
use repair_syntax::source::{Edit, Program, hunks, tokens};

use super::assertion::Assertion;

/// Values that differ in more places than this are two different things.
const MOST_DIFFERENCES: usize = 4;
/// Longer values are not compared.
const LONGEST: usize = 20_000;

/// Two values as `Debug` writes them.
#[derive(Debug)]
pub struct Mismatch<'a> {
    /// What the code gave.
    pub found: &'a str,
    /// The smallest edits that turn it into what is expected.
    pub edits: Vec<Edit>,
    /// The same in whole words.
    pub words: Vec<Edit>,
}

impl<'a> Mismatch<'a> {
    /// That between `found` and `expected`, if they are alike but for a few places.
    pub fn new(found: &'a str, expected: &str) -> Option<Self> {
        let words = (found.len().max(expected.len()) <= LONGEST)
            .then(|| hunks::word_edits(found, expected))?;
        let narrow = |edit: &Edit| {
            let [old, new] =
                [&found[edit.range.clone()], &edit.text].map(|it| it.chars().collect_vec());
            let (head, tail) = tokens::common_ends(&old, &new);
            let bytes = |signs: &[char]| signs.iter().map(|it| it.len_utf8()).sum::<usize>();
            let (head, tail) = (bytes(&old[..head]), bytes(&old[old.len() - tail..]));
            Edit::replace(
                edit.range.start + head..edit.range.end - tail,
                &edit.text[head..edit.text.len() - tail],
            )
        };
        (words.len() <= MOST_DIFFERENCES).then(|| Self {
            edits: words.iter().map(narrow).collect(),
            found,
            words,
        })
    }

    /// That of the assertion which fails with `symptom`; or both ways round, if it does not show which side is expected.
    pub fn all(program: &'a Program, symptom: &'a Symptom) -> Vec<Self> {
        let oriented = Assertion::of(program, symptom).and_then(|it| it.oriented());
        let orders = match (oriented, panic_log::compared(&symptom.message)) {
            (Some(sides), _) => vec![sides.map(|it| it.value)],
            (None, Some([left, right])) => vec![[left, right], [right, left]],
            (None, None) => Vec::new(),
        };
        orders
            .into_iter()
            .filter_map(|[found, expected]| Self::new(found, expected))
            .collect()
    }

    /// The word or the number that is expected at each difference, with its padding if that is what differs.
    pub fn expected_words(&self) -> impl Iterator<Item = String> {
        let is_gap = |it: char| !it.is_alphanumeric() && it != '.';
        self.words.iter().map(move |edit| {
            let (before, behind) = (
                &self.found[..edit.range.start],
                &self.found[edit.range.end..],
            );
            [
                before.rsplit(is_gap).next(),
                Some(&edit.text),
                behind.split(is_gap).next(),
            ]
            .into_iter()
            .flatten()
            .collect()
        })
    }

    /// The number that was found and the one that is expected, if only those differ.
    pub fn numbers(&self) -> Option<[f64; 2]> {
        let edit = self.words.iter().exactly_one().ok()?;
        let sign = if self.found[..edit.range.start].ends_with('-') {
            -1.0
        } else {
            1.0
        };
        let [found, expected] =
            [&self.found[edit.range.clone()], &edit.text].map(str::parse::<f64>);
        Some([sign * found.ok()?, sign * expected.ok()?])
    }
}
