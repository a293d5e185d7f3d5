//! Finds copies of the code that a patch has changed, which it has left as they were.

use itertools::Itertools;

use super::{File, Kind, Node, Program, expr, hunks, tokens};

/// Shorter code is the same by chance, and so is code that stands in more places.
const LEAST_TOKENS: usize = 3;
const MOST_COPIES: usize = 3;

/// The code in `after` that reads as some did in `before` which has been changed, in the same file.
pub fn of<'a>(before: &Program, after: &'a Program) -> Vec<Node<'a>> {
    let files = after.files().filter(|it| !it.is_test);
    let pairs = files.filter_map(|new| Some((before.file(&new.path)?, new)));
    let pairs = pairs.filter(|(old, new)| old.text != new.text);
    let in_file = |(old, new): (&File, &'a File)| {
        let written = hunks::undoing(&old.text, &new.text);
        let is_left = |node: &Node<'_>| {
            let function = after.function_around(*node);
            function.is_some_and(|it| !after[it].is_test)
                && !written
                    .iter()
                    .any(|it| it.range.contains(&node.range().start))
        };
        let copies = |code: Node<'_>| {
            let nodes = new
                .root()
                .descendants()
                .filter(|it| it.kind() == code.kind());
            let same = nodes.filter(|it| tokens::same(it.text(), code.text()));
            same.filter(is_left).collect_vec()
        };
        let all = changed(old, new).into_iter().map(copies);
        all.filter(|it| it.len() <= MOST_COPIES).concat()
    };
    pairs.flat_map(in_file).unique_by(|it| it.id()).collect()
}

/// The smallest telling expression of `old` around each run of tokens that is another in `new`.
fn changed<'a>(old: &'a File, new: &File) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    for hunk in hunks::undoing(&new.text, &old.text) {
        let text = &old.text[hunk.range.clone()];
        for edit in hunks::token_edits(&hunk.text, text) {
            let code = &text[edit.range.clone()];
            let start = hunk.range.start + edit.range.end - code.trim_start().len();
            let around = old
                .covering(&(start..start + code.trim().len()))
                .ancestors();
            let mut around = around.take_while(|it| it.kind() != Kind::Block);
            nodes.extend(around.find(|it| {
                expr::is_expression(*it) && tokens::of(it.text()).count() >= LEAST_TOKENS
            }));
        }
    }
    nodes
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "fn a() {\n    go(at == end);\n}\nfn b() {\n    if at == end { stop(1); }\n}\n\
                          #[test]\nfn t() {\n    go(at == end);\n}\n";

    fn left(after: &str) -> Vec<usize> {
        let after = Program::of(after);
        let nodes = of(&Program::of(BEFORE), &after).into_iter();
        nodes.map(|it| it.file.line_of(it.range().start)).collect()
    }

    #[test]
    fn a_copy_outside_the_tests_is_named_until_it_is_changed_too() {
        let mended = |times| BEFORE.replacen("at ==", "at + 1 ==", times);
        assert_eq!(left(&mended(1)), [5]);
        assert_eq!(left(&BEFORE.replacen("==", "<", 1)), [5]);
        assert!(left(&mended(2)).is_empty());
        assert!(left(&BEFORE.replace("stop(1)", "stop(2)")).is_empty());
    }
}
