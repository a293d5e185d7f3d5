//! Gathers the states in which the functions on a failure's stack were entered.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Experiments;
use crate::diagnose::{self, Diagnosis};
use crate::explore::{Call, Signature};
use crate::observe::Run as Watched;
use crate::probe::wire::Outcome;
use crate::propose::Candidate;
use crate::propose::strengthen::{self, Entries};
use crate::source::FunctionId;

impl Experiments<'_> {
    /// The functions that were running when the tests of a fault failed, and whether a test called each.
    pub(super) fn stack(&self, fault: usize) -> BTreeMap<FunctionId, bool> {
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = self.diagnosis;
        let mut stack = BTreeMap::new();
        for run in faults[fault]
            .runs(evidence)
            .filter(|_| faults[fault].signature.is_some())
        {
            let symptom = diagnose::symptom(program, run);
            let blamed = symptom
                .breach
                .filter(|it| it.blames_body)
                .map(|it| it.function);
            let running = blamed
                .into_iter()
                .chain(symptom.stack.iter().map(|&it| program[it].function));
            for (position, function) in running.with_position() {
                *stack.entry(function).or_default() |= position.is_last();
            }
        }
        let has_runtime = |&it: &FunctionId| {
            self.run
                .lab
                .has_runtime(&program[program[it].node.file].path)
        };
        if stack.keys().all(has_runtime) {
            stack
        } else {
            BTreeMap::new()
        }
    }

    /// Preconditions for `stack` that refuse those of `runs` that fail, and the `calls` that end in a target.
    pub(super) fn strengthen(
        &self,
        fault: usize,
        stack: &BTreeMap<FunctionId, bool>,
        runs: &[&Watched],
        calls: &[Vec<Call<'_>>],
        is_target: &dyn Fn(&Signature) -> bool,
    ) -> Option<Candidate> {
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = self.diagnosis;
        let entries = |(&function, &is_outermost): (&FunctionId, &bool)| {
            let (site, title) = (program.entry(function)?, program[function].title());
            let (mut passing, mut failing) = (Vec::new(), Vec::new());
            for run in evidence
                .passing()
                .filter(|it| !it.panics())
                .chain(runs.iter().copied())
            {
                passing.extend_from_slice(run.samples(site));
                if run.failed() && run.visits(site) {
                    failing.extend(passing.pop());
                }
            }
            for call in calls.iter().flatten() {
                let states = call
                    .states
                    .iter()
                    .filter(|(at, _)| *at == site)
                    .map(|(_, state)| state.clone());
                match &call.outcome {
                    Outcome::Returned(_) => passing.extend(states),
                    Outcome::Failed(crash)
                        if call.title == title && is_target(&Signature::of(program, crash)) =>
                    {
                        failing.extend(states.take(1))
                    }
                    _ => {}
                }
            }
            Some(Entries {
                function,
                is_outermost,
                passing,
                failing,
            })
        };
        let entries = stack.iter().map(entries).collect::<Option<Vec<_>>>()?;
        strengthen::propose(program, &evidence.probes, &faults[fault].symptom, &entries)
    }
}
