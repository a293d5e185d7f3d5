//! The guard without thread-locals: two counters for the whole program.
//!
//! A call on any object, in any thread, makes every other call count as nested. That may skip a check
//! but cannot raise a false one.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::class::Object;

static CHECKING: AtomicUsize = AtomicUsize::new(0);
static HELD: AtomicUsize = AtomicUsize::new(0);

/// One call's share of the counters.
pub(crate) struct Scope {
    entered: bool,
    checking: Option<Share>,
    held: Option<Share>,
}

impl Scope {
    pub const IDLE: Self = Self {
        entered: false,
        checking: None,
        held: None,
    };

    pub fn enter(&mut self, _traced: &mut bool) -> bool {
        self.entered = CHECKING.load(Relaxed) == 0;
        self.acquire()
    }

    #[inline(always)]
    pub fn is_entered(&self) -> bool {
        self.entered
    }

    pub fn hold(&mut self, _: &Object) -> bool {
        let free = HELD.load(Relaxed) == 0;
        self.held = Some(Share::of(&HELD));
        free
    }

    pub fn release(&mut self) {
        self.checking = None;
    }

    #[inline(always)]
    pub fn acquire(&mut self) -> bool {
        if self.entered {
            self.checking = Some(Share::of(&CHECKING));
        }
        self.entered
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
