//! Watches the tests run: coverage, values, call stacks, static types and the contract trace.
//!
//! It gathers `Evidence` and draws no conclusion from it.

pub mod baseline;
mod declared;
pub mod flaky;
mod probes;
mod recording;
pub mod terms;
mod trace;
mod types;
mod waivers;
mod watching;

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;

pub use baseline::{Failure, Outcome};
pub use declared::type_of;
pub use probes::Probes;
pub use recording::{Evaluation, Probing, Recording, Sample};
pub use terms::Term;
pub use trace::Trace;
pub use types::Types;
pub use waivers::violated;
pub use watching::watch_again;

use crate::error::Result;
use crate::lab::{Lab, Mode, Suite, TestId};
use crate::source::{FunctionId, Program, SiteId, syntax};

/// A program with more sites than this is large: its builds may take much of the budget.
const LARGE: usize = 2_500;
/// A thorough search takes about as long as this many builds with probes in all functions.
const THOROUGH_BUILDS: u32 = 24;
/// The passing tests of a large program are watched for one such part of the time left.
const WATCHING_PARTS: u32 = 12;

/// Value probes cost build time, so the functions furthest from a failure go without.
const MOST_VALUE_PROBES: usize = 2_000;
const MOST_COMMANDS: usize = 12;

/// All that was seen of the tests on the user's source.
#[derive(Debug, Default)]
pub struct Evidence {
    /// One for each test of the suite, in its order.
    pub runs: Vec<Run>,
    /// Generated sequences that reach the suspect code: passing ones, and those that fail as a test does.
    pub generated: Vec<Run>,
    /// The types in the functions that failing tests reach.
    pub types: Types,
    /// What was recorded where.
    pub probes: Probes,
    /// Whether time was too short for more than coverage. Then no types have been asked for either.
    pub is_coarse: bool,
}

/// One test or generated sequence on the user's source.
#[derive(Debug)]
pub struct Run {
    /// Which test; of no meaning for a generated sequence.
    pub test: TestId,
    /// Its name.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// What the probes saw; `None` if it ended otherwise when it was watched.
    pub recording: Option<Recording>,
    /// What its contracts recorded.
    pub trace: Trace,
}

impl Run {
    /// No more than `outcome` tells; for a flaky test, not even that.
    fn unwatched(suite: &Suite, test: TestId, outcome: &Outcome) -> Self {
        Self {
            test,
            name: suite[test].name.clone(),
            outcome: Outcome {
                failure: outcome.failure.clone().filter(|_| !suite.is_flaky(test)),
                ..*outcome
            },
            recording: None,
            trace: Trace::default(),
        }
    }

    /// Whether it failed.
    pub fn failed(&self) -> bool {
        self.outcome.failure.is_some()
    }

    /// Whether anything in it panicked, as something does in a passing test that expects it.
    pub fn panics(&self) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|it| !it.stops.is_empty())
    }

    /// Whether it was seen at `site`.
    pub fn visits(&self, site: SiteId) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|it| it.visits.contains_key(&site))
    }

    /// The values that were recorded at `site`, in order.
    pub fn samples(&self, site: SiteId) -> &[Sample] {
        self.recording
            .as_ref()
            .and_then(|it| it.samples.get(&site))
            .map_or(&[], Vec::as_slice)
    }
}

