//! Loop invariants.

use std::cell::RefCell;

use contracts_runtime::{invariant, require};

use crate::support::{assert_violated, headline};

fn visit(log: &RefCell<Vec<usize>>, value: usize) -> bool {
    log.borrow_mut().push(value);
    true
}

#[test]
fn a_for_loop_is_checked_before_each_iteration_and_after_the_last() {
    #[require(true)]
    fn count(log: &RefCell<Vec<usize>>) {
        let mut done = 0;
        #[invariant(visit(log, done))]
        'outer: for _ in 0..3 {
            done += 1;
            for skip in [false, true] {
                if skip {
                    continue 'outer;
                }
            }
        }
    }
    let log = RefCell::default();
    count(&log);
    assert_eq!(log.take(), [0, 1, 2, 3]);
}

#[test]
fn a_while_loop_is_checked_before_its_condition_takes_an_item() {
    #[require(true)]
    fn reverse(mut from: Vec<u8>) -> Vec<u8> {
        let (total, mut to) = (from.len(), Vec::new());
        #[invariant(from.len() + to.len() == total, "nothing lost")]
        while let Some(item) = from.pop() {
            if item == 0 {
                break;
            }
            to.push(item);
        }
        to
    }
    assert_eq!(reverse(vec![1, 2]), [2, 1]);
    assert_eq!(
        headline(|| reverse(vec![0])),
        "invariant violated in `reverse`: nothing lost"
    );
}

#[test]
fn a_plain_loop_keeps_its_value_and_may_diverge() {
    #[require(true)]
    fn power(limit: u32) -> u32 {
        let mut n = 1_u32;
        let first = #[invariant(n < 100)]
        loop {
            n *= 2;
            if n >= limit {
                break n;
            }
        };
        #[invariant(n.is_power_of_two())]
        loop {
            if n > first {
                return n;
            }
            n *= 2;
        }
    }
    assert_eq!(power(5), 16);
    assert_violated("invariant", "power", || power(100));
}
