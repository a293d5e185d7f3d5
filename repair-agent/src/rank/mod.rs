//! The one ranking of candidates that pass the tests, whichever strategy proposed them.
//!
//! A score is in proportion to the odds that the candidate is the right fix. It does no I/O.

use std::collections::BTreeSet;

use crate::diagnose::Fault;
use crate::explore::{Comparison, Difference};
use crate::findings::{FaultKind, FixKind, count};
use crate::probe::excuse::Standing;
use crate::propose::{Candidate, Effect};
use crate::validate::Verdict;

/// Below this score a patch is more likely to mislead than to help, and is not shown.
pub const LEAST_SCORE: f64 = 0.002;
/// Below this score a patch is shown with a warning.
const WEAK_SCORE: f64 = 0.01;

/// What the tests that a patch cures were asking for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aim {
    /// Only that a call does not fail. Calls that passed should do as before.
    NoCrash,
    /// The same, and they go on to check what the call did.
    Work,
    /// Another result, which other calls will then give too.
    OtherResult,
    /// A panic, which other calls may then raise too.
    Panic,
}

impl Aim {
    /// What the tests of `fault` ask for.
    pub fn of(fault: &Fault) -> Self {
        match fault.symptom.kind {
            _ if fault.symptom.wants_panic() => Self::Panic,
            FaultKind::Assertion => Self::OtherResult,
            _ if fault.is_checked_later => Self::Work,
            _ => Self::NoCrash,
        }
    }
}

/// The kinds of fix, in the order in which they are shown. Scores decide within each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// It breaks no caller, and generated calls support it.
    Widening,
    Code,
    Strengthening,
    /// A change of the code that silences the call, or has little for it, where no test asks for one.
    Doubtful,
    Relaxation,
    /// A strengthening that refuses a call whose result a test checks.
    Overruling,
}

/// A candidate that cures a fault and breaks no test.
#[derive(Debug, Clone)]
pub struct Contender {
    /// The change.
    pub candidate: Candidate,
    /// What the tests said.
    pub verdict: Verdict,
    /// The higher, the likelier to be right.
    pub score: f64,
    tier: Tier,
}

impl Contender {
    /// Weighs a candidate that had `weight` before it was tested, and that `touched` faults reach.
    pub fn new(
        candidate: Candidate,
        weight: f64,
        verdict: Verdict,
        touched: usize,
        aim: Aim,
    ) -> Self {
        // Tests that run the changed code and still fail hint at a fix for one input only.
        let completeness = if verdict.cured.len() < touched {
            0.15 * verdict.cured.len() as f64 / touched as f64
        } else {
            1.0
        };
        let steadiness = 1.0 / (1.0 + (verdict.distance as f64).ln_1p());
        let support = verdict.generated.as_ref().map_or(1.0, |it| {
            support(it, aim, candidate.effect == Effect::State)
        });
        let score = weight * completeness * steadiness * support;
        let tier = match candidate.effect {
            Effect::Admits { .. } => Tier::Widening,
            Effect::Relaxes { .. } => Tier::Relaxation,
            Effect::Refuses { .. } if aim > Aim::NoCrash && verdict.refuses => Tier::Overruling,
            Effect::Refuses { .. } => Tier::Strengthening,
            Effect::Code | Effect::State if score >= WEAK_SCORE => Tier::Code,
            _ if aim > Aim::NoCrash => Tier::Code,
            _ => Tier::Doubtful,
        };
        Self {
            candidate,
            verdict,
            score,
            tier,
        }
    }

    /// The least weight with which a change of the code could come before it.
    pub fn bar(&self) -> f64 {
        match self.tier {
            Tier::Widening => f64::INFINITY,
            Tier::Code | Tier::Doubtful => self.score,
            Tier::Strengthening | Tier::Relaxation | Tier::Overruling => 0.0,
        }
    }

    /// Whether it goes against what a test asserts.
    pub fn overrules(&self) -> bool {
        self.tier == Tier::Overruling
    }

    /// Whether the fault that it is for still shows on a generated call.
    pub fn leaves_open(&self) -> bool {
        self.verdict
            .generated
            .as_ref()
            .is_some_and(|it| !it.open.is_empty())
    }

    /// What it changes.
    pub fn kind(&self) -> FixKind {
        self.candidate.effect.kind()
    }

    /// A generated call on which it does something else than `other`.
    pub fn apart_from(&self, other: &Self) -> Option<Difference> {
        self.verdict
            .generated
            .as_ref()?
            .apart_from(other.verdict.generated.as_ref()?)
    }

    /// Whether, for all that was seen, it does the same as `other`.
    pub fn behaves_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.candidate, &other.candidate);
        // Calls on which a patch makes no difference at all cannot show that two are alike.
        let is_exercised = self
            .verdict
            .generated
            .as_ref()
            .is_some_and(|it| it.cured + it.changed.len() > 0);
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
            score: self.score.min(other.score),
            ..self
        }
    }

    /// What speaks for and against it, beyond the tests that it passes.
    pub fn remarks(&self) -> Vec<String> {
        let generated = self.verdict.generated.as_deref();
        let changed = self.verdict.changed.len() + generated.map_or(0, |it| it.changed.len());
        let state = match self.candidate.effect {
            Effect::Admits { runs } | Effect::Relaxes { runs } => {
                let runs = runs + generated.map_or(0, |it| it.cured + self.verdict.cured.len());
                format!(
                    "supported by {} that the old clause stopped",
                    count(runs, "run")
                )
            }
            Effect::Refuses {
                passing, failing, ..
            } => {
                format!(
                    "supported by {} that it lets in and {} that it refuses",
                    count(passing, "passing call"),
                    count(failing, "failing one")
                )
            }
            _ if changed == 0 => "changes no passing run".to_owned(),
            _ => format!("changes {}", count(changed, "passing run")),
        };
        let warning = (self.score < WEAK_SCORE || self.overrules())
            .then(|| "the evidence is weak: read it with care".to_owned());
        [state].into_iter().chain(warning).collect()
    }
}

