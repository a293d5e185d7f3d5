//! A fix: the lines that go and the lines that come.
//!
//! Drawn here rather than as an `annotate-snippets` patch, whose form varies with the edit and
//! which may leave lines out. A reader must see exactly what `apply` will write.

use annotate_snippets::renderer::{
    DEFAULT_ADDITION_STYLE as ADDED, DEFAULT_EMPHASIS_STYLE as BOLD, DEFAULT_HELP_STYLE as TITLE,
    DEFAULT_LINE_NUM_STYLE as GUTTER, DEFAULT_REMOVAL_STYLE as REMOVED,
};
use repair_model::findings::Change;

use crate::report::blocks::{blocks, lines};
use crate::report::document::FixEntry;
use crate::report::text::{BOM, inert, one_line};

/// Unchanged lines between two blocks are shown up to this many.
const MAX_GAP: usize = 3;

/// The fix's summary, its lines in each file, and its evidence.
pub fn fix(entry: &FixEntry, changes: &[Change]) -> String {
    let files: Vec<_> = changes
        .iter()
        .map(|change| (change, rows(change)))
        .collect();
    let numbers = files
        .iter()
        .flat_map(|(_, rows)| rows)
        .map(|row| row.number);
    let width = numbers.max().unwrap_or(0).to_string().len();
    let margin = " ".repeat(width);

    let (id, summary) = (one_line(&entry.id), inert(&entry.summary));
    let mut out = format!("{TITLE}fix {id}{TITLE:#}{BOLD}: {summary}{BOLD:#}\n");
    for (change, rows) in &files {
        let Some(first) = rows.first() else { continue };
        let path = one_line(&change.path);
        out += &format!("{margin}{GUTTER}-->{GUTTER:#} {path}:{}\n", first.number);
        out += &format!("{margin} {GUTTER}|{GUTTER:#}\n");
        out.extend(rows.iter().map(|row| row.draw(width)));
    }
    if !entry.evidence.is_empty() {
        let evidence = inert(&entry.evidence.join("; "));
        out += &format!("{margin} {GUTTER}={GUTTER:#} {evidence}\n");
    }
    out
}

/// One line of the listing. A removed line has its old number, any other its new one.
struct Row {
    kind: Kind,
    number: usize,
    text: String,
}

#[derive(Clone, Copy)]
enum Kind {
    Kept,
    Removed,
    Added,
    Gap,
}

impl Row {
    fn draw(&self, width: usize) -> String {
        let text = inert(self.text.trim_start_matches(BOM)).replace('\t', "    ");
        let text = format!(" {text}");
        let text = text.trim_end();
        let number = format!("{GUTTER}{:>width$}{GUTTER:#}", self.number);
        match self.kind {
            Kind::Kept => format!("{number} {GUTTER}|{GUTTER:#}{text}\n"),
            Kind::Removed => format!("{number} {REMOVED}-{text}{REMOVED:#}\n"),
            Kind::Added => format!("{number} {ADDED}+{text}{ADDED:#}\n"),
            Kind::Gap => format!("{GUTTER}...{GUTTER:#}\n"),
        }
    }
}

fn rows(change: &Change) -> Vec<Row> {
    let old = lines(&change.before);
    let blocks = blocks(change);
    let mut rows = Vec::new();
    let mut list = |kind, first: usize, texts: &[&str]| {
        let texts = texts.iter().map(|&text| text.to_owned()).zip(first + 1..);
        rows.extend(texts.map(|(text, number)| Row { kind, number, text }));
    };

    // The index of the next line in the fixed file.
    let mut line = blocks.first().map_or(0, |block| block.old.start);
    for (index, block) in blocks.iter().enumerate() {
        let new: Vec<_> = block.new.iter().map(String::as_str).collect();
        list(Kind::Removed, block.old.start, &old[block.old.clone()]);
        list(Kind::Added, line, &new);
        line += new.len();

        let next = blocks.get(index + 1);
        let kept = &old[block.old.end..next.map_or(old.len(), |next| next.old.start)];
        if next.is_some() && kept.len() <= MAX_GAP {
            list(Kind::Kept, line, kept);
        } else {
            // An insertion makes sense only with the line that it comes before.
            if block.old.is_empty() {
                list(Kind::Kept, line, kept.get(..1).unwrap_or_default());
            }
            if next.is_some() {
                list(Kind::Gap, line, &[""]);
            }
        }
        line += kept.len();
    }
    rows
}
