//! The loop that owns the budget: it takes a run from the first build to its findings.

mod choice;
mod queue;
mod summary;
mod waves;

use std::time::{Duration, Instant};

use crate::diagnose;
use crate::error::{Error, Result};
use crate::findings::{Event, Findings};
use crate::lab::{self, Lab, Suite, Texts, Workspace};
use crate::observe::{self, Evidence, baseline};
use crate::options::{Selection, Settings};
use crate::validate::Judge;

/// Hears of a run's progress.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

/// Runs the tests, explains each fault and searches for its fixes.
pub fn repair(
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    events: Events<'_>,
) -> Result<Findings> {
    let start = Instant::now();
    lab::catch_interrupts()?;
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(selection.jobs.map_or(0, usize::from));
    threads
        .build_global()
        .map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
    let lab = Lab::open(workspace, selection, || {
        events(Event::Stage(
            "Waiting",
            "for another run in this workspace".into(),
        ))
    })?;
    events(Event::Stage(
        "Building",
        "the tests in a scratch copy".into(),
    ));
    let suite = first_build(&lab)?;
    let mut findings = investigate(&lab, &suite, settings, events)?;
    findings.stats.builds = lab.builds();
    findings.stats.seconds = start.elapsed().as_secs_f64();
    Ok(findings)
}

fn first_build(lab: &Lab<'_>) -> Result<Suite> {
    let errors = std::thread::scope(|scope| {
        let probe = scope.spawn(|| lab.install_probe(observe::RUNTIME));
        let errors = lab.build_all(&Texts::new());
        probe
            .join()
            .expect("installing the probe does not panic")
            .and(errors)
    })?;
    if !errors.is_empty() {
        // A library is built twice, with and without its unit tests, and says the same both times.
        let rendered =
            itertools::Itertools::unique(errors.iter().map(|error| error.rendered.as_str()));
        return Err(Error::Build(
            rendered.collect::<String>().trim_end().to_owned(),
        ));
    }
    lab.suite()
}

fn investigate(
    lab: &Lab<'_>,
    suite: &Suite,
    settings: &Settings,
    events: Events<'_>,
) -> Result<Findings> {
    let deadline = Instant::now() + settings.budget;
    let (program, notes) = lab.program();
    events(Event::Stage(
        "Testing",
        summary::count(suite.ids().count(), "test"),
    ));
    let outcomes = baseline::run(
        lab,
        suite,
        (settings.budget / 4).max(Duration::from_secs(2)),
    )?;
    let patience = settings.budget.max(Duration::from_secs(60));
    let failing = outcomes
        .iter()
        .filter(|outcome| outcome.failure.is_some())
        .count();
    if failing == 0 {
        return summary::of_doc_tests(&program, outcomes.len(), &lab.doc_tests(patience)?);
    }

    events(Event::Stage(
        "Observing",
        summary::count(failing, "failing test"),
    ));
    let evidence = Evidence::gather(lab, &program, suite, &outcomes)?;
    let faults = diagnose::faults(&program, &evidence);
    let judge = Judge::new(lab, &program, suite, &evidence, &faults, patience);
    let outcome = waves::search(
        &program,
        &evidence,
        &faults,
        &judge,
        settings.seed,
        deadline,
        events,
    )?;
    Ok(summary::findings(
        &program, &evidence, &faults, outcome, notes,
    ))
}
