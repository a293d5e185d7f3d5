//! Asks the compiler for the types of variables and expressions.
//!
//! Each question is a cast that cannot succeed: `&(x) as ()`. The compiler checks casts after it has
//! inferred everything else, so its complaint names the final type.

use std::collections::{BTreeSet, HashMap};

use crate::error::Result;
use crate::lab::{Lab, Mode, Target};
use crate::source::syntax::Code;
use crate::source::{FunctionId, Kind, Node, NodeId, Program, SiteId, Ty, Weave, syntax};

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
                .filter_map(|node| Some((node.id(), super::type_of(program, node)?)))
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
            syntax::is_condition(it)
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
            Kind::Literal => syntax::scalar(node.text()).map(|(ty, _)| Ty::new(ty)),
            Kind::Binary
                if syntax::is_comparison(node.label()) || matches!(node.label(), "&&" | "||") =>
            {
                Some(Ty::new("bool"))
            }
            kind => (kind == Kind::Binding || is_worth_asking(node)).then(|| guess.clone()),
        };
        Self(
            nodes
                .filter_map(|node| {
                    Some((
                        node.id(),
                        super::type_of(program, node).or_else(|| assumed(node))?,
                    ))
                })
                .collect(),
        )
    }

    /// The type of a binding or an expression, if the compiler told it.
    pub fn of(&self, node: Node<'_>) -> Option<&Ty> {
        self.0.get(&syntax::unparenthesised(node).id())
    }

    /// `node` as a plain value. Arithmetic accepts a reference to a number, but little else does.
    pub fn value(&self, node: Node<'_>) -> Code {
        match self.of(node).and_then(Ty::referent) {
            Some(referent) if referent.is_scalar() => Code::of(node).prefixed("*"),
            _ => Code::of(node),
        }
    }
}

/// The types in `functions`, as they are when `targets` are built.
pub fn ask(
    lab: &Lab<'_>,
    program: &Program,
    functions: &BTreeSet<FunctionId>,
    targets: &[&Target],
) -> Result<Types> {
    let (mut types, mut open) = (Types::default(), functions.clone());
    // A crate that fails to build keeps those that depend on it from being asked.
    while !open.is_empty() {
        let mut weave = Weave::new(program);
        for &function in &open {
            let mut asked = BTreeSet::new();
            for (site, _) in program.sites_of(function) {
                let subjects = subjects(program, site).filter(|(node, _)| asked.insert(*node));
                let questions =
                    subjects.map(|(node, text)| (format!("let _ = &({text}) as ();"), Some(node)));
                weave.at_site(site, questions.collect());
            }
        }
        let woven = weave.finish();
        let mut answered = BTreeSet::new();
        for error in lab.build(&woven.texts, Mode::Woven, targets)? {
            if let Some(span) = error.spans.first()
                && let Some(&node) = woven.tag(&span.path, span.offset)
                && let Some(ty) = error.message.strip_prefix("non-primitive cast: `&")
                && let Some(ty) = ty.strip_suffix("` as `()`")
            {
                types.0.entry(node).or_insert_with(|| Ty::new(ty));
                answered.insert(node.file);
            }
        }
        if answered.is_empty() {
            break;
        }
        open.retain(|&function| !answered.contains(&program[function].node.file));
    }
    Ok(types)
}

/// The bindings in scope at `site` and the expressions that it evaluates, each with its text.
fn subjects(program: &Program, site: SiteId) -> impl Iterator<Item = (NodeId, &str)> {
    let bindings = program
        .scope(site)
        .into_iter()
        .map(|binding| (binding.id(), binding.label()));
    let expressions = program
        .own_nodes(site)
        .filter(|&node| is_worth_asking(node));
    bindings.chain(expressions.map(|node| (node.id(), node.text())))
}

fn is_worth_asking(node: Node<'_>) -> bool {
    use Kind::*;
    let is_callee = syntax::is_callee(node);
    let jumps = |it: Node<'_>| {
        matches!(it.kind(), Return | Break | Continue | Matches) || it.text().contains("$(")
    };
    syntax::is_expression(node)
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

#[cfg(test)]
impl Types {
    /// The declared types in all of `program`, for tests that run no compiler.
    pub fn of_all(program: &Program) -> Self {
        Self::declared(program, program.functions().map(|(id, _)| id))
    }
}
