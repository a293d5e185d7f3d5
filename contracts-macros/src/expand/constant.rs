//! Contracts in a `const fn`, which can call nothing of the runtime but a panic.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{LitStr, Signature, Token};

use super::condition::{Conditions, Scope};
use super::{Runtime, body, exits, refusal, table};
use crate::contract::Contract;
use crate::errors::Errors;
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::item::Body;
use crate::syntax::signature;

/// The new statements of a `const fn`.
pub fn statements(
    sig: &Signature,
    body: &Body,
    contract: &Contract,
    errors: &mut Errors,
) -> TokenStream {
    let ret = body::result_name(contract);
    let gated = table::any_always(&contract.clauses);
    let scope = |binding| Scope {
        gated,
        binding,
        ..Scope::default()
    };
    let before = Conditions::new(&contract.clauses, Kind::Precondition, &scope(None), errors);
    let at_exit = scope(Some(ret.clone()));
    let after = Conditions::new(&contract.clauses, Kind::Postcondition, &at_exit, errors);

    let name = match &contract.type_name {
        Some(type_name) => format!("{type_name}::{}", sig.ident),
        None => sig.ident.to_string(),
    };
    let enabled = table::enabled(&contract.clauses);
    let preconditions = assertions(&name, contract.clauses(Kind::Precondition), &before);
    let postconditions = assertions(&name, contract.clauses(Kind::Postcondition), &after);
    let (declare_olds, take_olds) = (&after.declare_olds, &after.take_olds);
    let refusals = refusal::statements(&contract.clauses, &scope(None), None, errors);
    let entry = quote!(#refusals #declare_olds if #enabled { #preconditions #take_olds });

    if !contract.has_exit_checks() || signature::never_returns(sig) {
        let block = body::unchanged(body);
        return quote!(#entry #block);
    }
    let result = signature::nameable_result(sig);
    // Even a dead exit would have to drop the parameters, which a `const fn` may be unable to do.
    let block = exits::labelled_block(body, &result, None);
    quote! {
        #entry
        let #ret: #result = #block;
        #[allow(unreachable_code)]
        {
            if #enabled { #postconditions }
            #ret
        }
    }
}

/// Statements that panic with a fixed message at the first clause that is false.
pub fn assertions<'a>(
    function: &str,
    clauses: impl Iterator<Item = &'a Clause>,
    conditions: &Conditions,
) -> TokenStream {
    let messages = clauses.map(|clause| {
        let kind = format!("{:?}", clause.kind).to_lowercase();
        let label = clause.label.as_ref().map(|label| format!(": {label}"));
        let (label, text) = (label.unwrap_or_default(), &clause.text);
        format!("{kind} violated in `{function}`{label}\n   clause: {text}")
    });
    let tests = &conditions.tests;
    let fail = quote!(#Runtime::fail);
    quote!(#(if !#tests { #fail(#messages) })*)
}

/// Tells a `check!` the name of the `const fn` around it, which it cannot see by itself.
pub fn tag(function: &str, args: &TokenStream) -> TokenStream {
    quote!(@#function #args)
}

/// Undoes [`tag`].
pub fn split_tag(args: TokenStream) -> (Option<String>, TokenStream) {
    let tagged = |input: ParseStream| {
        input.parse::<Token![@]>()?;
        Ok((Some(input.parse::<LitStr>()?.value()), input.parse()?))
    };
    tagged.parse2(args.clone()).unwrap_or((None, args))
}
