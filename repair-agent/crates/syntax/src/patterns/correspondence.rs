//! Which part of the user's code each part of an example stands for.
//!
//! The pattern matches both, and so ties them together. From there the tie extends outwards, for as long
//! as both are built alike.

use itertools::Itertools;

use super::shape::{Match, spelling};
use crate::source::{Kind, Node, expr, tokens};

/// Pairs of a node of the example's `before` and one of the user's code.
#[derive(Debug)]
pub struct Correspondence<'a> {
    pairs: Vec<(Node<'a>, Node<'a>)>,
    /// The same for the statements around the shapes, the operation's first. These may differ in all else.
    statements: Vec<(Node<'a>, Node<'a>)>,
    /// The operation that panics, in both.
    pub operation: (Node<'a>, Node<'a>),
}

impl<'a> Correspondence<'a> {
    /// Ties two matches of one shape.
    pub fn new(example: &Match<'a>, user: &Match<'a>) -> Self {
        let tied = |(key, &ours)| Some((ours, *user.nodes.get(key)?));
        let mut pairs = example.nodes.iter().filter_map(tied).collect_vec();
        let mut statements = Vec::new();
        for (&(mut ours), &(mut theirs)) in example.roots.iter().zip(&user.roots) {
            statements.extend(statement_around(ours).zip(statement_around(theirs)));
            if ours.kind() != theirs.kind() {
                continue;
            }
            while let Some(parents) = alike_parents(ours, theirs) {
                pairs.push(parents);
                (ours, theirs) = parents;
                let children = |node: Node<'a>| node.children().map(expr::unparenthesised);
                pairs.extend(children(ours).zip(children(theirs)));
            }
        }
        Self {
            pairs,
            statements,
            operation: (example.roots[0], user.roots[0]),
        }
    }

    /// What `node` of the example stands for.
    pub fn of(&self, node: Node<'_>) -> Option<Node<'a>> {
        counterpart(&self.pairs, expr::unparenthesised(node))
    }

    /// What `statement` of the example stands for: a statement, or the whole body of an arm or a closure.
    pub fn of_statement(&self, statement: Node<'_>) -> Option<Node<'a>> {
        counterpart(&self.statements, statement)
    }

    /// The statement that panics, in both.
    pub fn failing_statement(&self) -> Option<(Node<'a>, Node<'a>)> {
        self.statements.first().copied()
    }

    /// The pair whose first is the same code as `node`, which may come from the example's `after`.
    pub fn like(&self, node: Node<'_>) -> Option<(Node<'a>, Node<'a>)> {
        let mut pairs = self.pairs.iter().copied();
        pairs.find(|&(ours, _)| tokens::same(spelling(ours), spelling(node)))
    }

    /// Whether `node` of the example is, holds or lies in code that the pattern speaks of.
    pub fn concerns(&self, node: Node<'_>) -> bool {
        let mut statements = self.statements.iter().map(|&(ours, _)| ours);
        self.of(node).is_some()
            || statements.any(|ours| ours == node || statement_around(node) == Some(ours))
    }
}

fn counterpart<'a>(pairs: &[(Node<'a>, Node<'a>)], node: Node<'_>) -> Option<Node<'a>> {
    let (_, theirs) = pairs.iter().find(|(ours, _)| *ours == node)?;
    Some(*theirs)
}

/// The statement that evaluates `node`, or the body of an arm or a closure if that is nearer.
fn statement_around(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|outer| match outer.parent_kind() {
        Some(Kind::Block) => true,
        Some(Kind::Arm | Kind::Closure) => outer.next().is_none(),
        _ => false,
    })
}

fn alike_parents<'a>(ours: Node<'a>, theirs: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let above = |node: Node<'a>| {
        let outer = expr::with_parentheses(node).last()?;
        let parent = outer.parent()?;
        match parent.kind() {
            Kind::Block | Kind::Arm | Kind::Closure | Kind::Function => None,
            _ => Some((parent, parent.children().position(|child| child == outer))),
        }
    };
    let ((ours, position), (theirs, other)) = (above(ours)?, above(theirs)?);
    let is_alike = ours.kind() == theirs.kind()
        && position == other
        && expr::callee_name(ours) == expr::callee_name(theirs)
        && tokens::own(ours) == tokens::own(theirs);
    is_alike.then_some((ours, theirs))
}
