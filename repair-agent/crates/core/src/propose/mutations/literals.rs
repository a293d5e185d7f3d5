//! The wrong literal: off by one, the other truth value, or a number for which there is a constant.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::propose::context::{discounted, quoted, replacement};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    // The ends of a range in a pattern are literals too.
    for node in ctx
        .program
        .own_nodes(ctx.site)
        .filter(|it| it.kind() == Kind::Literal)
    {
        proposals.extend(expected(ctx, node).map(|it| change(node, it, 0.1)));
        proposals.extend(variables(ctx, node));
        let mut offer = |text: String, prior| proposals.push(change(node, &text, prior));
        match (node.text(), Integer::read(node.text())) {
            ("true", _) => offer("false".to_owned(), 0.1),
            ("false", _) => offer("true".to_owned(), 0.1),
            (_, Some(integer)) => {
                let value = integer.value;
                let nearby = [(value.checked_add(1), 0.1), (value.checked_sub(1), 0.1)];
                let far = [
                    (Some(0), 0.02),
                    (Some(1), 0.02),
                    (value.checked_mul(2), 0.02),
                    // A mask that is one bit short.
                    (
                        value
                            .checked_mul(2)
                            .map(|it| it + 1)
                            .filter(|it| it.leading_zeros() + it.trailing_ones() == 128),
                        0.03,
                    ),
                    (Some(value / 2), 0.02),
                ];
                let is_needless =
                    |new| new == value || (new == 0 && drop_offset(ctx, node).is_some());
                for (new, prior) in nearby.into_iter().chain(far) {
                    if let Some(new) = new.filter(|&new| !is_needless(new)) {
                        offer(integer.spell(new), prior);
                    }
                }
                let constants = ctx.program.constants(node.file.id);
                for constant in constants
                    .filter(|it| ctx.ty(node).is_some_and(|ty| it.ty.fits(ty)))
                    .take(8)
                {
                    offer(constant.name.clone(), 0.01);
                }
                proposals.extend(drop_offset(ctx, node));
            }
            (text, None) => {
                // As in `'0'..='8'`.
                let value = expr::scalar(text)
                    .and_then(|(_, it)| u8::try_from(it).ok())
                    .filter(u8::is_ascii_alphanumeric);
                for near in value
                    .into_iter()
                    .flat_map(|it| [it - 1, it + 1])
                    .filter(u8::is_ascii_alphanumeric)
                {
                    offer(
                        format!(
                            "{}{:?}",
                            if text.starts_with('b') { "b" } else { "" },
                            char::from(near)
                        ),
                        0.05,
                    );
                }
            }
        }
    }
    proposals
}

/// What the failing assertion wanted, where it got just this literal.
fn expected<'a>(ctx: &SiteContext<'a>, literal: Node<'_>) -> Option<&'a str> {
    let side = |name| {
        ctx.symptom?
            .message
            .lines()
            .find_map(|it| it.trim_start().strip_prefix(name))
    };
    let (left, right) = (side("left: ")?, side("right: ")?);
    let other = [(left, right), (right, left)]
        .into_iter()
        .find(|(it, _)| *it == literal.text())?
        .1;
    // Any sum starts at 0, and to start it at the wanted result would only pass the test.
    let is_neutral = matches!(literal.text(), "0" | "1" | "0.0" | "1.0" | "\"\"");
    (!is_neutral && syn::parse_str::<syn::Lit>(other).is_ok()).then_some(other)
}

/// A number that stands for what varies: the width of a character, or a variable that is often 0 or 1.
fn variables(ctx: &SiteContext<'_>, literal: Node<'_>) -> Vec<Proposal> {
    if !matches!(literal.text(), "0" | "1") || !expr::is_expression(literal) {
        return Vec::new();
    }
    let is_step = literal.text() == "1"
        && literal
            .parent()
            .is_some_and(|it| matches!(it.label(), "+" | "-" | "+=" | "-="));
    let characters = ctx.terms.iter().filter(|it| is_step && it.ty.is("char"));
    let widths = characters.map(|it| (it.code.dot("len_utf8()"), 0.25));
    let beside = literal
        .parent()
        .into_iter()
        .flat_map(Node::children)
        .filter(|&it| it != literal)
        .find_map(|it| {
            ctx.ty(it
                .child(0)
                .filter(|_| it.kind() == Kind::Pattern)
                .unwrap_or(it))
        });
    let numbers = ctx.terms.iter().filter(|it| {
        it.depth < 2
            && it.ty.is_integer()
            && beside.is_none_or(|ty| !ty.is_integer() || *ty == it.ty)
    });
    let numbers: Vec<_> = numbers.collect();
    let numbers = numbers
        .iter()
        .map(|it| (it.code.clone(), 0.08 / (2 + numbers.len()) as f64));
    widths
        .chain(numbers)
        .map(|(code, prior)| replacement(literal, &code, prior))
        .collect()
}

