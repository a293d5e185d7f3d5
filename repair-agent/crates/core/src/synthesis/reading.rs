//! Reads code that is there already as an expression over the leaves, so that it can be evaluated.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Program, Ty};

use super::{Expression, Synthesiser, library};

impl Synthesiser<'_> {
    /// `node` in terms of the leaves, as far as that goes. It costs nothing, being there already.
    pub fn read(&self, node: Node<'_>, ty: &dyn Fn(Node<'_>) -> Option<Ty>) -> Expression {
        let node = expr::unparenthesised(node);
        let leaf = self.leaf(node.text());
        let known = leaf.map(|it| it.ty.clone()).or_else(|| ty(node));
        let whole = Expression::opaque(Code::of(node), known.unwrap_or_else(Ty::unknown), 0.0);
        let is_logical =
            node.kind() == Kind::Unary && node.label() == "!" && !whole.ty.is_integer();
        // Only a literal is lexed: the lexer keeps all text that it is given, which for long chains is a lot.
        let literal = (node.kind() == Kind::Literal).then(|| node.text());
        match (leaf, literal.and_then(expr::scalar)) {
            (Some(leaf), _) if leaf.is_constant() || !leaf.columns().is_empty() => {
                leaf.clone().dearer(-leaf.cost)
            }
            (_, Some((_, value))) => whole.fixed(value),
            _ if is_logical || matches!(node.kind(), Kind::Binary | Kind::MethodCall) => whole
                .applying(
                    node.label(),
                    node.children().map(|it| self.read(it, ty)).collect(),
                ),
            _ => whole,
        }
    }

    /// The same for some `texts`, each with its type. There are none if one of them is no expression.
    pub fn read_texts(&self, texts: &[(&str, &Ty)]) -> Vec<Expression> {
        let list = texts.iter().map(|it| it.0).join(", ");
        let parsed = Some(list)
            .filter(|it| !it.is_empty())
            .and_then(|it| Program::lone(&format!("fn f() {{ ({it},) }}")).ok());
        let mut nodes = parsed
            .iter()
            .flat_map(Program::files)
            .flat_map(|it| it.root().descendants());
        let parts = nodes
            .find(|it| it.kind() == Kind::Tuple)
            .into_iter()
            .flat_map(Node::children);
        let read = |(node, &(_, ty)): (Node<'_>, &(_, &Ty))| {
            self.read(node, &|it| {
                (it == expr::unparenthesised(node)).then(|| ty.clone())
            })
        };
        parts.zip(texts).map(read).collect()
    }

    /// Whether `expression`, which was read, is a leaf or two steps at most from some.
    pub fn may_build(&self, expression: &Expression) -> bool {
        let is_leaf = |it: &Expression| self.leaf(&it.code.text).is_some();
        let is_step = |it: &Expression, is_operand: &dyn Fn(&Expression) -> bool| {
            let is_known = |name: &str| {
                !name.starts_with(char::is_alphabetic)
                    || library::knows(name)
                    || ["len", "is_empty", "is_none", "is_some"].contains(&name)
            };
            is_leaf(it)
                || it.operation().is_some_and(|(name, operands)| {
                    is_known(name) && operands.iter().all(is_operand)
                })
        };
        is_step(expression, &|it| is_step(it, &is_leaf))
    }
}
