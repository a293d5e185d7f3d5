//! The wrong name: a method, a function or a variant that is easily taken for another.

use heck::ToSnakeCase;
use itertools::{Itertools, chain};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Function, Kind, Node, Ty, scope};

use crate::propose::context::{discounted, quoted, replacements, rewrite, substitution};
use crate::propose::{Proposal, SiteContext};

/// Methods of the standard library that take the same arguments, and are mistaken for each other.
const FAMILIES: &[&[&str]] = &[
    &["min", "max"],
    &["min_by_key", "max_by_key"],
    &["min_by", "max_by"],
    &["any", "all"],
    &["first", "last"],
    &["first_mut", "last_mut"],
    &["front", "back"],
    &["push_front", "push_back"],
    &["pop_front", "pop_back"],
    &["next", "next_back", "last"],
    &["take", "skip"],
    &["take_while", "skip_while", "filter"],
    &["find", "rfind"],
    &["position", "rposition"],
    &["split", "rsplit", "split_terminator"],
    &["splitn", "rsplitn"],
    &["split_once", "rsplit_once"],
    &["starts_with", "ends_with", "contains"],
    &["strip_prefix", "strip_suffix"],
    &["trim", "trim_start", "trim_end"],
    &["trim_matches", "trim_start_matches", "trim_end_matches"],
    &["is_some", "is_none"],
    &["is_ok", "is_err"],
    &["len", "capacity"],
    &["floor", "ceil", "round", "trunc"],
    &["remove", "swap_remove"],
    &["chunks", "chunks_exact", "windows"],
    &["sort_unstable_by", "sort_by"],
    &["sort_unstable_by_key", "sort_by_key"],
    &["rotate_left", "rotate_right"],
    &["leading_zeros", "trailing_zeros"],
    &["count_ones", "count_zeros"],
    &["to_be_bytes", "to_le_bytes"],
    &["to_lowercase", "to_uppercase"],
    &["to_ascii_lowercase", "to_ascii_uppercase"],
    &["make_ascii_lowercase", "make_ascii_uppercase"],
    &["is_numeric", "is_ascii_digit", "is_ascii_hexdigit"],
    &[
        "is_alphabetic",
        "is_alphanumeric",
        "is_ascii_alphabetic",
        "is_ascii_alphanumeric",
    ],
    &["is_whitespace", "is_ascii_whitespace"],
    &["is_positive", "is_negative"],
    &["is_sign_positive", "is_sign_negative"],
    &["checked_add", "checked_sub"],
    &["wrapping_add", "saturating_add", "wrapping_sub"],
    &["wrapping_sub", "saturating_sub"],
    &["wrapping_mul", "saturating_mul"],
    &["read", "read_exact"],
    &["write", "write_all"],
    &["reserve", "reserve_exact"],
];

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.expressions() {
        proposals.extend(renamings(ctx, node));
        proposals.extend(replacements(node, respelling(ctx, node)));
        proposals.extend(with_stage(ctx, node));
    }
    proposals
}

/// `node` with another last name.
fn renamings(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    let is_path = node.kind() == Kind::Path;
    let old = match node.kind() {
        Kind::MethodCall => node.label(),
        Kind::Path => node.text().rsplit("::").next().unwrap_or_default(),
        _ => return Vec::new(),
    };
    let families = FAMILIES.iter().filter(|it| !is_path && it.contains(&old));
    let standard = families.flat_map(|family| {
        family
            .iter()
            .map(|&name| (name, 0.24 / family.len() as f64))
    });
    let is_callee = expr::is_callee(node);
    let own = if is_path && !is_callee {
        Vec::new()
    } else {
        functions(ctx, node, old)
    };
    let owner = node.text().rsplit("::").nth(1).filter(|_| is_path);
    let variants = match owner {
        Some("Self") => variants(ctx, ctx.function.owner_name().unwrap_or("Self"), old),
        Some(owner) => variants(ctx, owner, old),
        None => Vec::new(),
    };
    let range = if is_path {
        node.range().end - old.len()..node.range().end
    } else {
        node.label_range()
    };
    let context = node.parent().filter(|_| is_callee).unwrap_or(node);
    let proposal = |(name, prior): (&str, f64)| {
        let edit = Edit::replace(range.clone(), name);
        let summary = substitution(name, old, context);
        Proposal::new([edit], discounted(node, prior), summary)
    };
    let others = chain!(standard, own, variants).filter(|&(name, _)| name != old);
    others.map(proposal).collect()
}

