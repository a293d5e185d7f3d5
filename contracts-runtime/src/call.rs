//! One run of a function that carries contracts, from its first check to its last.

use core::any::type_name;
use core::future::poll_fn;
use core::panic::Location;
use core::pin::Pin;

use crate::class::{Access, Class, Object, Subject};
use crate::guard::Scope;
use crate::kind::{Kind, Moment};
use crate::name::Name;
use crate::probe::Seen;
use crate::site::Site;
use crate::{report, trace};

/// The frame that the expansion keeps on the stack. Until [`Call::enter`] succeeds it does nothing.
pub struct Call {
    // Declared first, so that the trace is written before the scope ends.
    facts: Facts,
    scope: Option<Scope>,
}

/// The part of a call that does not belong to a thread.
pub(crate) struct Facts {
    pub site: &'static Site,
    /// The type behind `Self`, for a site in a trait.
    implementor: Option<&'static str>,
    /// `None` if the function does not owe an invariant.
    pub outermost: Option<bool>,
    /// Cleared by a failed precondition, which voids the postconditions.
    admitted: bool,
    trace: Option<trace::OpenCall>,
}

impl Facts {
    pub fn name(&self) -> Name {
        self.site.name().on(self.implementor)
    }
}

impl Call {
    /// Creates an idle frame.
    #[inline(always)]
    pub fn new(site: &'static Site) -> Self {
        let facts = Facts {
            site,
            implementor: None,
            outermost: None,
            admitted: true,
            trace: None,
        };
        Self { facts, scope: None }
    }

    /// Begins the entry checks, unless this call comes from a clause.
    #[inline(always)]
    pub fn enter(&mut self) -> bool {
        let Some(scope) = Scope::enter() else {
            return false;
        };
        // The old value is `None`, and unoptimized builds would pay for dropping it.
        core::mem::forget(self.scope.replace(scope));
        true
    }

    /// Names the type on which a trait's method runs.
    #[inline(always)]
    pub fn implemented_by<T: ?Sized>(&mut self) {
        self.facts.implementor = Some(type_name::<T>());
    }

    /// Makes further calls on `object` nested ones, and says whether this one is outermost.
    #[inline(always)]
    pub fn hold(&mut self, object: Object) -> bool {
        let Some(scope) = &mut self.scope else {
            return false;
        };
        let outermost = scope.hold(object);
        self.facts.outermost = Some(outermost);
        outermost
    }

    /// Makes further calls on `object` nested ones, for a function that does not owe the invariant.
    #[inline(always)]
    pub fn shield(&mut self, object: Object) {
        if let Some(scope) = &mut self.scope {
            scope.hold(object);
        }
    }

    /// Ends the entry checks.
    #[inline(always)]
    pub fn begin_body(&mut self) {
        if let Some(scope) = &mut self.scope {
            scope.release();
            if scope.is_traced() && self.facts.admitted {
                trace::reach(self.facts.site, Kind::Precondition);
            }
        }
    }

    /// Begins the exit checks, if there were entry checks.
    #[inline(always)]
    pub fn end_body(&mut self) -> bool {
        let Some(scope) = &mut self.scope else {
            return false;
        };
        scope.acquire();
        true
    }

    /// Whether the invariant is due.
    #[inline(always)]
    pub fn is_outermost(&self) -> bool {
        matches!(self.facts.outermost, Some(true))
    }

    /// Whether the postconditions are due.
    #[inline(always)]
    pub fn is_admitted(&self) -> bool {
        self.facts.admitted
    }

    /// Whether a trace is being written.
    #[inline(always)]
    pub fn is_traced(&self) -> bool {
        matches!(&self.scope, Some(scope) if scope.is_traced())
    }

    /// Reports the clause that was just noted as false.
    #[cold]
    #[track_caller]
    pub fn violated(&mut self, subject: &dyn Subject) {
        self.facts.admitted = false;
        report::violated(&self.facts, subject, None, false);
    }

    /// Reports a precondition of an `unsafe fn`, whose body must not run under any policy.
    #[cold]
    #[track_caller]
    pub fn violated_unsafely(&mut self, subject: &dyn Subject) {
        report::violated(&self.facts, subject, None, true);
    }

    /// Reports a loop invariant.
    #[cold]
    #[track_caller]
    pub fn violated_in_loop(&mut self) {
        report::violated(&self.facts, &(), Some(Moment::Loop), false);
    }

    /// Reports a type's invariant, and repairs the object if the policy asks for that.
    #[cold]
    #[track_caller]
    pub fn broken<T: ?Sized>(&self, class: &Class<T>, object: Access<'_, T>, moment: Moment) {
        report::broken(&self.facts, class, object, moment, Location::caller());
    }

    /// Records the state and the arguments at entry.
    #[cold]
    pub fn trace_entry(&mut self, subject: &dyn Subject, arguments: &[(&'static str, Seen<'_>)]) {
        let name = (self.facts.site, self.facts.implementor);
        self.facts.trace = Some(trace::OpenCall::new(
            name,
            self.facts.outermost,
            subject,
            arguments,
        ));
    }

    /// Records the state and the result at exit.
    #[cold]
    pub fn trace_exit(&mut self, subject: &dyn Subject, result: Seen<'_>) {
        if let Some(call) = &mut self.facts.trace {
            call.returned(subject, result);
        }
    }

    /// Records that this site's clauses of one kind have held.
    #[inline(always)]
    pub fn reached(&self, kind: Kind) {
        if self.is_traced() && self.facts.admitted {
            trace::reach(self.facts.site, kind);
        }
    }

    /// Records that a type's invariant has been checked.
    #[cold]
    pub fn reached_invariant(&self, site: &'static Site) {
        if self.is_outermost() {
            trace::reach(site, Kind::Invariant);
        }
    }

    /// Detaches an async call from its thread, so that its future stays `Send`.
    #[inline(always)]
    pub fn pause(self, object: Option<Object>) -> Paused {
        Paused {
            facts: self.facts,
            entered: self.scope.is_some(),
            object,
        }
    }
}

/// An async call between its entry and exit checks.
pub struct Paused {
    facts: Facts,
    entered: bool,
    object: Option<Object>,
}

impl Paused {
    /// Awaits the body, holding the object during each poll only.
    #[inline(always)]
    pub fn drive<F: Future>(&self, mut body: Pin<&mut F>) -> impl Future<Output = F::Output> {
        let object = self.object.filter(|_| self.entered);
        poll_fn(move |context| {
            let _scope = object.and_then(|object| {
                let mut scope = Scope::enter()?;
                scope.hold(object);
                scope.release();
                Some(scope)
            });
            body.as_mut().poll(context)
        })
    }

    /// Attaches the call to the thread on which its body ended.
    #[inline(always)]
    pub fn resume(self) -> Call {
        let mut scope = self.entered.then(Scope::enter).flatten();
        if let Some(scope) = &mut scope {
            scope.release();
        }
        Call {
            facts: self.facts,
            scope,
        }
    }
}
