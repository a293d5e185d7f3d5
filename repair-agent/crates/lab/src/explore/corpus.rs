//! The generated sequences of one run, and watching them as tests are watched.

use std::collections::BTreeSet;
use std::iter::zip;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::error::Result;
use repair_model::evidence::{Failure, Run, TestId, TestOutcome, Trace};
use repair_model::generated::{BaselineOutcomes, Difference, Sequence, Signature};
use repair_probe::wire::{CallOutcome, Crash, ENDLESS};
use repair_syntax::panic_log::Panic;
use repair_syntax::source::Program;

use super::{Api, Driver, Exploration};
use crate::Lab;
use crate::observe::Probing;

/// The most characters of a value in a sentence.
const LONGEST_VALUE: usize = 60;

/// Sequences that patches must face, and what they do without one.
#[derive(Debug)]
pub struct Corpus {
    /// The operations that they call.
    pub api: Api,
    /// The sequences; the shrunk failing ones come first.
    pub sequences: Vec<Sequence>,
    /// What they do on the user's source.
    pub baseline: BaselineOutcomes,
}

impl Corpus {
    /// Replays what `exploration` found and sampled, twice, on the `driver` of the user's source.
    pub fn new(
        program: &Program,
        api: Api,
        driver: &Driver<'_>,
        exploration: Exploration,
    ) -> Result<Self> {
        let crashes = exploration.found.values().map(|found| &found.crash);
        let known: BTreeSet<_> = crashes.map(|it| Signature::of(program, it)).collect();
        let sequences = exploration.into_sequences();
        let replay = || driver.replay(&sequences, &[]);
        let (first, second) = rayon::join(replay, replay);
        Ok(Self {
            baseline: BaselineOutcomes::new(program, &sequences, [first?, second?], known),
            api,
            sequences,
        })
    }

    /// Says that some calls give one thing, and not another.
    pub fn contrast(&self, difference: &Difference) -> String {
        let calls = self.api.phrase(difference.steps(&self.sequences));
        let (before, after) = say_both(difference);
        let before = before.map(|it| format!(", not {it}")).unwrap_or_default();
        format!("`{calls}` gives {after}{before}")
    }

    /// A test for the user to complete, of the call at which a second fix has its `difference` from the first.
    pub fn deciding_test(&self, difference: &Difference) -> Option<String> {
        let (Some(first), second) = say_both(difference) else {
            return None;
        };
        let remark = format!("The first fix gives {first}, and the second {second}.");
        Some(
            self.api
                .unfinished_test(difference.steps(&self.sequences), &remark),
        )
    }

    /// Watches the first `passing` sequences that pass, and the first `failing` with one of `targets`.
    pub fn watch(
        &self,
        lab: &Lab<'_>,
        program: &Program,
        driver: &Driver<'_>,
        targets: &[Signature],
        [passing, failing]: [usize; 2],
    ) -> Result<Vec<Run>> {
        let sequences = self.sequences.iter().enumerate();
        let runs = sequences.filter_map(|(at, steps)| Some((steps, self.baseline.outcomes(at)?)));
        let is_target = |crash: &Crash| {
            Signature::of(program, crash).is_among(targets)
                && crash.doc_status == Default::default()
        };
        let passes = runs.clone().filter(|(_, it)| crash(it).is_none());
        let fails = runs.filter(|(_, outcomes)| crash(outcomes).is_some_and(is_target));
        let chosen = passes.take(passing).chain(fails.take(failing));
        // The trace takes a backtrace at each violation, which costs more than all the rest of a run.
        // So refused calls are left out, and failing runs go untraced.
        let watch = |(steps, outcomes): (&Sequence, &[CallOutcome])| {
            let valid =
                zip(steps, outcomes).filter(|&(_, outcome)| *outcome != CallOutcome::Invalid);
            let valid = valid.map(|(step, _)| step.clone()).collect();
            watch(lab, program, driver, &valid, crash(outcomes).is_none())
        };
        chosen.collect_vec().into_par_iter().map(watch).collect()
    }
}

/// The outcomes before and after. Long values are shown from just before the place where they part.
fn say_both(Difference { before, after, .. }: &Difference) -> (Option<String>, String) {
    let same = match (before, after) {
        (Some(CallOutcome::Returned(one)), CallOutcome::Returned(other)) => {
            zip(one.chars(), other.chars())
                .take_while(|(a, b)| a == b)
                .count()
        }
        _ => 0,
    };
    let from = if same < LONGEST_VALUE * 3 / 4 {
        0
    } else {
        same - LONGEST_VALUE / 4
    };
    (before.as_ref().map(|it| say(it, from)), say(after, from))
}

fn say(outcome: &CallOutcome, from: usize) -> String {
    match outcome {
        CallOutcome::Returned(value) if value.is_empty() => "a normal return".to_owned(),
        CallOutcome::Returned(value) => {
            let mut rest = value.chars().skip(from);
            let shown: String = rest.by_ref().take(LONGEST_VALUE).collect();
            let [head, tail] =
                [from > 0, rest.next().is_some()].map(|is_cut| if is_cut { "…" } else { "" });
            format!("`{head}{shown}{tail}`")
        }
        CallOutcome::Invalid => "a refusal".to_owned(),
        CallOutcome::Failed(_) => "a panic".to_owned(),
    }
}

/// How a sequence with these `outcomes` fails, if it does.
fn crash(outcomes: &[CallOutcome]) -> Option<&Crash> {
    match outcomes.last()? {
        CallOutcome::Failed(crash) => Some(crash),
        _ => None,
    }
}

/// Runs one sequence with the probes on, and the trace too if it `is_traced`.
pub fn watch(
    lab: &Lab<'_>,
    program: &Program,
    driver: &Driver<'_>,
    steps: &Sequence,
    is_traced: bool,
) -> Result<Run> {
    let replay = |variables: &[_]| driver.replay(std::slice::from_ref(steps), variables);
    let probing = Probing::following(program, 2_000, false);
    let (outcomes, recording, trace) = if is_traced {
        probing.trace(lab, replay)?
    } else {
        let (outcomes, recording) = probing.record(lab, replay)?;
        (outcomes, recording, Trace::default())
    };
    let outcome = TestOutcome {
        time: Duration::ZERO,
        failure: crash(&outcomes.concat()).map(|crash| failure(lab, crash.clone())),
    };
    Ok(Run {
        test: TestId(0),
        name: String::new(),
        outcome,
        recording: Some(recording),
        trace,
    })
}

fn failure(lab: &Lab<'_>, crash: Crash) -> Failure {
    match crash.message.as_str() {
        ENDLESS => Failure::Timeout(None),
        _ if crash.line == 0 => Failure::Abort(crash.message),
        // Probes shift the columns of a line, but not the lines.
        _ => Failure::Panic(Panic {
            file: lab.name_of(&crash.file).unwrap_or(crash.file),
            line: crash.line,
            column: None,
            message: crash.message,
        }),
    }
}

#[test]
fn long_values_are_shown_where_they_differ() {
    let returned = |end| CallOutcome::Returned(format!("{}{end}", "é".repeat(100)));
    let difference = Difference {
        sequence: 0,
        step: 0,
        before: Some(returned("a")),
        after: returned("b"),
    };
    let shown = |end| format!("`…{}{end}`", "é".repeat(15));
    assert_eq!(say_both(&difference), (Some(shown("a")), shown("b")));
}
