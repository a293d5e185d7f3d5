//! An `unwrap` or an index that panics where the function should go on, or pass the failure to its caller.

use super::spot::replacement;
use super::{Idea, Spot, exits};
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    // A panic in `unwrap` points at the method's name, or from older compilers at the start of the chain.
    let is_failing = |node: &Node<'_>| {
        let place = spot.symptom.and_then(|it| it.place.as_ref());
        place.is_some_and(|(file, range)| *file == node.file.id && node.holds(range))
            && spot.leads_to_failure_here()
    };
    let mut ideas = Vec::new();
    for node in spot.expressions().filter(is_failing) {
        let ways = match (node.kind(), node.label(), node.child(0)) {
            (Kind::MethodCall, "unwrap" | "expect", Some(receiver)) => {
                unwrapped(spot, node, receiver)
            }
            (Kind::Index, _, Some(base)) if spot.failing_node() == Some(node) => {
                looked_up(spot, node, base)
            }
            _ => Vec::new(),
        };
        ideas.extend(
            ways.into_iter()
                .map(|(node, code, prior)| replacement(node, &code, prior)),
        );
    }
    ideas
}

fn unwrapped<'a>(
    spot: &Spot<'a>,
    call: Node<'a>,
    receiver: Node<'a>,
) -> Vec<(Node<'a>, Code, f64)> {
    let value = Code::of(receiver);
    let mut ways = match (
        spot.ty(receiver).map(|it| it.head()),
        spot.function.output.head(),
    ) {
        (Some("Result"), "Result") => {
            let errors = exits::errors(spot).into_iter().zip(1..);
            let mapped = errors.map(|(error, rank)| {
                (
                    value.dot(&format!("map_err(|_| {error})?")),
                    0.25 / f64::from(rank),
                )
            });
            mapped.chain([(value.tried(), 0.4)]).collect()
        }
        (Some("Result"), "Option") => vec![(value.dot("ok()?"), 0.35)],
        (Some("Result"), _) => Vec::new(),
        _ => exits::propagations(spot, &value, 0.35),
    };
    ways.push((value.dot("unwrap_or_default()"), 0.15));
    // What is not found in a collection is often taken to lie at its end.
    let others = spot
        .terms
        .iter()
        .filter(|it| spot.ty(call).is_some_and(|ty| it.ty.fits(ty)) && it.depth < 3)
        .take(6);
    ways.extend(others.map(|it| {
        let is_own_length = it
            .code
            .text
            .strip_suffix(".len()")
            .is_some_and(|base| value.text.starts_with(base));
        (
            value.dot(&format!("unwrap_or({})", it.code.text)),
            if is_own_length { 0.15 } else { 0.02 },
        )
    }));
    ways.into_iter()
        .map(|(code, prior)| (call, code, prior))
        .collect()
}

fn looked_up<'a>(spot: &Spot<'a>, node: Node<'a>, base: Node<'a>) -> Vec<(Node<'a>, Code, f64)> {
    let Some(index) = node.child(1) else {
        return Vec::new();
    };
    let got = Code::of(base).dot(&if index.text() == "0" {
        "first()".to_owned()
    } else {
        format!("get({})", index.text())
    });
    let (lent, parent) = (
        node.parent().filter(|it| it.kind() == Kind::Reference),
        node.parent(),
    );
    let target = lent.unwrap_or(node);
    let is_borrowed = lent.is_some() || syntax::is_base(node);
    let propagated = exits::propagations(spot, &got, 0.28).into_iter();
    let mut ways: Vec<_> = propagated
        .map(|(code, prior)| {
            (
                target,
                if is_borrowed {
                    code
                } else {
                    code.prefixed("*")
                },
                prior,
            )
        })
        .collect();
    if index.kind() == Kind::Range {
        ways.push((target, got.dot("unwrap_or_default()"), 0.06));
    } else if let Some(test) = parent.filter(|it| {
        it.kind() == Kind::Binary && matches!(it.label(), "==" | "!=") && node.previous().is_none()
    }) {
        let wanted = node
            .next()
            .map(|it| Code::atom(format!("Some({})", Code::of(it).prefixed("&").text)));
        ways.extend(wanted.map(|it| (test, got.binary(test.label(), &it), 0.2)));
    } else if !is_borrowed {
        ways.push((node, got.dot("copied().unwrap_or_default()"), 0.03));
    }
    ways
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::results_after_panic;

    #[test]
    fn the_failure_is_passed_on_where_it_can_be_and_has_a_default_elsewhere() {
        for (output, before, operation, best) in [
            ("Option<u8>", "o.unwrap()", "o.unwrap()", "o?"),
            (
                "Result<u8, E>",
                "o.unwrap()",
                "o.unwrap()",
                "o.ok_or(E::Short)?",
            ),
            ("Option<u8>", "r.expect(\"\")", "r.expect(\"\")", "r.ok()?"),
            ("u8", "o.unwrap()", "o.unwrap()", "o.unwrap_or_default()"),
            ("Option<u8>", "v[i] + 1", "v[i]", "*v.get(i)? + 1"),
            ("Option<u8>", "&v[1..i]", "v[1..i]", "v.get(1..i)?"),
            ("bool", "v[0] == 7", "v[0]", "v.first() == Some(&7)"),
        ] {
            let text = format!(
                "fn other() -> Result<u8, E> {{ Err(E::Short) }}
                fn f(o: Option<u8>, r: Result<u8, E>, v: &[u8], i: usize) -> {output} {{ g({before}) }}"
            );
            let found = results_after_panic(propose, &text, operation, operation, "");
            assert!(found[0].ends_with(&format!("g({best}) }}")), "{found:#?}");
        }
    }
}
