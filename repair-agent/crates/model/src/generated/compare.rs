//! Compares what the same call sequences do before and after a patch.

use std::collections::BTreeSet;

use itertools::Itertools;
use repair_probe::excuse::PanicDocStatus;
use repair_probe::wire::{CallOutcome, Crash, Step};
use repair_syntax::source::Program;

use super::{Sequence, Signature};

/// What the sequences do on the user's source.
#[derive(Debug, Clone)]
pub struct BaselineOutcomes {
    /// `None` for a sequence whose outcomes differ from run to run.
    outcomes: Vec<Option<Vec<CallOutcome>>>,
    /// The faults that show without any patch.
    known: BTreeSet<Signature>,
    /// For each sequence, the steps whose results are not compared.
    fickle: Vec<Vec<usize>>,
}

/// One step of one sequence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// The sequence's position.
    pub sequence: usize,
    /// The step's.
    pub step: usize,
    /// What it did on the side that is compared against.
    pub before: Option<CallOutcome>,
    /// What it does with the patch.
    pub after: CallOutcome,
}

/// What a patch does to the sequences.
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// How many calls ran with it.
    pub calls: usize,
    /// How many sequences passed without it.
    pub passing: usize,
    /// How many calls of those give another result with it.
    pub changed_calls: usize,
    /// How many failed without it, and pass with it.
    pub cured: usize,
    /// The first difference in each of those that now give another result.
    pub changed: Vec<Difference>,
    /// The failures that it brings in.
    pub broken: Vec<Difference>,
    /// Where the fault that it is meant to cure still shows, or shows in a new form.
    pub open: Vec<Difference>,
    /// How many go otherwise with it, and as they did before a regression. These are not `changed` or `broken`.
    pub restored: usize,
    /// How many go otherwise with it, and also otherwise than before a regression.
    pub strayed: usize,
    outcomes: Vec<Option<Vec<CallOutcome>>>,
}

impl BaselineOutcomes {
    /// From two replays on the user's source, and the other faults that are known there.
    pub fn new(
        program: &Program,
        sequences: &[Sequence],
        [mut first, mut second]: [Vec<Vec<CallOutcome>>; 2],
        mut known: BTreeSet<Signature>,
    ) -> Self {
        let crashes = first.iter().flatten().filter_map(crash);
        known.extend(crashes.map(|it| Signature::of(program, it)));
        // What shows a hash order or the clock in one call may do so in any, and agree twice by chance.
        let runs = sequences.iter().zip(first.iter().zip(&second));
        let differing = runs
            .filter_map(|(steps, (a, b))| steps.get(a.iter().zip(b).position(|(a, b)| a != b)?));
        let operations: BTreeSet<_> = differing.map(|step| step.operation).collect();
        let is_fickle = |step: &Step| operations.contains(&step.operation);
        let positions = |steps: &Sequence| steps.iter().positions(is_fickle).collect();
        let fickle = sequences.iter().map(positions).collect_vec();
        hide(&fickle, &mut first);
        hide(&fickle, &mut second);
        let agreed = |(a, b): (Vec<_>, _)| (a == b && !a.is_empty()).then_some(a);
        Self {
            fickle,
            outcomes: first.into_iter().zip(second).map(agreed).collect(),
            known,
        }
    }

