//! `cargo repair`: takes the tests through all stages, from their first run to confirmed fixes.

pub mod doc_tests;
mod findings;
pub mod from_trace;
mod generated;
mod search;
mod shortlist;
#[cfg(test)]
mod tests;

use std::time::Instant;

use repair_core::diagnose::{self, Diagnosis};
use repair_core::propose::experiments::{self, ExperimentContext, Phase};
use repair_core::propose::{Queue, SuspectSites};
use repair_lab::observe::{self, baseline};
use repair_lab::validate::{FailingDocTests, Validator};
use repair_lab::{DocTests, Lab, Suite, interrupt};
use repair_model::error::Result;
use repair_model::findings::{Findings, count};
use repair_model::options::Settings;

use self::search::Search;

/// Runs the tests, explains each fault and searches for its fixes until `deadline`.
pub fn run(lab: &Lab<'_>, suite: &Suite, deadline: Instant) -> Result<Findings> {
    let start = Instant::now();
    let (findings, docs) = repair_suite(lab, suite, None, deadline)?;
    match docs {
        Some(docs) if findings.faults.is_empty() => doc_tests::alone(lab, findings, docs, deadline),
        None if findings.faults.is_empty() => {
            let docs = lab.original_doc_tests(lab.settings.doc_test_time())?;
            doc_tests::alone(lab, findings, docs, deadline)
        }
        Some(docs) if !docs.failed.is_empty() && !findings.cures_all => {
            let has_time = Instant::now() + start.elapsed() * 2 < deadline;
            doc_tests::beside(lab, findings, docs, has_time.then_some(deadline))
        }
        _ => Ok(findings),
    }
}

/// The same for `suite` alone. Also says how the doc tests fare on the user's source, if that came to be known.
fn repair_suite(
    lab: &Lab<'_>,
    suite: &Suite,
    documented: Option<FailingDocTests>,
    mut deadline: Instant,
) -> Result<(Findings, Option<DocTests>)> {
    let (program, mut notes) = lab.program();
    lab.announce("Testing", count(suite.ids().count(), "test"));
    let start = Instant::now();
    let outcomes = baseline::run_steady(lab, suite)?;
    let mut evidence = observe::unwatched(suite, &outcomes);
    let failing = evidence.failing().count();
    if failing > 0 {
        lab.announce("Observing", count(failing, "failing test"));
        // After Ctrl-C each later stage ends at once, and the report has what is known by then.
        let gathered = observe::gather(lab, &program, suite, &outcomes, deadline);
        evidence = interrupt::survive(gathered)?.unwrap_or(evidence);
    }
    let (mut findings, mut docs, mut flaky_docs) = (Findings::default(), None, Vec::new());
    if evidence.failing().next().is_some() {
        let mut generated = None;
        if evidence.is_coarse {
            // A confirmation that starts in time must also end in time, and it costs about the same.
            let left = deadline.saturating_duration_since(Instant::now());
            deadline -= (start.elapsed() / 2).min(left / 5);
            let faults = diagnose::faults(&program, &evidence);
            let sites = faults.iter().flat_map(|it| it.suspects.keys());
            let functions = sites.map(|&it| program[it].function).collect();
            let asked = observe::ask_types(&mut evidence, lab, &program, suite, &functions);
            interrupt::survive(asked)?;
            let note = "the evidence is the tests' coverage alone, as the budget is too short \
                        for values and generated calls in so large a build";
            notes.push(note.to_owned());
        } else if lab.settings.explores {
            let faults = diagnose::faults(&program, &evidence);
            match interrupt::survive(generated::around(lab, &program, &mut evidence, &faults))? {
                Some(Ok(it)) => generated = Some(it),
                Some(Err(reason)) => {
                    notes.push(format!("the evidence is the tests alone, as {reason}"))
                }
                None => {}
            }
        }
        let diagnosis = Diagnosis::new(&program, &evidence);
        let (faults, generated) = (&diagnosis.faults, generated.as_ref());
        let validator = Validator::new(
            lab, suite, &program, &evidence, faults, generated, documented,
        );
        let result = find_fixes(lab, &diagnosis, &validator, deadline)?;
        findings = findings::of(&diagnosis, generated.map(|it| &it.0), result, notes);
        docs = validator.known_docs().cloned();
        flaky_docs.extend(validator.flaky_docs());
    }
    let flaky = suite.flaky_names();
    findings.tests = outcomes.len() - flaky.len();
    findings.set_aside(&[flaky, flaky_docs].concat());
    Ok((findings, docs))
}

/// Asks the strategies and the experiments, and has `validator` judge what they propose.
fn find_fixes(
    lab: &Lab<'_>,
    diagnosis: &Diagnosis<'_>,
    validator: &Validator<'_>,
    deadline: Instant,
) -> Result<search::SearchResult> {
    let &Settings { seed, shard, .. } = lab.settings;
    let suspects = &SuspectSites::new(diagnosis, &lab.patterns);
    let experiment = |phase, weight_to_beat, deadline| {
        let ctx = ExperimentContext {
            suspects,
            instruments: validator,
            shard,
            weight_to_beat,
            deadline,
        };
        experiments::run(phase, &ctx)
    };
    let leads = interrupt::survive(experiment(Phase::OnProbes, 0.0, deadline))?;
    let (program, faults) = (diagnosis.program, &diagnosis.faults);
    let queue = Queue::new(program, suspects.candidates(), seed, shard);
    let search = Search::new(program, faults, queue, validator, lab.events, deadline);
    search.run(leads.unwrap_or_default(), &|weight, end| {
        experiment(Phase::AfterFirstWave, weight, end)
    })
}
