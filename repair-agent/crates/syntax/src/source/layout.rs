//! Edits to statements that keep the file's indentation, comments and line endings.
//!
//! New code is given with `\n` between its lines and one `\t` for each level of nesting.

use std::ops::Range;

use itertools::Itertools;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::{Edit, File, Kind, Node};

/// Puts `code` in front of `statement`, above the comments that belong to it.
pub fn insert_before(statement: Node<'_>, code: &str) -> Edit {
    let (file, start) = (statement.file, statement.range().start);
    let Some(indent) = own_indent(statement) else {
        return Edit::insert(start, format!("{} ", flat(code)));
    };
    let mut at = start - indent.len();
    while let Some(line) = line_above(file, at).filter(|line| line.trim_start().starts_with("//")) {
        at -= line.len();
    }
    Edit::insert(at, whole_lines(file, code, indent))
}

/// Gives `branch`, an `if` that has none, an `else` with `code` in it.
pub fn add_else(branch: Node<'_>, code: &str) -> Edit {
    // With the brace, the edit lies in the `if` and not behind it.
    let (end, code) = (branch.range().end, code.replace('\n', "\n\t"));
    Edit::replace(
        end - 1..end,
        render(
            branch.file,
            &format!("}} else {{\n\t{code}\n}}"),
            line_indent(branch),
        ),
    )
}

/// Puts `code` at the end of `block`, which must give no value.
pub fn append(block: Node<'_>, code: &str) -> Vec<Edit> {
    let (file, close) = (block.file, block.range().end - 1);
    let mut edits = Vec::new();
    if let Some(last) = block.children().last() {
        let is_assignment = last.child(0).is_some_and(|it| it.kind() == Kind::Assign);
        if !last.text().ends_with(';') && (is_assignment || !last.text().ends_with('}')) {
            edits.push(Edit::insert(last.range().end, ";"));
        }
    }
    edits.push(match indent_before(file, close) {
        Some(outer) => {
            let indent = format!("{outer}{}", step(file));
            Edit::insert(close - outer.len(), whole_lines(file, code, &indent))
        }
        None => Edit::insert(close, format!("{} ", flat(code))),
    });
    edits
}

/// Puts the statements from `first` to `last` one level deeper, between `head` and `tail`.
pub fn wrap(first: Node<'_>, last: Node<'_>, head: &str, tail: &str) -> Vec<Edit> {
    let (file, start, end) = (first.file, first.range().start, last.range().end);
    let Some(indent) = own_indent(first) else {
        let (head, tail) = (flat(head), flat(tail));
        return vec![
            Edit::insert(start, format!("{head} ")),
            Edit::insert(end, format!(" {tail}")),
        ];
    };
    let head = render(file, &format!("{head}\n\t"), indent);
    let tail = render(file, &format!("\n{tail}"), indent);
    let mut edits = vec![Edit::insert(start, head)];
    for (line_break, _) in file.text[start..end].match_indices('\n') {
        let at = start + line_break + 1;
        let is_in_literal = file.covering(&(at - 1..at)).kind() == Kind::Literal;
        if !is_in_literal && !file.text[at..].starts_with(['\r', '\n']) {
            edits.push(Edit::insert(at, step(file)));
        }
    }
    edits.push(Edit::insert(end, tail));
    edits
}

/// Puts `line` in front of the code at `offset`, on a line of its own if that code has one.
pub fn insert_line(file: &File, offset: usize, line: &str) -> Edit {
    match indent_before(file, offset) {
        Some(indent) => Edit::insert(
            offset - indent.len(),
            format!("{indent}{line}{}", newline(&file.text)),
        ),
        None => Edit::insert(offset, format!("{line} ")),
    }
}

/// Takes `node` out, with its lines if it has them to itself.
pub fn remove(node: Node<'_>) -> Edit {
    let (range, text) = (node.range(), &node.file.text);
    let mut lines = text[range.end..].split_inclusive('\n');
    let rest = lines.next().unwrap_or_default();
    let spaces = rest.len() - rest.trim_start().len();
    let indent = own_indent(node)
        .filter(|_| spaces == rest.len())
        .unwrap_or_default();
    Edit::replace(range.start - indent.len()..range.end + spaces, "")
}

/// `text`, which is laid out as `node` is, in the form of new code.
pub fn unindented(node: Node<'_>, text: &str) -> String {
    let indent = own_indent(node).unwrap_or_default();
    text.lines()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .join("\n")
}

/// `text`, which is laid out as `node` is but may begin within a line, with its indentation in tabs.
pub fn as_new_code(node: Node<'_>, text: &str) -> String {
    let (indent, step) = (line_indent(node), step(node.file));
    let mut lines = text.split('\n').map(|line| {
        let line = line.strip_prefix(indent).unwrap_or(line);
        let code = line.trim_start_matches(step);
        "\t".repeat((line.len() - code.len()) / step.len()) + code
    });
    lines.join("\n")
}

/// Puts `code` in place of `node`.
pub fn replace(node: Node<'_>, code: &str) -> Edit {
    Edit::replace(node.range(), render(node.file, code, line_indent(node)))
}

/// Makes a block of `body`, which is that of an arm or a closure, with `code` in front of it.
pub fn brace(body: Node<'_>, code: &str) -> Vec<Edit> {
    let (file, indent, Range { start, end }) = (body.file, line_indent(body), body.range());
    let opening = format!("{{\n\t{}\n\t", code.replace('\n', "\n\t"));
    let comma =
        usize::from(body.parent_kind() == Some(Kind::Arm) && file.text[end..].starts_with(','));
    vec![
        Edit::insert(start, render(file, &opening, indent)),
        Edit::replace(end..end + comma, render(file, "\n}", indent)),
    ]
}

