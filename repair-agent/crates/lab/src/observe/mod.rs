//! Watches the tests run: coverage, values, call stacks, static types and the contract trace.
//!
//! It gathers `Evidence` and draws no conclusion from it.

pub mod baseline;
pub mod flaky;
mod probing;
pub mod trace;
mod types;
mod waivers;
mod watching;

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::{Itertools, chain};
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{
    Evidence, NAMED, Probes, Recording, Run, TestId, TestOutcome, Trace, assume, terms, violated,
};
use repair_syntax::source::{FunctionId, Program, SiteId};

use crate::{Lab, Mode, Suite};

pub use probing::Probing;
pub use watching::watch_again;

/// A program with more sites than this is large: its builds may take much of the budget.
const LARGE: usize = 2_500;
/// A thorough search takes about as long as this many builds with probes in all functions.
const THOROUGH_BUILDS: u32 = 24;
/// The passing tests of a large program are watched for one such part of the time left.
const WATCHING_PARTS: u32 = 12;

/// Value probes cost build time, so the functions furthest from a failure go without.
const MOST_VALUE_PROBES: usize = 2_000;
const MOST_COMMANDS: usize = 12;

/// Watches the failing tests to learn what code matters, then all tests in that code.
///
/// Where that would leave too little of the time until `deadline`, the evidence is coarse.
pub fn gather(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    outcomes: &[TestOutcome],
    deadline: Instant,
) -> Result<Evidence> {
    let has_failed = |test: &TestId| outcomes[test.0].failure.is_some();
    let failing = suite.ids().filter(has_failed).collect_vec();
    let targets = suite.targets_of(failing.iter().copied());
    let watch = |test: TestId, has_values| {
        watching::watch(lab, program, suite, (test, &outcomes[test.0]), has_values)
    };
    let watch_all = |tests: Vec<TestId>| -> Result<Vec<Run>> {
        let runs = tests.into_par_iter().map(|test| watch(test, true));
        runs.collect()
    };

    let start = Instant::now();
    let mut counting = Probes::everywhere(program);
    let ((), in_build) = Probing::everything(program, 0).record(lab, |variables| {
        counting.build(program, &|texts| {
            lab.build_recorded(texts, &targets, variables)
        })
    })?;
    counting.in_build = in_build.visits.into_keys().collect();
    let (build_time, build_steps) = (start.elapsed(), in_build.steps);
    let is_coarse =
        program.sites().count() > LARGE && start + build_time * THOROUGH_BUILDS > deadline;
    let mut first = watch_all(failing)?;
    assume(program, &counting, first.iter_mut());
    let visited = || {
        let recordings = first.iter().flat_map(|run| &run.recording);
        recordings.map(|it| functions_of(program, it.visits.keys()))
    };
    counting.in_tests = visited().reduce(|a, b| &a & &b).unwrap_or_default();
    let mut reached: BTreeSet<_> = visited().flatten().collect();
    let assumed = likely_assumed(program, &counting, &first);
    let nearby = |reached: &BTreeSet<FunctionId>| {
        let file = |function: FunctionId| program[function].node.file;
        let files: BTreeSet<_> = reached.iter().copied().map(file).collect();
        counting.narrowed(program, |function| files.contains(&file(function)))
    };
    if is_coarse {
        let mut evidence = Evidence {
            probes: nearby(&reached),
            is_coarse,
            build_time,
            build_steps,
            ..unwatched(suite, outcomes)
        };
        let now = Instant::now();
        let end = now + deadline.saturating_duration_since(now) / WATCHING_PARTS;
        let is_built = |run: &&Run| {
            let mut built = first.iter().map(|failing| failing.test);
            built.any(|test| suite.share_target(test, run.test))
        };
        let quickest = evidence.passing().filter(is_built);
        let quickest = quickest.sorted_by_key(|run| run.outcome.time);
        let due = quickest.take_while(|run| Instant::now() + run.outcome.time * 4 < end);
        let passing = due.par_bridge().map(|run| watch(run.test, false));
        for run in chain!(passing.collect::<Result<Vec<_>>>()?, first) {
            let position = run.test.0;
            evidence.runs[position] = run;
        }
        assume(program, &evidence.probes, evidence.runs.iter_mut());
        return Ok(evidence);
    }
    // The behavioural model needs the commands of the same types, which the failing tests may not call.
    let owners = reached.iter().filter_map(|&id| program[id].owner_name());
    let owners: BTreeSet<_> = owners.collect();
    let commands = program.functions().filter(|(_, function)| {
        let owner = function.owner_name();
        terms::is_command(function) && owner.is_some_and(|name| owners.contains(name))
    });
    let commands = commands.map(|(id, _)| id).take(MOST_COMMANDS).collect_vec();
    let violations = first.iter().filter_map(|run| run.trace.violations.last());
    let waived = violations
        .filter_map(|it| violated(program, it))
        .filter(|&(clause, _)| waivers::may_waive(program, clause));
    let waived = waived.map(|(_, conjunct)| conjunct).collect_vec();
    // A function that refused the call has not run, but will once its clause is off.
    let refusing = waived.iter().filter_map(|&it| program.function_around(it));
    let refusing = refusing.collect_vec();
    reached.extend(commands.iter().chain(&refusing));
    let types = types::ask(lab, program, &(&reached | &assumed), &targets)?;

    let mut probes = nearby(&reached);
    waived.iter().for_each(|it| probes.allow_waiving(it.id()));
    for function in chain!(refusing, by_nearness(program, &first), commands).unique() {
        if probes.values() >= MOST_VALUE_PROBES {
            break;
        }
        // Each use of a macro may give its variables other types.
        if program[function].is_macro() {
            continue;
        }
        for (site, _) in program.sites_of(function) {
            probes.record(program, site, terms::at(program, &types, site));
        }
    }
    let targets = suite.targets_of(suite.ids());
    probes.build(program, &|texts| lab.build(texts, Mode::Woven, &targets))?;
    let mut runs = watch_all(suite.ids().collect())?;
    // Where calling queries has disturbed a failing test, its bare coverage still holds.
    for run in first.into_iter().filter(|it| !suite.is_flaky(it.test)) {
        let second = &mut runs[run.test.0];
        if second.recording.is_none() {
            *second = run;
        } else {
            // These quote their clauses as written, with no waiver woven in.
            second.trace.violations = run.trace.violations;
        }
    }
    assume(program, &probes, runs.iter_mut());
    Ok(Evidence {
        runs,
        generated: Vec::new(),
        types,
        probes,
        is_coarse,
        build_time,
        build_steps,
    })
}

