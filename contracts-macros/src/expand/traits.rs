//! `#[contract_trait]`: an impl inherits clauses that its own expansion cannot see.
//!
//! For each method `m` the trait gains two hidden ones with the same signature, so it stays as
//! dyn-compatible as it was. `__checked_m` holds the clauses and calls `__body_m`. An annotated impl
//! moves its body to `__body_m` and makes `m` call `__checked_m`. A plain impl uses neither.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{
    Attribute, FnArg, GenericParam, Item, Pat, Path, ReturnType, Safety, Signature, Type,
    parse_quote,
};

use super::function::{self, Part};
use super::{body, local, tag_member};
use crate::contract::{Contract, Duty};
use crate::errors::Errors;
use crate::syntax::attr::{self, Ours};
use crate::syntax::clause::Clause;
use crate::syntax::context::Context;
use crate::syntax::item::{Body, Container, Function};
use crate::syntax::reads;
use crate::syntax::signature::{self, Receiver};

/// Expands the attribute on a trait or an impl.
pub fn tag(attr: &Ours, mut container: Container, errors: &mut Errors) -> TokenStream {
    if !attr.args.is_empty() {
        let remedy = "`#[contract_trait]` takes no arguments; remove them";
        errors.on(&attr.args, remedy);
    }
    let context = match &container.header {
        Item::Trait(header) => {
            let (name, (_, generics, _)) = (&header.ident, header.generics.split_for_impl());
            Some(Context::Declares(parse_quote!(#name #generics)))
        }
        Item::Impl(header) => header
            .trait_
            .as_ref()
            .map(|(path, _)| Context::Inherits(path.clone())),
        _ => None,
    };
    match context {
        Some(context) => container
            .functions()
            .for_each(|it| tag_member(it, &context)),
        None => errors.at(
            attr.span,
            "an inherent impl has nothing to inherit; remove `#[contract_trait]`",
        ),
    }
    quote!(#container)
}

/// Expands a method of the trait `path`.
pub fn declare(
    path: &Path,
    method: Function,
    contract: Contract,
    errors: &mut Errors,
) -> TokenStream {
    let name = &method.sig.ident;
    let forwarder = |prefix, target: &Ident, clauses| {
        let target = quote!(<Self as #path>::#target);
        let mut function = forwarding(hidden(&method, prefix), &target, clauses);
        require_sized(&mut function.sig);
        function
    };
    let body = forwarder("__body", name, &[]);
    let checks = forwarder("__checked", &body.sig.ident, &contract.clauses);
    let checks = function::expand(checks, &contract, Part::Checks, None, errors);
    let method = function::expand(method.clone(), &contract, Part::Provided, None, errors);
    quote!(#method #checks #body)
}

/// Expands a method of an impl of `path`.
pub fn inherit(
    path: &Path,
    method: Function,
    mut contract: Contract,
    errors: &mut Errors,
) -> TokenStream {
    let mut front = Contract {
        membership: contract.membership.clone(),
        markers: contract.markers.clone(),
        ..Contract::default()
    };
    // The invariant comes before the trait's clauses at both ends of the call.
    if let (Some(front), Some(body)) = (&mut front.membership, &mut contract.membership) {
        if body.duty == Duty::Check {
            (front.duty, body.duty) = (Duty::Entry, Duty::Exit);
        } else {
            contract.membership = None;
        }
    }
    let body = function::expand(
        hidden(&method, "__body"),
        &contract,
        Part::Body,
        None,
        errors,
    );
    let checks = hidden_name("__checked", &method.sig.ident);
    let method = forwarding(method, &quote!(<Self as #path>::#checks), &[]);
    let method = function::expand(method, &front, Part::Front, None, errors);
    quote!(#method #body)
}

/// Whether this is the name of one of the two hidden methods.
pub fn is_hidden(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with("__checked_") || name.starts_with("__body_")
}

fn hidden_name(prefix: &str, name: &Ident) -> Ident {
    let span = Span::call_site().located_at(name.span());
    format_ident!("{}_{}", prefix, name, span = span)
}

/// A hidden copy of `method`, with the attributes that bear on its body.
fn hidden(method: &Function, prefix: &str) -> Function {
    let mut copy = method.clone();
    copy.sig.ident = hidden_name(prefix, &method.sig.ident);
    copy.attrs
        .retain(|attr| !attr::is(attr, &["doc", "cfg_attr", "deprecated"]));
    copy.attrs.iter_mut().for_each(expect_nothing);
    copy.attrs.push(parse_quote!(#[doc(hidden)]));
    if attr::has(&method.attrs, &["deprecated"]) {
        copy.attrs.push(parse_quote!(#[allow(deprecated)]));
    }
    copy
}

/// Turns `expect` into `allow`, since the lint fires on only some of a method's parts.
fn expect_nothing(attr: &mut Attribute) {
    if let syn::Meta::List(list) = &mut attr.meta
        && list.path.is_ident("expect")
    {
        list.path = parse_quote!(allow);
    }
}

/// Replaces the body of `function` with a call of `target` on the same arguments.
fn forwarding(mut function: Function, target: &TokenStream, clauses: &[Clause]) -> Function {
    // Another attribute macro should wrap the real body only.
    const KEPT: [&str; 10] = [
        "allow",
        "cfg_attr",
        "deprecated",
        "doc",
        "expect",
        "inline",
        "must_use",
        "target_feature",
        "track_caller",
        "warn",
    ];
    function.attrs.retain(|attr| attr::is(attr, &KEPT));
    function.attrs.iter_mut().for_each(expect_nothing);

    let sig = &mut function.sig;
    let inputs = sig.inputs.iter_mut().enumerate();
    let arguments: Vec<_> = inputs
        .map(|(index, input)| forward(index, input, clauses))
        .collect();
    let parameters = sig.generics.params.iter();
    let generics = parameters.filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let mut call = quote!(#target::<#(#generics),*>(#(#arguments),*));
    if sig.asyncness.is_some() {
        call = quote!(#call.await);
    }
    if matches!(sig.safety, Safety::Unsafe(_)) {
        call = quote!(unsafe { #call });
    }
    let original = function.body.as_ref();
    let span = original.map_or_else(Span::call_site, |body| body.span);
    function.body = Some(Body {
        inner_attrs: Vec::new(),
        statements: call,
        span,
    });
    function
}

/// Gives a parameter a name, if it has none, and returns it as an argument.
fn forward(index: usize, input: &mut FnArg, clauses: &[Clause]) -> TokenStream {
    let parameter = match input {
        FnArg::Typed(parameter) => parameter,
        FnArg::Receiver(receiver) => {
            receiver.mutability = None;
            let this = receiver.self_token;
            return quote!(#this);
        }
    };
    body::settle_mut(parameter, clauses);
    let fresh = local(&format!("__argument{index}"));
    let is_read = reads::bindings(&parameter.pat)
        .iter()
        .any(|binding| clauses.iter().any(|clause| clause.names(&binding.ident)));
    let name = match &*parameter.pat {
        Pat::Ident(binding)
            if binding.by_ref.is_none()
                && (is_read || !binding.ident.to_string().starts_with('_')) =>
        {
            binding.ident.clone()
        }
        pattern if is_read => {
            *parameter.pat = parse_quote!(#fresh @ #pattern);
            fresh
        }
        _ => {
            *parameter.pat = parse_quote!(#fresh);
            fresh
        }
    };
    let cfgs = attr::cfgs(&parameter.attrs);
    quote!(#(#cfgs)* #name)
}

/// A required method may take or return `Self` by value in an unsized trait, but one with a body may not.
fn require_sized(sig: &mut Signature) {
    fn ends_in_self(ty: &Type) -> bool {
        match signature::ungrouped(ty) {
            Type::Tuple(tuple) => tuple.elems.iter().any(ends_in_self),
            ty => signature::is_self(ty),
        }
    }

    let consumes = Receiver::of(sig) == Receiver::Consumed
        && sig.receiver().is_some_and(|receiver| match &receiver.kind {
            syn::ReceiverKind::Typed(_, ty) => signature::is_self(ty),
            _ => true,
        });
    let returns = matches!(&sig.output, ReturnType::Type(_, ty) if ends_in_self(ty));
    let takes = signature::parameters(sig).any(|parameter| ends_in_self(&parameter.ty));
    if consumes || returns || takes {
        let predicates = &mut sig.generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: ::core::marker::Sized));
    }
}