fn change(node: Node<'_>, text: &str, prior: f64) -> Proposal {
    let context = node
        .parent()
        .filter(|it| it.kind() != Kind::Statement)
        .unwrap_or(node);
    let summary = format!(
        "use `{text}` instead of `{}` in {}",
        node.text(),
        quoted(context.text())
    );
    Proposal::new(
        [Code::atom(text).replacing(node)],
        discounted(node, prior),
        summary,
    )
}

/// `x` for `x + 1`, which nobody would write as `x + 0`.
fn drop_offset(ctx: &SiteContext<'_>, literal: Node<'_>) -> Option<Proposal> {
    let sum = literal
        .parent()
        .filter(|it| it.kind() == Kind::Binary && matches!(it.label(), "+" | "-"))?;
    let (left, right) = sum.operands()?;
    let rest = if right == literal {
        left
    } else {
        (sum.label() == "+").then_some(right)?
    };
    Some(replacement(
        sum,
        &ctx.value(rest),
        if literal.text() == "1" { 0.15 } else { 0.03 },
    ))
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

    /// `value` in the same base, with the same suffix.
    fn spell(&self, value: u128) -> String {
        let digits = self
            .text
            .trim_end_matches(&self.suffix)
            .trim_end_matches('_');
        let (suffix, width) = (
            &self.text[digits.len()..],
            digits.replace('_', "").len().saturating_sub(2),
        );
        match digits.get(..2) {
            Some("0x") if digits.contains(char::is_uppercase) => {
                format!("0x{value:0width$X}{suffix}")
            }
            Some("0x") => format!("0x{value:0width$x}{suffix}"),
            Some("0b") => format!("0b{value:0width$b}{suffix}"),
            Some("0o") => format!("0o{value:0width$o}{suffix}"),
            _ => format!("{value}{suffix}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results, results_after_panic};

    #[test]
    fn a_new_number_is_written_like_the_old() {
        assert!(offers(
            &results(propose, "fn f() { g(0x0F_u8); }", "g("),
            "g(0x10_u8)"
        ));
    }

    #[test]
    fn an_offset_is_dropped_and_not_set_to_zero() {
        let found = results(propose, "fn f() { g(n - 1); }", "g(");
        assert!(found[0].contains("g(n)") && !offers(&found, "n - 0"));
    }

    #[test]
    fn a_step_may_be_the_width_of_a_character() {
        let found = results(propose, "fn f(at: usize, c: char) { g(at + 1); }", "g(");
        assert!(found[0].contains("g(at + c.len_utf8())"), "{found:#?}");
    }

    #[test]
    fn the_end_of_a_pattern_may_be_off_by_one() {
        assert!(offers(
            &results(
                propose,
                "fn f(n: u8) { match n { 1..=11 => a(), _ => b() } }",
                "match"
            ),
            "1..=12"
        ));
        assert!(offers(
            &results(
                propose,
                "fn f(c: u8) { match c { b'0'..=b'8' => a(), _ => b() } }",
                "match"
            ),
            "b'0'..=b'9'"
        ));
    }

    #[test]
    fn a_literal_that_an_assertion_got_becomes_what_it_wanted() {
        let message = "assertion `left == right` failed\n  left: \"Tues\"\n right: \"Tue\"";
        let found = results_after_panic(
            propose,
            "fn f() { g(\"Mon\", \"Tues\"); }",
            "g(",
            "g(",
            message,
        );
        assert_eq!(found, ["fn f() { g(\"Mon\", \"Tue\"); }"]);
    }
}
