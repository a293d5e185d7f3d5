//! `cargo repair --trace`: turns the incidents of a trace into failing tests, and repairs those.

use std::collections::HashMap;
use std::time::Instant;

use itertools::Itertools;
use repair_core::diagnose::recorded;
use repair_core::trace_summary::Incident;
use repair_lab::explore::{
    Api, Driver, Exploration, ExplorationPlan, FailingSequence, Reproducers,
};
use repair_lab::{Lab, LibraryTarget};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::findings::{Findings, count, fingerprints};
use repair_probe::shrink;
use repair_syntax::source::{Origin, Program};

use crate::flows::explore;

/// The calls of each round. Most incidents show in the first, and the search ends when all have.
const ROUNDS: [u64; 4] = [20_000, 80_000, 320_000, 1_280_000];

/// Spends up to a quarter of the budget on reproducing `incidents`, and the rest on all that then fails.
pub fn run(lab: &Lab<'_>, incidents: &[Incident]) -> Result<Findings> {
    lab.first_build(|| lab.build_all(&Texts::new()))?;
    let deadline = Instant::now() + lab.settings.budget;
    let explored_by = Instant::now() + lab.settings.budget / 4;
    let (program, _) = lab.program();

    let mut reproduced = Findings {
        sources: fingerprints(&program),
        ..Findings::default()
    };
    let mut open = incidents.iter().collect_vec();
    let libraries = lab.libraries();
    for (done, library) in libraries.iter().enumerate() {
        if lab.settings.explores && !open.is_empty() {
            let left = explored_by.saturating_duration_since(Instant::now());
            let end = Instant::now() + left / (libraries.len() - done) as u32;
            reproduce(lab, &program, library, end, &mut open, &mut reproduced)?;
        }
    }

    let mut findings = match explore::repair(lab, reproduced.clone(), deadline) {
        Err(Error::NoTests) if !open.is_empty() => reproduced,
        repaired => repaired?,
    };
    for incident in open {
        // One of the user's own tests may fail through it.
        let mut faults = findings.faults.iter_mut();
        if let Some(fault) = faults.find(|it| incident.is_told_by(&it.message)) {
            fault.explanation.push(incident.tally());
            continue;
        }
        let reason = if lab.settings.explores {
            "neither the tests nor generated calls reproduce it; a test that fails through it can get a fix"
        } else {
            "no test fails through it, and `--no-explore` rules out generated calls"
        };
        let mut fault = recorded::finding(&program, incident);
        fault.explanation.push(reason.to_owned());
        findings.faults.push(fault);
        findings.cures_all = false;
    }
    if incidents.is_empty() {
        findings.notes.push("the trace holds no violation".into());
    }
    Ok(findings)
}

/// Moves the incidents that calls of `library` can show from `open` to `findings`, each with a test.
fn reproduce(
    lab: &Lab<'_>,
    program: &Program,
    library: &LibraryTarget,
    end: Instant,
    open: &mut Vec<&Incident>,
    findings: &mut Findings,
) -> Result<()> {
    let mut api = Api::read(program, library, lab.settings);
    let time = end.saturating_duration_since(Instant::now());
    let Some(driver) = Driver::counting(lab, program, &mut api)? else {
        return Ok(());
    };
    let goal = format!("toward {}", count(open.len(), "recorded violation"));
    lab.announce("Exploring", goal);
    // A slow build of the driver must not leave the search without time.
    let end = end.max(Instant::now() + time / 2);
    let exploration = explore_toward(lab, program, &api, &driver, open, end)?;
    findings.stats.calls += exploration.calls;

    let (mut tests, mut positions) = (Reproducers::new(&api), HashMap::new());
    for incident in std::mem::take(open) {
        let mut is_shown = false;
        for FailingSequence { steps, crash } in showing(&exploration, incident) {
            if !positions.contains_key(&crash.key())
                && let Some(mut fault) =
                    explore::finding(lab, program, &api, &driver, steps, crash.doc_status)?
            {
                tests.add(steps.clone(), &mut fault);
                positions.insert(crash.key(), findings.faults.len());
                findings.faults.push(fault);
            }
            if let Some(&position) = positions.get(&crash.key()) {
                findings.faults[position].explanation.push(incident.tally());
                is_shown = true;
            }
        }
        open.extend((!is_shown).then_some(incident));
    }
    tests.install(lab)
}

/// Explores around the functions of `incidents`, with their numbers, until all show or `end` has come.
fn explore_toward(
    lab: &Lab<'_>,
    program: &Program,
    api: &Api,
    driver: &Driver<'_>,
    incidents: &[&Incident],
    end: Instant,
) -> Result<Exploration> {
    let titles = incidents.iter().map(|it| &it.first.function).collect_vec();
    let focus = program
        .functions()
        .filter(|(_, function)| titles.contains(&&function.title()))
        .filter_map(|(id, _)| program.entry(id))
        .collect_vec();
    let recorded = example(incidents.iter().flat_map(|it| &it.numbers));
    let numbers = recorded.functions().map(|(_, it)| recorded.node(it.body));
    let tests = program.functions().filter(|(_, it)| it.is_test);
    let tests = tests.map(|(_, it)| program.node(it.body));
    let examples = numbers.chain(tests).collect_vec();

    // A clause that is not in the source may be a dependency's, which is worth the first round alone.
    let mut awaited = incidents.to_vec();
    awaited.retain(|it| recorded::clause(program, it).is_some());
    let mut exploration = Exploration::default();
    for calls in ROUNDS {
        let plan = ExplorationPlan {
            seed: lab.settings.seed.wrapping_add(calls),
            time: end.saturating_duration_since(Instant::now()),
            calls,
            is_tame: false,
            focus: &focus,
            samples: 0,
            examples: &examples,
        };
        exploration = exploration.merge(driver.explore_twice(program, api, &plan)?);
        let shows = |incident: &Incident| showing(&exploration, incident).next().is_some();
        if awaited.iter().copied().all(shows) {
            break;
        }
    }
    Ok(exploration)
}

/// The sequences that end in `incident`, smallest first. A precondition has one for each caller.
fn showing<'a>(
    exploration: &'a Exploration,
    incident: &Incident,
) -> impl Iterator<Item = &'a FailingSequence> {
    let found = exploration.found.values();
    let found = found.filter(|it| {
        incident.is_told_by(&it.crash.message) || incident.is_caused_by(&it.crash.message)
    });
    // The function that found an invariant false is the likeliest to have broken it.
    let found = found.max_set_by_key(|it| incident.is_told_by(&it.crash.message));
    found
        .into_iter()
        .sorted_by_key(|it| shrink::size(&it.steps))
}

/// A function that mentions `numbers`, since an exploration favours the literals of its examples.
fn example<'a>(numbers: impl Iterator<Item = &'a i128>) -> Program {
    let origin = Origin {
        paths: Vec::new(),
        module: Vec::new(),
        is_test: true,
        owns_folder: true,
    };
    let text = format!("fn recorded() {{ [{}]; }}", numbers.format(", "));
    let mut program = Program::default();
    program
        .add("recorded.rs", &text, &origin)
        .expect("a list of integers parses");
    program
}
