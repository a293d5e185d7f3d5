//! The guard without thread-locals: two counters for the whole program.
//!
//! A call on any object, in any thread, makes every other call count as nested. That may skip a check
//! but cannot raise a false one.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::class::Object;
use crate::marks::{EXEMPT, IDLE, Marks, NESTED};

static CHECKING: AtomicUsize = AtomicUsize::new(0);
static HELD: AtomicUsize = AtomicUsize::new(0);

/// One call's share of the counters.
pub struct Scope {
    /// What is known of the call.
    pub marks: Marks,
    checking: Option<Share>,
    held: Option<Share>,
}

impl Scope {
    pub(crate) const IDLE: Self = Self {
        marks: IDLE,
        checking: None,
        held: None,
    };

    /// Begins the entry checks, unless a clause is running.
    pub fn enter(&mut self) {
        if CHECKING.load(Relaxed) == 0 {
            self.marks = 0;
        }
        self.end_body();
    }

    /// Enters and holds `object` in one step.
    pub fn enter_on(&mut self, object: Object) {
        self.enter();
        if self.marks & IDLE == 0 {
            self.hold(object);
        }
    }

    /// Makes further calls nested ones, and marks this one if it is nested itself.
    pub fn hold(&mut self, object: Object) {
        self.defer(object);
        self.held = Some(Share::of(&HELD));
    }

    /// Marks this call if it is nested, and leaves the holding to its callee.
    pub fn defer(&mut self, _: Object) {
        if HELD.load(Relaxed) != 0 {
            self.marks |= NESTED | EXEMPT;
        }
    }

    /// Ends the entry checks.
    pub fn begin_body(&mut self) {
        self.checking = None;
    }

    /// Begins the exit checks.
    #[inline(always)]
    pub fn end_body(&mut self) {
        if self.marks & IDLE == 0 {
            self.checking = Some(Share::of(&CHECKING));
        }
    }
}

/// Keeps a counter raised by one.
struct Share(&'static AtomicUsize);

impl Share {
    fn of(counter: &'static AtomicUsize) -> Self {
        add(counter, 1);
        Self(counter)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        add(self.0, 1_usize.wrapping_neg());
    }
}

fn add(counter: &AtomicUsize, amount: usize) {
    #[cfg(target_has_atomic = "ptr")]
    counter.fetch_add(amount, Relaxed);
    // Exact on one core, where an interrupt undoes its own change before it returns.
    #[cfg(not(target_has_atomic = "ptr"))]
    counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
}
