//! One run of a function that carries contracts, from its first check to its last.
//!
//! Unoptimized builds pay for every move and every accessor, so the frame is changed in place and the
//! expansion uses its scope directly.

mod slow;

use core::any::type_name;
use core::future::poll_fn;
use core::panic::Location;
use core::pin::Pin;

use crate::class::{Access, Class, Object, Subject};
use crate::guard::Scope;
use crate::kind::{Kind, Moment};
use crate::marks::{EXEMPT, Marks, RECORDED, VOID};
use crate::name::Name;
use crate::probe::Seen;
use crate::site::Site;
use crate::{report, trace};

/// The frame that the expansion keeps on the stack. Until its scope is entered it does nothing.
pub struct Call {
    /// The guard against recursion, and the call's marks.
    pub scope: Scope,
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

    /// Reports a precondition. It is `fatal` in an `unsafe fn`, whose body must not run under any policy.
    #[inline]
    #[track_caller]
    pub fn refused(&mut self, subject: &dyn Subject, fatal: bool) {
        report::violated(self.origin, subject, None, fatal);
        self.scope.marks |= VOID;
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
    pub fn broken_at_exit<T: ?Sized>(&self, class: &Class<T>, mut object: Access<'_, T>) {
        report::broken(
            self.origin,
            class,
            &mut object,
            Moment::Exit,
            Location::caller(),
        );
    }

    /// Does what is left to do at entry for a call that has marks, or whose invariant was false: checks
    /// or reports the invariant, and records the call.
    #[inline]
    #[track_caller]
    pub fn enter_slowly<T: ?Sized>(
        &mut self,
        class: &Class<T>,
        object: Access<'_, T>,
        arguments: &[(&'static str, Seen<'_>)],
    ) {
        if slow::has_work(self.scope.marks) {
            self.scope.marks =
                slow::arrive(self.origin, self.scope.marks, class, object, arguments);
        }
    }

    /// Does the same at exit.
    #[inline]
    #[track_caller]
    pub fn exit_slowly<T: ?Sized>(
        &self,
        class: &Class<T>,
        object: Access<'_, T>,
        result: Seen<'_>,
    ) {
        if slow::has_work(self.scope.marks) {
            slow::depart(self.origin, self.scope.marks, class, object, result);
        }
    }

    /// Records the state and the arguments at entry.
    #[inline]
    pub fn trace_entry(&mut self, subject: &dyn Subject, arguments: &[(&'static str, Seen<'_>)]) {
        slow::open(self.origin, self.scope.marks, subject, arguments);
        self.scope.marks |= RECORDED;
    }

    /// Records the state and the result at exit.
    #[inline]
    pub fn trace_exit(&self, subject: &dyn Subject, result: Seen<'_>) {
        slow::returned(self.scope.marks, subject, result);
    }

    /// Records that the preconditions have held.
    #[inline]
    pub fn trace_admitted(&self) {
        trace::reach(self.origin.site, Kind::Precondition);
    }

    /// Records that the site's last clauses have held: its postconditions, or its only ones.
    #[inline]
    pub fn trace_concluded(&self) {
        slow::concluded(self.origin.site);
    }

    /// Detaches an async call from its thread, so that its future stays `Send`.
    #[inline(always)]
    pub fn pause(mut self, object: Option<Object>) -> Paused {
        let marks = self.scope.marks;
        self.scope.marks &= !RECORDED;
        Paused {
            marks: marks & (EXEMPT | VOID),
            origin: self.origin,
            trace: slow::take_trace(marks),
            entered: self.scope.entered,
            object,
        }
    }
}

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        self.scope.leave();
    }
}

/// An async call between its entry and exit checks.
pub struct Paused {
    marks: Marks,
    origin: Origin,
    trace: Option<trace::OpenCall>,
    entered: bool,
    object: Option<Object>,
}

impl Paused {
    /// Awaits the body, holding the object during each poll only.
    #[inline(always)]
    pub fn drive<F: Future>(&self, mut body: Pin<&mut F>) -> impl Future<Output = F::Output> {
        let (site, object) = (self.origin.site, self.object.filter(|_| self.entered));
        poll_fn(move |context| {
            let mut poll = Call::new(site);
            if let Some(object) = object {
                poll.scope.enter();
                if poll.scope.entered {
                    poll.scope.hold(object);
                    poll.scope.begin_body();
                }
            }
            body.as_mut().poll(context)
        })
    }

    /// Attaches the call to the thread on which its body ended.
    #[inline(always)]
    pub fn resume(self) -> Call {
        let mut call = Call {
            scope: Scope::IDLE,
            origin: self.origin,
        };
        if self.entered {
            call.scope.enter();
        }
        if call.scope.entered {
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
