//! The three policies, and repair hooks.

use std::pin::Pin;

use contracts_runtime::{
    Kind, Policy, Violation, ensure, invariant, query, repair, require, with_policy,
};

use crate::support::{assert_violated, headline, reported};

struct Dial(i32);

#[invariant((0..=10).contains(&self.0), "in range")]
impl Dial {
    pub fn new(position: i32) -> Option<Self> {
        Some(Self(position)).filter(|_| position != 5)
    }

    #[query]
    pub fn position(&self) -> i32 {
        self.0
    }

    #[require(steps != 0)]
    pub fn turn(&mut self, steps: i32) {
        self.0 += steps;
    }

    pub fn spin(mut self: Pin<&mut Self>) {
        self.0 += 20;
    }

    #[repair]
    fn lift(&mut self) {
        assert!(self.position() != 50, "this hook is faulty");
        self.0 = self.0.max(0);
    }

    #[repair]
    fn lower(&mut self) {
        if self.0 < 100 {
            self.0 = 10;
        }
    }
}

fn hooks(violations: &[Violation]) -> Vec<Option<&'static str>> {
    violations.iter().map(Violation::repaired_by).collect()
}

#[test]
fn observe_reports_and_goes_on() {
    let mut dial = Dial(10);
    let violations = reported(Policy::Observe, || dial.turn(1));
    let [violation] = &violations[..] else {
        panic!("{violations:?}")
    };
    assert_eq!(violation.kind(), Kind::Invariant);
    assert_eq!(violation.function(), "Dial::turn");
    assert_eq!(violation.label(), Some("in range"));
    assert_eq!(violation.clause(), "(0..=10).contains(&self.0)");
    let queries: Vec<_> = violation
        .queries()
        .map(|(name, value)| format!("{name} {value}"))
        .collect();
    assert_eq!(queries, ["position 11"]);
    assert_eq!(dial.0, 11);
}

#[test]
fn clauses_that_rely_on_a_failed_precondition_are_skipped() {
    #[require(!items.is_empty())]
    #[require(items[0] > 0)]
    #[ensure(ret == old(items[0]) && ret == items[0])]
    fn first(items: &[u8]) -> u8 {
        items.first().copied().unwrap_or_default()
    }
    assert_eq!(reported(Policy::Observe, || first(&[])).len(), 1);
}

#[test]
fn hooks_run_in_order_until_one_succeeds() {
    for (start, steps, hook, end) in [
        (0, -3, "lift", 0),
        (9, 3, "lower", 10),
        (-7, 2, "lift", 2),
        (0, 50, "lower", 10),
    ] {
        let mut dial = Dial(start);
        let violations = reported(Policy::Repair, || dial.turn(steps));
        assert_eq!(hooks(&violations), [Some(hook)]);
        assert_eq!(dial.0, end);
    }
}

#[test]
fn constructors_and_unpinned_receivers_are_repaired() {
    let mut dial = with_policy(Policy::Repair, || Dial::new(-1)).unwrap();
    assert_eq!(dial.0, 0);
    with_policy(Policy::Repair, || Pin::new(&mut dial).spin());
    assert_eq!(dial.0, 10);
}

#[test]
fn what_cannot_be_repaired_panics() {
    with_policy(Policy::Repair, || {
        assert_eq!(
            headline(|| Dial(0).turn(100)),
            "invariant violated in `Dial::turn`: in range"
        );
        assert_eq!(
            headline(|| Dial(11).position()),
            "invariant violated in `Dial::position`: in range"
        );
        assert_violated("precondition", "Dial::turn", || Dial(0).turn(0));
    });
}

#[test]
fn a_policy_holds_for_one_thread_and_one_closure() {
    std::thread::scope(|scope| {
        for policy in [Policy::Observe, Policy::Repair].repeat(4) {
            scope.spawn(move || {
                let violations = reported(policy, || (0..200).for_each(|_| Dial(10).turn(1)));
                let hook = (policy == Policy::Repair).then_some("lower");
                assert_eq!(hooks(&violations), [hook; 200]);
            });
        }
    });
    headline(|| with_policy(Policy::Repair, || Dial(0).turn(0)));
    assert_eq!(Policy::current(), Policy::Panic);
}

#[test]
fn an_unsafe_function_never_runs_without_its_precondition() {
    #[require(divisor != 0)]
    unsafe fn divide(divisor: u8) -> u8 {
        9 / divisor
    }
    // SAFETY: The body is safe.
    let call = || with_policy(Policy::Observe, || unsafe { divide(0) });
    assert_violated("precondition", "divide", call);
}

#[test]
fn a_violation_during_unwinding_is_only_reported() {
    struct TurnOnDrop;
    impl Drop for TurnOnDrop {
        fn drop(&mut self) {
            Dial(0).turn(-1);
        }
    }
    let unwind = || {
        let _turn = TurnOnDrop;
        Dial(0).turn(0);
    };
    let violations = reported(Policy::Panic, || headline(unwind));
    let kinds: Vec<_> = violations.iter().map(Violation::kind).collect();
    assert_eq!(kinds, [Kind::Precondition, Kind::Invariant]);
}
