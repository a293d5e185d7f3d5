//! An expression that lacks a step which the crate takes elsewhere: a lookup, a conversion, a further test.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Ty};

use crate::propose::context::{further_test, replacements};
use crate::propose::{Proposal, SiteContext, nodes};

/// What all the ways to wrap one expression share, and all the ways to replace it.
const WRAPPED: f64 = 0.15;
const REPLACED: f64 = 0.08;
/// What all further tests in one condition share.
const JOINED: f64 = 0.2;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.expressions() {
        let is_value = !nodes::is_target(node) && !expr::is_base(node);
        if let Some(ty) = ctx.ty(node)
            && is_value
            && !ty.is("()")
            && !ty.is("bool")
        {
            if matches!(node.kind(), Kind::Path | Kind::Field) {
                proposals.extend(replacements(node, shared(wrapped(ctx, node, ty), WRAPPED)));
            }
            if node.kind() != Kind::Literal {
                proposals.extend(replacements(node, shared(alike(ctx, node, ty), REPLACED)));
            }
        }
        if expr::is_condition(node) && !expr::binds(node) {
            for (test, prior) in shared(borrowed_tests(ctx, node), JOINED) {
                let join = |operator| further_test(node, operator, &test, prior / 2.0);
                proposals.extend(["&&", "||"].map(join));
            }
        }
    }
    proposals
}

/// Divides `prior` by the weights of `choices`, which add up for equal ones.
fn shared(choices: Vec<(Code, f64)>, prior: f64) -> impl Iterator<Item = (Code, f64)> {
    let total = 2.0 + choices.iter().map(|(_, weight)| weight).sum::<f64>();
    let sorted = choices
        .into_iter()
        .filter(|(it, _)| !it.text.contains('\n'))
        .sorted_by(|a, b| a.0.text.cmp(&b.0.text));
    let summed = sorted.coalesce(|a, b| {
        if a.0 == b.0 {
            Ok((a.0, a.1 + b.1))
        } else {
            Err((a, b))
        }
    });
    summed.map(move |(code, weight)| (code, prior * weight / total))
}

/// `node` in the place of a variable of a small donor that turns its type into the same type: `table[node]`.
fn wrapped(ctx: &SiteContext<'_>, node: Node<'_>, ty: &Ty) -> Vec<(Code, f64)> {
    let donors = ctx.donors().filter(|&(_, origin, _)| {
        origin.kind() != Kind::Binary
            && origin.descendants().count() <= 5
            && ctx.ty(origin) == Some(ty)
    });
    let own = Code::of(node);
    let mut choices = Vec::new();
    for (donor, _, kinship) in donors {
        for (variable, declared) in &donor.variables {
            if variable != "self" && declared.as_ref() == Some(ty) {
                let transplants = ctx.transplants(donor, Some((variable, &own)));
                choices.extend(transplants.map(|(code, share)| (code, share * kinship)));
            }
        }
    }
    choices
}

/// Donors of the same type that have something in common with `node`.
fn alike(ctx: &SiteContext<'_>, node: Node<'_>, ty: &Ty) -> Vec<(Code, f64)> {
    let words = expr::words(node.text()).collect_vec();
    let is_common = |word: &&str| *word != "self" && words.contains(word);
    let donors = ctx.donors().filter(|&(_, origin, _)| {
        ctx.ty(origin) == Some(ty)
            && origin.descendants().count() <= 10
            && !origin.holds(&node.range())
    });
    let transplants = donors.flat_map(|(donor, _, kinship)| {
        ctx.transplants(donor, None)
            .map(move |(code, share)| (code, share * kinship))
    });
    let weigh = |(code, weight): (Code, f64)| {
        let common = expr::words(&code.text).filter(is_common).count();
        (common > 0 && code.text != node.text()).then_some((code, weight * common as f64))
    };
    transplants.filter_map(weigh).collect()
}

/// The tests that other conditions make, in both senses.
fn borrowed_tests(ctx: &SiteContext<'_>, condition: Node<'_>) -> Vec<(Code, f64)> {
    let is_logic = |node: Node<'_>| matches!(nodes::binary(node), Some((_, "&&" | "||", _)));
    let is_test = |node: Node<'_>| {
        !is_logic(node) && (expr::is_condition(node) || node.parent().is_some_and(is_logic))
    };
    let donors = ctx
        .donors()
        .filter(|&(_, it, kinship)| kinship >= 0.5 && is_test(it) && !condition.holds(&it.range()));
    let mut tests = Vec::new();
    for (donor, origin, kinship) in donors {
        for (code, share) in ctx.transplants(donor, None) {
            let opposite = opposite(&code, origin);
            tests.extend([(code, share * kinship), (opposite, 0.5 * share * kinship)]);
        }
    }
    tests
}

/// The negation of `test`, which is a transplant of `origin`.
fn opposite(test: &Code, origin: Node<'_>) -> Code {
    let old = format!(" {} ", origin.label());
    if origin.kind() != Kind::Binary || test.text.matches(&old).count() != 1 {
        return test.negated();
    }
    let new = format!(" {} ", expr::opposite(origin.label()));
    Code {
        text: test.text.replace(&old, &new),
        ..*test
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

    #[test]
    fn a_test_that_a_sibling_makes_is_joined_to_a_condition() {
        let text = "impl Tap {
            fn pour(&self, amount: u8) { if self.is_open && amount < self.level { flow(); } }
            fn drip(&self, drop: u8) { if self.is_open { leak(); } }
        }";
        let found = results(propose, text, "self.is_open");
        assert_offers(&found, "if self.is_open && drop < self.level { leak");
        assert_offers(&found, "if self.is_open || drop >= self.level { leak");
    }

    #[test]
    fn a_key_is_looked_up_as_it_is_elsewhere() {
        let text = "struct Shelf { slots: Vec<usize> } impl Shelf {
            fn read(&self, key: usize) { load(self.slots[key]); }
            fn wipe(&self, id: usize) { erase(id); }
        }";
        let found = results(propose, text, "erase(id)");
        assert_offers(&found, "erase(self.slots[id])");
    }
}
