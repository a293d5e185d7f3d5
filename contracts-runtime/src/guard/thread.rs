//! What a thread is in the middle of: running a clause, and calls on which objects.

use core::cell::Cell;
use core::hint::cold_path;
use core::mem::{ManuallyDrop, transmute};
use std::vec::Vec;

use crate::class::Object;
use crate::marks::{EXEMPT, FIRST_FREE, NESTED, RECORDED, TRACED};
use crate::trace;

// A thread's word is `BUSY`, `FRESH`, or a count of held objects with the `TRACED` mark.

/// Nothing is held or traced.
const PLAIN: usize = 0;
/// A clause, snapshot, hook or handler is running. The scope that runs it keeps the count.
const BUSY: usize = FIRST_FREE;
/// The thread has yet to ask whether there is a trace.
const FRESH: usize = FIRST_FREE << 1;
const ONE_HELD: usize = FIRST_FREE << 2;
/// The part of a scope's marks that is the word it found.
const OUTSIDE: usize = TRACED | !(ONE_HELD - 1);

/// How many objects are held without allocating.
const INLINE: usize = 16;

/// It has no destructor, so contracts work in the destructors of other thread-locals.
struct State {
    word: Cell<usize>,
    inline: [Cell<Object>; INLINE],
    spilled: Cell<ManuallyDrop<Vec<Object>>>,
}

std::thread_local! {
    static STATE: State = const {
        State {
            word: Cell::new(FRESH),
            inline: [const { Cell::new(Object::NONE) }; INLINE],
            spilled: Cell::new(ManuallyDrop::new(Vec::new())),
        }
    };
}

/// One call's claim on the thread's state. Dropping it, by a panic too, restores what it found.
pub struct Scope {
    /// The call's marks, together with the word that it found.
    pub marks: usize,
    /// The word while the body runs.
    inside: usize,
    claim: Claim,
}

/// Unlike an `Option`, this has a tag, which an unoptimized build tests in two instructions, not seven.
#[repr(usize)]
enum Claim {
    Idle,
    Entered(&'static State),
}

impl Scope {
    pub(crate) const IDLE: Self = Self {
        marks: 0,
        inside: 0,
        claim: Claim::Idle,
    };

    /// Begins the entry checks, unless this call comes from a clause.
    #[inline]
    pub fn enter(&mut self) -> bool {
        // Looking the state up once per call matters in unoptimized builds.
        // SAFETY: The state is never dropped or moved while its thread runs, and the reference cannot
        // leave the thread, because `State` is not `Sync`.
        let state = STATE.with(|state| unsafe { transmute::<&State, &'static State>(state) });
        let mut word = state.word.replace(BUSY);
        if word > TRACED {
            cold_path();
            if word == BUSY {
                return false;
            }
            if word == FRESH {
                word = first_word();
            }
        }
        self.marks = word;
        self.inside = word;
        self.claim = Claim::Entered(state);
        true
    }

    #[inline(always)]
    pub(crate) fn is_entered(&self) -> bool {
        matches!(self.claim, Claim::Entered(_))
    }

    /// Makes further calls on `object` nested ones, and says whether this one is outermost.
    #[inline(always)]
    pub fn hold(&mut self, object: Object) -> bool {
        if self.marks <= TRACED
            && let Claim::Entered(state) = self.claim
        {
            state.inline[0].replace(object);
            self.inside |= ONE_HELD;
            true
        } else {
            (self.marks, self.inside) = hold_slowly(self.marks, object);
            self.marks & NESTED == 0
        }
    }

    /// Ends the entry checks.
    #[inline(always)]
    pub fn begin_body(&mut self) {
        if let Claim::Entered(state) = self.claim {
            state.word.replace(self.inside);
        }
    }

    /// Begins the exit checks, if there were entry checks.
    #[inline(always)]
    pub fn end_body(&mut self) -> bool {
        let Claim::Entered(state) = self.claim else {
            return false;
        };
        state.word.replace(BUSY);
        true
    }

    /// Ends a scope that is neither traced nor nested. One test then serves the caller and the drop.
    #[inline(always)]
    pub(crate) fn end_if_plain(&mut self) -> bool {
        if self.marks & OUTSIDE == PLAIN
            && let Claim::Entered(state) = self.claim
        {
            state.word.replace(PLAIN);
            self.claim = Claim::Idle;
            return true;
        }
        false
    }
}

impl Drop for Scope {
    // Unless this is small enough to inline where a panic unwinds, the frame stays in memory.
    #[inline(always)]
    fn drop(&mut self) {
        if let Claim::Entered(state) = self.claim {
            if self.marks & OUTSIDE == PLAIN {
                state.word.replace(PLAIN);
            } else {
                leave_slowly(self.marks);
            }
        }
    }
}

/// Runs while the thread is busy: opening the trace allocates, and the allocator may carry contracts.
#[cold]
fn first_word() -> usize {
    if trace::is_on() { TRACED } else { PLAIN }
}

// The slow paths look the state up again, which spares their caller a register.

/// Returns the scope's marks and the word for its body.
#[cold]
#[inline(never)]
fn hold_slowly(outside: usize, object: Object) -> (usize, usize) {
    let (free, pushed) = STATE.with(|state| state.hold(outside / ONE_HELD, object));
    let marks = if free { 0 } else { NESTED | EXEMPT };
    (outside | marks, outside + usize::from(pushed) * ONE_HELD)
}

#[cold]
#[inline(never)]
fn leave_slowly(marks: usize) {
    STATE.with(|state| {
        if marks & RECORDED != 0 {
            // Dropping the call counts it, which allocates.
            state.word.set(BUSY);
            trace::pop();
        }
        if marks / ONE_HELD >= INLINE {
            state.unspill(marks / ONE_HELD);
        }
        state.word.set(marks & OUTSIDE);
    });
}

impl State {
    /// Says whether `object` was free, and whether it was added to the `held` ones.
    fn hold(&self, held: usize, object: Object) -> (bool, bool) {
        let mut spilled = self.spilled.take();
        let inline = self.inline.iter().take(held).map(Cell::get);
        let free = !inline
            .chain(spilled.iter().copied())
            .any(|outer| outer.covers(object));
        let push = free || object.covers_its_type();
        if push {
            match self.inline.get(held) {
                Some(slot) => slot.set(object),
                None => spilled.push(object),
            }
        }
        self.spilled.set(spilled);
        (free, push)
    }

    #[cold]
    fn unspill(&self, held: usize) {
        let mut spilled = ManuallyDrop::into_inner(self.spilled.take());
        if held > INLINE {
            spilled.truncate(held - INLINE);
            self.spilled.set(ManuallyDrop::new(spilled));
        }
    }
}
