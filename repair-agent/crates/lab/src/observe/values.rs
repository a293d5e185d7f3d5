//! The second look at the tests: types and values in the code that the failing ones reach.

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::{Itertools, chain};
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, NAMED, Recording, Run, assume, terms, violated};
use repair_model::fault::Fault;
use repair_syntax::source::{FunctionId, Program};

use super::watching::Watcher;
use super::{functions_of, types, waivers};
use crate::explore::DriverBuilder;
use crate::{Lab, Suite};

/// Value probes cost build time, so the functions furthest from a failure go without.
const MOST_VALUE_PROBES: usize = 2_000;
const MOST_SHOWING_SITES: usize = 200;
const MOST_COMMANDS: usize = 12;

/// Adds types and values to `evidence`, which has coverage and shows `faults`. `builder` makes the build.
pub fn add_values(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    evidence: &mut Evidence,
    faults: &[Fault],
    builder: &DriverBuilder<'_>,
    deadline: Instant,
) -> Result<()> {
    let failing = evidence.failing().collect_vec();
    let mut nearest = by_nearness(program, &failing);
    let mut assumed = likely_assumed(program, evidence);
    if evidence.is_frugal {
        let sites = |it: &Fault| {
            chain!(it.suspects.keys(), &it.symptom.stack)
                .copied()
                .collect_vec()
        };
        let suspect = functions_of(program, faults.iter().flat_map(sites));
        nearest.retain(|it| suspect.contains(it));
        assumed.retain(|it| suspect.contains(it));
    }
    let violations = failing.iter().filter_map(|run| run.trace.violations.last());
    let waived = violations
        .filter_map(|it| violated(program, it))
        .filter(|&(clause, _)| waivers::may_waive(program, clause));
    let waived = waived.map(|(_, conjunct)| conjunct).collect_vec();
    // A function that refused the call has not run, but will once its clause is off.
    let refusing = waived.iter().filter_map(|&it| program.function_around(it));
    let commands = commands(program, &nearest);
    let wanted = chain!(refusing, nearest, commands).unique().collect_vec();

    let mut targets = suite.targets_of(failing.iter().map(|run| run.test));
    assumed.extend(&wanted);
    let types = types::ask(lab, program, &assumed, &targets)?;
    let file = |&function: &FunctionId| program[function].node.file;
    let files: BTreeSet<_> = wanted.iter().map(file).collect();
    let mut probes = (evidence.probes).narrowed(program, |it| files.contains(&file(&it)));
    waived.iter().for_each(|it| probes.allow_waiving(it.id()));
    // Each use of a macro may give its variables other types.
    for function in wanted.into_iter().filter(|&it| !program[it].is_macro()) {
        if probes.values() >= MOST_VALUE_PROBES {
            break;
        }
        for (site, _) in program.sites_of(function) {
            probes.record(program, site, terms::at(program, &types, site));
        }
    }
    let suspects = faults.iter().map(|it| it.by_suspicion().enumerate());
    let suspects = suspects.kmerge().map(|(_, site)| site).unique();
    for site in suspects.take(MOST_SHOWING_SITES) {
        probes.show(program, &types, site);
    }
    if !evidence.is_frugal {
        targets = suite.targets_of(suite.ids());
    }
    probes.build(program, &|texts| builder.build(texts, &targets))?;

    let watcher = Watcher {
        lab,
        program,
        suite,
        has_values: true,
    };
    let again = failing.into_par_iter().filter(|run| !run.is_blocked());
    let mut runs = again
        .map(|run| watcher.watch(run))
        .collect::<Result<Vec<_>>>()?;
    runs.extend(watcher.watch_passing(evidence, deadline)?);
    assume(program, &probes, runs.iter_mut());
    for mut run in runs {
        let first = &mut evidence.runs[run.test.0];
        // Where calling queries has disturbed a failing test, its bare coverage still holds.
        if run.failed() && run.recording.is_none() {
            continue;
        }
        if run.failed() {
            // These quote their clauses as written, with no waiver woven in.
            run.trace.violations = std::mem::take(&mut first.trace.violations);
        }
        *first = run;
    }
    (evidence.types, evidence.probes) = (types, probes);
    Ok(())
}

/// The behavioural model needs the commands of the types of `reached`, which the failing tests may not call.
fn commands(program: &Program, reached: &[FunctionId]) -> Vec<FunctionId> {
    let owners = reached.iter().filter_map(|&id| program[id].owner_name());
    let owners: BTreeSet<_> = owners.collect();
    let commands = program.functions().filter(|(_, function)| {
        let owner = function.owner_name();
        terms::is_command(function) && owner.is_some_and(|name| owners.contains(name))
    });
    commands.map(|(id, _)| id).take(MOST_COMMANDS).collect()
}

/// The functions that the failing tests are assumed to depend on, as far as their types are worth asking for.
///
/// Those of a build tool take a build of their own, so it must be named, or be all that there is.
fn likely_assumed(program: &Program, evidence: &Evidence) -> BTreeSet<FunctionId> {
    let recordings = evidence.failing().flat_map(|run| &run.recording);
    let sites = recordings.flat_map(|recording| {
        let is_likely = move |odds| odds >= NAMED || recording.visits.is_empty();
        let assumed = recording.assumed.iter();
        assumed.filter_map(move |(&site, &odds)| is_likely(odds).then_some(site))
    });
    let mut functions = functions_of(program, sites);
    let unobserved = &evidence.probes.unobserved;
    functions.retain(|it| program[*it].may_be_constant() || !unobserved.contains(it));
    functions
}

/// The functions that `runs` reach: those on the stack at a failure, then the latest to run.
fn by_nearness(program: &Program, runs: &[&Run]) -> Vec<FunctionId> {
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
