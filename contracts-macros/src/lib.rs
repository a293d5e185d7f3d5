//! The macros of `contracts-runtime`, which re-exports and documents them.
//!
//! `syntax` parses, `contract` gathers and validates what one function is owed, and `expand` generates
//! code. An `#[invariant]` impl expands its methods itself where it can. The others, and those of a
//! trait, are tagged with `#[__member(..)]`, which runs after the compiler has resolved their `cfg`.

#![forbid(unsafe_code)]

mod contract;
mod errors;
mod expand;
mod syntax;

use proc_macro::TokenStream;

use crate::errors::Errors;
use crate::expand::Runtime;
use crate::syntax::attr::{self, Name};

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn require(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Require, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn requires(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Require, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn ensure(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Ensure, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn ensures(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Ensure, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn invariant(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Invariant, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn query(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Query, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn repair(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Repair, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn contract_trait(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::ContractTrait, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro_attribute]
pub fn law(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let item = expand::law(&args.into(), item.into(), &mut errors);
    quote::quote!(#item #errors).into()
}

#[doc(hidden)]
#[proc_macro_attribute]
pub fn __member(args: TokenStream, item: TokenStream) -> TokenStream {
    attribute(Name::Member, args, item)
}

#[expect(missing_docs, reason = "documented at the re-export")]
#[proc_macro]
pub fn check(args: TokenStream) -> TokenStream {
    Runtime::locate();
    let mut errors = Errors::default();
    let statements = expand::check(args.into(), &mut errors);
    quote::quote!({ #errors #statements }).into()
}

fn attribute(name: Name, args: TokenStream, item: TokenStream) -> TokenStream {
    let args = args.into();
    if attr::is_marker(&args) {
        return TokenStream::new();
    }
    Runtime::locate();
    let mut errors = Errors::default();
    let item = expand::item(attr::Ours::invoked(name, args), item.into(), &mut errors);
    quote::quote!(#item #errors).into()
}
