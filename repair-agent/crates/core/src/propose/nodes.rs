//! Questions about syntax that several strategies ask.

use repair_syntax::source::{Kind, Node, expr};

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
