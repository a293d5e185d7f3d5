//! One run of a function that carries contracts, from its first check to its last.
//!
//! The expansion of a function is its conditions, between calls of these methods. They are compiled
//! once for a type. What they hand to the cold paths are values and never the frame, so that it can stay
//! in registers. For that, those that stand in a cold branch must be inlined always.

mod paused;
mod shorthand;

use core::any::type_name;
use core::hint::cold_path;
use core::panic::Location;

use crate::class::{Access, Class, ClassOf, Instance, Object};
use crate::guard::Scope;
use crate::kind::{Kind, Moment};
use crate::marks::{EXEMPT, IDLE, Marks, NESTED, RECORDED, TRACED, VOID};
use crate::name::Name;
use crate::probe::Seen;
use crate::table::{Site, Table};
use crate::{report, trace};

/// The frame that the expansion keeps on the stack. Until it is entered it does nothing.
pub struct Call<T: ?Sized> {
    scope: Scope,
    site: Site,
    implementor: Option<fn() -> &'static str>,
    /// What is known of the type of its object.
    pub class: ClassOf<T>,
}

/// The function that is running.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub site: Site,
    /// The type behind `Self`, for a site in a trait.
    pub implementor: Option<fn() -> &'static str>,
}

impl Origin {
    pub fn name(&self) -> Name {
        self.site.name().on(self.implementor.map(|name| name()))
    }
}

/// A function's part in its type's invariant.
#[derive(Clone, Copy)]
pub enum Duty {
    /// Checks the invariant, if it is the outermost call.
    Check,
    /// Checks it at entry only, and leaves the holding of the object to its callee.
    Entry,
    /// Holds the object, and checks it at exit only.
    Exit,
    /// Checks nothing, and keeps nested calls from checking a half-made or half-gone object.
    Shield,
    /// Only takes snapshots.
    Observe,
}

impl Call<()> {
    /// Creates the frame of a function that has no part in an invariant.
    #[inline]
    pub fn plain(table: &'static Table, site: u32) -> Self {
        Self::new(table, site, || Class::NONE)
    }

    /// Begins the entry checks. Like the other ways in, it gives `false` if a clause is running.
    #[inline]
    pub fn enter_plain(&mut self) -> bool {
        self.scope.enter();
        self.is_entered()
    }

    /// Ends a `check!` or the test of a loop's invariant.
    #[inline]
    #[track_caller]
    pub fn assert(&self, holds: bool, kind: Kind) {
        if !holds {
            let moment = (kind == Kind::Invariant).then_some(Moment::Loop);
            report::violated(self.origin(), &(), moment, false);
        } else if self.is_traced() {
            trace::reach(self.site, kind);
        }
    }
}

impl<T: ?Sized> Call<T> {
    /// Creates the frame of a method.
    #[inline]
    pub fn new(table: &'static Table, site: u32, class: ClassOf<T>) -> Self {
        Self {
            site: Site::new(table, site),
            implementor: None,
            scope: Scope::IDLE,
            class,
        }
    }

    /// Whether this build checks a clause of the type's invariant.
    #[inline]
    pub fn has_invariant(&self) -> bool {
        (self.class)().enabled
    }

    /// Names the type on which a trait's method runs.
    #[inline]
    pub fn implemented_by<U: ?Sized>(&mut self) {
        self.implementor = Some(type_name::<U>);
    }

    /// Holds `object` and checks its invariant, which is how most methods begin.
    #[inline]
    #[track_caller]
    pub fn enter(&mut self, object: Access<'_, T>) -> bool {
        self.scope.enter_on(Object::of(object.get(), false));
        self.check(object, Moment::Entry);
        self.is_entered()
    }

    /// Begins any other method. The address of an object that `is_moving` does not identify it.
    #[inline]
    #[track_caller]
    pub fn enter_as(&mut self, duty: Duty, is_moving: bool, object: Access<'_, T>) -> bool {
        self.scope.enter();
        if !self.is_entered() {
            return false;
        }
        let identity = Object::of(object.get(), is_moving);
        match duty {
            Duty::Check | Duty::Exit | Duty::Shield => self.scope.hold(identity),
            Duty::Entry => self.scope.defer(identity),
            Duty::Observe => {}
        }
        match duty {
            Duty::Check | Duty::Entry => self.check(object, Moment::Entry),
            Duty::Shield | Duty::Observe => self.scope.marks |= EXEMPT,
            Duty::Exit => {}
        }
        true
    }

    /// Whether the call checks anything.
    #[inline(always)]
    pub fn is_entered(&self) -> bool {
        !self.has(IDLE)
    }

