//! Types the parameters of a closure that is returned as `impl Fn(..)`.
//!
//! The compiler infers them only for a closure that is returned directly, which exit checks prevent.

use quote::quote;
use syn::parse::Parser;
use syn::{Block, Expr, Pat, PathArguments, ReturnType, Stmt, Type, TypeParamBound};

use crate::syntax::item::Function;
use crate::syntax::signature;

/// Copies the types from the signature to the closure that ends the body, if one does.
pub fn type_parameters(function: &mut Function) -> Option<()> {
    let ReturnType::Type(_, result) = &function.sig.output else {
        return None;
    };
    let Type::ImplTrait(opaque) = signature::ungrouped(result) else {
        return None;
    };
    let types = opaque.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
            PathArguments::Parenthesized(arguments) if bound.lifetimes.is_none() => {
                Some(&arguments.inputs)
            }
            _ => None,
        },
        _ => None,
    })?;

    let body = function.body.as_mut()?;
    let mut statements = Block::parse_within.parse2(body.statements.clone()).ok()?;
    let Stmt::Expr(Expr::Closure(closure), None) = statements.last_mut()? else {
        return None;
    };
    for (pattern, ty) in closure.inputs.iter_mut().zip(types) {
        if !matches!(pattern, Pat::Type(_)) {
            *pattern = Pat::Type(syn::parse_quote!(#pattern: #ty));
        }
    }
    body.statements = quote!(#(#statements)*);
    Some(())
}
