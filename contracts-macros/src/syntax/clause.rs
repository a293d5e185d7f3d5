//! A condition with its label and options.

use std::num::NonZeroU32;

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::parse_expr::preserve_str_literal;
use darling::util::{Flag, Override};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Lit, Meta, Token};

use super::{find_ident, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Precondition,
    Postcondition,
    Invariant,
    Check,
    /// A precondition with `or_err`.
    Refusal,
}

impl Kind {
    /// The position of the runtime's `Kind`.
    pub fn number(self) -> usize {
        match self {
            Self::Refusal => Self::Precondition as usize,
            other => other as usize,
        }
    }
}

#[derive(Clone)]
pub struct Clause {
    pub kind: Kind,
    pub condition: Expr,
    pub text: String,
    pub label: Option<String>,
    /// Whether a release build checks it too, on all calls or on some.
    pub always: bool,
    /// In one of how many calls a release build checks it.
    pub sample: Option<u32>,
    /// The value of `or_err`.
    pub error: Option<Expr>,
    /// The first token of the condition.
    pub start: Span,
}

#[derive(Default, FromMeta)]
struct Options {
    always: Flag,
    sample: Option<NonZeroU32>,
    #[darling(default, with = error)]
    or_err: Option<Override<Expr>>,
}

/// Reads `or_err` or `or_err = value`. Darling would take a string for the code that it spells.
fn error(meta: &Meta) -> darling::Result<Option<Override<Expr>>> {
    match meta {
        Meta::Path(_) => Ok(Some(Override::Inherit)),
        _ => preserve_str_literal(meta).map(|value| Some(Override::Explicit(value))),
    }
}

const USAGE: &str = "only a string label, `always`, `sample = N` and `or_err` may follow the condition; \
                     join conditions with `&&`, or give each its own attribute";

impl Clause {
    /// Parses `condition [, "label"] [, always]`. `span` is blamed if there is nothing.
    pub fn parse(kind: Kind, args: TokenStream, span: Span) -> syn::Result<Self> {
        if args.is_empty() {
            let message = "expected a condition, such as `(count > 0)`";
            return Err(Error::new(span, message));
        }
        let parser = |input: ParseStream| {
            let start = input.span();
            let condition: Expr = input.parse()?;
            if input.peek(Token![->]) {
                return Err(input.error("write an implication as `implies(a, b)`"));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            let (label, options) = parse_options(input.parse()?)?;
            let text = text::as_written(condition.to_token_stream());
            let kind = match (&options.or_err, kind) {
                (None, kind) => kind,
                (Some(_), Kind::Precondition) if options.sample.is_none() => Kind::Refusal,
                (Some(_), _) => {
                    let message = "`or_err` belongs on a `#[require]` that is not sampled";
                    return Err(Error::new(start, message));
                }
            };
            let is_kept = options.always.is_present() || options.sample.is_some();
            Ok(Self {
                kind,
                condition,
                text,
                label,
                always: is_kept && kind != Kind::Refusal,
                sample: options.sample.map(NonZeroU32::get),
                error: options.or_err.and_then(Override::explicit),
                start,
            })
        };
        parser.parse2(args)
    }

    pub fn is_in_every_build(&self) -> bool {
        self.always || self.kind == Kind::Refusal
    }

    /// Whether `name` stands anywhere in it, `old(..)` included.
    pub fn names(&self, name: &Ident) -> bool {
        let (condition, error) = (&self.condition, &self.error);
        find_ident(quote!(#condition #error), &name.to_string()).is_some()
    }

    /// `true`, with which a type that has only queries states its invariant.
    pub fn is_trivial(&self) -> bool {
        self.text == "true"
    }
}

fn parse_options(tokens: TokenStream) -> syn::Result<(Option<String>, Options)> {
    if tokens.is_empty() {
        return Ok((None, Options::default()));
    }
    let items = NestedMeta::parse_meta_list(tokens.clone())
        .map_err(|_| Error::new_spanned(tokens, USAGE))?;
    let mut label = None;
    let mut options = Vec::new();
    for item in items {
        match item {
            NestedMeta::Lit(Lit::Str(text)) if label.is_none() => label = Some(text.value()),
            NestedMeta::Lit(other) => return Err(Error::new_spanned(other, USAGE)),
            option => options.push(option),
        }
    }
    let options = Options::from_list(&options).map_err(|error| Error::new(error.span(), USAGE))?;
    Ok((label, options))
}
