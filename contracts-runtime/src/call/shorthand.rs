//! The steps of a call, for an object that is a plain reference.
//!
//! To spell out an `Access` at each step would make a method a tenth slower to compile.

#![expect(missing_docs, reason = "each is the step that it is named after")]

use super::Call;
use crate::class::Access::{Exclusive, Shared};
use crate::probe::Seen;

impl<T: ?Sized> Call<T> {
    #[inline(always)]
    #[track_caller]
    pub fn enter_mut(&mut self, object: &mut T) -> bool {
        self.enter(Exclusive(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn enter_ref(&mut self, object: &T) -> bool {
        self.enter(Shared(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn record_entry_ref<const N: usize>(&mut self, object: &T, arguments: [Seen<'_>; N]) {
        self.record_entry(Shared(object), arguments);
    }

    #[inline(always)]
    #[track_caller]
    pub fn begin_ref(&mut self, held: bool, object: &T) {
        self.begin(held, Shared(object));
    }

    #[inline(always)]
    #[track_caller]
    pub fn finish_mut(&mut self, object: &mut T) -> bool {
        self.finish(Exclusive(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn finish_ref(&mut self, object: &T) -> bool {
        self.finish(Shared(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn end_mut(&mut self, object: &mut T) -> bool {
        self.end(Exclusive(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn end_ref(&mut self, object: &T) -> bool {
        self.end(Shared(object))
    }

    #[inline(always)]
    #[track_caller]
    pub fn record_exit_ref(&mut self, object: &T, result: Seen<'_>) {
        self.record_exit(Shared(object), result);
    }

    #[inline(always)]
    #[track_caller]
    pub fn conclude_ref(&mut self, held: bool, object: &T) {
        self.conclude(held, Shared(object));
    }
}
