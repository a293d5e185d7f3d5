//! Ctrl-C, and the other signals that ask a program to end.
//!
//! Children are in groups of their own, so the terminal's signal does not reach them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use repair_model::error::{Error, Result};

static SIGNALS: AtomicUsize = AtomicUsize::new(0);
static HEEDED: AtomicUsize = AtomicUsize::new(0);
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

/// From now on, a signal ends every child, and no new one starts until it is heeded.
pub fn catch() -> Result<()> {
    match ctrlc::set_handler(|| _ = SIGNALS.fetch_add(1, Ordering::Relaxed)) {
        Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        Err(error) => Err(Error::Failed(format!("cannot catch Ctrl-C: {error}"))),
    }
}

/// Fails if a signal has come that is not heeded, or the run is cancelled.
pub fn check() -> Result<()> {
    if is_cancelled() || SIGNALS.load(Ordering::Relaxed) > HEEDED.load(Ordering::Relaxed) {
        Err(Error::Interrupted)
    } else {
        Ok(())
    }
}

/// Lets children run again after the first signal, to wind up. A second signal is final.
pub fn heed() {
    HEEDED.store(SIGNALS.load(Ordering::Relaxed).min(1), Ordering::Relaxed);
}

/// Ends the current run as two signals would, or lets the next one start. The program goes on.
pub fn set_cancelled(is_cancelled: bool) {
    IS_CANCELLED.store(is_cancelled, Ordering::Relaxed);
}

/// Whether nobody wants the result of the current run any more.
pub fn is_cancelled() -> bool {
    IS_CANCELLED.load(Ordering::Relaxed)
}

/// Whether any signal has come.
pub fn has_come() -> bool {
    SIGNALS.load(Ordering::Relaxed) > 0
}

/// `result`, with `None` for work that a signal cut short.
pub fn survive<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}
