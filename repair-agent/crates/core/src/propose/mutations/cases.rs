//! A list of cases that lacks one, which the failing test meets, or that has one too many.

use itertools::{Itertools, chain};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, Variant, hunks, tokens};

use super::arms::{misplaced, new_arms};
use super::literals::alphanumeric;
use crate::propose::synthesised::shares;
use crate::propose::writing::{discounted, quoted};
use crate::propose::{Proposal, SiteContext, nodes};

/// What all the new cases of one list share, and how many there are at most.
const PRIOR: f64 = 0.3;
const MOST_CASES: usize = 8;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let own = || ctx.own_nodes();
    chain!(
        own().flat_map(|it| joined(ctx, it)),
        own().flat_map(|it| other_variants(ctx, it)),
        own().flat_map(dropped),
        own().flat_map(misplaced),
        ctx.all(Kind::Match).flat_map(|it| new_arms(ctx, it)),
    )
    .collect()
}

/// One more case in `node`, if that is a pattern, a comparison or a `matches!`.
fn joined(ctx: &SiteContext<'_>, node: Node<'_>) -> Vec<Proposal> {
    let (listed, end, holder) = match (node.kind(), node.label()) {
        (Kind::Binary, "==" | "!=") => (node.child(1).map_or("", Node::text), None, Some(node)),
        (Kind::Pattern, _) if node.parent_kind() == Some(Kind::Arm) => {
            (node.text(), Some(node.range().end), node.ancestors().nth(2))
        }
        (Kind::Macro, "matches") => {
            let listed = node.text().trim_end_matches([')', ',', ' ']);
            (listed, Some(node.range().start + listed.len()), Some(node))
        }
        _ => return Vec::new(),
    };
    // A number joins a list of them. One comparison is a bound, and a second would only pass the test.
    if listed.ends_with(|it: char| it.is_ascii_digit()) && !listed.contains('|') {
        return Vec::new();
    }
    let cases = holder.map(|it| cases(ctx, it, listed)).unwrap_or_default();
    // Letters and digits are seldom forgotten, and a long list is the likelier to lack a case.
    let weight = |case: &String| alphanumeric(case).map_or(1.0, |_| 0.2);
    let total = 2.0 + cases.iter().map(weight).sum::<f64>();
    let length = (0.6 + 0.2 * listed.matches(" | ").count() as f64).min(1.5);
    let join = |case: &String| {
        let edit = match end {
            Some(end) => Edit::insert(end, format!(" | {case}")),
            None => {
                let further = Code::of(node.child(0)?).binary(node.label(), &Code::atom(case));
                let operator = if node.label() == "==" { "||" } else { "&&" };
                Code::of(node).binary(operator, &further).replacing(node)
            }
        };
        let summary = format!("treat `{case}` like {}", quoted(listed));
        let prior = discounted(node, PRIOR * length * weight(case) / total);
        Some(Proposal::new([edit], prior, summary))
    };
    cases.iter().filter_map(join).collect()
}

/// One more variant beside each that `node` names, if that is a pattern, a `matches!` or an equation.
fn other_variants<'a>(ctx: &SiteContext<'a>, node: Node<'a>) -> Vec<Proposal> {
    let equation = node
        .parent()
        .filter(|it| node.kind() == Kind::Path && matches!(it.label(), "==" | "!="));
    if matches!(node.kind(), Kind::Path | Kind::Struct) && equation.is_none()
        || node.child(0).is_some_and(|it| it.kind() == Kind::Binding)
    {
        return Vec::new();
    }
    let mentions = nodes::variants(ctx, node);
    let Some(last) = mentions.last() else {
        return Vec::new();
    };
    let (text, mut end) = (&node.file.text, last.name.end);
    if !last.own.fields.is_empty() {
        let rest = &text[end..node.range().end];
        let mut closings = rest.match_indices([')', '}']).map(|(at, _)| at + 1);
        end += closings
            .find(|&it| hunks::is_balanced(&rest[..it]))
            .unwrap_or(0);
    }
    let join = |other: &Variant| {
        let fields = other
            .fields
            .first()
            .map_or("", |it| if it.name == "0" { "(..)" } else { " { .. }" });
        let case = format!("{}::{}{fields}", last.owner, other.name);
        let edit = match equation {
            Some(equation) => {
                let sign = if equation.label() == "==" { "" } else { "!" };
                Code::atom(format!(
                    "{sign}matches!({}, {} | {case})",
                    expr::partner(node)?.text(),
                    node.text()
                ))
                .replacing(equation)
            }
            None => Edit::insert(end, format!(" | {case}")),
        };
        let summary = format!("treat `{case}` like `{}`", &text[last.name.clone()]);
        Some(((edit, summary), ctx.expectation(&other.name)))
    };
    let missing = last
        .others
        .iter()
        .filter(|it| mentions.iter().all(|listed| listed.own.name != it.name));
    let likeliest = shares(missing.filter_map(join), PRIOR, MOST_CASES).into_iter();
    likeliest
        .map(|((edit, summary), prior)| Proposal::new([edit], discounted(node, prior), summary))
        .collect()
}

