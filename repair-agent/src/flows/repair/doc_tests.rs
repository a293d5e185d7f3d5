//! Faults that doc tests show. They are repaired through stand-ins, and reported as themselves.

use std::time::Instant;

use itertools::Itertools;
use repair_lab::validate::FailingDocTests;
use repair_lab::{DocTests, Lab, StandIns, interrupt};
use repair_model::compiler::{Texts, must_build};
use repair_model::error::{Error, Result};
use repair_model::findings::{FaultKind, Finding, Findings, Place};

/// Goes on from `others`, the findings for a suite that shows no fault, to the doc tests.
pub fn alone(
    lab: &Lab<'_>,
    others: Findings,
    docs: DocTests,
    deadline: Instant,
) -> Result<Findings> {
    let mut findings = unrepaired(lab, others.tests, &docs);
    if findings.tests == 0 && !others.has_flaky_tests() && docs.flaky.is_empty() {
        return Err(Error::NoTests);
    }
    findings.notes.extend(others.notes);
    if let Some(mut repaired) = repair(lab, docs, deadline)? {
        let is_told = |fault: &Finding| {
            let test = &fault.tests[0];
            has_fault_of(&repaired, test) || repaired.notes.iter().any(|note| note.contains(test))
        };
        findings.faults.retain(|it| !is_told(it));
        repaired.cures_all &= findings.faults.is_empty();
        repaired.faults.extend(findings.faults);
        let notes = findings.notes.into_iter().chain(repaired.notes);
        findings = Findings {
            tests: findings.tests,
            notes: notes.unique().collect(),
            ..repaired
        };
    }
    if findings.faults.is_empty() && findings.has_flaky_tests() {
        findings.notes.push("only flaky tests fail".to_owned());
    }
    Ok(findings)
}

/// Searches once more, if there is a `deadline` to go by, for the faults of `others` together with those
/// of the doc tests that their fixes leave failing.
pub fn beside(
    lab: &Lab<'_>,
    mut others: Findings,
    docs: DocTests,
    deadline: Option<Instant>,
) -> Result<Findings> {
    let mut failed = docs.failed.clone();
    if let Some(deadline) = deadline
        && let Some(joint) = repair(lab, docs, deadline)?
        && !interrupt::has_come()
    {
        others = joint;
    }
    failed.retain(|name| !has_fault_of(&others, name));
    others.cures_all &= failed.is_empty();
    let note = |name| format!("the doc test `{name}` fails too, and no fix was sought for it");
    others.notes.extend(failed.iter().map(note));
    Ok(others)
}

fn has_fault_of(findings: &Findings, test: &String) -> bool {
    findings.faults.iter().any(|it| it.tests.contains(test))
}

/// One finding for each of `docs` that fails, where there are so many `others` beside them.
pub fn unrepaired(lab: &Lab<'_>, others: usize, docs: &DocTests) -> Findings {
    let finding = |name: &String| Finding {
        kind: FaultKind::Assertion,
        message: "a doc test fails".to_owned(),
        place: (lab.doc_test_place(name)).map_or_else(Place::nowhere, |(path, text, range)| {
            Place { path, text, range }
        }),
        label: None,
        tests: vec![name.clone()],
        explanation: vec![
            "`cargo test --doc` says why; only one that compiles and runs can be observed"
                .to_owned(),
        ],
        link: None,
        reproducer: None,
        fixes: Vec::new(),
    };
    let note = "the doc tests did not end in time";
    let mut findings = Findings {
        faults: docs.failed.iter().map(finding).collect(),
        tests: others + docs.passed + docs.failed.len(),
        notes: Vec::from_iter(docs.cut_short.then(|| note.to_owned())),
        ..Findings::default()
    };
    findings.set_aside(&docs.flaky);
    findings
}

/// Repairs the suite with stand-ins for the failing doc tests in it. `None` if none can have one.
fn repair(lab: &Lab<'_>, original: DocTests, deadline: Instant) -> Result<Option<Findings>> {
    let all = lab.add_stand_ins(&original.failed)?;
    let tests = || all.iter().flat_map(|it| &it.tests);
    if tests().next().is_none() {
        return Ok(None);
    }
    must_build(&lab.build_all(&Texts::new())?)?;
    let names = tests().map(|it| (it.name.clone(), it.doc_test.clone()));
    let documented = FailingDocTests {
        original,
        stand_ins: names.collect(),
    };
    let (mut findings, _) = super::repair_suite(lab, &lab.suite()?, Some(documented), deadline)?;
    unmask(&mut findings, &all);
    Ok(Some(findings))
}

/// Puts the names and places of the doc tests where `findings` have those of their stand-ins.
fn unmask(findings: &mut Findings, all: &[StandIns]) {
    let mut sentences = findings.notes.iter_mut().collect_vec();
    for fault in &mut findings.faults {
        let Place { path, range, .. } = &fault.place;
        let holder = all.iter().find(|it| it.path == *path);
        if let Some(test) = holder.and_then(|it| it.at(range.start)) {
            fault.place = Place {
                path: test.code.path.clone(),
                text: test.code.text.clone(),
                range: test.original(range),
            };
        }
        // Libtest says where a test stands that should have panicked.
        let mut places = all.iter().map(|it| format!(" at {}:", it.path));
        if let Some(at) = places.find_map(|it| fault.message.find(&it)) {
            fault.message.truncate(at);
        }
        sentences.extend(&mut fault.tests);
        sentences.extend(fault.fixes.iter_mut().flat_map(|it| &mut it.evidence));
    }
    for sentence in sentences {
        for test in all.iter().flat_map(|it| &it.tests) {
            *sentence = sentence.replace(&test.name, &test.doc_test);
        }
    }
}
