//! The place of a fix in the one ranking.

use std::cmp::{Ordering, Reverse};

/// The classes of fix, from the last shown to the first. No odds lift a fix out of its tier.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// A suggestion that has met no test.
    #[default]
    Untested,
    /// A new precondition that refuses a call whose result a test checks.
    Overruling,
    /// A weaker clause, with little for it.
    Relaxation,
    /// A change of the code that silences the call, or has little for it, where no test asks for one.
    Doubtful,
    /// A new precondition.
    Strengthening,
    /// A change of the code.
    Code,
    /// A wider precondition: it breaks no caller, and generated calls support it.
    Widening,
}

/// Orders fixes, also those that different shards find. The greater is shown first.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rank {
    /// Decides first.
    pub tier: Tier,
    /// In proportion to the chance that the fix is right. The higher wins within a tier.
    pub odds: f64,
    /// The length of its new text. The shorter wins among equal odds.
    pub size: usize,
    /// How many candidates were queued before it. The earlier wins where all else is equal.
    pub arrival: usize,
}

impl Ord for Rank {
    fn cmp(&self, other: &Self) -> Ordering {
        let ties = |rank: &Self| Reverse((rank.size, rank.arrival));
        (self.tier.cmp(&other.tier))
            .then(self.odds.total_cmp(&other.odds))
            .then(ties(self).cmp(&ties(other)))
    }
}

impl PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Rank {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Rank {}
