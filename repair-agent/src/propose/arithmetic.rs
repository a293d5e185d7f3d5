//! Arithmetic that overflows, and casts that lose what matters.

use super::spot::replacement;
use super::{Idea, Spot, exits};
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node, Ty};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    let overflow = spot.failing_node().filter(|_| {
        spot.symptom
            .is_some_and(|it| it.message.starts_with("attempt to"))
    });
    let repairs = overflow.into_iter().flat_map(|node| {
        checked(spot, node)
            .into_iter()
            .flatten()
            .map(move |it| (node, it))
    });
    let casts = spot.all(Kind::Cast).flat_map(|node| {
        recast(spot, node)
            .into_iter()
            .flatten()
            .map(move |it| (node, it))
    });
    repairs
        .chain(overflow.and_then(|node| widened(spot, node)))
        .chain(casts)
        .map(|(node, (code, prior))| replacement(node, &code, prior))
        .collect()
}

/// The ways to do the operation `node` without a panic.
fn checked(spot: &Spot<'_>, node: Node<'_>) -> Option<Vec<(Code, f64)>> {
    let first = node.child(0)?;
    // Asked apart from its statement, a literal does not show the type that it takes there.
    let declared = node
        .ancestors()
        .find(|it| it.kind() == Kind::Let)
        .and_then(|it| spot.ty(it.child(0)?.child(0)?));
    let types = spot
        .ty(first)
        .filter(|_| first.kind() != Kind::Literal)
        .into_iter()
        .chain(declared)
        .chain([&spot.function.output]);
    let ty = types.map(Ty::peeled).next().filter(Ty::is_integer)?;
    // A method cannot be called on a literal whose type is still open.
    let left = match first.kind() {
        Kind::Literal if !first.text().ends_with(ty.as_str()) => {
            Code::atom(format!("{}_{ty}", first.text()))
        }
        Kind::Unary if first.label() == "*" => Code::of(first.child(0)?),
        _ => Code::of(first),
    };
    if node.kind() == Kind::MethodCall {
        let rest = &node.text()[node.label_range().start - node.range().start..];
        let mut ways = exits::propagations(spot, &left.dot(&format!("checked_{rest}")), 0.3);
        ways.extend(["saturating", "wrapping"].map(|it| (left.dot(&format!("{it}_{rest}")), 0.1)));
        ways.extend((rest == "abs()").then(|| (left.dot("unsigned_abs()"), 0.3)));
        return Some(ways);
    }
    let Some(second) = node.child(1) else {
        return Some(vec![
            (left.dot("wrapping_neg()"), 0.1),
            (left.dot("saturating_neg()"), 0.05),
        ]);
    };
    let (operator, right) = (node.label().trim_end_matches('='), spot.value(second));
    let verbs = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("<<", "shl"),
        (">>", "shr"),
    ];
    let (_, verb) = verbs.into_iter().find(|(it, _)| *it == operator)?;
    let is_shift = verb.starts_with("sh");
    let argument = match spot.ty(second).map(Ty::peeled) {
        Some(it) if is_shift && (it.is("u8") || it.is("u16")) => {
            format!("u32::from({})", right.text)
        }
        Some(it) if is_shift && !it.is("u32") => right.cast("u32").text,
        _ => right.text.clone(),
    };
    let call = |manner: &str| left.dot(&format!("{manner}_{verb}({argument})"));
    let mut ways = exits::propagations(spot, &call("checked"), 0.28);
    match verb {
        "shl" | "shr" => ways.extend([
            (call("checked").dot("unwrap_or(0)"), 0.3),
            (call("wrapping"), 0.03),
        ]),
        "div" | "rem" => ways.push((call("checked").dot("unwrap_or(0)"), 0.04)),
        "sub" if ty.is_unsigned() => ways.extend([
            (call("wrapping"), 0.08),
            (left.dot(&format!("abs_diff({argument})")), 0.04),
        ]),
        _ => ways.extend([(call("saturating"), 0.12), (call("wrapping"), 0.1)]),
    }
    if node.kind() == Kind::Assign {
        return Some(
            ways.into_iter()
                .map(|(code, prior)| {
                    (
                        Code::atom(format!("{} = {}", first.text(), code.text)),
                        prior,
                    )
                })
                .collect(),
        );
    }
    Some(ways)
}