    /// The same, without the sequences that go otherwise in another build of the same code, given its `outcomes`.
    ///
    /// Builds count steps differently, so that a long call may end in one and be stopped in another.
    pub fn agreeing_with(&self, mut outcomes: Vec<Vec<CallOutcome>>) -> Self {
        hide(&self.fickle, &mut outcomes);
        let agrees = |ours: &[CallOutcome], theirs: &[CallOutcome]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_alike(a, b))
        };
        let mut agreeing = self.clone();
        for (ours, theirs) in agreeing.outcomes.iter_mut().zip(&outcomes) {
            ours.take_if(|ours| !agrees(ours, theirs));
        }
        agreeing.outcomes.truncate(outcomes.len());
        agreeing
    }

    /// Whether a failure with `signature` shows without any patch.
    pub fn knows(&self, signature: &Signature) -> bool {
        signature.is_among(&self.known)
    }

    /// What the sequence at `position` does, if it always does the same.
    pub fn outcomes(&self, position: usize) -> Option<&[CallOutcome]> {
        self.outcomes[position].as_deref()
    }

    /// Judges the outcomes with a patch that is meant to cure `targets`. `program` has the patched build's sites.
    pub fn compare(
        &self,
        program: &Program,
        mut patched: Vec<Vec<CallOutcome>>,
        targets: &[Signature],
    ) -> Comparison {
        hide(&self.fickle, &mut patched);
        let mut comparison = Comparison::default();
        for (sequence, (before, after)) in self.outcomes.iter().zip(patched).enumerate() {
            let Some(before) = before else {
                comparison.outcomes.push(None);
                continue;
            };
            let made = after.iter().filter(|it| **it != CallOutcome::Invalid);
            comparison.calls += made.count();
            let difference = |step: usize| Difference {
                sequence,
                step,
                before: before.get(step).cloned(),
                after: after[step].clone(),
            };
            let failed_before = before.last().and_then(crash).is_some();
            let pairs = || before.iter().zip(&after);
            let differs = pairs().position(|(a, b)| a != b && crash(a).is_none());
            if !failed_before {
                comparison.passing += 1;
                comparison.changed_calls += pairs().filter(|(a, b)| a != b).count();
                comparison.changed.extend(differs.map(difference));
            }
            let last_crash = after.last().and_then(crash);
            let failure = last_crash
                .filter(|it| it.doc_status != PanicDocStatus::Excused && !it.is_exhaustion());
            let step = after.len().saturating_sub(1);
            let failed_here = failed_before && before.len() == after.len();
            let have_parted = failed_before || differs.is_some_and(|at| at < step);
            match failure.map(|it| Signature::of(program, it)) {
                Some(signature) if signature.is_among(targets) => {
                    comparison.open.push(difference(step))
                }
                // The original's other faults are not this patch's doing, once the two runs have parted.
                Some(signature) if self.knows(&signature) && have_parted => {}
                // Nor does a law count that the original breaks.
                Some(signature)
                    if self.knows(&signature) && failure.and_then(Crash::law).is_some() => {}
                Some(_) if failed_here => comparison.open.push(difference(step)),
                Some(_) => comparison.broken.push(difference(step)),
                None if failed_before && !after.is_empty() && last_crash.is_none() => {
                    comparison.cured += 1
                }
                None => {}
            }
            comparison.outcomes.push(Some(after));
        }
        comparison.changed.sort_by_key(|it| it.step);
        comparison.broken.sort_by_key(|it| it.step);
        comparison.open.sort_by_key(|it| it.step);
        comparison
    }
}

impl Comparison {
    /// Whether the patch makes a difference to any call. If not, the calls cannot show that it is like another.
    pub fn is_exercised(&self) -> bool {
        self.cured + self.restored + self.changed.len() > 0
    }

    /// Lets the `old` code, from before a regression, say which of the patch's differences are right.
    pub fn hold_to(&mut self, old: &Self) {
        let is_restored = |it: &mut Difference| {
            let then = old.outcomes.get(it.sequence).and_then(Option::as_ref);
            let then = then.and_then(|outcomes| outcomes.get(it.step));
            then.is_some_and(|then| is_alike(then, &it.after))
        };
        let restored = self.changed.extract_if(.., is_restored);
        let restored = restored.chain(self.broken.extract_if(.., is_restored));
        self.restored = restored.unique_by(|it| it.sequence).count();
        let strayed = self.changed.iter().chain(&self.broken);
        self.strayed = strayed.unique_by(|it| it.sequence).count();
        if self.changed.is_empty() {
            self.changed_calls = 0;
        }
    }

    /// The earliest step at which `other` does something else; `before` is what `other` does.
    pub fn apart_from(&self, other: &Self) -> Option<Difference> {
        let pairs = self.outcomes.iter().zip(&other.outcomes).enumerate();
        let differences = pairs.filter_map(|(sequence, (ours, theirs))| {
            let (ours, theirs) = ours.as_ref().zip(theirs.as_ref())?;
            let step = ours.iter().zip(theirs).position(|(a, b)| !is_alike(a, b))?;
            Some(Difference {
                sequence,
                step,
                before: Some(theirs[step].clone()),
                after: ours[step].clone(),
            })
        });
        differences.min_by_key(|it| it.step)
    }
}

impl Difference {
    /// The calls up to this one, of the `sequences` that were compared.
    pub fn steps<'a>(&self, sequences: &'a [Sequence]) -> &'a [Step] {
        let steps = &sequences[self.sequence];
        // A death is reported as the only outcome of its sequence.
        if self.crash().is_some_and(|it| it.file.is_empty()) {
            steps
        } else {
            &steps[..=self.step]
        }
    }

    /// How the step fails with the patch, if it does.
    pub fn crash(&self) -> Option<&Crash> {
        crash(&self.after)
    }
}

