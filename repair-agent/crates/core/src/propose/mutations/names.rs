//! The wrong name: a method, a function or a variant that is easily taken for another.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Function, Kind, Node, Ty};

use crate::propose::context::{discounted, quoted, replacement};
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
        proposals.extend(namesakes(ctx, node));
        proposals.extend(
            respellings(ctx, node)
                .into_iter()
                .chain(tidied(ctx, node))
                .map(|(code, prior)| replacement(node, &code, prior)),
        );
    }
    proposals
}

/// `node` with another last name.
fn namesakes(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    let is_path = node.kind() == Kind::Path;
    let old = match node.kind() {
        Kind::MethodCall => node.label(),
        Kind::Path => node.text().rsplit("::").next().unwrap_or_default(),
        _ => return Vec::new(),
    };
    let families = FAMILIES.iter().filter(|it| !is_path && it.contains(&old));
    let standard = families.flat_map(|it| it.iter().map(|&name| (name, 0.24 / it.len() as f64)));
    let is_callee = expr::is_callee(node);
    let own = if is_path && !is_callee {
        Vec::new()
    } else {
        functions(ctx, node, old)
    };
    let owner = node.text().rsplit("::").nth(1).filter(|_| is_path);
    let owner = owner.map(|it| {
        if it == "Self" {
            ctx.function.owner_name().unwrap_or(it)
        } else {
            it
        }
    });
    let variants = owner.map_or_else(Vec::new, |it| variants(ctx, it, old));
    let range = if is_path {
        node.range().end - old.len()..node.range().end
    } else {
        node.label_range()
    };
    let proposal = |(name, prior): (&str, f64)| {
        let summary = format!(
            "use `{name}` instead of `{old}` in {}",
            quoted(node.parent().filter(|_| is_callee).unwrap_or(node).text())
        );
        Proposal::new(
            [Edit::replace(range.clone(), name)],
            discounted(node, prior),
            summary,
        )
    };
    standard
        .chain(own)
        .chain(variants)
        .filter(|(name, _)| *name != old)
        .map(proposal)
        .collect()
}

/// The crate's functions with the signature of the one that `node` names.
fn functions<'a>(ctx: &SiteContext<'a>, node: Node<'_>, old: &str) -> Vec<(&'a str, f64)> {
    let all = || {
        ctx.program
            .functions()
            .map(|(_, it)| it)
            .filter(|it| !it.is_test)
    };
    let receiver = node.child(0).and_then(|it| ctx.ty(it));
    let is_meant = |it: &&Function| {
        it.name == old
            && (node.kind() == Kind::Path || it.owner_name() == receiver.map(|ty| ty.head()))
    };
    let Some(called) = all()
        .filter(is_meant)
        .min_by_key(|it| it.node.file != node.file.id)
    else {
        return Vec::new();
    };
    let signature = |it: &'a Function| {
        (
            it.owner_name(),
            &it.module,
            it.receiver,
            it.is_unsafe,
            &it.output,
            it.parameters.iter().map(|(_, ty)| ty).collect_vec(),
        )
    };
    let alike = all().filter(|it| {
        it.node != called.node && it.node != ctx.function.node && signature(it) == signature(called)
    });
    share(
        alike.map(|it| it.name.as_str()).unique().collect(),
        old,
        0.15,
    )
}

/// The variants of the enum `owner` that have the fields of `old`.
fn variants<'a>(ctx: &SiteContext<'a>, owner: &str, old: &str) -> Vec<(&'a str, f64)> {
    if owner == "Ordering" {
        return share(vec!["Less", "Equal", "Greater"], old, 0.2);
    }
    let all = ctx.program.variants(&Ty::new(owner));
    let fields = |name: &str| {
        all.iter()
            .find(|it| it.name == name)
            .map(|it| it.fields.iter().map(|it| &it.ty).collect_vec())
    };
    share(
        all.iter()
            .map(|it| it.name.as_str())
            .filter(|it| *it != old && fields(it) == fields(old))
            .collect(),
        old,
        0.2,
    )
}

/// Divides `prior` among `names`, with more for those that share a word with `old`.
fn share<'a>(names: Vec<&'a str>, old: &str, prior: f64) -> Vec<(&'a str, f64)> {
    let words = |name: &str| {
        heck::ToSnakeCase::to_snake_case(name)
            .split('_')
            .map(str::to_owned)
            .collect_vec()
    };
    let weight = |name: &str| {
        1.0 + 2.0
            * words(name)
                .iter()
                .filter(|it| words(old).contains(it))
                .count() as f64
    };
    let total = 2.0 + names.iter().map(|it| weight(it)).sum::<f64>();
    names
        .into_iter()
        .map(|it| (it, prior * weight(it) / total))
        .collect()
}

