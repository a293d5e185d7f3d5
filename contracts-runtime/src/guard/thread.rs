//! What a thread is in the middle of: running a clause, and calls on which objects.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use std::vec::Vec;

use crate::class::Object;
use crate::marks::{EXEMPT, FIRST_FREE, IDLE, Marks, NESTED, RECORDED, TRACED};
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

/// One call's claim on the thread's state.
pub struct Scope {
    /// The call's marks, together with the word that it found.
    pub marks: Marks,
    /// The word while the body runs.
    inside: Marks,
    on_one_thread: PhantomData<*const ()>,
}

impl Scope {
    pub(crate) const IDLE: Self = Self {
        marks: IDLE,
        inside: 0,
        on_one_thread: PhantomData,
    };

    /// Begins the entry checks, unless this call comes from a clause.
    #[inline]
    pub fn enter(&mut self) {
        let word = match swap_word(BUSY) {
            BUSY => return,
            FRESH => first_word(),
            word => word,
        };
        (self.marks, self.inside) = (word, word);
    }

    /// Enters and holds `object` in one step, which is how most methods begin.
    #[inline]
    pub fn enter_on(&mut self, object: Object) {
        (self.marks, self.inside) = match swap_word(BUSY) {
            PLAIN => hold_first(object),
            BUSY => return,
            word => hold_slowly(word, object),
        };
    }

    /// Makes further calls on `object` nested ones, and marks this one if it is nested itself.
    #[inline]
    pub fn hold(&mut self, object: Object) {
        (self.marks, self.inside) = match self.marks {
            PLAIN => hold_first(object),
            word => hold_slowly(word, object),
        };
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
        if self.marks & IDLE == 0 {
            swap_word(self.inside);
        }
    }

    /// Begins the exit checks.
    #[inline(always)]
    pub fn end_body(&mut self) {
        if self.marks & IDLE == 0 {
            swap_word(BUSY);
        }
    }
}

impl Drop for Scope {
    // Unless this is inlined where a panic unwinds too, the frame stays in memory.
    #[inline(always)]
    fn drop(&mut self) {
        match self.marks {
            PLAIN => _ = swap_word(PLAIN),
            IDLE => {}
            marks => leave_slowly(marks),
        }
    }
}

#[inline(always)]
fn swap_word(word: Marks) -> Marks {
    // `with` would be one more call in an unoptimized build. The state has no destructor, so this cannot fail.
    match STATE.try_with(|state| state.word.replace(word)) {
        Ok(word) => word,
        Err(_) => BUSY,
    }
}

/// Returns the scope's marks and the word for its body.
#[inline]
fn hold_first(object: Object) -> (Marks, Marks) {
    STATE.with(|state| state.inline[0].set(object));
    (PLAIN, ONE_HELD)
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

/// The same, for a thread whose `word` is not plain.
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

/// Restores the state that a call found.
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
    /// The marks of a call on `object`, given how many objects are `held`.
    fn nesting(&self, held: usize, object: Object) -> Marks {
        // The innermost object is the likeliest, and iterators are slow in unoptimized builds.
        let mut index = held;
        while index > 0 {
            index -= 1;
            let outer = if index < INLINE {
                self.inline[index].get()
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
