//! `cargo repair`: takes the tests through all stages, from their first run to confirmed fixes.

pub mod doc_tests;
mod findings;
pub mod from_trace;
mod observation;
mod proposer;
mod search;
mod shortlist;
mod stale;
#[cfg(test)]
mod tests;

use std::time::Instant;

use repair_core::diagnose::Diagnosis;
use repair_core::propose::experiments::{self, ExperimentContext, Lead, Phase};
use repair_core::propose::{Queue, SuspectSites};
use repair_lab::explore::Corpus;
use repair_lab::observe::baseline;
use repair_lab::validate::{DocTestBaseline, Validator};
use repair_lab::{Lab, Suite, interrupt};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::findings::{Findings, count};
use repair_model::options::Settings;

use self::observation::Observation;
use self::proposer::Proposer;
use self::search::{Search, SearchResult};

/// A search that has just ended.
pub struct Searched<'a> {
    pub diagnosis: &'a Diagnosis<'a>,
    pub suspects: &'a SuspectSites<'a>,
    pub validator: &'a Validator<'a>,
    pub result: &'a SearchResult,
}

/// Looks at one, and may still use its lab.
type Inspector<'a> = &'a dyn Fn(&Searched<'_>) -> Result<()>;

/// Runs the tests, explains each fault and searches for its fixes until `deadline`.
///
/// The time that the doc tests take at first does not count.
pub fn run(lab: &Lab<'_>, suite: Suite, deadline: Instant) -> Result<Findings> {
    run_inspected(lab, suite, deadline, &|_| Ok(()))
}

/// The same, and shows the search to `inspect`, if there is one.
pub fn run_inspected(
    lab: &Lab<'_>,
    mut suite: Suite,
    deadline: Instant,
    inspect: Inspector<'_>,
) -> Result<Findings> {
    let start = Instant::now();
    if suite.has_doc_tests() {
        lab.announce("Testing", "the documentation");
    }
    let original = lab.screened_doc_tests(&suite)?;
    let added = lab.add_stand_ins(&original)?;
    if !added.is_empty() {
        suite = lab.suite_with(&Texts::new())?;
    }
    let tests = added.iter().flat_map(|it| &it.tests);
    let names = tests.map(|it| (it.name.clone(), it.doc_test.clone()));
    let mut docs = DocTestBaseline {
        original,
        stand_ins: names.collect(),
    };
    let mut findings = repair_suite(lab, &suite, &docs, deadline + start.elapsed(), inspect)?;
    doc_tests::unmask(&mut findings, &added);
    // That nothing fails is for rustdoc alone to say.
    if findings.faults.is_empty() && docs.original.is_screened && docs.original.all_pass() {
        lab.build_all(&Texts::new())?;
        docs.original = lab.doc_tests(&suite)?;
    }
    doc_tests::add_unrepaired(lab, &mut findings, &docs.original);
    if findings.faults.is_empty() && findings.has_flaky_tests() {
        findings.notes.push("only flaky tests fail".to_owned());
    } else if findings.faults.is_empty() && findings.stats.tests == 0 {
        return Err(Error::NoTests);
    }
    Ok(findings)
}

/// The same for the binaries of `suite`, among which are the stand-ins of `docs`.
fn repair_suite(
    lab: &Lab<'_>,
    suite: &Suite,
    docs: &DocTestBaseline,
    mut deadline: Instant,
    inspect: Inspector<'_>,
) -> Result<Findings> {
    let (program, mut notes) = lab.program();
    lab.announce("Testing", count(suite.ids().count(), "test"));
    let outcomes = baseline::run_steady(lab, suite)?;
    // Slow tests must not leave the search without time.
    deadline = deadline.max(Instant::now() + lab.settings.budget / 4);
    let Observation {
        evidence,
        generated,
        note,
    } = observation::make(lab, &program, suite, &outcomes, deadline)?;
    let (mut findings, mut flaky_docs) = (Findings::default(), Vec::new());
    if evidence.failing().next().is_some() {
        notes.extend(note);
        if evidence.is_frugal {
            // A confirmation that starts in time must also end in time.
            let left = deadline.saturating_duration_since(Instant::now());
            deadline -= evidence.build_time.min(left / 5);
        }
        let diagnosis = Diagnosis::new(&program, &evidence);
        findings::announce(&diagnosis, lab.events);
        let (faults, generated) = (&diagnosis.faults, generated.as_ref());
        let validator = Validator::new(lab, suite, &program, &evidence, faults, generated, docs);
        let corpus = generated.map(|it| &it.0);
        let mut result = find_fixes(lab, &diagnosis, &validator, corpus, deadline, inspect)?;
        let stale = stale::review(lab, suite, &diagnosis, &mut result.chosen)?;
        findings = findings::of(&diagnosis, corpus, result, &stale, notes);
        findings::lay_out(lab.workspace, &mut findings);
        flaky_docs.extend(validator.flaky_docs());
    }
    let flaky = suite.flaky_names();
    let uncounted = flaky.len() + docs.stand_ins.len();
    findings.stats.tests = outcomes.len().saturating_sub(uncounted);
    findings.notes.extend(suite.notes());
    findings.set_aside(&[flaky, flaky_docs].concat());
    Ok(findings)
}

/// Asks the strategies and the experiments, and has `validator` judge what they propose.
fn find_fixes(
    lab: &Lab<'_>,
    diagnosis: &Diagnosis<'_>,
    validator: &Validator<'_>,
    corpus: Option<&Corpus>,
    deadline: Instant,
    inspect: Inspector<'_>,
) -> Result<SearchResult> {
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
    let mut leads = leads.unwrap_or_default();
    leads.extend(suspects.reversals().map(Lead::LastResort));
    interrupt::survive(validator.consult_old_code())?;
    let (program, faults) = (diagnosis.program, &diagnosis.faults);
    let queue = Queue::new(program, suspects.candidates(), seed, shard);
    let search = Search::new(program, faults, queue, validator, lab.events, deadline);
    let command = lab.settings.proposer.as_deref();
    let proposer = command.map(|command| Proposer {
        command,
        lab,
        diagnosis,
        suspects,
        validator,
        corpus,
    });
    let consult = |search: &mut Search<'_>| {
        proposer
            .as_ref()
            .map_or(Ok(Vec::new()), |it| it.consult(search))
    };
    let later = |weight, end| experiment(Phase::AfterFirstWave, weight, end);
    let result = search.run(leads, &later, &consult)?;
    inspect(&Searched {
        diagnosis,
        suspects,
        validator,
        result: &result,
    })?;
    Ok(result)
}
