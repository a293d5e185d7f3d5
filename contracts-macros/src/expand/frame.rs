//! The checks before and after a body, as calls on the runtime's `Call`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{ReturnType, Safety, Signature, Token};

use super::condition::{Conditions, Scope};
use super::function::Part;
use super::object::Object;
use super::table::{self, Head, Site, Table, Tracked};
use super::{Runtime, body, refusal};
use crate::contract::{Contract, Duty, Membership};
use crate::errors::Errors;
use crate::syntax::attr;
use crate::syntax::clause::Kind;
use crate::syntax::reads;
use crate::syntax::signature::{self, Constructs, Receiver};

pub struct Frame<'a> {
    contract: &'a Contract,
    membership: Option<&'a Membership>,
    part: Part,
    site: Site,
    this: Option<Token![self]>,
    /// `self`, only to be read.
    shared: Object,
    /// What the trace sees of the result, if there is one.
    seen_result: Option<TokenStream>,
    is_unsafe: bool,
    /// The arguments that a trace records.
    arguments: Vec<Ident>,
    refusals: TokenStream,
    preconditions: Conditions,
    postconditions: Conditions,
    /// That of the function's name. The calls that may report have it, so backtraces show that line.
    span: Span,
    pub call: Ident,
    pub ret: Ident,
}

