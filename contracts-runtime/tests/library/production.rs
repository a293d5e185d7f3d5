//! Preconditions as errors, and violations as events.

use std::io::Read;
use std::sync::Arc;

use contracts_runtime::{Policy, Violation, check, contract_trait, ensure, invariant, require};

use crate::support::{assert_violated, finish, message, reported};

#[derive(Debug, PartialEq)]
enum Refusal {
    Empty,
    Short(usize),
}

struct Queue(Vec<u8>);

#[invariant(self.0.len() < 9)]
impl Queue {
    #[require(!self.0.is_empty(), or_err = Refusal::Empty)]
    #[require(self.0[0] != 0, "no padding")]
    #[require(count <= self.0.len(), or_err = Refusal::Short(count - self.0.len()))]
    #[ensure(self.0.len() == old(self.0.len() - count))]
    pub fn take(&mut self, count: usize) -> Result<Vec<u8>, Refusal> {
        Ok(self.0.drain(..count).collect())
    }
}

#[test]
fn an_error_comes_after_the_invariant_and_before_all_else_and_is_not_reported() {
    let reports = reported(Policy::Observe, || {
        assert_eq!(Queue(vec![]).take(0), Err(Refusal::Empty));
        assert_eq!(Queue(vec![0]).take(3), Err(Refusal::Short(2)));
        assert_eq!(Queue(vec![1, 2]).take(1), Ok(vec![1]));
        // Inside a clause too, where other contracts are skipped.
        check!(Queue(vec![]).take(0).is_err());
    });
    assert!(reports.is_empty(), "{reports:?}");
    assert_violated("invariant", "Queue::take", || Queue(vec![1; 9]).take(10));
}

#[test]
fn with_no_value_the_error_is_the_violation() {
    #[require(parts > 0, "some parts", or_err)]
    async fn share(parts: u8) -> Result<u8, Violation> {
        Ok(std::future::ready(100 / parts).await)
    }
    let message = finish(share(0)).unwrap_err().to_string();
    assert!(message.starts_with("precondition violated in `share`: some parts"));
    assert!(message.contains("values: parts = 0"), "{message}");
    assert_eq!(finish(share(4)).unwrap(), 25);
}

#[test]
fn const_functions_and_traits_return_errors_too() {
    #[require(n.is_multiple_of(2), or_err = "odd")]
    const fn half(n: u8) -> Result<u8, &'static str> {
        Ok(n / 2)
    }
    #[contract_trait]
    trait Sink {
        #[require(!bytes.is_empty(), or_err = Refusal::Empty)]
        fn put(&self, bytes: &[u8]) -> Result<u8, Refusal>;
    }
    #[contract_trait]
    impl Sink for () {
        fn put(&self, bytes: &[u8]) -> Result<u8, Refusal> {
            Ok(bytes[0])
        }
    }
    assert_eq!(const { half(3) }, Err("odd"));
    assert_eq!(().put(&[]), Err(Refusal::Empty));
}

#[test]
fn a_subscriber_gets_each_violation_as_an_event() {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let subscriber = tracing_subscriber::fmt()
        .with_writer(Arc::new(writer))
        .finish();
    tracing::subscriber::with_default(subscriber, || {
        reported(Policy::Observe, || check!(1 + 1 == 3, "arithmetic"));
        message(|| Queue(vec![0]).take(1));
    });
    let mut log = String::new();
    reader.read_to_string(&mut log).unwrap();
    for part in [
        "WARN contracts: check violated",
        "label=\"arithmetic\"",
        "ERROR contracts:",
        "function=\"Queue::take\"",
    ] {
        assert!(log.contains(part), "no {part} in {log}");
    }
}
