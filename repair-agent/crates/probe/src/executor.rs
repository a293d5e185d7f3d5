//! Runs calls over a pool of objects, and catches what goes wrong.

use std::any::TypeId;
use std::cell::Cell;
use std::fs::File;
use std::future::Future;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use crate::arguments::Arguments;
use crate::excuse::{self, Excuse, Facts};
use crate::random::Random;
use crate::sites;
use crate::wire::{CallOutcome, Crash, Step, Token, LAW};

/// The steps that a call may take before it counts as endless.
pub const FUEL: u64 = 100_000;

/// A future that only yields is done long before this.
const MOST_POLLS: usize = 1_000;

/// How many calls were begun. A watchdog ends the process if this stands still.
pub static CALLS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static LATEST_PANIC: Cell<Option<Crash>> = const { Cell::new(None) };
}

/// One function of the API, as a driver calls it.
pub struct Operation {
    /// The function's own name.
    pub name: &'static str,
    /// The type of its first argument, if that is an object.
    pub subject: Option<TypeId>,
    /// Whether it takes only `&self`.
    pub is_observer: bool,
    /// Whether it asserts a law.
    pub is_law: bool,
    /// The conditions in its `Panics` section.
    pub excuses: &'static [Excuse],
    /// Reads the arguments and makes the call; `None` if an object is lacking.
    pub call: fn(&mut Arguments) -> Option<()>,
}

/// The operations and the pool.
pub struct Executor<'a> {
    pub operations: &'a [Operation],
    pub arguments: Arguments,
    pub fuel: u64,
}

impl<'a> Executor<'a> {
    /// With `shows`, outcomes hold the results.
    pub fn new(
        operations: &'a [Operation],
        random: Random,
        journal: Option<File>,
        shows: bool,
    ) -> Self {
        panic::set_hook(Box::new(|info| {
            let payload = info.payload();
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or(payload.downcast_ref::<&str>().copied());
            let crash = Crash {
                message: message.unwrap_or("a panic with no message").to_owned(),
                file: info.location().map_or("", panic::Location::file).to_owned(),
                line: info.location().map_or(0, panic::Location::line) as usize,
                site: sites::current(),
                ..Crash::default()
            };
            LATEST_PANIC.set(Some(crash));
        }));
        let arguments = Arguments {
            random,
            shown: shows.then(String::new),
            journal: journal.map(|file| (file, 0)),
            is_journalled: true,
            ..Arguments::default()
        };
        Self {
            operations,
            arguments,
            fuel: FUEL,
        }
    }

    /// Empties the pool for a new sequence.
    pub fn reset(&mut self) {
        for object in self.arguments.pool.take() {
            sites::allow_steps(self.fuel);
            // An object that a panic has left broken may not even drop.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(object)));
        }
        crate::calls::new_sequence();
        self.arguments.random.seen_numbers.clear();
        self.arguments.random.seen_texts.clear();
        if let Some((_, length)) = &mut self.arguments.journal {
            *length = 0;
        }
    }

    /// Makes one call, and gives the step with the arguments that it really had.
    pub fn call(&mut self, id: usize, operation: usize, given: &[Token]) -> (Step, CallOutcome) {
        let (arguments, called) = (&mut self.arguments, &self.operations[operation]);
        arguments.given.clear();
        arguments.given.extend(given.iter().cloned());
        (arguments.step.id, arguments.step.operation, arguments.truth) = (id, operation, None);
        (arguments.facts, arguments.was_made) = (Facts::default(), false);
        arguments.shown.iter_mut().for_each(String::clear);
        CALLS.fetch_add(1, Relaxed);
        sites::allow_steps(self.fuel);
        let outcome = match panic::catch_unwind(AssertUnwindSafe(|| (called.call)(arguments))) {
            Ok(Some(())) => CallOutcome::Returned(arguments.shown.clone().unwrap_or_default()),
            Ok(None) => CallOutcome::Invalid,
            Err(_) => match LATEST_PANIC.take().unwrap_or_default() {
                crash if crash.site.is_none() && is_refusal(&crash.message, called.name) => {
                    CallOutcome::Invalid
                }
                crash if crash.is_violation() => CallOutcome::Failed(crash),
                // A law has no frame, so this is one of its own assertions.
                mut crash if called.is_law && called.excuses.is_empty() && crash.site.is_none() => {
                    crash.message = format!("{LAW}{}`\n{}", called.name, crash.message);
                    CallOutcome::Failed(crash)
                }
                mut crash => {
                    crash.doc_status =
                        excuse::doc_status(called.excuses, &arguments.facts, &crash.message);
                    CallOutcome::Failed(crash)
                }
            },
        };
        let step = Step {
            id,
            operation,
            tokens: std::mem::take(&mut arguments.step.tokens),
        };
        (step, outcome)
    }

    /// Runs `steps` on an empty pool, up to the first that fails.
    pub fn replay(&mut self, steps: &[Step]) -> Vec<(Step, CallOutcome)> {
        self.reset();
        self.arguments.draws = false;
        let mut ran: Vec<(Step, CallOutcome)> = Vec::new();
        for step in steps {
            if !matches!(ran.last(), Some((_, CallOutcome::Failed(_)))) {
                ran.push(self.call(step.id, step.operation, &step.tokens));
            }
        }
        ran
    }

    /// The live objects, oldest first.
    pub fn objects(&self) -> Vec<(usize, TypeId)> {
        let pool = self.arguments.pool.borrow();
        let mut objects: Vec<_> = pool
            .iter()
            .map(|(id, it)| (*id, (**it).type_id()))
            .collect();
        objects.sort_by_key(|&(id, _)| id);
        objects
    }
}

/// What `future` gives, unless it waits for something that a driver will never do.
pub fn block_on<F: Future>(future: F) -> Option<F::Output> {
    struct Idle;
    impl Wake for Idle {
        fn wake(self: Arc<Self>) {}
    }
    let (waker, mut future) = (Waker::from(Arc::new(Idle)), pin!(future));
    (0..MOST_POLLS).find_map(
        |_| match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => Some(output),
            Poll::Pending => None,
        },
    )
}

/// Whether `message` is that of a precondition of the function called `name`.
///
/// The name counts as well as the depth, since a wrapper with no contract may have no frame either.
fn is_refusal(message: &str, name: &str) -> bool {
    let function = message
        .strip_prefix("precondition violated in `")
        .and_then(|rest| rest.split('`').next());
    function.is_some_and(|function| function.rsplit("::").next() == Some(name))
}
