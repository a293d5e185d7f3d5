//! `#[invariant]` on an impl: builds the runtime's `Class` of the type, and hands it to the methods.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Item, ItemImpl, Path, Type};

use super::condition::{Conditions, Scope};
use super::table::{self, Head, Site, Table};
use super::{Runtime, docs, local, members};
use crate::contract::refusals;
use crate::errors::Errors;
use crate::syntax::attr::{self, Name, Ours};
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::context::{ImplKind, Owner};
use crate::syntax::item::{Container, Member};
use crate::syntax::signature;

/// The hidden constant. The compiler prints its name where a bare `#[invariant]` cannot find it.
const CLASS: &str = "__INVARIANT_STATED_ON_AN_INHERENT_IMPL";

/// A query or a hook, with the attributes that a call of it needs.
struct Marked {
    name: Ident,
    attrs: Vec<Attribute>,
}

pub fn expand(first: Ours, mut container: Container, errors: &mut Errors) -> TokenStream {
    let queries = marked(&mut container, Name::Query, refusals::is_query);
    let hooks = marked(&mut container, Name::Repair, refusals::is_hook);
    let Item::Impl(header) = &mut container.header else {
        unreachable!("the caller has checked")
    };

    let rest = Ours::take(&mut header.attrs, |name| name == Name::Invariant);
    let markers: TokenStream = rest.iter().filter_map(Ours::marker).collect();
    let attrs = [first].into_iter().chain(rest);
    let stated: Vec<_> = attrs.filter(|attr| !attr.args.is_empty()).collect();
    let kind = impl_kind(header, !stated.is_empty());
    let self_ty = (*header.self_ty).clone();
    let of_impl = header.attrs.clone();
    let mut table = table(&container, &self_ty, kind, &of_impl);
    let Item::Impl(header) = &mut container.header else {
        unreachable!("the caller has checked")
    };

    let name = Ident::new(CLASS, Span::call_site());
    let mut may_always = true;
    let class = if kind == ImplKind::Stating {
        let parse = |attr: Ours| errors.keep(Clause::parse(Kind::Invariant, attr.args, attr.span));
        let mut clauses: Vec<_> = stated.into_iter().filter_map(parse).collect();
        clauses.retain(|clause| !clause.is_trivial());
        header.attrs.extend(docs::section(&clauses));
        may_always = table::any_always(&clauses);
        let site = table.add(&Head::at(Span::call_site()), &clauses);
        let items = definition(&name, site, &clauses, &queries, &hooks, errors);
        container.members.push(Member::Other(items));
        quote!(Self::#name)
    } else if let Some(attr) = stated.first() {
        let remedy = "state the invariant on an inherent impl of the type, \
                      and write a bare `#[invariant]` here";
        errors.on(&attr.args, remedy);
        return quote!(#container #markers);
    } else {
        let class = match signature::ungrouped(&self_ty) {
            Type::Reference(syn::TypeReference { elem, .. }) => quote!(<#elem>::#name),
            _ => quote!(Self::#name),
        };
        let extended = |queries| quote!(|| #Runtime::Class { more_queries: #Runtime::Some(#queries), ..#class() });
        match (queries.first(), &header.trait_) {
            (None, _) => class,
            // A trait impl has no room for a hidden item, so each method gets its own copy.
            (Some(_), Some((path, _))) => extended(snapshot(&queries, Some(path))),
            (Some(first), None) => {
                let suffix = first.name.to_string().replace("r#", "").to_uppercase();
                let name = format_ident!("__INVARIANT_WITH_{}", suffix);
                let class = extended(snapshot(&queries, None));
                container.members.push(Member::Other(quote! {
                    const #name: #Runtime::ClassOf<Self> = { use #Runtime::Unstated as _; #class };
                }));
                quote!(Self::#name)
            }
        }
    };
    let owner = Owner {
        kind,
        self_ty,
        class,
        may_always,
    };
    let more = members::expand(&mut container, &of_impl, &owner, &mut table, errors);
    quote!(#container #table #markers #more)
}

/// The impl's table. No other impl in its module has the same header and the same first site.
fn table(container: &Container, self_ty: &Type, kind: ImplKind, of_impl: &[Attribute]) -> Table {
    let first = container.members.iter().find_map(|member| match member {
        Member::Function(method) if members::is_settled(method, of_impl) => Some(&method.sig.ident),
        _ => None,
    });
    let first = first.filter(|_| kind != ImplKind::Stating);
    let header = container.header.to_token_stream().to_string();
    Table::beside(
        signature::short_name(self_ty),
        (header, first.map(Ident::to_string)),
    )
}

fn impl_kind(header: &ItemImpl, has_clauses: bool) -> ImplKind {
    let trait_ = header.trait_.as_ref();
    match trait_.and_then(|(path, _)| path.segments.last()) {
        Some(last) if last.ident == "Drop" => ImplKind::Drop,
        Some(_) => ImplKind::Trait,
        None if has_clauses => ImplKind::Stating,
        None => ImplKind::Inherent,
    }
}

/// The methods that carry `name`. One that does not `fit` is left out, and reports itself.
fn marked(container: &mut Container, name: Name, fits: fn(&syn::Signature) -> bool) -> Vec<Marked> {
    container
        .functions()
        .filter(|function| fits(&function.sig))
        .filter_map(|function| {
            let mut attrs = attr::conditions_of(name, &function.attrs)?;
            if attr::has(&function.attrs, &["deprecated"]) {
                attrs.push(syn::parse_quote!(#[allow(deprecated)]));
            }
            let name = function.sig.ident.clone();
            Some(Marked { name, attrs })
        })
        .collect()
}

fn definition(
    name: &Ident,
    site: Site,
    clauses: &[Clause],
    queries: &[Marked],
    hooks: &[Marked],
    errors: &mut Errors,
) -> TokenStream {
    let this = Ident::new("self", Span::call_site());
    let (visit, object) = (local("__visit"), local("__object"));
    let scope = Scope {
        gated: true,
        fields: true,
        binding: Some(this.clone()),
        site: Some(site.clone()),
        ..Scope::default()
    };
    let holds = Conditions::new(clauses, Kind::Invariant, &scope, errors).all();

    let (enabled, queries) = (table::enabled(clauses), snapshot(queries, None));
    let hooks = hooks.iter().map(|Marked { name, attrs }| {
        let text = name.to_string();
        quote!(#(#attrs)* #visit(#text, |#object| { let _ = Self::#name(#object); });)
    });
    quote! {
        #[doc(hidden)]
        pub(crate) const #name: #Runtime::ClassOf<Self> = || #Runtime::Class {
            site: #Runtime::Some(#Runtime::Site::new(#site)),
            enabled: #enabled,
            check: Self::__invariant_holds,
            queries: #queries,
            more_queries: #Runtime::None,
            hooks: |#visit| { #(#hooks)* },
        };

        #[inline]
        fn __invariant_holds(&#this) -> bool {
            #holds
        }
    }
}

/// A closure that runs `queries`, which are methods of `Self` or of its impl of a trait.
fn snapshot(queries: &[Marked], of_trait: Option<&Path>) -> TokenStream {
    let (object, snapshot) = (local("__object"), local("__snapshot"));
    let owner = of_trait.map_or_else(|| quote!(Self), |path| quote!(<Self as #path>));
    let queries = queries.iter().map(|Marked { name, attrs }| {
        let text = name.to_string();
        quote! {
            #(#attrs)*
            if #snapshot.wants(#text) { #snapshot.put(#Runtime::probe(&#owner::#name(#object)).see()) }
        }
    });
    quote!(|#object, #snapshot| { #(#queries;)* })
}
