//! Reads whole functions, each as the new text of the one in the source that it is most like.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use repair_syntax::source::{Edit, FileId, Function, Program, expr, layout, tokens};

use super::{indent, indented};

/// A function in an answer.
struct Written<'a> {
    name: &'a str,
    /// Its first line, up to `fn`.
    lead: &'a str,
    /// From `fn` to its last brace.
    text: &'a str,
}

/// The edits that put the functions of `text` in the source, with the new ones that they call.
pub fn edits(program: &Program, text: &str) -> Result<Vec<(FileId, Edit)>, String> {
    let written = functions(text)?;
    let original = |new: &Written<'_>| {
        let namesakes = program
            .functions()
            .filter(|(_, it)| it.name == new.name && !it.is_macro());
        let likeness = |it: &Function| tokens::likeness(program.node(it.node).text(), new.text);
        namesakes
            .map(|(_, it)| it)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    };
    let mut helpers = written
        .iter()
        .filter(|it| original(it).is_none())
        .collect_vec();
    let mut edits = Vec::new();
    for (new, old) in written.iter().filter_map(|it| Some((it, original(it)?))) {
        let node = program.node(old.node);
        let (file, first) = (node.file, layout::keyword(node));
        let head = tokens::spanned(&file.text[first..]).find(|it| it.1 == "fn");
        let start = first + head.map_or(0, |it| it.0);
        let margin = layout::line_indent(node);
        let laid_out = |it: &Written<'_>, text: &str| {
            let mut lines = text
                .lines()
                .map(|line| indented(line, indent(it.lead), margin));
            lines.join(layout::newline(&file.text))
        };
        let mut text = laid_out(new, new.text).trim_start().to_owned();
        for helper in helpers.extract_if(.., |it| expr::words(new.text).contains(&it.name)) {
            text += &layout::newline(&file.text).repeat(2);
            text += &laid_out(helper, &[helper.lead, helper.text].concat());
        }
        edits.push((file.id, Edit::replace(start..node.range().end, text)));
    }
    Ok(edits)
}

/// The outermost functions with a body. What stands around them need not be Rust.
fn functions(text: &str) -> Result<Vec<Written<'_>>, String> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^([ \t]*(?:(?:pub(?:\([\w :]*\))?|const|async|unsafe) +)*)fn +(\w+)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (mut functions, mut from) = (Vec::new(), 0);
    while let Some(head) = HEAD.captures_at(text, from) {
        let (_, [lead, name]) = head.extract();
        let start = head.get_match().start() + lead.len();
        let mut depth = 0;
        let last = tokens::spanned(&text[start..]).find(|&(_, token)| {
            depth += i32::from(["{", "(", "["].contains(&token))
                - i32::from(["}", ")", "]"].contains(&token));
            depth == 0 && ["}", ";"].contains(&token)
        });
        let (at, token) = last.ok_or_else(|| format!("the function `{name}` has no end"))?;
        from = start + at + 1;
        let text = &text[start..from];
        functions.extend((token == "}").then_some(Written { name, lead, text }));
    }
    Ok(functions)
}
