//! The static that describes clauses to the runtime, whose `Table` documents the format.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{Runtime, local};
use crate::syntax::clause::Clause;
use crate::syntax::text;

const SITE: &str = "\x1e";
const CLAUSE: &str = "\x1d";
const FIELD: &str = "\x1f";

/// The sites of an impl, or the one of a function, a loop or a `check!`.
pub struct Table {
    name: Ident,
    /// The name of the impl's type. Without it, the runtime asks the compiler for names.
    owner: Option<String>,
    /// The text of each site, and where its panics are located.
    sites: Vec<(String, Span)>,
    has_clauses: bool,
    is_always_checked: bool,
}

/// What a table says of a site, besides its clauses.
pub struct Head {
    /// The function's name, which is empty for a type.
    pub function: String,
    /// Where the function is named.
    pub span: Span,
    pub tracked: Option<Tracked>,
    /// The arguments that a trace records.
    pub arguments: Vec<Ident>,
}

/// A `#[track_caller]` signature.
#[derive(Clone, Copy)]
pub struct Tracked {
    pub line: u32,
    pub in_every_build: bool,
}

/// A site's place in a table. It expands to the two arguments by which the runtime takes that.
#[derive(Clone)]
pub struct Site {
    table: Ident,
    position: usize,
}

impl Head {
    /// That of a site which is no function.
    pub fn at(span: Span) -> Self {
        Self {
            function: String::new(),
            span,
            tracked: None,
            arguments: Vec::new(),
        }
    }
}

impl Table {
    /// One that is declared inside a body.
    pub fn local() -> Self {
        Self::new(Ident::new("__TABLE", Span::call_site()), None)
    }

    /// One that is declared beside an impl of `owner`. `key` tells that impl from others in its module.
    pub fn beside(owner: String, key: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        Self::new(format_ident!("__TABLE_{:X}", hasher.finish()), Some(owner))
    }

    fn new(name: Ident, owner: Option<String>) -> Self {
        Self {
            name,
            owner,
            sites: Vec::new(),
            has_clauses: false,
            is_always_checked: false,
        }
    }

    pub fn add(&mut self, head: &Head, clauses: &[Clause]) -> Site {
        let flag = |is_set| if is_set { "1" } else { "" };
        let (name, span) = match &self.owner {
            Some(owner) => (format!("{owner}::{}", head.function), head.span),
            None => (String::new(), Span::call_site()),
        };
        let start = clauses.first().map_or(head.span, |clause| clause.start);
        let arguments: Vec<_> = head.arguments.iter().map(Ident::to_string).collect();
        let mut text = fields(&[
            &name,
            &start.unwrap().file(),
            &(head.tracked).map_or(String::new(), |tracked| tracked.line.to_string()),
            flag(head.tracked.is_some_and(|tracked| tracked.in_every_build)),
            &arguments.join(" "),
        ]);
        for clause in clauses {
            text += CLAUSE;
            text += &fields(&[
                &clause.kind.number().to_string(),
                &text::line(clause.start).to_string(),
                flag(clause.is_in_every_build()),
                clause.label.as_deref().unwrap_or_default(),
                &clause.text,
            ]);
        }
        self.has_clauses |= !clauses.is_empty();
        self.is_always_checked |= clauses.iter().any(Clause::is_in_every_build);
        self.sites.push((text, span));
        Site {
            table: self.name.clone(),
            position: self.sites.len() - 1,
        }
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (name, always) = (&self.name, self.is_always_checked);
        let Some(((_, last), others)) = self.sites.split_last() else {
            return;
        };
        let (position, message) = (local("position"), local("message"));
        let raise = |span| quote_spanned!(span=> #message.raise());
        let arms = others.iter().enumerate().map(|(position, (_, span))| {
            let (position, raise) = (Literal::usize_unsuffixed(position), raise(*span));
            quote!(#position => #raise,)
        });
        let last = raise(*last);
        let texts: Vec<_> = self.sites.iter().map(|(text, _)| &**text).collect();
        let text = texts.join(SITE);
        tokens.extend(quote! {
            static #name: #Runtime::Table = {
                fn raise(#position: ::core::primitive::u32, #message: #Runtime::Message<'_>) -> ! {
                    match #position { #(#arms)* _ => #last }
                }
                #Runtime::Table::new(#text, ::core::cfg!(debug_assertions), &raise, raise)
            };
        });
        if self.has_clauses {
            tokens.extend(quote!(#Runtime::register! { #name #always }));
        }
    }
}

impl Site {
    /// An expression that is false, and tells the runtime which `conjunct` of which `clause` was.
    pub fn note(
        &self,
        clause: usize,
        conjunct: &str,
        shown: &[(String, TokenStream)],
    ) -> TokenStream {
        let positions = [self.position, clause].map(|position| position.to_string());
        let mut parts = vec![&*positions[0], &positions[1], conjunct];
        parts.extend(shown.iter().map(|(name, _)| &**name));
        let (table, text) = (&self.table, fields(&parts));
        let values = shown
            .iter()
            .map(|(_, reference)| quote!(#Runtime::IfDebug(#reference).debug()));
        quote!(#table.note(#text, [#(#values),*]))
    }
}

impl ToTokens for Site {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (table, position) = (&self.table, Literal::usize_unsuffixed(self.position));
        tokens.extend(quote!(&#table, #position));
    }
}

/// Joins `parts`, in which the separators become escapes.
fn fields(parts: &[&str]) -> String {
    let escaped = |part: &&str| {
        let part = part.replace(SITE, r"\x1e");
        part.replace(CLAUSE, r"\x1d").replace(FIELD, r"\x1f")
    };
    Vec::from_iter(parts.iter().map(escaped)).join(FIELD)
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
