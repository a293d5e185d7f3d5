//! Reads the conditions in a doc comment's `Panics` section.

use itertools::Itertools;
use repair_probe::Excuse;

/// Phrases, and the condition that each names. The first that a sentence holds counts.
const PHRASES: [(&[&str], Excuse); 6] = [
    (
        &[
            "start is greater",
            "start > end",
            "starting point is greater",
            "begin > end",
        ],
        Excuse::Reversed,
    ),
    (
        &[
            "out of bounds",
            "out of range",
            "out-of-bounds",
            ">= len",
            ">= self.len",
        ],
        Excuse::AtLength,
    ),
    (
        &[
            "> len",
            "> self.len",
            "past the",
            "greater than the len",
            "greater than len",
        ],
        Excuse::PastLength,
    ),
    (&["overflow", "is full"], Excuse::Overflow),
    (
        &["is zero", "is 0", "== 0", "by zero", "are zero"],
        Excuse::Zero,
    ),
    (&["is empty", "are empty"], Excuse::Empty),
];

/// The conditions under which `docs` allow a panic.
pub fn excuses(docs: &str) -> Vec<Excuse> {
    let docs = docs.to_lowercase().replace('`', "");
    let (mut section, mut prose, mut is_inside) = (String::new(), String::new(), false);
    for line in docs.lines().map(str::trim) {
        match line.strip_prefix('#') {
            Some(heading) => {
                is_inside = heading.trim_start_matches(['#', ' ']).starts_with("panic")
            }
            None => {
                let stop = if line.is_empty() || line.starts_with(['*', '-']) {
                    ". "
                } else {
                    " "
                };
                *if is_inside { &mut section } else { &mut prose } += &format!("{stop}{line}");
            }
        }
    }
    let in_passing = prose.split(". ").filter(|it| {
        ["panics if", "panics when", "will panic", "panic if"]
            .iter()
            .any(|mark| it.contains(mark))
    });
    let sentences = section
        .split(". ")
        .chain(in_passing)
        .filter(|it| it.contains(char::is_alphabetic) && !it.trim_end().ends_with(':'));
    let conditions = sentences.flat_map(|sentence| sentence.split(" or if "));
    let read = |condition: &str| {
        PHRASES
            .iter()
            .find(|(phrases, _)| phrases.iter().any(|it| condition.contains(it)))
    };
    conditions
        .map(|it| read(it).map_or(Excuse::Other, |&(_, excuse)| excuse))
        .dedup()
        .collect()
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
