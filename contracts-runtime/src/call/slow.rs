//! What a call does out of line: when it is traced, nested in another, or finds the invariant false.
//!
//! These functions are handed values, not the frame, so that an optimized build keeps it in registers.

use core::panic::Location;

use super::Origin;
use crate::class::{Access, Class, Subject};
use crate::kind::Moment;
use crate::marks::{EXEMPT, Marks, NESTED, RECORDED, TRACED};
use crate::probe::Seen;
use crate::site::Site;
use crate::{report, trace};

/// Whether a call owes the invariant or a record. Most nested calls owe neither.
#[inline(always)]
pub(super) fn has_work(marks: Marks) -> bool {
    marks & (EXEMPT | TRACED) != EXEMPT
}

/// Checks the invariant and records the entry. Returns the call's new marks.
#[cold]
#[inline(never)]
#[track_caller]
pub(super) fn arrive<T: ?Sized>(
    origin: Origin,
    marks: Marks,
    class: &Class<T>,
    mut object: Access<'_, T>,
    arguments: &[(&'static str, Seen<'_>)],
) -> Marks {
    if is_broken(marks, class, &object) {
        report::broken(
            origin,
            class,
            &mut object,
            Moment::Entry,
            Location::caller(),
        );
    }
    if marks & TRACED == 0 {
        return marks;
    }
    open(origin, marks, &class.subject(Some(object.get())), arguments);
    marks | RECORDED
}

/// Checks the invariant and records the exit.
#[cold]
#[inline(never)]
#[track_caller]
pub(super) fn depart<T: ?Sized>(
    origin: Origin,
    marks: Marks,
    class: &Class<T>,
    mut object: Access<'_, T>,
    result: Seen<'_>,
) {
    if is_broken(marks, class, &object) {
        report::broken(origin, class, &mut object, Moment::Exit, Location::caller());
    }
    if marks & RECORDED != 0 {
        returned(marks, &class.subject(Some(object.get())), result);
    }
}

/// A call without marks has evaluated the invariant itself, and takes a slow path only if it was false.
fn is_broken<T: ?Sized>(marks: Marks, class: &Class<T>, object: &Access<'_, T>) -> bool {
    marks == 0 || (marks & EXEMPT == 0 && !class.holds(object.get()))
}

#[cold]
pub(super) fn open(
    origin: Origin,
    marks: Marks,
    subject: &dyn Subject,
    arguments: &[(&'static str, Seen<'_>)],
) {
    let (nested, outermost) = (marks & NESTED != 0, marks & EXEMPT == 0);
    trace::push(trace::OpenCall::new(
        origin, nested, outermost, subject, arguments,
    ));
}

#[cold]
pub(super) fn concluded(site: &'static Site) {
    if let Some(kind) = site.clauses.iter().map(|clause| clause.kind).max() {
        trace::reach(site, kind);
    }
}

#[cold]
pub(super) fn returned(marks: Marks, subject: &dyn Subject, result: Seen<'_>) {
    if let Some(mut call) = take_trace(marks) {
        call.returned(subject, result);
        trace::push(call);
    }
}

/// Takes a call off the thread's stack of traced calls, if its `marks` say that it is there.
#[inline]
pub(super) fn take_trace(marks: Marks) -> Option<trace::OpenCall> {
    (marks & RECORDED != 0).then(trace::pop)?
}
