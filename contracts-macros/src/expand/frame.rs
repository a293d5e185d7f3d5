//! The checks before and after a body, as calls on the runtime's `Call`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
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
            let names: Vec<_> = reads::bindings(&parameter.pat)
                .into_iter()
                .map(|binding| binding.ident)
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
        let before = scope(arguments.clone(), None);
        let after = scope(lasting, Some(ret.clone()));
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
        let class = self.contract.membership.iter().map(|member| &member.class);
        quote!(#(let #name = &#class;)* #olds)
    }

    /// Declares the call, checks the invariant and the preconditions, and takes the `old`s.
    pub fn entry(&self) -> TokenStream {
        let (call, class, shared) = (&self.call, &self.class, &self.shared);
        let mut enabled = site::enabled(&self.contract.clauses);
        if self.membership().is_some() {
            enabled = quote!((#enabled || #class.enabled));
        }
        let is_in_trait = self.part.is_in_trait();
        let implementor = is_in_trait.then(|| quote!(#call.implemented_by::<Self>();));

        let (enter, hold) = self.claim();
        let object = shared
            .as_ref()
            .map(|shared| quote!(#Runtime::Some(#shared)));
        let subject = self.subject(object);
        let arguments = self.arguments.iter().map(|name| {
            let text = name.to_string();
            quote!((#text, #Runtime::probe(&#name).see()))
        });
        let arguments = quote!(&[#(#arguments),*]);
        let observe = match self.membership() {
            Some(membership) if membership.duty.checks_entry() && shared.is_some() => {
                self.invariant_and_trace(membership, &quote!(enter_slowly), &arguments)
            }
            _ => self.trace(&quote!(trace_entry(#subject, #arguments))),
        };

        let mut checks = self.postconditions.take_olds.clone();
        if self.contract.has(Kind::Precondition) {
            let holds = self.preconditions.all();
            let (traced, fatal) = (traced(call), self.is_unsafe);
            checks = quote! {
                if #holds {
                    if #traced { #call.trace_admitted() }
                    #checks
                } else {
                    #call.refused(#subject, #fatal)
                }
            };
        }
        quote! {
            let mut #call = #Runtime::Call::new(&__SITE);
            if #enabled {
                #call.scope.#enter;
                if #call.scope.entered {
                    #implementor #hold #observe #checks
                    #call.scope.begin_body();
                }
            }
        }
    }

    /// The method that enters the call's scope, and the statements that then settle its object.
    fn claim(&self) -> (TokenStream, TokenStream) {
        let Self { call, shared, .. } = self;
        let Some(membership) = self.membership() else {
            return (quote!(enter()), TokenStream::new());
        };
        if membership.duty.checks_exit() && !membership.is_moving() {
            return (quote!(enter_on::<Self>(#shared)), TokenStream::new());
        }
        let object = self.identity(membership);
        let settle = match membership.duty {
            Duty::Check | Duty::Exit => quote!(#call.scope.hold(#object);),
            Duty::Entry => quote!(#call.scope.defer(#object);),
            Duty::Shield => {
                quote!(#call.scope.hold(#object); #call.scope.marks |= #Runtime::EXEMPT;)
            }
            Duty::Observe => quote!(#call.scope.marks |= #Runtime::EXEMPT;),
        };
        (quote!(enter()), settle)
    }

    /// Checks the invariant and the postconditions.
    pub fn exit(&self) -> TokenStream {
        let Self { call, shared, .. } = self;
        let subject = self.subject(self.membership().and_then(|membership| {
            if membership.reads_self_at_exit {
                return Some(quote!(#Runtime::Some(#shared)));
            }
            Some(self.constructed(membership.constructs?, false))
        }));
        let result = &self.seen_result;
        let trace = || self.trace(&quote!(trace_exit(#subject, #result)));
        let observe = match self.membership() {
            Some(membership) if membership.duty.checks_exit() => {
                if membership.reads_self_at_exit
                    && membership.constructs.is_none()
                    && self.part.is_traced()
                {
                    self.invariant_and_trace(membership, &quote!(exit_slowly), result)
                } else {
                    let (invariants, trace) = (self.exit_invariants(membership), trace());
                    quote!(#invariants #trace)
                }
            }
            _ => trace(),
        };
        let postconditions = self.contract.has(Kind::Postcondition).then(|| {
            let (holds, traced) = (self.postconditions.all(), traced(call));
            let may_refuse = self.contract.has(Kind::Precondition);
            let admitted = may_refuse.then(|| quote!(if #call.scope.marks < #Runtime::VOID));
            quote! {
                #admitted {
                    if !#holds {
                        #call.violated(#subject)
                    } else if #traced {
                        #call.trace_concluded()
                    }
                }
            }
        });
        quote!(if #call.scope.entered { #call.scope.end_body(); #observe #postconditions })
    }

    /// Checks the invariant of `self` and records the call, with one branch to the runtime's `slowly`.
    fn invariant_and_trace(
        &self,
        membership: &Membership,
        slowly: &TokenStream,
        seen: &TokenStream,
    ) -> TokenStream {
        let (call, class, shared) = (&self.call, &self.class, &self.shared);
        let access = self.access(membership);
        quote! {
            if #call.scope.marks != 0 || !(#class.check)(#shared) {
                #call.#slowly(#class, #access, #seen)
            }
        }
    }

    /// Checks the invariants of `self` and of a new object, where the call owes them.
    fn exit_invariants(&self, membership: &Membership) -> TokenStream {
        let (call, class, shared) = (&self.call, &self.class, &self.shared);
        let check = |object: &dyn ToTokens, access: TokenStream| {
            quote! {
                if #call.scope.marks & #Runtime::EXEMPT == 0 && !(#class.check)(#object) {
                    #call.broken_at_exit(#class, #access)
                }
            }
        };
        let mut checks = TokenStream::new();
        if membership.reads_self_at_exit {
            checks.extend(check(shared, self.access(membership)));
        }
        if let Some(constructs) = membership.constructs {
            let (new, made) = (local("__new"), self.constructed(constructs, true));
            let check = check(&new, quote!(#Runtime::Access::Exclusive(#new)));
            checks.extend(quote!(if let #Runtime::Some(#new) = #made { #check }));
        }
        checks
    }

    /// The pattern that binds the result. Hooks may repair what a constructor returns.
    pub fn result_pattern(&self) -> TokenStream {
        let ret = &self.ret;
        match self.membership() {
            Some(member) if member.constructs.is_some() && member.duty.checks_exit() => {
                quote!(mut #ret)
            }
            _ => quote!(#ret),
        }
    }

    /// The identity that the call holds while its body runs.
    pub fn object(&self) -> Option<TokenStream> {
        self.membership()
            .filter(|membership| !matches!(membership.duty, Duty::Entry | Duty::Observe))
            .map(|membership| self.identity(membership))
    }

    fn identity(&self, membership: &Membership) -> TokenStream {
        let Self { class, shared, .. } = self;
        match shared {
            None => quote!(#class.moving(#Runtime::None)),
            Some(_) if membership.is_moving() => quote!(#class.moving(#Runtime::Some(#shared))),
            Some(_) => quote!(#class.object(#shared)),
        }
    }

    /// Calls a `method` of the call that records it, if there is a trace.
    fn trace(&self, method: &TokenStream) -> TokenStream {
        let call = &self.call;
        if self.part.is_traced() {
            let traced = traced(call);
            quote!(if #traced { #call.#method })
        } else {
            TokenStream::new()
        }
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
            (quote!(&mut), quote!(get_mut))
        } else {
            (quote!(&), quote!(get))
        };
        let class = &self.class;
        match constructs {
            Constructs::Plain => quote!(#Runtime::Some(#reference #ret)),
            Constructs::Wrapped => quote!(#Runtime::made(#class, &#ret).#method(#reference #ret)),
        }
    }

    fn access(&self, membership: &Membership) -> TokenStream {
        let (class, this, shared) = (&self.class, &self.this, &self.shared);
        match membership.receiver {
            Receiver::Exclusive => quote!(#Runtime::Access::Exclusive(&mut *#this)),
            Receiver::Pinned => quote!(#Runtime::pinned(#class).access(#this.as_mut())),
            _ => quote!(#Runtime::Access::Shared(#shared)),
        }
    }
}

/// Whether the runtime's `call` has a trace to write to.
pub fn traced(call: &Ident) -> TokenStream {
    quote!(#call.scope.marks >= #Runtime::TRACED)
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
