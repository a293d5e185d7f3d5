//! A file without its tests and docs. This works on tokens, which is many times faster than parsing.

use itertools::Itertools;
use syn::Attribute;
use syn::parse::Parser;

use super::{items, limits, tokens};

/// A file's code without test code, comments and `#[doc]` attributes.
#[derive(Debug)]
pub struct Production<'a> {
    /// The byte order mark, if there is one.
    mark: &'a str,
    text: &'a str,
    kept: Vec<(usize, &'a str)>,
}

impl<'a> Production<'a> {
    /// That of `text`.
    pub fn of(text: &'a str) -> Self {
        let (mark, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let kept = kept(text);
        Self { mark, text, kept }
    }

    /// The whole file, with the text of `other` from the first token of code in which they differ to the last.
    pub fn with_code_of(&self, other: &Self) -> String {
        let [ours, theirs] = [self, other].map(|it| it.kept.iter().map(|it| it.1).collect_vec());
        let (head, tail) = tokens::common_ends(&ours, &theirs);
        // At the end of the code, what follows is tests.
        let between = |it: &Self| {
            let end_of = |count: usize| it.kept[..count].last().map_or(0, |(at, it)| at + it.len());
            let next = it.kept.get(it.kept.len() - tail);
            end_of(head)..next.map_or(end_of(it.kept.len()), |&(at, _)| at)
        };
        let (own, new) = (between(self), &other.text[between(other)]);
        [
            self.mark,
            &self.text[..own.start],
            new,
            &self.text[own.end..],
        ]
        .concat()
    }

    /// Its tokens, without those that depend on layout.
    pub fn tokens(&self) -> Vec<&'a str> {
        tokens::without_optional_commas(self.kept.iter().map(|&(_, token)| token)).collect()
    }

    /// The tokens that are left out: those of its tests, and of its `#[doc]` attributes.
    pub fn rest(&self) -> Vec<&'a str> {
        let rest = tokens::spanned(self.text).filter(|it| self.kept.binary_search(it).is_err());
        tokens::without_optional_commas(rest.map(|(_, token)| token)).collect()
    }

    /// The file with blanks for all else, so that the code stays on its lines.
    pub fn text(&self) -> String {
        let blank = |byte| if byte == b'\n' { byte } else { b' ' };
        let mut blanked = self.text.bytes().map(blank).collect_vec();
        for &(at, token) in &self.kept {
            blanked[at..at + token.len()].copy_from_slice(token.as_bytes());
        }
        String::from_utf8(blanked).expect("tokens begin and end at characters")
    }
}

fn kept(text: &str) -> Vec<(usize, &str)> {
    let all = tokens::spanned(text).collect_vec();
    let (mut kept, mut position, mut attributes_from) = (Vec::new(), 0, None);
    while let Some(&token) = all.get(position) {
        let is_inner = all.get(position + 1).is_some_and(|it| it.1 == "!");
        let open = position + 1 + usize::from(is_inner);
        if token.1 != "#" || all.get(open).is_none_or(|it| it.1 != "[") {
            kept.push(token);
            (position, attributes_from) = (position + 1, None);
            continue;
        }
        let end = end_of(&all, open, "]");
        let inside = &text[all[open].0..all[end - 1].0 + all[end - 1].1.len()];
        let is_test =
            (inside.contains("test") || inside.contains("bench") || inside.contains("quickcheck"))
                && limits::check(inside).is_ok()
                && Attribute::parse_outer
                    .parse_str(&format!("#{inside}"))
                    .is_ok_and(|it| items::mark_test_code(&it));
        let first = *attributes_from.get_or_insert(kept.len());
        if is_test && is_inner {
            return Vec::new();
        } else if is_test {
            kept.truncate(first);
            (position, attributes_from) = (end_of(&all, end, "}"), None);
            continue;
        } else if all.get(open + 1).is_none_or(|it| it.1 != "doc") {
            kept.extend(&all[position..end]);
        }
        position = end;
    }
    kept
}

/// The position behind what starts at `start` and ends with a `;` or with `closer`, or with the group around it.
fn end_of(tokens: &[(usize, &str)], start: usize, closer: &str) -> usize {
    let mut depth = 0_usize;
    for (position, &(_, token)) in tokens.iter().enumerate().skip(start) {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth == 0 => return position,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth == 0 && (token == closer || token == ";") {
            let has_semicolon =
                token == "}" && tokens.get(position + 1).is_some_and(|it| it.1 == ";");
            return position + 1 + usize::from(has_semicolon);
        }
    }
    tokens.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::expr;

    #[test]
    fn tests_and_docs_go_and_lines_stay() {
        let text = "\u{feff}//! é\n#![doc = \"x\"]\n#[cfg(test)] use a::{b, c};\n#[inline] #[test] #[ignore] fn t() { if a { [1; 2]; } }\n\
                    #[cfg(not(test))]\nfn f() { g(\"#[test] }\") }\n#[cfg(all(test, unix))] mod tests { fn u() {} }\n";
        let kept = Production::of(text).text();
        assert_eq!(
            expr::one_line(&kept),
            "#[cfg(not(test))] fn f() { g(\"#[test] }\") }"
        );
        assert!(kept.lines().nth(5).unwrap().starts_with("fn f()"));
        let helpers = Production::of("#![cfg(test)]\nfn helper() {}");
        assert!(helpers.tokens().is_empty());
    }
}
