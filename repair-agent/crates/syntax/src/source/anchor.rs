//! Finds the code that an edit is about again, in a later version of its file.
//!
//! An edit's *own code* is the tokens on its lines. Where those stand more than once, the tokens around them tell which.

use std::ops::Range;

use itertools::Itertools;

use super::{Edit, apply, layout, tokens};

/// A text and its tokens, without those that a formatter or an editor may add or drop.
struct Version<'a> {
    text: &'a str,
    starts: Vec<usize>,
    tokens: Vec<&'a str>,
}

/// `edits`, which are for the text `before`, as edits of `current`. `None` if their own code has changed.
pub fn carry(before: &str, current: &str, edits: &[Edit]) -> Option<Vec<Edit>> {
    if before == current {
        return Some(edits.to_vec());
    }
    let (old, new) = (Version::of(before), Version::of(current));
    let carry = |edit: &Edit| {
        let own = old.own(&edit.range);
        let first = old.find(&own, &new, |_| true)?;
        let offset = |at| old.offset_in(&new, at, &own, first);
        let start = offset(edit.range.start)?;
        let range = start..if edit.range.is_empty() {
            start
        } else {
            offset(edit.range.end)?
        };
        // A comment that is new there must not be lost.
        let letters = |text: &str| text.replace(|it: char| it.is_whitespace() || it == ',', "");
        (letters(current.get(range.clone())?) == letters(&before[edit.range.clone()])).then(|| {
            let (from, to) = (old.indent(edit.range.start), new.indent(start));
            let lines = edit.text.split('\n').enumerate().map(|(number, line)| {
                let line = line.trim_end_matches('\r');
                match line.strip_prefix(from) {
                    Some(code)
                        if !line.is_empty() && (number > 0 || new.line_start(start) == start) =>
                    {
                        [to, code].concat()
                    }
                    _ => line.to_owned(),
                }
            });
            Edit::replace(range, lines.format(layout::newline(current)).to_string())
        })
    };
    let carried: Vec<_> = edits.iter().map(carry).collect::<Option<_>>()?;
    carried
        .is_sorted_by(|a, b| a.range.end <= b.range.start)
        .then_some(carried)
}

/// Whether `current` has the code that `edits` make of `before`.
pub fn are_made(before: &str, current: &str, edits: &[Edit]) -> bool {
    let patched = apply(before, edits);
    let [old, made, new] = [before, &patched, current].map(Version::of);
    let (mut added, mut removed) = (0, 0);
    let is_made = |edit: &Edit| {
        let start = edit.range.start + added - removed;
        (added, removed) = (added + edit.text.len(), removed + edit.range.len());
        let own = made.own(&(start..start + edit.text.len()));
        let is_new = |run: &[&str]| old.places(run).next().is_none();
        // While the old code still stands, new code like the edit's is someone else's.
        let was = old.own(&edit.range);
        let stays = old.find(&was, &new, |_| true);
        let is_its_own = |at| stays.is_none_or(|it| it < at + own.len() && at < it + was.len());
        tokens::same(&before[edit.range.clone()], &edit.text)
            || made.find(&own, &new, is_new).is_some_and(is_its_own)
    };
    patched == current || (made.tokens != old.tokens && edits.iter().all(is_made))
}

impl<'a> Version<'a> {
    fn of(text: &'a str) -> Self {
        let all = tokens::spanned(text).collect_vec();
        let is_optional = |at: usize| {
            let is_last = all
                .get(at + 1)
                .is_some_and(|it| [")", "]", "}", ">"].contains(&it.1));
            all[at].1 == "\u{feff}"
                || (all[at].1 == "," && (is_last || all[..at].last().is_some_and(|it| it.1 == "}")))
        };
        let (starts, tokens) = (0..all.len())
            .filter(|&at| !is_optional(at))
            .map(|at| all[at])
            .unzip();
        Self {
            text,
            starts,
            tokens,
        }
    }

    /// The positions of the own code of an edit at `range`. What is put between two lines belongs to both.
    fn own(&self, range: &Range<usize>) -> Range<usize> {
        let before = |offset| self.starts.partition_point(|&start| start < offset);
        let start = self.line_start(range.start);
        let is_between = range.is_empty() && self.text[start..range.start].trim().is_empty();
        let ends_line = !range.is_empty() && self.line_start(range.end) == range.end;
        let end = if ends_line {
            range.end
        } else {
            self.line_end(range.end)
        };
        let own = before(start)..before(end);
        if is_between || own.is_empty() {
            own.start.saturating_sub(1)..own.end.max(own.start + 1).min(self.tokens.len())
        } else {
            own
        }
    }

    fn places(&self, run: &[&str]) -> impl Iterator<Item = usize> {
        self.tokens
            .windows(run.len().max(1))
            .positions(move |it| it == run)
    }

