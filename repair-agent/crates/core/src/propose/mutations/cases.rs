//! A list of characters or words that lacks one, which the failing test has among its inputs.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node};

use super::literals::alphanumeric;
use crate::propose::context::{discounted, quoted};
use crate::propose::{Proposal, SiteContext, nodes};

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
            (Kind::Macro, "matches") => {
                let listed = node.text().trim_end_matches([')', ',', ' ']);
                (listed, Some(node.range().start + listed.len()))
            }
            _ => continue,
        };
        let whole = node
            .ancestors()
            .find(|it| it.kind() == Kind::Match || expr::is_condition(*it))
            .unwrap_or(node);
        let mut cases = inputs(ctx, listed);
        cases.retain(|case| !whole.text().contains(case));
        cases.truncate(MOST_CASES);
        // Letters and digits are seldom forgotten, and a long list is the likelier to lack a case.
        let weight = |case: &String| alphanumeric(case).map_or(1.0, |_| 0.2);
        let total = 2.0 + cases.iter().map(weight).sum::<f64>();
        let length = (0.6 + 0.2 * listed.matches(" | ").count() as f64).min(1.5);
        for case in &cases {
            let edit = match (end, node.child(0)) {
                (Some(end), _) => Edit::insert(end, format!(" | {case}")),
                (None, Some(subject)) => {
                    let further = Code::of(subject).binary(node.label(), &Code::atom(case));
                    let operator = if node.label() == "==" { "||" } else { "&&" };
                    Code::of(node).binary(operator, &further).replacing(node)
                }
                (None, None) => continue,
            };
            let summary = format!("treat `{case}` like {}", quoted(listed));
            let prior = discounted(node, PRIOR * length * weight(case) / total);
            proposals.push(Proposal::new([edit], prior, summary));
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
        .flat_map(|&test| nodes::of_kind(test, Kind::Literal));
    let texts = literals.filter_map(text_of).collect_vec();
    let characters = texts.iter().flat_map(|text| text.chars()).unique();
    let characters = characters.sorted_by_key(char::is_ascii_alphanumeric);
    match listed.chars().last() {
        Some('\'') if listed.contains("b'") && !listed.contains("'b'") => characters
            .filter(char::is_ascii)
            .map(|it| format!("b{it:?}"))
            .collect(),
        Some('\'') => characters.map(|it| format!("{it:?}")).collect(),
        Some('"') if !listed.starts_with('b') => {
            let is_gap = |c: char| !c.is_alphabetic();
            let words = texts.iter().flat_map(|it| it.split(is_gap).chain([&**it]));
            let short = words.filter(|word| (1..=16).contains(&word.len()));
            short.unique().map(|word| format!("{word:?}")).collect()
        }
        _ => Vec::new(),
    }
}

/// What a string or a character literal says.
fn text_of(literal: Node<'_>) -> Option<String> {
    match syn::parse_str(literal.text()).ok()? {
        syn::Lit::Str(it) => Some(it.value()),
        syn::Lit::ByteStr(it) => String::from_utf8(it.value()).ok(),
        syn::Lit::Char(it) => Some(it.value().into()),
        syn::Lit::Byte(it) => Some(char::from(it.value()).into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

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
            let text = format!("#[test] fn t() {{ f(\"2\\thrs\"); }} fn f() {{ {before}; }}");
            assert_offers(&results(propose, &text, before), after);
        }
    }
}
