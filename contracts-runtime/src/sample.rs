//! Decides when a sampled clause is checked.
//!
//! The draws are random, as a count would keep step with the program and always skip the same calls.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Where the next thread's draws start, or without threads the latest draw.
static SEED: AtomicU32 = AtomicU32::new(1);

#[cfg(feature = "std")]
std::thread_local! {
    /// The latest draw. Only zero leads to zero, which makes every clause due.
    static LATEST: core::cell::Cell<u32> = core::cell::Cell::new(draw_shared().reverse_bits());
}

/// Says yes about once in `period` times.
#[inline]
pub fn is_due(period: u32) -> bool {
    #[cfg(feature = "std")]
    let draw = LATEST.with(|latest| {
        latest.update(next);
        latest.get()
    });
    #[cfg(not(feature = "std"))]
    let draw = draw_shared();
    draw <= u32::MAX / period
}

/// Runs `code`, which does not panic, with every sampled clause due.
#[cfg(feature = "std")]
pub(crate) fn in_full<R>(code: impl FnOnce() -> R) -> R {
    let latest = LATEST.replace(0);
    let result = code();
    LATEST.set(latest);
    result
}

/// A race only repeats a draw.
fn draw_shared() -> u32 {
    let draw = next(SEED.load(Relaxed));
    SEED.store(draw, Relaxed);
    draw
}

/// Marsaglia's xorshift.
#[inline]
fn next(mut state: u32) -> u32 {
    state ^= state << 13;
    state ^= state >> 17;
    state ^ (state << 5)
}
