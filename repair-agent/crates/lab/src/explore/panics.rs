//! Reads the conditions in a doc comment's `Panics` section.

use itertools::Itertools;
use repair_probe::Excuse;

/// Phrases, and the condition that each names. The first that a sentence holds counts.
const PHRASES: [(&str, Excuse); 23] = [
    ("start is greater", Excuse::Reversed),
    ("start > end", Excuse::Reversed),
    ("starting point is greater", Excuse::Reversed),
    ("begin > end", Excuse::Reversed),
    ("out of bounds", Excuse::AtLength),
    ("out of range", Excuse::AtLength),
    ("out-of-bounds", Excuse::AtLength),
    (">= len", Excuse::AtLength),
    (">= self.len", Excuse::AtLength),
    ("> len", Excuse::PastLength),
    ("> self.len", Excuse::PastLength),
    ("past the", Excuse::PastLength),
    ("greater than the len", Excuse::PastLength),
    ("greater than len", Excuse::PastLength),
    ("overflow", Excuse::Overflow),
    ("is full", Excuse::Overflow),
    ("is zero", Excuse::Zero),
    ("is 0", Excuse::Zero),
    ("== 0", Excuse::Zero),
    ("by zero", Excuse::Zero),
    ("are zero", Excuse::Zero),
    ("is empty", Excuse::Empty),
    ("are empty", Excuse::Empty),
];

/// What marks a sentence outside the section as a condition.
const MARKS: [&str; 4] = ["panics if", "panics when", "will panic", "panic if"];

/// The conditions under which `docs` allow a panic.
pub fn excuses(docs: &str) -> Vec<Excuse> {
    let docs = docs.to_lowercase().replace('`', "");
    let (mut section, mut prose, mut is_inside) = (String::new(), String::new(), false);
    for line in docs.lines().map(str::trim) {
        if let Some(heading) = line.strip_prefix('#') {
            is_inside = heading.trim_start_matches(['#', ' ']).starts_with("panic");
        } else {
            let starts_anew = line.is_empty() || line.starts_with(['*', '-']);
            let text = if is_inside { &mut section } else { &mut prose };
            text.extend([if starts_anew { ". " } else { " " }, line]);
        }
    }
    let is_marked = |sentence: &&str| MARKS.iter().any(|mark| sentence.contains(mark));
    let sentences = section
        .split(". ")
        .chain(prose.split(". ").filter(is_marked))
        .filter(|it| it.contains(char::is_alphabetic) && !it.trim_end().ends_with(':'));
    let conditions = sentences.flat_map(|sentence| sentence.split(" or if "));
    let read = |condition: &str| {
        let known = PHRASES
            .iter()
            .find(|(phrase, _)| condition.contains(phrase));
        known.map_or(Excuse::Other, |&(_, excuse)| excuse)
    };
    conditions.map(read).dedup().collect()
}

#[cfg(test)]
mod tests {
    use Excuse::*;

    use super::*;

    #[test]
    fn each_sentence_of_the_section_is_one_condition() {
        for (docs, expected) in [
            (
                " Adds.\n # Panics\n If `n` is zero.\n # Examples\n The list is empty.",
                &[Zero][..],
            ),
            (
                " ### Panics\r\n When:\r\n * `at` > `len`\r\n * the sum would\r\n overflow",
                &[PastLength, Overflow],
            ),
            (
                " ## Panics\n If the moon is new, or if the index is out of bounds.",
                &[Other, AtLength],
            ),
            (" Takes the head. Panics if the queue is empty.", &[Empty]),
            (" Gives `None` if it is empty.", &[]),
        ] {
            assert_eq!(excuses(docs), expected, "{docs}");
        }
    }
}
