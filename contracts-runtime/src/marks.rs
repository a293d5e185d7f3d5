//! What is known of a running call, as bits of one word, so that it takes one register.
//!
//! The usual call has none of them. The expansion tests them itself, because an unoptimized build would pay for an accessor.

/// A trace is being written.
pub const TRACED: usize = 1;
/// The call does not owe the invariant.
pub const EXEMPT: usize = 1 << 1;
/// Another call holds the object.
pub(crate) const NESTED: usize = 1 << 2;
/// The call is on the thread's stack of traced calls.
pub(crate) const RECORDED: usize = 1 << 3;
/// The guard may use this bit and those above it.
pub(crate) const FIRST_FREE: usize = 1 << 4;
