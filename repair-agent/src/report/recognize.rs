//! Tells from a file's text which of a run's fixes it holds.
//!
//! Keeping no list of applied fixes means that none goes stale when the user undoes a fix or
//! applies its patch with git.

use itertools::Itertools;
use repair_syntax::source::{self, Edit};

/// What one fix does to one file.
#[derive(Debug, Clone, Copy)]
pub struct FixPart<'a> {
    /// The id of the fix.
    pub fix: &'a str,
    /// In order and without overlap.
    pub edits: &'a [Edit],
}

impl FixPart<'_> {
    /// Whether the two touch the same text, so that no file can hold both.
    pub fn collides_with(&self, other: &FixPart) -> bool {
        let mut pairs = self.edits.iter().cartesian_product(other.edits);
        pairs.any(|(a, b)| a.range.start <= b.range.end && b.range.start <= a.range.end)
    }

    fn start(&self) -> usize {
        self.edits.first().map_or(0, |edit| edit.range.start)
    }
}

/// The edits of `parts`, which must not collide, in order.
pub fn merge(parts: &[FixPart]) -> Vec<Edit> {
    let edits = parts.iter().flat_map(|part| part.edits).cloned();
    edits.sorted_by_key(|edit| edit.range.start).collect()
}

/// Those of `parts` that turn `original` into `current`, or `None` if something else did.
pub fn recognize<'a>(
    original: &str,
    current: &str,
    parts: &[FixPart<'a>],
) -> Option<Vec<FixPart<'a>>> {
    let parts = parts.iter().copied().sorted_by_key(FixPart::start);
    choose(original, current, &[], parts.as_slice())
}

/// Decides on the `open` parts from the top of the file, giving up at the first difference.
fn choose<'a>(
    original: &str,
    current: &str,
    chosen: &[FixPart<'a>],
    open: &[FixPart<'a>],
) -> Option<Vec<FixPart<'a>>> {
    let mut edits = merge(chosen);
    let Some((next, open)) = open.split_first() else {
        return (source::apply(original, &edits) == current).then(|| chosen.to_vec());
    };
    // No later choice can alter the text above `next`.
    edits.retain(|edit| edit.range.start < next.start());
    let settled = edits.last().map_or(0, |edit| edit.range.end);
    if settled <= next.start()
        && !current.starts_with(&source::apply(&original[..next.start()], &edits))
    {
        return None;
    }
    choose(original, current, chosen, open).or_else(|| {
        let fits = !chosen.iter().any(|part| part.collides_with(next));
        fits.then(|| choose(original, current, &[chosen, &[*next]].concat(), open))?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_fixes_in_a_text() {
        let fixes = [
            ("drop", vec![Edit::replace(3..4, "")]),
            ("flip", vec![Edit::replace(2..4, ">")]),
            ("wrap", vec![Edit::insert(0, "("), Edit::insert(6, ")")]),
        ];
        let parts = fixes.each_ref().map(|(fix, edits)| FixPart { fix, edits });
        for (current, expected) in [
            ("a <= b", Some("")),
            ("a < b", Some("drop")),
            ("(a > b)", Some("wrap flip")),
            ("(a <= b", None),
            ("a < b ", None),
        ] {
            let found = recognize("a <= b", current, &parts);
            let found = found.map(|parts| parts.iter().map(|part| part.fix).join(" "));
            assert_eq!(found.as_deref(), expected, "{current}");
        }
    }

    #[test]
    fn does_not_try_every_subset() {
        let edits = (0..200).map(|line| [Edit::replace(2 * line..2 * line + 1, "b")]);
        let edits = edits.collect_vec();
        let parts = edits.iter().map(|edits| FixPart { fix: "", edits });
        let (original, parts) = ("a\n".repeat(200), parts.collect_vec());
        let found = |current: String| recognize(&original, &current, &parts).map(|all| all.len());
        assert_eq!(found("a\nb\n".repeat(100)), Some(100));
        assert_eq!(found("b\n".repeat(200) + "c"), None);
    }
}
