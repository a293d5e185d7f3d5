//! Decides which violated clauses may be switched off for an experiment.

use std::collections::HashSet;

use repair_syntax::source::{Function, Kind, Node, Program, expr};

/// Whether `clause` is an attribute on which no unsafe code can rely.
///
/// Unsafe code counts if the clause's function may call it, or if it belongs to the same type, where a
/// later call may trust the state that this one leaves.
pub fn may_waive(program: &Program, clause: Node<'_>) -> bool {
    let function = program.function_around(clause).map(|it| &program[it]);
    let is_home = |it: &Function| match function {
        Some(own) => {
            it.node == own.node || (own.owner.is_some() && it.owner_name() == own.owner_name())
        }
        None => it
            .owner_name()
            .is_some_and(|name| program.invariants(name).any(|it| it == clause)),
    };
    let functions = || {
        program
            .functions()
            .map(|(_, it)| it)
            .filter(|it| !it.is_test)
    };
    let mut reached: Vec<_> = functions().filter(|it| is_home(it)).collect();
    let (mut called, mut next) = (HashSet::new(), 0);
    while let Some(body) = reached.get(next).map(|it| program.node(it.body)) {
        for name in body
            .descendants()
            .filter_map(expr::callee_name)
            .filter(|&it| called.insert(it))
        {
            reached.extend(functions().filter(|it| it.name == name));
        }
        next += 1;
    }
    let is_unsafe =
        |it: &&Function| expr::words(program.node(it.node).text()).any(|word| word == "unsafe");
    clause.parent_kind() == Some(Kind::Clause)
        && function.is_none_or(|it| !it.is_const && !it.is_test)
        && !reached.iter().any(is_unsafe)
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
        let waived = clauses
            .into_iter()
            .filter(|it| may_waive(&program, program.find(it)));
        assert_eq!(waived.collect::<Vec<_>>(), ["n > 3"]);
    }
}
