//! Joins the pieces of an item's docs as rustdoc does, and reads the blocks of code in them.

use std::ops::Range;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::DocCode;
use super::outline::Source;

/// The text of one doc comment or attribute.
pub struct Piece {
    pub text: String,
    /// The file in which it is written, and where.
    pub source: Source,
    pub range: Range<usize>,
    pub style: Style,
}

/// How a piece is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    LineComment,
    BlockComment,
    Attribute,
}

/// A line of the joined docs.
struct Row<'a> {
    text: &'a str,
    source: &'a Source,
    /// Where the text stands. If escapes or macros make it, this is all of its piece.
    range: Range<usize>,
}

/// The blocks of code in `pieces`, each with the number of rows in front of it.
pub fn blocks(pieces: &[Piece]) -> Vec<(usize, DocCode)> {
    let rows = rows(pieces);
    let joined = rows.iter().map(|it| it.text).join("\n") + "\n";
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_TASKLISTS;
    let mut events = Parser::new_ext(&joined, options).into_offset_iter();
    let mut blocks = Vec::new();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else {
            continue;
        };
        let mut code = String::new();
        while let Some((Event::Text(text), _)) = events.next() {
            code += &text;
        }
        let at = joined[..range.start].matches('\n').count();
        let first = &rows[at];
        let opening = joined[range].lines().next().unwrap_or_default();
        let fence = first.place_of(opening.trim_start());
        let (info, below) = match kind {
            CodeBlockKind::Fenced(info) => (info.into_string(), &rows[at + 1..]),
            CodeBlockKind::Indented => (String::new(), &rows[at..]),
        };
        let code = code.lines().map(unhidden).collect_vec();
        let place = |(line, row): (&&str, &Row<'_>)| {
            if row.source.path == first.source.path {
                row.place_of(line)
            } else {
                fence.clone()
            }
        };
        let block = DocCode {
            path: first.source.path.clone(),
            text: first.source.text.clone(),
            lines: code.iter().zip(below).map(place).collect(),
            fence,
            info,
            code: code.into_iter().map_into().collect(),
        };
        blocks.push((at, block));
    }
    blocks
}

impl Row<'_> {
    /// Where `tail`, with which it ends, is written.
    fn place_of(&self, tail: &str) -> Range<usize> {
        match self.source.text[self.range.clone()].strip_suffix(tail) {
            Some(lead) => self.range.start + lead.len()..self.range.end,
            None => self.range.clone(),
        }
    }
}

fn unhidden(line: &str) -> &str {
    let code = line.trim_start();
    let is_hidden = code.trim_end() == "#" || code.starts_with("# ") || code.starts_with("##");
    if is_hidden { &code[1..] } else { line }
}

/// The lines of `pieces`, without the indentation that all share.
fn rows(pieces: &[Piece]) -> Vec<Row<'_>> {
    // Beside comments, an attribute counts as if it had the space that follows `///`.
    let has_comment = pieces.iter().any(|it| it.style != Style::Attribute);
    let bonus = |piece: &Piece| usize::from(has_comment && piece.style == Style::Attribute);
    let indents = pieces.iter().flat_map(|piece| {
        let mut filled = lines(piece);
        filled.retain(|line| !line.trim().is_empty());
        filled
            .into_iter()
            .map(move |line| indent(line) + bonus(piece))
    });
    let shared = indents.min().unwrap_or(0);
    let mut rows = Vec::new();
    for piece in pieces {
        let mut rest = piece.range.clone();
        for line in lines(piece) {
            let text = &line[shared.saturating_sub(bonus(piece)).min(indent(line))..];
            let found = piece.source.text[rest.clone()].find(text);
            let range = found.map_or(piece.range.clone(), |at| {
                rest.start += at + text.len();
                rest.start - text.len()..rest.start
            });
            let source = &piece.source;
            rows.push(Row {
                text,
                source,
                range,
            });
        }
    }
    rows
}

/// The lines of `piece`, without the frame of stars that rustc takes off.
fn lines(piece: &Piece) -> Vec<&str> {
    if !piece.text.contains('\n') {
        return vec![&piece.text];
    }
    let mut lines = piece.text.lines().collect_vec();
    let is_stars = |line: &str| line.chars().all(|c| c == '*');
    let whole = lines.len();
    if is_stars(lines[0]) {
        lines.remove(0);
    }
    lines.pop_if(|last| !last.is_empty() && is_stars(last));
    let margin = margin(&lines).filter(|_| piece.style == Style::BlockComment);
    if let Some(margin) = margin {
        for line in &mut lines {
            *line = line.strip_prefix(margin).unwrap_or(line);
            if *line == "*" || line.starts_with("* ") || line.starts_with("**") {
                *line = &line[1..];
            }
        }
    }
    // Rustc joins the lines that it has changed, and an empty last one is lost in that.
    if margin.is_some() || lines.len() < whole {
        lines.pop_if(|last| last.is_empty());
    }
    if lines.is_empty() { vec![""] } else { lines }
}

/// What stands in front of the stars, if `lines` have a column of them.
fn margin<'a>(lines: &[&'a str]) -> Option<&'a str> {
    let has_star = |line: &str| line[indent(line)..].starts_with('*');
    let lines = &lines[usize::from(!has_star(lines.first()?))..];
    let is_filled = |line: &&str| !line.trim().is_empty();
    let lines = &lines[lines.iter().position(is_filled)?..=lines.iter().rposition(is_filled)?];
    let width = indent(lines[0]);
    let is_column = lines.iter().all(|it| has_star(it) && indent(it) == width);
    is_column.then(|| &lines[0][..width])
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}