/// A value that is stored or passed on without the call that brings it into its usual form.
fn tidied(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<(Code, f64)> {
    let is_whole =
        !expr::is_base(node) && node.previous().is_some() && node.kind() != Kind::Literal;
    let calls: &[&str] = match ctx.ty(node).filter(|_| is_whole) {
        Some(ty) if ty.is("&str") => &["trim()", "trim_start()", "trim_end()"],
        Some(ty) if ty.is("f32") || ty.is("f64") => &["abs()", "round()"],
        Some(ty) if ty.is_integer() && ty.as_str().starts_with('i') => &["abs()"],
        _ => &[],
    };
    calls
        .iter()
        .map(|it| (Code::of(node).dot(it), 0.025 / calls.len() as f64))
        .collect()
}

/// Slips that change more than a name.
fn respellings(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<(Code, f64)> {
    let Some(first) = node.child(0) else {
        return Vec::new();
    };
    let (base, ty) = (ctx.value(first), ctx.ty(first).map(|it| it.peeled()));
    let (is_text, is_signed) = ty.as_ref().map_or((false, false), |it| {
        (
            it.is("str") || it.is("String"),
            it.is_integer() && !it.is_unsigned(),
        )
    });
    let with_second = |method: &str, prior| {
        Vec::from_iter(node.child(1).map(|it| {
            (
                base.dot(&format!("{method}({})", ctx.value(it).text)),
                prior,
            )
        }))
    };
    match (node.kind(), node.label()) {
        (Kind::MethodCall, "len") if is_text => vec![(base.dot("chars().count()"), 0.08)],
        (Kind::MethodCall, "count") if first.label() == "chars" => {
            Vec::from_iter(first.child(0).map(|it| (Code::of(it).dot("len()"), 0.08)))
        }
        (Kind::MethodCall, "enumerate") if first.label() == "chars" => Vec::from_iter(
            first
                .child(0)
                .map(|it| (Code::of(it).dot("char_indices()"), 0.2)),
        ),
        (Kind::MethodCall, "iter" | "chars" | "into_iter")
            if node.parent_kind() == Some(Kind::For) =>
        {
            vec![(Code::of(node).dot("rev()"), 0.03)]
        }
        (
            Kind::MethodCall,
            "rev" | "skip" | "take" | "filter" | "trim" | "abs" | "min" | "max" | "reverse"
            | "to_lowercase" | "to_uppercase",
        ) => vec![(base, 0.04)],
        (Kind::Binary, "%") if is_signed => with_second("rem_euclid", 0.12),
        (Kind::Binary, "/") if is_signed => with_second("div_euclid", 0.06),
        (Kind::Binary, "/") if ty.is_some_and(|it| it.is_unsigned()) => {
            with_second("div_ceil", 0.08)
        }
        (Kind::Binary, "==") if is_text && !expr::is_asserted(node) => {
            with_second("eq_ignore_ascii_case", 0.03)
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    const SHAPES: &str = "
        enum Side { Left, Right, Both(u8) }
        impl Box { fn grow(&mut self, by: u8) {} fn shrink(&mut self, by: u8) {} fn name(&mut self, to: char) {} }
        fn up(n: u8) -> u8 { n } fn down(n: u8) -> u8 { n }";

    #[test]
    fn a_name_gives_way_to_one_that_fits_as_well() {
        let found = |code| {
            results(
                propose,
                &format!("{SHAPES} fn f(b: &mut Box, s: &str, i: i32) {{ let _ = {code}; }}"),
                code,
            )
        };
        for (before, after) in [
            ("b.grow(1)", vec!["b.shrink(1)"]),
            ("up(1)", vec!["down(1)"]),
            ("Side::Left", vec!["Side::Right"]),
            ("s.find('a')", vec!["s.rfind('a')"]),
            ("g(i)", vec!["g(i.abs())"]),
            ("s.len()", vec!["s.capacity()", "s.chars().count()"]),
            ("i % 7", vec!["i.rem_euclid(7)", "(i % 7).abs()"]),
        ] {
            let found = found(before);
            assert_eq!(found.len(), after.len(), "{found:#?}");
            assert!(
                after.iter().all(|it| offers(&found, &format!("= {it};"))),
                "{found:#?}"
            );
        }
    }
}
