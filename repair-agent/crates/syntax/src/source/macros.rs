//! Reads the code inside macros: the arguments of a call, and the bodies of `macro_rules!`.

use itertools::Itertools;
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Block, Expr, Stmt, Token};

/// The arguments of a macro or an attribute, if they are expressions with `,` or `;` between them.
pub fn arguments(tokens: &TokenStream) -> Vec<Expr> {
    let parser = |input: ParseStream<'_>| {
        let mut arguments = Vec::new();
        while !input.is_empty() {
            arguments.push(input.parse()?);
            if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(arguments)
    };
    parser.parse2(tokens.clone()).unwrap_or_default()
}

/// `tokens` as a sequence of `T`, if they are one.
pub fn sequence<T: Parse>(tokens: &TokenStream) -> Option<Vec<T>> {
    let parser = |input: ParseStream<'_>| {
        std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
    };
    parser.parse2(tokens.clone()).ok()
}

/// The right-hand sides of a `macro_rules!`, each made to read as plain Rust in its own spans.
pub fn transcribers(rules: &TokenStream) -> Vec<Group> {
    let groups = rules.clone().into_iter().filter_map(|tree| match tree {
        TokenTree::Group(group) => Some(group),
        _ => None,
    });
    let plain = |(matcher, body): (Group, Group)| plain_group(&body, '$', &visibilities(&matcher));
    groups.tuples().map(plain).collect()
}

/// Whether the macro called `name` gives its argument as tokens, for other code to compile.
pub fn is_quoting(name: &str) -> bool {
    matches!(
        name,
        "quote" | "quote_spanned" | "parse_quote" | "parse_quote_spanned"
    )
}

/// The statements and items in the argument of such a macro, with each `#name` as an identifier.
pub fn quoted(tokens: &TokenStream) -> Vec<Stmt> {
    let plain = without_sigils(tokens.clone(), '#', &[]);
    Block::parse_within.parse2(plain).unwrap_or_default()
}

/// The metavariables of `matcher` that stand for a visibility.
fn visibilities(matcher: &Group) -> Vec<String> {
    let text = matcher.to_string();
    let windows = super::tokens::of(&text).tuple_windows();
    let declared = windows.filter(|&(_, colon, kind)| (colon, kind) == (":", "vis"));
    declared.map(|(name, ..)| name.to_owned()).collect()
}

fn plain_group(group: &Group, sigil: char, dropped: &[String]) -> Group {
    let inside = without_sigils(group.stream(), sigil, dropped);
    let mut plain = Group::new(group.delimiter(), inside);
    plain.set_span(group.span());
    plain
}

/// Turns a name behind `sigil` into an identifier unless it is `dropped`, and a repetition into one round of it.
fn without_sigils(tokens: TokenStream, sigil: char, dropped: &[String]) -> TokenStream {
    let is_repeat =
        |tree: &TokenTree| matches!(tree, TokenTree::Punct(p) if "*+?".contains(p.as_char()));
    let mut result = TokenStream::new();
    let mut tokens = tokens.into_iter();
    while let Some(tree) = tokens.next() {
        match tree {
            TokenTree::Punct(mark) if mark.as_char() == sigil => match tokens.next() {
                Some(TokenTree::Ident(name)) if dropped.iter().any(|it| name == it) => {}
                Some(TokenTree::Ident(name)) => {
                    let span = mark.span().join(name.span()).unwrap_or(name.span());
                    let name = format!("_{}", name.to_string().trim_start_matches("r#"));
                    result.extend([TokenTree::Ident(Ident::new(&name, span))]);
                }
                Some(TokenTree::Group(round)) if round.delimiter() == Delimiter::Parenthesis => {
                    result.extend(without_sigils(round.stream(), sigil, dropped));
                    tokens.find(is_repeat);
                }
                Some(attribute) if sigil == '#' => result.extend([mark.into(), attribute]),
                other => result.extend(other),
            },
            TokenTree::Group(group) => {
                result.extend([TokenTree::Group(plain_group(&group, sigil, dropped))])
            }
            other => result.extend([other]),
        }
    }
    result
}
