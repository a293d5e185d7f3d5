//! Numbered lines for the page: source shaded by suspicion, and diffs.

use std::collections::BTreeMap;
use std::ops::Range;

use repair_model::findings::{Finding, Place, ShadedFunction};

use super::spans::Spans;
use crate::report::blocks::lines;
use crate::report::patch::{self, Line};
use crate::report::text::{BOM, line_index, line_start};

/// Of a longer function, this many lines around its worst are shown.
const MOST_LINES: usize = 40;
/// The lines on each side of a failure that lies in no suspect function.
const MARGIN: usize = 3;
const SHADES: f64 = 5.0;

/// A stretch of one file.
pub struct Listing {
    pub title: String,
    pub path: String,
    /// Whether it shows without a click.
    pub is_open: bool,
    pub rows: Vec<SourceRow>,
}

/// One line of source.
pub struct SourceRow {
    pub number: usize,
    pub code: Spans,
    pub suspicion: Option<f64>,
    /// What to say under it, if the failure shows here.
    pub remark: Option<Spans>,
}

/// What a fix does to one file.
pub struct Diff {
    pub path: String,
    pub hunks: Vec<Vec<(Line, Spans)>>,
}

impl Listing {
    /// The suspect `functions`, and the place of `fault` unless they show it.
    pub fn all(fault: &Finding, functions: &[ShadedFunction]) -> Vec<Self> {
        let mut all = Vec::new();
        for suspect in functions {
            let place = &suspect.place;
            let line = |offset| line_index(&place.text, offset);
            let mut shades = BTreeMap::<_, f64>::new();
            for &(offset, suspicion) in &suspect.sites {
                let shade = shades.entry(line(offset)).or_default();
                *shade = shade.max(suspicion);
            }
            let (first, end) = (line(place.range.start), line(place.range.end) + 1);
            let worst = shades.iter().max_by(|a, b| a.1.total_cmp(b.1));
            let start = worst.map_or(first, |(line, _)| line.saturating_sub(MOST_LINES / 2));
            let start = start.min(end.saturating_sub(MOST_LINES)).max(first);
            let shown = start..end.min(start + MOST_LINES);
            let mut listing = Self::new(&suspect.title, place, shown, &shades, fault);
            listing.is_open |= all.is_empty();
            all.push(listing);
        }
        if !fault.place.range.is_empty() && !all.iter().any(Self::shows_failure) {
            let line = line_index(&fault.place.text, fault.place.range.start);
            let around = line.saturating_sub(MARGIN)..line + MARGIN + 1;
            let listing = Self::new("", &fault.place, around, &BTreeMap::new(), fault);
            all.insert(0, listing);
        }
        all
    }

    /// The suspicion of its worst line.
    pub fn worst(&self) -> Option<f64> {
        let suspicions = self.rows.iter().filter_map(|row| row.suspicion);
        suspicions.reduce(f64::max)
    }

    fn new(
        title: &str,
        place: &Place,
        shown: Range<usize>,
        shades: &BTreeMap<usize, f64>,
        fault: &Finding,
    ) -> Self {
        let failure = (fault.place.path == place.path)
            .then(|| line_index(&fault.place.text, fault.place.range.start));
        let lines = lines(&place.text).into_iter().enumerate();
        let lines = lines.take(shown.end).skip(shown.start);
        let rows = lines.map(|(at, line)| SourceRow {
            number: at + 1,
            code: Spans::code(line),
            suspicion: shades.get(&at).copied(),
            remark: (failure == Some(at)).then(|| remark(fault)),
        });
        Self {
            title: title.to_owned(),
            path: place.path.clone(),
            is_open: failure.is_some_and(|it| shown.contains(&it)),
            rows: rows.collect(),
        }
    }

    fn shows_failure(&self) -> bool {
        self.rows.iter().any(|row| row.remark.is_some())
    }
}

impl SourceRow {
    /// From 1 for the least suspect line to 5, and 0 where no failing run came.
    pub fn shade(&self) -> u8 {
        self.suspicion
            .map_or(0, |it| (it * SHADES).ceil().clamp(1.0, SHADES) as u8)
    }
}

impl Diff {
    /// The files of a fix's `diff`.
    pub fn all(diff: &str) -> Vec<Self> {
        let files = patch::parse(diff).into_iter().flatten();
        let diffs = files.map(|file| Self {
            path: file.path,
            hunks: file.hunks.into_iter().map(marked).collect(),
        });
        diffs.collect()
    }
}

/// Carets under the first line of the fault's place, then its label.
fn remark(fault: &Finding) -> Spans {
    let Place { text, range, .. } = &fault.place;
    let lead = text[line_start(text, range.start)..range.start].trim_start_matches(BOM);
    let lead = lead.replace(|it| it != '\t', " ");
    let marked = text[range.clone()].lines().next().unwrap_or_default();
    let carets = "^".repeat(marked.chars().count().max(1));
    let label = fault.label.as_deref().unwrap_or("it fails here");
    Spans::prose(&format!("{lead}{carets} {label}"))
}

/// Where one line gives way to one other, marks what differs.
fn marked(hunk: Vec<Line>) -> Vec<(Line, Spans)> {
    let runs = hunk.chunk_by(|a, b| a.sign != ' ' && b.sign != ' ');
    let spans = runs.flat_map(|run| match run {
        [old, new] if old.sign != new.sign => vec![
            Spans::changed(&old.text, Some(&new.text)),
            Spans::changed(&new.text, Some(&old.text)),
        ],
        _ => Vec::from_iter(run.iter().map(|line| Spans::changed(&line.text, None))),
    });
    let spans = Vec::from_iter(spans);
    hunk.into_iter().zip(spans).collect()
}
