//! The wrong shape of an expression: a part too many, operands in the wrong order, the wrong grouping.

use itertools::{Itertools, chain};
use repair_syntax::source::expr::{self, Code, Precedence};
use repair_syntax::source::{Kind, Node};

use crate::propose::writing::{discounted, quoted, replacement, rewrite};
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.all(Kind::Binary).filter(|&it| !expr::binds(it)) {
        let Some((left, operator, right)) = nodes::binary(node) else {
            continue;
        };
        if matches!(operator, "&&" | "||") {
            for (kept, dropped) in [(left, right), (right, left)] {
                let summary = format!("drop the test {}", quoted(dropped.text()));
                proposals.push(rewrite(node, &Code::of(kept), 0.04, summary));
            }
        } else if !expr::is_comparison(operator) {
            for operand in operands(node) {
                proposals.push(replacement(node, &ctx.value(operand), 0.025));
            }
        }
        let has_literal = left.kind() == Kind::Literal || right.kind() == Kind::Literal;
        if matches!(operator, "-" | "/" | "%" | "<<" | ">>") && !has_literal {
            let reversed = Code::of(right).binary(operator, &Code::of(left));
            proposals.push(replacement(node, &reversed, 0.04));
        }
        for code in regrouped(node, left, right) {
            proposals.push(replacement(node, &code, 0.06));
        }
    }
    proposals.extend(ctx.expressions().flat_map(|node| reordered(ctx, node)));
    proposals
}

/// What is left of the arithmetic in `node` if all of it but one operand goes.
fn operands(node: Node<'_>) -> Vec<Node<'_>> {
    let node = expr::unparenthesised(node);
    match node.kind() {
        Kind::Binary => node.children().flat_map(operands).collect(),
        Kind::Literal => Vec::new(),
        _ => vec![node],
    }
}

/// `a ∘ (b • c)` for `(a ∘ b) • c`, and the reverse, where that means something else.
fn regrouped(node: Node<'_>, left: Node<'_>, right: Node<'_>) -> Vec<Code> {
    let outer = node.label();
    let is_logic = |operator: &str| Precedence::of(operator) <= Precedence::of("&&");
    let differs = |first: &str, second: &str| {
        let associates = matches!((first, second), ("+", "+" | "-"))
            || (first == second && !matches!(first, "-" | "/" | "%"));
        !associates
            && is_logic(first) == is_logic(second)
            && !expr::is_comparison(first)
            && !expr::is_comparison(second)
    };
    let split = |side| {
        let (a, inner, b) = nodes::binary(expr::unparenthesised(side))?;
        Some((Code::of(a), inner, Code::of(b)))
    };
    let from_left = split(left)
        .filter(|(_, inner, _)| differs(inner, outer))
        .map(|(a, inner, b)| a.binary(inner, &b.binary(outer, &Code::of(right))));
    let from_right = split(right)
        .filter(|(_, inner, _)| differs(outer, inner))
        .map(|(b, inner, c)| Code::of(left).binary(outer, &b).binary(inner, &c));
    let negated = left
        .child(0)
        .filter(|_| left.label() == "!" && is_logic(outer));
    let under_negation =
        negated.map(|it| Code::of(it).binary(outer, &Code::of(right)).prefixed("!"));
    // Integers lose their remainder if they are divided first.
    let divided_last = split(left)
        .filter(|(_, inner, _)| (*inner, outer) == ("/", "*"))
        .map(|(a, _, b)| a.binary("*", &Code::of(right)).binary("/", &b));
    chain!(from_left, from_right, under_negation, divided_last).collect()
}

/// Two arguments, elements or fields of one type, each in the other's place.
fn reordered(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    let parts: Vec<_> = match node.kind() {
        Kind::Call => node.children().skip(1).collect(),
        Kind::MethodCall if matches!(node.label(), "min" | "max" | "eq" | "swap") => Vec::new(),
        Kind::MethodCall | Kind::Tuple => node.children().collect(),
        Kind::Macro => {
            let is_format = |it: &Node<'_>| it.kind() == Kind::Literal && it.text().contains('{');
            node.children()
                .skip_while(|it| !is_format(it))
                .skip(1)
                .collect()
        }
        Kind::Struct => node.children().filter_map(|it| it.child(0)).collect(),
        _ => Vec::new(),
    };
    // In `a.cmp(&b)` it is the names that change places, and not the `&`.
    let parts = parts.into_iter().map(|part| match part.kind() {
        Kind::Reference => part.child(0).unwrap_or(part),
        _ => part,
    });
    let prior = match node.kind() {
        Kind::Struct => 0.02,
        _ => 0.1,
    };
    let swap = |[a, b]: [Node<'_>; 2]| {
        // A format takes any two.
        let fits = a.text() != b.text()
            && (node.kind() == Kind::Macro || ctx.ty(a)?.peeled().fits(&ctx.ty(b)?.peeled()));
        let edits = [Code::of(b).replacing(a), Code::of(a).replacing(b)];
        let summary = || format!("swap {} and {}", quoted(a.text()), quoted(b.text()));
        fits.then(|| Proposal::new(edits, discounted(node, prior), summary()))
    };
    parts.array_combinations().filter_map(swap).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, offers, results};

    #[test]
    fn parts_are_dropped_swapped_and_regrouped() {
        for (before, after) in [
            ("a + b * 2", "(a + b) * 2"),
            ("a - b + 2", "a - (b + 2)"),
            ("(a / 8 + 1) * 6", "a"),
            ("a - b", "b - a"),
            ("a / 2 * b", "a * b / 2"),
            ("a > 0 && b > 0 || c", "a > 0 && (b > 0 || c)"),
            ("c && a < b", "a < b"),
            ("span(a, c, b)", "span(b, c, a)"),
            ("!c || a < b", "!(c || a < b)"),
            (r#"format!("{}{}", a, c)"#, r#"format!("{}{}", c, a)"#),
            ("a.cmp(&b)", "b.cmp(&a)"),
        ] {
            let text = format!("fn f(a: u8, b: u8, c: bool) {{ let _ = {before}; }}");
            assert_offers(&results(propose, &text, before), &format!("= {after};"));
        }
    }

    #[test]
    fn what_means_the_same_is_not_offered() {
        let text = "fn f(a: u8, b: u8) { let _ = a + b + 2; }";
        assert!(!offers(&results(propose, text, "a + b"), "(b + 2)"));
    }
}
