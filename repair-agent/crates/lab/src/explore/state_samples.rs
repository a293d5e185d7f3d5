//! Replays sequences, and tells in which states each call came to some sites.

use std::iter::zip;

use itertools::Itertools;
use repair_model::error::Result;
use repair_model::generated::{SampledCall, Sequence};
use repair_probe::wire::{CallOutcome, Step};
use repair_syntax::source::{Program, SiteId};

use super::{Api, Driver};
use crate::Lab;
use crate::observe::Probing;

/// The calls of each of `sequences`, up to its first failure. There are none if one kills the driver.
pub fn state_samples(
    lab: &Lab<'_>,
    program: &Program,
    api: &Api,
    driver: &Driver<'_>,
    sequences: &[Sequence],
    sites: &[SiteId],
) -> Result<Vec<Vec<SampledCall>>> {
    let probing = Probing {
        watched: sites,
        ..Probing::everything(program, 0)
    };
    let (outcomes, recording) =
        probing.record(lab, |variables| driver.replay(sequences, variables))?;
    // States are matched to calls by counting, and a new process counts anew.
    let is_death = |it: &_| matches!(it, CallOutcome::Failed(crash) if crash.file.is_empty());
    if outcomes.iter().flatten().any(is_death) {
        return Ok(Vec::new());
    }
    let states = recording.states.into_iter();
    let mut states = states.into_group_map_by(|(_, sample)| sample.step);
    let mut number = 0;
    let mut sample = |(step, outcome): (&Step, CallOutcome)| {
        number += 1;
        SampledCall {
            title: api.title(step.operation).to_owned(),
            outcome,
            states: states.remove(&number).unwrap_or_default(),
        }
    };
    let calls = |(steps, outcomes)| zip(steps, outcomes).map(&mut sample).collect();
    Ok(zip(sequences, outcomes).map(calls).collect())
}