impl<'a> Frame<'a> {
    pub fn new(
        sig: &Signature,
        contract: &'a Contract,
        part: Part,
        (table, tracked): (&mut Table, Option<Tracked>),
        errors: &mut Errors,
    ) -> Self {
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
        let head = Head {
            function: sig.ident.to_string(),
            span: sig.ident.span(),
            tracked,
            arguments,
        };
        let (clauses, membership) = (&contract.clauses, contract.membership.as_ref());
        let site = table.add(&head, clauses);

        let gated = membership.is_some_and(|it| it.may_always) || table::any_always(clauses);
        let fields = Receiver::of(sig) != Receiver::Consumed;
        let scope = |variables, binding| Scope {
            site: Some(site.clone()),
            gated,
            fields,
            variables,
            binding,
        };
        let before = scope(head.arguments.clone(), None);
        let after = scope(lasting, Some(ret.clone()));
        let this = sig.receiver().map(|receiver| receiver.self_token);
        let call = Ident::new("__call", head.span);
        Self {
            contract,
            membership,
            part,
            this,
            shared: match (membership.and(this), Receiver::of(sig)) {
                (None, _) => Object::Absent,
                (_, Receiver::Shared | Receiver::Exclusive) => Object::Shared(quote!(#this)),
                (_, _) => Object::Shared(quote!(&#this)),
            },
            seen_result: seen_result(sig, &ret),
            is_unsafe: matches!(sig.safety, Safety::Unsafe(_)),
            refusals: refusal::statements(clauses, &before, Some(&call), errors),
            preconditions: Conditions::new(clauses, Kind::Precondition, &before, errors),
            postconditions: Conditions::new(clauses, Kind::Postcondition, &after, errors),
            arguments: head.arguments,
            span: head.span,
            site,
            call,
            ret,
        }
    }

    /// The variables that live from the entry checks to the exit checks, other than the call.
    pub fn declarations(&self) -> &TokenStream {
        &self.postconditions.declare_olds
    }

    /// Declares the call, checks the invariant and the preconditions, and takes the `old`s.
    pub fn entry(&self) -> TokenStream {
        let Self {
            call,
            site,
            shared,
            refusals,
            span,
            ..
        } = self;
        let mut enabled = table::enabled(&self.contract.clauses);
        let (new, enter) = match self.membership {
            None => (quote!(plain(#site)), quote!(#call.enter_plain())),
            Some(membership) => {
                if membership.may_always {
                    enabled = quote!((#enabled || #call.has_invariant()));
                }
                let (class, access) = (&membership.class, self.access(membership));
                let enter = if membership.duty == Duty::Check && !membership.is_moving() {
                    let (enter, object) = access.at("enter", *span);
                    quote_spanned!(*span=> #call.#enter(#object))
                } else {
                    let duty = self.duty();
                    quote_spanned!(*span=> #call.enter_as(#duty, #access))
                };
                (quote!(new(#site, #class)), enter)
            }
        };
        let implementor =
            (self.part.is_in_trait()).then(|| quote!(#call.implemented_by::<Self>();));
        let record = self.part.is_traced().then(|| {
            let seen = self
                .arguments
                .iter()
                .map(|name| quote!(#Runtime::probe(&#name).see()));
            let (record, object) = shared.at("record_entry", *span);
            quote!(if #call.is_traced() { #call.#record(#object, [#(#seen),*]) })
        });
        let held = match &self.postconditions.take_olds {
            olds if olds.is_empty() => self.preconditions.all(),
            olds => self.preconditions.and(&quote!({ #olds true })),
        };
        let begin = if self.is_unsafe {
            quote_spanned!(*span=> #call.begin_strictly(#held, #shared))
        } else {
            let (begin, object) = shared.at("begin", *span);
            quote_spanned!(*span=> #call.#begin(#held, #object))
        };
        let checks = if refusals.is_empty() {
            quote!(if #enabled && #enter { #record #begin; })
        } else {
            quote!(if #enabled && #enter { #record } #refusals if #call.is_entered() { #begin; })
        };
        quote!(let mut #call = #Runtime::Call::#new; #implementor #checks)
    }

    /// The call, detached from its thread.
    pub fn paused(&self) -> TokenStream {
        let (call, duty, shared) = (&self.call, self.duty(), &self.shared);
        quote!(#call.pause(#duty, #shared))
    }

    /// Checks the invariant and the postconditions.
    pub fn exit(&self) -> TokenStream {
        let Self {
            call, ret, span, ..
        } = self;
        let subject = match self.membership {
            Some(membership) if membership.reads_self_at_exit => self.shared.clone(),
            Some(Membership {
                constructs: Some(how),
                ..
            }) => self.constructed(*how),
            _ => Object::Absent,
        };
        let owing = self.membership.filter(|it| it.duty.checks_exit());
        let of_self = owing.filter(|it| it.reads_self_at_exit);
        let object = of_self.map_or(Object::Absent, |membership| self.access(membership));
        let conclude = self.contract.has(Kind::Postcondition).then(|| {
            let held = self.postconditions.all();
            let (conclude, subject) = subject.at("conclude", *span);
            quote_spanned!(*span=> #call.#conclude(#held, #subject))
        });
        if self.seen_result.is_none() && (of_self.is_some() || self.membership.is_none()) {
            let (finish, object) = object.at("finish", *span);
            let finish = quote_spanned!(*span=> #call.#finish(#object));
            return quote!(if #finish { #conclude });
        }
        let end = match owing.and_then(|it| it.constructs) {
            Some(how) => {
                let made = match how {
                    Constructs::Plain => quote!(#Runtime::Some(&mut #ret)),
                    Constructs::Wrapped => {
                        quote!(#Runtime::made(#call.class, &#ret).get_mut(&mut #ret))
                    }
                };
                quote_spanned!(*span=> #call.end_with(#object, #made))
            }
            None => {
                let (end, object) = object.at("end", *span);
                quote_spanned!(*span=> #call.#end(#object))
            }
        };
        let record = self.part.is_traced().then(|| {
            let unit = || quote!(#Runtime::Seen::Debug(&()));
            let result = self.seen_result.clone().unwrap_or_else(unit);
            let (record, subject) = subject.at("record_exit", *span);
            quote!(#call.#record(#subject, #result))
        });
        let conclude = conclude.into_iter();
        quote!(if #end { #record } #(if #call.owes() { #conclude })*)
    }

    /// The pattern that binds the result. Hooks may repair what a constructor returns.
    pub fn result_pattern(&self) -> TokenStream {
        let ret = &self.ret;
        match self.membership {
            Some(member) if member.constructs.is_some() && member.duty.checks_exit() => {
                quote!(mut #ret)
            }
            _ => quote!(#ret),
        }
    }

    /// The runtime's `Duty`, and whether the object is moving.
    fn duty(&self) -> TokenStream {
        let duty = self.membership.map_or(Duty::Observe, |it| it.duty);
        let duty = Ident::new(&format!("{duty:?}"), Span::call_site());
        let is_moving = self.membership.is_some_and(Membership::is_moving);
        quote!(#Runtime::Duty::#duty, #is_moving)
    }

    /// The new object in the result, only to be read.
    fn constructed(&self, how: Constructs) -> Object {
        let Self { call, ret, .. } = self;
        match how {
            Constructs::Plain => Object::Shared(quote!(&#ret)),
            Constructs::Wrapped => {
                Object::Chosen(quote!(#Runtime::made(#call.class, &#ret).get(&#ret)))
            }
        }
    }

    /// `self`, for hooks to repair where they can.
    fn access(&self, membership: &Membership) -> Object {
        let (call, this) = (&self.call, &self.this);
        let checks = membership.duty.checks_entry() || membership.reads_self_at_exit;
        match membership.receiver {
            Receiver::Exclusive => Object::Exclusive(quote!(#this)),
            Receiver::Pinned if checks => {
                Object::Chosen(quote!(#Runtime::pinned(#call.class).access(#this.as_mut())))
            }
            _ => self.shared.clone(),
        }
    }
}

/// An expression for the runtime's `Seen` of the result `ret`.
fn seen_result(sig: &Signature, ret: &Ident) -> Option<TokenStream> {
    if matches!(sig.output, ReturnType::Default) {
        None
    } else if signature::has_opaque_result(sig) {
        // A probe needs the type, which is still being inferred.
        Some(quote!(#Runtime::Seen::Opaque))
    } else {
        Some(quote!(#Runtime::probe(&#ret).see()))
    }
}
