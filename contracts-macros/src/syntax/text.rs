//! Recovers source text. `stringify!` would respace it, and stable Rust cannot join spans.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use super::ALIAS;

/// The tokens with the spacing that they have in the file.
pub fn as_written(tokens: TokenStream) -> String {
    let mut writer = Writer::default();
    writer.stream(tokens);
    writer.text
}

/// The same on one line.
pub fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

pub fn line(span: Span) -> u32 {
    span.unwrap().line() as u32
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The line and column at which the last token ended.
    end: Option<(usize, usize)>,
}

impl Writer {
    fn stream(&mut self, tokens: TokenStream) {
        for token in tokens {
            let TokenTree::Group(group) = token else {
                let text = token.to_string();
                self.token(if text == ALIAS { "self" } else { &text }, token.span());
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(", ")"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::Brace => ("{", "}"),
                Delimiter::None => {
                    self.stream(group.stream());
                    continue;
                }
            };
            // The source keeps comments, but is not what we got if a macro has substituted into it.
            match group.span().source_text() {
                Some(text) if text.starts_with(open) && !text.contains('$') => {
                    self.token(&text, group.span());
                }
                _ => {
                    self.token(open, group.span_open());
                    self.stream(group.stream());
                    self.token(close, group.span_close());
                }
            }
        }
    }

    fn token(&mut self, text: &str, span: Span) {
        let span = span.unwrap();
        let (line, column) = (span.line(), span.column());
        match self.end {
            None => {}
            Some(end) if end == (line, column) => {}
            // The two halves of a lifetime share a span.
            Some(end) if self.text.ends_with('\'') && end == end_of(span) => {}
            Some((last, _)) if line == last + 1 => {
                self.text.push('\n');
                self.text.push_str(&" ".repeat(column.saturating_sub(1)));
            }
            Some((last, end)) if line == last && column > end => {
                self.text.push_str(&" ".repeat(column - end));
            }
            Some(_) => self.text.push(' '),
        }
        self.text.push_str(text);
        self.end = Some(end_of(span));
    }
}

fn end_of(span: proc_macro::Span) -> (usize, usize) {
    let end = span.end();
    (end.line(), end.column())
}
