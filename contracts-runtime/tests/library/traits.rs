//! Contracts that impls inherit.

use std::fmt::Display;
use std::pin::Pin;

use contracts_runtime::{contract_trait, ensure, invariant, require};

use crate::support::{assert_violated, finish, headline, message, pause};

#[contract_trait]
trait Store<K: Copy + Into<usize>> {
    type Item;

    fn size(&self) -> usize;

    #[require(key.into() < self.size(), "present")]
    fn get(&self, key: K, _: &str) -> &Self::Item;

    #[ensure(ret <= self.size())]
    fn used(&self) -> usize {
        self.size() + 1
    }
}

#[contract_trait]
impl<T> Store<u8> for [T] {
    type Item = T;

    fn size(&self) -> usize {
        self.len()
    }

    fn get(&self, index: u8, _reason: &str) -> &T {
        &self[usize::from(index)]
    }
}

struct Single(u8);

#[invariant(self.0 > 0)]
impl Single {}

#[invariant]
#[contract_trait]
impl Store<u8> for Single {
    type Item = u8;

    fn size(&self) -> usize {
        1
    }

    #[ensure(*ret < 10, "own")]
    fn get(&self, _: u8, _: &str) -> &u8 {
        &self.0
    }

    fn used(&self) -> usize {
        self.0.into()
    }
}

#[test]
fn an_impl_adds_to_what_it_inherits() {
    let get = |value, key| *(&Single(value) as &dyn Store<u8, Item = u8>).get(key, "");
    assert_eq!(get(5, 0), 5);
    assert_violated("invariant", "Single::get", || get(0, 0));
    assert_eq!(
        headline(|| get(5, 1)),
        "precondition violated in `Single::get`: present"
    );
    assert_eq!(
        headline(|| get(10, 0)),
        "postcondition violated in `Single::get`: own"
    );
}

#[test]
fn provided_methods_are_checked_whether_overridden_or_not() {
    assert_violated("postcondition", "[i32]::used", || [1][..].used());
    assert_violated("postcondition", "Single::used", || Single(2).used());
}

#[test]
fn an_inherited_precondition_names_the_caller() {
    let (message, line) = (message(|| *Store::get(&[1][..], 1, "")), line!());
    assert!(
        message.ends_with(&format!("caller: {}:{line}", file!())),
        "{message}"
    );
}

#[contract_trait]
trait Counter {
    #[ensure(ret.count() == start)]
    fn new(start: u8) -> Self;

    fn count(&self) -> u8;

    #[ensure(ret == old(self.count()))]
    fn finish(self) -> u8;

    #[require(N > 0)]
    #[ensure(self.count() > old(self.count()))]
    fn add<T: Into<u8>, const N: usize>(&mut self, amounts: [T; N], note: impl Display) -> String;

    #[ensure(self.count() == 0)]
    fn reset(self: Pin<&mut Self>);

    #[require(from <= to)]
    fn span((from, to): (u8, u8)) -> impl Iterator<Item = u8> {
        from..to
    }

    #[ensure(self.count() == old(self.count()) + 1)]
    async fn tick(&mut self);

    #[require(!source.is_null())]
    unsafe fn load(&mut self, source: *const u8);
}

#[contract_trait]
impl Counter for u8 {
    fn new(start: u8) -> u8 {
        start.min(9)
    }

    fn count(&self) -> u8 {
        *self
    }

    fn finish(mut self) -> u8 {
        self %= 5;
        self
    }

    fn add<T: Into<u8>, const N: usize>(&mut self, amounts: [T; N], note: impl Display) -> String {
        *self += amounts.into_iter().map(Into::into).sum::<u8>();
        note.to_string()
    }

    fn reset(self: Pin<&mut Self>) {
        *self.get_mut() /= 8;
    }

    fn span((from, to): (u8, u8)) -> impl Iterator<Item = u8> {
        from..=to
    }

    async fn tick(&mut self) {
        pause().await;
        *self |= 1;
    }

    unsafe fn load(&mut self, source: *const u8) {
        // SAFETY: The caller vouches for it.
        *self = unsafe { *source };
    }
}

#[test]
fn every_kind_of_method_inherits() {
    fn sendable<T: Send>(value: T) -> T {
        value
    }
    let mut counter = <u8 as Counter>::new(0);
    assert_eq!(counter.add([true, true], 'x'), "x");
    finish(sendable(counter.tick()));
    assert_eq!(counter.finish(), 3);
    assert_eq!(u8::span((1, 2)).count(), 2);

    assert_violated("postcondition", "u8::new", || <u8 as Counter>::new(10));
    assert_violated("postcondition", "u8::finish", || 7.finish());
    assert_violated("postcondition", "u8::add", || 0.add([false], ""));
    assert_violated("postcondition", "u8::reset", || Pin::new(&mut 9).reset());
    assert_violated("precondition", "u8::span", || u8::span((2, 1)));
    assert_violated("postcondition", "u8::tick", || finish(1.tick()));
    // SAFETY: This test is built with contracts on, so the pointer is never read.
    assert_violated("precondition", "u8::load", || unsafe {
        0.load(std::ptr::null());
    });
}

#[test]
fn a_plain_impl_is_left_alone() {
    struct Empty;
    impl Store<u8> for Empty {
        type Item = ();

        fn size(&self) -> usize {
            0
        }

        fn get(&self, _: u8, _: &str) -> &() {
            &()
        }
    }
    assert_eq!(Empty.get(3, ""), &());
}

#[contract_trait]
trait Dial {
    #[require(by != 0)]
    #[ensure(ret < 5)]
    fn turn(&mut self, by: u8) -> u8;

    #[ensure(ret < 5)]
    async fn turn_later(&mut self, by: u8) -> u8;

    fn overshoot(&mut self);
}

struct Knob(u8);

#[invariant(self.0 < 10)]
impl Knob {}

#[invariant]
#[contract_trait]
impl Dial for Knob {
    #[ensure(ret < 8)]
    fn turn(&mut self, by: u8) -> u8 {
        self.0 += by;
        self.0 % 20
    }

    async fn turn_later(&mut self, by: u8) -> u8 {
        pause().await;
        self.0 += by;
        self.0
    }

    fn overshoot(&mut self) {
        self.turn(20);
        self.0 -= 20;
    }
}

#[test]
fn the_invariant_comes_before_a_traits_clauses_at_both_ends() {
    for (text, moment) in [
        (message(|| Knob(10).turn(0)), "found: at entry"),
        (message(|| Knob(0).turn(10)), "found: at exit"),
        (message(|| finish(Knob(0).turn_later(10))), "found: at exit"),
    ] {
        assert!(
            text.starts_with("invariant violated in `Knob::turn"),
            "{text}"
        );
        assert!(text.contains(moment), "{text}");
    }
    assert_violated("postcondition", "Knob::turn", || Knob(0).turn(6));
}

#[test]
fn a_nested_call_of_a_traits_method_owes_no_invariant() {
    Knob(0).overshoot();
}

#[test]
fn a_traits_precondition_may_call_a_mutable_closure() {
    #[contract_trait]
    trait Sample {
        #[require(next() > 0)]
        fn second(&self, mut next: impl FnMut() -> u8) -> u8 {
            next()
        }
    }
    impl Sample for () {}
    assert_eq!(().second(|| 1), 1);
    assert_violated("precondition", "()::second", || ().second(|| 0));
}
