//! The one ranking of candidates that pass the tests, whichever strategy proposed them.
//!
//! `docs/ranking.md` describes it.

pub mod choose;
pub mod features;
pub mod rivals;
pub mod shape;
mod weights;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use repair_model::candidate::{Candidate, Effect};
use repair_model::fault::Fault;
use repair_model::findings::{FaultKind, FixKind, count};
use repair_model::generated::{Comparison, Difference};
use repair_model::rank::{Rank, Tier};
use repair_model::verdict::Verdict;
use repair_probe::wire::Crash;

use self::choose::Choice;
use crate::propose::Entry;

pub use weights::Weights;

/// Below these odds a patch is more likely to mislead than to help, and is not shown.
pub const LEAST_ODDS: f64 = 0.002;
/// Below these odds a change of the code yields to a new precondition.
const WEAK_ODDS: f64 = 0.025;
/// A right fix may lead a few generated sequences to another bug, but not more than this share of those that passed.
const MOST_BROKEN: f64 = 0.1;
/// To cure a fault is to change some runs. So where a fix has lost weight, down to this share, its rivals would too.
const SHARED_LOSS: f64 = 0.5;

/// A candidate that cures a fault and breaks no test.
#[derive(Debug, Clone)]
pub struct ScoredFix {
    /// The change.
    pub candidate: Candidate,
    /// What the tests said.
    pub verdict: Verdict,
    /// The higher, the likelier to be right.
    pub odds: f64,
    /// The odds before any test.
    weight: f64,
    tier: Tier,
    arrival: usize,
}

impl ScoredFix {
    /// Weighs the candidate of `entry`, which has `verdict` for some of `faults`.
    pub fn new(entry: Entry, verdict: Verdict, faults: &[Fault]) -> Self {
        let candidate = entry.candidate;
        let mut cured = verdict.cured.iter().map(|&it| &faults[it]);
        // Such a test asks for more than that a call does not fail.
        let is_checked =
            cured.any(|it| it.is_checked_later || it.symptom.kind == FaultKind::Assertion);
        let odds = if is_refuted(&verdict, faults) {
            0.0
        } else {
            entry.weight
                * Weights::fitted().odds(&features::of_verdict(&candidate, &verdict, faults))
        };
        let tier = match candidate.effect {
            Effect::Admits { .. } => Tier::Widening,
            Effect::Relaxes { .. } => Tier::Relaxation,
            Effect::Refuses { .. } if is_checked && verdict.refuses => Tier::Overruling,
            Effect::Refuses { .. } => Tier::Strengthening,
            Effect::Code | Effect::State if odds >= WEAK_ODDS => Tier::Code,
            _ if is_checked => Tier::Code,
            _ => Tier::Doubtful,
        };
        Self {
            candidate,
            verdict,
            odds,
            weight: entry.weight,
            tier,
            arrival: entry.arrival,
        }
    }

    /// The least weight with which a change of the code is likely to come before it.
    pub fn weight_to_beat(&self) -> f64 {
        match self.tier {
            Tier::Widening => f64::INFINITY,
            Tier::Code | Tier::Doubtful => self.weight.min(self.odds / SHARED_LOSS),
            _ => 0.0,
        }
    }

    /// The least weight with which a change of the code could be shown beside it.
    pub fn weight_to_join(&self) -> f64 {
        match self.tier {
            Tier::Code | Tier::Doubtful => self.odds * choose::LEAST_SHARE,
            _ => 0.0,
        }
    }

    /// Whether it goes against what a test asserts.
    pub fn overrules(&self) -> bool {
        self.tier == Tier::Overruling
    }

    /// What generated calls showed of it, if any were made.
    fn generated(&self) -> Option<&Comparison> {
        self.verdict.generated.as_deref()
    }

    /// Whether the fault that it is for still shows on a generated call.
    fn leaves_open(&self) -> bool {
        self.generated().is_some_and(|it| !it.open.is_empty())
    }

