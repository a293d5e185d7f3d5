//! Diagnoses made-up runs of small programs.

use std::time::Duration;

use contracts_runtime::records::{self, Violation};
use repair_model::evidence::{Failure, Recording, TestId, TestOutcome, Trace};
use repair_model::fault::Fault;
use repair_model::findings::FaultKind;
use repair_syntax::panic_log::Panic;

use super::*;

const PROGRAM: &str = "
    #[require(n > 0)]
    #[ensure(ret < n)]
    fn halve(n: u8) -> u8 { n / 2 }
    fn shared() { log(); }
    fn outer(v: &[u8]) -> u8 { shared(); halve(v[0] - 1) }
    macro_rules! make { () => { fn made(a: u8) -> u8 { 9 % a } } }
    make!();
    #[test] fn t() { assert!(outer(&[1]) == 0); }";

/// A run that visits the sites around `path` in order.
fn run(program: &Program, number: usize, path: &[&str]) -> Run {
    let site = |text: &&str| program.site_around(program.find(text)).unwrap().0;
    let visits = path
        .iter()
        .map(site)
        .zip(1..)
        .map(|(site, step)| format!("visited {site} {step}\n"));
    Run {
        test: TestId(number),
        name: "t".to_owned(),
        outcome: TestOutcome {
            time: Duration::ZERO,
            failure: None,
        },
        recording: Some(Recording::parse(&visits.collect::<String>())),
        trace: Trace::default(),
    }
}

/// The same, ending in a panic at `at` with the sites around `stack` open.
fn failing(program: &Program, mut run: Run, at: &str, message: &str, stack: &[&str]) -> Run {
    let (file, start) = (program.find(at).file, PROGRAM.rfind(at).unwrap());
    let (line, column) = (
        file.line_of(start),
        start - PROGRAM[..start].rfind('\n').unwrap(),
    );
    let sites = stack
        .iter()
        .map(|text| program.site_around(program.find(text)).unwrap().0)
        .join(" ");
    run.recording.as_mut().unwrap().stops =
        Recording::parse(&format!("panic {line} 9 {sites}\n")).stops;
    run.outcome.failure = Some(Failure::Panic(Panic {
        file: file.path.clone(),
        line,
        column: Some(column),
        message: message.to_owned(),
    }));
    run
}

fn diagnose(program: &Program, runs: Vec<Run>) -> Vec<Fault> {
    let evidence = Evidence {
        runs,
        ..Evidence::default()
    };
    Diagnosis::new(program, &evidence).faults
}

fn shown<'a>(program: &'a Program, fault: &Fault) -> (&'a str, &'a str) {
    let (_, range) = fault.symptom.place.clone().unwrap();
    let (&chief, _) = fault
        .suspects
        .iter()
        .max_by(|a, b| a.1.total_cmp(b.1))
        .unwrap();
    (&PROGRAM[range], program.node(program[chief].node).text())
}

#[test]
fn panics_at_one_place_are_one_fault_and_assertions_stay_apart() {
    let program = Program::of(PROGRAM);
    let fail = |number, at, message, stack| {
        failing(
            &program,
            run(&program, number, &["log()", "halve(v"]),
            at,
            message,
            stack,
        )
    };
    let overflow = |number| {
        fail(
            number,
            "v[0] - 1",
            "attempt to subtract with overflow",
            &["halve(v"],
        )
    };
    let assertion = |number| fail(number, "assert!", "assertion failed", &[]);
    let found = diagnose(
        &program,
        vec![overflow(0), assertion(1), overflow(2), assertion(3)],
    );
    let kinds: Vec<_> = found
        .iter()
        .map(|it| (it.symptom.kind, it.tests.len()))
        .collect();
    assert_eq!(
        kinds,
        [
            (FaultKind::Panic, 2),
            (FaultKind::Assertion, 1),
            (FaultKind::Assertion, 1)
        ]
    );
    assert_eq!(shown(&program, &found[0]), ("v[0] - 1", "halve(v[0] - 1)"));
}

#[test]
fn a_precondition_blames_the_caller_and_a_postcondition_the_callee() {
    let program = Program::of(PROGRAM);
    for (kind, text, expected) in [
        (
            records::Kind::Precondition,
            "n > 0",
            ("halve(v[0] - 1)", "halve(v[0] - 1)"),
        ),
        (
            records::Kind::Postcondition,
            "ret < n",
            ("ret < n", "n / 2"),
        ),
    ] {
        let visits = run(&program, 0, &["halve(v", "n / 2"]);
        let mut run = failing(
            &program,
            visits,
            "halve(v",
            "clause violated in `halve`",
            &["halve(v"],
        );
        let clause = records::Clause {
            kind,
            text: text.into(),
            file: "src/lib.rs".into(),
            ..Default::default()
        };
        run.trace.violations.push(Violation {
            function: "halve".into(),
            clause,
            ..Default::default()
        });
        assert_eq!(shown(&program, &diagnose(&program, vec![run])[0]), expected);
    }
}

#[test]
fn code_that_passing_tests_avoid_is_more_suspect() {
    let program = Program::of(PROGRAM);
    let wrong = failing(
        &program,
        run(&program, 0, &["n / 2", "log()"]),
        "assert!",
        "assertion failed",
        &[],
    );
    let found = diagnose(
        &program,
        vec![
            wrong,
            run(&program, 1, &["log()"]),
            run(&program, 2, &["log()"]),
        ],
    );
    assert_eq!(shown(&program, &found[0]).1, "n / 2");
}

#[test]
fn a_panic_that_names_the_call_of_a_macro_is_followed_into_its_body() {
    let program = Program::of(PROGRAM);
    let message = "attempt to calculate the remainder with a divisor of zero";
    let run = failing(
        &program,
        run(&program, 0, &["9 % a"]),
        "make!()",
        message,
        &["9 % a"],
    );
    let found = diagnose(&program, vec![run]);
    assert_eq!(
        (found[0].symptom.kind, shown(&program, &found[0]).0),
        (FaultKind::Panic, "9 % a")
    );
}
