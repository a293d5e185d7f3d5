//! Questions about syntax that several strategies ask.

use std::ops::Range;

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Ty, Variant, expr, tokens};

use super::SiteContext;

/// The nodes of `kind` among `root` and all under it, in source order.
pub fn of_kind(root: Node<'_>, kind: Kind) -> impl Iterator<Item = Node<'_>> {
    root.descendants().filter(move |node| node.kind() == kind)
}

/// The left operand, the operator and the right operand of a binary expression.
pub fn binary(node: Node<'_>) -> Option<(Node<'_>, &str, Node<'_>)> {
    let (left, right) = node.operands()?;
    (node.kind() == Kind::Binary).then(|| (left, node.label(), right))
}

/// Whether `node` is the left side of an assignment.
pub fn is_target(node: Node<'_>) -> bool {
    node.parent_kind() == Some(Kind::Assign) && node.previous().is_none()
}

/// Whether `node` is a statement that ends in `;` and lets control go on.
pub fn is_simple_statement(node: &Node<'_>) -> bool {
    matches!(node.kind(), Kind::Statement | Kind::Let)
        && node.text().ends_with(';')
        && !expr::diverges(*node)
}

/// Whether the first child of `node` reads `text`, as `self` does in `self.len()`.
pub fn has_base(node: Node<'_>, text: &str) -> bool {
    node.child(0).is_some_and(|base| base.text() == text)
}

/// Whether some part of `node` is one of `names`.
pub fn mentions(node: Node<'_>, names: &[&str]) -> bool {
    node.descendants().any(|part| names.contains(&part.text()))
}

/// Whether `arm` takes whatever is left.
pub fn is_catch_all(arm: Node<'_>) -> bool {
    let is_name = |pattern: Node<'_>| {
        pattern
            .child(0)
            .is_some_and(|it| it.kind() == Kind::Binding && it.label() == pattern.text())
    };
    arm.child(2).is_none()
        && arm
            .child(0)
            .is_some_and(|it| it.text() == "_" || is_name(it))
}

/// A place at which a variant of one of the crate's enums is named.
pub struct Mention<'a> {
    /// What stands in front of the `::`, and the bytes of what stands behind it.
    pub owner: &'a str,
    pub name: Range<usize>,
    pub own: &'a Variant,
    /// All variants of its enum.
    pub others: &'a [Variant],
}

/// The variants that `node` itself names, if it is a path, a pattern, a struct literal or a `matches!`.
pub fn variants<'a>(ctx: &SiteContext<'a>, node: Node<'a>) -> Vec<Mention<'a>> {
    let is_pattern = matches!(node.kind(), Kind::Path | Kind::Pattern | Kind::Struct)
        || node.label() == "matches";
    let text = if is_pattern { node.text() } else { "" };
    let mention = |((_, owner), (_, first), (_, second), (at, name)): (
        (_, &'a str),
        (_, _),
        (_, _),
        (usize, &str),
    )| {
        let start = node.range().start + at;
        let range = start..start + name.len();
        let ty = ctx
            .function
            .owner_name()
            .filter(|_| owner == "Self")
            .unwrap_or(owner);
        let is_own = (first, second) == (":", ":") && node.children().all(|it| !it.holds(&range));
        let others = ctx.program.variants(&is_own.then(|| Ty::new(ty))?);
        let own = others.iter().find(|it| it.name == name)?;
        Some(Mention {
            owner,
            name: range,
            own,
            others,
        })
    };
    tokens::spanned(text)
        .tuple_windows()
        .filter_map(mention)
        .collect()
}
