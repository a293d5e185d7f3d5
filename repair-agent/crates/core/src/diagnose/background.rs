//! What is known at a site before any run: definitions of queries, invariants, and what types promise.

use std::collections::HashSet;

use repair_model::evidence::Term;
use repair_syntax::logic::{Formula, Sum, Theory};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Function, Kind, Node, Program};

/// The facts about the terms of one site.
#[derive(Debug, Clone, Default)]
pub struct Background {
    /// The facts.
    pub theory: Theory,
    integers: HashSet<String>,
}

impl Background {
    /// Gathers the facts about `terms`.
    pub fn new<'a>(program: &Program, terms: impl Iterator<Item = &'a Term> + Clone) -> Self {
        let integers = terms.clone().filter(|it| it.ty.is_integer());
        let mut background = Self {
            theory: Theory::default(),
            integers: integers.map(|it| it.code.text.clone()).collect(),
        };
        let mut facts = Vec::new();
        for term in terms {
            let text = &term.code.text;
            if term.ty.is_unsigned() {
                facts.extend(Formula::compare(&Sum::term(text), ">=", &Sum::number(0)));
            } else if term.ty.is_collection() {
                let is_empty = format!("{text}.is_empty()");
                facts.extend(background.equivalence(&is_empty, &format!("{text}.len() == 0")));
            }
            let invariants = program.invariants(term.ty.head());
            facts.extend(invariants.map(|clause| background.read(&on(clause, &term.code).text)));
            let methods = program.methods(&term.ty);
            for method in methods.filter(|it| it.receiver.is_some() && it.parameters.is_empty()) {
                let Some(value) = definition(program, method).map(|it| on(it, &term.code)) else {
                    continue;
                };
                let call = term.code.dot(&format!("{}()", method.name));
                if method.output.is("bool") {
                    facts.extend(background.equivalence(&call.text, &value.text));
                } else if method.output.is_integer() {
                    facts.push(background.read(&call.binary("==", &value).text));
                }
            }
        }
        background.theory = Theory(facts);
        background
    }

    /// A condition over these terms as a formula.
    pub fn read(&self, condition: &str) -> Formula {
        Formula::read(&expr::one_line(condition), &|name| {
            self.integers.contains(name) || name.ends_with(".len()")
        })
    }

    fn equivalence(&self, left: &str, right: &str) -> [Formula; 2] {
        [
            self.read(left).implying(self.read(right)),
            self.read(right).implying(self.read(left)),
        ]
    }
}

/// What `method` returns, if its body is that one expression.
pub fn definition<'a>(program: &'a Program, method: &Function) -> Option<Node<'a>> {
    let first = program.node(method.body).child(0)?;
    let is_result = first.kind() == Kind::Statement && !first.text().ends_with(';');
    first
        .child(0)
        .filter(|_| is_result && first.next().is_none())
}

/// `expression`, which speaks of `self`, said of `object`.
pub fn on(expression: Node<'_>, object: &Code) -> Code {
    Code::rewritten(expression, &|node| {
        (node.kind() == Kind::Path && node.text() == "self").then(|| object.clone())
    })
}
