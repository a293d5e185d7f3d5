//! Finds the code of a doc test from the name that rustdoc gives it.

use std::ops::Range;
use std::sync::Arc;

use repair_syntax::source::expr;

/// Gives the real name and the text of the file at a path.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<(String, Arc<str>)>;

/// A fenced block of code in a doc comment or a Markdown file.
#[derive(Debug, Clone)]
pub struct DocCode {
    /// Its file, from the workspace root.
    pub path: String,
    /// All of that file.
    pub text: Arc<str>,
    /// The opening fence, with its attributes.
    pub fence: Range<usize>,
    /// Each line as rustdoc compiles it: without the marks of a comment or of a hidden line.
    pub lines: Vec<Range<usize>>,
}

/// The file and the line in a name such as `src/lib.rs - Set::item (line 12)`.
pub fn origin(name: &str) -> Option<(&str, usize)> {
    let line = name.rsplit_once("(line ")?.1.split(')').next()?;
    Some((name.split_once(" - ")?.0, line.parse().ok()?))
}

impl DocCode {
    /// The code of the doc test `name`.
    pub fn find(name: &str, read: Read<'_>) -> Option<Self> {
        let (path, line) = origin(name)?;
        let (path, text) = read(path)?;
        // Before edition 2024, the lines of an included file are counted on from its attribute.
        let included = |(row, attribute): (usize, &str)| {
            let (_, rest) = attribute.split_once("doc = include_str!(\"")?;
            let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            let (path, text) = read(&format!("{folder}{}", rest.split('"').next()?))?;
            Self::at(path, text, line - row)
        };
        Self::at(path.clone(), text.clone(), line)
            .or_else(|| text.lines().take(line).enumerate().find_map(included))
    }

    pub fn has_crate_attributes(&self) -> bool {
        false
    }
    /// The lines.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.lines.iter().map(|it| &self.text[it.clone()])
    }

    /// Whether the fence has an attribute such as `no_run`.
    pub fn is_marked(&self, attribute: &str) -> bool {
        expr::words(&self.text[self.fence.clone()]).any(|it| it == attribute)
    }

    fn at(path: String, text: Arc<str>, line: usize) -> Option<Self> {
        let range = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            start..start + part.len()
        };
        let body = text.trim_start_matches('\u{feff}');
        let mut rows = body.lines().skip(line.checked_sub(1)?);
        let first = rows.next()?.trim_start();
        let mut marks = ["///", "//!", "*", ""].into_iter();
        let mark = marks.find(|it| first.starts_with(it))?;
        let fence = first[mark.len()..].trim_start();
        let indent = first.len() - mark.len() - fence.len();
        let stroke = fence.chars().next().filter(|it| "`~".contains(*it))?;
        let strokes = &fence[..fence.len() - fence.trim_start_matches(stroke).len()];
        if strokes.len() < 3 {
            return None;
        }
        let mut lines = Vec::new();
        for row in rows {
            let row = match mark {
                "" => row,
                _ => row.trim_start().strip_prefix(mark)?,
            };
            let code = row.trim_start();
            if code.starts_with(strokes) {
                let fence = range(fence);
                return Some(Self {
                    path,
                    text: text.clone(),
                    fence,
                    lines,
                });
            }
            let is_hidden = code == "#" || code.starts_with("# ") || code.starts_with("##");
            lines.push(range(if is_hidden {
                &code[1..]
            } else {
                row.get(indent.min(row.len() - code.len())..)?
            }));
        }
        None
    }
}

#[cfg(test)]
impl DocCode {
    /// The test at `line` of a `src/lib.rs` that holds `text`.
    pub fn of(text: &str, line: usize) -> Option<Self> {
        let read = |path: &str| {
            let text = match path {
                "src/../README.md" => "# Title\n\n```\nread_me();\n```\n",
                _ => text,
            };
            Some((path.to_owned(), text.into()))
        };
        Self::find(&format!("src/lib.rs - f (line {line})"), &read)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn code_is_read_as_rustdoc_compiles_it() {
        for (text, line, expected) in [
            ("/// ```\n/// a(\n///   é);\n/// ```", 1, Some("a(|  é);")),
            (
                "\u{feff}//! ~~~\r\n//! a();\r\n//! ~~~\r\n",
                1,
                Some("a();"),
            ),
            ("/**\n * ```\n * a();\n * ```\n */", 2, Some("a();")),
            (
                "/// ```\n/// # a();\n/// #\n///\n/// #[b]\n/// ## c\n/// ```",
                1,
                Some(" a();|||#[b]|# c"),
            ),
            ("/// ````\n/// ```\n/// ````", 1, Some("```")),
            (
                "\n#![doc = include_str!(\"../README.md\")]",
                4,
                Some("read_me();"),
            ),
            ("///     indented();", 1, None),
            ("/// ```\n/// unclosed();\nfn f() {}", 1, None),
        ] {
            let found = DocCode::of(text, line).map(|it| it.code().join("|"));
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}
