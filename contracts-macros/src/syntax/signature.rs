//! What a signature says about ownership, judged by its spelling alone.

use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericArgument, Ident, Lifetime, PatType, PathArguments, ReceiverKind, ReturnType,
    Signature, Type, TypePath, parse_quote,
};

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    Shared,
    Exclusive,
    Pinned,
    Consumed,
}

/// How a constructor wraps the new object.
#[derive(Clone, Copy)]
pub enum Constructs {
    Plain,
    /// In an `Option`, a `Result`, or what may be an alias of one.
    Wrapped,
}

impl Receiver {
    pub fn of(sig: &Signature) -> Self {
        match self_reference(sig) {
            Some((receiver, _)) => receiver,
            None if sig.receiver().is_some() => Self::Consumed,
            None => Self::None,
        }
    }

    pub fn is_mutable(self) -> bool {
        matches!(self, Self::Exclusive | Self::Pinned)
    }
}

/// The kind and the named lifetime of a receiver that is a reference.
pub fn self_reference(sig: &Signature) -> Option<(Receiver, Option<&Lifetime>)> {
    let (mutable, lifetime, if_mutable) = match &sig.receiver()?.kind {
        ReceiverKind::Reference(_, lifetime, mutable) => (mutable, lifetime, Receiver::Exclusive),
        ReceiverKind::Typed(_, ty) => {
            let pinned = first_argument(ty, "Pin");
            let Type::Reference(reference) = ungrouped(pinned.unwrap_or(ty)) else {
                return None;
            };
            let if_mutable = pinned.map_or(Receiver::Exclusive, |_| Receiver::Pinned);
            (&reference.mutability, &reference.lifetime, if_mutable)
        }
        _ => return None,
    };
    let receiver = mutable.map_or(Receiver::Shared, |_| if_mutable);
    Some((receiver, lifetime.as_ref()))
}

impl Constructs {
    pub fn of(sig: &Signature, self_ty: &Type) -> Option<Self> {
        let ReturnType::Type(_, result) = &sig.output else {
            return None;
        };
        if is_own(result, self_ty) {
            return Some(Self::Plain);
        }
        let (name, mut arguments) = type_arguments(result)?;
        let name = name.to_string();
        let wraps = match &*name {
            "Option" | "Result" => is_own(arguments.next()?, self_ty),
            // Any other container, such as `Vec<Self>`, must not suspend the checks of nested calls.
            _ if name.ends_with("Option") || name.ends_with("Result") => {
                arguments.any(|ty| is_own(ty, self_ty))
            }
            _ => false,
        };
        wraps.then_some(Self::Wrapped)
    }
}

/// Whether `ty` is `Self`, by that name or as the impl spells it.
pub fn is_own(ty: &Type, self_ty: &Type) -> bool {
    let own_name = self_ty.to_token_stream().to_string();
    // Two elided lifetimes need not be the same one.
    is_self(ty) || (ty.to_token_stream().to_string() == own_name && !own_name.contains("'_"))
}

/// Writes `Self` for its `aliases` in the result, if that shows the function to be a constructor.
pub fn resolve_constructed(sig: &mut Signature, aliases: &[Ident], self_ty: &Type) {
    struct Resolve<'a>(&'a [Ident]);

    impl VisitMut for Resolve<'_> {
        fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
            if let [head, alias] = Vec::from_iter(&ty.path.segments)[..]
                && head.ident == "Self"
                && self.0.contains(&alias.ident)
            {
                ty.path = head.clone().into();
            }
            visit_mut::visit_type_path_mut(self, ty);
        }
    }

    if aliases.is_empty() {
        return;
    }
    let mut resolved = sig.clone();
    Resolve(aliases).visit_return_type_mut(&mut resolved.output);
    if Constructs::of(&resolved, self_ty).is_some() {
        *sig = resolved;
    }
}

/// The parameters other than `self`.
pub fn parameters(sig: &Signature) -> impl Iterator<Item = &PatType> {
    sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(parameter),
        FnArg::Receiver(_) => None,
    })
}

/// The result as a `let` or a closure can state it: each `impl Trait` becomes `_`.
pub fn nameable_result(sig: &Signature) -> Type {
    struct Erase;

    impl VisitMut for Erase {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(_) => *ty = parse_quote!(_),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let ReturnType::Type(_, ty) = &sig.output else {
        return Type::Verbatim(quote!(()));
    };
    let mut ty = (**ty).clone();
    Erase.visit_type_mut(&mut ty);
    ty
}

pub fn has_opaque_result(sig: &Signature) -> bool {
    result_mentions(sig, "impl")
}

pub fn returns_opaque_closure(sig: &Signature) -> bool {
    let traits = ["Fn", "FnMut", "FnOnce"];
    has_opaque_result(sig) && traits.iter().any(|name| result_mentions(sig, name))
}

fn result_mentions(sig: &Signature, name: &str) -> bool {
    super::find_ident(sig.output.to_token_stream(), name).is_some()
}

pub fn never_returns(sig: &Signature) -> bool {
    matches!(&sig.output, ReturnType::Type(_, ty) if matches!(ungrouped(ty), Type::Never(_)))
}

/// Whether the type is sure to be `Copy`.
pub fn is_copy(ty: &Type) -> bool {
    const PRIMITIVES: [&str; 16] = [
        "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16",
        "u32", "u64", "u128", "usize",
    ];
    match ungrouped(ty) {
        Type::Reference(reference) => reference.mutability.is_none(),
        Type::Ptr(_) | Type::FnPtr(_) => true,
        Type::Tuple(tuple) => tuple.elems.iter().all(is_copy),
        Type::Path(path) => PRIMITIVES.iter().any(|name| path.path.is_ident(name)),
        _ => false,
    }
}

pub fn is_mutable_reference(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::Reference(reference) if reference.mutability.is_some())
}

pub fn is_self(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self"))
}

/// The name by which messages call a type: without its modules, arguments and `&`.
pub fn short_name(ty: &Type) -> String {
    let last = |path: &syn::Path| path.segments.last().map(|last| last.ident.to_string());
    let name = match ungrouped(ty) {
        Type::Reference(reference) => Some(short_name(&reference.elem)),
        Type::Path(path) => last(&path.path),
        Type::TraitObject(object) => object.bounds.iter().find_map(|bound| match bound {
            syn::TypeParamBound::Trait(bound) => last(&bound.path),
            _ => None,
        }),
        _ => None,
    };
    name.unwrap_or_else(|| ty.to_token_stream().to_string())
}

pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => ungrouped(&inner.elem),
        Type::Paren(inner) => ungrouped(&inner.elem),
        _ => ty,
    }
}

/// `T`, if `ty` is `wrapper<T, ..>`.
fn first_argument<'a>(ty: &'a Type, wrapper: &str) -> Option<&'a Type> {
    let (_, mut arguments) = type_arguments(ty).filter(|(name, _)| *name == wrapper)?;
    arguments.next()
}

/// The name of a generic type, and the types among its arguments.
fn type_arguments(ty: &Type) -> Option<(&Ident, impl Iterator<Item = &Type>)> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &last.arguments else {
        return None;
    };
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((&last.ident, types))
}
