//! Text in pieces that each have a style.

use askama::Template;
use askama::filters::HtmlSafe;
use rustc_lexer::TokenKind;

use crate::report::text::BOM;

const KEYWORDS: &str = "as async await break const continue crate dyn else enum false fn for if impl in let \
    loop match mod move mut pub ref return self Self static struct super trait true type unsafe use where while";

/// A generated line can be as long as its file.
const LONGEST_LINE: usize = 1000;

/// The pieces, each with its CSS class or with none.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% for (class, text) in self.0 %}{% if class.is_empty() %}{{ text }}{% else %}<span class="{{ class }}">{{ text }}</span>{% endif %}{% endfor %}"#
)]
pub struct Spans(Vec<(&'static str, String)>);

impl HtmlSafe for Spans {}

impl Spans {
    /// A sentence, with code between backticks.
    pub fn prose(text: &str) -> Self {
        if text.matches('`').count() % 2 == 1 {
            return Self(vec![("", text.to_owned())]);
        }
        let classes = ["", "code"].into_iter().cycle();
        Self(classes.zip(text.split('`').map(str::to_owned)).collect())
    }

    /// The name of a test, which may wrap between its words.
    pub fn name(name: &str) -> Self {
        let words = name.split_inclusive(['_', ':', ' ']);
        Self(words.map(|it| ("word", it.to_owned())).collect())
    }

    /// A line of Rust.
    pub fn code(line: &str) -> Self {
        let line = bare(line);
        let (mut rest, cut) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let token = rustc_lexer::first_token(rest);
            let text;
            (text, rest) = rest.split_at(token.len);
            let class = match token.kind {
                TokenKind::LineComment | TokenKind::BlockComment { .. } => "comment",
                TokenKind::Literal { .. } => "literal",
                TokenKind::Ident if KEYWORDS.split(' ').any(|it| it == text) => "keyword",
                _ => "",
            };
            pieces.push((class, text.to_owned()));
        }
        pieces.extend((!cut.is_empty()).then(|| ("comment", "…".to_owned())));
        Self(pieces)
    }

    /// A line of a diff, with the part marked in which it differs from its `twin`.
    pub fn changed(line: &str, twin: Option<&str>) -> Self {
        let (line, twin) = (bare(line), bare(twin.unwrap_or(line)));
        let start = shared(line.chars(), twin.chars());
        let end = line.len() - shared(line[start..].chars().rev(), twin[start..].chars().rev());
        let pieces = [
            ("", &line[..start]),
            ("changed", &line[start..end]),
            ("", &line[end..]),
        ];
        let pieces = pieces.into_iter().filter(|(_, it)| !it.is_empty());
        Self(pieces.map(|(class, it)| (class, it.to_owned())).collect())
    }
}

/// How many bytes two texts have in common before they differ.
fn shared(ours: impl Iterator<Item = char>, theirs: impl Iterator<Item = char>) -> usize {
    let same = ours.zip(theirs).take_while(|(a, b)| a == b);
    same.map(|(it, _)| it.len_utf8()).sum()
}

fn bare(line: &str) -> &str {
    line.trim_start_matches(BOM).trim_end_matches(['\r', '\n'])
}
