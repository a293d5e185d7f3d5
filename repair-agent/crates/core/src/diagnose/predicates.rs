//! The predicates that may describe a failing state at a site.

use itertools::iproduct;
use repair_model::evidence::{Sample, Term};
use repair_syntax::logic::Formula;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Program};

use super::background::{self, Background};
use crate::synthesis::{self, Expression, Synthesiser};

/// That of an equation of two terms. Sums are too easily a coincidence.
const MOST_COST: f64 = 2.15;

/// A condition over the terms of a site.
#[derive(Debug, Clone)]
pub struct Predicate {
    /// How it is written.
    pub code: Code,
    /// How its opposite is.
    pub opposite: Code,
    /// What it means.
    pub formula: Formula,
}

impl Predicate {
    /// The condition `code`, whose opposite is written `opposite`.
    pub fn new(background: &Background, code: Code, opposite: Code) -> Self {
        Self {
            formula: background.read(&code.text),
            code,
            opposite,
        }
    }

    fn negated(&self) -> Self {
        Self {
            code: self.opposite.clone(),
            opposite: self.code.clone(),
            formula: self.formula.clone().negated(),
        }
    }
}

/// The predicates over the recorded `terms` that hold in `state`, simplest first.
pub fn holding(
    program: &Program,
    background: &Background,
    terms: &[(Term, bool)],
    state: &Sample,
) -> Vec<Predicate> {
    // A query says in the type's own words what a field or a comparison says too.
    let cost = |term: &Term| match term.ty.is("bool") {
        true => Some(0.1 * term.depth as f64 + if term.is_call { 0.0 } else { 0.05 }),
        false => term.ty.is_integer().then_some(1.0),
    };
    let row = synthesis::row(state);
    let mut leaves = synthesis::leaves(terms.iter().map(|it| &it.0), cost);
    leaves.retain(|it| it.value(&row).is_ok());
    let conditions = Synthesiser::new(leaves)
        .conditions(MOST_COST, &[])
        .into_iter();
    // That a number is not 0 or not another, or how it lies to 1, sets few runs apart and explains none.
    let is_telling = |it: &Expression| match it.operation() {
        Some((operator, [_, right])) if right.is_constant() => {
            right.code.text == "0" && ["==", "<"].contains(&operator)
        }
        Some((operator, _)) => operator != "!=",
        None => true,
    };
    let predicate = |it: Expression| {
        let it = it.without('<');
        Predicate::new(background, it.code.clone(), it.negated().code)
    };
    let holding = conditions
        .filter(|it| it.holds(&row) && is_telling(it))
        .map(predicate);
    let implications = terms
        .iter()
        .flat_map(|(object, _)| mined(program, background, object));
    holding.chain(implications).collect()
}

/// The ways in which the implications in the contracts of `object`, and their three mutations, are broken.
fn mined(program: &Program, background: &Background, object: &Term) -> Vec<Predicate> {
    let clauses = program
        .methods(&object.ty)
        .flat_map(|it| program.node(it.node).children())
        .filter(|it| it.kind() == Kind::Clause);
    let nodes = clauses
        .chain(program.invariants(object.ty.head()))
        .flat_map(Node::descendants);
    let side = |node: Node<'_>| {
        let code = background::on(expr::inside_old(node).unwrap_or(node), &object.code);
        let predicate = Predicate::new(background, code.clone(), code.negated());
        [predicate.negated(), predicate]
    };
    let implications = nodes
        .filter(|&it| expr::callee_name(it) == Some("implies"))
        .filter_map(|it| it.child(1).zip(it.child(2)));
    let pairs =
        implications.flat_map(|(premise, conclusion)| iproduct!(side(premise), side(conclusion)));
    let both = |(left, right): (Predicate, Predicate)| {
        let opposite = left.opposite.binary("||", &right.opposite);
        Predicate::new(background, left.code.binary("&&", &right.code), opposite)
    };
    pairs.map(both).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use repair_model::evidence::{Types, terms};

    use super::*;

    const DOOR: &str = "
        enum Lock { Open, Shut { turns: u8 } }
        struct Door { lock: Lock }
        impl Door {
            fn is_ajar(&self) -> bool { ajar() }
            fn is_armed(&self) -> bool { armed() }
            #[ensure(implies(old(self.is_ajar()), !self.is_armed()))]
            fn push(&mut self) { swing(); }
        }";

    /// The predicates at `swing()`, in a state where only the terms in `truths` hold.
    fn predicates(truths: &[&str]) -> Vec<String> {
        let program = Program::of(DOOR);
        let site = program.site_around(program.find("swing()")).unwrap();
        let terms = terms::at(&program, &Types::of_all(&program), site);
        let values = terms.iter().enumerate().filter(|(_, it)| it.ty.is("bool"));
        let values = values.map(|(at, it)| (at, i128::from(truths.contains(&&*it.code.text))));
        let state = Sample {
            step: 0,
            values: values.collect(),
        };
        let background = Background::new(&program, terms.iter());
        let terms = terms.into_iter().map(|it| (it, true)).collect_vec();
        let found = holding(&program, &background, &terms, &state);
        found.into_iter().map(|it| it.code.text).collect()
    }

    #[test]
    fn the_variant_of_an_enum_is_a_predicate() {
        let found = predicates(&["matches!(self.lock, Lock::Shut { .. })"]);
        assert!(found.contains(&"matches!(self.lock, Lock::Shut { .. })".to_owned()));
        assert!(found.contains(&"!matches!(self.lock, Lock::Open)".to_owned()));
    }

    #[test]
    fn an_implication_and_its_three_mutations_can_each_be_broken() {
        let mined = predicates(&[]).into_iter().filter(|it| it.contains("&&"));
        assert_eq!(
            mined.sorted().collect_vec(),
            [
                "!self.is_ajar() && !self.is_armed()",
                "!self.is_ajar() && self.is_armed()",
                "self.is_ajar() && !self.is_armed()",
                "self.is_ajar() && self.is_armed()",
            ]
        );
    }
}
