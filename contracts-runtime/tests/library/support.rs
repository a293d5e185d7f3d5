//! Ways to provoke and inspect violations.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Once;
use std::task::{Context, Poll, Waker};

use contracts_runtime::{Policy, Violation, set_handler, with_policy};

/// The message with which `code` panics.
#[track_caller]
pub fn message<R>(code: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(code)) else {
        panic!("nothing was violated")
    };
    *payload.downcast().expect("the payload is a `String`")
}

/// The first line of that message.
#[track_caller]
pub fn headline<R>(code: impl FnOnce() -> R) -> String {
    message(code).lines().next().unwrap().into()
}

/// Asserts that `code` panics at a clause of `function` that is of this `kind` and has no label.
#[track_caller]
pub fn assert_violated<R>(kind: &str, function: &str, code: impl FnOnce() -> R) {
    assert_eq!(headline(code), format!("{kind} violated in `{function}`"));
}

/// The violations that `code` reports under `policy`.
pub fn reported<R>(policy: Policy, code: impl FnOnce() -> R) -> Vec<Violation> {
    thread_local!(static SEEN: RefCell<Vec<Violation>> = const { RefCell::new(Vec::new()) });
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        set_handler(|violation| SEEN.with_borrow_mut(|seen| seen.push(violation.clone())));
    });
    SEEN.take();
    with_policy(policy, code);
    SEEN.take()
}

pub fn poll<F: Future>(future: std::pin::Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub fn finish<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return output;
        }
    }
}

/// Is pending once.
pub async fn pause() {
    let mut paused = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut paused, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}
