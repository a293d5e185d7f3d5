//! The wrong literal: off by one or by a digit, or the other truth value.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::propose::writing::{replacement, rewrite, substitution};
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    // The ends of a range in a pattern are literals too.
    let own = ctx.own_nodes();
    for node in own.filter(|it| it.kind() == Kind::Literal) {
        let mut offer = |text: &str, prior| proposals.push(change(node, text, prior));
        match (node.text(), Integer::read(node.text())) {
            ("true", _) => offer("false", 0.1),
            ("false", _) => offer("true", 0.1),
            (_, Some(integer)) => {
                let without_offset = drop_offset(ctx, node);
                for (new, prior) in integer.alternatives() {
                    if new != integer.value && (new != 0 || without_offset.is_none()) {
                        offer(&integer.spell(new), prior);
                    }
                }
                proposals.extend(without_offset);
            }
            (text, None) => {
                // As in `'0'..='8'`.
                let prefix = if text.starts_with('b') { "b" } else { "" };
                let neighbours = alphanumeric(text)
                    .into_iter()
                    .flat_map(|it| [it - 1, it + 1]);
                for near in neighbours.filter(u8::is_ascii_alphanumeric) {
                    offer(&format!("{prefix}{:?}", char::from(near)), 0.05);
                }
            }
        }
    }
    proposals
}

/// The value of `literal`, if that is an ASCII letter or digit.
pub(super) fn alphanumeric(literal: &str) -> Option<u8> {
    let (_, value) = expr::scalar(literal)?;
    u8::try_from(value).ok().filter(u8::is_ascii_alphanumeric)
}

fn change(node: Node<'_>, text: &str, prior: f64) -> Proposal {
    let context = node.parent().filter(|it| it.kind() != Kind::Statement);
    let summary = substitution(text, node.text(), context.unwrap_or(node));
    rewrite(node, &Code::atom(text), prior, summary)
}

/// `x` for `x + 1`, which nobody would write as `x + 0`.
fn drop_offset(ctx: &SiteContext<'_>, literal: Node<'_>) -> Option<Proposal> {
    let sum = literal.parent()?;
    let rest = match nodes::binary(sum)? {
        (left, "+" | "-", right) if right == literal => left,
        (_, "+", right) => right,
        _ => return None,
    };
    let prior = if literal.text() == "1" { 0.15 } else { 0.03 };
    Some(replacement(sum, &ctx.value(rest), prior))
}

/// An integer literal, and the way that it is written.
struct Integer<'a> {
    value: u128,
    text: &'a str,
    suffix: String,
}

impl<'a> Integer<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let literal = syn::parse_str::<syn::LitInt>(text).ok()?;
        Some(Self {
            value: literal.base10_parse().ok()?,
            text,
            suffix: literal.suffix().to_owned(),
        })
    }

    /// The values that may have been meant, each with its prior.
    fn alternatives(&self) -> impl Iterator<Item = (u128, f64)> {
        let doubled = self.value.checked_mul(2);
        let is_mask = |bits: &u128| bits.leading_zeros() + bits.trailing_ones() == 128;
        let all = [
            (self.value.checked_add(1), 0.1),
            (self.value.checked_sub(1), 0.1),
            (Some(0), 0.02),
            (Some(1), 0.02),
            (doubled, 0.02),
            // A mask that is one bit short.
            (doubled.map(|it| it + 1).filter(is_mask), 0.03),
            (Some(self.value / 2), 0.02),
            // A zero too few, or too many.
            (self.value.checked_mul(10).filter(|it| it % 1000 == 0), 0.04),
            (
                Some(self.value / 10).filter(|_| self.value.is_multiple_of(1000)),
                0.04,
            ),
        ];
        // Two digits that have changed places.
        let digits = self.value.to_string().into_bytes();
        let swapped =
            (1..digits.len().min(4)).filter(|_| self.value > 99 && !self.text.starts_with('0'));
        let swapped = swapped.map(move |at| {
            let mut digits = digits.clone();
            digits.swap(at - 1, at);
            (String::from_utf8_lossy(&digits).parse().ok(), 0.02)
        });
        all.into_iter()
            .chain(swapped)
            .filter_map(|(value, prior)| Some((value?, prior)))
    }

    /// `value` in the same base, with the same suffix.
    fn spell(&self, value: u128) -> String {
        let number = self.text.trim_end_matches(&self.suffix);
        let digits = number.trim_end_matches('_');
        let suffix = &self.text[digits.len()..];
        let width = digits.replace('_', "").len().saturating_sub(2);
        match digits.get(..2) {
            Some("0x") if digits.contains(char::is_uppercase) => {
                format!("0x{value:0width$X}{suffix}")
            }
            Some("0x") => format!("0x{value:0width$x}{suffix}"),
            Some("0b") => format!("0b{value:0width$b}{suffix}"),
            Some("0o") => format!("0o{value:0width$o}{suffix}"),
            _ => grouped(&value.to_string(), digits.contains('_')) + suffix,
        }
    }
}

/// `digits` in groups of three, if the literal `has_groups`.
pub(crate) fn grouped(digits: &str, has_groups: bool) -> String {
    let groups = digits
        .as_bytes()
        .rchunks(if has_groups { 3 } else { usize::MAX });
    groups.rev().map(String::from_utf8_lossy).join("_")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, offers, results};

    #[test]
    fn a_new_number_is_written_like_the_old() {
        let found = results(propose, "fn f() { g(0x0F_u8); }", "g(");
        assert_offers(&found, "g(0x10_u8)");
    }

    #[test]
    fn an_offset_is_dropped_and_not_set_to_zero() {
        let found = results(propose, "fn f() { g(n - 1); }", "g(");
        assert!(found[0].contains("g(n)") && !offers(&found, "n - 0"));
    }

    #[test]
    fn the_end_of_a_pattern_may_be_off_by_one() {
        for (before, after) in [("1..=11", "1..=12"), ("b'0'..=b'8'", "b'0'..=b'9'")] {
            let text = format!("fn f(n: u8) {{ match n {{ {before} => a(), _ => b() }} }}");
            assert_offers(&results(propose, &text, "match"), after);
        }
    }
}
