//! The checks before and after a body, as calls on the runtime's `Call`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{ReturnType, Safety, Signature, Token};

use super::condition::{Conditions, Scope};
use super::function::Part;
use super::{Runtime, body, local, site};
use crate::contract::{Contract, Duty, Membership};
use crate::errors::Errors;
use crate::syntax::attr;
use crate::syntax::clause::Kind;
use crate::syntax::reads;
use crate::syntax::signature::{self, Constructs, Receiver};

pub struct Frame<'a> {
    contract: &'a Contract,
    part: Part,
    this: Option<Token![self]>,
    /// `self` as something that coerces to a shared reference to the object.
    shared: Option<TokenStream>,
    /// What the trace sees of the result.
    seen_result: TokenStream,
    is_unsafe: bool,
    /// The arguments that a trace records.
    arguments: Vec<Ident>,
    preconditions: Conditions,
    postconditions: Conditions,
    pub call: Ident,
    class: Ident,
    pub ret: Ident,
}

impl<'a> Frame<'a> {
    pub fn new(sig: &Signature, contract: &'a Contract, part: Part, errors: &mut Errors) -> Self {
        let ret = body::result_name(contract);
        let (mut arguments, mut lasting) = (Vec::new(), vec![ret.clone()]);
        for parameter in
            signature::parameters(sig).filter(|parameter| attr::cfgs(&parameter.attrs).count() == 0)
        {
            let names = reads::bindings(&parameter.pat)
                .into_iter()
                .map(|binding| binding.ident);
            let names: Vec<_> = names
                .filter(|name| !name.to_string().starts_with('_'))
                .collect();
            if signature::is_copy(&parameter.ty) || signature::is_mutable_reference(&parameter.ty) {
                lasting.extend(names.iter().filter(|name| **name != ret).cloned());
            }
            arguments.extend(names);
        }

        let gated = contract.membership.is_some() || site::any_always(&contract.clauses);
        let fields = Receiver::of(sig) != Receiver::Consumed;
        let scope = |variables, binding| Scope {
            gated,
            fields,
            variables,
            binding,
            ..Scope::default()
        };
        let (before, after) = (
            scope(arguments.clone(), None),
            scope(lasting, Some(ret.clone())),
        );
        Self {
            contract,
            part,
            this: sig.receiver().map(|receiver| receiver.self_token),
            shared: sig.receiver().map(|syn::Receiver { self_token, .. }| {
                match Receiver::of(sig) {
                    Receiver::Consumed => quote!(&#self_token),
                    _ => quote!(&*#self_token),
                }
            }),
            seen_result: seen_result(sig, &ret),
            is_unsafe: matches!(sig.safety, Safety::Unsafe(_)),
            arguments,
            preconditions: Conditions::new(&contract.clauses, Kind::Precondition, &before, errors),
            postconditions: Conditions::new(&contract.clauses, Kind::Postcondition, &after, errors),
            call: local("__call"),
            class: local("__class"),
            ret,
        }
    }

    /// The variables that live from the entry checks to the exit checks, other than the call.
    pub fn declarations(&self) -> TokenStream {
        let (name, olds) = (&self.class, &self.postconditions.declare_olds);
        let class = self
            .membership()
            .into_iter()
            .map(|membership| &membership.class);
        quote!(#(let #name = &#class;)* #olds)
    }

    /// Declares the call, checks the invariant and the preconditions, and takes the `old`s.
    pub fn entry(&self) -> TokenStream {
        let Self {
            call,
            class,
            shared,
            ..
        } = self;
        let traced = self.traced();
        let mut enabled = site::enabled(&self.contract.clauses);
        if self.membership().is_some() {
            enabled = quote!((#enabled || #class.enabled));
        }
        let implementor = self
            .part
            .is_in_trait()
            .then(|| quote!(#call.implemented_by::<Self>();));

        let invariant = self.membership().map(|membership| {
            let hold = self
                .object()
                .map(|object| quote!(#call.scope.hold(#object)));
            match membership.duty {
                Duty::Check if shared.is_some() => {
                    let report = self.broken(&self.access(membership), "Entry");
                    quote!(if #hold && !#class.holds(#shared) { #report })
                }
                Duty::Check => quote!(#hold;),
                Duty::Shield => quote!(#hold; #call.scope.marks |= #Runtime::EXEMPT;),
                Duty::Observe => quote!(#call.scope.marks |= #Runtime::EXEMPT;),
            }
        });

        let subject = self.subject(
            shared
                .as_ref()
                .map(|shared| quote!(#Runtime::Some(#shared))),
        );
        let trace = self.part.is_traced().then(|| {
            let arguments = self.arguments.iter().map(|name| {
                let text = name.to_string();
                quote!((#text, #Runtime::probe(&#name).see()))
            });
            quote!(if #traced { #call.trace_entry(#subject, &[#(#arguments),*]); })
        });

        let mut checks = self.postconditions.take_olds.clone();
        if self.contract.has(Kind::Precondition) {
            let holds = self.preconditions.all();
            let report = if self.is_unsafe {
                quote!(violated_unsafely)
            } else {
                quote!(violated)
            };
            let reached = quote!(#call.reached(#Runtime::Kind::Precondition););
            checks = quote!(if #holds { #reached #call.admitted = true; #checks } else { #call.#report(#subject) });
        }
        quote! {
            let mut #call = #Runtime::Call::new(&__SITE);
            if #enabled && #call.scope.enter() {
                #implementor #invariant #trace #checks
                #call.scope.begin_body();
            }
        }
    }

    /// Checks the invariant and the postconditions.
    pub fn exit(&self) -> TokenStream {
        let Self {
            call,
            class,
            shared,
            ..
        } = self;
        let (outermost, traced) = (self.outermost(), self.traced());
        let mut invariant = TokenStream::new();
        if let Some(membership) = self
            .membership()
            .filter(|membership| membership.duty == Duty::Check)
        {
            if membership.reads_self_at_exit {
                let report = self.broken(&self.access(membership), "Exit");
                invariant.extend(quote!(if #outermost && !#class.holds(#shared) { #report }));
            }
            if let Some(constructs) = membership.constructs {
                let (new, made) = (local("__new"), self.constructed(constructs, true));
                let report = self.broken(&quote!(#Runtime::Access::Exclusive(#new)), "Exit");
                invariant.extend(quote! {
                    if let #Runtime::Some(#new) = #made {
                        if #outermost && !#class.holds(#new) { #report }
                    }
                });
            }
        }

        let subject = self.subject(self.membership().and_then(|membership| {
            if membership.reads_self_at_exit {
                return Some(quote!(#Runtime::Some(#shared)));
            }
            Some(self.constructed(membership.constructs?, false))
        }));
        let result = &self.seen_result;
        let trace = self
            .part
            .is_traced()
            .then(|| quote!(if #traced { #call.trace_exit(#subject, #result); }));
        let postconditions = self.contract.has(Kind::Postcondition).then(|| {
            let holds = self.postconditions.all();
            let admitted = self
                .contract
                .has(Kind::Precondition)
                .then(|| quote!(if #call.admitted));
            quote! {
                #admitted {
                    if #holds {
                        #call.concluded(#Runtime::Kind::Postcondition)
                    } else {
                        #call.violated(#subject)
                    }
                }
            }
        });
        quote!(if #call.scope.end_body() { #invariant #trace #postconditions })
    }

    /// The pattern that binds the result. Hooks may repair what a constructor returns.
    pub fn result_pattern(&self) -> TokenStream {
        let ret = &self.ret;
        match self.membership() {
            Some(Membership {
                duty: Duty::Check,
                constructs: Some(_),
                ..
            }) => quote!(mut #ret),
            _ => quote!(#ret),
        }
    }

    /// The identity that the call holds while its body runs.
    pub fn object(&self) -> Option<TokenStream> {
        let Self { class, shared, .. } = self;
        let membership = self
            .membership()
            .filter(|membership| membership.duty != Duty::Observe)?;
        Some(match (membership.receiver, membership.constructs) {
            (Receiver::None, _) => quote!(#class.moving(#Runtime::None)),
            (Receiver::Consumed, _) | (_, Some(_)) => {
                quote!(#class.moving(#Runtime::Some(#shared)))
            }
            _ => quote!(#class.object(#shared)),
        })
    }

    /// Whether the call owes the invariant.
    fn outermost(&self) -> TokenStream {
        let call = &self.call;
        quote!(#call.scope.marks & #Runtime::EXEMPT == 0)
    }

    fn traced(&self) -> TokenStream {
        let call = &self.call;
        quote!(#call.scope.marks & #Runtime::TRACED != 0)
    }

    fn membership(&self) -> Option<&Membership> {
        self.contract.membership.as_ref()
    }

    /// The runtime's `Subject` for an expression of type `Option<&Self>`, or for none in reach.
    fn subject(&self, object: Option<TokenStream>) -> TokenStream {
        let class = &self.class;
        let object = object.unwrap_or_else(|| quote!(#Runtime::None));
        self.membership()
            .map_or_else(|| quote!(&()), |_| quote!(&#class.subject(#object)))
    }

    /// The new object in the result, as an `Option` of a reference.
    fn constructed(&self, constructs: Constructs, mutable: bool) -> TokenStream {
        let ret = &self.ret;
        let (reference, method) = if mutable {
            (quote!(&mut), quote!(as_mut))
        } else {
            (quote!(&), quote!(as_ref))
        };
        match constructs {
            Constructs::Plain => quote!(#Runtime::Some(#reference #ret)),
            Constructs::Option => quote!(#ret.#method()),
            Constructs::Result => quote!(::core::result::Result::ok(#ret.#method())),
        }
    }

    fn access(&self, membership: &Membership) -> TokenStream {
        let Self {
            class,
            this,
            shared,
            ..
        } = self;
        match membership.receiver {
            Receiver::Exclusive => quote!(#Runtime::Access::Exclusive(&mut *#this)),
            Receiver::Pinned => quote!(#Runtime::pinned(#class).access(#this.as_mut())),
            _ => quote!(#Runtime::Access::Shared(#shared)),
        }
    }

    fn broken(&self, access: &TokenStream, moment: &str) -> TokenStream {
        let Self { call, class, .. } = self;
        let moment = quote::format_ident!("{moment}");
        quote!(#call.broken(#class, #access, #Runtime::Moment::#moment))
    }
}

/// An expression for the runtime's `Seen` of the result `ret`.
fn seen_result(sig: &Signature, ret: &Ident) -> TokenStream {
    if matches!(sig.output, ReturnType::Default) {
        quote!(#Runtime::Seen::Debug(&()))
    } else if signature::has_opaque_result(sig) {
        // A probe needs the type, which is still being inferred.
        quote!(#Runtime::Seen::Opaque)
    } else {
        quote!(#Runtime::probe(&#ret).see())
    }
}
