//! Decides which violated clauses may be switched off for an experiment.

use std::collections::HashSet;

use repair_syntax::source::{Function, Kind, Node, Program, expr};

/// Whether `clause` is an attribute on which no unsafe code can rely.
///
/// Unsafe code counts if the clause's function may call it, or if it belongs to the same type, where a
/// later call may trust the state that this one leaves.
pub fn may_waive(program: &Program, clause: Node<'_>) -> bool {
    let function = program.function_around(clause).map(|it| &program[it]);
    let states_clause = |owner: &str| program.invariants(owner).any(|stated| stated == clause);
    let is_home = |other: &&Function| match function {
        Some(own) if own.owner.is_some() => other.owner_name() == own.owner_name(),
        Some(own) => other.node == own.node,
        None => other.owner_name().is_some_and(states_clause),
    };
    let functions = program.functions().map(|(_, it)| it);
    let functions: Vec<_> = functions.filter(|it| !it.is_test).collect();
    let mut reached: Vec<_> = functions.iter().copied().filter(is_home).collect();
    let (mut called, mut next) = (HashSet::new(), 0);
    while let Some(body) = reached.get(next).map(|it| program.node(it.body)) {
        let callees = body.descendants().filter_map(expr::callee_name);
        for name in callees.filter(|&name| called.insert(name)) {
            reached.extend(functions.iter().filter(|it| it.name == name));
        }
        next += 1;
    }
    let texts = reached.iter().map(|it| program.node(it.node).text());
    clause.parent_kind() == Some(Kind::Clause)
        && function.is_none_or(|it| !it.is_const && !it.is_test)
        && !texts.flat_map(expr::words).any(|word| word == "unsafe")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_that_unsafe_code_may_rely_on_stays_on() {
        let program = Program::of(
            "#[invariant(self.at < 8)] impl Raw {
                #[require(at < 7)] fn seek(&mut self, at: usize) { self.at = at; }
                fn read(&self) -> u8 { unsafe { *self.bytes.get_unchecked(self.at) } }
            }
            #[require(n > 1)] unsafe fn bare(n: u8) {}
            #[require(n > 2)] fn wrapper(n: u8) { inner(n) }
            fn inner(n: u8) { unsafe { bare(n) } }
            #[require(n > 3)] fn safe(n: u8) { check!(n > 4); }",
        );
        let clauses = ["self.at < 8", "at < 7", "n > 1", "n > 2", "n > 3", "n > 4"];
        let is_waived = |clause: &&str| may_waive(&program, program.find(clause));
        let waived: Vec<_> = clauses.into_iter().filter(is_waived).collect();
        assert_eq!(waived, ["n > 3"]);
    }
}