/// The arithmetic around `node` done in a wider type, where it divides the large value down again.
fn widened<'a>(spot: &Spot<'a>, node: Node<'a>) -> Option<(Node<'a>, (Code, f64))> {
    let is_arithmetic = |it: &Node<'_>| {
        it.kind() == Kind::Paren
            || (it.kind() == Kind::Binary && matches!(it.label(), "+" | "-" | "*" | "/" | "%"))
    };
    let whole = node
        .ancestors()
        .take_while(is_arithmetic)
        .filter(|it| it.kind() == Kind::Binary)
        .last()
        .filter(|&it| it != node)?;
    let ty = spot.ty(whole).filter(|it| it.is_integer())?;
    let wider = match ty.as_str().split_at(1) {
        (sign, "size" | "64") => format!("{sign}128"),
        (sign, bits) => format!(
            "{sign}{}",
            2 * bits.parse::<u8>().ok().filter(|&it| it < 64)?
        ),
    };
    let operand = |it: Node<'_>| {
        (!is_arithmetic(&it) && it.kind() != Kind::Literal).then(|| spot.value(it).cast(&wider))
    };
    Some((
        whole,
        (Code::rewritten(whole, &operand).cast(ty.as_str()), 0.25),
    ))
}

/// A cast to a wider type or one of the other sign, or done before the arithmetic and not after it.
fn recast(spot: &Spot<'_>, node: Node<'_>) -> Option<Vec<(Code, f64)>> {
    let (operand, target) = node.operands()?;
    let (inner, target) = (syntax::unparenthesised(operand), target.text());
    let others: &[&str] = match target {
        "u8" => &["i8", "u16"],
        "i8" => &["u8", "i16"],
        "u16" => &["i16", "u32"],
        "i16" => &["u16", "i32"],
        "u32" => &["i32", "u64"],
        "i32" => &["u32", "i64"],
        "u64" => &["i64", "u128"],
        "i64" => &["u64", "i128"],
        "f32" => &["f64"],
        _ => &[],
    };
    let mut ways: Vec<_> = others
        .iter()
        .map(|ty| (Code::of(operand).cast(ty), 0.04))
        .collect();
    if let Some((left, right)) = inner.operands().filter(|_| inner.kind() == Kind::Binary) {
        let is_shift = matches!(inner.label(), "<<" | ">>");
        let early = |it: Node<'_>| match it.kind() {
            Kind::Literal if !target.starts_with('f') => Code::of(it),
            _ => spot.value(it).cast(target),
        };
        let right = if is_shift {
            Code::of(right)
        } else {
            early(right)
        };
        ways.push((
            early(left).binary(inner.label(), &right),
            if spot.failing_node() == Some(inner) {
                0.5
            } else {
                0.08
            },
        ));
    }
    if inner.kind() == Kind::Cast {
        ways.push((Code::of(inner.child(0)?).cast(target), 0.08));
    }
    if spot
        .ty(operand)
        .is_some_and(|it| it.as_str().starts_with('f'))
        && !target.starts_with('f')
    {
        ways.extend(
            ["round()", "floor()", "ceil()"]
                .map(|it| (Code::of(operand).dot(it).cast(target), 0.05)),
        );
    }
    Some(ways)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results, results_after_panic};

    #[test]
    fn an_overflow_is_checked_in_a_way_that_suits_the_function() {
        for (output, before, best) in [
            ("Option<u32>", "a * 10", "a.checked_mul(10)?"),
            ("u32", "a + 1", "a.saturating_add(1)"),
            (
                "u32",
                "a >> bits",
                "a.checked_shr(u32::from(bits)).unwrap_or(0)",
            ),
            ("Option<u32>", "a += 2", "a = a.checked_add(2)?"),
            ("u32", "a.pow(2)", "a.saturating_pow(2)"),
            ("u64", "(a * a) as u64", "a as u64 * a as u64"),
        ] {
            let text = format!("fn f(mut a: u32, bits: u8) -> {output} {{ g({before}) }}");
            let operation = before.trim_start_matches('(').trim_end_matches(") as u64");
            let found = results_after_panic(
                propose,
                &text,
                operation,
                operation,
                "attempt to … with overflow",
            );
            assert!(found[0].contains(&format!("g({best})")), "{found:#?}");
        }
    }

    #[test]
    fn a_large_value_on_the_way_to_a_small_one_gets_a_wider_type() {
        let found = results_after_panic(
            propose,
            "fn f(a: u8, b: u8) { g((a + b) / 2); }",
            "g(",
            "a + b",
            "attempt to add with overflow",
        );
        assert!(
            found[0].contains("g(((a as u16 + b as u16) / 2) as u8)"),
            "{found:#?}"
        );
    }

    #[test]
    fn a_cast_may_be_too_narrow_or_too_late() {
        let found = results(
            propose,
            "fn f(a: u32, b: u32) { g((a / b) as f32, a as u8 as u64); }",
            "g(",
        );
        assert!(offers(&found, "a as f32 / b as f32") && offers(&found, ", a as u64)"));
    }
}
