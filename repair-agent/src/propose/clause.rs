//! A violated precondition, in the words of the code that made the call.

use super::Spot;
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node, scope};

/// What a call needed, and did not have.
#[derive(Debug)]
pub struct Need<'a> {
    /// The call.
    pub call: Node<'a>,
    /// The condition that it needs.
    pub met: Code,
    /// Its opposite, which held at the failure.
    pub unmet: Code,
}

/// The need of the failing call, if all that it speaks of can be named at `spot`.
pub fn need<'a>(spot: &Spot<'a>) -> Option<Need<'a>> {
    let (program, breach) = (
        spot.program,
        spot.symptom?.breach.as_ref().filter(|it| !it.blames_body)?,
    );
    let (call, conjunct) = (program.node(breach.call?), program.node(breach.conjunct));
    let callee = &program[breach.function];
    let names = callee
        .receiver
        .map(|_| Some("self"))
        .into_iter()
        .chain(callee.parameters.iter().map(|it| it.0.as_deref()));
    let arguments = call.children().skip(usize::from(call.kind() == Kind::Call));
    let bound: Vec<_> = names
        .zip(arguments)
        .filter_map(|(name, argument)| Some((name?, argument)))
        .collect();
    let argument_for = |node: Node<'_>| {
        let found = bound
            .iter()
            .find(|(name, _)| node.kind() == Kind::Path && node.text() == *name);
        found.map(|&(_, argument)| argument)
    };
    let in_scope = program.scope(spot.site);
    let is_nameable = |argument: Node<'a>| {
        let mut variables = argument
            .descendants()
            .filter(|it| it.kind() == Kind::Path)
            .filter_map(scope::resolve);
        variables.all(|binding| in_scope.contains(&binding))
    };
    if !conjunct
        .descendants()
        .filter_map(argument_for)
        .all(is_nameable)
    {
        return None;
    }
    let rewrite = |node: Node<'_>| {
        let argument = argument_for(node)?;
        let is_base = matches!(node.parent_kind(), Some(Kind::MethodCall | Kind::Field))
            && node.previous().is_none();
        let lent = argument
            .child(0)
            .filter(|_| is_base && argument.kind() == Kind::Reference);
        Some(Code::of(lent.unwrap_or(argument)))
    };
    Some(Need {
        call,
        met: Code::rewritten(conjunct, &rewrite),
        unmet: syntax::negation(conjunct, &rewrite),
    })
}
