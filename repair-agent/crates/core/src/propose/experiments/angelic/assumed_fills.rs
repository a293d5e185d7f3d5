//! What could fill a hole, where there is no run to force its values.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::evidence::Probes;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use super::{HoleKind, NAME, holes, write};
use crate::propose::context::replacement;
use crate::propose::synthesis::table::Condition;
use crate::propose::{SiteContext, nodes};

/// The candidates at the site if the forced values had asked for one of `wanted`, as far as `fill` could find that.
pub fn assumed(ctx: &SiteContext<'_>, wanted: &[Node<'_>]) -> Vec<Candidate> {
    let mut conditions = Vec::new();
    for &code in wanted {
        let is_pair =
            matches!(code.label(), "&&" | "||") && code.children().all(|it| is_predicate(ctx, it));
        if is_pair || is_predicate(ctx, code) {
            let condition = Condition {
                code: Code::of(code),
                opposite: expr::negation(code, &|_| None),
                holds: Vec::new(),
                cost: 0.0,
            };
            conditions.extend([condition.clone(), condition.negated()]);
        }
    }
    let mut fills = Vec::new();
    for (_, kind) in holes(ctx, &Probes::default()) {
        if let HoleKind::Number(node, _) = kind {
            let numbers = wanted.iter().filter(|&&it| is_number(ctx, it));
            let node = ctx.program.node(node);
            fills.extend(numbers.map(|&it| replacement(node, &Code::of(it), 1.0)));
        } else {
            let ways = conditions.iter().cartesian_product(["&&", "||", ""]);
            fills.extend(ways.filter_map(|(it, operator)| write(ctx, &kind, operator, it)));
        }
    }
    fills.into_iter().map(|it| it.at(ctx, NAME)).collect()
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
    let term = |code: Node<'_>| ctx.terms.iter().find(|term| term.code.text == code.text());
    let text = code.text();
    let is_size = matches!(code.label(), "len" | "is_empty" | "is_none");
    match code.kind() {
        Kind::Literal => {
            let mut literals = nodes::of_kind(ctx.body(), Kind::Literal);
            matches!(text, "0" | "1")
                || (expr::scalar(text).is_some() && literals.any(|it| it.text() == text))
        }
        Kind::MethodCall if is_size && code.child(0).and_then(term).is_some() => true,
        _ => {
            let mut known = ctx.constants().filter(|it| it.value.is_some());
            term(code).is_some_and(|it| it.ty.is_scalar()) || known.any(|it| it.name == text)
        }
    }
}
