//! What a condition may say, and when its parts are evaluated.

use std::cell::{Cell, RefCell};

use contracts_runtime::{check, ensure, ensures, require, requires};

use crate::support::{assert_violated, headline};

#[test]
fn clauses_run_in_order_around_the_body() {
    fn step(log: &RefCell<String>, name: char) -> bool {
        log.borrow_mut().push(name);
        true
    }
    #[ensure(step(log, 'e') && old(step(log, 'c')))]
    #[requires(step(log, 'a'))]
    #[contracts_runtime::require(step(log, 'b'))]
    #[ensures(step(log, 'f'))]
    fn run(log: &RefCell<String>) {
        step(log, 'd');
    }
    let log = RefCell::default();
    run(&log);
    assert_eq!(log.take(), "abcdef");
}

#[test]
fn operands_of_a_false_clause_are_evaluated_once() {
    let count = Cell::new(0);
    headline(|| check!(count.replace(count.get() + 1) > 5));
    assert_eq!(count.get(), 1);
}

#[test]
fn temporaries_do_not_outlive_their_operand() {
    #[require(*cell.borrow_mut() == 0 || *cell.borrow_mut() == 1)]
    #[ensure(old(*cell.borrow_mut()) + old(*cell.borrow_mut()) == 2 && *cell.borrow_mut() == ret)]
    fn bump(cell: &RefCell<u8>) -> u8 {
        cell.replace(2) + 1
    }
    assert_eq!(bump(&RefCell::new(1)), 2);
}

#[test]
fn old_works_in_macros_closures_and_nested_implications() {
    #[ensure(matches!(old(words.first().map(String::len)), None | Some(1..)), "no blank")]
    #[ensure(words.iter().all(|word| old(words.clone()).contains(word)))]
    #[ensure(implies(old(!words.is_empty()), implies(old(words[0].len() > 1), old(words[0].as_bytes()[1]) != b'!')))]
    #[ensure(format!("{ret}") == old(words.len()).to_string())]
    fn shorten(words: &mut Vec<String>) -> usize {
        let before = words.len();
        words.truncate(1);
        before
    }
    assert_eq!(shorten(&mut vec![]), 0);
    assert_eq!(shorten(&mut vec!["a".into(), "b".into()]), 2);
    assert!(headline(|| shorten(&mut vec![String::new()])).ends_with("no blank"));
    assert!(headline(|| shorten(&mut vec!["a!".into()])).starts_with("postcondition"));
}

#[test]
fn a_clause_may_call_its_own_function() {
    #[ensure(halve(ret * 2) == ret)]
    fn halve(n: u32) -> u32 {
        n / 2
    }
    assert_eq!(halve(9), 4);
}

#[test]
fn a_shadowing_name_is_not_the_mutable_parameter() {
    #[ensure(ret.iter().all(|&n| n > 0) && matches!(ret.first(), Some(&n) if n > 1))]
    #[ensure(ret.len() == old(n))]
    fn countdown(mut n: usize) -> Vec<usize> {
        let mut all = Vec::new();
        while n > 0 {
            all.push(n);
            n -= 1;
        }
        all
    }
    assert_eq!(countdown(2), [2, 1]);
}

#[test]
fn a_macro_may_supply_the_clause_the_type_and_the_body() {
    macro_rules! define {
        ($name:ident($argument:ident: $ty:ty) $body:block, $holds:expr) => {
            #[ensure(ret != 7)]
            #[ensure($holds)]
            fn $name($argument: $ty) -> $ty $body
        };
    }
    define!(next(n: u8) { n + 1 }, ret > n && ret < 5);
    assert_eq!(next(1), 2);
    assert_violated("postcondition", "next", || next(4));
}

#[test]
fn operands_keep_their_inferred_types() {
    struct Unprintable;
    #[ensure(ret.0 == *"" && ret.1 == u8::default() && ret.2 == None && ret.3.is_some())]
    fn nothing<T: PartialEq>() -> (String, u8, Option<T>, Option<Unprintable>) {
        (String::new(), 0, None, Some(Unprintable))
    }
    assert_eq!(nothing::<char>().1, 0);
}

#[test]
fn a_clause_may_call_a_mutable_closure_at_entry() {
    #[require(next() == 1)]
    #[ensure(ret == old(next()) + 1)]
    fn third(mut next: impl FnMut() -> u8) -> u8 {
        next()
    }

    #[require(ready())]
    fn only_asks(mut ready: impl FnMut() -> bool) {}

    let mut count = 0;
    let next = || {
        count += 1;
        count
    };
    assert_eq!(third(next), 3);
    assert_violated("precondition", "only_asks", || only_asks(|| false));
}
