//! Finds the code of a doc test from the name that rustdoc gives it.
//!
//! The line in that name need not be where the code is. Rustdoc joins all docs of an item, and
//! adds the test's row in them to the line at which it takes them to begin.

mod expand;
mod markdown;
mod outline;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use repair_syntax::source::expr;

use self::expand::{Files, UNKNOWN};
use self::outline::{Fragment, Item, Outline, Source};

/// Gives the real name and the text of the file at a path.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<(String, Arc<str>)>;

/// A block of code in an item's docs or in a Markdown file.
#[derive(Debug, Clone)]
pub struct DocCode {
    /// Its file, from the workspace root.
    pub path: String,
    /// All of that file.
    pub text: Arc<str>,
    /// The opening fence, with its attributes; the first line of an indented block.
    pub fence: Range<usize>,
    /// Where each line of the code is. For one that is not written out there, what gives it.
    pub lines: Vec<Range<usize>>,
    /// The attributes of the fence.
    info: String,
    code: Vec<String>,
}

/// The file and the line in a name such as `src/lib.rs - Set::item (line 12)`.
pub fn origin(name: &str) -> Option<(&str, usize)> {
    let line = name.rsplit_once("(line ")?.1.split(')').next()?;
    Some((name.split_once(" - ")?.0, line.parse().ok()?))
}

impl DocCode {
    /// The code of the doc test `name`, unless only the compiler can tell what it is.
    pub fn find(name: &str, read: Read<'_>) -> Option<Self> {
        let (path, line) = origin(name)?;
        let (_, item) = name.rsplit_once("(line ")?.0.split_once(" - ")?;
        let files = Files(read);
        let search = Search {
            files,
            source: files.source(path)?,
            item: expr::words(item).last().unwrap_or_default(),
            line,
        };
        let found = search.blocks();
        // Other code in its place could pass where the test fails.
        let is_sure = found.iter().map(|it| &it.code).all_equal();
        // A `cfg_attr` may choose the fence, and only a test that runs is asked for.
        let is_idle = |block: &Self| block.is_marked("ignore") || block.is_marked("text");
        let block = found.into_iter().min_by_key(is_idle)?;
        (is_sure && !block.code().any(|it| it.contains(UNKNOWN))).then_some(block)
    }

    /// The lines as rustdoc compiles them: without the marks of a comment or of a hidden line.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.code.iter().map(String::as_str)
    }

    /// Whether the fence has an attribute such as `no_run`.
    pub fn is_marked(&self, attribute: &str) -> bool {
        expr::words(&self.info).any(|it| it == attribute)
    }

    /// Whether it is simply compiled and run.
    pub fn is_plain(&self) -> bool {
        let unusual = ["compile_fail", "ignore", "no_run", "test_harness"];
        !unusual.iter().any(|mark| self.is_marked(mark))
    }

    /// Whether it sets something for its whole crate, with `#![…]` or with an edition on its fence.
    pub fn has_crate_attributes(&self) -> bool {
        self.code().any(|it| it.trim_start().starts_with("#!["))
            || expr::words(&self.info).any(|it| it.starts_with("edition"))
    }
}

/// What the name of a test says.
struct Search<'a> {
    files: Files<'a>,
    source: Source,
    /// The last word of the item's path; empty for a crate.
    item: &'a str,
    line: usize,
}

