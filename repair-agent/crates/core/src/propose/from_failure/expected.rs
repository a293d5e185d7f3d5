//! A literal, a constant or a format that does not give what the failing assertion expects.
//!
//! What differs between the two sides of the assertion is carried back to where the text or the number is written.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::{Itertools, chain};
use regex::Regex;
use repair_syntax::source::{Edit, Kind, apply, expr, tokens};

use crate::diagnose::Mismatch;
use crate::propose::mutations::literals::grouped;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext};

/// A table is searched up to this many literals.
const MOST_LITERALS: usize = 200;
/// A short text stands in a long result by chance, so only so many of its places are looked at.
const MOST_PLACES: usize = 16;

static HOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(\w*)(:[^{}]*)?\}").expect("the pattern is valid"));

/// A literal that the site uses.
struct Literal<'a> {
    start: usize,
    text: &'a str,
    /// The constant that it stands in.
    constant: Option<&'a str>,
    is_format: bool,
}

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    let mismatches = ctx.mismatches;
    for (literal, mismatch) in literals(ctx).iter().cartesian_product(mismatches) {
        let news = chain!(
            reworded(literal, mismatch),
            reformatted(literal, mismatch),
            recounted(literal, mismatch)
        );
        let is_literal = |(new, _): &(String, f64)| {
            new != literal.text && syn::parse_str::<syn::Lit>(new).is_ok()
        };
        for (new, prior) in news.filter(is_literal).unique_by(|it| it.0.clone()) {
            let place = literal
                .constant
                .map(|it| format!(" in `{it}`"))
                .unwrap_or_default();
            let summary = format!(
                "use {} instead of {}{place}",
                quoted(&new),
                quoted(literal.text)
            );
            let edit = Edit::replace(literal.start..literal.start + literal.text.len(), new);
            proposals.push(Proposal::new(
                [edit],
                prior / mismatches.len() as f64,
                summary,
            ));
        }
    }
    proposals
}

/// Those of the site itself, and those of the file's constants that it names.
fn literals<'a>(ctx: &SiteContext<'a>) -> Vec<Literal<'a>> {
    let own = ctx
        .all(Kind::Literal)
        .filter(|&it| !expr::is_asserted(it))
        .map(|node| Literal {
            start: node.range().start,
            text: node.text(),
            constant: None,
            is_format: node.parent_kind() == Some(Kind::Macro) && node.text().starts_with('"'),
        });
    let names = ctx
        .all(Kind::Path)
        .filter_map(|it| it.text().rsplit("::").next())
        .collect_vec();
    let (file, definitions) = (ctx.node.file, ctx.program.definition_places());
    let named = definitions.filter(|(name, home, _)| {
        *home == file.id && names.contains(&name.as_str()) && !name.contains(char::is_lowercase)
    });
    let of_constant = |(name, _, range): &'a (String, _, Range<usize>)| {
        let value = tokens::spanned(&file.text[range.clone()]).skip_while(|it| it.1 != "=");
        let literals = value.filter(|it| {
            it.1.starts_with(|first: char| first.is_ascii_digit()) || it.1.ends_with(['"', '\''])
        });
        literals.take(MOST_LITERALS).map(move |(at, text)| Literal {
            start: range.start + at,
            text,
            constant: Some(name),
            is_format: false,
        })
    };
    chain!(own, named.flat_map(of_constant)).collect()
}

/// Where a piece of `literal` stands in what was found, that piece as it stands in what is expected.
fn reworded(literal: &Literal<'_>, mismatch: &Mismatch<'_>) -> Vec<(String, f64)> {
    let text = literal.text;
    let quotes = text.find(['"', '\'']).zip(text.rfind(['"', '\'']));
    let Some((open, close)) = quotes else {
        return Vec::new();
    };
    let holes = HOLE.find_iter(text).filter(|_| literal.is_format);
    let borders = chain!(
        [open + 1],
        holes.flat_map(|it| [it.start(), it.end()]),
        [close]
    );
    let mut news = Vec::new();
    for (start, end) in borders.tuples().filter(|(start, end)| start < end) {
        for (at, piece) in mismatch
            .found
            .match_indices(&text[start..end])
            .take(MOST_PLACES)
        {
            let within = mismatch
                .edits
                .iter()
                .filter(|it| at <= it.range.start && it.range.end <= at + piece.len());
            let carry = |it: &Edit| {
                Edit::replace(
                    it.range.start - at + start..it.range.end - at + start,
                    &*it.text,
                )
            };
            let prior = if piece.len() > 2 { 0.3 } else { 0.1 };
            news.push((apply(text, &within.map(carry).collect_vec()), prior));
        }
    }
    news
}

/// Gives one hole of a format the width or the precision that the expected text has where it differs.
fn reformatted(literal: &Literal<'_>, mismatch: &Mismatch<'_>) -> Vec<(String, f64)> {
    let holes = HOLE
        .captures_iter(literal.text)
        .filter(|_| literal.is_format)
        .collect_vec();
    let specifications = mismatch
        .expected_words()
        .flat_map(|it| specifications(&it))
        .unique()
        .collect_vec();
    let write = |(hole, specification): (&regex::Captures<'_>, &String)| {
        let edit = Edit::replace(
            hole.get_match().range(),
            format!("{{{}{specification}}}", &hole[1]),
        );
        (
            apply(literal.text, &[edit]),
            0.3 / (holes.len() * specifications.len()).isqrt() as f64,
        )
    };
    holes
        .iter()
        .cartesian_product(&specifications)
        .map(write)
        .collect()
}

