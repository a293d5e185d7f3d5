//! The methods of an `#[invariant]` impl.
//!
//! Most are expanded with the impl, and share its table. One that the compiler or another macro may
//! still change is only tagged, and expands by itself once they are done.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use syn::{Attribute, Item, parse_quote};

use super::boxed::Boxing;
use super::table::Table;
use super::{tag_member, with_contract};
use crate::contract::Contract;
use crate::errors::Errors;
use crate::syntax::attr::{self, Name, Ours};
use crate::syntax::context::{Context, ImplKind, Owner};
use crate::syntax::item::{Container, Function, Member};
use crate::syntax::signature;

/// The attributes of an impl that leave its methods alone.
const INERT: [&str; 7] = [
    "allow",
    "automatically_derived",
    "deny",
    "doc",
    "expect",
    "forbid",
    "warn",
];

/// Whether `method` is in its final form, in an impl whose other attributes are `of_impl`.
pub fn is_settled(method: &Function, of_impl: &[Attribute]) -> bool {
    let is_tag = |attr: &Attribute| Name::of(attr.path()) == Some(Name::Member);
    of_impl.iter().all(|attr| attr::is(attr, &INERT))
        && !attr::has(&method.attrs, &["cfg", "cfg_attr"])
        && !method.attrs.iter().any(is_tag)
        && method.body.is_some()
        && !Boxing::shows_in(&method.sig)
}

/// Expands or tags each method. Returns items that keep the imports of their attributes in use.
pub fn expand(
    container: &mut Container,
    of_impl: &[Attribute],
    owner: &Owner,
    table: &mut Table,
    errors: &mut Errors,
) -> TokenStream {
    prepare(container, owner);
    let mut markers = BTreeMap::new();
    let context = Context::Invariant(Box::new(owner.clone()));
    let expand = |member| match member {
        Member::Function(mut method) if is_settled(&method, of_impl) => {
            let attrs = Ours::take(&mut method.attrs, |_| true);
            for attr in &attrs {
                markers
                    .entry(attr.spelling())
                    .or_insert_with(|| attr.marker());
            }
            let (contract, _) = Contract::gather(attrs, Some(owner), &method, errors);
            Member::Other(with_contract(*method, contract, None, Some(table), errors))
        }
        Member::Function(mut method) => {
            tag_member(&mut method, &context);
            Member::Function(method)
        }
        other => other,
    };
    container.members = container.members.drain(..).map(expand).collect();
    markers.into_values().flatten().collect()
}

/// Does for the methods what needs a view of the whole impl.
fn prepare(container: &mut Container, owner: &Owner) {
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
