//! Keeps the latest statements of a run in their order, with the values that they read.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::{self, Debug, Write as _};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{samples, sites};

/// A value that takes more bytes to write is left out.
const LONGEST_VALUE: usize = 72;

struct Visit {
    /// `site` or `mark`.
    word: &'static str,
    number: usize,
    step: u64,
    depth: usize,
    is_entry: bool,
    values: String,
}

struct Trail {
    visits: VecDeque<Visit>,
    /// Whether visits were dropped since it was last written out.
    has_gap: bool,
}

static TRAIL: Mutex<Trail> = Mutex::new(Trail {
    visits: VecDeque::new(),
    has_gap: false,
});

thread_local! {
    /// Set from the start of a call to its first visit.
    pub(super) static ENTERED: Cell<bool> = const { Cell::new(false) };
    static TEST_FRAMES: Cell<usize> = const { Cell::new(0) };
}

/// Stands for a running function of a test. It counts for the trail, and is on no stack.
pub struct TestFrame(());

/// Opens one.
pub fn enter_test() -> TestFrame {
    TEST_FRAMES.set(TEST_FRAMES.get() + 1);
    ENTERED.set(true);
    TestFrame(())
}

impl Drop for TestFrame {
    fn drop(&mut self) {
        // An `async` one may end on another thread than it began on.
        TEST_FRAMES.set(TEST_FRAMES.get().saturating_sub(1));
    }
}

/// Notes that a test has come to its statement `number`.
pub fn mark(number: usize) {
    if !sites::PROBING.get() {
        add("mark", number, sites::steps());
    }
}

/// Adds a visit. What runs to word a panic or to unwind from it is no cause of it, and is left out.
pub(super) fn add(word: &'static str, number: usize, step: u64) {
    let (is_entry, kept) = (ENTERED.replace(false), sites::kept_visits());
    if kept == 0 || std::thread::panicking() {
        return;
    }
    let mut trail = trail();
    if trail.visits.len() == kept {
        trail.visits.pop_front();
        trail.has_gap = true;
    }
    trail.visits.push_back(Visit {
        word,
        number,
        step,
        depth: sites::depth() + TEST_FRAMES.get(),
        is_entry,
        values: String::new(),
    });
}

/// Adds to the visit that is being sampled the `value` that it reads at `position`.
pub fn show(position: usize, value: Option<&dyn Debug>) {
    let (Some(value), Some(step)) = (value, samples::open_visit()) else {
        return;
    };
    let mut text = ShortLine(String::new());
    let write = AssertUnwindSafe(|| write!(text, "{value:?}"));
    if !std::thread::panicking() && matches!(panic::catch_unwind(write), Ok(Ok(()))) {
        let mut trail = trail();
        if let Some(visit) = trail.visits.iter_mut().rfind(|it| it.step == step) {
            let _ = write!(visit.values, "\t{position}={}", text.0);
        }
    }
}

/// Moves the visits since the last call to `text`.
pub(super) fn write_out(text: &mut String) {
    let mut trail = trail();
    if std::mem::take(&mut trail.has_gap) {
        text.push_str("gap 0 0\n");
    }
    for it in trail.visits.drain(..) {
        let (word, number, step, depth) = (it.word, it.number, it.step, it.depth);
        let (entry, values) = (u8::from(it.is_entry), it.values);
        let _ = writeln!(text, "{word} {number} {step} {depth} {entry}{values}");
    }
}

/// Refuses what is too long, which also ends the writing of a large or cyclic value.
struct ShortLine(String);

impl fmt::Write for ShortLine {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_VALUE || text.contains(char::is_control) {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

fn trail() -> MutexGuard<'static, Trail> {
    TRAIL.lock().unwrap_or_else(PoisonError::into_inner)
}
