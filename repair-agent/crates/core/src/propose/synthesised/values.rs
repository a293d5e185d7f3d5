//! The wrong value, where another of the same type was meant: a variable, a field, a constant, a variant or a call.

use std::collections::HashMap;

use itertools::{Itertools, chain};
use repair_model::evidence::Term;
use repair_syntax::source::{Kind, Node, Ty, expr};

use super::shares;
use crate::propose::writing::replacement;
use crate::propose::{Proposal, SiteContext, nodes};
use crate::synthesis::Expression;

const MOST_CHOICES: usize = 10;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let (mut proposals, mut by_type) = (Vec::new(), HashMap::new());
    for node in ctx.expressions().filter(|it| it.kind() != Kind::Paren) {
        let Some(ty) = expected_type(ctx, node).filter(|it| !it.is("()")) else {
            continue;
        };
        let prior = match (node.kind(), node.text()) {
            (Kind::Literal, "0" | "1") => 0.15,
            (Kind::Literal, _) => 0.04,
            // Any flag that happens to be off passes a test by switching the failing code off.
            _ if is_read_of_state(node) => {
                if ty.is("bool") {
                    0.13
                } else {
                    0.4
                }
            }
            _ if ty.is("bool") || node.kind() == Kind::Reference => continue,
            _ => 0.1,
        };
        let is_value = !nodes::is_target(node)
            && !expr::is_base(node)
            && node.parent_kind() != Some(Kind::Reference);
        let values = by_type
            .entry(ty.clone())
            .or_insert_with(|| ctx.synthesiser().values(&ty));
        let places = ctx
            .terms
            .iter()
            .filter(|it| may_stand_for(ctx, it, node, &ty));
        let places = places.filter_map(|it| ctx.synthesiser().leaf(&it.code.text));
        // `x = x` and `x < x` only remove what was there.
        let (old, partner) = (ctx.read(node), expr::partner(node).map(Node::text));
        let is_new = |it: &&Expression| {
            let text = it.code.text.as_str();
            // Arithmetic is for steps to add, unless the crate has it elsewhere.
            let is_sum = it
                .operation()
                .is_some_and(|(_, all)| all.len() > 1 && all[0].ty.peeled().is_scalar());
            text != old.code.text
                && Some(text) != partner
                && (!is_sum || ctx.synthesiser().leaf(text).is_some())
        };
        let choices = chain(places, values.iter().filter(|_| is_value)).filter(is_new);
        let weigh = |it: &Expression| {
            Some((
                it.code.clone(),
                likeness(node, it)? * ctx.weight(it) * ctx.states.support(&old, it),
            ))
        };
        let weighed = choices.unique_by(|it| &it.code.text).filter_map(weigh);
        let likeliest = shares(weighed, prior, MOST_CHOICES).into_iter();
        proposals.extend(likeliest.map(|(code, prior)| replacement(node, &code, prior)));
    }
    proposals
}

/// The type of `node`; for a number, that of what it stands beside, as the compiler is asked of it alone.
fn expected_type(ctx: &SiteContext<'_>, node: Node<'_>) -> Option<Ty> {
    if node.kind() != Kind::Literal {
        return ctx.ty(node).cloned();
    }
    let (own, _) = expr::scalar(node.text())?;
    let mut beside = node
        .parent()?
        .children()
        .filter(|&it| it != node)
        .filter_map(|sibling| {
            let binding = sibling.child(0).filter(|_| sibling.kind() == Kind::Pattern);
            ctx.ty(binding.unwrap_or(sibling))
        });
    let own = Ty::new(own);
    Some(beside.find(|it| it.fits(&own)).cloned().unwrap_or(own))
}

/// Whether `term` can be written, as it is, in place of `node`.
fn may_stand_for(ctx: &SiteContext<'_>, term: &Term, node: Node<'_>, ty: &Ty) -> bool {
    // A key may be of any type that has an order.
    let is_key = node.parent_kind() == Some(Kind::Closure)
        && node
            .ancestors()
            .nth(2)
            .is_some_and(|it| it.label().ends_with("_key"))
        && term.code.text.rsplit_once('.').map(|it| it.0) == node.child(0).map(Node::text);
    // A receiver may be a value or a reference to one.
    let is_alike = expr::is_base(node) && term.ty.peeled().fits(&ty.peeled());
    (term.ty.fits(ty) || is_alike || is_key) && (!nodes::is_target(node) || ctx.is_mutable(term))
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

/// How easily `node` is written where `meant` should be, if at all.
fn likeness(node: Node<'_>, meant: &Expression) -> Option<f64> {
    let (old, new) = (expr::one_line(node.text()), &meant.code.text);
    let shared = words(&old).filter(|word| words(new).contains(word)).count();
    let is_name = |text: &str| text.starts_with(char::is_uppercase);
    let is_step = meant
        .operation()
        .is_some_and(|(_, operands)| operands.len() > 1);
    let is_literal = !is_name(new) && meant.columns().is_empty() && !new.contains('(');
    let form = match (old.rsplit_once('.'), new.rsplit_once('.')) {
        // Those are steps, or changes of a literal.
        _ if is_literal || (is_step && new.contains(&old) && node.kind() != Kind::Literal) => {
            return None;
        }
        _ if is_step && shared == 0 && node.kind() != Kind::Literal => return None,
        _ if is_name(&old) != is_name(new) && node.kind() != Kind::Literal => 0.15,
        _ if is_name(&old) => {
            if shared > 0 {
                2.0
            } else {
                0.7
            }
        }
        _ if old == "1" && new.ends_with(".len_utf8()") => 8.0,
        _ if node.kind() == Kind::Literal => {
            if is_name(new) || matches!(&*old, "0" | "1") {
                1.0
            } else {
                0.3
            }
        }
        _ if !is_read_of_state(node) => {
            if shared > 0 {
                1.0
            } else {
                return None;
            }
        }
        (None, None) => 1.5,
        (Some(old), Some(new)) if old.0 == new.0 || old.1 == new.1 => 3.0,
        _ => 0.6,
    };
    Some(form * (1.0 + 0.5 * shared as f64))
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

    #[test]
    fn a_step_may_be_the_width_of_a_character() {
        let found = results(propose, "fn f(at: usize, c: char) { g(at + 1); }", "g(");
        assert!(found[0].contains("g(at + c.len_utf8())"), "{found:#?}");
    }
}
