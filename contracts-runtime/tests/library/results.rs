//! Results whose spelling hides what they are, and exits inside the standard macros.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops::{Add, DerefMut};

use contracts_runtime::{ensure, invariant};

use crate::support::assert_violated;

#[derive(Debug, PartialEq, Eq)]
struct Digit(u8);

#[invariant(self.0 <= 9)]
impl Digit {}

#[invariant]
impl Add for Digit {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self(self.0 + other.0)
    }
}

#[invariant]
impl Ord for Digit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

#[invariant]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn an_associated_type_that_is_self_makes_a_constructor() {
    assert!(Digit(4) + Digit(5) > Digit(8));
    assert_violated("invariant", "Digit::add", || Digit(5) + Digit(5));
}

#[test]
fn an_opaque_guard_is_not_borrowed_twice() {
    struct Shared(RefCell<u8>);

    #[invariant(*self.0.borrow() <= 9)]
    impl Shared {
        pub fn edit(&self) -> impl DerefMut<Target = u8> {
            self.0.borrow_mut()
        }
    }

    let shared = Shared(RefCell::new(0));
    *shared.edit() = 10;
    assert_violated("invariant", "Shared::edit", || *shared.edit());
}

#[test]
fn a_question_mark_in_a_standard_macro_reaches_the_postcondition() {
    #[track_caller]
    #[ensure(ret.is_some())]
    fn pair(item: Option<u8>, limit: Option<u8>) -> Option<Vec<bool>> {
        Some(vec![matches!(item?, n if n > 1); limit?.into()])
    }
    assert_eq!(pair(Some(2), Some(2)), Some(vec![true; 2]));
    for (item, limit) in [(None, Some(1)), (Some(1), None)] {
        assert_violated("postcondition", "pair", || pair(item, limit));
    }
}

#[test]
fn a_returned_closure_takes_its_types_from_the_signature() {
    #[ensure(ret("", 0) == 0)]
    fn measure(extra: usize) -> impl Fn(&str, usize) -> usize {
        move |text, power| text.len() + power.pow(2) + extra
    }
    assert_eq!(measure(0)("ab", 3), 11);
    assert_violated("postcondition", "measure", || measure(1));
}

#[test]
fn a_constructor_may_return_an_alias() {
    type ParseResult<T> = Result<T, String>;
    struct SearchResult<T>(T);
    struct Even(u8);

    #[invariant(self.0.is_multiple_of(2))]
    impl Even {
        pub fn parse(text: &str) -> ParseResult<Self> {
            text.parse().map(Self).map_err(|_| text.into())
        }

        pub fn search(n: u8) -> SearchResult<Self> {
            SearchResult(Self(n))
        }
    }

    assert!(Even::parse("2").is_ok() && Even::parse("two").is_err());
    assert_violated("invariant", "Even::parse", || Even::parse("3"));
    assert_eq!(Even::search(3).0.0, 3);
}
