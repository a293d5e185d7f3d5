//! What a thread is in the middle of: running a clause, and calls on which objects.

use core::cell::Cell;
use core::mem::{ManuallyDrop, transmute};
use std::vec::Vec;

use crate::cell::{get, set};
use crate::class::Object;
use crate::marks::{EXEMPT, FIRST_FREE, Marks, NESTED, RECORDED, TRACED};
use crate::trace;

// A thread's word is `BUSY`, `FRESH`, or a count of held objects with the `TRACED` mark.

/// Nothing is held or traced.
const PLAIN: Marks = 0;
/// A clause, snapshot, hook or handler is running. The scope that runs it keeps the count.
const BUSY: Marks = FIRST_FREE;
/// The thread has yet to ask whether there is a trace.
const FRESH: Marks = FIRST_FREE << 1;
const ONE_HELD: Marks = FIRST_FREE << 2;
const COUNT: Marks = TRACED - ONE_HELD;
/// The part of a scope's marks that is the word it found.
const OUTSIDE: Marks = TRACED | COUNT;

/// How many objects are held without allocating.
const INLINE: usize = 16;

/// It has no destructor, so contracts work in the destructors of other thread-locals.
struct State {
    word: Cell<Marks>,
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

/// One call's claim on the thread's state. Its owner must [`leave`](Self::leave) it, in a panic too.
pub struct Scope {
    /// The call's marks, together with the word that it found.
    pub marks: Marks,
    /// The word while the body runs.
    inside: Marks,
    /// Whether the call checks anything.
    pub entered: bool,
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
        entered: false,
        claim: Claim::Idle,
    };

    /// Begins the entry checks, unless this call comes from a clause.
    #[inline]
    pub fn enter(&mut self) {
        let state = STATE.with(|state| state.for_the_thread());
        let word = match state.word.replace(BUSY) {
            BUSY => return,
            FRESH => first_word(),
            word => word,
        };
        self.marks = word;
        self.inside = word;
        self.entered = true;
        self.claim = Claim::Entered(state);
    }

    /// Enters and holds `object` in one step, which is how most methods begin.
    #[inline]
    pub fn enter_on<T: ?Sized>(&mut self, object: &T) {
        // `with` would be one more call. The state has no destructor, so this cannot fail.
        let Ok(state) = STATE.try_with(|state| state.for_the_thread()) else {
            return;
        };
        if get!(state.word, Marks) == PLAIN {
            set!(state.word, Marks, BUSY);
            set!(state.inline[0], Object, Object::of(object));
            self.inside = ONE_HELD;
            self.entered = true;
            self.claim = Claim::Entered(state);
        } else if state.word.get() != BUSY {
            (self.marks, self.inside) = hold_slowly(state.word.replace(BUSY), Object::of(object));
            self.entered = true;
            self.claim = Claim::Entered(state);
        }
    }

    /// Makes further calls on `object` nested ones, and marks this one if it is nested itself.
    #[inline]
    pub fn hold(&mut self, object: Object) {
        if self.marks == PLAIN
            && let Claim::Entered(state) = self.claim
        {
            set!(state.inline[0], Object, object);
            self.inside = ONE_HELD;
        } else {
            (self.marks, self.inside) = hold_slowly(self.marks, object);
        }
    }

    /// Marks this call if it is nested in one on `object`, and leaves the holding to its callee.
    #[inline]
    pub fn defer(&mut self, object: Object) {
        if held(self.marks) != 0 {
            self.marks |= STATE.with(|state| state.nesting(held(self.marks), object));
        }
    }

    /// Ends the entry checks.
    #[inline(always)]
    pub fn begin_body(&mut self) {
        if let Claim::Entered(state) = self.claim {
            set!(state.word, Marks, self.inside);
        }
    }

    /// Begins the exit checks.
    #[inline(always)]
    pub fn end_body(&mut self) {
        if let Claim::Entered(state) = self.claim {
            set!(state.word, Marks, BUSY);
        }
    }

    /// Restores the state that the call found.
    // Unless this is small enough to inline where a panic unwinds, the frame stays in memory.
    #[inline(always)]
    pub(crate) fn leave(&mut self) {
        if self.marks >= ONE_HELD {
            leave_slowly(self.marks);
        } else if let Claim::Entered(state) = self.claim {
            set!(state.word, Marks, PLAIN);
        }
    }
}

/// How many objects a word, or the marks made from it, counts.
#[inline(always)]
fn held(word: Marks) -> usize {
    ((word & COUNT) / ONE_HELD) as usize
}

/// Runs while the thread is busy: opening the trace allocates, and the allocator may carry contracts.
#[cold]
fn first_word() -> Marks {
    if trace::is_on() { TRACED } else { PLAIN }
}

// The slow paths look the state up again, which spares their caller a register.

/// Returns the scope's marks and the word for its body.
#[cold]
#[inline(never)]
fn hold_slowly(word: Marks, object: Object) -> (Marks, Marks) {
    let outside = if word == FRESH { first_word() } else { word };
    STATE.with(|state| {
        let nesting = state.nesting(held(outside), object);
        if nesting != 0 && !object.covers_its_type() {
            return (outside | nesting, outside);
        }
        state.push(held(outside), object);
        (outside | nesting, outside + ONE_HELD)
    })
}

#[cold]
#[inline(never)]
fn leave_slowly(marks: Marks) {
    STATE.with(|state| {
        if marks & RECORDED != 0 {
            // Dropping the call counts it, which allocates.
            state.word.set(BUSY);
            trace::pop();
        }
        if held(marks) >= INLINE {
            state.unspill(held(marks));
        }
        state.word.set(marks & OUTSIDE);
    });
}

impl State {
    /// Lets a scope look the state up once, which matters in unoptimized builds.
    #[inline(always)]
    fn for_the_thread(&self) -> &'static Self {
        // SAFETY: The only state is the thread-local, which is never dropped or moved while its thread
        // runs. The reference cannot leave the thread, because `State` is not `Sync`.
        unsafe { transmute::<&Self, &'static Self>(self) }
    }

    /// The marks of a call on `object`, given how many objects are `held`.
    fn nesting(&self, held: usize, object: Object) -> Marks {
        // The innermost object is the likeliest, and iterators are slow in unoptimized builds.
        let mut index = held;
        while index > 0 {
            index -= 1;
            let outer = if index < INLINE {
                get!(self.inline[index], Object)
            } else {
                self.spilled_at(index - INLINE)
            };
            if outer.covers(object) {
                return NESTED | EXEMPT;
            }
        }
        0
    }

    #[cold]
    fn spilled_at(&self, index: usize) -> Object {
        let spilled = self.spilled.take();
        let object = spilled.get(index).copied().unwrap_or(Object::NONE);
        self.spilled.set(spilled);
        object
    }

    fn push(&self, held: usize, object: Object) {
        if let Some(slot) = self.inline.get(held) {
            slot.set(object);
        } else {
            let mut spilled = self.spilled.take();
            spilled.push(object);
            self.spilled.set(spilled);
        }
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
