//! Has tests and generated calls run with a violated clause switched off.

use std::collections::BTreeMap;
use std::iter::repeat;

use itertools::{Itertools, chain};
use repair_model::error::Result;
use repair_model::evidence::Run;
use repair_model::fault::{Breach, Fault};
use repair_model::findings::FaultKind;
use repair_model::generated::{SampledCall, Signature};
use repair_model::verdict::Verdict;
use repair_probe::excuse::PanicDocStatus;
use repair_probe::wire::CallOutcome;
use repair_syntax::source::{ClauseKind, Program};

use super::{Caller, Episode, Weakening, widenings};
use crate::propose::experiments::{ExperimentContext, Lead, strengthen};

/// For each violated clause, the weaker one that the runs without it support.
pub fn run(ctx: &ExperimentContext<'_>) -> Result<Vec<Lead>> {
    let faults = ctx.suspects.diagnosis.faults.iter().enumerate();
    let breaches = faults.filter_map(|(at, it)| Some((it.symptom.breach.as_ref()?.conjunct, at)));
    let groups = BTreeMap::from_iter(breaches.into_group_map()).into_values();
    groups.map(|it| waive(ctx, &it)).flatten_ok().collect()
}

/// Switches off the clause that the faults at the positions `group` violate.
fn waive(ctx: &ExperimentContext<'_>, group: &[usize]) -> Result<Vec<Lead>> {
    let diagnosis = ctx.suspects.diagnosis;
    let (program, evidence) = (diagnosis.program, diagnosis.evidence);
    let faults = || group.iter().map(|&it| &diagnosis.faults[it]);
    let first = &diagnosis.faults[group[0]];
    let breach = first.symptom.breach.as_ref().expect("it has a clause");
    let Some(waiver) = evidence.probes.waiver(breach.conjunct) else {
        return Ok(Vec::new());
    };
    let tests = faults().flat_map(|it| it.runs(evidence)).collect();
    let runs = ctx.instruments.rerun_waiving(waiver, tests)?;
    let refuses = runs.iter().any(Run::failed);
    let untested = || {
        let candidates =
            widenings::untested(program, breach, ctx.suspects.clause_edits(breach)).into_iter();
        Ok(candidates.map(Lead::LastResort).collect())
    };
    if runs.iter().all(Run::failed) {
        return Ok(Vec::new());
    }
    if first.symptom.kind != FaultKind::Precondition {
        // A promise may be too strong only if something else still vouches for the result.
        let is_safe = !refuses && faults().any(|it| is_result_checked(program, it));
        return if is_safe { untested() } else { Ok(Vec::new()) };
    }
    let stack = strengthen::stack(ctx, first);
    let functions = stack.keys().chain([&breach.function]);
    let sites = functions.filter_map(|&it| program.entry(it)).collect_vec();
    let calls = ctx.instruments.explore_waiving(waiver, &sites)?;
    let episodes = episodes(ctx, breach, waiver, &runs, &calls)?;
    let candidate = match super::propose(program, &evidence.probes, breach, &episodes) {
        Weakening::Whole(candidate) => Some(candidate),
        Weakening::Partial(weakening) => {
            let is_new = |it: &Signature| !ctx.instruments.knows(it);
            let runs = runs.iter().collect_vec();
            let refusal = strengthen::refusing(ctx, first, &stack, &runs, &calls, &is_new);
            refusal.map(|it| it.joined(weakening))
        }
        Weakening::Refuted => None,
        Weakening::Unknown => return untested(),
    };
    let verdict = Verdict {
        cured: group.iter().copied().collect(),
        refuses,
        ..Verdict::default()
    };
    let lead = candidate.map(|it| Lead::Judged(it, verdict));
    Ok(Vec::from_iter(lead))
}

/// Whether a test, or the postcondition of a caller, looks at what the failing call gives.
fn is_result_checked(program: &Program, fault: &Fault) -> bool {
    let mut callers = (fault.symptom.stack.iter()).map(|&it| &program[program[it].function]);
    fault.is_checked_later
        || callers.any(|it| program.clauses(it, ClauseKind::Ensure).next().is_some())
}

/// What the failing tests in `runs`, the tests that expect a panic, and `calls` did without the clause.
fn episodes(
    ctx: &ExperimentContext<'_>,
    breach: &Breach,
    waiver: usize,
    runs: &[Run],
    calls: &[Vec<SampledCall>],
) -> Result<Vec<Episode>> {
    let diagnosis = ctx.suspects.diagnosis;
    let (program, evidence) = (diagnosis.program, diagnosis.evidence);
    let Some(entry) = program.entry(breach.function) else {
        return Ok(Vec::new());
    };
    let title = program[breach.function].title();
    let of_test = |run: &Run, by, is_bad| Episode {
        calls: run.samples(entry).iter().cloned().zip(repeat(by)).collect(),
        is_bad,
    };
    let caller = |call: &SampledCall| {
        if call.title == title {
            Caller::Stranger
        } else {
            Caller::Crate
        }
    };
    let is_bad = |last: &SampledCall| match &last.outcome {
        CallOutcome::Failed(_) if last.states_at(entry).next().is_some() => true,
        CallOutcome::Failed(crash) => {
            crash.doc_status != PanicDocStatus::Excused
                && !ctx.instruments.knows(&Signature::of(program, crash))
        }
        _ => false,
    };
    let of_sequence = |calls: &Vec<SampledCall>| Episode {
        calls: (calls.iter())
            .flat_map(|call| call.states_at(entry).zip(repeat(caller(call))))
            .collect(),
        is_bad: calls.last().is_some_and(is_bad),
    };
    let expecting = evidence.passing().filter(|it| it.panics()).collect();
    let refusals = ctx.instruments.rerun_waiving(waiver, expecting)?;
    let tests = runs.iter().map(|it| of_test(it, Caller::Test, it.failed()));
    let refusals = refusals
        .iter()
        .map(|it| of_test(it, Caller::Stranger, true));
    Ok(chain!(tests, refusals, calls.iter().map(of_sequence)).collect())
}