/// Lines and sites differ from build to build, so any two failures are alike.
fn is_alike(a: &CallOutcome, b: &CallOutcome) -> bool {
    a == b || crash(a).zip(crash(b)).is_some()
}

fn hide(fickle: &[Vec<usize>], outcomes: &mut [Vec<CallOutcome>]) {
    for (steps, outcomes) in fickle.iter().zip(outcomes) {
        for &step in steps {
            if let Some(CallOutcome::Returned(value)) = outcomes.get_mut(step) {
                value.clear();
            }
        }
    }
}

fn crash(outcome: &CallOutcome) -> Option<&Crash> {
    match outcome {
        CallOutcome::Failed(crash) => Some(crash),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BROKEN_LAW: &str = "law violated in `f`";

    /// `!name` is a panic, `?name` one that the docs excuse, and any other word a result.
    fn outcomes(text: &str) -> Vec<Vec<CallOutcome>> {
        let crash = |message: &str, doc_status| {
            CallOutcome::Failed(Crash {
                message: message.into(),
                doc_status,
                ..Crash::default()
            })
        };
        let outcome = |word: &str| match word.split_at(1) {
            ("!", "law") => crash(BROKEN_LAW, PanicDocStatus::Undocumented),
            ("!", name) => crash(name, PanicDocStatus::Undocumented),
            ("?", name) => crash(name, PanicDocStatus::Excused),
            _ => CallOutcome::Returned(word.into()),
        };
        vec![text.split(' ').map(outcome).collect()]
    }

    /// That of one sequence, from its two runs. The fault `other` is known.
    fn baseline(first: &str, second: &str) -> BaselineOutcomes {
        let program = Program::default();
        let known = [Signature::new(&program, "other", None)].into();
        BaselineOutcomes::new(&program, &[], [outcomes(first), outcomes(second)], known)
    }

    /// What a patch for the fault `target` does, if the sequence goes as `after` with it.
    fn compared(baseline: &BaselineOutcomes, after: &str) -> Comparison {
        let program = Program::default();
        let target = Signature::new(&program, "target", None);
        baseline.compare(&program, outcomes(after), &[target])
    }

    #[test]
    fn each_pair_of_runs_is_changed_broken_open_or_fine() {
        for (before, after, expected) in [
            ("a b", "a b", [0, 0, 0]),
            ("a b", "a c", [1, 0, 0]),
            ("a b", "a !new", [1, 1, 0]),
            ("a b", "a ?new", [1, 0, 0]),
            ("a b", "c !other", [1, 0, 0]),
            ("a b", "a !other", [1, 1, 0]),
            ("a !target", "a b c", [0, 0, 0]),
            ("a !target", "a !target", [0, 0, 1]),
            ("a !target", "a !new", [0, 0, 1]),
            ("a !target", "a b !new", [0, 1, 0]),
            ("a !other", "a !other", [0, 0, 0]),
        ] {
            let it = compared(&baseline(before, before), after);
            let counts = [it.changed.len(), it.broken.len(), it.open.len()];
            assert_eq!(counts, expected, "{before} → {after}");
        }
    }

    #[test]
    fn a_law_refutes_a_patch_only_if_the_original_keeps_it() {
        let mut baseline = baseline("a b", "a b");
        assert_eq!(compared(&baseline, "a !law").broken.len(), 1);
        (baseline.known).insert(Signature::new(&Program::default(), BROKEN_LAW, None));
        assert_eq!(compared(&baseline, "a !law").broken.len(), 0);
    }

    #[test]
    fn a_function_whose_result_varies_once_is_never_compared() {
        let program = Program::default();
        let step = |operation| Step {
            operation,
            ..Step::default()
        };
        let sequences = [vec![step(7)], vec![step(7), step(8)]];
        let runs = |first, second| [outcomes(first), outcomes(second)].concat();
        let replays = [runs("a", "a b"), runs("x", "a b")];
        let baseline = BaselineOutcomes::new(&program, &sequences, replays, BTreeSet::new());
        let changed = |second| baseline.compare(&program, runs("a", second), &[]).changed;
        assert_eq!((changed("x b").len(), changed("a x").len()), (0, 1));
    }

    #[test]
    fn what_another_build_does_by_itself_is_not_held_against_a_patch() {
        let agreeing = |idle| baseline("a b", "a b").agreeing_with(outcomes(idle));
        let broken = |idle| compared(&agreeing(idle), "a !slow").broken.len();
        assert_eq!((broken("a !slow"), broken("a b")), (0, 1));
    }

    #[test]
    fn a_sequence_that_varies_by_itself_proves_nothing() {
        assert!(compared(&baseline("a", "b"), "!new").broken.is_empty());
    }
}
