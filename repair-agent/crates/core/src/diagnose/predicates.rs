//! The predicates that may describe a failing state at a site.

use itertools::{Itertools, iproduct};
use repair_model::evidence::{Sample, Term};
use repair_syntax::logic::{Formula, Sum};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Program};

use super::background::{self, Background};

/// Comparisons grow with the square of this.
const MOST_INTEGERS: usize = 12;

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
    let values = || state.values.iter();
    let recorded = || values().map(|(&position, &value)| (&terms[position].0, value));
    // A query says in the type's own words what a field or a comparison says too.
    let truths = recorded()
        .filter(|(term, _)| term.ty.is("bool"))
        .sorted_by_key(|(term, _)| (term.depth, !term.is_call));
    let truths = truths.map(|(term, value)| {
        let predicate = Predicate {
            code: term.code.clone(),
            opposite: term.code.negated(),
            formula: Formula::Atom(term.code.text.clone()),
        };
        if value == 0 {
            predicate.negated()
        } else {
            predicate
        }
    });
    let integers = recorded()
        .filter(|(term, _)| term.ty.is_integer())
        .take(MOST_INTEGERS)
        .collect_vec();
    let signs = integers.iter().filter_map(|&(term, value)| match value {
        0 => compare(term, "==", None),
        ..0 => compare(term, "<", None),
        _ => None,
    });
    let pairs = integers
        .iter()
        .cartesian_product(&integers)
        .filter(|(a, b)| a.0.ty == b.0.ty && a.0.code != b.0.code);
    let orders = pairs.filter(|(a, b)| a.1 >= b.1).flat_map(|(a, b)| {
        let operators = if a.1 == b.1 {
            [">=", "=="]
        } else {
            [">", ">="]
        };
        operators
            .into_iter()
            .filter_map(|operator| compare(a.0, operator, Some(b.0)))
    });
    let implications = terms
        .iter()
        .flat_map(|(object, _)| mined(program, background, object));
    truths
        .chain(signs)
        .chain(orders)
        .chain(implications)
        .collect()
}

fn compare(left: &Term, operator: &str, right: Option<&Term>) -> Option<Predicate> {
    let code = right.map_or(Code::atom("0"), |it| it.code.clone());
    let sum = right.map_or(Sum::number(0), |it| Sum::term(&it.code.text));
    Some(Predicate {
        formula: Formula::compare(&Sum::term(&left.code.text), operator, &sum)?,
        opposite: left.code.binary(expr::opposite(operator), &code),
        code: left.code.binary(operator, &code),
    })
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
