//! Byte-range edits, which leave every other byte of a file alone.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Replaces one range of a text.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    /// The bytes to remove; empty for an insertion.
    pub range: Range<usize>,
    /// What takes their place.
    pub text: String,
}

impl Edit {
    /// Puts `text` in place of `range`.
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    /// Puts `text` in front of the byte at `offset`.
    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(offset..offset, text)
    }
}

/// Applies `edits`, which must be in order and must not overlap.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        result.push_str(&text[done..edit.range.start]);
        result.push_str(&edit.text);
        done = edit.range.end;
    }
    result + &text[done..]
}

/// The `range` of `text`, with `edits` that lie in it applied.
pub fn apply_within(text: &str, range: Range<usize>, edits: &[Edit]) -> String {
    let start = range.start;
    let inner = |it: &Edit| Edit::replace(it.range.start - start..it.range.end - start, &it.text);
    apply(&text[range], &Vec::from_iter(edits.iter().map(inner)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_outside_the_edits_is_kept() {
        const PIECES: [&str; 9] = ["a", " ", "\t", "\n", "\r\n", "\r", "é", "🦀", "\u{feff}"];
        let mut random = fastrand::Rng::with_seed(10);
        let mut piece = || -> String {
            let length = random.usize(..4);
            (0..length).filter_map(|_| random.choice(PIECES)).collect()
        };
        for count in (0..6).cycle().take(600) {
            let (mut before, mut edits) = (piece(), Vec::new());
            let mut after = before.clone();
            for [old, new, kept] in (0..count).map(|_| [piece(), piece(), piece()]) {
                edits.push(Edit::replace(before.len()..before.len() + old.len(), &new));
                before += &(old + &kept);
                after += &(new + &kept);
            }
            assert_eq!(apply(&before, &edits), after);
        }
    }
}
