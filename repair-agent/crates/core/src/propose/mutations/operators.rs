//! The wrong operator: `<` for `<=`, `+` for `-`, `&&` for `||`, a `!` too many or too few.

use repair_syntax::source::expr::{self, Code, Precedence};
use repair_syntax::source::{Edit, Kind, Node, Ty};

use crate::propose::writing::{discounted, replacement, substitution};
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose<'a>(ctx: &SiteContext<'a>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.expressions() {
        match node.kind() {
            Kind::Binary | Kind::Assign => {
                // Nobody who tests two texts or variants for equality meant their order.
                let is_plain = |side: Node<'a>| {
                    ctx.ty(side).is_some_and(Ty::is_text)
                        || (side.kind() == Kind::Path && !nodes::variants(ctx, side).is_empty())
                };
                let has_no_order =
                    matches!(node.label(), "==" | "!=") && node.children().any(is_plain);
                let is_meant = |to: &str| !(has_no_order && to.starts_with(['<', '>']));
                let others = alternatives(node.label())
                    .iter()
                    .filter(|it| is_meant(it.0));
                proposals.extend(others.filter_map(|&(to, prior)| swap(node, to, prior)));
            }
            Kind::Unary if node.label() != "*" => {
                let operand = node.child(0).map(Code::of);
                proposals.extend(operand.map(|code| replacement(node, &code, 0.1)));
            }
            Kind::MethodCall | Kind::Call | Kind::Field | Kind::Path
                if ctx.ty(node).is_some_and(|ty| ty.is("bool"))
                    && node.parent_kind() != Some(Kind::Unary) =>
            {
                proposals.push(replacement(node, &Code::of(node).negated(), 0.05));
            }
            _ => {}
        }
    }
    proposals
}

fn alternatives(operator: &str) -> &'static [(&'static str, f64)] {
    match operator {
        "<" => &[
            ("<=", 0.3),
            (">", 0.05),
            (">=", 0.03),
            ("!=", 0.01),
            ("==", 0.01),
        ],
        "<=" => &[("<", 0.3), (">=", 0.05), (">", 0.03), ("==", 0.02)],
        ">" => &[
            (">=", 0.3),
            ("<", 0.05),
            ("<=", 0.03),
            ("!=", 0.015),
            ("==", 0.01),
        ],
        ">=" => &[(">", 0.3), ("<=", 0.05), ("<", 0.03), ("==", 0.02)],
        "==" => &[
            ("!=", 0.08),
            (">=", 0.06),
            ("<=", 0.06),
            (">", 0.01),
            ("<", 0.01),
        ],
        "!=" => &[("==", 0.08), ("<", 0.04), (">", 0.04)],
        "&&" => &[("||", 0.12)],
        "||" => &[("&&", 0.12)],
        "+" => &[("-", 0.08), ("*", 0.015)],
        "-" => &[("+", 0.08)],
        "*" => &[("/", 0.03), ("+", 0.02)],
        "/" => &[("%", 0.04), ("*", 0.03)],
        "%" => &[("/", 0.04)],
        "&" => &[("|", 0.05), ("^", 0.01)],
        "|" => &[("&", 0.04), ("^", 0.02)],
        "^" => &[("|", 0.04), ("&", 0.03)],
        "<<" => &[(">>", 0.06)],
        ">>" => &[("<<", 0.06)],
        "=" => &[("+=", 0.04), ("-=", 0.01), ("|=", 0.01)],
        "+=" => &[("-=", 0.06), ("=", 0.04)],
        "-=" => &[("+=", 0.06), ("=", 0.02)],
        "*=" => &[("/=", 0.03), ("+=", 0.02)],
        "/=" => &[("*=", 0.03), ("%=", 0.02)],
        "|=" => &[("&=", 0.04), ("^=", 0.02), ("=", 0.03)],
        "&=" => &[("|=", 0.04), ("=", 0.02)],
        "^=" => &[("|=", 0.04), ("&=", 0.02)],
        "<<=" => &[(">>=", 0.06)],
        ">>=" => &[("<<=", 0.06)],
        _ => &[],
    }
}

fn swap(node: Node<'_>, operator: &str, prior: f64) -> Option<Proposal> {
    let (left, right) = node.operands()?;
    let binds_alike =
        Precedence::of(operator) == Precedence::of(node.label()) && left.kind() != Kind::Cast;
    if expr::binds(node) {
        return None;
    }
    let edit = if binds_alike || node.kind() == Kind::Assign {
        Edit::replace(node.label_range(), operator)
    } else {
        let swapped = Code::of(left).binary(operator, &Code::of(right));
        swapped.replacing(node)
    };
    let summary = substitution(operator, node.label(), node);
    Some(Proposal::new([edit], discounted(node, prior), summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn the_boundary_of_a_comparison_comes_first() {
        assert!(results(propose, "fn f() { g(a < b); }", "a < b")[0].contains("g(a <= b)"));
    }

    #[test]
    fn a_looser_operator_keeps_its_operands_together() {
        let found = results(propose, "fn f() { g(a * b * c); }", "a * b");
        assert!(offers(&found, "g((a + b) * c)") && !offers(&found, "g(a + b * c)"));
    }
}
