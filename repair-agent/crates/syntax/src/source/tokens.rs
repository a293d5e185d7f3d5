//! Code as tokens, so that white space, comments and trailing commas make no difference.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use rustc_lexer::TokenKind;

use super::Node;

/// Stands for a child among the tokens of a node.
const CHILD: &str = "";

/// The tokens of `text`, each with its offset. An operator comes as its single characters.
pub fn spanned(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    rustc_lexer::tokenize(text).filter_map(move |token| {
        let start = end;
        end += token.len;
        let is_blank = matches!(
            token.kind,
            TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment { .. }
        );
        (!is_blank).then(|| (start, &text[start..end]))
    })
}

/// The tokens of `text`, without the commas that a formatter may add or drop.
pub fn of(text: &str) -> impl Iterator<Item = &str> {
    without_optional_commas(spanned(text).map(|(_, token)| token))
}

/// Whether both texts are the same code.
pub fn same(one: &str, other: &str) -> bool {
    let letters = |text| str::bytes(text).filter(|&byte| byte.is_ascii_graphic() && byte != b',');
    let has_comment = |text: &str| text.contains("//") || text.contains("/*");
    // Bytes tell most texts apart many times faster than tokens do.
    let may_be = || letters(one).eq(letters(other)) || has_comment(one) || has_comment(other);
    one == other || may_be() && of(one).eq(of(other))
}

/// Equal for the same code, and hardly ever for any other.
pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    of(text).for_each(|token| token.hash(&mut hasher));
    hasher.finish()
}

/// The tokens of `node` that lie in none of its children, with an empty one in place of each child.
pub fn own(node: Node<'_>) -> Vec<&str> {
    let (text, mut done, mut tokens) = (&*node.file.text, node.range().start, Vec::new());
    let between =
        |start: usize, end: usize| spanned(&text[start..end.max(start)]).map(|(_, token)| token);
    for child in node.children() {
        tokens.extend(between(done, child.range().start).chain([CHILD]));
        done = done.max(child.range().end);
    }
    tokens.extend(between(done, node.range().end));
    without_optional_commas(tokens.into_iter()).collect()
}

/// The share of their tokens that both texts have, from 0 to 1.
pub fn likeness(one: &str, other: &str) -> f64 {
    let (ours, theirs) = (of(one).counts(), of(other).counts());
    let shared = |(token, &count): (_, &usize)| count.min(theirs.get(token).copied().unwrap_or(0));
    let common: usize = ours.iter().map(shared).sum();
    let total: usize = ours.values().chain(theirs.values()).sum();
    2.0 * common as f64 / total.max(1) as f64
}

/// How many items both have alike at their start, and how many of the rest at their end.
pub fn common_ends<T: PartialEq>(ours: &[T], theirs: &[T]) -> (usize, usize) {
    let head = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
    let backwards = ours[head..].iter().rev().zip(theirs[head..].iter().rev());
    (head, backwards.take_while(|(a, b)| a == b).count())
}

/// Those of `ours` that are left when each of `theirs` has cancelled its like.
pub fn surplus<'a>(ours: &[&'a str], theirs: &[&'a str]) -> Vec<&'a str> {
    let mut left = theirs.iter().copied().counts();
    let is_surplus = |token: &&'a str| {
        let like = left.get_mut(token).filter(|count| **count > 0);
        like.map(|count| *count -= 1).is_none()
    };
    ours.iter().copied().filter(is_surplus).collect()
}

pub(super) fn without_optional_commas<'a>(
    tokens: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    let (mut tokens, mut previous) = (tokens.peekable(), "");
    std::iter::from_fn(move || {
        loop {
            let token = tokens.next()?;
            let closes = tokens
                .peek()
                .is_none_or(|&next| matches!(next, ")" | "]" | "}" | ">" | "{"));
            if std::mem::replace(&mut previous, token) != "}" && !closes || token != "," {
                return Some(token);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Program;

    #[test]
    fn layout_is_no_difference_and_all_else_is() {
        let broken = "f(\r\n    a, // why\r\n    /* é */ b,\r\n)";
        assert!(same("f(a, b)", broken));
        let arms = "match a { 1 => {}, _ => b }";
        assert!(same(arms, "match a { 1 => {} _ => b, }"));
        assert!(!same("f(a, -b)", "f(a - b)"));
        assert!(!same("\"a // b\"", "\"a //  b\""));
    }

    #[test]
    fn a_node_owns_what_its_children_leave() {
        let program = Program::of("fn f() { let mut a = &mut b.c::<u8>(d,); }");
        assert_eq!(own(program.find("b.c::<u8>(d,)")).concat(), ".c::<u8>()");
        assert_eq!(own(program.find("&mut b")), ["&", "mut", CHILD]);
    }
}
