//! A contract sees every way out of a body, and changes nothing else about it.

use std::cell::RefCell;
use std::convert::identity;
use std::fmt::Display;
use std::num::ParseIntError;
use std::panic::Location;

use contracts_runtime::{ensure, require};

use crate::support::{assert_violated, finish, headline};

struct Noisy<'a>(char, &'a RefCell<String>);

impl Noisy<'_> {
    fn name(&self) -> char {
        self.0
    }
}

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.1.borrow_mut().push(self.0);
    }
}

#[test]
fn values_are_dropped_in_the_same_order() {
    macro_rules! drop_order {
        ([$($attr:tt)*] [$($asyncness:tt)*] $run:expr) => {{
            struct Owner<'a>(Noisy<'a>);
            impl Owner<'_> {
                $($attr)*
                $($asyncness)* fn run(self, a: Noisy<'_>, _: Noisy<'_>, (c, _d): (Noisy<'_>, Noisy<'_>), mut e: Noisy<'_>) -> char {
                    let local = Noisy('l', self.0.1);
                    e.0 = 'E';
                    if local.name() == '?' {
                        drop((c, a));
                    }
                    Noisy('t', e.1).name()
                }
            }
            let log = RefCell::default();
            let new = |name| Noisy(name, &log);
            assert_eq!($run(Owner(new('s')).run(new('a'), new('b'), (new('c'), new('d')), new('e'))), 't');
            log.take()
        }};
    }
    let plain = drop_order!([] [] identity);
    assert_eq!(drop_order!([#[require(true)]] [] identity), plain);
    assert_eq!(drop_order!([#[ensure(ret == 't')]] [] identity), plain);
    assert_eq!(
        drop_order!([#[ensure(ret == 't')] #[track_caller]] [] identity),
        plain
    );
    assert_eq!(
        drop_order!([#[ensure(ret == 't')]] [async] finish),
        drop_order!([] [async] finish)
    );
}

#[test]
fn every_exit_meets_the_postcondition() {
    macro_rules! give {
        ($value:expr) => {
            return Ok($value)
        };
    }
    #[ensure(ret == Ok(1))]
    fn parse(text: &str) -> Result<u8, ParseIntError> {
        match text {
            "macro" => give!(2),
            "return" => return Ok(3),
            _ => {}
        }
        Ok(text.parse::<u8>()? / 2)
    }
    assert_eq!(parse("2"), Ok(1));
    for text in ["macro", "return", "?", "8"] {
        assert_violated("postcondition", "parse", || parse(text));
    }
}

#[test]
fn a_tracked_function_keeps_its_caller_and_its_exits() {
    macro_rules! twice {
        ($value:expr) => {
            $value * 2
        };
    }
    #[track_caller]
    #[ensure(ret.is_ok())]
    fn line(text: &str) -> Result<u32, Box<dyn std::error::Error>> {
        assert!(text.parse::<u8>()? < twice!(50));
        if text == "0" {
            return Err("zero".into());
        }
        Ok(Location::caller().line())
    }
    assert_eq!(line("1").unwrap(), line!());
    for text in ["0", "x"] {
        assert_violated("postcondition", "line", || line(text));
    }
}

#[test]
fn a_precondition_does_not_move_the_locations_of_the_body() {
    #[require(offset == 0)]
    fn lines(offset: u32) -> (u32, u32) {
        (Location::caller().line() + offset, line!())
    }
    let (seen, actual) = lines(0);
    assert_eq!(seen, actual);
}

#[test]
fn results_may_borrow_coerce_and_hide_their_type() {
    #[derive(Debug)]
    struct Shelf(Vec<u8>);
    impl Shelf {
        #[require(!self.0.is_empty())]
        #[ensure(*ret == old(self.0[0]))]
        fn first(&mut self) -> &mut u8 {
            assert!(format!("{self:?}").starts_with("Shelf"));
            &mut self.0[0]
        }
    }
    #[ensure(!ret.to_string().is_empty())]
    fn boxed(flag: bool) -> Box<dyn Display> {
        if flag { Box::new(1) } else { Box::new("no") }
    }
    #[ensure(ret.is_some())]
    fn adder(amount: u8, unit: impl Display) -> Option<impl Fn(u8) -> String> {
        (amount > 0).then_some(move |n| format!("{}{unit}", n + amount))
    }
    #[require(exponent > 0)]
    fn power(exponent: u32) -> impl Fn(&u8) -> u8 {
        move |n| n.pow(exponent)
    }
    #[require(!items.is_empty())]
    fn tail<T>(mut items: &mut [T]) -> &mut [T] {
        items = &mut items[1..];
        items
    }

    assert_eq!(*Shelf(vec![4]).first(), 4);
    assert_eq!(boxed(false).to_string(), "no");
    assert_eq!(adder(1, "kg").unwrap()(2), "3kg");
    assert_eq!(power(2)(&3), 9);
    assert_eq!(tail(&mut [1, 2]), [2]);
}

#[test]
fn diverging_bodies_and_inner_attributes_compile_cleanly() {
    #[require(code > 0)]
    fn stop(code: u8) -> ! {
        #![allow(unused_variables)]
        let unused = code;
        panic!("stopped with {code}")
    }
    #[ensure(ret > 0)]
    #[track_caller]
    fn later(code: u8) -> u8 {
        stop(code)
    }
    assert_violated("precondition", "stop", || later(0));
    assert_eq!(headline(|| later(1)), "stopped with 1");
}
