//! Reads unified diffs and search-and-replace blocks, and places each hunk by its text.
//!
//! Line numbers only decide among places that fit alike. Counts, indentation and blank lines are not trusted at all.

use std::ops::Range;

use itertools::{Itertools, iproduct};
use repair_syntax::source::{Edit, File, FileId, layout};

use super::{Reader, indent, indented};

/// Some lines, each with `-`, `+` or a space.
#[derive(Default)]
pub struct Hunk<'a> {
    path: Option<&'a str>,
    line: Option<usize>,
    lines: Vec<(char, &'a str)>,
}

/// Those of `text`, if it is a diff.
pub fn hunks(text: &str) -> Vec<Hunk<'_>> {
    let is_marked = text.lines().any(|it| {
        ["@@", "+++ ", "<<<<<<<"]
            .iter()
            .any(|mark| it.starts_with(mark))
    });
    // Rust has no line that begins with a sign and no indentation.
    if !is_marked
        && !text.lines().any(|it| {
            it.starts_with(['+', '-']) && it.trim_end().ends_with([';', '{', '}', ')', ','])
        })
    {
        return Vec::new();
    }
    let (mut hunks, mut path, mut sign) = (vec![Hunk::default()], None, None);
    let is_replacement = text.contains("<<<<<<<");
    for line in text.lines() {
        let header = ["--- ", "+++ ", "*** Update File: "]
            .iter()
            .find_map(|it| line.strip_prefix(it));
        let header =
            header.or((is_replacement && sign.is_none() && line.ends_with(".rs")).then_some(line));
        if let Some(name) = header.map(|it| it.split('\t').next().unwrap_or(it).trim()) {
            path = Some(name).filter(|it| *it != "/dev/null").or(path);
            hunks.push(Hunk {
                path,
                ..Hunk::default()
            });
        } else if line.starts_with("@@") || line.starts_with("<<<<<<<") {
            let digits = line
                .split_once('-')
                .and_then(|(_, it)| it.split([',', ' ']).next());
            sign = is_replacement.then_some('-');
            hunks.push(Hunk {
                path,
                line: digits.and_then(|it| it.parse().ok()),
                lines: Vec::new(),
            });
        } else if is_replacement && (line.starts_with("=======") || line.starts_with(">>>>>>>")) {
            sign = line.starts_with('=').then_some('+');
        } else if let Some(hunk) = hunks.last_mut() {
            hunk.lines.extend(match line.split_at_checked(1) {
                _ if is_replacement => sign.map(|sign| (sign, line)),
                _ if ["diff --git ", "index ", "\\ ", "*** "]
                    .iter()
                    .any(|it| line.starts_with(it)) =>
                {
                    None
                }
                Some(("+", rest)) => Some(('+', rest)),
                Some(("-", rest)) => Some(('-', rest)),
                Some((" ", rest)) => Some((' ', rest)),
                _ => Some((' ', line)),
            });
        }
    }
    hunks.retain(|it| it.lines.iter().any(|&(sign, _)| sign != ' '));
    hunks
}

