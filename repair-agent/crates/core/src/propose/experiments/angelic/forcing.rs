//! Chooses the holes that are worth a build, has their values forced, and fills them.

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Evaluation, Sample};
use repair_model::experiment::{Constraint, Hole};
use repair_syntax::source::SiteId;

use super::{fill, holes};
use crate::propose::SuspectSites;
use crate::propose::experiments::{ExperimentContext, Lead};
use crate::propose::synthesised::holes::HoleKind;
use crate::rank;

/// Holes are made at this many of the most suspect sites, and the likeliest of them are kept.
const SITES_WITH_HOLES: usize = 40;
const MOST_HOLES: usize = 80;
/// About the largest share of a hole's weight that one of its fixes gets.
const BEST_FILL: f64 = 0.5;

/// The code that angelic values ask for, unless a fix in hand is too good for that to matter.
pub fn run(ctx: &ExperimentContext<'_>) -> Result<Vec<Lead>> {
    let suspects = ctx.suspects;
    let probes = &suspects.diagnosis.evidence.probes;
    let weight = |(hole, _): &(Hole, HoleKind)| suspects.weight_of_hole(&hole.candidate);
    let least = (ctx.weight_to_beat / BEST_FILL).max(rank::LEAST_ODDS);
    let chosen = (suspects.worst_first().take(SITES_WITH_HOLES))
        .flat_map(|site| holes(&suspects.context(site), probes))
        .filter(|it| suspects.is_plausible(&it.0.candidate) && weight(it) > least)
        .sorted_by(|a, b| weight(b).total_cmp(&weight(a)))
        .take(MOST_HOLES)
        .filter(|(hole, _)| hole.candidate.falls_to(ctx.shard))
        .collect_vec();
    if chosen.is_empty() {
        return Ok(Vec::new());
    }
    let holes = chosen.iter().map(|(hole, _)| hole).collect_vec();
    let constraints = ctx.instruments.force(&holes, ctx.deadline)?;
    log::debug!("{} have angelic values", constraints.len());
    let fills = constraints
        .into_par_iter()
        .flat_map_iter(|(position, mut constraint)| {
            let (hole, kind) = &chosen[position];
            let site = hole.candidate.site;
            if !matches!(kind, HoleKind::Condition(_) | HoleKind::Number(..)) {
                add_generated(suspects, site, &mut constraint);
            }
            fill(&suspects.context(site), hole, kind, &constraint)
        });
    let weighed = suspects.weigh(fills.collect()).into_iter();
    let lead = |(weight, candidate)| Lead::Untried(weight, candidate);
    Ok(weighed.map(lead).collect())
}

/// A new guard against a crash must also stop the generated calls that crash alike, and no others.
fn add_generated(suspects: &SuspectSites<'_>, site: SiteId, constraint: &mut Constraint) {
    let (program, evidence) = (suspects.diagnosis.program, suspects.diagnosis.evidence);
    let fault = suspects.fault_at(site);
    let mut stack = fault.symptom.stack.iter();
    if !stack.any(|&it| program[it].function == program[site].function) {
        return;
    }
    let evaluation = |state: &Sample, value| Evaluation {
        state: state.clone(),
        original: 0,
        value,
    };
    for run in fault.generated_runs(evidence) {
        if let Some(last) = run.samples(site).last() {
            constraint.cures.push(vec![vec![evaluation(last, 1)]]);
        }
    }
    for run in evidence.generated.iter().filter(|it| !it.failed()) {
        let evaluations = run.samples(site).iter().map(|it| evaluation(it, 0));
        constraint.passing.extend(evaluations);
    }
}
