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
        Self::by(program, functions, |node| type_of(program, node))
    }

    /// The same, with `guess` for each variable and value whose type is not declared.
    pub fn assuming(
        program: &Program,
        functions: impl IntoIterator<Item = FunctionId>,
        guess: &Ty,
    ) -> Self {
        let is_logical = |node: Node<'_>| matches!(node.label(), "&&" | "||");
        let is_tested =
            |node: Node<'_>| expr::is_condition(node) || node.parent().is_some_and(is_logical);
        let has_tested_use = |binding: Node<'_>| {
            let scope = binding.ancestors().nth(3);
            let mut nodes = scope.into_iter().flat_map(Node::descendants);
            nodes.any(|node| node.text() == binding.label() && is_tested(node))
        };
        let boolean = || Some(Ty::new("bool"));
        let assumed = |node: Node<'_>| match node.kind() {
            _ if is_tested(node) => boolean(),
            Kind::Binding if has_tested_use(node) => boolean(),
            Kind::Literal => expr::scalar(node.text()).map(|(ty, _)| Ty::new(ty)),
            Kind::Binary if expr::is_comparison(node.label()) || is_logical(node) => boolean(),
            kind => (kind == Kind::Binding || is_worth_asking(node)).then(|| guess.clone()),
        };
        let typing = |node: Node<'_>| type_of(program, node).or_else(|| assumed(node));
        Self::by(program, functions, typing)
    }

    /// What `typing` says of the nodes in `functions`.
    fn by(
        program: &Program,
        functions: impl IntoIterator<Item = FunctionId>,
        typing: impl Fn(Node<'_>) -> Option<Ty>,
    ) -> Self {
        let items = functions.into_iter().map(|id| program[id].node);
        let nodes = items.flat_map(|id| program.node(id).descendants());
        let typed = nodes.filter_map(|node| Some((node.id(), typing(node)?)));
        Self(typed.collect())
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
    let jumps = |part: Node<'_>| {
        matches!(part.kind(), Return | Break | Continue | Matches) || part.text().contains("$(")
    };
    let is_operation = matches!(
        node.kind(),
        Binary | Call | Cast | MethodCall | Reference | Try | Unary
    );
    expr::is_expression(node)
        && (is_operation || matches!(node.kind(), Field | Index | Literal | Path))
        && !expr::is_callee(node)
        && !expr::is_quoted(node)
        && !node.descendants().any(jumps)
}
