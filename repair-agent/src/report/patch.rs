//! Reads back the diffs that `diff` writes.

use std::iter::Peekable;

use itertools::Itertools;
use repair_syntax::source::Edit;

use super::blocks::lines;

/// What a diff does to one file.
#[derive(Debug)]
pub struct FilePatch {
    /// Relative to the workspace root.
    pub path: String,
    /// In order and without overlap.
    pub hunks: Vec<Vec<Line>>,
}

/// One line of a hunk.
#[derive(Debug)]
pub struct Line {
    /// ` `, `-` or `+`.
    pub sign: char,
    /// Its index in the old file; if it is added, that of the line that it comes before.
    pub old: usize,
    /// The same in the new file.
    pub new: usize,
    /// With its ending.
    pub text: String,
}

/// The files of `diff`, or `None` if it is malformed.
pub fn parse(diff: &str) -> Option<Vec<FilePatch>> {
    let mut rest = lines(diff).into_iter().peekable();
    let mut files = Vec::new();
    while let Some(header) = rest.next() {
        let path = path(header.strip_prefix("--- ")?)?;
        rest.next()?.strip_prefix("+++ ")?;
        let mut hunks = Vec::new();
        while let Some(header) = rest.next_if(|line| line.starts_with("@@ ")) {
            hunks.push(hunk(header, &mut rest)?);
        }
        let follows = |a: &&Line, b: &&Line| a.old + usize::from(a.sign != '+') <= b.old;
        if hunks.is_empty() || !hunks.iter().flatten().is_sorted_by(follows) {
            return None;
        }
        files.push(FilePatch { path, hunks });
    }
    Some(files)
}

impl FilePatch {
    /// The lines that it expects in the old file, by their index.
    pub fn old_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let old = self.hunks.iter().flatten().filter(|it| it.sign != '+');
        old.map(|line| (line.old, line.text.as_str()))
    }

    /// Its changes as edits of whole lines of `text`, the old file.
    pub fn edits(&self, text: &str) -> Vec<Edit> {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(ends).collect_vec();
        let offset = |line: usize| starts.get(line).copied().unwrap_or(text.len());
        let hunks = self.hunks.iter();
        let runs = hunks.flat_map(|hunk| hunk.split(|line| line.sign == ' '));
        let edit = |run: &[Line]| {
            let first = run.first()?.old;
            let (added, removed): (Vec<_>, Vec<_>) = run.iter().partition(|line| line.sign == '+');
            let range = offset(first)..offset(first + removed.len());
            let new = added.iter().map(|line| &line.text).join("");
            Some(Edit::replace(range, new))
        };
        runs.filter_map(edit).collect()
    }
}

fn hunk<'a>(header: &str, rest: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<Vec<Line>> {
    let (_, old, new) = header.split(' ').next_tuple()?;
    let (mut old, old_end) = extent(old.strip_prefix('-')?)?;
    let (mut new, new_end) = extent(new.strip_prefix('+')?)?;
    let mut lines = Vec::new();
    while old < old_end || new < new_end {
        let line = rest.next()?;
        let sign = line.chars().next().filter(|&it| " -+".contains(it))?;
        let text = match rest.next_if(|line| line.starts_with('\\')) {
            Some(_) => line[1..].strip_suffix('\n')?,
            None => &line[1..],
        };
        lines.push(Line {
            sign,
            old,
            new,
            text: text.to_owned(),
        });
        old += usize::from(sign != '+');
        new += usize::from(sign != '-');
    }
    ((old, new) == (old_end, new_end)).then_some(lines)
}

/// The indices at which one side of a hunk starts and ends.
fn extent(text: &str) -> Option<(usize, usize)> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let (start, length): (usize, usize) = (start.parse().ok()?, length.parse().ok()?);
    let start = start.checked_sub(usize::from(length > 0))?;
    Some((start, start.checked_add(length)?))
}

fn path(name: &str) -> Option<String> {
    let name = name.trim_end_matches(['\n', '\t']);
    let Some(quoted) = name.strip_prefix("\"a/") else {
        return name.strip_prefix("a/").map(str::to_owned);
    };
    let (mut path, mut rest) = (String::new(), quoted.strip_suffix('"')?);
    while let Some((plain, escape)) = rest.split_once('\\') {
        path += plain;
        if escape.starts_with(['"', '\\']) {
            path += &escape[..1];
            rest = &escape[1..];
        } else {
            path.push(u8::from_str_radix(escape.get(..3)?, 8).ok()?.into());
            rest = &escape[3..];
        }
    }
    Some(path + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    // The tests of `diff` read back each diff that they write.
    #[test]
    fn a_malformed_diff_is_refused() {
        for hunks in [
            "",
            "@@ -1,2 +1,2 @@\n-a\n+b\n",
            "@@ -1,1 +1,1 @@\n-a\n-b\n+c\n",
            "@@ -0,1 +0,1 @@\n-a\n+b\n",
            "@@ -1,1 +1,1 @@\né\n",
            "@@ -5,1 +5,1 @@\n-a\n+b\n@@ -5,1 +5,1 @@\n-a\n+b\n",
            "@@ -18446744073709551615,9 +1,1 @@\n",
        ] {
            let diff = format!("--- a/x\n+++ b/x\n{hunks}");
            assert!(parse(&diff).is_none(), "{hunks}");
        }
    }
}
