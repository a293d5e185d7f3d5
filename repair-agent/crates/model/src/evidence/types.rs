//! The types of variables and expressions.

use std::collections::HashMap;

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{FunctionId, Kind, Node, NodeId, Program, Ty, type_of};

/// The known types of bindings and expressions.
#[derive(Debug, Clone, Default)]
pub struct Types(HashMap<NodeId, Ty>);

impl Types {
    /// The types in `functions` that need no compiler.
    pub fn declared(program: &Program, functions: impl IntoIterator<Item = FunctionId>) -> Self {
        let nodes = functions
            .into_iter()
            .flat_map(|it| program.node(program[it].node).descendants());
        Self(
            nodes
                .filter_map(|node| Some((node.id(), type_of(program, node)?)))
                .collect(),
        )
    }

    /// The same, with `guess` for each variable and value whose type is not declared.
    pub fn assuming(
        program: &Program,
        functions: impl IntoIterator<Item = FunctionId>,
        guess: &Ty,
    ) -> Self {
        let nodes = functions
            .into_iter()
            .flat_map(|it| program.node(program[it].node).descendants());
        let is_tested = |it: Node<'_>| {
            expr::is_condition(it)
                || it
                    .parent()
                    .is_some_and(|it| matches!(it.label(), "&&" | "||"))
        };
        let assumed = |node: Node<'_>| match node.kind() {
            _ if is_tested(node) => Some(Ty::new("bool")),
            Kind::Binding
                if node
                    .ancestors()
                    .nth(3)
                    .iter()
                    .flat_map(|it| it.descendants())
                    .any(|it| it.text() == node.label() && is_tested(it)) =>
            {
                Some(Ty::new("bool"))
            }
            Kind::Literal => expr::scalar(node.text()).map(|(ty, _)| Ty::new(ty)),
            Kind::Binary
                if expr::is_comparison(node.label()) || matches!(node.label(), "&&" | "||") =>
            {
                Some(Ty::new("bool"))
            }
            kind => (kind == Kind::Binding || is_worth_asking(node)).then(|| guess.clone()),
        };
        Self(
            nodes
                .filter_map(|node| {
                    Some((node.id(), type_of(program, node).or_else(|| assumed(node))?))
                })
                .collect(),
        )
    }

    /// The declared types in all of `program`, for tests that run no compiler.
    pub fn of_all(program: &Program) -> Self {
        Self::declared(program, program.functions().map(|(id, _)| id))
    }

    /// Keeps the first answer for `node`.
    pub fn learn(&mut self, node: NodeId, ty: Ty) {
        self.0.entry(node).or_insert(ty);
    }

    /// The type of a binding or an expression, if the compiler told it.
    pub fn of(&self, node: Node<'_>) -> Option<&Ty> {
        self.0.get(&expr::unparenthesised(node).id())
    }

    /// `node` as a plain value. Arithmetic accepts a reference to a number, but little else does.
    pub fn value(&self, node: Node<'_>) -> Code {
        match self.of(node).and_then(Ty::referent) {
            Some(referent) if referent.is_scalar() => Code::of(node).prefixed("*"),
            _ => Code::of(node),
        }
    }
}

/// Whether the compiler can be asked for the type of `node`, and a strategy may need it.
pub fn is_worth_asking(node: Node<'_>) -> bool {
    use Kind::*;
    let is_callee = expr::is_callee(node);
    let jumps = |it: Node<'_>| {
        matches!(it.kind(), Return | Break | Continue | Matches) || it.text().contains("$(")
    };
    expr::is_expression(node)
        && matches!(
            node.kind(),
            Binary
                | Call
                | Cast
                | Field
                | Index
                | MethodCall
                | Path
                | Reference
                | Try
                | Unary
                | Literal
        )
        && !is_callee
        && !node.descendants().any(jumps)
}
