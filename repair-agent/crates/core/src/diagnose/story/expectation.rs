//! What a test expected, and what it got.

use itertools::Itertools;
use repair_syntax::source::{hunks, tokens};

use super::{LONGEST_QUOTE, Scene, quote};
use crate::diagnose::assertion::Assertion;

/// The sentence, if the test says what it expects.
pub fn sentence(scene: &Scene<'_>) -> Option<String> {
    of_assertion(scene).or_else(|| of_panic(scene))
}

/// The words that a `#[should_panic]` test has missed.
fn of_panic(scene: &Scene<'_>) -> Option<String> {
    let test = scene.program.node(scene.program.test_named(&scene.run.name)?.node);
    let head = &test.file.text[test.range().start..test.label_range().start];
    let attribute = tokens::of(head).skip_while(|it| *it != "should_panic");
    let words = attribute.take_while(|it| *it != "]").find(|it| it.contains('"'))?;
    Some(format!("the test expects a panic that says {words}"))
}

/// Of long values this has only what differs.
fn of_assertion(scene: &Scene<'_>) -> Option<String> {
    let [found, expected] = Assertion::of(scene.program, &scene.fault.symptom)?.oriented()?;
    let code = quote(found.code).unwrap_or_else(|| "the result".to_owned());
    let (found, expected) = (found.value, expected.value);
    if found.len().max(expected.len()) <= LONGEST_QUOTE / 2 {
        return Some(format!("expected {expected}, but {code} is {found}"));
    }
    let [found, expected] = difference(found, expected);
    // What lies between several differences would read as one.
    let is_one = |part: &str| part.len() <= LONGEST_QUOTE / 2 && hunks::is_balanced(part);
    (is_one(found) && is_one(expected)).then(|| match (found, expected) {
        ("", _) => format!("{code} lacks `{expected}`"),
        (_, "") => format!("{code} has an extra `{found}`"),
        _ => format!("{code} has `{found}` where `{expected}` is expected"),
    })
}

/// Both texts without the whole words and signs that they share at their ends.
fn difference<'a>(one: &'a str, other: &'a str) -> [&'a str; 2] {
    let pieces = [one, other].map(|text| {
        let signs = text.chars().collect_vec();
        let is_word =
            |a: &char, b: &char| *a == '\\' || (a.is_alphanumeric() && b.is_alphanumeric());
        Vec::from_iter(signs.chunk_by(is_word).map(String::from_iter))
    });
    let (head, tail) = tokens::common_ends(&pieces[0], &pieces[1]);
    let (head, tail) = (&pieces[0][..head], &pieces[0][pieces[0].len() - tail..]);
    [one, other].map(|it| &it[head.concat().len()..it.len() - tail.concat().len()])
}