    /// Whether there is a trace to write to.
    #[inline(always)]
    pub fn is_traced(&self) -> bool {
        self.has(TRACED)
    }

    /// Records the state and the arguments at entry.
    #[inline(always)]
    pub fn record_entry<const N: usize>(
        &mut self,
        object: Access<'_, T>,
        arguments: [Seen<'_>; N],
    ) {
        let (nested, outermost) = (
            self.scope.marks & NESTED != 0,
            self.scope.marks & EXEMPT == 0,
        );
        let subject = Instance(self.class, object.get());
        trace::open(self.origin(), nested, outermost, &subject, &arguments);
        self.scope.marks |= RECORDED;
    }

    /// Ends the entry checks, and reports the precondition that was noted unless they are all `held`.
    #[inline]
    #[track_caller]
    pub fn begin(&mut self, held: bool, object: Access<'_, T>) {
        if !held {
            report::violated(
                self.origin(),
                &Instance(self.class, object.get()),
                None,
                false,
            );
            self.scope.marks |= VOID;
        } else if self.is_traced() {
            trace::reach(self.site, Kind::Precondition);
        }
        self.scope.begin_body();
    }

    /// Does the same for an `unsafe fn`, whose body must not run under any policy.
    #[inline]
    #[track_caller]
    pub fn begin_strictly(&mut self, held: bool, object: Access<'_, T>) {
        if !held {
            report::violated(
                self.origin(),
                &Instance(self.class, object.get()),
                None,
                true,
            );
        }
        self.begin(true, object);
    }

    /// The precondition that was noted, for the function to return.
    #[cfg(feature = "std")]
    #[inline(always)]
    #[track_caller]
    pub fn refusal(&self) -> crate::Violation {
        report::gather(self.origin(), &(), None, Location::caller())
    }

    /// Does all of [`end`](Self::end), [`record_exit`](Self::record_exit) and
    /// [`owes`](Self::owes), for a function with no result.
    #[inline]
    #[track_caller]
    pub fn finish(&mut self, mut object: Access<'_, T>) -> bool {
        if self.scope.marks == 0 {
            self.end(object);
            return true;
        }
        cold_path();
        if self.end(object.reborrow()) {
            self.record_exit(object, Seen::Debug(&()));
        }
        self.owes()
    }

    /// Begins the exit checks with the invariant of `object`, and says whether to record the exit.
    #[inline(always)]
    #[track_caller]
    pub fn end(&mut self, object: Access<'_, T>) -> bool {
        self.scope.end_body();
        self.check(object, Moment::Exit);
        self.has(RECORDED)
    }

    /// Does the same for a constructor, which has `made` an object too.
    #[inline]
    #[track_caller]
    pub fn end_with(&mut self, object: Access<'_, T>, made: Option<&mut T>) -> bool {
        let is_recorded = self.end(object);
        self.check(made.map_or(Access::Absent, Access::Exclusive), Moment::Exit);
        is_recorded
    }

    /// Records the state and the result at exit.
    #[inline(always)]
    pub fn record_exit(&self, object: Access<'_, T>, result: Seen<'_>) {
        trace::returned(&Instance(self.class, object.get()), result);
    }

    /// Whether the postconditions are due.
    #[inline(always)]
    pub fn owes(&self) -> bool {
        !self.has(IDLE | VOID)
    }

    /// Reports the postcondition that was noted, unless they are all `held`.
    #[inline]
    #[track_caller]
    pub fn conclude(&self, held: bool, object: Access<'_, T>) {
        if !held {
            report::violated(
                self.origin(),
                &Instance(self.class, object.get()),
                None,
                false,
            );
        } else if self.is_traced() {
            trace::reach(self.site, Kind::Postcondition);
        }
    }

    /// Checks the invariant of `object`, if the call owes that.
    #[inline(always)]
    #[track_caller]
    fn check(&self, object: Access<'_, T>, moment: Moment) {
        if !self.has(IDLE | EXEMPT)
            && let Some(checked) = object.get()
            && !((self.class)().check)(checked)
        {
            report::broken(
                self.origin(),
                self.class,
                object,
                moment,
                Location::caller(),
            );
        }
    }

    /// Whether the call has one of `marks`.
    #[inline(always)]
    fn has(&self, marks: Marks) -> bool {
        if self.scope.marks == 0 {
            return false;
        }
        cold_path();
        self.scope.marks & marks != 0
    }

    #[inline(always)]
    fn origin(&self) -> Origin {
        Origin {
            site: self.site,
            implementor: self.implementor,
        }
    }
}
