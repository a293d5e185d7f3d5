//! What generated calls did, with and without a patch.

mod compare;
mod signature;

use repair_probe::wire::{CallOutcome, Step};
use repair_syntax::source::SiteId;

use crate::evidence::Sample;

pub use compare::{BaselineOutcomes, Comparison, Difference};
pub use signature::Signature;

/// Calls that are made one after another, on a pool of objects that starts empty.
pub type Sequence = Vec<Step>;

/// One call of a sequence.
#[derive(Debug)]
pub struct SampledCall {
    /// The title of the function that it calls.
    pub title: String,
    /// How it ended.
    pub outcome: CallOutcome,
    /// Its visits of the sites, in order.
    pub states: Vec<(SiteId, Sample)>,
}

impl SampledCall {
    /// Its visits of one site.
    pub fn states_at(&self, site: SiteId) -> impl Iterator<Item = Sample> {
        let visits = self.states.iter().filter(move |(at, _)| *at == site);
        visits.map(|(_, state)| state.clone())
    }
}