impl Search<'_> {
    /// The blocks that rustdoc may have named so.
    fn blocks(&self) -> Vec<DocCode> {
        // Since edition 2024, docs that are all included are named by their own file.
        if !self.source.path.ends_with(".rs") {
            return self.at_line(&[expand::whole(self.source.clone())], &[1]);
        }
        let outline = Outline::of(&self.source);
        let (named, others): (Vec<_>, Vec<_>) =
            (outline.items.iter()).partition(|item| item.head.iter().any(|word| word == self.item));
        let among = |items: Vec<&Item>| {
            let blocks = items.iter().flat_map(|item| self.in_item(&outline, item));
            Some(blocks.collect_vec()).filter(|all| !all.is_empty())
        };
        among(named)
            .or_else(|| among(others.into_iter().filter(|it| self.may_be(it)).collect()))
            .or_else(|| among(self.files.macro_items(&self.source).iter().collect()))
            .unwrap_or_default()
    }

    /// Whether the test can belong to `item`, which does not spell its name.
    fn may_be(&self, item: &Item) -> bool {
        let is_nameless = |word: &String| matches!(&**word, "$" | "impl" | "use" | "extern");
        item.head.is_empty()
            || self.item.starts_with(|it: char| it.is_ascii_digit())
            || !self.item.is_empty() && item.head.iter().any(is_nameless)
    }

    fn in_item(&self, outline: &Outline, item: &Item) -> Vec<DocCode> {
        let mut fragments = item.fragments.clone();
        if !fragments.is_empty()
            && let Some(module) = self.files.module(&self.source, item)
            && let Some(file) = Outline::of(&module).items.first()
        {
            fragments.extend_from_slice(&file.fragments);
        }
        let around = item.call.map(|call| outline.calls[call].line);
        let mut found = self.in_docs(item, &fragments, around);
        let calls = outline.calls.iter().enumerate();
        for (index, call) in calls.filter(|(_, it)| item.definition.as_ref() == Some(&it.name)) {
            found.extend(self.in_docs(item, &fragments, Some(call.line)));
            let given = outline.items.iter().filter(|it| it.call == Some(index));
            for (given, gap) in given.cartesian_product(item.gap) {
                let all = [&fragments[..gap], &given.fragments, &fragments[gap..]].concat();
                found.extend(self.in_docs(item, &all, Some(call.line)));
            }
        }
        found
    }

    /// Before edition 2024, docs that come out of a macro begin at the line of its `call`.
    fn in_docs(&self, item: &Item, fragments: &[Fragment], call: Option<usize>) -> Vec<DocCode> {
        let variable = (item.head.iter().tuple_windows()).find_map(|(keyword, dollar, name)| {
            let declares = ["fn", "struct", "enum", "trait", "type", "const", "static"];
            (declares.contains(&keyword.as_str()) && dollar == "$").then_some(name.as_str())
        });
        let own_name = variable.map(|it| (it, self.item));
        let in_reading = |reading: Vec<&Fragment>| {
            let piece = |fragment: &&Fragment| self.files.piece(fragment, own_name);
            let pieces = reading.iter().map(piece).collect_vec();
            // Since edition 2024, docs that open with an included file begin at their last piece.
            let opens_included = (pieces.first().zip(reading.first()))
                .is_some_and(|(piece, fragment)| piece.source.path != fragment.source.path);
            let begins_at_last = opens_included && reading.len() > 1;
            let last = reading.last().filter(|_| begins_at_last);
            let ends = reading.first().into_iter().chain(last);
            let own = ends.filter(|fragment| fragment.source.path == self.source.path);
            let starts = own.map(|fragment| fragment.line).chain(call);
            self.at_line(&pieces, &starts.collect_vec())
        };
        let readings = expand::readings(fragments).into_iter();
        readings.flat_map(in_reading).collect()
    }

    /// The blocks in `pieces` that get the test's line if the docs begin at one of `starts`.
    fn at_line(&self, pieces: &[markdown::Piece], starts: &[usize]) -> Vec<DocCode> {
        let blocks = markdown::blocks(pieces).into_iter();
        let fitting = blocks.filter(|(row, _)| starts.iter().any(|start| start + row == self.line));
        fitting.map(|(_, block)| block).collect()
    }
}

#[cfg(test)]
impl DocCode {
    /// The test at `line` of a `src/lib.rs` that holds `text` and then a function `f`.
    pub fn of(text: &str, line: usize) -> Option<Self> {
        let read = |path: &str| Some((path.to_owned(), format!("{text}\nfn f() {{}}").into()));
        Self::find(&format!("src/lib.rs - f (line {line})"), &read)
    }
}
