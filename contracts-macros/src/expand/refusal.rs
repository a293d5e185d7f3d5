//! Preconditions with `or_err`. They are part of what a function does, so no build or guard skips them.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Runtime;
use super::condition::{Conditions, Scope};
use crate::errors::Errors;
use crate::syntax::clause::{Clause, Kind};

/// Statements that return the error of the first such clause that is false. A `const fn` has no `call`.
pub fn statements(
    clauses: &[Clause],
    scope: &Scope,
    call: Option<&Ident>,
    errors: &mut Errors,
) -> TokenStream {
    let mut statements = TokenStream::new();
    let numbered = clauses.iter().enumerate();
    for (position, clause) in numbered.filter(|(_, clause)| clause.kind == Kind::Refusal) {
        let (site, error) = match (&clause.error, call) {
            (Some(error), _) => (None, quote!(#error)),
            (None, Some(call)) => (
                scope.site.clone(),
                quote!(#Runtime::From::from(#call.refusal())),
            ),
            (None, None) => {
                errors.at(
                    clause.start,
                    "a `const fn` must name its error: `or_err = ..`",
                );
                continue;
            }
        };
        let scope = Scope {
            site,
            gated: false,
            ..scope.clone()
        };
        let test = Conditions::of([(position, clause)], &scope, errors).all();
        statements.extend(quote!(if !(#test) { return #Runtime::Err(#error); }));
    }
    statements
}
