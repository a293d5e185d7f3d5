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
    /// `None` until it is entered.
    state: Option<&'static State>,
    outside: usize,
    inside: usize,
}

impl Scope {
    pub const IDLE: Self = Self {
        state: None,
        outside: 0,
        inside: 0,
    };

    /// Begins checking, unless the thread is checking already, and sets `traced` if there is a trace.
    #[inline(always)]
    pub fn enter(&mut self, traced: &mut bool) -> bool {
        // Looking the state up once per call matters in unoptimized builds.
        // SAFETY: The state is never dropped or moved while its thread runs, and the reference cannot
        // leave the thread, because `State` is not `Sync`.
        let state = unsafe { &*STATE.with(|state| &raw const *state) };
        let mut word = state.word.get();
        if word & (BUSY | FRESH | TRACED) != 0 {
            if word & BUSY != 0 {
                return false;
            }
            if word & FRESH != 0 {
                word = state.first_word();
            }
            *traced = cfg!(feature = "trace") && word & TRACED != 0;
        }
        state.word.replace(word | BUSY);
        self.state = Some(state);
        self.outside = word;
        self.inside = word;
        true
    }

    #[inline(always)]
    pub fn is_entered(&self) -> bool {
        self.state.is_some()
    }

    /// Marks `object` as in use until the scope ends, and says whether it was free before.
    #[inline(always)]
    pub fn hold(&mut self, object: &Object) -> bool {
        let Some(state) = self.state else {
            return false;
        };
        if self.inside < ONE_HELD {
            state.inline[0].replace(*object);
            self.inside |= ONE_HELD;
            return true;
        }
        let (free, pushed) = state.hold_nested(self.inside / ONE_HELD, *object);
        self.inside += usize::from(pushed) * ONE_HELD;
        free
    }

    /// Lets contracts be checked again, for the body.
    #[inline(always)]
    pub fn release(&mut self) {
        if let Some(state) = self.state {
            state.word.replace(self.inside);
        }
    }

    /// Goes back to checking after the body, if the scope was entered.
    #[inline(always)]
    pub fn acquire(&mut self) -> bool {
        let Some(state) = self.state else {
            return false;
        };
        state.word.replace(self.inside | BUSY);
        true
    }
}

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(state) = self.state {
            state.word.replace(self.outside);
            if self.inside >= const { (INLINE + 1) * ONE_HELD } {
                state.unspill(self.outside / ONE_HELD);
            }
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
    #[inline(never)]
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
