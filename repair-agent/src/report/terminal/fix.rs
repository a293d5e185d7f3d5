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
    let files = Vec::from_iter(changes.iter().map(|change| (change, rows(change))));
    let all_rows = files.iter().flat_map(|(_, rows)| rows);
    let highest = all_rows.map(|row| row.number).max().unwrap_or(0);
    let width = highest.to_string().len();
    let margin = " ".repeat(width);

    let mut out = title(entry) + "\n";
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

/// The fix in one line, with the place of its first edit.
pub fn brief(entry: &FixEntry, changes: &[Change]) -> String {
    let place = changes.first().and_then(|change| {
        let line = rows(change).first()?.number;
        Some(format!(", at {}:{line}", one_line(&change.path)))
    });
    format!("{}{}\n", title(entry), place.unwrap_or_default())
}

/// Its id, how sure it is, and its summary.
pub fn title(entry: &FixEntry) -> String {
    let (id, summary) = (one_line(&entry.id), inert(&entry.summary));
    let certainty = entry.confidence.map(|it| format!(" ({})", it.certainty()));
    let certainty = certainty.unwrap_or_default();
    format!("{TITLE}fix {id}{TITLE:#}{certainty}{BOLD}: {summary}{BOLD:#}")
}

/// One line of the listing. A removed line has its old number, any other its new one.
struct DiffRow {
    kind: RowKind,
    number: usize,
    text: String,
}

#[derive(Clone, Copy)]
enum RowKind {
    Kept,
    Removed,
    Added,
    Gap,
}

impl DiffRow {
    fn draw(&self, width: usize) -> String {
        let text = inert(self.text.trim_start_matches(BOM)).replace('\t', "    ");
        let text = format!(" {text}");
        let text = text.trim_end();
        let number = format!("{GUTTER}{:>width$}{GUTTER:#}", self.number);
        match self.kind {
            RowKind::Kept => format!("{number} {GUTTER}|{GUTTER:#}{text}\n"),
            RowKind::Removed => format!("{number} {REMOVED}-{text}{REMOVED:#}\n"),
            RowKind::Added => format!("{number} {ADDED}+{text}{ADDED:#}\n"),
            RowKind::Gap => format!("{GUTTER}...{GUTTER:#}\n"),
        }
    }
}

fn rows(change: &Change) -> Vec<DiffRow> {
    let old = lines(&change.before);
    let blocks = blocks(change);
    let mut rows = Vec::new();
    let mut list = |kind, first: usize, texts: &[&str]| {
        let texts = texts.iter().map(|&text| text.to_owned()).zip(first + 1..);
        rows.extend(texts.map(|(text, number)| DiffRow { kind, number, text }));
    };

    // The index of the next line in the fixed file.
    let mut line = blocks.first().map_or(0, |block| block.old.start);
    for (index, block) in blocks.iter().enumerate() {
        let new: Vec<_> = block.new.iter().map(String::as_str).collect();
        list(RowKind::Removed, block.old.start, &old[block.old.clone()]);
        list(RowKind::Added, line, &new);
        line += new.len();

        let next = blocks.get(index + 1);
        let kept = &old[block.old.end..next.map_or(old.len(), |next| next.old.start)];
        if next.is_some() && kept.len() <= MAX_GAP {
            list(RowKind::Kept, line, kept);
        } else {
            // An insertion makes sense only with the line that it comes before.
            if block.old.is_empty() {
                list(RowKind::Kept, line, kept.get(..1).unwrap_or_default());
            }
            if next.is_some() {
                list(RowKind::Gap, line, &[""]);
            }
        }
        line += kept.len();
    }
    rows
}
