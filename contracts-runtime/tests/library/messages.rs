//! What a violation says.

use std::sync::Mutex;

use contracts_runtime::{check, ensure, invariant, query, require};

use crate::support::{headline, message};

#[derive(Debug)]
enum Level {
    Low,
    High,
}

struct Stack<T>(Vec<T>);

#[invariant(self.0.len() < 100)]
impl<T> Stack<T> {
    #[query]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[query]
    fn level(&self) -> Level {
        if self.len() < 2 {
            Level::Low
        } else {
            Level::High
        }
    }

    #[require(count>0 && count <= self.len(), "enough")]
    pub fn discard(&mut self, count: usize) {
        self.0.truncate(self.len() - count);
    }
}
const DISCARD: u32 = line!() - 5;

#[invariant]
impl<T: Ord> Stack<T> {
    #[query]
    pub fn is_sorted(&self) -> bool {
        self.0.is_sorted()
    }

    #[ensure(self.is_sorted())]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }
}

#[test]
fn a_precondition_shows_the_false_part_its_values_the_queries_and_the_caller() {
    let (message, line) = (message(|| Stack(vec![()]).discard(3)), line!());
    let file = file!();
    assert_eq!(
        message,
        format!(
            "precondition violated in `Stack::discard`: enough
   clause: count>0 && count <= self.len()
    false: count <= self.len()
   values: count = 3, self.len() = 1
  queries: len = 1, level = Low
   stated: {file}:{DISCARD}
   caller: {file}:{line}"
        )
    );
}

#[test]
fn a_snapshot_adds_the_queries_of_the_methods_own_impl() {
    let message = message(|| Stack(vec![2]).push(1));
    assert!(
        message.contains("queries: len = 2, level = High, is_sorted = false\n"),
        "{message}"
    );
}

#[test]
fn other_conditions_show_the_variables_that_they_read() {
    #[require(name.is_empty() || allowed.contains(&name))]
    fn greet(name: &str, allowed: &[&str]) {}
    let message = message(|| greet("eve", &["bob"]));
    assert!(
        message.contains(r#"values: name = "eve", allowed = ["bob"]"#),
        "{message}"
    );
}

#[test]
fn a_label_may_hold_any_character() {
    let message = message(|| check!(false, "é\x1d\x1e\x1f{}"));
    assert!(
        message.contains(": é\\x1d\\x1e\\x1f{}\n   clause: false\n"),
        "{message}"
    );
}

#[test]
fn long_values_are_cut() {
    let text = "é".repeat(10_000);
    let message = message(|| check!(text == "short"));
    assert!(message.len() < 500 && message.contains("é…"), "{message}");
}

#[test]
fn a_call_through_a_pointer_names_no_caller() {
    #[require(n > 0)]
    fn positive(n: u8) {}
    let pointer: fn(u8) = positive;
    assert!(!message(|| pointer(0)).contains("caller"));
}

#[test]
fn functions_are_named_without_help_from_their_impl() {
    struct Plain<T>(T);
    impl<T> Plain<T> {
        #[require(false)]
        fn make() {}

        fn inspect() {
            check!(size_of::<T>() == 0, "empty");
        }
    }
    assert_eq!(
        headline(Plain::<u8>::make),
        "precondition violated in `Plain::make`"
    );
    assert_eq!(
        headline(Plain::<u8>::inspect),
        "check violated in `Plain::inspect`: empty"
    );
}

#[test]
fn queries_survive_the_clauses_locks_and_each_others_panics() {
    struct Shared(Mutex<u8>);
    #[invariant(*self.0.lock().unwrap() > 0)]
    impl Shared {
        #[query]
        fn share(&self) -> u8 {
            100 / self.parts()
        }

        #[query]
        fn parts(&self) -> u8 {
            *self.0.lock().unwrap()
        }

        pub fn touch(&self) -> u8 {
            self.share()
        }
    }
    let message = message(|| Shared(Mutex::new(0)).touch());
    assert!(message.contains("queries: parts = 0\n"), "{message}");
}
