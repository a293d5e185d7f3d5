//! What a thread is in the middle of: running a clause, and calls on which objects.

use core::cell::Cell;
use core::mem::ManuallyDrop;
use std::vec::Vec;

use crate::class::Object;
use crate::trace;

/// A clause, snapshot, hook or handler is running.
const BUSY: usize = 1;
/// The thread has yet to ask whether there is a trace.
const FRESH: usize = 2;
const TRACED: usize = 4;
/// The rest of the word counts the held objects.
const ONE_HELD: usize = 8;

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
pub(crate) struct Scope {
    state: &'static State,
    outside: usize,
    inside: usize,
}

impl Scope {
    /// Begins checking, unless the thread is checking already.
    #[inline(always)]
    pub fn enter() -> Option<Self> {
        // Looking the state up once per call matters in unoptimized builds.
        // SAFETY: The state is never dropped or moved while its thread runs, and the reference cannot
        // leave the thread, because `State` is not `Sync`.
        let state = unsafe { &*STATE.with(|state| &raw const *state) };
        let mut word = state.word.get();
        if word & (BUSY | FRESH) != 0 {
            if word & BUSY != 0 {
                return None;
            }
            word = state.first_word();
        }
        state.word.replace(word | BUSY);
        Some(Self {
            state,
            outside: word,
            inside: word,
        })
    }

    /// Marks `object` as in use until the scope ends, and says whether it was free before.
    #[inline(always)]
    pub fn hold(&mut self, object: Object) -> bool {
        let held = self.inside / ONE_HELD;
        if held == 0 {
            self.state.inline[0].replace(object);
            self.inside += ONE_HELD;
            return true;
        }
        let (free, pushed) = self.state.hold_nested(held, object);
        self.inside += usize::from(pushed) * ONE_HELD;
        free
    }

    /// Lets contracts be checked again, for the body.
    #[inline(always)]
    pub fn release(&mut self) {
        self.state.word.replace(self.inside);
    }

    /// Goes back to checking, after the body.
    #[inline(always)]
    pub fn acquire(&mut self) {
        self.state.word.replace(self.inside | BUSY);
    }

    #[inline(always)]
    pub fn is_traced(&self) -> bool {
        cfg!(feature = "trace") && self.inside & TRACED != 0
    }
}

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        self.state.word.replace(self.outside);
        if self.inside / ONE_HELD > INLINE {
            self.state.unspill(self.outside / ONE_HELD);
        }
    }
}

impl State {
    #[cold]
    fn first_word(&self) -> usize {
        // Opening the trace allocates, and the allocator may carry contracts.
        self.word.set(FRESH | BUSY);
        if trace::is_on() { TRACED } else { 0 }
    }

    /// Says whether `object` was free, and whether it was added to the `held` ones.
    fn hold_nested(&self, held: usize, object: Object) -> (bool, bool) {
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
