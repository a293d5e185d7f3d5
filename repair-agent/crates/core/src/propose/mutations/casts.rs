//! A cast that loses what matters.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::propose::context::replacement;
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let proposals = |node| {
        recast(ctx, node)
            .into_iter()
            .flatten()
            .map(move |(code, prior)| replacement(node, &code, prior))
    };
    ctx.all(Kind::Cast).flat_map(proposals).collect()
}

/// A cast to a wider type or one of the other sign, or done before the arithmetic and not after it.
fn recast(ctx: &SiteContext<'_>, node: Node<'_>) -> Option<Vec<(Code, f64)>> {
    let (operand, target) = node.operands()?;
    let (inner, target) = (expr::unparenthesised(operand), target.text());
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
            _ => ctx.value(it).cast(target),
        };
        let right = if is_shift {
            Code::of(right)
        } else {
            early(right)
        };
        ways.push((early(left).binary(inner.label(), &right), 0.08));
    }
    if inner.kind() == Kind::Cast {
        ways.push((Code::of(inner.child(0)?).cast(target), 0.08));
    }
    if ctx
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
    use crate::propose::testing::{offers, results};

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
