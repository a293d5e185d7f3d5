//! Tells the stories of made-up runs.

use itertools::Itertools;
use repair_model::evidence::{Evidence, Failure, Hunk, Recording, Regression, Run, TestId};
use repair_syntax::panic_log::Panic;
use repair_syntax::source::Program;

use crate::diagnose::tests::test_run;
use crate::diagnose::trail::tests::trail;
use crate::diagnose::{Account, Diagnosis};

const CART: &str = "impl Cart {
    fn remove(&mut self, price: u32) {
        if price > 10 {
            self.total -= price;
        }
    }
    fn total(&self) -> u32 {
        self.total + 0
    }
}
#[test] fn t() { cart.remove(5); assert_eq!(cart.total(), 200); }
";
const FAILING: &str = "1> cart.remove\n 2> if price @ 5\n 1 assert_eq\n 2> self.total + @ 205";
const PASSING: &str = "1> if price @ 50\n 1 self.total -=\n 1> self.total +";

/// The run of `script`; one that fails the assertion, if it has the two `sides`.
fn run(program: &Program, script: &str, sides: Option<[&str; 2]>) -> Run {
    let trail = trail(program, script);
    let visits = trail
        .iter()
        .filter_map(|it| Some((it.point.site()?, it.step)));
    let failure = sides.map(|[left, right]| {
        Failure::Panic(Panic {
            file: "src/lib.rs".to_owned(),
            line: 11,
            column: Some(34),
            message: format!("assertion `left == right` failed\n  left: {left}\n right: {right}"),
        })
    });
    let recording = Recording {
        visits: visits.collect(),
        trail,
        ..Recording::default()
    };
    test_run(failure, recording)
}

/// The account of `failing` tests with `sides` as one fault, beside one that passes.
fn account(failing: usize, sides: [&str; 2], old: Option<&str>) -> Account {
    let (program, mut evidence) = (Program::of(CART), Evidence::default());
    evidence
        .runs
        .extend((0..failing).map(|_| run(&program, FAILING, Some(sides))));
    evidence.runs.push(Run {
        name: "dear".to_owned(),
        ..run(&program, PASSING, None)
    });
    (evidence.runs.iter_mut().zip(0..)).for_each(|(run, at)| run.test = TestId(at));
    if let Some(old) = old {
        let change = Hunk::all(&program, program.find("Cart").file.id, old);
        let regression = Regression {
            test: "t".to_owned(),
            since: "v1".to_owned(),
            breaking: change[1..].to_vec(),
            undoing: change[1..].to_vec(),
            change,
            needed_by: None,
        };
        evidence.regressions.insert(TestId(0), regression);
    }
    Diagnosis::new(&program, &evidence).account(&(0..failing).collect_vec(), &[])
}

#[test]
fn the_story_leads_past_the_getter_to_the_branch_that_was_not_taken() {
    let account = account(1, ["205", "200"], None);
    let expected = [
        "expected 200, but `cart.total()` is 205",
        "the value comes from `self.total + 0` at src/lib.rs:8 in `Cart::total`, with `self.total` = 205",
        "`if price > 10` at src/lib.rs:3 in `Cart::remove` passes over the write to `self.total` on line 4, with `price` = 5",
        "at src/lib.rs:3 the failing call returns with `price` = 5; the nearest passing call, in `dear`, goes on to line 4 with `price` = 50",
    ];
    assert_eq!(account.explanation, expected);
    let suspects = account.suspects.iter().map(|it| (&*it.function, it.line));
    assert_eq!(
        suspects.collect_vec(),
        [("Cart::remove", 3), ("Cart::total", 8)]
    );
}

#[test]
fn counts_are_those_of_all_tests_under_the_fault() {
    let why = &account(2, ["205", "200"], None).suspects[0].why;
    assert!(
        why.ends_with("run by both failing tests and 1 of 1 passing test"),
        "{why}"
    );
}

#[test]
fn of_long_values_only_the_one_difference_is_told() {
    let long = |word: &str, end: &str| format!("\"a long line in which {word} stands\\n{end}\"");
    for (found, expected, sentence) in [
        (
            long("é1", ""),
            long("é2", ""),
            Some("`cart.total()` has `é1` where `é2` is expected"),
        ),
        (
            long("a", ""),
            long("a", "+ more"),
            Some("`cart.total()` lacks `+ more`"),
        ),
        (long("(a", "b"), long("(c", "d)"), None),
    ] {
        let first = account(1, [&found, &expected], None).explanation.remove(0);
        assert_eq!(Some(&*first).filter(|it| it.starts_with("`cart")), sentence);
    }
}

#[test]
fn the_hunk_that_breaks_a_test_comes_first() {
    let old = CART.replace("> 10", "> 9").replace("+ 0", "+ 1");
    let account = account(1, ["205", "200"], Some(&old));
    let sentence = "`t` passed at v1; the 2 changes since then narrow down to the one at src/lib.rs:8, and it passes with that undone";
    assert_eq!(
        (&*account.explanation[1], account.suspects[0].line),
        (sentence, 8)
    );
}
