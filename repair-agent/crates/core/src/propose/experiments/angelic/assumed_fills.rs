//! What could fill a hole, where there is no run to force its values.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::evidence::Probes;
use repair_model::experiment::Hole;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use super::{Form, NAME, holes, write};
use crate::propose::SiteContext;
use crate::propose::context::replacement;
use crate::propose::synthesis::table::Condition;

/// The candidates at `spot` if the forced values had asked for one of `wishes`, as far as `fill` could find that.
pub fn assumed(ctx: &SiteContext<'_>, wishes: &[Node<'_>]) -> Vec<Candidate> {
    let is_condition = |&it: &Node<'_>| {
        let is_pair =
            matches!(it.label(), "&&" | "||") && it.children().all(|it| is_predicate(ctx, it));
        is_pair || is_predicate(ctx, it)
    };
    let conditions = wishes.iter().copied().filter(is_condition).flat_map(|it| {
        let (code, opposite) = (Code::of(it), expr::negation(it, &|_| None));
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
    let fills = |(_, form): (Hole, Form)| match form {
        Form::Number(node, _) => wishes
            .iter()
            .filter(|&&it| is_number(ctx, it))
            .map(|&it| replacement(ctx.program.node(node), &Code::of(it), 1.0))
            .collect_vec(),
        form => conditions
            .iter()
            .cartesian_product(["&&", "||", ""])
            .filter_map(|(it, operator)| write(ctx, &form, operator, it))
            .collect(),
    };
    holes(ctx, &Probes::default())
        .into_iter()
        .flat_map(fills)
        .map(|it| it.at(ctx, NAME))
        .collect()
}

/// Whether `code` is a truth value that a table has, or a comparison of its numbers.
pub fn is_predicate(ctx: &SiteContext<'_>, code: Node<'_>) -> bool {
    let code = expr::unparenthesised(code);
    match code.kind() {
        Kind::Binary if expr::is_comparison(code.label()) => {
            code.children().all(|it| is_number(ctx, it))
                && code.children().any(|it| is_column(ctx, it))
        }
        Kind::Unary if code.label() == "!" => code.children().all(|it| is_column(ctx, it)),
        Kind::Literal => false,
        _ => is_column(ctx, code),
    }
}

fn is_number(ctx: &SiteContext<'_>, code: Node<'_>) -> bool {
    let is_arithmetic =
        code.kind() == Kind::Binary && matches!(code.label(), "+" | "-" | "*" | "/" | "%");
    is_column(ctx, code) || (is_arithmetic && code.children().all(|it| is_column(ctx, it)))
}

/// Whether `code` is a recorded value, or a constant that `table` adds. Of a type that is not known, a length counts.
fn is_column(ctx: &SiteContext<'_>, code: Node<'_>) -> bool {
    let term = |code: Node<'_>| ctx.terms.iter().find(|it| it.code.text == code.text());
    let mut literals = ctx
        .body()
        .descendants()
        .filter(|it| it.kind() == Kind::Literal);
    match code.kind() {
        Kind::Literal => {
            matches!(code.text(), "0" | "1")
                || (expr::scalar(code.text()).is_some()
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
                || ctx
                    .program
                    .constants(ctx.node.file.id)
                    .any(|it| it.name == code.text() && it.value.is_some())
        }
    }
}
