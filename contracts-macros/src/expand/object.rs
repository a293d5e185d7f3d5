//! The object of a call, as the runtime's steps take it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::Runtime;

/// It expands to the runtime's `Access`.
#[derive(Clone)]
pub enum Object {
    Absent,
    /// An expression that coerces to `&Self`.
    Shared(TokenStream),
    /// One that coerces to `&mut Self`.
    Exclusive(TokenStream),
    /// An `Access` that only the compiler can choose.
    Chosen(TokenStream),
}

impl Object {
    /// The name of the form of `step` that compiles fastest for this object, and the argument for it.
    pub fn at(&self, step: &str, span: Span) -> (Ident, TokenStream) {
        let (suffix, argument) = match self {
            Self::Shared(reference) => ("_ref", reference.clone()),
            Self::Exclusive(reference) => ("_mut", reference.clone()),
            _ => ("", self.to_token_stream()),
        };
        (Ident::new(&format!("{step}{suffix}"), span), argument)
    }
}

impl ToTokens for Object {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Absent => quote!(#Runtime::Absent),
            Self::Shared(reference) => quote!(#Runtime::Shared(#reference)),
            Self::Exclusive(reference) => quote!(#Runtime::Exclusive(#reference)),
            Self::Chosen(access) => access.clone(),
        });
    }
}
