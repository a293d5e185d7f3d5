//! Renames `self` in a body, for a `Pin<&mut Self>` that the body may consume.

use proc_macro2::{Delimiter, Ident, Literal, TokenStream, TokenTree};

use crate::syntax::regrouped;

/// The new name.
pub const ALIAS: &str = "__self";

pub fn rename_self(tokens: TokenStream) -> TokenStream {
    rename(tokens, false)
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
                regrouped(group, rename(group.stream(), in_macro))
            }
            TokenTree::Literal(literal) if in_macro => rename_placeholders(literal).into(),
            _ => token.clone(),
        };
        renamed.extend([token]);
    }
    renamed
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
