//! A missing call: a method that puts an object into the state that the failing code needs.

use super::spot::quoted;
use super::{Idea, Spot, need};
use crate::source::{ClauseKind, Kind, Receiver};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    let need = need::of(spot);
    let receiver = need
        .as_ref()
        .filter(|it| it.failing.kind() == Kind::MethodCall)
        .and_then(|it| it.failing.child(0));
    let mut ideas = Vec::new();
    for object in spot.terms.iter().filter(|term| spot.is_mutable(term)) {
        let is_receiver = receiver.is_some_and(|it| it.text() == object.code.text);
        let commands = spot.program.methods(&object.ty).filter(|method| {
            method.receiver == Some(Receiver::Mutable)
                && method.parameters.is_empty()
                && !(method.is_unsafe || method.is_async || method.node == spot.function.node)
        });
        for command in commands {
            let call = object.code.dot(&format!("{}()", command.name)).text;
            let prior = if is_receiver { 0.1 } else { 0.02 }
                * if command.output.is("()") { 1.0 } else { 0.2 };
            // A command that is always allowed is the safer way to reach a state.
            let mut clauses = spot
                .program
                .node(command.node)
                .children()
                .map(|it| ClauseKind::named(it.label()));
            let prior = if clauses.any(|kind| kind == Some(ClauseKind::Require)) {
                prior * 0.7
            } else {
                prior
            };
            let summary = format!("call {} first", quoted(&call));
            ideas.extend(
                spot.insertion(&format!("{call};"))
                    .map(|edits| Idea::new(edits, prior, summary)),
            );
            if let Some(need) = need.as_ref().filter(|_| is_receiver) {
                let summary = format!("call {} when {}", quoted(&call), quoted(&need.unmet.text));
                let edits = spot.insertion(&format!("if {} {{\n\t{call};\n}}", need.unmet.text));
                ideas.extend(edits.map(|edits| Idea::new(edits, prior * 0.8, summary)));
            }
        }
    }
    ideas
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results, results_after_breach};

    const READER: &str = "impl R {
        fn open(&mut self) {}
        fn name(&self) {}
        #[require(!self.closed())] fn read(&mut self) -> u8 { 0 }
    }";

    #[test]
    fn the_receiver_is_prepared_always_or_when_the_clause_is_false() {
        let text = format!("{READER} fn f(r: &mut R) {{ g(r.read()); }}");
        let found = results_after_breach(propose, &text, "g(", "r.read()", "!self.closed()");
        assert!(
            found[0].contains("r.open(); g(") && offers(&found, "if r.closed() { r.open(); } g(")
        );
        assert!(!offers(&found, "r.name()"));
    }

    #[test]
    fn a_shared_reference_gets_no_call() {
        assert!(results(propose, &format!("{READER} fn f(r: &R) {{ g(r); }}"), "g(").is_empty());
    }
}
