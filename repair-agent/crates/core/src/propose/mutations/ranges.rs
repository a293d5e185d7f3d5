//! A bound that is off by one: in a range, an index, an argument or a comparison.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node};

use crate::propose::writing::{quoted, replacement};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals: Vec<_> = ctx.all(Kind::Range).filter_map(other_end).collect();
    for node in ctx.expressions() {
        if ctx.may_be_integer(node)
            && !has_offset(node)
            && let Some(prior) = prior_of_offset(ctx, node)
        {
            let shifted =
                ["+", "-"].map(|operator| Code::of(node).binary(operator, &Code::atom("1")));
            proposals.extend(shifted.iter().map(|code| replacement(node, code, prior)));
        }
    }
    proposals
}

fn other_end(range: Node<'_>) -> Option<Proposal> {
    if range.children().last()?.range().start < range.label_range().end {
        return None;
    }
    let (limits, verb) = match range.label() {
        ".." => ("..=", "include"),
        _ => ("..", "exclude"),
    };
    let summary = format!("{verb} the end of {}", quoted(range.text()));
    let edit = Edit::replace(range.label_range(), limits);
    Some(Proposal::new([edit], 0.25, summary))
}

/// Whether changing a literal already shifts `node`.
fn has_offset(node: Node<'_>) -> bool {
    let is_sum = node.kind() == Kind::Binary && matches!(node.label(), "+" | "-");
    node.kind() == Kind::Literal || (is_sum && node.children().any(|it| it.kind() == Kind::Literal))
}

fn prior_of_offset(ctx: &SiteContext<'_>, node: Node<'_>) -> Option<f64> {
    let (parent, is_first) = (node.parent()?, node.previous().is_none());
    match parent.kind() {
        Kind::Range => Some(0.07),
        _ if ctx.ty(node).is_none() => None,
        Kind::Index if !is_first => Some(0.06),
        Kind::Call | Kind::MethodCall | Kind::Assign if !is_first => Some(0.04),
        Kind::Let | Kind::Arm | Kind::Return | Kind::FieldValue => Some(0.04),
        Kind::Statement if !parent.text().ends_with(';') => Some(0.04),
        Kind::Binary if expr::is_comparison(parent.label()) && !is_first => Some(0.015),
        Kind::Binary if matches!(parent.label(), "%" | "/" | "*" | "<<" | ">>") => Some(0.015),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn both_bounds_and_the_kind_of_end_may_change() {
        let found = results(propose, "fn f(a: u8, b: u8) { for i in a..b {} }", "a..b");
        assert!(found[0].contains("a..=b"));
        assert!(offers(&found, "a + 1..b") && offers(&found, "a..b - 1"));
    }

    #[test]
    fn an_open_range_has_no_end_to_include() {
        let found = results(propose, "fn f() { g(1..); }", "g(");
        assert!(!offers(&found, "..="));
    }
}
