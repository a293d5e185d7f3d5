//! Faults that doc tests show. They are repaired through stand-ins, and reported as themselves.

use itertools::Itertools;
use repair_lab::{DocTests, Lab, StandIns};
use repair_model::findings::{FaultKind, Finding, Findings, Place};

const UNOBSERVED: &str = "no fix was sought, as only a doc test that compiles and then fails can be observed; `cargo test --doc` says more";

fn has_fault_of(findings: &Findings, test: &String) -> bool {
    findings.faults.iter().any(|it| it.tests.contains(test))
}

/// Adds a fault for each of `docs` that fails and of which `findings` say nothing yet.
pub fn add_unrepaired(lab: &Lab<'_>, findings: &mut Findings, docs: &DocTests) {
    let finding = |name: &str, message: &str, tests| Finding {
        kind: FaultKind::Assertion,
        message: message.to_owned(),
        place: (lab.doc_test_place(name)).map_or_else(Place::nowhere, |(path, text, range)| {
            Place { path, text, range }
        }),
        label: None,
        tests,
        explanation: vec![UNOBSERVED.to_owned()],
        suspects: Vec::new(),
        updated_test: None,
        link: None,
        reproducer: None,
        fixes: Vec::new(),
        deciding_test: None,
    };
    let is_noted = |name: &String| findings.notes.iter().any(|note| note.contains(name));
    let is_untold = |name: &&String| !has_fault_of(findings, name) && !is_noted(name);
    let untold = docs.failed.iter().filter(is_untold);
    let mut faults =
        Vec::from_iter(untold.map(|it| finding(it, "a doc test fails", vec![it.clone()])));
    for (root, message) in &docs.errors {
        faults.push(finding(&format!("{root} - (line 1)"), message, Vec::new()));
    }
    findings.cures_all &= faults.is_empty();
    findings.faults.extend(faults);
    findings.stats.tests += docs.passed + docs.failed.len() + docs.unconfinable.len();
    let note = |name| {
        format!(
            "`{name}` writes outside the workspace, so it judged no fix; `--no-sandbox` allows that"
        )
    };
    findings.notes.extend(docs.unconfinable.iter().map(note));
    findings.set_aside(&docs.flaky);
}

/// Puts the names and places of the doc tests where `findings` have those of their stand-ins.
pub fn unmask(findings: &mut Findings, all: &[StandIns]) {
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
        fault
            .updated_test
            .take_if(|test| all.iter().any(|it| it.path == test.file));
        sentences.extend(&mut fault.tests);
        sentences.extend(&mut fault.explanation);
        sentences.extend(fault.fixes.iter_mut().flat_map(|it| &mut it.evidence));
    }
    for sentence in sentences {
        for test in all.iter().flat_map(|it| &it.tests) {
            *sentence = sentence.replace(&test.name, &test.doc_test);
        }
    }
}
