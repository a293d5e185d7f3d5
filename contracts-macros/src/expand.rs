//! Generates code.

mod body;
mod boxed;
mod class;
mod closure;
mod condition;
mod constant;
mod docs;
mod exits;
mod frame;
mod function;
mod inline;
mod lend;
mod olds;
mod rename;
mod runtime;
mod site;
mod traits;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Item, parse_quote};

use crate::contract::{Contract, TraitRole};
use crate::errors::Errors;
use crate::syntax::attr::{Name, Ours};
use crate::syntax::context::{Context, ImplKind, Owner};
use crate::syntax::item::{Container, Function};
use crate::syntax::signature;
use boxed::Boxing;
use function::Part;
use runtime::Runtime;

pub use inline::check;

/// Expands `item`, on which `attr` is the first of our attributes.
pub fn item(attr: Ours, item: TokenStream, errors: &mut Errors) -> TokenStream {
    if let Ok(mut function) = syn::parse2(item.clone()) {
        let boxing = Boxing::undo(&mut function);
        let expansion = method_or_function(attr, function, errors);
        return match boxing {
            Some(boxing) => boxing.redo(expansion),
            None => expansion,
        };
    }
    let container = Container::parse(item.clone());
    let remedy = match (attr.name, container) {
        (Name::Invariant, Some(container)) if matches!(container.header, Item::Impl(_)) => {
            return class::expand(attr, container, errors);
        }
        (Name::ContractTrait, Some(container)) => return traits::tag(&attr, container, errors),
        (Name::Invariant, _) => "put `#[invariant]` on an impl of the type, or on a loop",
        (Name::ContractTrait, _) => "put `#[contract_trait]` on a trait, or on an impl of one",
        _ => "put this attribute on a function",
    };
    errors.at(attr.span, remedy);
    item
}

fn method_or_function(attr: Ours, mut function: Function, errors: &mut Errors) -> TokenStream {
    let span = attr.span;
    let (mut contract, role) = Contract::gather(attr, &mut function, errors);
    function.attrs.extend(docs::section(&contract.clauses));
    if (contract.membership.as_ref()).is_some_and(|member| member.is_bare) {
        // It words the error if the type has no invariant.
        let import = quote!(use #Runtime::Unstated as _;);
        contract.markers.extend(import);
    }
    lend::references(&mut function, &contract);
    if contract.has_exit_checks() {
        closure::type_parameters(&mut function);
    }
    match role {
        Some(TraitRole::Declares(name)) => traits::declare(&name, function, contract, errors),
        Some(TraitRole::Inherits(path)) => traits::inherit(&path, function, contract, errors),
        None => {
            if function.body.is_none() && !contract.clauses.is_empty() {
                errors.at(
                    span,
                    "a contract on a method without a body needs `#[contract_trait]` on the trait",
                );
            }
            function::expand(function, &contract, Part::Whole, errors)
        }
    }
}

/// Tells each method of `container` where it stands.
fn tag_members(container: &mut Container, context: &Context) {
    if let Context::Invariant(owner) = context {
        prepare_members(container, owner);
    }
    for function in container.functions() {
        // The compiler locates a violation's panic at the attribute whose expansion raised it.
        let span = function.sig.ident.span();
        let mut brackets = Group::new(Delimiter::Bracket, quote!(#Runtime::__member(#context)));
        brackets.set_span(span);
        let pound = syn::Token![#](span);
        let tag = Attribute::parse_outer.parse2(quote!(#pound #brackets));
        let tag = tag.expect("the tag is an attribute");
        function.attrs.splice(0..0, tag);
    }
}

/// Does for the methods of an `#[invariant]` impl what needs a view of the whole impl.
fn prepare_members(container: &mut Container, owner: &Owner) {
    // Clippy wants `partial_cmp` and the `clone` of a `Copy` type to be one fixed expression.
    if owner.kind == ImplKind::Trait
        && (container.functions()).any(|f| f.sig.ident == "partial_cmp" || f.sig.ident == "clone")
        && let Item::Impl(header) = &mut container.header
    {
        header.attrs.push(parse_quote! {
            #[allow(clippy::non_canonical_partial_ord_impl, clippy::non_canonical_clone_impl)]
        });
    }
    let aliases = container.aliases_of(&owner.self_ty);
    for function in container.functions() {
        signature::resolve_constructed(&mut function.sig, &aliases, &owner.self_ty);
    }
}

/// A variable that the user's code can neither see nor shadow.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
