//! A cast that loses what matters.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::propose::writing::replacements;
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let proposals = |node| replacements(node, recast(ctx, node).unwrap_or_default());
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
    let cast_to = |ty: &&str| (Code::of(operand).cast(ty), 0.04);
    let mut ways: Vec<_> = others.iter().map(cast_to).collect();
    if let Some((left, operator, right)) = nodes::binary(inner) {
        let early = |side: Node<'_>| match side.kind() {
            Kind::Literal if !target.starts_with('f') => Code::of(side),
            _ => ctx.value(side).cast(target),
        };
        let right = match operator {
            "<<" | ">>" => Code::of(right),
            _ => early(right),
        };
        ways.push((early(left).binary(operator, &right), 0.08));
    }
    if inner.kind() == Kind::Cast {
        ways.push((Code::of(inner.child(0)?).cast(target), 0.08));
    }
    let is_float = |ty: &str| ty.starts_with('f');
    if ctx.ty(operand).is_some_and(|ty| is_float(ty.as_str())) && !is_float(target) {
        let rounded = |call| (Code::of(operand).dot(call).cast(target), 0.05);
        ways.extend(["round()", "floor()", "ceil()"].map(rounded));
    }
    Some(ways)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn a_cast_may_be_too_narrow_or_too_late() {
        let text = "fn f(a: u32, b: u32) { g((a / b) as f32, a as u8 as u64); }";
        let found = results(propose, text, "g(");
        assert!(offers(&found, "a as f32 / b as f32") && offers(&found, ", a as u64)"));
    }
}
