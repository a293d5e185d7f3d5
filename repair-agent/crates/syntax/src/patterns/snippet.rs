//! Pieces of Rust as people post them: with `...`, a missing brace or semicolon, and no function around.

use itertools::Itertools;

use crate::source::{Kind, Node, Program, limits, tokens};

/// What stands for `$` in front of a wildcard's name, so that a shape parses as Rust.
const WILDCARD: &str = "__";
const OPENING: &str = "fn snippet() {\n";
const MOST_MENDS: usize = 50;

/// Parsed code.
#[derive(Debug)]
pub struct Snippet(Program);

impl Snippet {
    /// Mends `text` until it parses, or says what is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = balanced(&without_ellipses(&unfenced(text)));
        limits::check(&text)?;
        let has_function = tokens::of(&text)
            .tuple_windows()
            .any(|(word, name)| word == "fn" && name != "(");
        if has_function && let Ok(items) = mended(text.clone()) {
            return Ok(Self(items));
        }
        mended(format!("{OPENING}{text}\n}}")).map(Self)
    }

    /// The same for a shape, in which `$name` is a wildcard.
    pub fn shape(text: &str) -> Result<Self, String> {
        let shape = Program::lone(&format!("{OPENING}{}\n}}", text.replace('$', WILDCARD)));
        let shape = Self(shape.map_err(|error| error.to_string())?);
        match shape.statements().count() {
            1 => Ok(shape),
            _ => Err("it must be one expression or statement".to_owned()),
        }
    }

    /// All of it.
    pub fn root(&self) -> Node<'_> {
        self.0.root()
    }

    /// The one expression or `let` of a shape.
    pub fn only(&self) -> Node<'_> {
        let statement = self.statements().next().expect("a shape has one statement");
        match statement.child(0) {
            Some(inner) if statement.kind() == Kind::Statement => inner,
            _ => statement,
        }
    }

    /// The name of the type that the function around `node` returns.
    pub fn output_at(&self, node: Node<'_>) -> &str {
        let function = self.0.function_around(node);
        function.map_or("()", |id| self.0[id].output.head())
    }

    fn statements(&self) -> impl Iterator<Item = Node<'_>> {
        let mut nodes = self.root().descendants();
        let body = nodes.find(|it| it.kind() == Kind::Block);
        body.into_iter().flat_map(Node::children)
    }
}

/// The name of the wildcard that `text`, a part of a shape, is.
pub fn wildcard(text: &str) -> Option<&str> {
    text.strip_prefix(WILDCARD)
        .filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// The code blocks of a post, or all of it if it has none.
fn unfenced(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let blocks = text.split("```").skip(1).step_by(2);
    let code = blocks
        .filter_map(|it| it.split_once('\n'))
        .filter(|(language, _)| matches!(language.trim(), "" | "rust" | "rs"));
    let code = code.map(|(_, code)| code).join("");
    if code.is_empty() { text } else { code }
}

/// Drops each `...` that stands for statements, and makes an expression of any other.
fn without_ellipses(text: &str) -> String {
    let tokens = tokens::spanned(text).collect_vec();
    let (mut result, mut done) = (String::new(), 0);
    for (position, &(at, token)) in tokens.iter().enumerate() {
        let length = if token == "…" { token.len() } else { 3 };
        if at >= done && (token == "…" || text[at..].starts_with("...")) {
            let in_front = text[..at].rsplit('\n').next().unwrap_or_default();
            let begins_line = in_front.trim().is_empty();
            let is_statement =
                begins_line || position == 0 || matches!(tokens[position - 1].1, "{" | "}" | ";");
            result += &text[done..at];
            result += if is_statement { "" } else { "todo!()" };
            done = at + length;
        }
    }
    result + &text[done..]
}

/// Closes what is left open, and drops what closes nothing.
fn balanced(text: &str) -> String {
    let (mut open, mut result, mut done) = (Vec::new(), String::new(), 0);
    for (at, token) in tokens::spanned(text) {
        match token {
            "(" => open.push(")"),
            "[" => open.push("]"),
            "{" => open.push("}"),
            ")" | "]" | "}" if open.last() == Some(&token) => _ = open.pop(),
            ")" | "]" | "}" => {
                result += &text[done..at];
                done = at + 1;
            }
            _ => {}
        }
    }
    result + &text[done..] + &open.iter().rev().map(|it| format!("\n{it}")).join("")
}

/// Adds a `;` in front of each error, for as long as that moves the error on.
fn mended(mut text: String) -> Result<Program, String> {
    let (mut reached, mut complaint) = (0, "it is not Rust".to_owned());
    for _ in 0..MOST_MENDS {
        let error = match Program::lone(&text) {
            Ok(program) => return Ok(program),
            Err(error) => error,
        };
        let at = error.span().byte_range().start;
        let earlier = tokens::spanned(&text).take_while(|&(start, _)| start < at);
        let Some((start, token)) = earlier.last().filter(|_| at > reached) else {
            break;
        };
        let near = text[start..].lines().next().unwrap_or_default();
        complaint = format!("{error}, near `{near}`");
        reached = at + 1;
        text.insert(start + token.len(), ';');
    }
    Err(complaint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::expr;

    #[test]
    fn fragments_are_mended() {
        for (fragment, code) in [
            ("v[0]", "fn snippet() { v[0] }"),
            (
                "let a = 1\nlet b = a // why\ng(b);",
                "fn snippet() { let a = 1; let b = a; // why g(b); }",
            ),
            (
                "fn f() {\n    ...\n    for a in b {\n        g(a);",
                "fn f() { for a in b { g(a); } }",
            ),
            (
                "let a = ...;\ng(…, \"...\");\n}",
                "fn snippet() { let a = todo!(); g(todo!(), \"...\"); }",
            ),
            (
                "\u{feff}I have:\r\n```rust\r\ng(1);\r\n```\r\n```text\r\nboom\r\n```",
                "fn snippet() { g(1); }",
            ),
        ] {
            let snippet = Snippet::parse(fragment).unwrap();
            assert_eq!(expr::one_line(snippet.root().text()), code);
        }
    }

    #[test]
    fn prose_is_refused_with_the_place() {
        let error = Snippet::parse("let = = 3").unwrap_err();
        assert!(error.contains("near `let = = 3`"), "{error}");
    }

    #[test]
    fn code_past_a_limit_is_refused_with_the_limit() {
        let error = Snippet::parse(&"(".repeat(100_000)).unwrap_err();
        assert!(error.contains("nested more than"), "{error}");
    }
}
