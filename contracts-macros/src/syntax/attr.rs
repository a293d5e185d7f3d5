//! Finds this crate's attributes among the others.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{AttrStyle, Attribute, Ident, MacroDelimiter, Meta, MetaList, Path, Token, parse_quote};

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Require,
    Ensure,
    Invariant,
    Query,
    Repair,
    ContractTrait,
    Member,
}

impl Name {
    /// A macro cannot resolve paths, so the last segment decides.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.segments.last()?.ident.to_string().as_str() {
            "require" | "requires" => Self::Require,
            "ensure" | "ensures" => Self::Ensure,
            "invariant" => Self::Invariant,
            "query" => Self::Query,
            "repair" => Self::Repair,
            "contract_trait" => Self::ContractTrait,
            "__member" => Self::Member,
            _ => return None,
        })
    }
}

/// One of our attributes.
pub struct Ours {
    pub name: Name,
    pub args: TokenStream,
    pub span: Span,
    /// `None` for the attribute that the compiler invoked.
    path: Option<Path>,
}

impl Ours {
    pub fn invoked(name: Name, args: TokenStream) -> Self {
        Self {
            name,
            args,
            span: Span::call_site(),
            path: None,
        }
    }

    /// Removes the attributes that are `wanted`, and returns them in order.
    pub fn take(attrs: &mut Vec<Attribute>, wanted: impl Fn(Name) -> bool) -> Vec<Self> {
        let mut taken = Vec::new();
        attrs.retain(|attr| {
            let Some(name) = Name::of(attr.path()).filter(|&name| wanted(name)) else {
                return true;
            };
            let args = match &attr.meta {
                Meta::Path(_) => TokenStream::new(),
                Meta::List(list) => list.tokens.clone(),
                Meta::NameValue(pair) => pair.eq_token.to_token_stream(),
            };
            let span = attr.bracket_token.span.join();
            taken.push(Self {
                name,
                args,
                span,
                path: Some(attr.path().clone()),
            });
            false
        });
        taken
    }

    /// The segments of its path.
    pub fn spelling(&self) -> Vec<String> {
        let segments = self.path.iter().flat_map(|path| &path.segments);
        segments.map(|segment| segment.ident.to_string()).collect()
    }

    /// An item that uses the attribute's name and expands to nothing. Without it, the import of an
    /// attribute that another one has consumed would be reported as unused.
    pub fn marker(&self) -> Option<TokenStream> {
        let path = self.path.as_ref().filter(|_| self.name != Name::Member)?;
        Some(quote!(#[#path(@)] const _: () = ();))
    }
}

pub fn is_marker(args: &TokenStream) -> bool {
    let mut tokens = args.clone().into_iter();
    matches!((tokens.next(), tokens.next()), (Some(TokenTree::Punct(p)), None) if p.as_char() == '@')
}

/// Whether an attribute called one of `names` is present, perhaps inside `unsafe(..)`.
pub fn has(attrs: &[Attribute], names: &[&str]) -> bool {
    attrs.iter().any(|attr| is(attr, names))
}

/// Whether `attr` is called one of `names`, perhaps inside `unsafe(..)`.
pub fn is(attr: &Attribute, names: &[&str]) -> bool {
    let is_named = |path: &Path| names.iter().any(|name| path.is_ident(name));
    if attr.path().is_ident("unsafe")
        && let Ok(inner) = attr.parse_args::<Meta>()
    {
        return is_named(inner.path());
    }
    is_named(attr.path())
}

/// `#[cfg_attr(arguments)]`. Nearly every function gets one, and parsing it would be slow.
pub fn conditional(arguments: TokenStream) -> Attribute {
    Attribute {
        pound_token: Default::default(),
        style: AttrStyle::Outer,
        bracket_token: Default::default(),
        meta: Meta::List(MetaList {
            path: Ident::new("cfg_attr", Span::call_site()).into(),
            delimiter: MacroDelimiter::Paren(Default::default()),
            tokens: arguments,
        }),
    }
}

pub fn cfgs(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg"))
}

/// If `name` is among attributes that are not yet resolved, the `#[cfg]`s under which it applies.
pub fn conditions_of(name: Name, attrs: &[Attribute]) -> Option<Vec<Attribute>> {
    let mut conditions = attrs
        .iter()
        .find_map(|attr| conditions_in(name, &attr.meta))?;
    conditions.extend(cfgs(attrs).cloned());
    Some(conditions)
}

fn conditions_in(name: Name, meta: &Meta) -> Option<Vec<Attribute>> {
    if !meta.path().is_ident("cfg_attr") {
        return (Name::of(meta.path()) == Some(name)).then(Vec::new);
    }
    let list = meta.require_list().ok()?;
    let parts = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .ok()?;
    let mut parts = parts.iter();
    let predicate = parts.next()?;
    let mut conditions = parts.find_map(|meta| conditions_in(name, meta))?;
    conditions.push(parse_quote!(#[cfg(#predicate)]));
    Some(conditions)
}
