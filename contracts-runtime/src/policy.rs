//! What happens after a violation, and who hears of it.

use core::cell::Cell;
use std::io::Write;
use std::sync::{Arc, PoisonError, RwLock};

use once_cell::sync::Lazy;

use crate::violation::Violation;

/// What a violation does to the call that found it.
///
/// [`with_policy`] overrides [`set_policy`], which overrides the environment variable
/// `CONTRACTS_POLICY` (`panic`, `observe` or `repair`).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Panic, with the violation's message as a `String`.
    #[default]
    Panic,
    /// Report the violation and go on. A precondition of an `unsafe fn` still panics.
    Observe,
    /// Run the [`repair`](macro@crate::repair) hooks on a broken invariant. If one restores it, report
    /// the event and go on. Any other violation panics.
    Repair,
}

type Handler = Arc<dyn Fn(&Violation) + Send + Sync>;

static FROM_ENVIRONMENT: Lazy<Policy> = Lazy::new(Policy::from_environment);
static FOR_PROCESS: RwLock<Option<Policy>> = RwLock::new(None);
static HANDLER: RwLock<Option<Handler>> = RwLock::new(None);

std::thread_local! {
    static FOR_THREAD: Cell<Option<Policy>> = const { Cell::new(None) };
}

impl Policy {
    /// The policy in force on this thread.
    pub fn current() -> Self {
        FOR_THREAD
            .get()
            .or_else(|| *FOR_PROCESS.read().unwrap_or_else(PoisonError::into_inner))
            .unwrap_or_else(|| *FROM_ENVIRONMENT)
    }

    fn from_environment() -> Self {
        let name = std::env::var_os("CONTRACTS_POLICY").unwrap_or_default();
        match name.to_str() {
            Some("" | "panic") => Self::Panic,
            Some("observe") => Self::Observe,
            Some("repair") => Self::Repair,
            _ => {
                warn(format_args!(
                    "CONTRACTS_POLICY is {name:?}, not `panic`, `observe` or `repair`; using `panic`"
                ));
                Self::Panic
            }
        }
    }
}

/// Sets the policy of the whole process.
///
/// ```
/// use contracts_runtime::{Policy, check, set_policy};
///
/// set_policy(Policy::Observe);
/// check!(1 + 1 == 3); // Reported on standard error.
/// ```
pub fn set_policy(policy: Policy) {
    *FOR_PROCESS.write().unwrap_or_else(PoisonError::into_inner) = Some(policy);
}

/// Runs `body` under `policy`, on this thread only.
///
/// ```
/// use contracts_runtime::{Policy, with_policy};
///
/// assert_eq!(with_policy(Policy::Repair, Policy::current), Policy::Repair);
/// ```
pub fn with_policy<R>(policy: Policy, body: impl FnOnce() -> R) -> R {
    struct Restore(Option<Policy>);

    impl Drop for Restore {
        fn drop(&mut self) {
            FOR_THREAD.set(self.0);
        }
    }

    let _restore = Restore(FOR_THREAD.replace(Some(policy)));
    body()
}

/// Sends every violation in the process to `handler`, under any policy and before any panic.
///
/// It replaces the previous handler, and the report on standard error of violations that do not
/// panic. No contract is checked while it runs.
///
/// ```
/// use contracts_runtime::{Policy, check, set_handler, with_policy};
///
/// let (sender, receiver) = std::sync::mpsc::channel();
/// set_handler(move |violation| sender.send(violation.label()).unwrap());
/// with_policy(Policy::Observe, || check!(1 + 1 == 3, "arithmetic"));
/// assert_eq!(receiver.try_recv(), Ok(Some("arithmetic")));
/// ```
pub fn set_handler(handler: impl Fn(&Violation) + Send + Sync + 'static) {
    // Dropped after the lock is released, since its destructor may violate a contract.
    let _previous = HANDLER
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .replace(Arc::new(handler));
}

pub(crate) fn handler() -> Option<Handler> {
    HANDLER
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .clone()
}

/// Prints a warning. Unlike `eprintln!`, it does not panic if standard error is closed.
pub(crate) fn warn(message: impl core::fmt::Display) {
    let _ = std::io::stderr().write_all(std::format!("warning: {message}\n").as_bytes());
}
