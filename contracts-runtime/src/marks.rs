//! What is known of a running call, as bits of one word, so that it takes one register.
//!
//! The usual call has none of them. The expansion tests them itself, because an unoptimized build would
//! pay for an accessor.

/// A set of the bits below.
pub type Marks = u32;

/// The call does not owe the invariant.
pub const EXEMPT: Marks = 1;
/// Another call holds the object.
pub(crate) const NESTED: Marks = 1 << 1;
/// The call is on the thread's stack of traced calls.
pub(crate) const RECORDED: Marks = 1 << 2;
/// The guard may use the bits from this one up to [`TRACED`].
pub(crate) const FIRST_FREE: Marks = 1 << 3;
/// A trace is being written. Until a call is [`VOID`], one comparison tests for it.
pub const TRACED: Marks = VOID >> 1;
/// A precondition has failed, which voids the postconditions. One comparison tests for the top bit.
pub const VOID: Marks = 1 << (Marks::BITS - 1);
