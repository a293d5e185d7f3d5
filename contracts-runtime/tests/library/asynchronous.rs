//! Async functions.

use std::cell::Cell;
use std::pin::pin;

use contracts_runtime::{ensure, invariant, require};

use crate::support::{assert_violated, finish, headline, pause, poll};

/// `Send`, but not `Sync`.
struct Pair(Cell<u8>, u8);

#[invariant(self.0.get() == self.1, "equal")]
impl Pair {
    pub async fn new(left: u8, right: u8) -> Option<Self> {
        pause().await;
        Some(Self(Cell::new(left), right))
    }

    pub fn left(&self) -> u8 {
        self.0.get()
    }

    #[require(step > 0)]
    #[ensure(self.1 == old(self.1) + step)]
    pub async fn advance(&mut self, step: u8) {
        self.0.set(self.1 + step);
        pause().await;
        self.1 = self.left().min(9);
    }

    pub async fn flicker(&self) {
        self.0.set(self.1 + 1);
        pause().await;
        self.0.set(self.1);
    }
}

#[test]
fn a_call_may_move_to_another_thread_between_polls() {
    let mut pair = finish(Pair::new(1, 1)).unwrap();
    {
        let mut call = pin!(pair.advance(2));
        assert!(poll(call.as_mut()).is_pending());
        std::thread::scope(|scope| scope.spawn(|| finish(call)).join().unwrap());
    }
    assert_eq!(pair.left(), 3);
}

#[test]
fn checks_run_at_the_first_and_the_last_poll() {
    let pair = || Pair(Cell::new(0), 0);
    assert_violated("precondition", "Pair::advance", || {
        finish(pair().advance(0));
    });
    assert_eq!(
        headline(|| finish(pair().advance(20))),
        "invariant violated in `Pair::advance`: equal"
    );
    assert_eq!(
        headline(|| finish(Pair::new(1, 2))),
        "invariant violated in `Pair::new`: equal"
    );
}

#[test]
fn a_suspended_call_does_not_hold_its_object() {
    let pair = Pair(Cell::new(0), 0);
    let mut call = pin!(pair.flicker());
    assert!(poll(call.as_mut()).is_pending());
    assert_eq!(
        headline(|| pair.left()),
        "invariant violated in `Pair::left`: equal"
    );
}

#[test]
fn early_exits_coerce_and_are_checked() {
    #[ensure(ret.is_ok())]
    async fn read(text: &str) -> Result<Box<dyn ToString>, Box<dyn std::error::Error>> {
        if text.is_empty() {
            return Ok(Box::new("nothing"));
        }
        pause().await;
        Ok(Box::new(text.parse::<u8>()?))
    }
    assert_eq!(finish(read("")).unwrap().to_string(), "nothing");
    assert_violated("postcondition", "read", || finish(read("x")));
}
