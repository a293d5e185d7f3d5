//! What a function's result borrows, judged by the spelling of its signature.

use syn::visit::{self, Visit};
use syn::{
    GenericArgument, Lifetime, PatType, PathArguments, Signature, TraitBound, Type, TypeParamBound,
};

use super::signature::{parameters, self_reference, ungrouped};

/// Whether `self` can still be read once the body has returned.
#[derive(Clone, Copy, PartialEq)]
pub enum Afterwards {
    Readable,
    /// The result may borrow from `&mut self`, or is a guard whose lock a clause could need.
    Doubtful,
    /// The result borrows from `&mut self`.
    Lent,
}

impl Afterwards {
    pub fn of(sig: &Signature) -> Self {
        let Some((receiver, lifetime)) = self_reference(sig) else {
            return Self::Doubtful;
        };
        let result = ResultScan::of(sig, lifetime);
        match receiver.is_mutable() {
            true if result.borrows => Self::Lent,
            true if result.may_borrow || lifetime.is_some_and(|name| outlasts_call(name, sig)) => {
                Self::Doubtful
            }
            _ if result.guards => Self::Doubtful,
            _ => Self::Readable,
        }
    }
}

/// The `&mut` parameters that the result borrows from.
pub fn lent_parameters(sig: &Signature) -> impl Iterator<Item = &PatType> {
    parameters(sig).filter(|parameter| match ungrouped(&parameter.ty) {
        Type::Reference(reference) if reference.mutability.is_some() => {
            // An elided lifetime in the result is that of `&self`, if there is one.
            match (self_reference(sig), &reference.lifetime) {
                (None, lifetime) => ResultScan::of(sig, lifetime.as_ref()).borrows,
                (Some(_), Some(lifetime)) if lifetime.ident != "_" => {
                    let mut scan = Mentions(lifetime, 0);
                    scan.visit_return_type(&sig.output);
                    scan.1 > 0
                }
                (Some(_), _) => false,
            }
        }
        _ => false,
    })
}

/// Whether the lifetime of `&mut self` is the impl's, or is shared with a parameter or a bound.
fn outlasts_call(lifetime: &Lifetime, sig: &Signature) -> bool {
    let mut scan = Mentions(lifetime, 0);
    parameters(sig).for_each(|parameter| scan.visit_type(&parameter.ty));
    scan.visit_generics(&sig.generics);
    let mut declarations = sig.generics.lifetimes();
    let is_declared = declarations.any(|declared| declared.lifetime == *lifetime);
    lifetime.ident != "_" && (!is_declared || scan.1 > 1)
}

/// Counts the mentions of a lifetime.
struct Mentions<'a>(&'a Lifetime, usize);

impl Visit<'_> for Mentions<'_> {
    fn visit_lifetime(&mut self, lifetime: &Lifetime) {
        self.1 += usize::from(lifetime == self.0);
    }
}

struct ResultScan<'a> {
    /// The lifetime of the reference in question, if it has a name.
    lifetime: Option<&'a Lifetime>,
    borrows: bool,
    may_borrow: bool,
    guards: bool,
}

/// Endings of the types whose lifetime is customarily left out, as in `-> IterMut<T>`.
const BORROWING: [&str; 7] = ["Mut", "Iter", "Drain", "Chars", "Keys", "Values", "Cow"];

impl<'a> ResultScan<'a> {
    fn of(sig: &Signature, lifetime: Option<&'a Lifetime>) -> Self {
        let mut scan = Self {
            lifetime,
            borrows: false,
            may_borrow: false,
            guards: false,
        };
        scan.visit_return_type(&sig.output);
        scan
    }
}

impl Visit<'_> for ResultScan<'_> {
    fn visit_lifetime(&mut self, lifetime: &Lifetime) {
        self.borrows |= lifetime.ident == "_" || Some(lifetime) == self.lifetime;
    }

    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::FnPtr(_) => return,
            Type::Reference(reference) => self.borrows |= reference.lifetime.is_none(),
            // From edition 2024 on, it captures every lifetime unless it says otherwise.
            Type::ImplTrait(opaque) => {
                self.may_borrow |= !opaque.bounds.iter().any(|bound| match bound {
                    TypeParamBound::Lifetime(lifetime) => lifetime.ident == "static",
                    other => matches!(other, TypeParamBound::PreciseCapture(_)),
                });
            }
            Type::Path(path) => {
                if let Some(last) = path.path.segments.last() {
                    let name = last.ident.to_string();
                    let is_spelled_out = matches!(&last.arguments, PathArguments::AngleBracketed(list)
                        if matches!(list.args.first(), Some(GenericArgument::Lifetime(_))));
                    let is_owned = name.starts_with("Into") || name == "BytesMut" || is_spelled_out;
                    self.may_borrow |= !is_owned && BORROWING.iter().any(|end| name.ends_with(end));
                    self.guards |= name.ends_with("Guard") || name == "Ref" || name == "RefMut";
                }
            }
            _ => {}
        }
        visit::visit_type(self, ty);
    }

    // `impl Deref` is how a signature hides the type of a guard.
    fn visit_trait_bound(&mut self, bound: &TraitBound) {
        let last = bound.path.segments.last();
        self.guards |= last.is_some_and(|last| last.ident == "Deref" || last.ident == "DerefMut");
        visit::visit_trait_bound(self, bound);
    }

    // The references in `Fn(&T) -> &U` are its own.
    fn visit_parenthesized_generic_arguments(&mut self, _: &syn::ParenthesizedGenericArguments) {}
}
