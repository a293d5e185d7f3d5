//! Rewrites `old(..)` and `implies(..)`, the two forms in a clause that are not plain Rust.

use std::mem;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Expr;
use syn::spanned::Spanned;

use super::Runtime;
use crate::errors::Errors;
use crate::syntax::reads::{called, ungrouped};
use crate::syntax::{is_qualified, regrouped};

/// Rewrites the parts of one clause, and collects the values to take at entry.
pub struct Rewriter<'a> {
    allows_old: bool,
    binding: Option<&'a Ident>,
    olds: Vec<Old>,
    named: usize,
    errors: &'a mut Errors,
}

/// A value taken at entry.
pub struct Old {
    name: Ident,
    value: TokenStream,
}

/// An implication whose conclusion is being rewritten.
pub enum Implication {
    Plain {
        premise: TokenStream,
    },
    /// The premise is an `old(..)`, and decides whether the `old`s of the conclusion are taken.
    Guarding {
        premise: TokenStream,
        slot: Ident,
        outside: Vec<Old>,
    },
}

impl<'a> Rewriter<'a> {
    pub fn new(allows_old: bool, binding: Option<&'a Ident>, errors: &'a mut Errors) -> Self {
        Self {
            allows_old,
            binding,
            olds: Vec::new(),
            named: 0,
            errors,
        }
    }

    pub fn has_olds(&self) -> bool {
        !self.olds.is_empty()
    }

    /// Returns an expression that takes the `old`s as an `Option`, and one that runs `test` on them if
    /// `slot` holds them.
    pub fn guard(&self, slot: &Ident, test: &TokenStream) -> (TokenStream, TokenStream) {
        let names: Vec<_> = self.olds.iter().map(|old| &old.name).collect();
        let values = self.olds.iter().map(|old| &old.value);
        let all = match names[..] {
            [one] => one.to_token_stream(),
            _ => quote!((#(#names),*)),
        };
        (
            quote!({ #(let #names = #values;)* #Runtime::Some(#all) }),
            quote!((match #slot { #Runtime::Some(#all) => #test, _ => true })),
        )
    }

    pub fn open_implication(&mut self, premise: &Expr) -> Implication {
        match called(premise, "old").as_deref() {
            Some([at_entry]) if self.allows_old => Implication::Guarding {
                premise: self.at_entry(at_entry),
                slot: self.old_name(premise.span()),
                outside: mem::take(&mut self.olds),
            },
            _ => Implication::Plain {
                premise: self.rewrite(premise),
            },
        }
    }

    pub fn close_implication(
        &mut self,
        open: Implication,
        conclusion: &TokenStream,
    ) -> TokenStream {
        match open {
            Implication::Plain { premise } => quote!((!#premise || #conclusion)),
            Implication::Guarding {
                premise,
                slot,
                outside,
            } => {
                let (value, test) = self.guard(&slot, conclusion);
                self.olds = outside;
                let value = quote!(if #premise #value else { #Runtime::None });
                self.olds.push(Old { name: slot, value });
                test
            }
        }
    }

    /// Returns `expr` as plain Rust, in parentheses.
    pub fn rewrite(&mut self, expr: &Expr) -> TokenStream {
        let tokens = self.replace_calls(ungrouped(expr).to_token_stream());
        let tokens = self.rebind(tokens);
        // A type error in the expression is reported on these parentheses.
        let mut group = Group::new(Delimiter::Parenthesis, tokens);
        group.set_span(Span::call_site().located_at(expr.span()));
        group.into_token_stream()
    }

    /// Replaces `old(..)` and `implies(..)`. Working on tokens finds them inside macros too.
    fn replace_calls(&mut self, tokens: TokenStream) -> TokenStream {
        let mut done: Vec<TokenTree> = Vec::new();
        for token in tokens {
            let TokenTree::Group(group) = token else {
                done.push(token);
                continue;
            };
            if let [before @ .., TokenTree::Ident(name)] = &*done
                && group.delimiter() == Delimiter::Parenthesis
                && (name == "old" || name == "implies")
                && !is_qualified(before)
            {
                let replacement = self.call(name, &group);
                done.pop();
                done.extend(replacement);
            } else {
                done.push(regrouped(&group, self.replace_calls(group.stream())));
            }
        }
        done.into_iter().collect()
    }

    fn call(&mut self, name: &Ident, arguments: &Group) -> TokenStream {
        let call = quote!(#name #arguments);
        let parsed = self.errors.keep(syn::parse2::<Expr>(call.clone()));
        let function = name.to_string();
        let operands = parsed.as_ref().and_then(|call| called(call, &function));
        match (&*function, operands.as_deref()) {
            ("implies", Some([premise, conclusion])) => {
                let open = self.open_implication(premise);
                let conclusion = self.rewrite(conclusion);
                return self.close_implication(open, &conclusion);
            }
            ("old", Some([expr])) => {
                let (name, value) = (self.old_name(name.span()), self.at_entry(expr));
                if !self.allows_old {
                    return value;
                }
                let tokens = name.to_token_stream();
                self.olds.push(Old { name, value });
                return tokens;
            }
            ("old", Some(_)) => self
                .errors
                .on(call, "`old` takes one expression: `old(self.len())`"),
            (_, Some(_)) => self
                .errors
                .on(call, "`implies` takes two conditions: `implies(a, b)`"),
            (_, None) => {}
        }
        quote!(#Runtime::never::<bool>())
    }

    fn old_name(&mut self, span: Span) -> Ident {
        if !self.allows_old {
            self.errors.at(
                span,
                "`old(..)` belongs directly in an `#[ensure]`; here, write the expression itself",
            );
        }
        self.named += 1;
        let span = Span::mixed_site().located_at(span);
        Ident::new(&format!("__old{}", self.named), span)
    }

    /// Rewrites the argument of an `old`, which sees what a precondition sees.
    fn at_entry(&mut self, expr: &Expr) -> TokenStream {
        Rewriter::new(false, None, self.errors).rewrite(expr)
    }

    /// Makes every use of the binding's name resolve to the binding.
    pub fn rebind(&self, tokens: TokenStream) -> TokenStream {
        let Some(binding) = self.binding else {
            return tokens;
        };
        let rebind = |token| match token {
            TokenTree::Ident(mut name) if name == *binding => {
                name.set_span(name.span().resolved_at(binding.span()));
                name.into()
            }
            TokenTree::Group(group) => regrouped(&group, self.rebind(group.stream())),
            other => other,
        };
        tokens.into_iter().map(rebind).collect()
    }
}
