//! `const fn`.

use contracts_runtime::{check, ensure, invariant, require};

use crate::support::message;

struct Percent(u8);

#[invariant(self.0 <= 100)]
impl Percent {
    #[require(value <= 100, "at most {all}")]
    #[ensure(ret.0 == value)]
    pub const fn new(value: u8) -> Self {
        Self(value)
    }
}

#[ensure(ret <= old(n), "no larger")]
const fn digits(mut n: u32) -> u32 {
    if n == 0 {
        return 1;
    }
    let mut count = 0;
    #[invariant(count < 4)]
    while n > 0 {
        check!(n != 13);
        n /= 10;
        count += 1;
    }
    count
}

#[test]
fn it_still_runs_at_compile_time() {
    #[ensure(ret.is_some())]
    const fn wrap<T>(value: T) -> Option<T> {
        Some(value)
    }
    assert_eq!(const { wrap(String::new()) }.as_deref(), Some(""));
    assert_eq!(const { Percent::new(7).0 }, 7);
    assert_eq!(const { digits(120) }, 3);
}

#[test]
fn it_panics_with_a_fixed_message() {
    assert_eq!(
        message(|| Percent::new(101)),
        "precondition violated in `Percent::new`: at most {all}\n   clause: value <= 100"
    );
    assert!(message(|| digits(0)).starts_with("postcondition violated in `digits`: no larger"));
    assert!(message(|| digits(13)).starts_with("check violated in `digits`"));
    assert!(message(|| digits(5000)).starts_with("invariant violated in `digits`"));
}
