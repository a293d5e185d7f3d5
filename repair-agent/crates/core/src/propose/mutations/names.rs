//! The wrong name: a method, a function or a variant that is easily taken for another.

use heck::ToSnakeCase;
use itertools::{Itertools, chain};
use repair_syntax::source::{Edit, Function, Kind, Node, Ty, Variant, expr};

use crate::propose::synthesised::shares;
use crate::propose::writing::{discounted, substitution};
use crate::propose::{Proposal, SiteContext, nodes};
use crate::synthesis::library;

const MOST_NAMES: usize = 12;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.own_nodes() {
        let context = node
            .parent()
            .filter(|_| expr::is_callee(node))
            .unwrap_or(node);
        let mut offer = |edit, new: &str, old: &str, prior| {
            proposals.push(Proposal::new(
                [edit],
                discounted(node, prior),
                substitution(new, old, context),
            ));
        };
        for it in library::respellings(node, &|it| ctx.ty(it)) {
            offer(
                it.edit,
                &it.new,
                &it.old,
                0.24 / it.family.max(2) as f64 * it.likeness,
            );
        }
        let variants = nodes::variants(ctx, node).into_iter().map(|it| {
            let fields = |it: &Variant| it.fields.iter().map(|it| it.ty.clone()).collect_vec();
            let alike = it
                .others
                .iter()
                .filter(|other| fields(other) == fields(it.own));
            (it.name, alike.map(|it| it.name.as_str()).collect_vec(), 0.2)
        });
        let own = match node.kind() {
            Kind::MethodCall => Some(node.label_range()),
            Kind::Path if expr::is_callee(node) || node.text().contains("Ordering::") => node
                .text()
                .rsplit("::")
                .next()
                .map(|it| node.range().end - it.len()..node.range().end),
            _ => None,
        };
        let functions = own.map(|name| {
            (
                name.clone(),
                functions(ctx, node, &node.file.text[name]),
                0.15,
            )
        });
        for (range, names, prior) in chain(variants, functions) {
            let old = &node.file.text[range.clone()];
            let weighed = names
                .into_iter()
                .filter(|&it| it != old)
                .map(|it| (it, likeness(ctx, it, old)));
            for (name, prior) in shares(weighed, prior, MOST_NAMES) {
                offer(Edit::replace(range.clone(), name), name, old, prior);
            }
        }
    }
    proposals
}

/// The crate's functions with the signature of the one that `node` names.
fn functions<'a>(ctx: &SiteContext<'a>, node: Node<'_>, old: &str) -> Vec<&'a str> {
    if matches!(old, "Less" | "Equal" | "Greater") {
        return vec!["Less", "Equal", "Greater"];
    }
    let all = || {
        ctx.program
            .functions()
            .map(|(_, it)| it)
            .filter(|it| !it.is_test)
    };
    let receiver = node.child(0).and_then(|it| ctx.ty(it)).map(Ty::head);
    let meant =
        all().filter(|it| it.name == old && (receiver.is_none() || it.owner_name() == receiver));
    let Some(called) = meant.min_by_key(|it| it.node.file != node.file.id) else {
        return Vec::new();
    };
    let others = all().filter(|it| it.node != ctx.function.node && are_interchangeable(it, called));
    others.map(|it| it.name.as_str()).unique().collect()
}

/// Whether both have the same home and the same signature, though one may only look at what the other takes.
fn are_interchangeable<'a>(one: &'a Function, other: &'a Function) -> bool {
    let parameters = |function: &'a Function| function.parameters.iter().map(|(_, ty)| ty);
    (one.owner_name(), &one.module) == (other.owner_name(), &other.module)
        && (one.receiver.is_some(), one.is_unsafe) == (other.receiver.is_some(), other.is_unsafe)
        && one.output.fits(&other.output)
        && parameters(one).eq(parameters(other))
}

/// More for a `name` that shares words with `old`, or that the test expects.
fn likeness(ctx: &SiteContext<'_>, name: &str, old: &str) -> f64 {
    let [new, old] = [name, old].map(str::to_snake_case);
    let shared = new
        .split('_')
        .filter(|word| old.split('_').contains(word))
        .count();
    (1.0 + 2.0 * shared as f64) * ctx.expectation(name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

    const SHAPES: &str = "
        enum Side { Left, Right, Both(u8) }
        impl Box { fn grow(&mut self, by: u8) {} fn shrink(&mut self, by: u8) {} fn name(&mut self, to: char) {} }
        fn up(n: u8) -> u8 { n } fn down(n: u8) -> u8 { n }";

    #[test]
    fn a_name_gives_way_to_one_that_fits_as_well() {
        for (before, after) in [
            ("b.grow(1)", vec!["b.shrink(1)"]),
            ("up(1)", vec!["down(1)"]),
            ("Side::Left", vec!["Side::Right"]),
            (
                "matches!(b, Some(Side::Left))",
                vec!["matches!(b, Some(Side::Right))"],
            ),
            ("s.find('a')", vec!["s.rfind('a')"]),
            ("s.len()", vec!["s.chars().count()"]),
            ("s.chars().enumerate()", vec!["s.char_indices()"]),
            ("v.iter().take(2)", vec!["v.iter().skip(2)"]),
            ("i % 7", vec!["i.rem_euclid(7)"]),
        ] {
            let text =
                format!("{SHAPES} fn f(b: &mut Box, s: &str, i: i32) {{ let _ = {before}; }}");
            let found = results(propose, &text, before);
            assert_eq!(found.len(), after.len(), "{found:#?}");
            for code in after {
                assert_offers(&found, &format!("= {code};"));
            }
        }
    }
}
