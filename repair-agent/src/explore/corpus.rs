//! The generated sequences of one run, and watching them as tests are watched.

use std::collections::BTreeSet;
use std::time::Duration;

use rayon::prelude::*;

use super::{Api, Driver, Exploration, Sequence, Signature, Standard};
use crate::error::Result;
use crate::lab::{Lab, Panic, TestId};
use crate::observe::{self, Failure, Probing, Run};
use crate::probe::wire::{Crash, ENDLESS, Outcome};
use crate::source::Program;

/// Sequences that patches must face, and what they do without one.
#[derive(Debug)]
pub struct Corpus {
    /// The operations that they call.
    pub api: Api,
    /// The sequences; the shrunk failing ones come first.
    pub sequences: Vec<Sequence>,
    /// What they do on the user's source.
    pub standard: Standard,
}

impl Corpus {
    /// Replays what `exploration` found and sampled, twice, on the `driver` of the user's source.
    pub fn new(
        program: &Program,
        api: Api,
        driver: &Driver<'_>,
        exploration: Exploration,
    ) -> Result<Self> {
        let known: BTreeSet<_> = exploration
            .found
            .values()
            .map(|it| Signature::of(program, &it.crash))
            .collect();
        let sequences = exploration.into_sequences();
        let (first, second) = rayon::join(
            || driver.replay(&sequences, &[]),
            || driver.replay(&sequences, &[]),
        );
        Ok(Self {
            standard: Standard::new(program, &sequences, [first?, second?], known),
            api,
            sequences,
        })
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
        let runs = || {
            self.sequences
                .iter()
                .enumerate()
                .filter_map(|(at, steps)| Some((steps, self.standard.outcomes(at)?)))
        };
        let is_target = |crash: &Crash| {
            Signature::of(program, crash).is_among(targets) && crash.standing == Default::default()
        };
        let passes = runs()
            .filter(|(_, it)| !matches!(it.last(), Some(Outcome::Failed(_))))
            .take(passing);
        let fails = runs()
            .filter(|(_, it)| matches!(it.last(), Some(Outcome::Failed(it)) if is_target(it)))
            .take(failing);
        // The trace takes a backtrace at each violation, which costs more than all the rest of a run.
        // So refused calls are left out, and failing runs go untraced.
        let watch = |(steps, outcomes): (&Sequence, &[Outcome])| {
            let valid = steps
                .iter()
                .zip(outcomes)
                .filter(|(_, it)| **it != Outcome::Invalid);
            let is_traced = !matches!(outcomes.last(), Some(Outcome::Failed(_)));
            watch(
                lab,
                program,
                driver,
                &valid.map(|(step, _)| step.clone()).collect(),
                is_traced,
            )
        };
        passes
            .chain(fails)
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(watch)
            .collect()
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
    let replay = |variables: &[_]| {
        Ok(driver
            .replay(std::slice::from_ref(steps), variables)?
            .concat()
            .pop())
    };
    let probing = Probing::everything(program, 2_000);
    let (ending, recording, trace) = if is_traced {
        probing.trace(lab, replay)?
    } else {
        probing
            .record(lab, replay)
            .map(|(ending, recording)| (ending, recording, Default::default()))?
    };
    let failure = match ending {
        Some(Outcome::Failed(crash)) => Some(failure(lab, crash)),
        _ => None,
    };
    let outcome = observe::Outcome {
        time: Duration::ZERO,
        failure,
    };
    Ok(Run {
        test: TestId(0),
        name: String::new(),
        outcome,
        recording: Some(recording),
        trace,
    })
}

fn failure(
    lab: &Lab<'_>,
    Crash {
        message,
        file,
        line,
        ..
    }: Crash,
) -> Failure {
    match message.as_str() {
        ENDLESS => Failure::Timeout(None),
        _ if line == 0 => Failure::Abort(message),
        // Probes shift the columns of a line, but not the lines.
        _ => Failure::Panic(Panic {
            file: lab.name_of(&file).unwrap_or(file),
            line,
            column: None,
            message,
        }),
    }
}
