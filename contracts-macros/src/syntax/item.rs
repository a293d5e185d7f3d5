//! Functions, impls and traits, with bodies left as tokens.
//!
//! That is faster than parsing them, and a half-typed body still expands.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{
    Attribute, ImplItem, ImplItemType, Item, Signature, Token, TraitItem, Type, Visibility, braced,
};

use super::signature;

#[derive(Clone)]
pub struct Function {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub sig: Signature,
    /// `None` for a required method of a trait.
    pub body: Option<Body>,
}

#[derive(Clone)]
pub struct Body {
    pub inner_attrs: Vec<Attribute>,
    pub statements: TokenStream,
    /// The braces. Their edition decides when the temporaries of the last expression are dropped.
    pub span: Span,
}

impl Body {
    /// Puts `statements` in this body's braces.
    pub fn braced(&self, statements: TokenStream) -> Group {
        let mut group = Group::new(Delimiter::Brace, statements);
        group.set_span(self.span);
        group
    }
}

impl Parse for Body {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let content;
        let span = braced!(content in input).span.join();
        Ok(Self {
            inner_attrs: content.call(Attribute::parse_inner)?,
            statements: content.parse()?,
            span,
        })
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self {
            attrs: input.call(Attribute::parse_outer)?,
            vis: input.parse()?,
            sig: input.parse()?,
            body: match input.parse::<Option<Token![;]>>()? {
                Some(_) => None,
                None => Some(input.parse()?),
            },
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (attrs, vis, sig) = (&self.attrs, &self.vis, &self.sig);
        tokens.extend(quote!(#(#attrs)* #vis #sig));
        match &self.body {
            Some(body) => {
                let (inner_attrs, statements) = (&body.inner_attrs, &body.statements);
                body.braced(quote!(#(#inner_attrs)* #statements))
                    .to_tokens(tokens);
            }
            None => tokens.extend(quote!(;)),
        }
    }
}

/// An impl or a trait.
pub struct Container {
    /// The item without its members.
    pub header: Item,
    pub inner_attrs: Vec<Attribute>,
    pub members: Vec<Member>,
    span: Span,
}

pub enum Member {
    Function(Box<Function>),
    Other(TokenStream),
}

impl Container {
    pub fn parse(item: TokenStream) -> Option<Self> {
        let mut tokens: Vec<_> = item.into_iter().collect();
        let body = match tokens.pop()? {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => body,
            TokenTree::Group(whole) if tokens.is_empty() => return Self::parse(whole.stream()),
            _ => return None,
        };
        let header = syn::parse2(quote!(#(#tokens)* {})).ok()?;
        let in_trait = match header {
            Item::Trait(_) => true,
            Item::Impl(_) => false,
            _ => return None,
        };
        let parser = |input: ParseStream| {
            let inner_attrs = input.call(Attribute::parse_inner)?;
            let mut members = Vec::new();
            while !input.is_empty() {
                members.push(Member::parse(input, in_trait)?);
            }
            Ok(Self {
                header,
                inner_attrs,
                members,
                span: body.span(),
            })
        };
        parser.parse2(body.stream()).ok()
    }

    /// The associated types that are `self_ty`, such as `Output` in `type Output = Self;`.
    pub fn aliases_of(&self, self_ty: &Type) -> Vec<Ident> {
        let types = self.members.iter().filter_map(|member| match member {
            Member::Other(tokens) => syn::parse2::<ImplItemType>(tokens.clone()).ok(),
            Member::Function(_) => None,
        });
        types
            .filter(|alias| signature::is_own(&alias.ty, self_ty))
            .map(|alias| alias.ident)
            .collect()
    }

    pub fn functions(&mut self) -> impl Iterator<Item = &mut Function> {
        self.members.iter_mut().filter_map(|member| match member {
            Member::Function(function) => Some(&mut **function),
            Member::Other(_) => None,
        })
    }
}

impl ToTokens for Container {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (inner_attrs, members) = (&self.inner_attrs, &self.members);
        let mut header: Vec<_> = self.header.to_token_stream().into_iter().collect();
        header.pop();
        let mut body = Group::new(Delimiter::Brace, quote!(#(#inner_attrs)* #(#members)*));
        body.set_span(self.span);
        tokens.extend(quote!(#(#header)* #body));
    }
}

impl Member {
    fn parse(input: ParseStream, in_trait: bool) -> syn::Result<Self> {
        let ahead = input.fork();
        Ok(if let Ok(function) = ahead.parse() {
            input.advance_to(&ahead);
            Self::Function(function)
        } else if in_trait {
            Self::Other(input.parse::<TraitItem>()?.into_token_stream())
        } else {
            Self::Other(input.parse::<ImplItem>()?.into_token_stream())
        })
    }
}

impl ToTokens for Member {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Function(function) => function.to_tokens(tokens),
            Self::Other(other) => other.to_tokens(tokens),
        }
    }
}
