//! Replays sequences, and tells in which states each call came to some sites.

use itertools::Itertools;

use super::{Api, Driver, Sequence};
use crate::error::Result;
use crate::lab::Lab;
use crate::observe::{Probing, Sample};
use crate::probe::wire::Outcome;
use crate::source::{Program, SiteId};

/// One call of a sequence.
#[derive(Debug)]
pub struct Call<'a> {
    /// The title of the function that it calls.
    pub title: &'a str,
    /// How it ended.
    pub outcome: Outcome,
    /// Its visits of the sites, in order.
    pub states: Vec<(SiteId, Sample)>,
}

/// The calls of each of `sequences`, up to its first failure. There are none if one kills the driver.
pub fn census<'a>(
    lab: &Lab<'_>,
    program: &Program,
    api: &'a Api,
    driver: &Driver<'_>,
    sequences: &[Sequence],
    sites: &[SiteId],
) -> Result<Vec<Vec<Call<'a>>>> {
    let probing = Probing {
        watched: sites,
        ..Probing::everything(program, 0)
    };
    let (outcomes, recording) =
        probing.record(lab, |variables| driver.replay(sequences, variables))?;
    // States are matched to calls by counting, and a new process counts anew.
    if outcomes
        .iter()
        .flatten()
        .any(|it| matches!(it, Outcome::Failed(crash) if crash.file.is_empty()))
    {
        return Ok(Vec::new());
    }
    let (mut states, mut number) = (
        recording
            .states
            .into_iter()
            .into_group_map_by(|(_, it)| it.step),
        0,
    );
    let calls = sequences.iter().zip(outcomes).map(|(steps, outcomes)| {
        let calls = steps.iter().zip(outcomes).map(|(step, outcome)| {
            number += 1;
            Call {
                title: api.title(step.operation),
                outcome,
                states: states.remove(&number).unwrap_or_default(),
            }
        });
        calls.collect()
    });
    Ok(calls.collect())
}
