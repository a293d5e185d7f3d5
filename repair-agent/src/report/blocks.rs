//! Byte-range edits, seen as the lines that they change.

use std::ops::Range;

use itertools::Itertools;
use repair_model::findings::Change;
use repair_syntax::source::{self, Edit};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::text::{line_end, line_index, line_start};

/// A run of lines that gives way to others. One of the two sides may be empty.
#[derive(Debug)]
pub struct Block {
    /// The indices of the lines that go.
    pub old: Range<usize>,
    /// The lines that come, with their endings.
    pub new: Vec<String>,
}

/// The lines of `text` with their endings. As for git and rustc, only `\n` ends a line.
pub fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The blocks of `change`, in order.
///
/// Only the lines that an edit touches are compared. A diff of the whole file could slide an
/// insertion along equal lines, up to the lines of another fix.
pub fn blocks(change: &Change) -> Vec<Block> {
    let text = &*change.before;
    change
        .edits
        .iter()
        .map(|edit| (touched_lines(text, edit), vec![edit]))
        .coalesce(|(first, edits), (second, more)| {
            if second.start <= first.end {
                Ok((first.start..second.end, [edits, more].concat()))
            } else {
                Err(((first, edits), (second, more)))
            }
        })
        .flat_map(|(window, edits)| compare(text, window, &edits))
        .collect()
}

/// The range of `edit`, widened to whole lines.
fn touched_lines(text: &str, edit: &Edit) -> Range<usize> {
    let Range { start, end } = edit.range;
    let first = line_start(text, start);
    let ends_a_line = edit.text.ends_with('\n') || edit.text.is_empty() && first == start;
    if ends_a_line && line_start(text, end) == end {
        first..end
    } else {
        first..line_end(text, end)
    }
}

/// The blocks in which the lines of `window` differ once `edits` are made.
fn compare(text: &str, window: Range<usize>, edits: &[&Edit]) -> Vec<Block> {
    let rebase = |edit: &&Edit| {
        let range = edit.range.start - window.start..edit.range.end - window.start;
        Edit::replace(range, &edit.text)
    };
    let before = &text[window.clone()];
    let after = source::apply(before, &edits.iter().map(rebase).collect_vec());
    let (old, new) = (lines(before), lines(&after));

    let mut blocks = Vec::new();
    let mut line = line_index(text, window.start);
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, removed, added) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            blocks.push(Block {
                old: line..line + removed.len(),
                new: new[added].iter().map(|&line| line.to_owned()).collect(),
            });
        }
        line += removed.len();
    }
    blocks
}
