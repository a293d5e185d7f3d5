//! The named numbers that describe a candidate to the model.
//!
//! `docs/ranking.md` has their table. A change to one outdates the numbers that the model was fitted on.

use std::collections::{BTreeMap, HashSet};

use itertools::chain;
use repair_model::candidate::{Candidate, Effect};
use repair_model::fault::Fault;
use repair_model::findings::{FaultKind, FixKind};
use repair_model::generated::Difference;
use repair_model::verdict::Verdict;
use repair_probe::excuse::PanicDocStatus;
use repair_syntax::source::Program;

use super::shape::{Phrases, Rewrite};

/// Values by name. One that is absent is 0.
pub type Features = BTreeMap<String, f64>;

/// What is known of a candidate's place.
pub struct Surroundings<'a> {
    /// The source.
    pub program: &'a Program,
    /// The tokens of the fault's test.
    pub test_words: &'a HashSet<&'a str>,
    /// The code of the suspect files.
    pub phrases: &'a Phrases<'a>,
    /// The fault for which the site is most suspect.
    pub fault: &'a Fault,
    /// How suspect.
    pub suspicion: f64,
}

/// What can be said of an edit that is still to be written.
pub fn of_place(prior: f64, suspicion: f64) -> Features {
    named([
        ("edit.prior", prior.ln()),
        ("edit.suspicion", suspicion.ln()),
    ])
}

/// What can be said of `candidate` before any run.
pub fn of_edit(candidate: &Candidate, around: &Surroundings<'_>) -> Features {
    let &Surroundings { program, fault, .. } = around;
    let rewrite = Rewrite::of(program, candidate);
    let shape = rewrite.shape(around.phrases);
    let function = program[candidate.site].function;
    let failing = fault.symptom.stack.first().map(|&it| program[it].function);
    let own = named([
        (&format!("kind.{}", candidate.strategy), 1.0),
        ("edit.in_failing_function", flag(failing == Some(function))),
        (
            "edit.named_in_test",
            flag(around.test_words.contains(program[function].name.as_str())),
        ),
        ("edit.added", scale(shape.added.len())),
        ("edit.removed", scale(shape.removed.len())),
        ("edit.familiar", shape.familiar),
        ("edit.adds_exit", flag(shape.adds_exit())),
        ("edit.drops_exit", flag(shape.drops_exit())),
        ("edit.inverts", flag(shape.inverts())),
        ("edit.softens", flag(shape.softens())),
        ("edit.orphans", flag(shape.orphans(program, candidate))),
        ("edit.idle", flag(candidate.effect == Effect::Idle)),
    ]);
    chain!(of_place(candidate.prior, around.suspicion), own).collect()
}

/// What the tests and the generated calls say of `candidate`, which has `verdict` for some of `faults`.
pub fn of_verdict(candidate: &Candidate, verdict: &Verdict, faults: &[Fault]) -> Features {
    let is_code = candidate.effect.kind() == FixKind::Implementation;
    let is_touched = |it: &&Fault| is_code && it.suspects.contains_key(&candidate.site);
    let touched = faults.iter().filter(is_touched).count();
    let of_tests = named([
        ("runs.partial", flag(verdict.cured.len() < touched)),
        ("runs.distance", scale(verdict.distance).ln_1p()),
    ]);
    let Some(calls) = &verdict.generated else {
        return of_tests;
    };
    let cured = || verdict.cured.iter().map(|&it| &faults[it].symptom);
    // A test that wants another result or a panic wants it of other calls too.
    let is_crash = cured().all(|it| it.kind != FaultKind::Assertion);
    let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    // Even a few are many, so this rises steeply at first.
    let changed = (2.0 + 300.0 * share(calls.changed.len(), calls.passing)).ln();
    let of_calls = named([
        (
            "runs.changed_after_crash",
            flag(is_crash && !calls.changed.is_empty()) * changed,
        ),
        (
            "runs.changed_share",
            flag(!is_crash) * share(calls.changed_calls, calls.calls),
        ),
        ("runs.new_panic", flag(new_panics(verdict, faults) > 0)),
        ("runs.still_fails", flag(!calls.open.is_empty())),
        ("runs.cures_calls", flag(is_crash && calls.cured > 0)),
        ("runs.restores_old", flag(calls.restored > 0)),
        ("runs.strays_from_old", flag(calls.strayed > 0)),
    ]);
    chain!(of_tests, of_calls).collect()
}

/// How many generated sequences a fix makes panic, where neither a test nor the docs ask for that.
pub(super) fn new_panics(verdict: &Verdict, faults: &[Fault]) -> usize {
    if verdict
        .cured
        .iter()
        .any(|&it| faults[it].symptom.wants_panic())
    {
        return 0;
    }
    let broken = verdict.generated.iter().flat_map(|it| &it.broken);
    let crashes = broken.filter_map(Difference::crash);
    crashes
        .filter(|it| it.doc_status == PanicDocStatus::Undocumented)
        .count()
}

/// What the search as a whole says of a fix: so many others pass `alike` and `apart`, among so many `suspects`.
pub fn of_search(alike: usize, apart: usize, suspects: usize) -> Features {
    named([
        ("search.bias", 1.0),
        ("search.rivals_alike", scale(alike)),
        ("search.rivals_apart", scale(apart)),
        ("search.suspects", scale(suspects)),
    ])
}

/// What is known of a suggestion for a logged panic, which has met no test.
pub fn of_suggestion(prior: f64) -> Features {
    named([("panic.bias", 1.0), ("panic.prior", prior.ln())])
}

pub(crate) fn flag(it: bool) -> f64 {
    f64::from(u8::from(it))
}

pub(crate) fn scale(count: usize) -> f64 {
    (count as f64).ln_1p()
}

fn named<const N: usize>(values: [(&str, f64); N]) -> Features {
    let present = values.into_iter().filter(|&(_, value)| value != 0.0);
    present
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
