//! The interface of the trace in builds without the `trace` feature, where nothing is recorded.

use crate::call::Origin;
use crate::class::Subject;
use crate::kind::Kind;
use crate::probe::Seen;
use crate::table::Site;
#[cfg(feature = "std")]
use crate::violation::Violation;

pub(crate) fn is_on() -> bool {
    false
}

pub(crate) fn reach(_: Site, _: Kind) {}

#[cfg(feature = "std")]
pub(crate) fn violation(_: &Violation) {}

#[cfg(feature = "std")]
pub(crate) fn repair(_: &Violation, _: &dyn Subject) {}

pub(crate) fn push(_: OpenCall) {}

pub(crate) fn pop() -> Option<OpenCall> {
    None
}

pub(crate) struct OpenCall;

pub(crate) fn open(_: Origin, _: bool, _: bool, _: &dyn Subject, _: &[Seen<'_>]) {}

pub(crate) fn returned(_: &dyn Subject, _: Seen<'_>) {}

pub(crate) struct Index;

impl Index {
    pub const fn new() -> Self {
        Self
    }
}

/// There is no register of clauses to enter a table in.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($($table:tt)*) => {};
}
