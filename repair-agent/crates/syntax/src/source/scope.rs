//! Which variables a piece of code can see.

use itertools::Itertools;

use super::{Kind, Node, Ty, expr};

/// The bindings in scope in front of `node`, nearest first, without the shadowed ones.
pub fn before(node: Node<'_>) -> Vec<Node<'_>> {
    collect(Vec::new(), node)
}

/// The bindings in scope at the end of `block`, nearest first.
pub fn at_end(block: Node<'_>) -> Vec<Node<'_>> {
    let mut patterns: Vec<_> = block.children().flat_map(patterns_of).collect();
    patterns.reverse();
    collect(patterns, block)
}

/// The binding that `path`, a use of a variable, refers to.
pub fn resolve(path: Node<'_>) -> Option<Node<'_>> {
    before(path)
        .into_iter()
        .find(|binding| binding.label() == path.text())
}

/// The bindings outside `node` that it uses, each once.
pub fn free(node: Node<'_>) -> Vec<Node<'_>> {
    node.descendants()
        .filter(|it| it.kind() == Kind::Path)
        .filter_map(resolve)
        .filter(|it| !node.holds(&it.range()))
        .unique_by(|it| it.id())
        .collect()
}

/// The type that is written where `node`, a variable or a use of one, is declared.
pub fn written_type(node: Node<'_>) -> Option<Ty> {
    let binding = match node.kind() {
        Kind::Binding => node,
        Kind::Path => resolve(node)?,
        _ => return None,
    };
    let ty = binding
        .next()
        .filter(|it| it.kind() == Kind::Type && binding.previous().is_none())?;
    Some(Ty::new(ty.text()))
}

/// The expression that gives `binding` its value, unless it is a parameter.
pub fn source(binding: Node<'_>) -> Option<Node<'_>> {
    let mut around = binding.ancestors().skip(1);
    let holder = around.find(|it| it.kind() != Kind::Pattern)?;
    match holder.kind() {
        Kind::Arm => holder.parent()?.child(0),
        Kind::Let | Kind::Matches | Kind::For => holder.child(1),
        _ => None,
    }
}

/// Whether the variable is declared `mut`.
pub fn is_mutable(binding: Node<'_>) -> bool {
    binding.text().starts_with("mut ")
}

fn collect<'a>(mut patterns: Vec<Node<'a>>, node: Node<'a>) -> Vec<Node<'a>> {
    let around = node.ancestors();
    for inner in around.take_while(|it| it.kind() != Kind::Function) {
        let Some(outer) = inner.parent() else { break };
        let earlier = outer.children().take_while(|&sibling| sibling != inner);
        let mut visible: Vec<_> = match outer.kind() {
            // A clause stands in front of the parameters that it speaks of.
            Kind::Function => outer.children().flat_map(patterns_of).collect(),
            Kind::Block | Kind::Closure | Kind::Arm | Kind::While | Kind::Binary => {
                earlier.flat_map(patterns_of).collect()
            }
            Kind::For if inner.next().is_none() => earlier.flat_map(patterns_of).collect(),
            Kind::If if outer.child(1) == Some(inner) => earlier.flat_map(patterns_of).collect(),
            _ => Vec::new(),
        };
        visible.reverse();
        patterns.extend(visible);
    }
    patterns
        .into_iter()
        .flat_map(Node::descendants)
        .filter(|it| it.kind() == Kind::Binding)
        .unique_by(|binding| binding.label())
        .collect()
}

/// The patterns whose names `node` brings into scope for what follows it.
fn patterns_of(node: Node<'_>) -> Vec<Node<'_>> {
    match node.kind() {
        Kind::Pattern => vec![node],
        Kind::Let => node.child(0).into_iter().collect(),
        _ => expr::chain(node, "&&")
            .into_iter()
            .filter(|it| it.kind() == Kind::Matches)
            .filter_map(|it| it.child(0))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Program;

    #[test]
    fn names_follow_rusts_scopes() {
        for (body, expected) in [
            ("let a = 1; let b = HERE;", "a p self"),
            ("{ let a = 1; } let p = 2; HERE;", "p self"),
            ("for (i, x) in v { HERE; }", "i x p self"),
            ("for i in HERE {}", "p self"),
            ("if let Some(a) = p && HERE {}", "a p self"),
            ("if let Some(a) = p {} else { HERE; }", "p self"),
            (
                "match p { None => 0, Some(n) if n > 0 => HERE };",
                "n p self",
            ),
            ("let f = |c| HERE;", "c p self"),
            ("let a = 1; fn inner(q: u8) { HERE; }", "q"),
        ] {
            let program = Program::of(&format!("impl S {{ fn f(&self, p: u8) {{ {body} }} }}"));
            let bindings = before(program.find("HERE"));
            let names = bindings.into_iter().map(Node::label).join(" ");
            assert_eq!(names, expected, "{body}");
        }
    }
}
