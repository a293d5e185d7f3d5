//! A condition with its label and options.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::Flag;
use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Lit, Token};

use super::{find_ident, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Precondition,
    Postcondition,
    Invariant,
    Check,
}

impl Kind {
    /// The variant of the runtime's `Kind`.
    pub fn variant(self) -> &'static str {
        match self {
            Self::Precondition => "Precondition",
            Self::Postcondition => "Postcondition",
            Self::Invariant => "Invariant",
            Self::Check => "Check",
        }
    }
}

#[derive(Clone)]
pub struct Clause {
    pub kind: Kind,
    pub condition: Expr,
    pub text: String,
    pub label: Option<String>,
    pub always: bool,
    /// The first token of the condition.
    pub start: Span,
}

#[derive(FromMeta)]
struct Options {
    always: Flag,
}

const USAGE: &str = "only a string label and `always` may follow the condition; \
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
            Ok(Self {
                kind,
                condition,
                text,
                label,
                always: options.always.is_present(),
                start,
            })
        };
        parser.parse2(args)
    }

    /// Whether `name` stands anywhere in the condition, `old(..)` included.
    pub fn names(&self, name: &Ident) -> bool {
        find_ident(self.condition.to_token_stream(), &name.to_string()).is_some()
    }

    /// `true`, with which a type that has only queries states its invariant.
    pub fn is_trivial(&self) -> bool {
        self.text == "true"
    }
}

fn parse_options(tokens: TokenStream) -> syn::Result<(Option<String>, Options)> {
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