/// The crate's functions with the signature of the one that `node` names.
fn functions<'a>(ctx: &SiteContext<'a>, node: Node<'_>, old: &str) -> Vec<(&'a str, f64)> {
    let all = || {
        let functions = ctx.program.functions().map(|(_, function)| function);
        functions.filter(|function| !function.is_test)
    };
    let receiver = node.child(0).and_then(|it| ctx.ty(it)).map(Ty::head);
    let meant = all().filter(|function| {
        function.name == old && (node.kind() == Kind::Path || function.owner_name() == receiver)
    });
    let Some(called) = meant.min_by_key(|it| it.node.file != node.file.id) else {
        return Vec::new();
    };
    let others = all().filter(|it| it.node != called.node && it.node != ctx.function.node);
    let alike = others.filter(|other| are_interchangeable(other, called));
    let names = alike.map(|function| function.name.as_str()).unique();
    share(names.collect(), old, 0.15)
}

/// Whether both have the same home and the same signature.
fn are_interchangeable<'a>(one: &'a Function, other: &'a Function) -> bool {
    let parameters = |function: &'a Function| function.parameters.iter().map(|(_, ty)| ty);
    (one.owner_name(), &one.module) == (other.owner_name(), &other.module)
        && (one.receiver, one.is_unsafe) == (other.receiver, other.is_unsafe)
        && one.output == other.output
        && parameters(one).eq(parameters(other))
}

/// The variants of the enum `owner` that have the fields of `old`.
fn variants<'a>(ctx: &SiteContext<'a>, owner: &str, old: &str) -> Vec<(&'a str, f64)> {
    if owner == "Ordering" {
        return share(vec!["Less", "Equal", "Greater"], old, 0.2);
    }
    let all = ctx.program.variants(&Ty::new(owner));
    let fields = |name: &str| {
        let variant = all.iter().find(|variant| variant.name == name)?;
        Some(variant.fields.iter().map(|field| &field.ty).collect_vec())
    };
    let names = all.iter().map(|variant| variant.name.as_str());
    let alike = names.filter(|&name| name != old && fields(name) == fields(old));
    share(alike.collect(), old, 0.2)
}

/// Divides `prior` among `names`, with more for those that share a word with `old`.
fn share<'a>(names: Vec<&'a str>, old: &str, prior: f64) -> Vec<(&'a str, f64)> {
    let old = old.to_snake_case();
    let is_shared = |word: &&str| old.split('_').contains(word);
    let weight =
        |name: &str| 1.0 + 2.0 * name.to_snake_case().split('_').filter(is_shared).count() as f64;
    let total = 2.0 + names.iter().map(|it| weight(it)).sum::<f64>();
    let weigh = |name| (name, prior * weight(name) / total);
    names.into_iter().map(weigh).collect()
}

