//! One run of a function that carries contracts, from its first check to its last.
//!
//! Unoptimized builds pay for every move and every accessor, so the frame is flat, is changed in place,
//! and lets the expansion read its flags as fields. The cold paths are out of line, and are handed
//! values, not the frame.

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
    /// Whether the invariant is due.
    pub outermost: bool,
    /// Whether the postconditions are due. A failed precondition voids them.
    pub admitted: bool,
    /// Whether a trace is being written.
    pub traced: bool,
    nested: bool,
    origin: Origin,
    // Declared before the scope, so that it is written before the scope ends.
    trace: Option<trace::OpenCall>,
    scope: Scope,
}

/// The function that is running. It is two words, to be passed in registers.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub site: &'static Site,
    /// The type behind `Self`, for a site in a trait.
    pub implementor: Option<fn() -> &'static str>,
}

impl Origin {
    pub fn name(&self) -> Name {
        self.site.name().on(self.implementor.map(|name| name()))
    }
}

impl Call {
    /// Creates an idle frame.
    #[inline(always)]
    pub fn new(site: &'static Site) -> Self {
        Self {
            outermost: false,
            admitted: true,
            traced: false,
            nested: false,
            origin: Origin {
                site,
                implementor: None,
            },
            trace: None,
            scope: Scope::IDLE,
        }
    }

    /// Begins the entry checks, unless this call comes from a clause.
    #[inline(always)]
    pub fn enter(&mut self) -> bool {
        self.scope.enter(&mut self.traced)
    }

    /// Names the type on which a trait's method runs.
    #[inline(always)]
    pub fn implemented_by<T: ?Sized>(&mut self) {
        self.origin.implementor = Some(type_name::<T>);
    }

    /// Makes further calls on `object` nested ones, and says whether this one is outermost.
    #[inline(always)]
    pub fn hold(&mut self, object: &Object) -> bool {
        self.outermost = self.scope.hold(object);
        self.nested = !self.outermost;
        self.outermost
    }

    /// Makes further calls on `object` nested ones, for a function that does not owe the invariant.
    #[inline(always)]
    pub fn shield(&mut self, object: &Object) {
        self.nested = !self.scope.hold(object);
    }

    /// Ends the entry checks.
    #[inline(always)]
    pub fn begin_body(&mut self) {
        self.scope.release();
    }

    /// Begins the exit checks, if there were entry checks.
    #[inline(always)]
    pub fn end_body(&mut self) -> bool {
        self.scope.acquire()
    }

    /// Reports the clause that was just noted as false.
    #[inline]
    #[track_caller]
    pub fn violated(&mut self, subject: &dyn Subject) {
        self.admitted = false;
        report::violated(self.origin, subject, None, false);
    }

    /// Reports a precondition of an `unsafe fn`, whose body must not run under any policy.
    #[inline]
    #[track_caller]
    pub fn violated_unsafely(&self, subject: &dyn Subject) {
        report::violated(self.origin, subject, None, true);
    }

    /// Reports a loop invariant.
    #[inline]
    #[track_caller]
    pub fn violated_in_loop(&self) {
        report::violated(self.origin, &(), Some(Moment::Loop), false);
    }

    /// Reports a type's invariant, and repairs the object if the policy asks for that.
    #[inline]
    #[track_caller]
    pub fn broken<T: ?Sized>(&self, class: &Class<T>, object: Access<'_, T>, moment: Moment) {
        report::broken(self.origin, class, object, moment, Location::caller());
    }

    /// Records the state and the arguments at entry.
    #[inline]
    pub fn trace_entry(&mut self, subject: &dyn Subject, arguments: &[(&'static str, Seen<'_>)]) {
        self.trace = Some(trace::OpenCall::new(
            self.origin,
            self.nested,
            self.outermost,
            subject,
            arguments,
        ));
    }

    /// Records the state and the result at exit.
    #[inline]
    pub fn trace_exit(&mut self, subject: &dyn Subject, result: Seen<'_>) {
        if let Some(call) = &mut self.trace {
            call.returned(subject, result);
        }
    }

    /// Records that this site's clauses of one kind have held.
    #[inline]
    pub fn reached(&self, kind: Kind) {
        trace::reach(self.origin.site, kind);
    }

    /// Records that a type's invariant has been checked.
    #[inline]
    pub fn reached_invariant(&self, site: &'static Site) {
        if self.outermost {
            trace::reach(site, Kind::Invariant);
        }
    }

    /// Detaches an async call from its thread, so that its future stays `Send`.
    #[inline(always)]
    pub fn pause(self, object: Option<Object>) -> Paused {
        let Self {
            outermost,
            admitted,
            origin,
            trace,
            scope,
            ..
        } = self;
        Paused {
            outermost,
            admitted,
            origin,
            trace,
            entered: scope.is_entered(),
            object,
        }
    }
}

/// An async call between its entry and exit checks.
pub struct Paused {
    outermost: bool,
    admitted: bool,
    origin: Origin,
    trace: Option<trace::OpenCall>,
    entered: bool,
    object: Option<Object>,
}

impl Paused {
    /// Awaits the body, holding the object during each poll only.
    #[inline(always)]
    pub fn drive<F: Future>(&self, mut body: Pin<&mut F>) -> impl Future<Output = F::Output> {
        let object = self.object.filter(|_| self.entered);
        poll_fn(move |context| {
            let mut scope = Scope::IDLE;
            if let Some(object) = &object
                && scope.enter(&mut false)
            {
                scope.hold(object);
                scope.release();
            }
            body.as_mut().poll(context)
        })
    }

    /// Attaches the call to the thread on which its body ended.
    #[inline(always)]
    pub fn resume(self) -> Call {
        let Self {
            outermost,
            admitted,
            origin,
            trace,
            entered,
            ..
        } = self;
        let mut call = Call {
            outermost,
            admitted,
            origin,
            trace,
            ..Call::new(origin.site)
        };
        if entered && call.enter() {
            call.begin_body();
        }
        call
    }
}
