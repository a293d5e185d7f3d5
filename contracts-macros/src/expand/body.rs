//! Wraps a body so that every way out of it leads to the exit checks, and nothing else changes.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, Pat, PatIdent, PatType, Signature, parse_quote};

use super::{Runtime, local, rename};
use crate::contract::Contract;
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::item::Body;
use crate::syntax::reads::{self, Reads};
use crate::syntax::signature::{self, Receiver};
use crate::syntax::{ALIAS, find_ident};

/// The variable that holds the result, with the hygiene of the postconditions that name it.
pub fn result_name(contract: &Contract) -> Ident {
    let mut postconditions = contract.clauses(Kind::Postcondition);
    postconditions
        .find_map(|clause| find_ident(clause.condition.to_token_stream(), "ret"))
        .unwrap_or_else(|| Ident::new("ret", Span::call_site()))
}

/// The body as an expression. The label keeps `unused_braces` quiet.
pub fn unchanged(body: &Body) -> TokenStream {
    let block = body.braced(body.statements.clone());
    quote!('_body: #block)
}

/// Lends a `Pin<&mut Self>` to the body under another name, so that the exit checks still have it.
pub fn reborrow_pin(sig: &mut Signature, body: &mut Body) {
    let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut() else {
        return;
    };
    let mutability = receiver.mutability.replace(parse_quote!(mut));
    let this = receiver.self_token;
    let alias = Ident::new(ALIAS, this.span);
    let statements = rename::rename_self(body.statements.clone());
    body.statements = quote!(let #mutability #alias = #this.as_mut(); #statements);
}

/// Statements for the top of a closure or an async block. They move in whatever the exit checks do not
/// read, so that it is dropped when it would have been, and so that the result can borrow from it.
pub fn captures(
    sig: &mut Signature,
    clauses: &[Clause],
    read_at_exit: &Reads,
    keeps_self: bool,
) -> TokenStream {
    let is_async = sig.asyncness.is_some();
    let receiver = Receiver::of(sig);
    // Captured by shared reference, a `&mut T` would make a future need `T: Sync`.
    let borrow_mutably =
        |name: &dyn ToTokens| is_async.then(|| quote!(if false { #Runtime::diverge(&mut *#name) }));
    let mut statements = TokenStream::new();
    for (index, input) in sig.inputs.iter_mut().enumerate() {
        let parameter = match input {
            FnArg::Typed(parameter) => parameter,
            FnArg::Receiver(syn::Receiver { self_token, .. }) => {
                // `self` cannot be bound again, but a use in dead code captures it all the same.
                statements.extend(match (receiver, keeps_self) {
                    (Receiver::Shared, _) => None,
                    (_, false) => Some(quote!(if false { #Runtime::diverge(#self_token) })),
                    (Receiver::Exclusive, true) => borrow_mutably(self_token),
                    _ => None,
                });
                continue;
            }
        };
        if signature::is_copy(&parameter.ty) {
            continue;
        }
        if matches!(*parameter.pat, Pat::Wild(_)) {
            let name = local(&format!("__argument{index}"));
            *parameter.pat = parse_quote!(#name);
        }
        let bindings = reads::bindings(&parameter.pat);
        let is_whole = matches!(*parameter.pat, Pat::Ident(_));
        settle_mut(parameter, clauses);
        let attrs = (parameter.attrs.iter())
            .filter(|attr| attr.path().is_ident("cfg") || attr.path().is_ident("allow"));
        let attrs = quote!(#(#attrs)*);
        for binding in bindings {
            let ident = &binding.ident;
            if ident != "ret" && read_at_exit.find(ident).is_some() {
                if is_whole && signature::is_mutable_reference(&parameter.ty) {
                    statements.extend(borrow_mutably(ident));
                }
            } else if binding.by_ref.is_none() {
                statements.extend(rebinding(&attrs, ident, &binding.mutability));
            }
        }
    }
    statements
}

fn rebinding(attrs: &TokenStream, name: &Ident, mutability: &impl ToTokens) -> TokenStream {
    if name.to_string().starts_with('_') {
        quote! {
            #attrs
            #[allow(clippy::used_underscore_binding, clippy::no_effect_underscore_binding)]
            let #mutability #name = #name;
        }
    } else {
        // A parameter that only a precondition reads is not unused.
        quote!(#attrs let #mutability #name = #name; #attrs let _ = &#name;)
    }
}

/// Removes `mut` from a parameter that is only passed on, unless a clause names it and so may call or
/// change it.
pub fn settle_mut(parameter: &mut PatType, clauses: &[Clause]) {
    let stays = reads::bindings(&parameter.pat)
        .iter()
        .filter(|binding| binding.mutability.is_some() && binding.by_ref.is_none())
        .any(|binding| clauses.iter().any(|clause| clause.names(&binding.ident)));
    if stays {
        parameter.attrs.push(parse_quote!(#[allow(unused_mut)]));
    } else {
        strip_mut(&mut parameter.pat);
    }
}

/// Removes `mut` from the by-value bindings of a pattern.
fn strip_mut(pattern: &mut Pat) {
    struct Strip;

    impl syn::visit_mut::VisitMut for Strip {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            binding.mutability.take_if(|_| binding.by_ref.is_none());
            syn::visit_mut::visit_pat_ident_mut(self, binding);
        }
    }

    syn::visit_mut::VisitMut::visit_pat_mut(&mut Strip, pattern);
}
