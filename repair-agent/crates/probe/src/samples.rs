//! Takes the values at one visit of a site.
//!
//! The open sample is the thread's, so that woven code holds nothing that it would have to drop.

use std::cell::Cell;
use std::fmt::Write as _;
use std::panic;

use crate::sites::{self, PROBING};

/// Stands for a term of a reader that has no place at this site.
pub const UNWANTED: u8 = u8::MAX;

/// Why values are taken.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// One of a site's samples, at this step.
    Visit(u64),
    /// The state in which a test calls into the code.
    Entry,
    /// A visit of a watched site.
    State,
}

/// Calls the observer at a position on a variable.
type Reader<T> = fn(&T, usize) -> i128;

thread_local! {
    static OPEN: Cell<(usize, Purpose)> = const { Cell::new((0, Purpose::Entry)) };
    static VALUES: Cell<String> = const { Cell::new(String::new()) };
}

/// Opens a sample, unless the thread's last destructors are running.
pub(super) fn begin(site: usize, purpose: Purpose) -> bool {
    let is_possible = VALUES.try_with(|_| ()).is_ok();
    OPEN.set((site, purpose));
    PROBING.set(is_possible);
    is_possible
}

/// The step of the visit that the open sample is of.
pub(super) fn open_visit() -> Option<u64> {
    match OPEN.get() {
        (_, Purpose::Visit(step)) => Some(step),
        _ => None,
    }
}

/// Gives a closure the type of a variable's reader.
pub fn reader<T>(_: &T, read: Reader<T>) -> Reader<T> {
    read
}

/// Adds what `read` gives for `variable` at each position, as the term that `terms` has there.
/// One that panics in this state is left out.
pub fn ask<T>(terms: &[u8], variable: &T, read: Reader<T>) {
    // SAFETY: a reference to a sized type is passed as a thin pointer is, and `read` gets only `variable`.
    let read = unsafe { std::mem::transmute::<Reader<T>, fn(*const (), usize) -> i128>(read) };
    ask_untyped(terms, variable as *const T as *const (), read);
}

/// Compiled once, and not for each of the user's types.
fn ask_untyped(terms: &[u8], variable: *const (), read: fn(*const (), usize) -> i128) {
    let mut text = VALUES.take();
    for (position, &term) in terms.iter().enumerate() {
        if term != UNWANTED && !std::thread::panicking() {
            if let Ok(value) = panic::catch_unwind(|| read(variable, position)) {
                let _ = write!(text, " {term}={value}");
            }
        }
    }
    VALUES.set(text);
}

/// Adds the `values` of `terms`, and closes the sample.
pub fn sample(terms: &[u8], values: &[i128]) {
    let mut text = VALUES.take();
    for (term, value) in terms.iter().zip(values) {
        let _ = write!(text, " {term}={value}");
    }
    let (site, purpose) = OPEN.get();
    sites::record_sample(site, purpose, &text);
    text.clear();
    VALUES.set(text);
    PROBING.set(false);
}
