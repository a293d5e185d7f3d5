//! Clauses inside a body: `check!` and the invariants of loops.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Macro};

use super::condition::{Conditions, Scope};
use super::table::{self, Head, Table};
use super::{Runtime, constant, local};
use crate::errors::Errors;
use crate::syntax::attr::{Name, Ours};
use crate::syntax::clause::{Clause, Kind};
use crate::syntax::find_ident;
use crate::syntax::item::Function;

/// Expands the arguments of `check!` to statements.
pub fn check(args: TokenStream, errors: &mut Errors) -> TokenStream {
    let (const_fn, args) = constant::split_tag(args);
    let Some(clause) = errors.keep(Clause::parse(Kind::Check, args, Span::call_site())) else {
        return TokenStream::new();
    };
    let (declaration, test) = assertion(&[clause], const_fn.as_deref(), errors);
    quote!(#declaration #test)
}

/// Expands the loop invariants in the body of `function`, and tells its `check!`s if it is const.
pub fn expand_body(function: &mut Function, errors: &mut Errors) {
    let sig = &function.sig;
    let const_fn = sig.constness.map(|_| sig.ident.to_string());
    let Some(body) = &mut function.body else {
        return;
    };
    let mentions = |name| find_ident(body.statements.clone(), name).is_some();
    if (mentions("invariant") || (const_fn.is_some() && mentions("check")))
        && let Ok(mut statements) = Block::parse_within.parse2(body.statements.clone())
    {
        let mut visitor = Visitor { const_fn, errors };
        for statement in &mut statements {
            visitor.visit_stmt_mut(statement);
        }
        body.statements = quote!(#(#statements)*);
    }
}

/// Returns the items that `clauses` need, and a statement that checks them.
fn assertion(
    clauses: &[Clause],
    const_fn: Option<&str>,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (kind, start) = (clauses[0].kind, clauses[0].start);
    let enabled = table::enabled(clauses);
    let mut table = Table::local();
    let site = table.add(&Head::at(start), clauses);
    let scope = Scope {
        site: const_fn.is_none().then(|| site.clone()),
        gated: table::any_always(clauses),
        ..Scope::default()
    };
    let conditions = Conditions::new(clauses, kind, &scope, errors);
    if let Some(name) = const_fn {
        let tests = constant::assertions(name, clauses.iter(), &conditions);
        return (TokenStream::new(), quote!(if #enabled { #tests }));
    }
    let (call, holds) = (local("__call"), conditions.all());
    let kind = format_ident!("{}", format!("{kind:?}"));
    let test = quote! {
        if #enabled {
            let mut #call = #Runtime::Call::plain(#site);
            if #call.enter_plain() { #call.assert(#holds, #Runtime::Kind::#kind) }
        }
    };
    (table.into_token_stream(), test)
}

struct Visitor<'a> {
    const_fn: Option<String>,
    errors: &'a mut Errors,
}

impl VisitMut for Visitor<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let attrs = match expr {
            Expr::ForLoop(the_loop) => &mut the_loop.attrs,
            Expr::While(the_loop) => &mut the_loop.attrs,
            Expr::Loop(the_loop) => &mut the_loop.attrs,
            _ => return,
        };
        let ours = Ours::take(attrs, |name| name == Name::Invariant);
        if ours.is_empty() {
            return;
        }
        let attrs = std::mem::take(attrs);
        let markers: TokenStream = ours.iter().filter_map(Ours::marker).collect();
        let parse = |attr: Ours| {
            self.errors
                .keep(Clause::parse(Kind::Invariant, attr.args, attr.span))
        };
        let clauses: Vec<_> = ours.into_iter().filter_map(parse).collect();
        let checked = if clauses.is_empty() {
            quote!(#expr)
        } else {
            let (declaration, test) = assertion(&clauses, self.const_fn.as_deref(), self.errors);
            let checked = checked_loop(expr, &test);
            quote!(#declaration #checked)
        };
        *expr = Expr::Verbatim(quote!(#(#attrs)* { #markers #checked }));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        if let Some(name) = &self.const_fn
            && let Some(last) = mac.path.segments.last()
            && last.ident == "check"
        {
            mac.tokens = constant::tag(name, &mac.tokens);
        }
    }
}

/// Runs `test` before each iteration of a loop and after the last.
fn checked_loop(the_loop: &Expr, test: &TokenStream) -> TokenStream {
    match the_loop {
        Expr::ForLoop(syn::ExprForLoop {
            label,
            pat,
            expr,
            body,
            ..
        }) => {
            quote!(#label for #pat in #expr { #test if true #body } #test)
        }
        // The condition may take the next item, so the test must come before it.
        Expr::While(syn::ExprWhile {
            label, cond, body, ..
        }) => {
            quote!(#label loop { #test if #cond #body else { break } } #test)
        }
        Expr::Loop(syn::ExprLoop { label, body, .. }) => {
            let value = local("__value");
            quote! {
                let #value = #label loop { #test if true #body };
                #[allow(unreachable_code)]
                { #test #value }
            }
        }
        _ => unreachable!("only loops take an invariant"),
    }
}
