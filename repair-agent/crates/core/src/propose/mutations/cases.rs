//! A list of characters or words that lacks one, which the failing test has among its inputs.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node};

use crate::propose::context::{discounted, quoted};
use crate::propose::{Proposal, SiteContext};

/// What all the new cases of one list share, and how many there are at most.
const PRIOR: f64 = 0.3;
const MOST_CASES: usize = 8;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx.program.own_nodes(ctx.site) {
        let (listed, end) = match (node.kind(), node.label()) {
            (Kind::Binary, "==" | "!=") => (node.child(1).map_or("", Node::text), None),
            (Kind::Pattern, _) if node.parent_kind() == Some(Kind::Arm) => {
                (node.text(), Some(node.range().end))
            }
            (Kind::Macro, "matches") => (
                node.text().trim_end_matches([')', ',', ' ']),
                Some(node.range().start + node.text().trim_end_matches([')', ',', ' ']).len()),
            ),
            _ => continue,
        };
        let whole = node
            .ancestors()
            .find(|it| it.kind() == Kind::Match || expr::is_condition(*it))
            .unwrap_or(node);
        let cases = inputs(ctx, listed)
            .into_iter()
            .filter(|it| !whole.text().contains(it))
            .take(MOST_CASES)
            .collect_vec();
        // Letters and digits are seldom forgotten, and a long list is the likelier to lack a case.
        let weight = |case: &String| {
            if expr::scalar(case)
                .is_some_and(|(_, it)| u8::try_from(it).is_ok_and(|it| it.is_ascii_alphanumeric()))
            {
                0.2
            } else {
                1.0
            }
        };
        let total = 2.0 + cases.iter().map(weight).sum::<f64>();
        let length = (0.6 + 0.2 * listed.matches(" | ").count() as f64).min(1.5);
        for case in &cases {
            let edit = match (end, node.child(0)) {
                (Some(end), _) => Edit::insert(end, format!(" | {case}")),
                (None, Some(subject)) => {
                    let further = Code::of(subject).binary(node.label(), &Code::atom(case));
                    Code::of(node)
                        .binary(if node.label() == "==" { "||" } else { "&&" }, &further)
                        .replacing(node)
                }
                (None, None) => continue,
            };
            let summary = format!("treat `{case}` like {}", quoted(listed));
            proposals.push(Proposal::new(
                [edit],
                discounted(node, PRIOR * length * weight(case) / total),
                summary,
            ));
        }
    }
    proposals
}

/// The inputs of the failing test, written like the literal that `listed` ends with.
fn inputs(ctx: &SiteContext<'_>, listed: &str) -> Vec<String> {
    if !listed.ends_with(['\'', '"']) {
        return Vec::new();
    }

    let literals = ctx
        .test
        .iter()
        .flat_map(|it| it.descendants())
        .filter(|it| it.kind() == Kind::Literal);
    let texts = literals.filter_map(|it| match syn::parse_str(it.text()).ok()? {
        syn::Lit::Str(it) => Some(it.value()),
        syn::Lit::ByteStr(it) => String::from_utf8(it.value()).ok(),
        syn::Lit::Char(it) => Some(it.value().into()),
        syn::Lit::Byte(it) => Some(char::from(it.value()).into()),
        _ => None,
    });
    let texts = texts.collect_vec();
    let characters = texts
        .iter()
        .flat_map(|it| it.chars())
        .unique()
        .sorted_by_key(|it| it.is_ascii_alphanumeric());
    match listed.chars().last() {
        Some('\'') if listed.contains("b'") && !listed.contains("'b'") => characters
            .filter(char::is_ascii)
            .map(|it| format!("b{it:?}"))
            .collect(),
        Some('\'') => characters.map(|it| format!("{it:?}")).collect(),
        Some('"') if !listed.starts_with('b') => {
            let words = texts
                .iter()
                .flat_map(|it| it.split(|c: char| !c.is_alphabetic()).chain([it.as_str()]));
            words
                .filter(|it| (1..=16).contains(&it.len()))
                .unique()
                .map(|it| format!("{it:?}"))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn a_case_from_the_test_joins_the_list() {
        for (before, after) in [
            (
                "match c { ' ' | ',' => a(), _ => b() }",
                r"' ' | ',' | '\t' => a()",
            ),
            (
                "if ok && c != b' ' { a() }",
                r"ok && c != b' ' && c != b'\t'",
            ),
            ("matches!(c, ' ')", r"matches!(c, ' ' | '\t')"),
            (
                r#"match unit { "h" | "hr" => a(), _ => b() }"#,
                r#""h" | "hr" | "hrs" => a()"#,
            ),
        ] {
            let found = results(
                propose,
                &format!("#[test] fn t() {{ f(\"2\\thrs\"); }} fn f() {{ {before}; }}"),
                before,
            );
            assert!(offers(&found, after), "{found:#?}");
        }
    }
}