/// The specifications with which a hole might give `word`, which may have padding.
fn specifications(word: &str) -> Vec<String> {
    let is_number = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_digit());
    let digits = word
        .trim()
        .split('.')
        .filter(|it| it.len() > 1 && it.starts_with('0'));
    let padded = digits.map(|it| format!(":0{}{}", it.len(), if is_number(it) { "" } else { "x" }));
    let decimals = word.trim().rsplit_once('.').filter(|it| is_number(it.1));
    let aligned = [(">", word.starts_with(' ')), ("<", word.ends_with(' '))];
    let aligned = aligned.into_iter().filter(|it| it.1).flat_map(|(side, _)| {
        // One of the spaces may stand in the format itself.
        [word.len(), word.len() - 1].map(|width| format!(":{side}{width}"))
    });
    let exponent = word
        .trim()
        .split_once('e')
        .filter(|it| it.0.parse::<f64>().is_ok());
    let plain = ["", ":?"].map(str::to_owned);
    chain!(
        padded,
        decimals.map(|it| format!(":.{}", it.1.len())),
        aligned,
        exponent.map(|_| ":e".to_owned()),
        plain
    )
    .collect()
}

/// Moves a number as far as the result is off, or scales it so.
fn recounted(literal: &Literal<'_>, mismatch: &Mismatch<'_>) -> Vec<(String, f64)> {
    let digits = literal.text.replace('_', "");
    // Any sum starts at 0, and to start it at the wanted result would only pass the test.
    let value = digits
        .parse::<f64>()
        .ok()
        .filter(|it| ![0.0, 1.0].contains(it));
    let Some((value, [found, expected])) = value.zip(mismatch.numbers()) else {
        return Vec::new();
    };
    let (is_float, off) = (digits.contains('.'), expected - found);
    // A number in the middle of a formula is seldom the one that is off, and can always be made to fit.
    let shift = if literal.constant.is_some() { 0.1 } else { 0.0 };
    let scale = if value == found { 0.15 } else { 0.04 + shift };
    let news = [
        (value * expected / found, scale),
        (value + off, shift),
        (value - off, shift / 2.0),
    ];
    let is_round = |it: f64| {
        if is_float {
            it.to_string().len() <= digits.len() + 2
        } else {
            it.fract() == 0.0
        }
    };
    let write = |(new, prior): (f64, f64)| match is_float {
        true => (format!("{new:?}"), prior),
        false => (grouped(&new.to_string(), literal.text.contains('_')), prior),
    };
    news.into_iter()
        // A slip moves a number by a digit or so. Further off, the number would only be made to fit.
        .filter(|&(new, prior)| {
            prior > 0.0 && (1.0 / 16.0..=16.0).contains(&(new / value)) && is_round(new)
        })
        .map(write)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results_after_panic};

    fn results(text: &str, [left, right]: [&str; 2]) -> Vec<String> {
        let message = format!("assertion `left == right` failed\n  left: {left}\n right: {right}");
        results_after_panic(propose, text, "g(", "g(", &message)
    }

    #[test]
    fn the_difference_goes_back_into_the_text_or_the_format_that_made_it() {
        for (code, sides, expected) in [
            (
                r#""Mon", "Tués""#,
                [r#"Some("Tués")"#, r#"Some("Tué")"#],
                r#"g("Mon", "Tué")"#,
            ),
            (r#""+++""#, [r#""a+++b""#, r#""a+++\nb""#], r#"g("+++\n")"#),
            (
                r#"format!("{n} of {}", m)"#,
                [r#""1 of 2""#, r#""1 out of 2""#],
                r#""{n} out of {}""#,
            ),
            (
                r#"format!("{}:{m}", h)"#,
                [r#""at 9:5""#, r#""at 9:05""#],
                r#""{}:{m:02}""#,
            ),
            (
                r#"format!("{} kg", x)"#,
                [r#""2.5 kg""#, r#""2.50 kg""#],
                r#""{:.2} kg""#,
            ),
            (
                r#"format!("|{}|", x)"#,
                [r#""|ab|""#, r#""|ab   |""#],
                r#""|{:<5}|""#,
            ),
        ] {
            assert_offers(
                &results(&format!("fn f() {{ g({code}); }}"), sides),
                expected,
            );
        }
    }

    #[test]
    fn a_constant_moves_as_far_as_the_result_is_off_and_a_number_in_a_formula_does_not() {
        let text = "const LIMIT: u32 = 1_000; fn f() { g(n + LIMIT + 7); }";
        let found = results(text, ["Ok(1012)", "Ok(1036)"]);
        assert_offers(&found, "LIMIT: u32 = 1_024;");
        assert!(found.iter().all(|it| it.contains("+ 7")), "{found:#?}");
    }
}
