//! The static that describes a group of clauses to the runtime.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::Runtime;
use crate::syntax::clause::Clause;
use crate::syntax::text;

/// Declares and registers `__SITE`. `tracked` is an expression for the runtime's `Site::tracked`, and
/// `fallback` gives the file if there is no clause.
pub fn declare(clauses: &[Clause], tracked: Option<TokenStream>, fallback: Span) -> TokenStream {
    let start = clauses.first().map_or(fallback, |clause| clause.start);
    let file = start.unwrap().file();
    let tracked = tracked.unwrap_or_else(|| quote!(#Runtime::None));
    let descriptions = clauses.iter().map(|clause| {
        let Clause { text, always, .. } = clause;
        let kind = Ident::new(clause.kind.variant(), Span::call_site());
        let label = clause.label.as_deref().unwrap_or_default();
        let line = text::line(clause.start);
        quote!(#kind #label #text #line #always)
    });
    let always = any_always(clauses);
    let register = (!clauses.is_empty()).then(|| quote!(#Runtime::register! { __SITE #always }));
    quote! {
        #Runtime::site! { __SITE #file #tracked, #(#descriptions)* }
        #register
    }
}

/// An expression that says whether this build checks any of `clauses`.
pub fn enabled(clauses: &[Clause]) -> TokenStream {
    if any_always(clauses) {
        quote!(true)
    } else {
        quote!(#Runtime::enabled!())
    }
}

pub fn any_always(clauses: &[Clause]) -> bool {
    clauses.iter().any(|clause| clause.always)
}
