//! Takes one suite through all stages, from its first run to confirmed fixes.

use std::time::Instant;

use super::queue::Queue;
use super::{Run, contracts, flaky, generated, summary, waves};
use crate::diagnose::{self, Diagnosis};
use crate::error::Result;
use crate::findings::{Event, Findings, count};
use crate::lab::{DocTests, Suite, interrupt};
use crate::observe::Evidence;
use crate::source::Program;
use crate::validate::{Documented, Judge};

/// Runs the tests of `suite`, explains each fault and searches for its fixes until `deadline`.
///
/// Also says how the doc tests fare on the user's source, if that came to be known.
pub fn repair(
    run: &Run<'_>,
    suite: &Suite,
    documented: Option<Documented>,
    deadline: Instant,
) -> Result<(Findings, Option<DocTests>)> {
    let Run { lab, events, .. } = run;
    let (program, mut notes) = lab.program();
    events(Event::Stage("Testing", count(suite.ids().count(), "test")));
    let start = Instant::now();
    let outcomes = run.steady_baseline(suite)?;
    let mut evidence = Evidence::unwatched(suite, &outcomes);
    let failing = evidence.failing().count();
    if failing > 0 {
        events(Event::Stage("Observing", count(failing, "failing test")));
        // After Ctrl-C each later stage ends at once, and the report has what is known by then.
        let gathered = Evidence::gather(lab, &program, suite, &outcomes, deadline);
        evidence = interrupt::survive(gathered)?.unwrap_or(evidence);
    }
    let (mut findings, mut docs, mut flaky_docs) = (Findings::default(), None, Vec::new());
    if evidence.failing().next().is_some() {
        let (mut deadline, mut generated) = (deadline, None);
        if evidence.is_coarse {
            // A confirmation that starts in time must also end in time, and it costs about the same.
            let left = deadline.saturating_duration_since(Instant::now());
            deadline -= (start.elapsed() / 2).min(left / 5);
            interrupt::survive(type_suspects(run, &program, suite, &mut evidence))?;
            let reason =
                "the budget is too short for values and generated calls in so large a build";
            notes.push(format!(
                "the evidence is the tests' coverage alone, as {reason}"
            ));
        } else if run.settings.explores {
            let faults = diagnose::faults(&program, &evidence);
            match interrupt::survive(generated::around(run, &program, &mut evidence, &faults))? {
                Some(Ok(it)) => generated = Some(it),
                Some(Err(reason)) => {
                    notes.push(format!("the evidence is the tests alone, as {reason}"))
                }
                None => {}
            }
        }
        let diagnosis = Diagnosis::new(&program, &evidence);
        let generated = generated.as_ref();
        let experiments = contracts::Experiments {
            run,
            suite,
            diagnosis: &diagnosis,
            generated,
        };
        let offers = interrupt::survive(experiments.offers())?.unwrap_or_default();
        let corpus = generated.map(|it| &it.corpus);
        let judge = Judge::new(lab, suite, &diagnosis, corpus, documented, run.patience());
        let queue = Queue::new(&diagnosis, &run.patterns, run.settings);
        let outcome = waves::search(&diagnosis, queue, offers, &judge, deadline, *events)?;
        findings = summary::findings(&diagnosis, corpus, outcome, notes);
        docs = judge.known_docs().cloned();
        flaky_docs.extend(judge.flaky_docs());
    }
    let flaky = flaky::names(suite);
    findings.tests = outcomes.len() - flaky.len();
    flaky::set_aside(&mut findings, &[flaky, flaky_docs].concat());
    Ok((findings, docs))
}

/// Asks for the types in the functions that hold suspects.
fn type_suspects(
    run: &Run<'_>,
    program: &Program,
    suite: &Suite,
    evidence: &mut Evidence,
) -> Result<()> {
    let faults = diagnose::faults(program, evidence);
    let sites = faults.iter().flat_map(|it| it.suspects.keys());
    let functions = sites.map(|&it| program[it].function).collect();
    evidence.ask_types(&run.lab, program, suite, &functions)
}