    /// A generated call on which it does something else than `other`.
    pub fn apart_from(&self, other: &Self) -> Option<Difference> {
        self.generated()?.apart_from(other.generated()?)
    }

    /// Whether it makes the edits of `other` in more places, where generated calls show that they are needed too.
    fn completes(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.candidate.parts, &other.candidate.parts);
        let calls = self.generated().zip(other.generated());
        ours.len() > theirs.len()
            && ours.starts_with(theirs)
            && calls.is_some_and(|(a, b)| {
                a.cured > b.cured
                    && a.changed.len() <= b.changed.len()
                    && a.broken.len() <= b.broken.len()
            })
    }

    /// Whether, for all that was seen, it does the same as `other`.
    fn behaves_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.candidate, &other.candidate);
        let is_exercised = self.generated().is_some_and(Comparison::is_exercised);
        self.kind() == other.kind()
            && self.apart_from(other).is_none()
            && self.verdict.changed == other.verdict.changed
            && (is_exercised
                || (ours.site, ours.strategy) == (theirs.site, theirs.strategy)
                || ours.summary == theirs.summary)
    }

    /// Both as one fix.
    pub fn joined(mut self, other: Self) -> Self {
        self.candidate = self.candidate.joined(other.candidate);
        self.verdict.distance += other.verdict.distance;
        self.verdict.cured.extend(other.verdict.cured);
        self.verdict.changed.extend(other.verdict.changed);
        Self {
            odds: self.odds.min(other.odds),
            weight: self.weight.min(other.weight),
            ..self
        }
    }

    /// What speaks for and against it, beyond the tests that it passes.
    pub fn remarks(&self) -> Vec<String> {
        let generated = self.generated();
        let state = match self.candidate.effect {
            Effect::Admits { runs } | Effect::Relaxes { runs } => {
                let runs = runs + generated.map_or(0, |it| it.cured + self.verdict.cured.len());
                let runs = count(runs, "run");
                format!("supported by {runs} that the old clause stopped")
            }
            Effect::Refuses {
                passing, failing, ..
            } => {
                let passing = count(passing, "passing call");
                let failing = count(failing, "failing one");
                format!("supported by {passing} that it lets in and {failing} that it refuses")
            }
            _ => return self.differences(),
        };
        let warning = self
            .overrules()
            .then(|| "a test checks the call that it refuses".to_owned());
        [state].into_iter().chain(warning).collect()
    }

    /// What it was seen to do to runs that passed without it. Of what was not watched, it says nothing.
    fn differences(&self) -> Vec<String> {
        let calls = self.generated().filter(|it| it.passing > 0).map(|it| {
            let sequences = count(it.passing, "generated call sequence");
            match (it.changed.len(), it.restored) {
                (0, 0) => format!("gives the same results as before in {sequences}"),
                (0, restored) => {
                    format!("brings back the old results in {restored} of {sequences}")
                }
                (changed, _) => format!("gives other results in {changed} of {sequences}"),
            }
        });
        let tests = self.verdict.changed.len();
        let tests =
            (tests > 0).then(|| format!("changes values inside {}", count(tests, "passing test")));
        chain!(calls, tests).collect()
    }
}

impl Choice for ScoredFix {
    fn kind(&self) -> FixKind {
        self.candidate.effect.kind()
    }

    fn odds(&self) -> f64 {
        self.odds
    }

    fn cures(&self) -> &BTreeSet<usize> {
        &self.verdict.cured
    }

    fn covers(&self, worse: &Self) -> bool {
        let (ours, theirs) = (&self.candidate.parts, &worse.candidate.parts);
        ours.iter().all(|part| theirs.contains(part))
            || self.behaves_like(worse)
            || (worse.leaves_open() && !self.leaves_open())
    }
}

