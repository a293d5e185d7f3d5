//! What is known of a running call, as bits of one word, so that it takes one register.
//! The usual call has none of them, and each of its steps tests only for that.

/// A set of the bits below.
pub type Marks = u32;

/// The call does not owe the invariant.
pub const EXEMPT: Marks = 1;
/// Another call holds the object.
pub const NESTED: Marks = 1 << 1;
/// The call is on the thread's stack of traced calls.
pub const RECORDED: Marks = 1 << 2;
/// The call checks nothing: the build has no use for it, or a clause has made it.
pub const IDLE: Marks = 1 << 3;
/// The guard may use the bits from this one up to [`TRACED`].
pub const FIRST_FREE: Marks = 1 << 4;
/// A trace is being written.
pub const TRACED: Marks = VOID >> 1;
/// A precondition has failed, which voids the postconditions.
pub const VOID: Marks = 1 << (Marks::BITS - 1);
