//! Fragments of panic messages, in which `$name` stands for a number or a word.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

static NAME: LazyLock<Regex> = LazyLock::new(|| crate::regex(r"\$([a-z_]+)"));

/// Text by the name of its wildcard.
pub type Words = BTreeMap<String, String>;

/// What the wildcards of `fragment` stand for, if `message` holds it. One name has one value throughout.
pub fn find(fragment: &str, message: &str) -> Option<Words> {
    let mut pieces = NAME.split(fragment);
    let head = pieces.next().unwrap_or_default();
    let names = NAME.captures_iter(fragment).map(|it| it[1].to_owned());
    let rest: Vec<_> = names.zip(pieces).collect();
    message.match_indices(head).find_map(|(at, _)| {
        let (mut text, mut words) = (&message[at + head.len()..], Words::new());
        for (name, piece) in &rest {
            let length = text.find(|c: char| !c.is_alphanumeric());
            let (value, behind) = text.split_at(length.unwrap_or(text.len()));
            text = behind.strip_prefix(piece)?;
            let known = words.entry(name.clone()).or_insert_with(|| value.into());
            if value.is_empty() || known != value {
                return None;
            }
        }
        Some(words)
    })
}

/// `sentence` with `words` in place of its wildcards, if it has them all.
pub fn fill(sentence: &str, words: &Words) -> Option<String> {
    let is_complete = names(sentence).all(|it| words.contains_key(it));
    let word = |found: &Captures<'_>| words[&found[1]].clone();
    is_complete.then(|| NAME.replace_all(sentence, word).into_owned())
}

/// The names of the wildcards in `text`.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    NAME.find_iter(text).map(|it| &it.as_str()[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_name_has_one_value() {
        let fragment = "len is $n but the index is $n";
        let words = find(fragment, "the len is 3 but the index is 3").unwrap();
        assert_eq!(words["n"], "3");
        assert_eq!(find(fragment, "the len is 3 but the index is 31"), None);
    }

    #[test]
    fn a_value_is_not_searched_for_wildcards() {
        let words = Words::from([("a".into(), "$b".into())]);
        assert_eq!(fill("`$a`", &words).unwrap(), "`$b`");
        assert_eq!(fill("$a $b", &words), None);
    }
}