impl Evidence {
    /// Watches the failing tests to learn what code matters, then all tests in that code.
    ///
    /// Where that would leave too little of the time until `deadline`, the evidence is coarse.
    pub fn gather(
        lab: &Lab<'_>,
        program: &Program,
        suite: &Suite,
        outcomes: &[Outcome],
        deadline: Instant,
    ) -> Result<Self> {
        let failing: Vec<_> = suite
            .ids()
            .filter(|test| outcomes[test.0].failure.is_some())
            .collect();
        let targets = suite.targets_of(failing.iter().copied());
        let watch = |test: TestId, has_values| {
            watching::watch(lab, program, suite, (test, &outcomes[test.0]), has_values)
        };
        let watch_all = |tests: Vec<TestId>| -> Result<Vec<Run>> {
            tests.into_par_iter().map(|it| watch(it, true)).collect()
        };

        let start = Instant::now();
        let mut counting = Probes::counting(program, program.functions().map(|(id, _)| id));
        counting.build(program, &|texts| lab.build(texts, Mode::Woven, &targets))?;
        let is_coarse =
            program.sites().count() > LARGE && start + start.elapsed() * THOROUGH_BUILDS > deadline;
        let first = watch_all(failing)?;
        let mut reached = reached_functions(program, &first);
        let nearby = |reached: &BTreeSet<FunctionId>| {
            let file = |function: &FunctionId| program[*function].node.file;
            let files: BTreeSet<_> = reached.iter().map(file).collect();
            let counted = counting.functions.iter().copied();
            Probes::counting(program, counted.filter(|it| files.contains(&file(it))))
        };
        if is_coarse {
            let mut evidence = Self {
                probes: nearby(&reached),
                is_coarse,
                ..Self::unwatched(suite, outcomes)
            };
            let now = Instant::now();
            let end = now + deadline.saturating_duration_since(now) / WATCHING_PARTS;
            let is_built =
                |run: &&Run| first.iter().any(|it| suite.share_target(it.test, run.test));
            let quickest = evidence.passing().filter(is_built);
            let quickest = quickest.sorted_by_key(|run| run.outcome.time);
            let due = quickest.take_while(|run| Instant::now() + run.outcome.time * 4 < end);
            let passing = due.par_bridge().map(|run| watch(run.test, false));
            for run in passing
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .chain(first)
            {
                let position = run.test.0;
                evidence.runs[position] = run;
            }
            return Ok(evidence);
        }
        // The behavioural model needs the commands of the same types, which the failing tests may not call.
        let owners: BTreeSet<_> = reached
            .iter()
            .filter_map(|&it| program[it].owner_name())
            .collect();
        let commands = program.functions().filter(|(_, it)| {
            terms::is_command(it) && it.owner_name().is_some_and(|it| owners.contains(it))
        });
        let commands = commands.map(|(id, _)| id).take(MOST_COMMANDS).collect_vec();
        let violations = first.iter().filter_map(|run| run.trace.violations.last());
        let waived = violations
            .filter_map(|it| violated(program, it))
            .filter(|&(clause, _)| waivers::may_waive(program, clause));
        let waived = waived.map(|(_, conjunct)| conjunct).collect_vec();
        // A function that refused the call has not run, but will once its clause is off.
        let refusing = waived
            .iter()
            .filter_map(|&it| program.function_around(it))
            .collect_vec();
        reached.extend(commands.iter().chain(&refusing));
        let types = types::ask(lab, program, &reached, &targets)?;

        let mut probes = nearby(&reached);
        waived.iter().for_each(|it| probes.allow_waiving(it.id()));
        for function in refusing
            .into_iter()
            .chain(by_nearness(program, &first))
            .chain(commands)
            .unique()
        {
            if probes.values() >= MOST_VALUE_PROBES {
                break;
            }
            for (site, _) in program.sites_of(function) {
                probes.record(program, site, terms::at(program, &types, site));
            }
        }
        probes.build(program, &|texts| {
            lab.build(texts, Mode::Woven, &suite.targets_of(suite.ids()))
        })?;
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
        Ok(Self {
            runs,
            generated: Vec::new(),
            types,
            probes,
            is_coarse,
        })
    }

    /// Adds the types in `functions` to coarse evidence.
    pub fn ask_types(
        &mut self,
        lab: &Lab<'_>,
        program: &Program,
        suite: &Suite,
        functions: &BTreeSet<FunctionId>,
    ) -> Result<()> {
        let targets = suite.targets_of(self.failing().map(|run| run.test));
        self.types = types::ask(lab, program, functions, &targets)?;
        Ok(())
    }

    /// No more than the `outcomes` tell.
    pub fn unwatched(suite: &Suite, outcomes: &[Outcome]) -> Self {
        let run = |test: TestId| Run::unwatched(suite, test, &outcomes[test.0]);
        Self {
            runs: suite.ids().map(run).collect(),
            ..Self::default()
        }
    }

    /// The runs that passed.
    pub fn passing(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| !run.failed())
    }

    /// The runs that failed.
    pub fn failing(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.failed())
    }

    /// Whether `run` may evaluate `site`: it was seen to, or nothing was watching.
    ///
    /// A passing test that failed when it was watched is too fickle to judge a candidate.
    pub fn may_reach(&self, program: &Program, run: &Run, site: SiteId) -> bool {
        run.visits(site)
            || (run.failed() && run.recording.is_none())
            || !self.probes.functions.contains(&program[site].function)
    }
}

/// The `const fn`s that `site` names. They take no probes, so they count as reached with it.
pub fn const_callees(program: &Program, site: SiteId) -> Vec<FunctionId> {
    let names: Vec<_> = program
        .own_nodes(site)
        .filter_map(syntax::callee_name)
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let callees = program
        .functions()
        .filter(|(_, it)| it.is_const && names.contains(&it.name.as_str()));
    callees.map(|(id, _)| id).collect()
}

fn reached_functions(program: &Program, runs: &[Run]) -> BTreeSet<FunctionId> {
    let sites: BTreeSet<_> = runs
        .iter()
        .flat_map(|run| &run.recording)
        .flat_map(|it| it.visits.keys())
        .collect();
    let with_callees = |&site: &SiteId| {
        const_callees(program, site)
            .into_iter()
            .chain([program[site].function])
    };
    sites.into_iter().flat_map(with_callees).collect()
}

/// The functions that `runs` reach: those on the stack at a failure, then the latest to run.
fn by_nearness(program: &Program, runs: &[Run]) -> Vec<FunctionId> {
    let recordings = || runs.iter().flat_map(|run| &run.recording);
    let stacks = recordings()
        .flat_map(|it| it.stops.last())
        .flat_map(|stop| &stop.stack);
    let ages = recordings().flat_map(|it| {
        it.visits
            .iter()
            .map(|(site, latest)| (it.steps - latest, site))
    });
    let sites = stacks.chain(ages.sorted().map(|(_, site)| site));
    sites.map(|&site| program[site].function).unique().collect()
}