/// How far generated calls bear a patch out: 0 if they refute it. It `stores` if it changes what later calls find.
fn support(comparison: &Comparison, aim: Aim, stores: bool) -> f64 {
    let doubt = |differences: &[Difference], for_panic: f64| {
        let crashes = differences
            .iter()
            .filter_map(|it| Some((it.crash()?, it.before.is_none())));
        let factors = crashes.map(|(crash, is_beyond)| match crash.standing {
            _ if crash.is_violation() => 0.0,
            // The original never got this far, and may have had the same panic in store.
            Standing::Undocumented if is_beyond => for_panic.max(0.3),
            Standing::Undocumented => for_panic,
            _ => 0.7,
        });
        factors.fold(1.0, f64::min)
    };
    let rate = comparison.changed.len() as f64 / comparison.passing.max(1) as f64;
    let is_thorough = stores
        && comparison.open.is_empty()
        && comparison.cured >= 10 * comparison.broken.len().max(1);
    let change = match aim {
        _ if comparison.changed.is_empty() => 1.0,
        // A wrong state shows in wrong results too, so what removes every crash may rightly change some.
        Aim::NoCrash | Aim::Work if is_thorough => (1.0 / (2.0 + 300.0 * rate)).max(0.15),
        Aim::NoCrash | Aim::Work => 1.0 / (2.0 + 300.0 * rate),
        Aim::OtherResult | Aim::Panic => {
            1.0 / (1.0
                + rate
                + 15.0 * comparison.changed_calls as f64 / comparison.calls.max(1) as f64)
        }
    };
    let new_panic = match aim {
        Aim::Panic => 1.0,
        // Where there is one fault there are others, and a patch may lead a few calls to those.
        _ if is_thorough => 0.4,
        _ => 0.0,
    };
    // With no contract to say which calls are legal, the same panic may be right for another input.
    let share = comparison.cured as f64 / (comparison.cured + comparison.open.len()).max(1) as f64;
    doubt(&comparison.broken, new_panic)
        * doubt(&comparison.open, 0.08 + 0.25 * share * share)
        * change
}

/// The positions of those `contenders` that are worth showing for one of the faults `open`, best first.
pub fn order(contenders: &[Contender], open: &BTreeSet<usize>) -> Vec<usize> {
    let is_useful = |it: &Contender| it.score >= LEAST_SCORE && !it.verdict.cured.is_disjoint(open);
    let mut order: Vec<_> = (0..contenders.len())
        .filter(|&index| is_useful(&contenders[index]))
        .collect();
    let has_strengthening = order
        .iter()
        .any(|&it| contenders[it].tier == Tier::Strengthening);
    order.sort_by(|&a, &b| {
        let (a, b) = (&contenders[a], &contenders[b]);
        // With no strengthening to yield to, a doubtful change is a change like any other.
        let tier = |it: &Contender| {
            if it.tier == Tier::Doubtful && !has_strengthening {
                Tier::Code
            } else {
                it.tier
            }
        };
        tier(a)
            .cmp(&tier(b))
            .then(b.score.total_cmp(&a.score))
            .then(a.candidate.size().cmp(&b.candidate.size()))
    });
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::TestId;
    use crate::source::SiteId;

    fn contender(weight: f64, cured: &[usize], changed: usize) -> Contender {
        let candidate = Candidate {
            parts: Vec::new(),
            site: SiteId(0),
            effect: Effect::Code,
            strategy: "test",
            prior: weight,
            summary: String::new(),
        };
        let verdict = Verdict {
            cured: cured.iter().copied().collect(),
            changed: (0..changed).map(TestId).collect(),
            distance: changed,
            refuses: true,
            generated: None,
        };
        Contender::new(candidate, weight, verdict, 2, Aim::NoCrash)
    }

    #[test]
    fn a_whole_cure_that_leaves_passing_runs_alone_comes_first() {
        let contenders = [
            contender(0.3, &[0], 0),
            contender(0.2, &[0, 1], 4),
            contender(0.1, &[0, 1], 0),
        ];
        assert_eq!(order(&contenders, &BTreeSet::from([0, 1])), [2, 1, 0]);
    }

    #[test]
    fn the_kinds_of_fix_stand_in_their_order_whatever_their_scores() {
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
        let ranked = |aim| {
            let contenders = effects.clone().map(|(effect, weight)| {
                let Contender {
                    candidate, verdict, ..
                } = contender(weight, &[0], 0);
                Contender::new(
                    Candidate {
                        effect,
                        ..candidate
                    },
                    weight,
                    verdict,
                    1,
                    aim,
                )
            });
            order(&contenders, &BTreeSet::from([0]))
        };
        assert_eq!(ranked(Aim::NoCrash), [4, 3, 2, 1, 0]);
        // The test's assertion speaks for a call that does nothing, and against refusing it.
        assert_eq!(ranked(Aim::Work), [4, 1, 3, 0, 2]);
    }

    #[test]
    fn an_unlikely_patch_is_not_shown_just_because_it_passes() {
        assert!(
            order(
                &[contender(LEAST_SCORE / 2.0, &[0, 1], 0)],
                &BTreeSet::from([0])
            )
            .is_empty()
        );
    }
}