/// Each alternative of a `pattern` taken out.
fn dropped(pattern: Node<'_>) -> Vec<Proposal> {
    let is_list = pattern.kind() == Kind::Pattern && pattern.parent_kind() == Some(Kind::Arm);
    let text = if is_list { pattern.text() } else { "" };
    let bars = tokens::spanned(text)
        .filter(|it| it.1 == "|")
        .map(|it| it.0 + 1);
    let parts = chain!([0], bars, [text.len() + 1]).tuple_windows();
    let parts = parts
        .map(|(start, end)| text[start..end - 1].trim())
        .collect_vec();
    let is_whole = parts.len() > 1 && !text.contains(['(', '[', '{', '\n']);
    let drop = |gone: &&str| {
        let edit = Edit::replace(
            pattern.range(),
            parts.iter().filter(|it| *it != gone).join(" | "),
        );
        Proposal::new(
            [edit],
            0.1 / parts.len() as f64,
            format!("drop the case {}", quoted(gone)),
        )
    };
    parts.iter().filter(|_| is_whole).map(drop).collect()
}

/// The cases that `holder` does not list yet, written like the literal that `listed` ends with.
///
/// They are what the failing run brought to its subject, if that was seen, and else the inputs of the test.
pub(super) fn cases(ctx: &SiteContext<'_>, holder: Node<'_>, listed: &str) -> Vec<String> {
    let is_byte = listed.contains("b'") && !listed.contains("'b'");
    let like_listed = |value: &str| match (listed.chars().last()?, value.parse::<u8>()) {
        ('\'', Ok(byte)) if is_byte && byte.is_ascii() => Some(format!("b{:?}", char::from(byte))),
        (quote @ ('\'' | '"'), _) => value.starts_with(quote).then(|| value.to_owned()),
        (last, _) => {
            (last.is_ascii_digit() && value.parse::<i64>().is_ok()).then(|| value.to_owned())
        }
    };
    let mut subjects =
        std::iter::successors(holder.child(0), |it| it.child(0)).map(|it| ctx.values(it));
    let seen = subjects.find(|it| !it.is_empty()).unwrap_or_default();
    let mut cases = seen.into_iter().filter_map(like_listed).collect_vec();
    if cases.is_empty() {
        cases = inputs(ctx, listed, is_byte);
    }
    // A list of ranges lacks a range, and no single letter.
    for case in cases.iter_mut().filter(|_| listed.contains("..")) {
        let ranges = [('a', 'z'), ('A', 'Z'), ('0', '9')].into_iter();
        let mut ranges = ranges
            .filter(|(a, z)| alphanumeric(case).is_some_and(|it| (*a..=*z).contains(&it.into())));
        if let Some((a, z)) = ranges.next() {
            let prefix = if is_byte { "b" } else { "" };
            *case = format!("{prefix}{a:?}..={prefix}{z:?}");
        }
    }
    let mut cases = cases.into_iter().unique().collect_vec();
    let mut around = holder.ancestors();
    let whole = around.find(|it| it.kind() == Kind::Match || expr::is_condition(*it));
    let known = whole
        .unwrap_or(holder)
        .descendants()
        .filter(|it| matches!(it.kind(), Kind::Pattern | Kind::Binary | Kind::Macro));
    let known = known.flat_map(|it| tokens::of(it.text())).collect_vec();
    cases.retain(|case| !known.contains(&case.as_str()));
    cases.sort_by_key(|case| alphanumeric(case).is_some());
    cases.truncate(MOST_CASES);
    cases
}

/// The inputs of the failing test, written like the literal that `listed` ends with.
fn inputs(ctx: &SiteContext<'_>, listed: &str, is_byte: bool) -> Vec<String> {
    if !listed.ends_with(['\'', '"']) {
        return Vec::new();
    }
    let texts = ctx.test_texts();
    let characters = texts.iter().flat_map(|text| text.chars()).unique();
    match listed.chars().last() {
        Some('\'') if is_byte => characters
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, offers, results, results_with_values};

    #[test]
    fn a_case_from_the_test_joins_the_list() {
        for (before, after) in [
            (
                "match c { ' ' | ',' => a(), _ => b() }",
                r"' ' | ',' | '\t' => a()",
            ),
            ("match c { ' ' | ',' => a(), _ => b() }", r"{ ',' => a()"),
            (
                "matches!(u, Some(Unit::Min))",
                "Some(Unit::Min | Unit::Hrs)",
            ),
            (
                "matches!(u, Unit::Of(Some(_)))",
                "Unit::Of(Some(_)) | Unit::Hrs)",
            ),
            ("u != Unit::Min", "!matches!(u, Unit::Min | Unit::Hrs)"),
            (
                "match c { 'a'..='z' => a(), _ => b() }",
                "'a'..='z' | '0'..='9' =>",
            ),
            (
                "match n { 0.. => a(), 1 if x => c(), _ => b() }",
                "{ 1 if x => c(), 0.. => a(), _",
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
            (
                r#"match unit { "m" => Ok(Unit::Min), _ => b() }"#,
                r#""hrs" => Ok(Unit::Hrs), _ => b()"#,
            ),
        ] {
            let text = format!(
                "enum Unit {{ Min, Hrs, Of(Option<u8>) }} #[test] fn t() {{ f(\"2\\thrs\"); }} fn f() {{ {before}; }}"
            );
            assert_offers(&results(propose, &text, before), after);
        }
    }

    #[test]
    fn a_number_that_the_run_met_joins_a_list_and_no_bound() {
        let found = |code: &str| {
            results_with_values(
                propose,
                &format!("fn f(n: u8) {{ {code}; }}"),
                code,
                &["2", "5"],
            )
        };
        let list = found("match n { 2 | 3 => a(), _ => b() }");
        assert!(offers(&list, "2 | 3 | 5 =>") && !offers(&list, "3 | 2"));
        assert_eq!(found("g(n == 3)"), [""; 0]);
    }
}
