//! The wrong variable, field, constant or query, where another of the same type was meant.

use itertools::Itertools;
use repair_model::evidence::Term;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::propose::context::replacements;
use crate::propose::{Proposal, SiteContext, nodes};

/// What all replacements of one expression share between them.
const PRIOR: f64 = 0.4;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.expressions().filter(|&node| is_read_of_state(node)) {
        let Some(ty) = ctx.ty(node) else { continue };
        let is_target = nodes::is_target(node);
        // A receiver may be a value or a reference to one.
        let is_base = expr::is_base(node);
        // A key may be of any type that has an order.
        let is_key = node.parent_kind() == Some(Kind::Closure)
            && node
                .ancestors()
                .nth(2)
                .is_some_and(|it| it.label().ends_with("_key"));
        let fits = |term: &&Term| {
            let is_sibling =
                || term.code.text.rsplit_once('.').map(|it| it.0) == node.child(0).map(Node::text);
            (term.ty.fits(ty)
                || (is_key && term.ty.is_scalar() && is_sibling())
                || (is_base && term.ty.peeled() == ty.peeled()))
                && (!is_target || ctx.is_mutable(term))
        };
        let terms = ctx.terms.iter().filter(fits);
        let terms = terms.map(|term| (term.code.clone(), likeness(ctx, node, term)));
        let is_constant = node.text().starts_with(char::is_uppercase);
        let constants = ctx.constants().filter(|it| it.ty.fits(ty) && !is_target);
        let constants =
            constants.map(|it| (Code::atom(&it.name), if is_constant { 2.0 } else { 0.2 }));
        // `x = x` and `x < x` only remove what was there.
        let partner = expr::partner(node).map(Node::text);
        let old = expr::one_line(node.text());
        let is_new =
            |(code, _): &(Code, f64)| code.text != old && Some(code.text.as_str()) != partner;
        let choices: Vec<_> = terms.chain(constants).filter(is_new).collect();
        let total = 3.0 + choices.iter().map(|(_, weight)| weight).sum::<f64>();
        // Any flag that happens to be off passes a test by switching the failing code off.
        let total = if ty.is("bool") { 3.0 * total } else { total };
        let weigh = |(code, weight)| (code, PRIOR * weight / total);
        proposals.extend(replacements(node, choices.into_iter().map(weigh)));
    }
    proposals
}

/// Whether `node` has the form of a term.
fn is_read_of_state(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Path => true,
        Kind::Field | Kind::MethodCall => {
            node.child(1).is_none() && node.child(0).is_some_and(is_read_of_state)
        }
        Kind::Unary => node.label() == "*" && node.child(0).is_some_and(is_read_of_state),
        _ => false,
    }
}

/// How easily `node` is written where `term` was meant.
fn likeness(ctx: &SiteContext<'_>, node: Node<'_>, term: &Term) -> f64 {
    let (old, new) = (expr::one_line(node.text()), &term.code.text);
    let form = match (old.rsplit_once('.'), new.rsplit_once('.')) {
        (None, None) => 2.0,
        (Some(old), Some(new)) if old.0 == new.0 || old.1 == new.1 => 3.0,
        _ => 1.0 / (1 + term.depth) as f64,
    };
    let shares_word = words(&old).any(|word| words(new).contains(&word));
    form * if shares_word { 1.5 } else { 1.0 } * if ctx.is_unused(term) { 3.0 } else { 1.0 }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|&word| word.len() > 1 && word != "self")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn only_values_of_the_same_type_are_offered() {
        let found = results(propose, "fn f(a: u8, b: u8, c: char) { g(a); }", "g(");
        assert_eq!(found, ["fn f(a: u8, b: u8, c: char) { g(b); }"]);
    }

    #[test]
    fn a_sort_key_may_be_a_field_of_another_type() {
        let text = "struct S { id: u32, due: i64 } fn f() { v.sort_by_key(|s: &S| s.id); }";
        assert!(offers(&results(propose, text, "s.id"), "s.due"));
    }

    #[test]
    fn a_sibling_field_comes_before_an_unrelated_variable() {
        let text =
            "struct S { low: u8, high: u8 } impl S { fn f(&self, n: u8) { h(n); g(self.low); } }";
        let found = results(propose, text, "g(");
        assert!(found[0].contains("g(self.high)") && offers(&found, "g(n)"));
    }
}
