//! Watches the tests run: coverage, values, call stacks, static types and the contract trace.
//!
//! It gathers `Evidence` and draws no conclusion from it.

pub mod baseline;
mod bisection;
pub mod flaky;
pub mod inspect;
mod probing;
pub mod regression;
pub mod trace;
mod types;
mod values;
mod waivers;
mod watching;

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, Probes, Run, TestId, TestOutcome, Trace, assume};
use repair_syntax::source::{FunctionId, Program, SiteId};

use self::watching::Watcher;
use crate::explore::DriverBuilder;
use crate::{Lab, Suite};

pub use probing::Probing;
pub use values::add_values;
pub use watching::watch_again;

/// A thorough search takes about as long as this many builds with probes in all functions.
const THOROUGH_BUILDS: u32 = 16;

/// Watches the failing tests, to learn what code matters. `builder` makes the build.
///
/// Where a thorough search would not end by `deadline`, the evidence is frugal.
pub fn cover(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    outcomes: &[TestOutcome],
    builder: &DriverBuilder<'_>,
    deadline: Instant,
) -> Result<Evidence> {
    let (mut evidence, start) = (unwatched(suite, outcomes), Instant::now());
    let targets = suite.targets_of(evidence.failing().map(|run| run.test));
    let mut probes = Probes::everywhere(program);
    probes.follow_tests(program, evidence.passing().map(|run| run.name.as_str()));
    let ((), in_build) = Probing::everything(program, 0).record(lab, |variables| {
        probes.build(program, &|texts| {
            builder.rehearse(texts, &targets, variables)
        })
    })?;
    probes.in_build = in_build.visits.into_keys().collect();
    (evidence.build_time, evidence.build_steps) = (start.elapsed(), in_build.steps);
    evidence.is_frugal = lab.is_large() && start + evidence.build_time * THOROUGH_BUILDS > deadline;

    let watcher = Watcher {
        lab,
        program,
        suite,
        has_values: false,
    };
    let failing = evidence.failing().collect_vec().into_par_iter();
    let mut runs = failing
        .map(|run| watcher.watch(run))
        .collect::<Result<Vec<_>>>()?;
    let recordings = runs.iter().flat_map(|run| &run.recording);
    let visited = recordings.map(|it| functions_of(program, it.visits.keys().copied()));
    probes.in_tests = visited.reduce(|a, b| &a & &b).unwrap_or_default();
    // Only a few functions will get values, and these tests help to choose them.
    if evidence.is_frugal {
        runs.extend(watcher.watch_passing(&evidence, deadline)?);
    }
    assume(program, &probes, runs.iter_mut());
    for run in runs {
        let position = run.test.0;
        evidence.runs[position] = run;
    }
    Ok(Evidence { probes, ..evidence })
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

fn functions_of(program: &Program, sites: impl Iterator<Item = SiteId>) -> BTreeSet<FunctionId> {
    sites.map(|site| program[site].function).collect()
}
