//! Which variables a condition reads when it runs. What stands inside `old(..)` was read earlier.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Expr, ExprField, Macro, Pat, PatIdent};

use super::is_qualified;

#[derive(Default)]
pub struct Reads {
    /// Free variables, `self` included, at their first use.
    pub variables: Vec<Ident>,
    /// Uses of `self.field` that are evaluated outside `unsafe`.
    pub fields: Vec<ExprField>,
    bound: Vec<Ident>,
}

impl Reads {
    pub fn of<'a>(conditions: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut reads = Self::default();
        for condition in conditions {
            reads.scoped(|reads| reads.visit_expr(condition));
        }
        reads
    }

    pub fn find<T: ?Sized>(&self, name: &T) -> Option<&Ident>
    where
        Ident: PartialEq<T>,
    {
        self.variables.iter().find(|variable| *variable == name)
    }

    fn read(&mut self, variable: &Ident) {
        if !self.bound.contains(variable) && !self.variables.contains(variable) {
            self.variables.push(variable.clone());
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outside = self.bound.len();
        visit(self);
        self.bound.truncate(outside);
    }

    /// Takes every unqualified name in a macro of unknown grammar for a variable.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (index, token) in tokens.iter().enumerate() {
            let before = &tokens[..index];
            let is_old = matches!(before.last(), Some(TokenTree::Ident(name)) if name == "old");
            match token {
                TokenTree::Ident(name) if !is_qualified(before) => self.read(name),
                TokenTree::Group(group) if !is_old => self.scan(group.stream()),
                TokenTree::Literal(literal) => {
                    for name in placeholders(&literal.to_string()) {
                        if let Ok(mut name) = Ident::parse_any.parse_str(name) {
                            name.set_span(literal.span());
                            self.read(&name);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Reads {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            _ if called(expr, "old").is_some() => {}
            Expr::Path(path) => path
                .path
                .get_ident()
                .into_iter()
                .for_each(|name| self.read(name)),
            Expr::Field(field) if field.base.to_token_stream().to_string() == "self" => {
                self.fields.push(field.clone());
                self.visit_expr(&field.base);
            }
            Expr::Unsafe(_) => {
                let outside = self.fields.len();
                self.scoped(|reads| visit::visit_expr(reads, expr));
                self.fields.truncate(outside);
            }
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.visit_pat(&binding.pat);
            }
            Expr::Closure(_) | Expr::Block(_) | Expr::If(_) | Expr::While(_) | Expr::ForLoop(_) => {
                self.scoped(|reads| visit::visit_expr(reads, expr));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|reads| visit::visit_arm(reads, arm));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.visit_local_init(init);
        }
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.bound.push(pattern.ident.clone());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, mac: &Macro) {
        let as_match = |input: ParseStream| {
            let (value, _, arm): (Expr, syn::Token![,], TokenStream) =
                (input.parse()?, input.parse()?, input.parse()?);
            syn::parse2::<Expr>(quote!(match (#value) { #arm => () }))
        };
        if mac.path.is_ident("matches")
            && let Ok(expr) = mac.parse_body_with(as_match)
        {
            self.visit_expr(&expr);
        } else {
            self.scan(mac.tokens.clone());
        }
    }
}

/// The arguments, if `expr` is a call of the plain name `function`.
pub fn called<'a>(expr: &'a Expr, function: &str) -> Option<Vec<&'a Expr>> {
    let Expr::Call(call) = ungrouped(expr) else {
        return None;
    };
    let is_it = matches!(&*call.func, Expr::Path(path) if path.path.is_ident(function));
    is_it.then(|| call.args.iter().collect())
}

pub fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => ungrouped(&inner.expr),
        Expr::Group(inner) => ungrouped(&inner.expr),
        _ => expr,
    }
}

/// The variables that a pattern binds, from left to right.
pub fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    struct Bindings(Vec<PatIdent>);

    impl Visit<'_> for Bindings {
        fn visit_pat_ident(&mut self, pattern: &PatIdent) {
            // A capital marks a unit struct or a constant.
            if !pattern.ident.to_string().starts_with(char::is_uppercase)
                || pattern.mutability.is_some()
            {
                self.0.push(pattern.clone());
            }
            visit::visit_pat_ident(self, pattern);
        }
    }

    let mut bindings = Bindings(Vec::new());
    bindings.visit_pat(pattern);
    bindings.0
}

/// What stands between `{` and `:` or `}` in a format string.
fn placeholders(literal: &str) -> impl Iterator<Item = &str> {
    literal
        .split("{{")
        .flat_map(|part| part.split('{').skip(1))
        .filter_map(|rest| Some(rest.split_once([':', '}'])?.0))
        .filter(|name| name.chars().all(|c| c == '_' || c.is_alphanumeric()))
}