/// Whether generated calls leave nothing to weigh: a contract says that the fix is wrong, or it panics all over.
fn is_refuted(verdict: &Verdict, faults: &[Fault]) -> bool {
    verdict.generated.as_ref().is_some_and(|calls| {
        let mut crashes = chain!(&calls.broken, &calls.open).filter_map(Difference::crash);
        let new_panics = features::new_panics(verdict, faults) as f64;
        crashes.any(Crash::is_violation) || new_panics > MOST_BROKEN * calls.passing as f64
    })
}

/// Those of `fixes` that are worth showing for one of `faults`, best first: each one's position and rank.
pub fn order(fixes: &[ScoredFix], faults: &BTreeSet<usize>) -> Vec<(usize, Rank)> {
    let is_useful = |fix: &ScoredFix| fix.odds >= LEAST_ODDS && !fix.cures().is_disjoint(faults);
    let useful = || fixes.iter().enumerate().filter(|(_, it)| is_useful(it));
    let has_strengthening = useful().any(|(_, it)| it.tier == Tier::Strengthening);
    let rank = |fix: &ScoredFix| Rank {
        tier: match fix.tier {
            // With no strengthening to yield to, a doubtful change is a change like any other.
            Tier::Doubtful if !has_strengthening => Tier::Code,
            tier => tier,
        },
        odds: useful()
            .filter(|(_, it)| fix.completes(it))
            .map(|(_, it)| 1.01 * it.odds)
            .fold(fix.odds, f64::max),
        size: fix.candidate.size(),
        arrival: fix.arrival,
    };
    let ranked = useful().map(|(position, it)| (position, rank(it)));
    ranked.sorted_by_key(|&(_, rank)| Reverse(rank)).collect()
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::{Program, SiteId};

    use super::*;

    /// The order of fixes for two faults, each given by its effect, weight, cures and state distance.
    fn ordered(is_checked_later: bool, fixes: &[(Effect, f64, &[usize], usize)]) -> Vec<usize> {
        let faults = [(); 2].map(|()| Fault {
            is_checked_later,
            ..Fault::at(SiteId(0))
        });
        let score = |&(ref effect, weight, cured, distance): &(Effect, f64, &[usize], usize)| {
            let mut candidate = Candidate::replacing(&Program::of("fn f() { a }"), "a", "b");
            candidate.effect = effect.clone();
            let verdict = Verdict {
                cured: cured.iter().copied().collect(),
                distance,
                refuses: true,
                ..Verdict::default()
            };
            let entry = Entry {
                candidate,
                weight,
                arrival: 0,
            };
            ScoredFix::new(entry, verdict, &faults)
        };
        let order = order(&fixes.iter().map(score).collect_vec(), &[0, 1].into());
        order.into_iter().map(|(position, _)| position).collect()
    }

    #[test]
    fn a_whole_cure_that_leaves_passing_runs_alone_comes_first_and_an_unlikely_one_nowhere() {
        let fixes: [(_, _, &[usize], _); 4] = [
            (Effect::Code, 0.3, &[0], 0),
            (Effect::Code, 0.2, &[0, 1], 4),
            (Effect::Code, 0.19, &[0, 1], 0),
            (Effect::Code, LEAST_ODDS / 2.0, &[0, 1], 0),
        ];
        assert_eq!(ordered(false, &fixes), [2, 1, 0]);
    }

    #[test]
    fn the_kinds_of_fix_stand_in_their_order_whatever_their_odds() {
        let refuses = Effect::Refuses {
            functions: Vec::new(),
            passing: 9,
            failing: 9,
        };
        let effects = [
            (Effect::Relaxes { runs: 1 }, 0.9),
            (Effect::Idle, 0.8),
            (refuses, 0.7),
            (Effect::Code, 0.1),
            (Effect::Admits { runs: 9 }, 0.05),
        ];
        let fixes = effects.map(|(effect, weight)| (effect, weight, &[0, 1][..], 0));
        assert_eq!(ordered(false, &fixes), [4, 3, 2, 1, 0]);
        // The test's assertion speaks for a call that does nothing, and against refusing it.
        assert_eq!(ordered(true, &fixes), [4, 1, 3, 0, 2]);
    }
}
