//! Reads the code inside macros: the arguments of a call, and the bodies of `macro_rules!`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Expr, Token};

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
pub fn transcribers(rules: &TokenStream) -> Vec<TokenStream> {
    let groups = rules.clone().into_iter().filter_map(|tree| match tree {
        TokenTree::Group(group) => Some(group),
        _ => None,
    });
    let bodies = groups.skip(1).step_by(2);
    bodies.map(|body| without_dollars(body.stream())).collect()
}

/// Turns `$name` into an identifier, and a repetition into one round of it.
fn without_dollars(tokens: TokenStream) -> TokenStream {
    let is_repeat =
        |tree: &TokenTree| matches!(tree, TokenTree::Punct(p) if "*+?".contains(p.as_char()));
    let mut result = TokenStream::new();
    let mut tokens = tokens.into_iter();
    while let Some(tree) = tokens.next() {
        match tree {
            TokenTree::Punct(dollar) if dollar.as_char() == '$' => match tokens.next() {
                Some(TokenTree::Ident(name)) => {
                    let span = dollar.span().join(name.span()).unwrap_or(name.span());
                    let name = format!("_{}", name.to_string().trim_start_matches("r#"));
                    result.extend([TokenTree::Ident(Ident::new(&name, span))]);
                }
                Some(TokenTree::Group(round)) if round.delimiter() == Delimiter::Parenthesis => {
                    result.extend(without_dollars(round.stream()));
                    tokens.find(is_repeat);
                }
                other => result.extend(other),
            },
            TokenTree::Group(group) => {
                let mut plain = Group::new(group.delimiter(), without_dollars(group.stream()));
                plain.set_span(group.span());
                result.extend([TokenTree::Group(plain)]);
            }
            other => result.extend([other]),
        }
    }
    result
}
