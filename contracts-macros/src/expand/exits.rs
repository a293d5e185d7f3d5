//! Turns each `return` and `?` into a `break`, for bodies that cannot move into a closure.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Lifetime, Macro, Stmt, Token, Type};

use super::{Runtime, local};
use crate::syntax::find_ident;
use crate::syntax::item::Body;

/// Macros that evaluate their arguments in place, and return only if those do.
const TRANSPARENT: [&str; 24] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "cfg",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "line",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// A labelled block that evaluates to whatever `body` would have returned.
///
/// A dead `break` with the `witness` gives the block its type, and keeps what follows reachable after a
/// body that always panics.
pub fn labelled_block(body: &Body, result: &Type, witness: Option<&TokenStream>) -> TokenStream {
    let label = Lifetime::new("'_exit", Span::mixed_site());
    let mut exits = Exits {
        label: &label,
        result,
        has_opaque_macro: false,
    };
    let statements = match Block::parse_within.parse2(body.statements.clone()) {
        Ok(mut statements) => {
            for statement in &mut statements {
                exits.visit_stmt_mut(statement);
            }
            let trap = exits
                .has_opaque_macro
                .then(|| return_trap(&statements, &label, result));
            quote!(#trap #(#statements)*)
        }
        // The compiler will say what is wrong with it.
        Err(_) => body.statements.clone(),
    };
    let witness = witness.into_iter();
    let block = body.braced(quote!(#(if false { break #label #witness; })* #statements));
    quote!(#label: #block)
}

/// A dead copy of the body in a closure, where a `return` that a macro hides is a type error.
fn return_trap(statements: &[Stmt], label: &Lifetime, result: &Type) -> TokenStream {
    // Items are in scope already. Macros are not, until their definition.
    let copy = statements.iter().filter(
        |statement| !matches!(statement, Stmt::Item(item) if !matches!(item, Item::Macro(_))),
    );
    let trap = local("__trap");
    quote! {
        if false {
            let #trap = || -> #Runtime::WriteTheReturnOutsideTheMacro {
                let _: #result = #label: { if false { break #label #Runtime::never(); } #(#copy)* };
                #Runtime::never()
            };
            #Runtime::diverge(#trap)
        }
    }
}

struct Exits<'a> {
    label: &'a Lifetime,
    result: &'a Type,
    has_opaque_macro: bool,
}

impl VisitMut for Exits<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        let Self { label, result, .. } = self;
        *expr = Expr::Verbatim(match expr {
            Expr::Return(exit) => {
                let (attrs, value) = (&exit.attrs, exit.expr.iter());
                quote!(#(#attrs)* break #label #((#value))*)
            }
            Expr::Try(exit) => {
                let (operand, value) = (&exit.expr, local("__value"));
                // The closure's own `?` converts the error as the original would have.
                quote! {
                    (match #Runtime::Branch::branch(#operand) {
                        #Runtime::Ok(#value) => #value,
                        #Runtime::Err(#value) => break #label #Runtime::run(|| -> #result { match #value? {} }),
                    })
                }
            }
            _ => return,
        });
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_macro_mut(&mut self, mac: &mut Macro) {
        let last = mac.path.segments.last();
        let name = last.map(|last| last.ident.to_string()).unwrap_or_default();
        if !TRANSPARENT.contains(&&*name) {
            self.has_opaque_macro = true;
            return;
        }
        let arguments = |input: ParseStream| self.arguments(input, name == "matches");
        match mac.parse_body_with(arguments) {
            Ok(tokens) => mac.tokens = tokens,
            Err(_) => self.has_opaque_macro = true,
        }
    }
}

impl Exits<'_> {
    /// Rewrites expressions between commas or semicolons. In `matches!`, a pattern follows the first.
    fn arguments(&mut self, input: ParseStream, is_match: bool) -> syn::Result<TokenStream> {
        let mut tokens = TokenStream::new();
        while !input.is_empty() {
            let mut argument: Expr = input.parse()?;
            self.visit_expr_mut(&mut argument);
            let comma: Option<Token![,]> = input.parse()?;
            let semicolon: Option<Token![;]> = input.parse()?;
            tokens.extend(quote!(#argument #comma #semicolon));
            if is_match {
                let pattern: TokenStream = input.parse()?;
                self.has_opaque_macro |= find_ident(pattern.clone(), "if").is_some();
                tokens.extend(pattern);
            }
        }
        Ok(tokens)
    }
}
