//! Methods that `#[async_trait]` has rewritten to return a boxed future.
//!
//! That macro runs before a method's own attributes. Left as it is, `ret` would be the future and the
//! exit checks would run before the body. So the method is made `async` again, expanded, and boxed anew.

use std::mem;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{
    AssocType, Expr, FnArg, Local, ReturnType, Signature, Stmt, Type, WherePredicate, parse_quote,
};

use super::{Runtime, body, rename, traits};
use crate::syntax::find_ident;
use crate::syntax::item::{Body, Function};
use crate::syntax::reads::Reads;
use crate::syntax::signature::{self, Receiver};

/// The lifetime by which the rewrite is recognized.
const LIFETIME: &str = "async_trait";

/// What was taken off a method to make it `async` again.
pub struct Boxing {
    output: ReturnType,
    predicates: Vec<WherePredicate>,
}

impl Boxing {
    pub fn shows_in(sig: &Signature) -> bool {
        (sig.generics.lifetimes()).any(|declared| declared.lifetime.ident == LIFETIME)
    }

    /// Undoes the rewrite, if `method` shows it.
    pub fn undo(method: &mut Function) -> Option<Self> {
        let sig = &mut method.sig;
        let result = Self::shows_in(sig).then(|| future_output(&sig.output))??;
        if let Some(body) = &mut method.body {
            *body = original_body(body, sig)?;
        }
        sig.asyncness = Some(parse_quote!(async));
        let clause = sig.generics.make_where_clause();
        let (predicates, own): (Vec<_>, Vec<_>) = mem::take(&mut clause.predicates)
            .into_iter()
            .partition(|predicate| find_ident(predicate.to_token_stream(), LIFETIME).is_some());
        clause.predicates.extend(own);
        Some(Self {
            output: mem::replace(&mut sig.output, parse_quote!(-> #result)),
            predicates,
        })
    }

    /// Boxes each of the `methods` that one has expanded to.
    pub fn redo(&self, methods: TokenStream) -> TokenStream {
        let parser = |input: ParseStream| {
            let mut boxed = TokenStream::new();
            while !input.is_empty() {
                self.boxed(input.parse()?).to_tokens(&mut boxed);
            }
            Ok(boxed)
        };
        parser.parse2(methods.clone()).unwrap_or(methods)
    }

    fn boxed(&self, mut method: Function) -> Function {
        let sig = &mut method.sig;
        if let Some(body) = &mut method.body {
            let result = signature::nameable_result(sig);
            let captures = body::captures(sig, &[], &Reads::default(), false);
            let block = body::unchanged(body);
            body.statements = quote! {
                Box::pin(async move {
                    if false { return #Runtime::never::<#result>(); }
                    #captures
                    #block
                })
            };
        }
        let sendable = self.sendable_self(sig);
        let predicates = &mut sig.generics.make_where_clause().predicates;
        predicates.extend(self.predicates.iter().cloned().chain(sendable));
        sig.asyncness = None;
        sig.output = self.output.clone();
        method
    }

    /// The hidden methods of a `#[contract_trait]` have bodies, so their futures hold `self`.
    fn sendable_self(&self, sig: &Signature) -> Option<WherePredicate> {
        let receiver = sig.receiver()?;
        find_ident(self.output.to_token_stream(), "Send")?;
        let is_arc = find_ident(receiver.to_token_stream(), "Arc").is_some();
        let bounds = match Receiver::of(sig) {
            _ if is_arc => quote!(::core::marker::Send + ::core::marker::Sync),
            Receiver::Shared => quote!(::core::marker::Sync),
            _ => quote!(::core::marker::Send),
        };
        traits::is_hidden(&sig.ident).then(|| parse_quote!(Self: #bounds))
    }
}

/// `T` in `Pin<Box<dyn Future<Output = T>>>`.
fn future_output(output: &ReturnType) -> Option<Type> {
    struct Outermost(Option<Type>);

    impl Visit<'_> for Outermost {
        fn visit_assoc_type(&mut self, binding: &AssocType) {
            self.0.get_or_insert_with(|| binding.ty.clone());
        }
    }

    let mut found = Outermost(None);
    visit::visit_return_type(&mut found, output);
    found.0
}

/// Reads `Box::pin(async move { let pattern = parameter; .. let result: T = { body }; .. })`, and puts
/// the patterns back in the signature.
fn original_body(boxed: &Body, sig: &mut Signature) -> Option<Body> {
    let Ok(Expr::Call(call)) = syn::parse2(boxed.statements.clone()) else {
        return None;
    };
    let Expr::Async(future) = call.args.first()? else {
        return None;
    };
    let bindings: Vec<_> = (future.block.stmts.iter())
        .filter_map(|statement| match statement {
            Stmt::Local(binding) => Some(binding),
            _ => None,
        })
        .collect();
    let (result, parameters) = bindings.split_last()?;
    let Expr::Block(original) = &*result.init.as_ref()?.expr else {
        return None;
    };
    for binding in parameters {
        restore_pattern(binding, sig);
    }
    let statements = &original.block.stmts;
    Some(Body {
        inner_attrs: boxed.inner_attrs.clone(),
        statements: rename::restore_self(quote!(#(#statements)*)),
        span: original.block.brace_token.span.join(),
    })
}

fn restore_pattern(binding: &Local, sig: &mut Signature) {
    let Some(init) = &binding.init else { return };
    let reads = Reads::of([&*init.expr]);
    let is_mutable = find_ident(binding.pat.to_token_stream(), "mut").is_some();
    let is_by_value = !matches!(Receiver::of(sig), Receiver::Shared | Receiver::Exclusive);
    for input in &mut sig.inputs {
        match input {
            FnArg::Receiver(receiver) if is_by_value && reads.find("self").is_some() => {
                receiver.mutability = is_mutable.then(|| parse_quote!(mut));
            }
            FnArg::Typed(parameter) if matches!(&*parameter.pat, syn::Pat::Ident(name) if reads.find(&name.ident).is_some()) =>
            {
                *parameter.pat = binding.pat.clone();
            }
            _ => {}
        }
    }
}
