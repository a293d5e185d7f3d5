//! What an impl or a trait tells each of its methods, through `#[__member(..)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Path, Token, Type};

pub enum Context {
    /// The method stands in an `#[invariant]` impl.
    Invariant(Box<Owner>),
    /// It stands in a `#[contract_trait]` trait, which has this path.
    Declares(Path),
    /// It stands in a `#[contract_trait]` impl of this trait.
    Inherits(Path),
}

/// An `#[invariant]` impl.
#[derive(Clone)]
pub struct Owner {
    pub kind: ImplKind,
    pub self_ty: Type,
    /// An expression for the runtime's `Class` of the type.
    pub class: TokenStream,
    /// Whether its invariant may have a clause that every build checks.
    pub may_always: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImplKind {
    /// The inherent impl that states the invariant.
    Stating,
    Inherent,
    Trait,
    Drop,
}

impl ImplKind {
    const ALL: [Self; 4] = [Self::Stating, Self::Inherent, Self::Trait, Self::Drop];
}

impl ToTokens for Context {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Declares(name) => quote!(trait #name),
            Self::Inherits(path) => quote!(impl #path),
            Self::Invariant(owner) => {
                let kind = syn::Index::from(owner.kind as usize);
                let (self_ty, class) = (&owner.self_ty, &owner.class);
                quote!(#kind #self_ty; #class)
            }
        });
    }
}

impl Parse for Context {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.parse::<Option<Token![trait]>>()?.is_some() {
            return input.parse().map(Self::Declares);
        }
        if input.parse::<Option<Token![impl]>>()?.is_some() {
            return input.parse().map(Self::Inherits);
        }
        let kind = ImplKind::ALL[input.parse::<syn::Index>()?.index as usize];
        let self_ty = input.parse()?;
        input.parse::<Token![;]>()?;
        Ok(Self::Invariant(Box::new(Owner {
            kind,
            self_ty,
            class: input.parse()?,
            may_always: true,
        })))
    }
}
