//! What could fill a hole, where there is no run to force its values.

use itertools::Itertools;

use super::{Form, Hole, NAME, holes, write};
use crate::observe::Probes;
use crate::propose::spot::replacement;
use crate::propose::table::Condition;
use crate::propose::{Candidate, Spot};
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node};

/// The candidates at `spot` if the forced values had asked for one of `wishes`, as far as `fill` could find that.
pub fn assumed(spot: &Spot<'_>, wishes: &[Node<'_>]) -> Vec<Candidate> {
    let is_condition = |&it: &Node<'_>| {
        let is_pair =
            matches!(it.label(), "&&" | "||") && it.children().all(|it| is_predicate(spot, it));
        is_pair || is_predicate(spot, it)
    };
    let conditions = wishes.iter().copied().filter(is_condition).flat_map(|it| {
        let (code, opposite) = (Code::of(it), syntax::negation(it, &|_| None));
        [(code.clone(), opposite.clone()), (opposite, code)]
    });
    let conditions = conditions
        .map(|(code, opposite)| Condition {
            code,
            opposite,
            holds: Vec::new(),
            cost: 0.0,
        })
        .collect_vec();
    let fills = |hole: Hole| match hole.form {
        Form::Number(node, _) => wishes
            .iter()
            .filter(|&&it| is_number(spot, it))
            .map(|&it| replacement(spot.program.node(node), &Code::of(it), 1.0))
            .collect_vec(),
        form => conditions
            .iter()
            .cartesian_product(["&&", "||", ""])
            .filter_map(|(it, operator)| write(spot, &form, operator, it))
            .collect(),
    };
    holes(spot, &Probes::default())
        .into_iter()
        .flat_map(fills)
        .map(|it| it.at(spot, NAME))
        .collect()
}

/// Whether `code` is a truth value that a table has, or a comparison of its numbers.
pub fn is_predicate(spot: &Spot<'_>, code: Node<'_>) -> bool {
    let code = syntax::unparenthesised(code);
    match code.kind() {
        Kind::Binary if syntax::is_comparison(code.label()) => {
            code.children().all(|it| is_number(spot, it))
                && code.children().any(|it| is_column(spot, it))
        }
        Kind::Unary if code.label() == "!" => code.children().all(|it| is_column(spot, it)),
        Kind::Literal => false,
        _ => is_column(spot, code),
    }
}

fn is_number(spot: &Spot<'_>, code: Node<'_>) -> bool {
    let is_arithmetic =
        code.kind() == Kind::Binary && matches!(code.label(), "+" | "-" | "*" | "/" | "%");
    is_column(spot, code) || (is_arithmetic && code.children().all(|it| is_column(spot, it)))
}

/// Whether `code` is a recorded value, or a constant that `table` adds. Of a type that is not known, a length counts.
fn is_column(spot: &Spot<'_>, code: Node<'_>) -> bool {
    let term = |code: Node<'_>| spot.terms.iter().find(|it| it.code.text == code.text());
    let mut literals = spot
        .body()
        .descendants()
        .filter(|it| it.kind() == Kind::Literal);
    match code.kind() {
        Kind::Literal => {
            matches!(code.text(), "0" | "1")
                || (syntax::scalar(code.text()).is_some()
                    && literals.any(|it| it.text() == code.text()))
        }
        Kind::MethodCall
            if matches!(code.label(), "len" | "is_empty" | "is_none")
                && code.child(0).and_then(term).is_some() =>
        {
            true
        }
        _ => {
            term(code).is_some_and(|it| it.ty.is_scalar())
                || spot
                    .program
                    .constants(spot.node.file.id)
                    .any(|it| it.name == code.text() && it.value.is_some())
        }
    }
}
