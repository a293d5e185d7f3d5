//! From a false clause to a panic, a report or a repair.
//!
//! This takes two steps. [`note`] copies the operands while they are borrowed. The rest happens once the
//! clause's temporaries are gone, since one of them may be a lock guard that a query needs.

use core::cell::Cell;
use core::fmt::Debug;
use core::mem::ManuallyDrop;
use core::panic::Location;
use std::string::ToString;

use crate::call::Origin;
use crate::class::{Access, Class, ClassOf, Instance, Subject};
use crate::kind::{Kind, Moment};
use crate::observe::{self, contain};
use crate::policy::{self, Policy};
use crate::table::Clause;
use crate::violation::{Evidence, Violation};
use crate::{limit, sample, trace};

std::thread_local! {
    // Without a destructor, it stays usable while the thread ends.
    static NOTED: Cell<ManuallyDrop<Option<Evidence>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// Keeps the evidence that `clause` is false.
pub(crate) fn note<'a>(
    clause: Clause,
    conjunct: &'static str,
    operands: impl Iterator<Item = (&'static str, &'a dyn Debug)>,
) {
    let operands = operands.filter_map(|(name, value)| Some((name, observe::operand(value)?)));
    swap_note(Some(Evidence {
        clause,
        conjunct,
        operands: operands.collect(),
    }));
}

fn swap_note(evidence: Option<Evidence>) -> Option<Evidence> {
    ManuallyDrop::into_inner(NOTED.replace(ManuallyDrop::new(evidence)))
}

/// Evaluates an invariant without reporting it.
pub(crate) fn holds_quietly(invariant: impl FnOnce() -> bool) -> bool {
    let holds = contain(invariant) == Some(true);
    if !holds {
        swap_note(None);
    }
    holds
}

/// Reports the noted clause. A `fatal` one panics under every policy.
#[cold]
#[track_caller]
pub(crate) fn violated(origin: Origin, subject: &dyn Subject, moment: Option<Moment>, fatal: bool) {
    let violation = gather(origin, subject, moment, Location::caller());
    trace::violation(&violation);
    let panics = fatal || (Policy::current() != Policy::Observe && !std::thread::panicking());
    conclude(origin, violation, panics);
}

/// Reports the noted clause of a type's invariant, after trying the hooks if they are due.
#[cold]
#[inline(never)]
pub(crate) fn broken<T: ?Sized>(
    origin: Origin,
    class: ClassOf<T>,
    object: Access<'_, T>,
    moment: Moment,
    location: &'static Location<'static>,
) {
    let mut violation = gather(
        origin,
        &Instance(class, object.get()),
        Some(moment),
        location,
    );
    trace::violation(&violation);
    let policy = Policy::current();
    if let (Policy::Repair, Access::Exclusive(object)) = (policy, object) {
        violation.repaired_by = run_hooks(&class(), object);
        trace::repair(&violation, &Instance(class, Some(object)));
    }
    let goes_on = policy == Policy::Observe || violation.repaired_by.is_some();
    conclude(origin, violation, !goes_on && !std::thread::panicking());
}

/// Returns the first hook after which the invariant holds. One that panics has failed.
fn run_hooks<T: ?Sized>(class: &Class<T>, object: &mut T) -> Option<&'static str> {
    let mut repaired_by = None;
    (class.hooks)(&mut |name, hook| {
        if repaired_by.is_none()
            && contain(|| hook(object)).is_some()
            && sample::in_full(|| holds_quietly(|| (class.check)(object)))
        {
            repaired_by = Some(name);
        }
    });
    repaired_by
}

/// The noted clause, with its circumstances.
#[cold]
pub(crate) fn gather(
    origin: Origin,
    subject: &dyn Subject,
    moment: Option<Moment>,
    location: &'static Location<'static>,
) -> Violation {
    Violation {
        evidence: swap_note(None).expect("a false clause leaves a note"),
        function: origin.name().to_string(),
        queries: observe::queries(subject),
        moment,
        caller: origin.site.caller(location),
        repaired_by: None,
        held_back: 0,
    }
}

#[track_caller]
fn conclude(origin: Origin, mut violation: Violation, panics: bool) {
    if !panics {
        let Some(held_back) = limit::admit(violation.evidence.clause) else {
            return;
        };
        violation.held_back = held_back;
    }
    #[cfg(feature = "tracing")]
    let is_heard = contain(|| crate::event::emit(&violation, panics)) == Some(true);
    #[cfg(not(feature = "tracing"))]
    let is_heard = false;
    match policy::handler() {
        // A second panic would abort the process.
        Some(handler) if std::thread::panicking() => _ = contain(|| handler(&violation)),
        Some(handler) => handler(&violation),
        None if panics || is_heard => {}
        None => policy::warn(&violation),
    }
    if panics {
        if violation.kind() == Kind::Precondition {
            std::panic::panic_any(violation.to_string());
        }
        origin.site.raise(format_args!("{violation}"));
    }
}