impl Hunk<'_> {
    /// What it does, at the place that fits it with the most context.
    pub fn edits(&self, reader: &Reader<'_>) -> Result<Vec<(FileId, Edit)>, String> {
        let files = self.files(reader)?;
        let mut lines = self.lines.clone();
        lines.retain(|(sign, text)| *sign == '+' || !text.trim().is_empty());
        let is_context = |it: &&(char, &str)| it.0 == ' ';
        let [above, below] = [
            lines.iter().take_while(is_context).count(),
            lines.iter().rev().take_while(is_context).count(),
        ];
        let margins = iproduct!(0..=above, 0..=below).sorted_by_key(|(top, bottom)| top + bottom);
        for kept in margins.filter_map(|(top, bottom)| lines.get(top..lines.len() - bottom)) {
            let old = kept
                .iter()
                .filter(|it| it.0 != '+')
                .map(|it| it.1)
                .collect_vec();
            let places = files
                .iter()
                .flat_map(|&file| places(file, &old).map(move |it| (file, it)));
            let distance = |(file, lines): &(&File, Vec<Range<usize>>)| {
                let suspect = reader.suspects.iter().find(|it| it.file == file.path);
                let meant = self
                    .line
                    .filter(|_| files.len() == 1)
                    .or(suspect.map(|it| it.line));
                meant.map_or(usize::MAX, |it| it.abs_diff(file.line_of(lines[0].start)))
            };
            match &places.min_set_by_key(distance)[..] {
                [] => {}
                [(file, lines)] => return Ok(replaced(file, kept, lines)),
                _ => {
                    return Err(format!(
                        "`{}` stands in several places; give more lines around it",
                        old[0].trim()
                    ));
                }
            }
        }
        let first = lines
            .iter()
            .find(|it| it.0 == '-')
            .or(lines.iter().find(|it| it.0 == ' '));
        Err(first.map_or(
            "a hunk has no line of the source to place it by".to_owned(),
            |it| {
                format!(
                    "the lines of the hunk with `{}` are not in the source",
                    it.1.trim()
                )
            },
        ))
    }

    /// Those that it may be for.
    fn files<'p>(&self, reader: &Reader<'p>) -> Result<Vec<&'p File>, String> {
        let program = reader.program;
        let Some(written) = self.path else {
            return Ok(program.files().collect());
        };
        let path = written.replace('\\', "/");
        let path = path
            .strip_prefix(&format!("{}/", reader.root.replace('\\', "/")))
            .unwrap_or(&path);
        let bare = ["a/", "b/", "./"]
            .iter()
            .find_map(|it| path.strip_prefix(it))
            .unwrap_or(path);
        let files = match program.file(bare).or(program.file(path)) {
            Some(file) => vec![file],
            None => program
                .files()
                .filter(|it| it.path.ends_with(&format!("/{bare}")))
                .collect(),
        };
        if files.is_empty() {
            return Err(format!(
                "`{written}` is no Rust source of this workspace, and nothing else may change"
            ));
        }
        Ok(files)
    }
}

/// Wherever `file` has the lines `old`: the bytes of each.
fn places(file: &File, old: &[&str]) -> impl Iterator<Item = Vec<Range<usize>>> + use<> {
    let bare = |line: &str| line.replace(|it: char| it.is_whitespace() || it == '\u{feff}', "");
    let lines = file.text.split_inclusive('\n').scan(0, |start, line| {
        *start += line.len();
        Some((bare(line), *start - line.len()..*start))
    });
    let lines = lines.filter(|(text, _)| !text.is_empty()).collect_vec();
    let old = old.iter().map(|it| bare(it)).collect_vec();
    let runs = lines
        .windows(old.len().max(1))
        .filter(|run| run.iter().map(|it| &it.0).eq(&old));
    runs.map(|run| run.iter().map(|it| it.1.clone()).collect())
        .collect_vec()
        .into_iter()
}

/// The edits of `hunk`, whose old lines are at `places`.
fn replaced(file: &File, hunk: &[(char, &str)], places: &[Range<usize>]) -> Vec<(FileId, Edit)> {
    let first = hunk.iter().find(|it| it.0 != '+').map_or("", |it| it.1);
    let (from, to) = (indent(first), indent(&file.text[places[0].clone()]));
    let (mut places, mut end) = (places.iter().cloned(), places[0].start);
    let mut edits = Vec::new();
    for &(sign, text) in hunk {
        if sign == '+' {
            edits.push(Edit::insert(
                end,
                indented(text, from, to) + layout::newline(&file.text),
            ));
        } else if let Some(line) = places.next() {
            end = line.end;
            edits.extend((sign == '-').then(|| Edit::replace(line, "")));
        }
    }
    edits.into_iter().map(|it| (file.id, it)).collect()
}
