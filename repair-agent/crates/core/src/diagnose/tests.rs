//! Diagnoses made-up runs of small programs.

use std::time::Duration;

use contracts_runtime::records::Kind::{Postcondition, Precondition};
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

fn site(program: &Program, text: &str) -> SiteId {
    program.site_around(program.find(text)).unwrap()
}

/// A run of the test `t`.
pub fn test_run(failure: Option<Failure>, recording: Recording) -> Run {
    let time = Duration::ZERO;
    Run {
        test: TestId(0),
        name: "t".to_owned(),
        outcome: TestOutcome { time, failure },
        recording: Some(recording),
        trace: Trace::default(),
    }
}

/// A run that visits the sites around `path` in order.
fn passing(program: &Program, path: &[&str]) -> Run {
    let visits = path.iter().map(|text| site(program, text)).zip(1..);
    let recording = Recording {
        visits: visits.collect(),
        ..Recording::default()
    };
    test_run(None, recording)
}

/// The same, ending in a panic at `at` with the sites around `stack` open.
fn failing(program: &Program, path: &[&str], at: &str, message: &str, stack: &[&str]) -> Run {
    let (file, start) = (program.find(at).file, PROGRAM.rfind(at).unwrap());
    let line = file.line_of(start);
    let sites = stack.iter().map(|text| site(program, text).0).join(" ");
    let mut run = passing(program, path);
    run.recording.as_mut().unwrap().stops =
        Recording::parse(&format!("panic {line} 9 {sites}\n")).stops;
    run.outcome.failure = Some(Failure::Panic(Panic {
        file: file.path.clone(),
        line,
        column: Some(start - PROGRAM[..start].rfind('\n').unwrap()),
        message: message.to_owned(),
    }));
    run
}

fn diagnose(program: &Program, runs: impl IntoIterator<Item = Run>) -> Vec<Fault> {
    let mut evidence = Evidence::default();
    for (run, test) in runs.into_iter().zip((0..).map(TestId)) {
        evidence.runs.push(Run { test, ..run });
    }
    Diagnosis::new(program, &evidence).faults
}

/// The code that the symptom points at, and that of the chief suspect.
fn shown<'a>(program: &'a Program, fault: &Fault) -> (&'a str, &'a str) {
    let (_, range) = fault.symptom.place.clone().unwrap();
    let chief = fault.by_suspicion().next().unwrap();
    (&PROGRAM[range], program.node(program[chief].node).text())
}

#[test]
fn panics_at_one_place_are_one_fault_and_assertions_stay_apart() {
    use FaultKind::{Assertion, Panic};
    let program = Program::of(PROGRAM);
    let (path, message) = (["log()", "halve(v"], "attempt to subtract with overflow");
    let overflow = || failing(&program, &path, "v[0] - 1", message, &["halve(v"]);
    let assertion = || failing(&program, &path, "assert!", "assertion failed", &[]);
    let found = diagnose(&program, [overflow(), assertion(), overflow(), assertion()]);
    let kinds = Vec::from_iter(found.iter().map(|it| (it.symptom.kind, it.tests.len())));
    assert_eq!(kinds, [(Panic, 2), (Assertion, 1), (Assertion, 1)]);
    assert_eq!(shown(&program, &found[0]), ("v[0] - 1", "halve(v[0] - 1)"));
}

#[test]
fn a_precondition_blames_the_caller_and_a_postcondition_the_callee() {
    let program = Program::of(PROGRAM);
    let call = "halve(v[0] - 1)";
    for (kind, text, expected) in [
        (Precondition, "n > 0", (call, call)),
        (Postcondition, "ret < n", ("ret < n", "n / 2")),
    ] {
        let run = violating(&program, &[call, "n / 2"], kind, text);
        assert_eq!(shown(&program, &diagnose(&program, [run])[0]), expected);
    }
}

#[test]
fn code_that_only_a_later_test_of_a_clause_reaches_is_suspect_too() {
    let program = Program::of(PROGRAM);
    let run = |path: &[&str]| violating(&program, path, Postcondition, "ret < n");
    let found = diagnose(
        &program,
        [
            run(&["halve(v", "n / 2"]),
            run(&["log()", "halve(v", "n / 2"]),
        ],
    );
    let of = |text| found[0].suspects.get(&site(&program, text)).copied();
    assert!(found.len() == 1 && of("log()") > Some(0.0) && of("log()") < of("n / 2"));
}

/// A run along `path` that ends as the clause `text` of `halve` is violated.
fn violating(program: &Program, path: &[&str], kind: records::Kind, text: &str) -> Run {
    let (call, message) = ("halve(v[0] - 1)", "clause violated in `halve`");
    let mut run = failing(program, path, call, message, &[call]);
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
    run
}

#[test]
fn code_that_passing_tests_avoid_is_more_suspect() {
    let program = Program::of(PROGRAM);
    let path = ["n / 2", "log()"];
    let wrong = failing(&program, &path, "assert!", "assertion failed", &[]);
    let right = || passing(&program, &["log()"]);
    let found = diagnose(&program, [wrong, right(), right()]);
    assert_eq!(shown(&program, &found[0]).1, "n / 2");
}

#[test]
fn a_panic_that_names_the_call_of_a_macro_is_followed_into_its_body() {
    let program = Program::of(PROGRAM);
    let message = "attempt to calculate the remainder with a divisor of zero";
    let run = failing(&program, &["9 % a"], "make!()", message, &["9 % a"]);
    let fault = &diagnose(&program, [run])[0];
    assert_eq!(fault.symptom.kind, FaultKind::Panic);
    assert_eq!(shown(&program, fault).0, "9 % a");
}

#[test]
fn code_that_the_tests_of_other_faults_run_too_is_more_suspect() {
    let program = Program::of(PROGRAM);
    let wrong = |path| failing(&program, path, "assert!", "assertion failed", &[]);
    let chief = |runs: Vec<Run>| shown(&program, &diagnose(&program, runs)[0]).1;
    let both = || wrong(&["n / 2", "log()"]);
    assert_eq!(chief(vec![both()]), "n / 2");
    assert_eq!(chief(vec![both(), wrong(&["log()"])]), "log();");
}
