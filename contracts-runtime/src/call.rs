//! One run of a function that carries contracts, from its first check to its last.
//!
//! Unoptimized builds pay for every move and every accessor, so the frame is changed in place and the
//! expansion uses its scope directly. The cold paths are handed values, not the frame, so that an
//! optimized build keeps it in registers.

use core::any::type_name;
use core::future::poll_fn;
use core::panic::Location;
use core::pin::Pin;

use crate::class::{Access, Class, Object, Subject};
use crate::guard::Scope;
use crate::kind::{Kind, Moment};
use crate::marks::{EXEMPT, NESTED, RECORDED, TRACED};
use crate::name::Name;
use crate::probe::Seen;
use crate::site::Site;
use crate::{report, trace};

/// The frame that the expansion keeps on the stack. Until its scope is entered it does nothing.
pub struct Call {
    /// The guard against recursion, and the call's marks.
    pub scope: Scope,
    /// Whether the preconditions have held. If one fails, it voids the postconditions.
    pub admitted: bool,
    origin: Origin,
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
            admitted: false,
            origin: Origin {
                site,
                implementor: None,
            },
            scope: Scope::IDLE,
        }
    }

    /// Names the type on which a trait's method runs.
    #[inline(always)]
    pub fn implemented_by<T: ?Sized>(&mut self) {
        self.origin.implementor = Some(type_name::<T>);
    }

    /// Reports the clause that was just noted as false.
    #[inline]
    #[track_caller]
    pub fn violated(&self, subject: &dyn Subject) {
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
        open(self.origin, self.scope.marks, subject, arguments);
        self.scope.marks |= RECORDED;
    }

    /// Records the state and the result at exit.
    #[inline]
    pub fn trace_exit(&self, subject: &dyn Subject, result: Seen<'_>) {
        returned(self.scope.marks, subject, result);
    }

    /// Records that this site's clauses of one kind have held.
    #[inline(always)]
    pub fn reached(&self, kind: Kind) {
        if self.scope.marks & TRACED != 0 {
            trace::reach(self.origin.site, kind);
        }
    }

    /// Does the same for the last clauses of a call, which may end its scope.
    #[inline(always)]
    pub fn concluded(&mut self, kind: Kind) {
        if !self.scope.end_if_plain() {
            self.reached(kind);
        }
    }

    /// Detaches an async call from its thread, so that its future stays `Send`.
    #[inline(always)]
    pub fn pause(mut self, object: Option<Object>) -> Paused {
        let marks = self.scope.marks;
        self.scope.marks &= !RECORDED;
        Paused {
            marks: marks & EXEMPT,
            admitted: self.admitted,
            origin: self.origin,
            trace: take_trace(marks),
            entered: self.scope.is_entered(),
            object,
        }
    }
}

#[cold]
fn open(
    origin: Origin,
    marks: usize,
    subject: &dyn Subject,
    arguments: &[(&'static str, Seen<'_>)],
) {
    let (nested, outermost) = (marks & NESTED != 0, marks & EXEMPT == 0);
    trace::push(trace::OpenCall::new(
        origin, nested, outermost, subject, arguments,
    ));
}

#[cold]
fn returned(marks: usize, subject: &dyn Subject, result: Seen<'_>) {
    if let Some(mut call) = take_trace(marks) {
        call.returned(subject, result);
        trace::push(call);
    }
}

/// Takes a call off the thread's stack of traced calls, if its `marks` say that it is there.
#[inline]
fn take_trace(marks: usize) -> Option<trace::OpenCall> {
    (marks & RECORDED != 0).then(trace::pop)?
}

/// An async call between its entry and exit checks.
pub struct Paused {
    marks: usize,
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
            if let Some(object) = object
                && scope.enter()
            {
                scope.hold(object);
                scope.begin_body();
            }
            body.as_mut().poll(context)
        })
    }

    /// Attaches the call to the thread on which its body ended.
    #[inline(always)]
    pub fn resume(self) -> Call {
        let mut call = Call {
            scope: Scope::IDLE,
            admitted: self.admitted,
            origin: self.origin,
        };
        if self.entered && call.scope.enter() {
            call.scope.marks |= self.marks;
            if let Some(open) = self.trace {
                trace::push(open);
                call.scope.marks |= RECORDED;
            }
            call.scope.begin_body();
        }
        call
    }
}
