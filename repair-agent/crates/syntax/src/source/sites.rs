//! Sites: the points of a function at which runs are observed and fixes are proposed.

use itertools::Itertools;

use super::{File, Function, FunctionId, Kind, Node, NodeId, expr};

/// A site's place in its `Program`, and its number in probes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub usize);

/// The place in its `Program` of a *mark*: a statement of a test. Runs are followed there, but no fix is proposed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkId(pub usize);

/// A point in a function.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    /// The statement, the expression, or the block whose end this is.
    pub node: NodeId,
    /// Which of those it is.
    pub kind: SiteKind,
    /// The function that it lies in.
    pub function: FunctionId,
}

impl Site {
    /// Where it is in `file`, which must be its own.
    pub(super) fn offset(&self, file: &File) -> usize {
        let range = file.node(self.node.index).range();
        match self.kind {
            SiteKind::End => range.end - 1,
            SiteKind::Statement | SiteKind::Expression => range.start,
        }
    }
}

/// What stands at a site.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SiteKind {
    /// A statement, or the last expression of a block.
    Statement,
    /// An expression that runs apart from its statement: the body of an arm or a closure, a guard,
    /// a loop's condition, or an `else if`.
    Expression,
    /// The end of a block that gives no value.
    End,
}

/// The points in `body`, in the order of the source.
pub(super) fn of(id: FunctionId, function: &Function, body: Node<'_>) -> Vec<Site> {
    let is_own = |node: &Node<'_>| {
        let mut around = node.ancestors().take_while(|&outer| outer != body);
        !expr::is_quoted(*node)
            && around.all(|outer| !matches!(outer.kind(), Kind::Function | Kind::Item | Kind::Impl))
    };
    let sites = body.descendants().filter(is_own).filter_map(|node| {
        Some(Site {
            node: node.id(),
            kind: kind_of(node, function)?,
            function: id,
        })
    });
    sites.sorted_by_key(|site| site.offset(body.file)).collect()
}

/// Whether `point`, which is in a test, is a mark. A macro may quote its arguments, so those are left as they are.
pub(super) fn is_mark(point: &Site, file: &File) -> bool {
    let mut around = file.node(point.node.index).ancestors();
    point.kind == SiteKind::Statement && around.all(|it| it.kind() != Kind::Macro)
}

fn kind_of(node: Node<'_>, function: &Function) -> Option<SiteKind> {
    let runs_apart = match (node.parent_kind()?, node.kind()) {
        (_, Kind::Let | Kind::Statement) => return Some(SiteKind::Statement),
        (_, Kind::Block) => return gives_no_value(node, function).then_some(SiteKind::End),
        (_, Kind::Pattern) => false,
        (Kind::Arm | Kind::While, _) => !expr::binds(node),
        (Kind::Closure, _) => true,
        (Kind::If, Kind::If) => node.previous().is_some(),
        _ => false,
    };
    runs_apart.then_some(SiteKind::Expression)
}

fn gives_no_value(block: Node<'_>, function: &Function) -> bool {
    let last = block.children().last();
    if last.is_some_and(expr::diverges) {
        return false;
    }
    let is_plain = |node: Node<'_>| match node.kind() {
        Kind::For | Kind::While | Kind::Assign => true,
        Kind::If => node.child(2).is_none(),
        _ => false,
    };
    let in_plain = |parent: Node<'_>| is_plain(parent) || parent.kind() == Kind::Loop;
    last.is_none_or(|last| last.text().ends_with(';') || last.child(0).is_some_and(is_plain))
        || (block.parent().is_some_and(in_plain) && block.parent_kind() != Some(Kind::Assign))
        || (block.id() == function.body && function.output.is("()"))
}
