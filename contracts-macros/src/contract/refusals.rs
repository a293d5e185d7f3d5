//! The mistakes that are compile errors, each with its remedy.

use proc_macro2::TokenStream;
use syn::{ReturnType, Safety, Signature, Type, Visibility};

use crate::syntax::attr::{Name, Ours};
use crate::syntax::borrows::{self, Afterwards};
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::context::{ImplKind, Owner};
use crate::syntax::item::Function;
use crate::syntax::reads::{self, Reads};
use crate::syntax::signature::{self, Receiver};

pub fn is_query(sig: &Signature) -> bool {
    takes_only(sig, Receiver::Shared) && matches!(sig.output, ReturnType::Type(..))
}

pub fn is_hook(sig: &Signature) -> bool {
    takes_only(sig, Receiver::Exclusive)
}

fn takes_only(sig: &Signature, receiver: Receiver) -> bool {
    Receiver::of(sig) == receiver
        && sig.inputs.len() == 1
        && sig.asyncness.is_none()
        && !matches!(sig.safety, Safety::Unsafe(_))
        && sig.generics.type_params().count() + sig.generics.const_params().count() == 0
}

/// What is wrong with an attribute that states no clause of the function.
pub fn misuse(attr: &Ours, sig: &Signature, owner: Option<&Owner>) -> Option<&'static str> {
    let kind = owner.map(|owner| owner.kind);
    Some(match attr.name {
        Name::Query | Name::Repair if !attr.args.is_empty() => {
            "this attribute takes no arguments; remove them"
        }
        Name::Query if kind.is_none() => {
            "`#[query]` needs `#[invariant]` on its impl; if the type has no invariant, write `#[invariant(true)]`"
        }
        Name::Query if !is_query(sig) => {
            "a query takes only `&self`, returns a value, and is not generic, async or unsafe; \
             change it, or remove `#[query]`"
        }
        Name::Repair if kind != Some(ImplKind::Stating) => {
            "move this hook to the impl that states the type's `#[invariant(..)]`"
        }
        Name::Repair if !is_hook(sig) => {
            "a hook takes only `&mut self`, and is not generic, async or unsafe; change it, or remove `#[repair]`"
        }
        Name::Invariant if attr.args.to_string() != "entry_only" => {
            "put the invariant on the impl or on a loop; a function takes `#[require]` and `#[ensure]`"
        }
        Name::Invariant if kind.is_none() => {
            "`entry_only` needs `#[invariant]` on the method's impl"
        }
        Name::ContractTrait => "put `#[contract_trait]` on the trait or the impl, not on a method",
        _ => return None,
    })
}

/// What is wrong with `#[law]` on an item, which may be a `function`.
pub fn misused_law(args: &TokenStream, function: Option<&Function>) -> Option<&'static str> {
    let Some(Function { vis, sig, .. }) = function else {
        return Some("put this attribute on a function");
    };
    let is_verdict = match &sig.output {
        ReturnType::Default => true,
        ReturnType::Type(_, ty) => {
            matches!(signature::ungrouped(ty), Type::Path(ty) if ty.path.is_ident("bool"))
        }
    };
    if !args.is_empty() {
        Some("this attribute takes no arguments; remove them")
    } else if !matches!(vis, Visibility::Public(_)) {
        Some("make this law `pub`, so that `cargo repair` can call it; it stays out of the docs")
    } else if sig.asyncness.is_some() && matches!(sig.output, ReturnType::Type(..)) {
        Some("an `async` law asserts what it states, and returns nothing")
    } else if !is_verdict {
        Some("a law returns `bool`, or asserts what it states and returns nothing")
    } else {
        None
    }
}

/// Refuses a postcondition that would read something other than what its author means.
pub fn stale_reads(clause: &Clause, sig: &Signature) -> syn::Result<()> {
    if clause.kind != Kind::Postcondition {
        return Ok(());
    }
    let reads = Reads::of([&clause.condition]);
    let mutable = signature::parameters(sig)
        .flat_map(|parameter| reads::bindings(&parameter.pat))
        .filter(|binding| {
            binding.mutability.is_some() && binding.by_ref.is_none() && binding.ident != "ret"
        })
        .find_map(|binding| reads.find(&binding.ident));
    if let Some(name) = mutable {
        let message = format!(
            "the body may change `{name}`, which is `mut`; write `old({name})` for its value at entry"
        );
        return Err(syn::Error::new(name.span(), message));
    }
    let lent_self = reads
        .find("self")
        .filter(|_| Afterwards::of(sig) == Afterwards::Lent);
    let lent_parameter = borrows::lent_parameters(sig)
        .flat_map(|parameter| reads::bindings(&parameter.pat))
        .filter(|binding| binding.ident != "ret")
        .find_map(|binding| reads.find(&binding.ident));
    if let Some(name) = lent_self.or(lent_parameter) {
        let message = format!(
            "the result borrows `{name}` mutably, so a postcondition cannot read it; \
             write `old(..)` for its state at entry"
        );
        return Err(syn::Error::new(name.span(), message));
    }
    Ok(())
}
