//! What a test expected, and what it got.

use itertools::Itertools;
use repair_syntax::source::tokens;

use super::{LONGEST_QUOTE, Scene, quote};
use crate::diagnose::Mismatch;
use crate::diagnose::assertion::Assertion;

/// The sentence, if the test says what it expects.
pub fn sentence(scene: &Scene<'_>) -> Option<String> {
    of_assertion(scene).or_else(|| of_panic(scene))
}

/// The words that a `#[should_panic]` test has missed.
fn of_panic(scene: &Scene<'_>) -> Option<String> {
    let test = scene
        .program
        .node(scene.program.test_named(&scene.run.name)?.node);
    let head = &test.file.text[test.range().start..test.label_range().start];
    let attribute = tokens::of(head).skip_while(|it| *it != "should_panic");
    let words = attribute
        .take_while(|it| *it != "]")
        .find(|it| it.contains('"'))?;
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
    let edit = Mismatch::new(found, expected)?
        .words
        .into_iter()
        .exactly_one()
        .ok()?;
    let (found, expected) = (&found[edit.range], edit.text.as_str());
    let is_short = |part: &str| part.len() <= LONGEST_QUOTE / 2;
    (is_short(found) && is_short(expected)).then(|| match (found, expected) {
        ("", _) => format!("{code} lacks `{expected}`"),
        (_, "") => format!("{code} has an extra `{found}`"),
        _ => format!("{code} has `{found}` where `{expected}` is expected"),
    })
}
