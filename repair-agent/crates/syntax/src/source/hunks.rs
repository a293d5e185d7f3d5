//! Cuts the difference between two versions of a file into hunks that can be undone one by one.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use similar::{Algorithm, DiffTag};

use super::{Edit, apply, layout, tokens};

/// The edits that turn `new` back into `old`, in whole lines. Each keeps the brackets of `new` balanced.
///
/// Line endings and a BOM make no difference, as git may change them on a checkout.
pub fn undoing(old: &str, new: &str) -> Vec<Edit> {
    let body = new.trim_start_matches('\u{feff}');
    let starts = body
        .split_inclusive('\n')
        .scan(new.len() - body.len(), |at, line| {
            Some(std::mem::replace(at, *at + line.len()))
        });
    let starts = starts.chain([new.len()]).collect_vec();
    let olds = old.trim_start_matches('\u{feff}').lines().collect_vec();
    let edit = |gone: Range<usize>, come: Range<usize>| {
        let lines = olds[gone]
            .iter()
            .map(|it| [it, layout::newline(new)].concat());
        Edit::replace(
            starts[come.start]..starts[come.end],
            String::from_iter(lines),
        )
    };
    let (mut edits, mut open) = (Vec::new(), None);
    let news = body.lines().collect_vec();
    for operation in similar::capture_diff_slices(Algorithm::Patience, &olds, &news) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            let (old_start, new_start) = *open.get_or_insert((gone.start, come.start));
            let edit = edit(old_start..gone.end, new_start..come.end);
            if is_balanced(&apply(new, std::slice::from_ref(&edit))) {
                edits.push(edit);
                open = None;
            }
        }
    }
    edits
}

/// The edits that each put one run of the tokens of `old` in place of one of `new`. Ranges are those of `new`.
pub fn token_edits(old: &str, new: &str) -> Vec<Edit> {
    let [olds, news] = [old, new].map(|it| tokens::spanned(it).collect_vec());
    let [old_words, new_words] =
        [&olds, &news].map(|all| Vec::from_iter(all.iter().map(|it| it.1)));
    // With the white space on both sides, so that the old tokens bring their own.
    let stretch = |all: &[(usize, &str)], run: Range<usize>| {
        let end_of = |&(at, token): &(usize, &str)| at + token.len();
        let start = all[..run.start].last().map(end_of);
        let start = start.or(all.first().map(|it| it.0)).unwrap_or(0);
        let end = all.get(run.end).map(|it| it.0);
        start..end.or(all.last().map(end_of)).unwrap_or(0)
    };
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
    let runs = operations.iter().map(|it| it.as_tag_tuple());
    runs.filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, gone, come)| Edit::replace(stretch(&news, come), &old[stretch(&olds, gone)]))
        .collect()
}

/// The edits that turn the text `from` into `to`, in whole words, numbers, escapes and signs.
pub fn word_edits(from: &str, to: &str) -> Vec<Edit> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\\u\{\w+\}|\\.|\d+\.\d+\b|[^\W_]+|.").expect("the pattern is valid")
    });
    let [olds, news] =
        [from, to].map(|text| Vec::from_iter(WORD.find_iter(text).map(|it| it.as_str())));
    let offset = |words: usize| olds[..words].iter().map(|it| it.len()).sum::<usize>();
    let operations = similar::capture_diff_slices(Algorithm::Myers, &olds, &news);
    let runs = operations.iter().map(|it| it.as_tag_tuple());
    runs.filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, gone, come)| {
            Edit::replace(offset(gone.start)..offset(gone.end), news[come].concat())
        })
        .collect()
}

/// Whether each bracket of `text` has its partner.
pub fn is_balanced(text: &str) -> bool {
    let mut open = Vec::new();
    let is_in_order = tokens::spanned(text).all(|(_, token)| match token {
        "(" | "[" | "{" => {
            open.push(token);
            true
        }
        ")" => open.pop() == Some("("),
        "]" => open.pop() == Some("["),
        "}" => open.pop() == Some("{"),
        _ => true,
    });
    is_in_order && open.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_block_is_one_hunk_with_both_its_ends_however_the_file_is_saved() {
        let old = "fn f() {\na();\nb();\nc(\"é\");\n}\n";
        let new = "fn f() {\nif x {\na();\n}\nb();\nc(1);\n}\n";
        for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let new = mark.to_owned() + &new.replace('\n', end);
            let hunks = undoing(old, &new);
            let texts = hunks.iter().map(|it| it.text.trim_end()).collect_vec();
            assert_eq!(texts, ["a();", "c(\"é\");"]);
            assert_eq!(
                apply(&new, &hunks),
                mark.to_owned() + &old.replace('\n', end)
            );
        }
    }

    #[test]
    fn each_run_of_old_tokens_can_come_back_alone() {
        let new = "    if n < max(b) { 2 }\n";
        let edits = token_edits("if n <= max(a, b) { 1 }", new).into_iter();
        let results = edits.map(|it| apply(new, &[it]).trim().to_owned());
        let expected = [
            "if n <= max(b) { 2 }",
            "if n < max(a, b) { 2 }",
            "if n < max(b) { 1 }",
        ];
        assert_eq!(results.collect_vec(), expected);
    }
}
