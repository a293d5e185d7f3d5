//! Renames `self` in a body, for a `&mut Self` or a `Pin<&mut Self>` that the body may consume.

use proc_macro2::{Delimiter, Ident, Literal, TokenStream, TokenTree};
use quote::quote;

use crate::syntax::{ALIAS, find_ident, regrouped, text};

/// Replaces `self` with [`ALIAS`].
pub fn rename_self(tokens: TokenStream) -> TokenStream {
    rename(tokens, false)
}

/// The reverse, for code in which another macro has chosen the same name.
pub fn restore_self(tokens: TokenStream) -> TokenStream {
    let restore = |token| match token {
        TokenTree::Ident(name) if name == ALIAS => Ident::new("self", name.span()).into(),
        TokenTree::Group(group) => regrouped(&group, restore_self(group.stream())),
        other => other,
    };
    tokens.into_iter().map(restore).collect()
}

fn rename(tokens: TokenStream, in_macro: bool) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_punct = |index: usize, c| matches!(tokens.get(index), Some(TokenTree::Punct(p)) if p.as_char() == c);
    // Inside a nested `fn` or `use`, where `self` means something else.
    let mut in_item = false;
    let mut renamed = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let token = match token {
            _ if in_item => {
                let is_body = matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
                in_item = !is_body && !is_punct(index, ';');
                token.clone()
            }
            TokenTree::Ident(name) if name == "fn" || name == "use" => {
                in_item = !is_punct(index + 1, '<')
                    && !matches!(tokens.get(index + 1), Some(TokenTree::Group(_)));
                token.clone()
            }
            TokenTree::Ident(name)
                if name == "self" && !(is_punct(index + 1, ':') && is_punct(index + 2, ':')) =>
            {
                Ident::new(ALIAS, name.span()).into()
            }
            TokenTree::Group(group) => {
                let in_macro = in_macro || (index > 0 && is_punct(index - 1, '!'));
                let message = default_message(&tokens[..index], group.stream());
                let inside = rename(group.stream(), in_macro);
                regrouped(group, quote!(#inside #message))
            }
            TokenTree::Literal(literal) if in_macro => rename_placeholders(literal).into(),
            _ => token.clone(),
        };
        renamed.extend([token]);
    }
    renamed
}

/// An `assert!` without a message quotes its condition, and must not show the new name.
fn default_message(before: &[TokenTree], arguments: TokenStream) -> Option<TokenStream> {
    let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = before else {
        return None;
    };
    if bang.as_char() != '!' || (name != "assert" && name != "debug_assert") {
        return None;
    }
    find_ident(arguments.clone(), "self")?;
    syn::parse2::<syn::Expr>(arguments.clone()).ok()?;
    let condition = text::one_line(&text::as_written(arguments));
    let message = format!("assertion failed: {condition}");
    // A lone literal keeps the payload a `&str`, but editions disagree on what its braces mean.
    let format = message.contains(['{', '}']).then(|| quote!("{}",));
    Some(quote!(, #format #message))
}

fn rename_placeholders(literal: &Literal) -> Literal {
    let text = literal.to_string();
    let rename = |part: &str| {
        part.replace("{self}", &format!("{{{ALIAS}}}"))
            .replace("{self:", &format!("{{{ALIAS}:"))
    };
    let renamed = text.split("{{").map(rename).collect::<Vec<_>>().join("{{");
    match renamed.parse::<Literal>() {
        Ok(mut new) if renamed != text => {
            new.set_span(literal.span());
            new
        }
        _ => literal.clone(),
    }
}