/// Where `item` begins, behind its attributes and docs.
pub fn keyword(item: Node<'_>) -> usize {
    let is_attribute = |token: &TokenTree| match token {
        TokenTree::Punct(it) => it.as_char() == '#',
        TokenTree::Group(it) => it.delimiter() == Delimiter::Bracket,
        _ => false,
    };
    let tokens = item.text().parse::<TokenStream>().unwrap_or_default();
    let first = tokens.into_iter().find(|it| !is_attribute(it));
    item.range().start + first.map_or(0, |it| it.span().byte_range().start)
}

/// `code` with its indentation and a line ending.
fn whole_lines(file: &File, code: &str, indent: &str) -> String {
    let code = render(file, code, indent);
    format!("{indent}{code}{}", newline(&file.text))
}

fn render(file: &File, code: &str, indent: &str) -> String {
    let mut lines = code.split('\n').map(|line| {
        let text = line.trim_start_matches('\t');
        step(file).repeat(line.len() - text.len()) + text.trim_end_matches('\r')
    });
    lines.join(&format!("{}{indent}", newline(&file.text)))
}

fn flat(code: &str) -> String {
    code.lines().map(str::trim).join(" ")
}

/// The line ending that `text` uses.
pub fn newline(text: &str) -> &'static str {
    let first = text.split_inclusive('\n').next();
    if first.is_some_and(|line| line.ends_with("\r\n")) {
        "\r\n"
    } else {
        "\n"
    }
}

/// One level of the file's indentation: what follows the first line that opens a block.
fn step(file: &File) -> &str {
    let opens =
        |line: &str| line.trim_end().ends_with('{') && line.starts_with(char::is_alphabetic);
    let inner = file.text.lines().skip_while(|line| !opens(line));
    let mut indents = inner.map(|line| &line[..line.len() - line.trim_start().len()]);
    indents.find(|indent| !indent.is_empty()).unwrap_or("    ")
}

/// The white space in front of `node`, if it begins its line.
pub(super) fn own_indent(node: Node<'_>) -> Option<&str> {
    indent_before(node.file, node.range().start)
}

/// The white space at the start of the line on which `node` begins.
pub fn line_indent(node: Node<'_>) -> &str {
    let before = &node.file.text[..node.range().start];
    let line = before.rsplit('\n').next().unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

fn indent_before(file: &File, offset: usize) -> Option<&str> {
    let head = file.text[..offset].rsplit('\n').next()?;
    let head = head.trim_start_matches('\u{feff}');
    head.trim().is_empty().then_some(head)
}

fn line_above(file: &File, line_start: usize) -> Option<&str> {
    file.text[..line_start].split_inclusive('\n').next_back()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Program, apply};

    const GUARD: &str = "if x {\n\treturn;\n}";

    fn edited(text: &str, at: &str, edit: impl Fn(Node<'_>) -> Vec<Edit>) -> String {
        apply(text, &edit(Program::of(text).find(at)))
    }

    #[test]
    fn an_insertion_goes_above_the_comment_in_the_files_own_style() {
        let insert = |text| edited(text, "a();", |node| vec![insert_before(node, GUARD)]);
        assert_eq!(
            insert("fn f() {\r\n  // why\r\n  a();\r\n}\r\n"),
            "fn f() {\r\n  if x {\r\n    return;\r\n  }\r\n  // why\r\n  a();\r\n}\r\n"
        );
        let on_one_line = insert("fn f() { a(); }");
        assert_eq!(on_one_line, "fn f() { if x { return; } a(); }");
    }

    #[test]
    fn a_line_comes_and_goes_with_its_indentation_and_its_ending() {
        let text = "\u{feff}impl A {\r\n\t/// Docs.\r\n\t#[inline]\r\n\tpub fn f() {\r\n\t\ta();\r\n\t\tb(); c();\r\n\t}\r\n}";
        let program = Program::of(text);
        let function = program.find("fn f");
        let edits = [
            insert_line(function.file, keyword(function), "#[x]"),
            remove(program.find("a();")),
            remove(program.find("b();")),
        ];
        let expected = text
            .replace("\tpub", "\t#[x]\r\n\tpub")
            .replace("\t\ta();\r\n", "")
            .replace("b(); ", "");
        assert_eq!(apply(text, &edits), expected);
    }

    #[test]
    fn appending_ends_the_last_statement() {
        let text = "fn f() {\n\ta()\n}";
        let appended = edited(text, "{\n\ta()\n}", |block| append(block, "b();"));
        assert_eq!(appended, "fn f() {\n\ta();\n\tb();\n}");
        let body = "{ a = if b { 1 } else { 2 } }";
        let assigned = edited(&format!("fn f() {body}"), body, |it| append(it, "c();"));
        assert_eq!(assigned, "fn f() { a = if b { 1 } else { 2 }; c(); }");
    }

    #[test]
    fn wrapping_indents_code_and_leaves_strings_alone() {
        let statement = "a(\"x\ny\",\n      z);";
        let text = format!("fn f() {{\n    {statement}\n}}");
        let wrapped = edited(&text, statement, |node| wrap(node, node, "if c {", "}"));
        assert_eq!(
            wrapped,
            "fn f() {\n    if c {\n        a(\"x\ny\",\n          z);\n    }\n}"
        );
    }
}
