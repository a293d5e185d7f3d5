//! Tells a stale test from a regression, and finds what its assertion would now say.

use std::collections::BTreeMap;

use itertools::Itertools;
use repair_core::diagnose::Diagnosis;
use repair_core::diagnose::stale::{self, Intent};
use repair_lab::observe::regression;
use repair_lab::{Lab, Suite, interrupt};
use repair_model::candidate::{Part, texts};
use repair_model::confidence::Certainty;
use repair_model::error::Result;
use repair_model::fault::Fault;
use repair_model::findings::{FaultKind, UpdatedTest};
use repair_syntax::source::{Program, apply, expr};

use super::shortlist::{Chosen, Confirmed};

/// The tests that may be stale. Faults are named by their position.
#[derive(Debug, Default)]
pub struct StaleTests {
    /// What shows that the change behind each was meant.
    pub intents: BTreeMap<usize, Intent>,
    /// The assertions that were seen to hold once they are updated.
    pub updates: BTreeMap<usize, UpdatedTest>,
}

/// Finds them, and takes the fixes out of `chosen` that would undo a deliberate change.
pub fn review(
    lab: &Lab<'_>,
    suite: &Suite,
    diagnosis: &Diagnosis<'_>,
    chosen: &mut Chosen,
) -> Result<StaleTests> {
    let &Diagnosis {
        program,
        evidence,
        ref faults,
        ..
    } = diagnosis;
    let regression = |fault: usize| {
        let symptom = &faults[fault].symptom;
        let place = symptom
            .place
            .as_ref()
            .filter(|_| symptom.kind == FaultKind::Assertion);
        let ((file, range), regression) = place.zip(faults[fault].regression(evidence))?;
        // An assertion that came with the change has not been left behind by it.
        let is_new = regression.change.iter().any(|it| it.overlaps(*file, range));
        (!is_new).then_some(regression)
    };
    let intent = |fault| Some((fault, Intent::of(program, regression(fault)?)?));
    let mut intents: BTreeMap<_, _> = (0..faults.len()).filter_map(intent).collect();
    let mut open = (0..faults.len())
        .filter(|&it| regression(it).is_some())
        .collect_vec();
    for (group, fixes) in &mut chosen.groups {
        let undoes = |it: &Confirmed| {
            let mut regressions = group.iter().filter_map(|&it| regression(it));
            regressions.any(|regression| regression.is_undone_by(program, &it.fix.candidate.parts))
        };
        // A crash among the symptoms shows a bug, whatever was meant.
        let are_assertions = group
            .iter()
            .all(|&it| faults[it].symptom.kind == FaultKind::Assertion);
        let own = || group.iter().filter_map(|it| intents.get(it));
        let is_data = own().any(|it| *it == Intent::Data);
        let is_mended = fixes[0].confidence.certainty() != Certainty::Guess && !undoes(&fixes[0]);
        if !are_assertions || (is_mended && !is_data) {
            open.retain(|it| !group.contains(it));
        } else if own().next().is_some() {
            chosen.cures_all &= !is_data && !undoes(&fixes[0]);
            fixes.retain(|it| !is_data && !undoes(it));
        }
    }
    chosen.groups.retain(|(_, fixes)| !fixes.is_empty());
    intents.retain(|fault, _| open.contains(fault));
    let updates = interrupt::survive(updates(lab, suite, diagnosis, open))?.unwrap_or_default();
    Ok(StaleTests { intents, updates })
}

/// Tries the best edit to the assertion of each of the `open` faults in one build, then the next best.
fn updates(
    lab: &Lab<'_>,
    suite: &Suite,
    diagnosis: &Diagnosis<'_>,
    open: Vec<usize>,
) -> Result<BTreeMap<usize, UpdatedTest>> {
    let &Diagnosis {
        program,
        evidence,
        ref faults,
        ..
    } = diagnosis;
    let run = |fault: &Fault| &evidence.runs[fault.tests[0].0];
    let edits = |fault: usize| {
        let test = program.test_named(&run(&faults[fault]).name);
        let test = test.map(|it| program.node(it.body));
        (
            fault,
            stale::updates(program, &faults[fault].symptom, test).into_iter(),
        )
    };
    let (mut waiting, mut updates) = (open.into_iter().map(edits).collect_vec(), BTreeMap::new());
    loop {
        let unsettled = waiting
            .iter_mut()
            .filter(|(fault, _)| !updates.contains_key(fault));
        let mut tried: Vec<(usize, Part)> = Vec::new();
        for (fault, part) in unsettled.filter_map(|(fault, parts)| Some((*fault, parts.next()?))) {
            // Tests that fail in one helper cannot each have it their way.
            let own = expr::extent(&part.edits);
            let meets = |other: &Part| {
                let theirs = expr::extent(&other.edits);
                other.file == part.file && own.start < theirs.end && theirs.start < own.end
            };
            if !tried.iter().any(|it| meets(&it.1)) {
                tried.push((fault, part));
            }
        }
        if tried.is_empty() {
            return Ok(updates);
        }
        lab.announce("Testing", "with the assertions updated");
        let runs = tried.iter().map(|it| run(&faults[it.0])).collect_vec();
        let padded = tried.iter().map(|it| with_all_lines(program, &it.1));
        let texts = texts(program, &padded.collect_vec());
        let cleared = regression::get_further(lab, suite, &runs, &texts)?;
        let kept = tried
            .iter()
            .zip(runs)
            .filter(|(_, run)| cleared.contains(&run.test));
        updates.extend(kept.map(|((fault, part), _)| (*fault, updated(program, part))));
    }
}

/// `part` with as many line breaks as it replaces, so that a failure's line still says which assertion it is.
fn with_all_lines(program: &Program, part: &Part) -> Part {
    let mut padded = part.clone();
    for edit in &mut padded.edits {
        edit.text
            .extend(program[part.file].text[edit.range.clone()].matches('\n'));
    }
    padded
}

/// The lines that `part` edits, as they are then.
fn updated(program: &Program, part: &Part) -> UpdatedTest {
    let (file, extent) = (&program[part.file], expr::extent(&part.edits));
    let (line, text) = (file.line_of(extent.start), apply(&file.text, &part.edits));
    let end = text.len() - (file.text.len() - extent.end);
    let lines = text.lines().take(text[..end].matches('\n').count() + 1);
    UpdatedTest {
        file: file.path.clone(),
        line,
        text: lines.skip(line - 1).join("\n"),
    }
}
