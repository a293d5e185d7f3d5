//! Generated calls around the faults that a repair works on.

use itertools::Itertools;
use repair_lab::Lab;
use repair_lab::explore::{Api, Corpus, Driver, ExplorationPlan};
use repair_model::error::Result;
use repair_model::evidence::Evidence;
use repair_model::fault::Fault;
use repair_syntax::source::Program;

/// How many passing and failing sequences are watched for the diagnosis.
const WATCHED: [usize; 2] = [24, 8];
const FUNCTIONS_IN_FOCUS: usize = 4;

/// Explores around `faults`, adds some runs to `evidence`, and gives the sequences that patches will
/// face, with their driver; or else the reason why there are none.
pub fn around<'a>(
    lab: &'a Lab<'_>,
    program: &Program,
    evidence: &mut Evidence,
    faults: &[Fault],
) -> Result<Result<(Corpus, Driver<'a>), &'static str>> {
    let suspects = |fault: &Fault| {
        let functions = fault.by_suspicion().map(|site| program[site].function);
        functions.unique().take(FUNCTIONS_IN_FOCUS).collect_vec()
    };
    let functions = faults.iter().flat_map(suspects).unique().collect_vec();
    let entries = functions.iter().filter_map(|&it| program.entry(it));
    let focus = entries.collect_vec();
    let libraries = lab.libraries();
    let home = functions.first().and_then(|&it| program[it].module.first());
    let library = libraries.iter().find(|it| Some(&it.name) == home);
    let Some(library) = library.or(libraries.first()) else {
        return Ok(Err("there is no library to call"));
    };
    lab.announce("Exploring", "around the failure");
    let mut api = Api::read(program, library, lab.settings);
    let Some(driver) = Driver::build(lab, &mut api, &evidence.probes.texts(program))? else {
        return Ok(Err("no public function can be called"));
    };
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
        return Ok(Err("no generated call reaches the suspect code"));
    }
    let sequences = exploration.samples.len();
    log::debug!("{} calls gave {sequences} sequences", exploration.calls);
    let corpus = Corpus::new(program, api, &driver, exploration)?;
    let targets = Vec::from_iter(faults.iter().filter_map(|it| it.signature.clone()));
    evidence.generated = corpus.watch(lab, program, &driver, &targets, WATCHED)?;
    log::debug!("{} of them were watched", evidence.generated.len());
    Ok(Ok((corpus, driver)))
}
