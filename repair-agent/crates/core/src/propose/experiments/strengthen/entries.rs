//! Gathers the states in which the functions on a failure's stack were entered.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::evidence::Run;
use repair_model::fault::Fault;
use repair_model::generated::{SampledCall, Signature};
use repair_model::verdict::Verdict;
use repair_probe::wire::CallOutcome;
use repair_syntax::source::FunctionId;

use super::EntryStates;
use crate::diagnose;
use crate::propose::experiments::{ExperimentContext, Lead};

/// The functions that were running at a failure, and whether a test called each.
type Stack = BTreeMap<FunctionId, bool>;

/// For each fault, the preconditions that would refuse its calls.
pub fn run(ctx: &ExperimentContext<'_>) -> Result<Vec<Lead>> {
    let diagnosis = ctx.suspects.diagnosis;
    let faults = &diagnosis.faults;
    let stacks = faults.iter().map(|it| stack(ctx, it)).collect_vec();
    let functions = stacks.iter().flat_map(BTreeMap::keys);
    let sites = functions.filter_map(|&it| diagnosis.program.entry(it));
    let calls = match &sites.unique().collect_vec()[..] {
        [] => Vec::new(),
        sites => ctx.instruments.sample_states(sites)?,
    };
    let mut found: Vec<(Candidate, BTreeSet<usize>)> = Vec::new();
    for (position, (fault, stack)) in faults.iter().zip(&stacks).enumerate() {
        let is_target = |it: &Signature| it.is_among(&fault.signature);
        let runs = fault.runs(diagnosis.evidence).collect_vec();
        if let Some(candidate) = refusing(ctx, fault, stack, &runs, &calls, &is_target) {
            match found.iter_mut().find(|(it, _)| it.parts == candidate.parts) {
                Some((_, cured)) => _ = cured.insert(position),
                None => found.push((candidate, [position].into())),
            }
        }
    }
    let verdict = |cured| Verdict {
        cured,
        refuses: true,
        ..Verdict::default()
    };
    let lead = |(candidate, cured)| Lead::Judged(candidate, verdict(cured));
    Ok(found.into_iter().map(lead).collect())
}

/// The stack of all tests of `fault`. It is empty unless all of it can have contracts.
pub fn stack(ctx: &ExperimentContext<'_>, fault: &Fault) -> Stack {
    let (diagnosis, mut stack) = (ctx.suspects.diagnosis, Stack::new());
    let program = diagnosis.program;
    for run in fault.runs(diagnosis.evidence) {
        let symptom = diagnose::symptom(program, run);
        let blamed = symptom.breach.filter(|it| it.blames_body);
        let callers = symptom.stack.iter().map(|&it| program[it].function);
        let running = blamed.iter().map(|it| it.function).chain(callers);
        for (position, function) in running.with_position() {
            *stack.entry(function).or_default() |= position.is_last();
        }
    }
    let mut paths = stack.keys().map(|&it| &program[program[it].node.file].path);
    if fault.signature.is_none() || !paths.all(|it| ctx.instruments.has_contracts(it)) {
        stack.clear();
    }
    stack
}

/// Preconditions for `stack` that refuse those of `runs` that fail, and the `calls` that end in a target.
pub fn refusing(
    ctx: &ExperimentContext<'_>,
    fault: &Fault,
    stack: &Stack,
    runs: &[&Run],
    calls: &[Vec<SampledCall>],
    is_target: &dyn Fn(&Signature) -> bool,
) -> Option<Candidate> {
    let diagnosis = ctx.suspects.diagnosis;
    let (program, evidence) = (diagnosis.program, diagnosis.evidence);
    let entries = |(&function, &is_outermost): (&FunctionId, &bool)| {
        let (site, title) = (program.entry(function)?, program[function].title());
        let (mut passing, mut failing) = (Vec::new(), Vec::new());
        let calm = evidence.passing().filter(|run| !run.panics());
        for run in calm.chain(runs.iter().copied()) {
            passing.extend_from_slice(run.samples(site));
            if run.failed() && run.visits(site) {
                failing.extend(passing.pop());
            }
        }
        for call in calls.iter().flatten() {
            match &call.outcome {
                CallOutcome::Returned(_) => passing.extend(call.states_at(site)),
                CallOutcome::Failed(crash)
                    if call.title == title && is_target(&Signature::of(program, crash)) =>
                {
                    failing.extend(call.states_at(site).next())
                }
                _ => {}
            }
        }
        Some(EntryStates {
            function,
            is_outermost,
            passing,
            failing,
        })
    };
    let entries = stack.iter().map(entries).collect::<Option<Vec<_>>>()?;
    super::propose(program, &evidence.probes, &fault.symptom, &entries)
}
