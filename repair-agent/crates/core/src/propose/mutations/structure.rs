//! The wrong shape of an expression: a part too many, operands in the wrong order, the wrong grouping.

use repair_syntax::source::expr::{self, Code, Precedence};
use repair_syntax::source::{Edit, Kind, Node};

use crate::propose::context::{discounted, quoted, replacement};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.all(Kind::Binary).filter(|&it| !expr::binds(it)) {
        let Some((left, right)) = node.operands() else {
            continue;
        };
        let operator = node.label();
        if matches!(operator, "&&" | "||") {
            proposals.extend([(left, right), (right, left)].map(|(kept, dropped)| {
                let summary = format!("drop the test {}", quoted(dropped.text()));
                Proposal::new(
                    [Code::of(kept).replacing(node)],
                    discounted(node, 0.04),
                    summary,
                )
            }));
        } else if !expr::is_comparison(operator) {
            proposals.extend(
                operands(node)
                    .into_iter()
                    .map(|it| replacement(node, &ctx.value(it), 0.025)),
            );
        }
        if matches!(operator, "-" | "/" | "%" | "<<" | ">>")
            && left.kind() != Kind::Literal
            && right.kind() != Kind::Literal
        {
            proposals.push(replacement(
                node,
                &Code::of(right).binary(operator, &Code::of(left)),
                0.04,
            ));
        }
        proposals.extend(
            regrouped(node, left, right)
                .iter()
                .map(|code| replacement(node, code, 0.06)),
        );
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
        let side = Some(expr::unparenthesised(side)).filter(|it| it.kind() == Kind::Binary)?;
        side.operands()
            .map(|(a, b)| (Code::of(a), side.label().to_owned(), Code::of(b)))
    };
    let from_left = split(left)
        .filter(|(_, inner, _)| differs(inner, outer))
        .map(|(a, inner, b)| a.binary(&inner, &b.binary(outer, &Code::of(right))));
    let from_right = split(right)
        .filter(|(_, inner, _)| differs(outer, inner))
        .map(|(b, inner, c)| Code::of(left).binary(outer, &b).binary(&inner, &c));
    from_left.into_iter().chain(from_right).collect()
}

/// Two arguments, elements or fields of one type, each in the other's place.
fn reordered(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    let parts: Vec<_> = match node.kind() {
        Kind::Call => node.children().skip(1).collect(),
        Kind::MethodCall if matches!(node.label(), "min" | "max" | "eq" | "swap") => Vec::new(),
        Kind::MethodCall | Kind::Tuple => node.children().collect(),
        Kind::Struct => node.children().filter_map(|it| it.child(0)).collect(),
        _ => Vec::new(),
    };
    // In `a.cmp(&b)` it is the names that change places, and not the `&`.
    let parts = parts.into_iter().map(|it| {
        it.child(0)
            .filter(|_| it.kind() == Kind::Reference)
            .unwrap_or(it)
    });
    let pairs = itertools::Itertools::array_combinations(parts.collect::<Vec<_>>().into_iter());
    let swap = |[a, b]: [Node<'_>; 2]| {
        let fits = a.text() != b.text() && ctx.ty(a)?.peeled().fits(&ctx.ty(b)?.peeled());
        let edits: [Edit; 2] = [Code::of(b).replacing(a), Code::of(a).replacing(b)];
        let prior = if node.kind() == Kind::Struct {
            0.02
        } else {
            0.1
        };
        fits.then(|| {
            Proposal::new(
                edits,
                discounted(node, prior),
                format!("swap {} and {}", quoted(a.text()), quoted(b.text())),
            )
        })
    };
    pairs.filter_map(swap).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn parts_are_dropped_swapped_and_regrouped() {
        for (before, after) in [
            ("a + b * 2", "(a + b) * 2"),
            ("a - b + 2", "a - (b + 2)"),
            ("(a / 8 + 1) * 6", "a"),
            ("a - b", "b - a"),
            ("a > 0 && b > 0 || c", "a > 0 && (b > 0 || c)"),
            ("c && a < b", "a < b"),
            ("span(a, c, b)", "span(b, c, a)"),
            ("a.cmp(&b)", "b.cmp(&a)"),
        ] {
            let found = results(
                propose,
                &format!("fn f(a: u8, b: u8, c: bool) {{ let _ = {before}; }}"),
                before,
            );
            assert!(
                offers(&found, &format!("= {after};")),
                "{before}: {found:#?}"
            );
        }
    }

    #[test]
    fn what_means_the_same_is_not_offered() {
        let found = results(
            propose,
            "fn f(a: u8, b: u8) { let _ = a + b + 2; }",
            "a + b",
        );
        assert!(!offers(&found, "(b + 2)"));
    }
}
