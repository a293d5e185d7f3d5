//! Reads the user's code. Nothing here generates a check.

pub mod attr;
pub mod borrows;
pub mod clause;
pub mod context;
pub mod item;
pub mod reads;
pub mod signature;
pub mod text;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};

/// The name of `self` in a body that has only borrowed it.
pub const ALIAS: &str = "__self";

/// The first identifier called `name`, at any depth.
pub fn find_ident(tokens: TokenStream, name: &str) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(ident) if ident == name => Some(ident),
        TokenTree::Group(group) => find_ident(group.stream(), name),
        _ => None,
    })
}

/// Whether the token that follows `before` is a field, a method or the tail of a path.
pub fn is_qualified(before: &[TokenTree]) -> bool {
    let is = |token: &TokenTree, c| matches!(token, TokenTree::Punct(p) if p.as_char() == c);
    match before {
        [.., a, b] if is(a, '.') && is(b, '.') => false,
        [.., a, b] if is(a, ':') && is(b, ':') => true,
        [.., last] => is(last, '.'),
        [] => false,
    }
}

/// Puts `tokens` between the delimiters of `group`.
pub fn regrouped(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut new = Group::new(group.delimiter(), tokens);
    new.set_span(group.span());
    new.into()
}
