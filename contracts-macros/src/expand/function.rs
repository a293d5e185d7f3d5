//! Chooses the shape of a function's expansion. No one shape serves every function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, ReturnType, parse_quote};

use super::frame::Frame;
use super::table::{self, Table, Tracked};
use super::{Runtime, body, constant, exits, inline, local};
use crate::contract::Contract;
use crate::errors::Errors;
use crate::syntax::clause::Kind;
use crate::syntax::item::{Body, Function};
use crate::syntax::signature::{self, Receiver};
use crate::syntax::{attr, text};

/// Which part of a call a function is. A `#[contract_trait]` splits a method in three.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// A provided method of a `#[contract_trait]`.
    Provided,
    /// The impl's method, which forwards to the trait's checks.
    Front,
    /// The trait's checks, which forward to the impl's body.
    Checks,
    /// The impl's body, with its own clauses.
    Body,
}

impl Part {
    /// Whether it records the call, which only one of the three parts may do.
    pub fn is_traced(self) -> bool {
        !matches!(self, Self::Checks | Self::Body)
    }

    pub fn is_in_trait(self) -> bool {
        matches!(self, Self::Provided | Self::Checks)
    }

    fn forwards(self) -> bool {
        matches!(self, Self::Front | Self::Checks)
    }
}

/// Expands `function`, whose site joins the table of its impl if that is `shared`.
pub fn expand(
    mut function: Function,
    contract: &Contract,
    part: Part,
    shared: Option<&mut Table>,
    errors: &mut Errors,
) -> TokenStream {
    inline::expand_body(&mut function, errors);
    let Some(mut body) = function.body.take() else {
        return function.into_token_stream();
    };
    let statements = if contract.is_empty() && part != Part::Front {
        if part == Part::Checks {
            track_caller(&mut function, true, true);
        }
        body.statements.clone()
    } else if function.sig.constness.is_some() {
        constant::statements(&function.sig, &body, contract, errors)
    } else {
        let mut own = Table::local();
        let table = shared.unwrap_or(&mut own);
        let checked = checked(&mut function, &mut body, contract, part, table, errors);
        quote!(#own #checked)
    };
    let markers = &contract.markers;
    function.body = Some(Body {
        statements: quote!(#markers #statements),
        ..body
    });
    function.into_token_stream()
}

fn checked(
    function: &mut Function,
    body: &mut Body,
    contract: &Contract,
    part: Part,
    table: &mut Table,
    errors: &mut Errors,
) -> TokenStream {
    // A closure infers its signature from `-> impl Fn(..)` only where it is returned directly.
    let returns_closure =
        signature::returns_opaque_closure(&function.sig) && !contract.has_exit_checks();
    // And a closure around the body would hide the caller from a body that asks for it.
    let stays_inline =
        returns_closure || part.forwards() || attr::has(&function.attrs, &["track_caller"]);
    let wants_caller = part.forwards()
        || (contract.has(Kind::Precondition) && !returns_closure)
        || (part == Part::Body && contract.membership.is_some() && contract.has_exit_checks());
    let always = part.forwards() || table::any_always(&contract.clauses);
    let tracked = track_caller(function, wants_caller, always);
    let sig = &mut function.sig;
    let frame = Frame::new(sig, contract, part, (table, tracked), errors);
    let (declarations, entry) = (frame.declarations(), frame.entry());

    let read_at_exit = contract.read_at_exit();
    let keeps_self = contract.keeps_self();
    let membership = contract.membership.as_ref();
    if Receiver::of(sig) == Receiver::Pinned {
        if keeps_self {
            body::reborrow_pin(sig, body);
        } else if membership.is_some_and(|member| member.duty.checks_entry())
            && let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut()
        {
            // Hooks borrow the pin at entry.
            receiver.mutability.get_or_insert_default();
        }
    }

    let result = signature::nameable_result(sig);
    let never_returns = signature::never_returns(sig);
    let witness = || quote!(#Runtime::never::<#result>());
    let block = body::unchanged(body);
    let (entry, value) = if sig.asyncness.is_some() {
        let captures = body::captures(sig, &contract.clauses, &read_at_exit, keeps_self);
        // An async block cannot state its type, but takes it from its first `return`.
        let hint = (!never_returns)
            .then(witness)
            .map(|it| quote!(if false { return #it; }));
        asynchronous(&frame, &entry, &quote!(#hint #captures #block))
    } else if !stays_inline {
        let captures = body::captures(sig, &contract.clauses, &read_at_exit, keeps_self);
        let value = quote!(#Runtime::run(|| -> #result { #captures #block }));
        (entry, value)
    } else if !never_returns && (contract.has_exit_checks() || part.forwards()) {
        (
            entry,
            exits::labelled_block(body, &result, Some(&witness())),
        )
    } else {
        return quote!(#declarations #entry #block);
    };
    if never_returns {
        return quote!(#declarations #entry #value);
    }

    let Frame { call, ret, .. } = &frame;
    let (pattern, exit) = (frame.result_pattern(), frame.exit());
    let is_async = sig.asyncness.is_some();
    let resume = is_async.then(|| quote!(let mut #call = #call.resume();));
    if matches!(sig.output, ReturnType::Default) && read_at_exit.find("ret").is_none() {
        return quote!(#declarations #entry #value; #resume #exit);
    }
    quote! {
        #declarations #entry
        let #pattern: #result = #value;
        #resume #exit
        #ret
    }
}

/// Returns the entry checks, which end by pausing the call, and an expression that awaits the body.
fn asynchronous(
    frame: &Frame,
    entry: &TokenStream,
    body: &TokenStream,
) -> (TokenStream, TokenStream) {
    let (call, future) = (&frame.call, local("__future"));
    let paused = frame.paused();
    (
        quote!(let #call = { #entry #paused };),
        quote!({
            let #future = #Runtime::pin!(async { #body });
            #call.drive(#future).await
        }),
    )
}

/// Adds `#[track_caller]` where it lets a violation name the caller and changes nothing else.
fn track_caller(function: &mut Function, wanted: bool, always: bool) -> Option<Tracked> {
    let Function { attrs, sig, .. } = function;
    let line = text::line(sig.fn_token.span);
    let tracked = |in_every_build| {
        Some(Tracked {
            line,
            in_every_build,
        })
    };
    if attr::has(attrs, &["track_caller"]) {
        return tracked(true);
    }
    let has_fixed_abi = sig.abi.is_some()
        || (sig.ident == "main" && sig.inputs.is_empty())
        || attr::has(attrs, &["no_mangle", "export_name", "panic_handler"]);
    if has_fixed_abi || sig.asyncness.is_some() || !wanted {
        return None;
    }
    // The hidden argument would cost something in a build that checks nothing.
    attrs.push(match always {
        true => parse_quote!(#[track_caller]),
        false => attr::conditional(quote!(debug_assertions, track_caller)),
    });
    tracked(always)
}