/// Adds the types in `functions` to coarse evidence.
pub fn ask_types(
    evidence: &mut Evidence,
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    functions: &BTreeSet<FunctionId>,
) -> Result<()> {
    let targets = suite.targets_of(evidence.failing().map(|run| run.test));
    evidence.types = types::ask(lab, program, functions, &targets)?;
    Ok(())
}

/// No more than `outcome` tells; for a flaky test, not even that.
fn unwatched_run(suite: &Suite, test: TestId, outcome: &TestOutcome) -> Run {
    Run {
        test,
        name: suite[test].name.clone(),
        outcome: TestOutcome {
            failure: outcome.failure.clone().filter(|_| !suite.is_flaky(test)),
            ..*outcome
        },
        recording: None,
        trace: Trace::default(),
    }
}

/// No more than the `outcomes` tell.
pub fn unwatched(suite: &Suite, outcomes: &[TestOutcome]) -> Evidence {
    let run = |test: TestId| unwatched_run(suite, test, &outcomes[test.0]);
    Evidence {
        runs: suite.ids().map(run).collect(),
        ..Evidence::default()
    }
}

fn functions_of<'a>(
    program: &Program,
    sites: impl Iterator<Item = &'a SiteId>,
) -> BTreeSet<FunctionId> {
    sites.map(|&site| program[site].function).collect()
}

/// The functions that `runs` are assumed to depend on, as far as their types are worth asking for.
///
/// Those of a build tool take a build of their own, so it must be named, or be all that there is.
fn likely_assumed(program: &Program, probes: &Probes, runs: &[Run]) -> BTreeSet<FunctionId> {
    let recordings = runs.iter().flat_map(|run| &run.recording);
    let sites = recordings.flat_map(|recording| {
        let is_likely = move |odds| odds >= NAMED || recording.visits.is_empty();
        let assumed = recording.assumed.iter();
        assumed.filter_map(move |(site, &odds)| is_likely(odds).then_some(site))
    });
    let mut functions = functions_of(program, sites);
    functions.retain(|it| program[*it].may_be_constant() || !probes.unobserved.contains(it));
    functions
}

/// The functions that `runs` reach: those on the stack at a failure, then the latest to run.
fn by_nearness(program: &Program, runs: &[Run]) -> Vec<FunctionId> {
    let recordings = || runs.iter().flat_map(|run| &run.recording);
    let stops = recordings().flat_map(|recording| recording.stops.last());
    let stacks = stops.flat_map(|stop| &stop.stack);
    let ages = recordings().flat_map(|Recording { visits, steps, .. }| {
        visits
            .iter()
            .map(move |(site, latest)| (steps - latest, site))
    });
    let sites = stacks.chain(ages.sorted().map(|(_, site)| site));
    sites.map(|&site| program[site].function).unique().collect()
}
