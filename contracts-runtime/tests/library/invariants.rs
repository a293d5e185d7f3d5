//! Which calls check a type's invariant.

use std::cell::{RefCell, RefMut};
use std::marker::PhantomPinned;
use std::ops::AddAssign;
use std::pin::{Pin, pin};
use std::rc::Rc;

use contracts_runtime::{invariant, query};

use crate::support::{headline, message};

#[derive(Debug, Clone)]
struct Even(u8);

#[invariant(self.0.is_multiple_of(2))]
impl Even {
    pub fn new(n: u8) -> Even {
        Even(n)
    }

    pub fn parse(text: &str) -> Result<Self, std::num::ParseIntError> {
        text.parse().map(Self)
    }

    pub fn above(n: u8) -> Self {
        let mut even = Self::new(n);
        even.add(n % 2);
        even
    }

    #[cfg_attr(test, query)]
    pub fn get(&self) -> u8 {
        self.0
    }

    pub(crate) fn add(&mut self, n: u8) {
        for _ in 0..n {
            self.0 = self.get() + 1;
        }
    }

    pub fn with(mut self, n: u8) -> Self {
        self.add(1);
        self.add(n - 1);
        self
    }

    pub fn visit(&mut self, other: &Self) -> u8 {
        self.0 += other.get();
        self.0
    }

    pub fn raw(&mut self) -> &mut u8 {
        &mut self.0
    }

    #[invariant(entry_only)]
    pub fn spoil(&mut self) {
        self.0 = 1;
    }

    pub fn shared(self: Rc<Self>) -> u8 {
        self.0
    }

    pub fn explode(&mut self) {
        self.0 = 1;
        panic!("exploded at {}", self.0);
    }
}

#[invariant]
impl AddAssign<u8> for Even {
    fn add_assign(&mut self, n: u8) {
        self.0 += n;
    }
}

#[invariant]
impl IntoIterator for &Even {
    type Item = u8;
    type IntoIter = std::ops::Range<u8>;

    fn into_iter(self) -> Self::IntoIter {
        0..self.0
    }
}

#[invariant]
impl Drop for Even {
    fn drop(&mut self) {
        self.0 = 1;
        self.get();
    }
}

#[track_caller]
fn assert_broken<R>(function: &str, moment: &str, code: impl FnOnce() -> R) {
    let message = message(code);
    assert!(
        message.starts_with(&format!("invariant violated in `{function}`")),
        "{message}"
    );
    assert!(
        message.contains(&format!("found: at {moment}")),
        "{message}"
    );
}

#[test]
fn public_and_trait_methods_check_at_both_ends() {
    assert_broken("Even::add", "entry", || Even(1).add(1));
    assert_broken("Even::add", "exit", || Even(0).add(1));
    assert_broken("Even::add_assign", "exit", || Even(0).add_assign(1));
    assert_broken("Even::into_iter", "entry", || (&Even(1)).into_iter());
    assert_broken("Even::shared", "entry", || Rc::new(Even(1)).shared());
}

#[test]
fn what_a_constructor_returns_is_checked() {
    assert_broken("Even::new", "exit", || Even::new(1));
    assert_broken("Even::parse", "exit", || Even::parse("3"));
    assert_broken("Even::with", "exit", || Even(0).with(3));
    assert!(Even::parse("x").is_err());
}

#[test]
fn nested_calls_may_find_their_own_object_broken() {
    assert_eq!(Even::above(3).get(), 4);
    assert_eq!(Even(0).with(4).get(), 4);
    assert_broken("Even::get", "entry", || Even(0).visit(&Even(1)));
}

#[test]
fn a_lent_or_exempt_object_is_checked_at_its_next_call() {
    let mut even = Even(0);
    *even.raw() = 1;
    assert_broken("Even::raw", "entry", || *even.raw());
    even.0 = 0;
    even.spoil();
    assert_broken("Even::spoil", "entry", || even.spoil());
}

#[test]
fn a_caught_panic_releases_the_object() {
    let mut even = Even(0);
    assert_eq!(headline(|| even.explode()), "exploded at 1");
    assert_broken("Even::get", "entry", || even.get());
}

