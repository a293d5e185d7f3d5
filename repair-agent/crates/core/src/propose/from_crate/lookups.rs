//! An expression that lacks a step which the crate takes elsewhere: a lookup, a conversion, a further test.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Ty};

use super::donors::Donor;
use crate::propose::context::{discounted, quoted, replacement};
use crate::propose::{Proposal, SiteContext};

/// What all the ways to wrap one expression share, and all the ways to replace it.
const WRAPPED: f64 = 0.15;
const REPLACED: f64 = 0.08;
/// What all further tests in one condition share.
const JOINED: f64 = 0.2;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.expressions() {
        let is_target = node.parent_kind() == Some(Kind::Assign) && node.previous().is_none();
        if let Some(ty) = ctx
            .ty(node)
            .filter(|it| !is_target && !expr::is_base(node) && !it.is("()") && !it.is("bool"))
        {
            if matches!(node.kind(), Kind::Path | Kind::Field) {
                proposals.extend(
                    shared(wrapped(ctx, node, ty), WRAPPED)
                        .map(|(code, prior)| replacement(node, &code, prior)),
                );
            }
            if node.kind() != Kind::Literal {
                proposals.extend(
                    shared(alike(ctx, node, ty), REPLACED)
                        .map(|(code, prior)| replacement(node, &code, prior)),
                );
            }
        }
        if expr::is_condition(node) && !expr::binds(node) {
            proposals.extend(shared(tests(ctx, node), JOINED).flat_map(|(test, prior)| {
                ["&&", "||"].map(|operator| {
                    let summary = format!("also test {}", quoted(&test.text));
                    Proposal::new(
                        [Code::of(node).binary(operator, &test).replacing(node)],
                        discounted(node, prior / 2.0),
                        summary,
                    )
                })
            }));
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
    let donors = ctx.donors().filter(|(_, it, _)| {
        it.kind() != Kind::Binary && it.descendants().count() <= 5 && ctx.ty(*it) == Some(ty)
    });
    let wrap = |(donor, origin, kinship): (&Donor, Node<'_>, f64)| {
        // What gives a `position` its value elsewhere is likely to do so here.
        let name = |it| expr::partner(it).map(|it| it.text().trim_start_matches("mut ").to_owned());
        let kinship = if name(node).is_some() && name(node) == name(origin) {
            4.0 * kinship
        } else {
            kinship
        };
        let holes = donor
            .variables
            .iter()
            .filter(|(name, it)| name != "self" && it.as_ref() == Some(ty));
        let transplants =
            holes.flat_map(|(hole, _)| ctx.transplants(donor, Some((hole, &Code::of(node)))));
        transplants
            .map(|(code, share)| (code, share * kinship))
            .collect_vec()
    };
    donors.flat_map(wrap).collect()
}

/// Donors of the same type that have something in common with `node`.
fn alike(ctx: &SiteContext<'_>, node: Node<'_>, ty: &Ty) -> Vec<(Code, f64)> {
    let words = expr::words(node.text())
        .filter(|it| *it != "self")
        .collect_vec();
    let donors = ctx.donors().filter(|(_, it, _)| {
        ctx.ty(*it) == Some(ty) && it.descendants().count() <= 10 && !it.holds(&node.range())
    });
    let transplants = donors.flat_map(|(donor, _, kinship)| {
        ctx.transplants(donor, None)
            .into_iter()
            .map(move |(code, share)| (code, share * kinship))
    });
    let weigh = |(code, weight): (Code, f64)| {
        let common = expr::words(&code.text)
            .filter(|it| words.contains(it))
            .count();
        (common > 0 && code.text != node.text()).then_some((code, weight * common as f64))
    };
    transplants.filter_map(weigh).collect()
}

/// The tests that other conditions make, in both senses.
fn tests(ctx: &SiteContext<'_>, condition: Node<'_>) -> Vec<(Code, f64)> {
    let is_test = |node: Node<'_>| {
        let is_logic =
            |it: Node<'_>| it.kind() == Kind::Binary && matches!(it.label(), "&&" | "||");
        !is_logic(node) && (expr::is_condition(node) || node.parent().is_some_and(is_logic))
    };
    let donors = ctx
        .donors()
        .filter(|&(_, it, kinship)| kinship >= 0.5 && is_test(it) && !condition.holds(&it.range()));
    let transplants = donors.flat_map(|(donor, node, kinship)| {
        let senses = move |(code, share): (Code, f64)| {
            let opposite = match node.label() {
                operator
                    if node.kind() == Kind::Binary
                        && code.text.matches(&format!(" {operator} ")).count() == 1 =>
                {
                    Code {
                        text: code.text.replace(
                            &format!(" {operator} "),
                            &format!(" {} ", expr::opposite(operator)),
                        ),
                        ..code
                    }
                }
                _ => code.negated(),
            };
            [(code, share * kinship), (opposite, 0.5 * share * kinship)]
        };
        ctx.transplants(donor, None).into_iter().flat_map(senses)
    });
    transplants.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn a_test_that_a_sibling_makes_is_joined_to_a_condition() {
        let text = "impl Tap {
            fn pour(&self, amount: u8) { if self.is_open && amount < self.level { flow(); } }
            fn drip(&self, drop: u8) { if self.is_open { leak(); } }
        }";
        let found = results(propose, text, "self.is_open");
        assert!(
            offers(&found, "if self.is_open && drop < self.level { leak"),
            "{found:#?}"
        );
        assert!(offers(
            &found,
            "if self.is_open || drop >= self.level { leak"
        ));
    }

    #[test]
    fn a_key_is_looked_up_as_it_is_elsewhere() {
        let text = "struct Shelf { slots: Vec<usize> } impl Shelf {
            fn read(&self, key: usize) { load(self.slots[key]); }
            fn wipe(&self, id: usize) { erase(id); }
        }";
        assert!(offers(
            &results(propose, text, "erase(id)"),
            "erase(self.slots[id])"
        ));
    }
}
