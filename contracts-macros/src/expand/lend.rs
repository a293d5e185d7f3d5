//! Lends a body the `&mut` references that the exit checks read, where it might move them.
//!
//! `for item in self` moves the reference, and so does a `move` closure. A reborrow can be moved instead.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::{FnArg, Pat};

use super::rename;
use crate::contract::Contract;
use crate::syntax::item::Function;
use crate::syntax::signature::{self, Receiver};
use crate::syntax::{ALIAS, attr, find_ident, is_qualified};

/// Puts the reborrows at the top of the body.
pub fn references(function: &mut Function, contract: &Contract) {
    let (sig, Some(body)) = (&mut function.sig, &mut function.body) else {
        return;
    };
    let read_at_exit = contract.read_at_exit();
    let mut reborrows = TokenStream::new();
    for parameter in signature::parameters(sig) {
        if let Pat::Ident(syn::PatIdent { ident: name, .. }) = &*parameter.pat
            && signature::is_mutable_reference(&parameter.ty)
            && name != "ret"
            && read_at_exit.find(name).is_some()
            && may_move(body.statements.clone(), &name.to_string())
        {
            let cfgs = attr::cfgs(&parameter.attrs);
            reborrows.extend(quote!(#(#cfgs)* #[allow(unused_variables)] let #name = &mut *#name;));
        }
    }

    if Receiver::of(sig) == Receiver::Exclusive
        && contract.keeps_self()
        && may_move(body.statements.clone(), "self")
        && let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut()
    {
        let (mutability, this) = (receiver.mutability.take(), receiver.self_token);
        let alias = Ident::new(ALIAS, this.span);
        reborrows.extend(quote!(let #mutability #alias = &mut *#this;));
        body.statements = rename::rename_self(body.statements.clone());
    }
    if !reborrows.is_empty() {
        let statements = &body.statements;
        body.statements = quote!(#reborrows #statements);
    }
}

/// Whether the variable stands by itself, or after a `move`. Behind `*` or before `.` it is only used.
fn may_move(tokens: TokenStream, variable: &str) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        match token {
            TokenTree::Ident(name) if name == variable => {
                !is_qualified(before)
                    && !is_punct(before.last(), "*&")
                    && !is_punct(after.first(), ".:")
            }
            TokenTree::Ident(name) if name == "move" => {
                let statement = after.iter().take_while(|token| !is_punct(Some(token), ";"));
                find_ident(statement.cloned().collect(), variable).is_some()
            }
            TokenTree::Group(group) => may_move(group.stream(), variable),
            _ => false,
        }
    })
}

fn is_punct(token: Option<&TokenTree>, any_of: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if any_of.contains(punct.as_char()))
}
