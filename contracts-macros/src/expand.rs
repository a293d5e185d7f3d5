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
mod members;
mod object;
mod olds;
mod refusal;
mod rename;
mod runtime;
mod table;
mod traits;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Item};

use crate::contract::{Contract, TraitRole, refusals};
use crate::errors::Errors;
use crate::syntax::attr::{Name, Ours};
use crate::syntax::context::Context;
use crate::syntax::item::{Container, Function};
use boxed::Boxing;
use function::Part;
use table::Table;

pub use inline::check;
pub use runtime::Runtime;

/// Expands `item`, on which `attr` is the first of our attributes.
pub fn item(attr: Ours, item: TokenStream, errors: &mut Errors) -> TokenStream {
    let may_contain = matches!(attr.name, Name::Invariant | Name::ContractTrait);
    let container = may_contain
        .then(|| Container::parse(item.clone()))
        .flatten();
    if container.is_none()
        && let Ok(mut function) = syn::parse2(item.clone())
    {
        let boxing = Boxing::undo(&mut function);
        let expansion = method_or_function(attr, function, errors);
        return match boxing {
            Some(boxing) => boxing.redo(expansion),
            None => expansion,
        };
    }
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

/// Checks that `item` can be a law. The tool calls it as it is.
pub fn law(args: &TokenStream, item: TokenStream, errors: &mut Errors) -> TokenStream {
    let function: Option<Function> = syn::parse2(item.clone()).ok();
    if let Some(message) = refusals::misused_law(args, function.as_ref()) {
        errors.at(Span::call_site(), message);
    }
    // A law is for tools, not for the library's users.
    quote!(#[doc(hidden)] #item)
}

fn method_or_function(attr: Ours, mut function: Function, errors: &mut Errors) -> TokenStream {
    let span = attr.span;
    let rest = Ours::take(&mut function.attrs, |_| true);
    let markers = rest.iter().filter_map(Ours::marker).collect();
    let attrs = [attr].into_iter().chain(rest).collect();
    let (contract, role) = Contract::gather(attrs, None, &function, errors);
    if role.is_none() && function.body.is_none() && !contract.clauses.is_empty() {
        let message =
            "a contract on a method without a body needs `#[contract_trait]` on the trait";
        errors.at(span, message);
    }
    with_contract(
        function,
        Contract {
            markers,
            ..contract
        },
        role,
        None,
        errors,
    )
}

fn with_contract(
    mut function: Function,
    mut contract: Contract,
    role: Option<TraitRole>,
    table: Option<&mut Table>,
    errors: &mut Errors,
) -> TokenStream {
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
        None => function::expand(function, &contract, Part::Whole, table, errors),
    }
}

/// Tells a method where it stands, and leaves its expansion for later.
fn tag_member(function: &mut Function, context: &Context) {
    // The compiler locates a violation's panic at the attribute whose expansion raised it.
    let span = function.sig.ident.span();
    let mut brackets = Group::new(Delimiter::Bracket, quote!(#Runtime::__member(#context)));
    brackets.set_span(span);
    let pound = syn::Token![#](span);
    let tag = Attribute::parse_outer.parse2(quote!(#pound #brackets));
    function
        .attrs
        .splice(0..0, tag.expect("the tag is an attribute"));
}

/// A variable that the user's code can neither see nor shadow.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