/// `node` with a stage that its chain lacks: one that brings a value into its usual form, or turns an iterator round.
fn with_stage(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    const ORDERED: [&str; 8] = [
        "collect",
        "enumerate",
        "find",
        "fold",
        "next",
        "position",
        "skip",
        "take",
    ];
    let next = node
        .parent()
        .filter(|_| expr::is_base(node))
        .map(Node::label);
    let is_whole = next.is_none() && node.previous().is_some();
    let (ty, mut stages) = (
        ctx.ty(node).filter(|_| node.kind() != Kind::Literal),
        Vec::new(),
    );
    match ty {
        _ if next.is_some_and(|it| ORDERED.contains(&it)) && node.kind() == Kind::MethodCall => {
            stages.push(("rev()", 0.06))
        }
        Some(ty) if ty.is("&str") && (is_whole || next.is_some()) => {
            // The test's inputs show which of these it may be about.
            let texts = ctx.test_texts();
            let is_padded = texts
                .iter()
                .any(|it| !it.trim().is_empty() && it.trim() != it);
            let trim = if is_padded {
                0.06
            } else if is_whole {
                0.008
            } else {
                0.0
            };
            stages.extend([
                ("trim()", 1.5 * trim),
                ("trim_start()", trim),
                ("trim_end()", trim),
            ]);
            if next.is_some() && texts.iter().any(|it| it.contains(char::is_uppercase)) {
                stages.extend([("to_lowercase()", 0.02), ("to_uppercase()", 0.005)]);
            }
        }
        Some(ty) if is_whole && (ty.is("f32") || ty.is("f64")) => {
            stages.extend([("abs()", 0.012), ("round()", 0.012)])
        }
        Some(ty) if is_whole && ty.is_integer() && !ty.is_unsigned() => {
            stages.push(("abs()", 0.025))
        }
        _ => {}
    }
    // An input is best tidied as it comes in.
    let is_input = node.kind() == Kind::Path
        && scope::resolve(node).is_some_and(|it| scope::source(it).is_none());
    let add = |(stage, prior): (&str, f64)| {
        let summary = format!("add `.{stage}` to {}", quoted(node.text()));
        rewrite(
            node,
            &Code::of(node).dot(stage),
            if is_input { 2.0 * prior } else { prior },
            summary,
        )
    };
    stages
        .into_iter()
        .filter(|it| it.1 > 0.0)
        .map(add)
        .collect()
}

/// A slip that changes more than a name.
fn respelling(ctx: &SiteContext<'_>, node: Node<'_>) -> Option<(Code, f64)> {
    let first = node.child(0)?;
    let (base, ty) = (ctx.value(first), ctx.ty(first).map(Ty::peeled));
    let ty = ty.as_ref();
    let is_text = ty.is_some_and(Ty::is_text);
    let is_signed = ty.is_some_and(|it| it.is_integer() && !it.is_unsigned());
    let with_second = |method: &str, prior| {
        let second = ctx.value(node.child(1)?);
        Some((base.dot(&format!("{method}({})", second.text)), prior))
    };
    match (node.kind(), node.label()) {
        (Kind::MethodCall, "len") if is_text => Some((base.dot("chars().count()"), 0.08)),
        (Kind::MethodCall, "to_string" | "to_owned") if is_text => {
            Some((base.dot("to_lowercase()"), 0.05))
        }
        (Kind::MethodCall, "count") if first.label() == "chars" => {
            Some((Code::of(first.child(0)?).dot("len()"), 0.08))
        }
        (Kind::MethodCall, "enumerate") if first.label() == "chars" => {
            Some((Code::of(first.child(0)?).dot("char_indices()"), 0.2))
        }
        (Kind::MethodCall, "iter" | "chars" | "into_iter")
            if node.parent_kind() == Some(Kind::For) =>
        {
            Some((Code::of(node).dot("rev()"), 0.03))
        }
        (
            Kind::MethodCall,
            "rev" | "skip" | "take" | "filter" | "trim" | "abs" | "min" | "max" | "reverse"
            | "to_lowercase" | "to_uppercase",
        ) => Some((base, 0.04)),
        (Kind::Binary, "%") if is_signed => with_second("rem_euclid", 0.12),
        (Kind::Binary, "/") if is_signed => with_second("div_euclid", 0.06),
        (Kind::Binary, "/") if ty.is_some_and(Ty::is_unsigned) => with_second("div_ceil", 0.08),
        (Kind::Binary, "==") if is_text && !expr::is_asserted(node) => {
            with_second("eq_ignore_ascii_case", 0.03)
        }
        _ => None,
    }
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
            ("s.find('a')", vec!["s.rfind('a')"]),
            ("g(i)", vec!["g(i.abs())"]),
            ("s.len()", vec!["s.capacity()", "s.chars().count()"]),
            (
                "v.iter().take(2)",
                vec!["v.iter().skip(2)", "v.iter()", "v.iter().rev().take(2)"],
            ),
            ("s.to_owned()", vec!["s.to_lowercase()"]),
            ("i % 7", vec!["i.rem_euclid(7)", "(i % 7).abs()"]),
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
