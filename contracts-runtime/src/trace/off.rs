//! The interface of the trace in builds without the `trace` feature, where nothing is recorded.

use crate::call::Origin;
use crate::class::Subject;
use crate::kind::Kind;
use crate::probe::Seen;
use crate::site::Site;
#[cfg(feature = "std")]
use crate::violation::Violation;

pub(crate) fn is_on() -> bool {
    false
}

pub(crate) fn reach(_: &Site, _: Kind) {}

#[cfg(feature = "std")]
pub(crate) fn violation(_: &Violation) {}

#[cfg(feature = "std")]
pub(crate) fn repair(_: &Violation, _: &dyn Subject) {}

pub(crate) fn push(_: OpenCall) {}

pub(crate) fn pop() -> Option<OpenCall> {
    None
}

pub(crate) struct OpenCall;

impl OpenCall {
    pub fn new(_: Origin, _: bool, _: bool, _: &dyn Subject, _: &[(&str, Seen<'_>)]) -> Self {
        Self
    }

    pub fn returned(&mut self, _: &dyn Subject, _: Seen<'_>) {}
}

/// There is no register of clauses to enter a site in.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($($site:tt)*) => {};
}