    /// Where the tokens `own` begin in `other`, by the shortest run around them that `is_telling` and stands once in each.
    fn find(
        &self,
        own: &Range<usize>,
        other: &Self,
        is_telling: impl Fn(&[&str]) -> bool,
    ) -> Option<usize> {
        let widths = [0].into_iter().chain((0..12).map(|power| 1 << power));
        let mut margins = widths.flat_map(|it| [(it, 0), (0, it), (it, it)]).dedup();
        margins.find_map(|(left, right)| {
            let start = own.start.saturating_sub(left);
            let run = &self.tokens[start..(own.end + right).min(self.tokens.len())];
            self.places(run)
                .exactly_one()
                .ok()
                .filter(|_| is_telling(run))?;
            Some(other.places(run).exactly_one().ok()? + own.start - start)
        })
    }

    /// What `offset` is in `other`, where the tokens `own` begin at the position `first`.
    fn offset_in(
        &self,
        other: &Self,
        offset: usize,
        own: &Range<usize>,
        first: usize,
    ) -> Option<usize> {
        let next = self.starts.partition_point(|&start| start < offset);
        let pair = |at: usize| {
            own.contains(&at)
                .then(|| (self.span(at), other.span(at - own.start + first)))
        };
        let (left, right) = (next.checked_sub(1).and_then(pair), pair(next));
        Some(match (left, right) {
            (Some((ours, theirs)), _) if offset <= ours.end => theirs.start + offset - ours.start,
            (_, Some((ours, theirs))) if offset == ours.start => theirs.start,
            (Some((a, b)), Some((c, d)))
                if self.text[a.end..c.start] == other.text[b.end..d.start] =>
            {
                b.end + offset - a.end
            }
            (_, Some((_, theirs))) => {
                let start = other.line_start(theirs.start);
                if other.text[start..theirs.start].trim().is_empty() {
                    start
                } else {
                    theirs.start
                }
            }
            (Some((_, theirs)), None) => {
                let end = other.line_end(theirs.end);
                let is_last = (other.starts.get(first + own.len())).is_none_or(|&next| next >= end);
                if is_last { end } else { theirs.end }
            }
            (None, None) => return None,
        })
    }

    fn span(&self, position: usize) -> Range<usize> {
        self.starts[position]..self.starts[position] + self.tokens[position].len()
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..]
            .find('\n')
            .map_or(self.text.len(), |at| offset + at + 1)
    }

    /// That of the line at `offset`.
    fn indent(&self, offset: usize) -> &'a str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str =
        "fn a() {\n    go(n < 1, 2);\n}\n\nfn b() {\n    go(n < 1, 2);\n    end();\n}\n";

    /// What becomes of `current` by an edit that puts `new` for the last `old`, and whether that is then seen.
    fn carried(old: &str, new: &str, current: &str) -> Option<String> {
        let at = BEFORE.rfind(old).unwrap();
        let edits = [match new.strip_suffix(old) {
            Some(inserted) => Edit::insert(at, inserted),
            None => Edit::replace(at..at + old.len(), new),
        }];
        assert!(!are_made(BEFORE, current, &edits));
        let result = apply(current, &carry(BEFORE, current, &edits)?);
        assert!(are_made(BEFORE, &result, &edits), "{result}");
        Some(result)
    }

    #[test]
    fn an_edit_follows_its_code() {
        let moved = "\u{feff}// é\r\nfn b() {\r\n\tgo(\r\n\t\tn<1,\r\n\t\t2,\r\n\t);\r\n\tend(); // last\r\n}\r\nfn a() { go(n < 1, 2); }";
        for (old, new, expected) in [
            ("<", "<=", moved.replace("n<1", "n<=1")),
            ("2", "3", moved.replace("2,", "3,")),
            (
                "    end();",
                "    if x {\n        y();\n    }\n    end();",
                moved.replace("\tend", "\tif x {\r\n\t    y();\r\n\t}\r\n\tend"),
            ),
            (
                "    go(n < 1, 2);\n",
                "",
                moved.replace("\tgo(\r\n\t\tn<1,\r\n\t\t2,\r\n\t);\r\n", ""),
            ),
        ] {
            assert_eq!(carried(old, new, moved), Some(expected), "{old}");
        }
    }

    #[test]
    fn it_is_refused_where_its_own_code_has_changed_and_never_lands_on_a_twin() {
        let changed = |old, new| BEFORE.replace(old, new);
        assert!(
            carried(
                "<",
                "<=",
                &changed("fn a() {\n    go(n", "fn a() {\n    go(m")
            )
            .is_some()
        );
        assert!(carried("<", "<=", &changed("end()", "stop()")).is_some());
        assert_eq!(
            carried("<", "<=", &changed("2);\n    end", "4);\n    end")),
            None
        );
        assert_eq!(carried("<", "<=", "fn a() {\n    go(n < 1, 2);\n}\n"), None);
        assert_eq!(
            carried("    end();\n", "", &changed("end();", "end(); // keep")),
            None
        );
    }
}
