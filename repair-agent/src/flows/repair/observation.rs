//! Gathers the evidence on the failing tests: coverage, then values, then generated calls around the faults.

use std::time::Instant;

use itertools::Itertools;
use repair_core::diagnose;
use repair_lab::explore::{Api, Corpus, Driver, DriverBuilder, ExplorationPlan};
use repair_lab::observe::regression;
use repair_lab::{Lab, LibraryTarget, Suite, interrupt, observe};
use repair_model::error::Result;
use repair_model::evidence::{Evidence, TestOutcome};
use repair_model::fault::Fault;
use repair_model::findings::count;
use repair_syntax::source::{FunctionId, Program};

/// How many passing and failing sequences are watched for the diagnosis.
const WATCHED: [usize; 2] = [24, 8];
const FUNCTIONS_IN_FOCUS: usize = 4;

/// All that was seen.
pub struct Observation<'a> {
    pub evidence: Evidence,
    /// The sequences that patches will face, with their driver.
    pub generated: Option<(Corpus, Driver<'a>)>,
    /// Why there are none, though they were wanted.
    pub note: Option<String>,
}

/// Observes the tests of `suite`, which had `outcomes`. After Ctrl-C it gives what is known by then.
pub fn make<'a>(
    lab: &'a Lab<'_>,
    program: &Program,
    suite: &Suite,
    outcomes: &[TestOutcome],
    deadline: Instant,
) -> Result<Observation<'a>> {
    let mut evidence = observe::unwatched(suite, outcomes);
    let (failing, mut generated, mut note) = (evidence.failing().count(), None, None);
    if failing > 0 {
        lab.announce("Observing", count(failing, "failing test"));
        let gathered = gather(lab, program, suite, outcomes, &mut evidence, deadline);
        match interrupt::survive(gathered)? {
            Some(Ok(it)) => generated = Some(it),
            Some(Err(reason)) if lab.settings.explores => {
                note = Some(format!("the evidence is the tests alone, as {reason}"));
            }
            _ => {}
        }
    }
    Ok(Observation {
        evidence,
        generated,
        note,
    })
}

/// Fills `evidence`, and gives the generated sequences or the reason why there are none.
fn gather<'a>(
    lab: &'a Lab<'_>,
    program: &Program,
    suite: &Suite,
    outcomes: &[TestOutcome],
    evidence: &mut Evidence,
    deadline: Instant,
) -> Result<Result<(Corpus, Driver<'a>), &'static str>> {
    let mut libraries = lab.libraries();
    libraries.retain(|_| lab.settings.explores);
    let calling = |library: Option<&LibraryTarget>| {
        DriverBuilder::new(lab, library.map(|it| Api::read(program, it, lab.settings)))
    };
    let is_certain = libraries.len() == 1 && !lab.is_large();
    let mut builder = calling(libraries.first().filter(|_| is_certain));
    *evidence = observe::cover(lab, program, suite, outcomes, &builder, deadline)?;
    let mut faults = diagnose::faults(program, evidence);
    if faults.is_empty() {
        return Ok(Err("no test fails steadily"));
    }
    evidence.regressions = regression::find(lab, program, suite, evidence, &faults, deadline)?;
    if !evidence.regressions.is_empty() {
        faults = diagnose::faults(program, evidence);
    }
    if !is_certain && !evidence.is_frugal {
        let functions = in_focus(program, &faults);
        let home = functions.first().and_then(|&it| program[it].module.first());
        let library = libraries.iter().find(|it| Some(&it.name) == home);
        builder = calling(library.or(libraries.first()));
    }
    observe::add_values(lab, program, suite, evidence, &faults, &builder, deadline)?;
    match builder.finish() {
        _ if evidence.is_frugal => Ok(Err(
            "the budget is too short for generated calls in so large a build",
        )),
        (None, _) => Ok(Err("there is no library to call")),
        (_, None) => Ok(Err("no public function can be called")),
        (Some(api), Some(driver)) => {
            let corpus = explore(lab, program, evidence, api, &driver)?;
            Ok(corpus
                .map(|it| (it, driver))
                .ok_or("no generated call reaches the suspect code"))
        }
    }
}

/// Explores around the faults, and adds some runs to `evidence`. `None` if no call gets there.
fn explore(
    lab: &Lab<'_>,
    program: &Program,
    evidence: &mut Evidence,
    api: Api,
    driver: &Driver<'_>,
) -> Result<Option<Corpus>> {
    lab.announce("Exploring", "around the failure");
    let faults = diagnose::faults(program, evidence);
    let functions = in_focus(program, &faults).into_iter();
    let focus = functions.filter_map(|it| program.entry(it)).collect_vec();
    let tests = evidence
        .failing()
        .filter_map(|it| program.test_named(&it.name));
    let examples = tests.map(|test| program.node(test.body)).collect_vec();
    let plan = ExplorationPlan {
        examples: &examples,
        ..ExplorationPlan::focused(lab.settings, &focus)
    };
    let exploration = driver.explore_twice(program, &api, &plan)?;
    if exploration.samples.is_empty() {
        return Ok(None);
    }
    let sequences = exploration.samples.len();
    log::debug!("{} calls gave {sequences} sequences", exploration.calls);
    let corpus = Corpus::new(program, api, driver, exploration)?;
    let targets = Vec::from_iter(faults.iter().filter_map(|it| it.signature.clone()));
    evidence.generated = corpus.watch(lab, program, driver, &targets, WATCHED)?;
    log::debug!("{} of them were watched", evidence.generated.len());
    Ok(Some(corpus))
}

/// The most suspect functions of each of `faults`.
fn in_focus(program: &Program, faults: &[Fault]) -> Vec<FunctionId> {
    let suspects = |fault: &Fault| {
        let functions = fault.by_suspicion().map(|site| program[site].function);
        functions.unique().take(FUNCTIONS_IN_FOCUS).collect_vec()
    };
    faults.iter().flat_map(suspects).unique().collect()
}
