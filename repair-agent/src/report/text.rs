//! Small tools for text that is meant for people.

use std::fmt::Display;

use itertools::Itertools;

/// The byte order mark, which editors neither show nor count.
pub const BOM: char = '\u{feff}';

/// Makes `text` safe to print: whatever would steer a terminal or a browser becomes a visible character.
///
/// Tabs and line breaks stay, the latter as `\n`.
pub fn inert(text: &str) -> String {
    let visible = |c| match c {
        '\n' | '\t' => c,
        // Unicode's "Control Pictures" block is laid out like the controls themselves.
        '\0'..='\x1f' => char::from_u32('␀' as u32 + c as u32).unwrap_or('�'),
        '\x7f'..='\u{9f}' => '�',
        // These break a line, or change the order in which it reads.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            '�'
        }
        // XML has no way to write these.
        '\u{fffe}' | '\u{ffff}' => '�',
        _ => c,
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// Makes `text` inert and fits it on one line of a readable length.
pub fn one_line(text: &str) -> String {
    const MAX_CHARS: usize = 240;
    let mut line = inert(text).replace('\n', " ");
    if let Some((end, _)) = line.char_indices().nth(MAX_CHARS) {
        line.replace_range(end.., "…");
    }
    line
}

/// "a", "a and b" or "a, b and c".
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    match items.into_iter().collect_vec().as_slice() {
        [] => String::new(),
        [only] => only.to_string(),
        [others @ .., last] => format!("{} and {last}", others.iter().format(", ")),
    }
}

/// The offset at which the line that holds `offset` begins.
pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |at| at + 1)
}

/// The offset just past the line that holds `offset`, and past its line break.
pub fn line_end(text: &str, offset: usize) -> usize {
    let line_break = text[offset..].find('\n');
    line_break.map_or(text.len(), |at| offset + at + 1)
}

/// How many lines end before `offset`.
pub fn line_index(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count()
}

/// The line and the column of `offset`: in characters and from 1, as rustc counts.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let lead = &text[line_start(text, offset)..offset];
    let column = lead.trim_start_matches(BOM).chars().count();
    (line_index(text, offset) + 1, column + 1)
}

/// Whether `link` leads to a page, and not to a script or a local file.
pub fn is_web_address(link: &str) -> bool {
    link.starts_with("https://") || link.starts_with("http://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_visible() {
        for (text, expected) in [
            ("\x1b[31mred\x07", "␛[31mred␇"),
            ("a\r\nb\rc\td", "a\nb␍c\td"),
            ("\u{9b}2J\x7f\u{202e}", "�2J��"),
            ("\u{61c}\u{200e}\u{200f}\u{2028}\u{2067}", "�����"),
            ("größe 大小", "größe 大小"),
        ] {
            assert_eq!(inert(text), expected);
        }
    }

    #[test]
    fn long_lines_are_cut_between_characters() {
        assert_eq!(one_line(&"é".repeat(500)), "é".repeat(240) + "…");
        assert_eq!(one_line("a\nb"), "a b");
    }
}
