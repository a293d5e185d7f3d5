//! The wrong literal: off by one, the other truth value, or a number for which there is a constant.

use super::spot::{discounted, quoted, replacement};
use super::{Idea, Spot};
use crate::source::syntax::Code;
use crate::source::{Kind, Node};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    let mut ideas = Vec::new();
    for node in spot.all(Kind::Literal) {
        let mut offer = |text: String, prior| ideas.push(change(node, &text, prior));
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
                    (Some(value / 2), 0.02),
                ];
                let is_needless =
                    |new| new == value || (new == 0 && drop_offset(spot, node).is_some());
                for (new, prior) in nearby.into_iter().chain(far) {
                    if let Some(new) = new.filter(|&new| !is_needless(new)) {
                        offer(integer.spell(new), prior);
                    }
                }
                let constants = spot.program.constants(node.file.id);
                for constant in constants
                    .filter(|it| spot.ty(node).is_some_and(|ty| it.ty.fits(ty)))
                    .take(8)
                {
                    offer(constant.name.clone(), 0.01);
                }
                ideas.extend(drop_offset(spot, node));
            }
            _ => {}
        }
    }
    ideas
}

fn change(node: Node<'_>, text: &str, prior: f64) -> Idea {
    let context = node
        .parent()
        .filter(|it| it.kind() != Kind::Statement)
        .unwrap_or(node);
    let summary = format!(
        "use `{text}` instead of `{}` in {}",
        node.text(),
        quoted(context.text())
    );
    Idea::new(
        [Code::atom(text).replacing(node)],
        discounted(node, prior),
        summary,
    )
}

/// `x` for `x + 1`, which nobody would write as `x + 0`.
fn drop_offset(spot: &Spot<'_>, literal: Node<'_>) -> Option<Idea> {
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
        &spot.value(rest),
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
    use crate::propose::testing::{offers, results};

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
}