#[test]
fn a_first_field_is_not_its_parent() {
    #[repr(transparent)]
    struct Outer(Even);
    #[invariant(true)]
    impl Outer {
        pub fn poke(&mut self) {
            self.0.add(1);
        }
    }
    assert_broken("Even::add", "exit", || Outer(Even(0)).poke());
}

#[test]
fn deep_chains_of_objects_are_all_held_and_all_checked() {
    struct Link(RefCell<bool>, Option<Box<Link>>);
    #[invariant(*self.0.borrow())]
    impl Link {
        pub fn walk(&self, visited: &[&Self]) -> usize {
            self.0.replace(false);
            let visited = [visited, &[self]].concat();
            let length = self.1.as_ref().map_or_else(
                || visited.iter().map(|link| link.one()).sum(),
                |next| next.walk(&visited),
            );
            self.0.replace(true);
            length
        }

        pub fn one(&self) -> usize {
            usize::from(!*self.0.borrow())
        }

        pub fn lock(&self) -> RefMut<'_, bool> {
            self.0.borrow_mut()
        }
    }
    let chain = |end| {
        (1..40).fold(Link(RefCell::new(end), None), |next, _| {
            Link(RefCell::new(true), Some(Box::new(next)))
        })
    };
    assert_eq!(chain(true).walk(&[]), 40);
    assert_broken("Link::walk", "entry", || chain(false).walk(&[]));
    assert!(*chain(true).lock());
}

#[test]
fn a_pinned_receiver_is_checked_at_exit() {
    #[derive(Debug)]
    struct Anchor(u8, PhantomPinned);
    #[invariant(self.0 < 3)]
    impl Anchor {
        pub fn raise(self: Pin<&mut Self>) -> String {
            struct Inner(u8);
            impl Inner {
                fn step(&self) -> u8 {
                    self.0
                }
            }
            let before = format!("{self:?}");
            // SAFETY: Nothing is moved.
            unsafe { self.get_unchecked_mut().0 += Inner(2).step() };
            before
        }

        pub fn level(self: Pin<&mut Self>) -> &u8 {
            &self.into_ref().get_ref().0
        }
    }
    let mut anchor = pin!(Anchor(0, PhantomPinned));
    assert_eq!(anchor.as_mut().raise(), "Anchor(0, PhantomPinned)");
    assert_eq!(*anchor.as_mut().level(), 2);
    assert_broken("Anchor::raise", "exit", || anchor.raise());
}

#[test]
fn borrowed_and_unsized_types_have_invariants_too() {
    struct Window<'a, T: ?Sized, const N: usize>(&'a T, usize);
    #[invariant(self.1 < N)]
    impl<'a, T: ?Sized, const N: usize> Window<'a, T, N> {
        pub fn slide(&mut self) -> &'a T {
            self.1 += 1;
            self.0
        }
    }
    let text = String::from("text");
    let mut window = Window::<str, 2>(&text, 0);
    assert_eq!(window.slide(), "text");
    assert_broken("Window::slide", "exit", || window.slide());
}

#[test]
fn a_macro_may_supply_the_invariant() {
    macro_rules! bounded {
        ($name:ident, $($holds:tt)*) => {
            struct $name(u8);
            #[invariant($($holds)*)]
            impl $name {
                #[query]
                pub fn get(&self) -> u8 {
                    self.0
                }
            }
        };
    }
    bounded!(Digit, self.0 < 10);
    assert_broken("Digit::get", "entry", || Digit(10).get());
}

#[test]
fn a_trait_object_may_have_an_invariant() {
    trait Measure {
        fn size(&self) -> u8;
    }
    impl Measure for u8 {
        fn size(&self) -> u8 {
            *self
        }
    }
    #[invariant(self.size() > 0)]
    impl dyn Measure {
        pub fn doubled(&self) -> u8 {
            self.size() * 2
        }
    }
    assert_broken("Measure::doubled", "entry", || {
        (&0_u8 as &dyn Measure).doubled()
    });
}

#[test]
fn a_borrow_may_escape_through_a_callback() {
    struct Slot(u8);
    #[invariant(self.0 > 0)]
    impl Slot {
        pub fn with<'a, R>(&'a mut self, callback: impl FnOnce(&'a mut u8) -> R) -> R {
            callback(&mut self.0)
        }
    }
    assert_eq!(*Slot(1).with(|value| value), 1);
}
