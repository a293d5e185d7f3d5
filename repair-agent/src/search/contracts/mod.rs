//! The experiments behind contract fixes.

mod strengthening;
mod weakening;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Run;
use super::generated::Generated;
use crate::diagnose::Diagnosis;
use crate::error::Result;
use crate::explore::{self, Signature};
use crate::lab::Suite;
use crate::propose::Candidate;
use crate::validate::Verdict;

/// The contract fixes for the faults of a run.
#[derive(Debug, Default)]
pub struct Offers {
    /// Those that the experiments bear out, each with what it does for the tests.
    pub vouched: Vec<(Candidate, Verdict)>,
    /// Those that need a build each, and are worth it only for a fault with no better fix.
    pub last_resorts: Vec<Candidate>,
}

/// Works on the build with the probes, so it must come before any other.
pub struct Experiments<'a> {
    pub run: &'a Run<'a>,
    pub suite: &'a Suite,
    pub diagnosis: &'a Diagnosis<'a>,
    pub generated: Option<&'a Generated<'a>>,
}

impl Experiments<'_> {
    pub fn offers(&self) -> Result<Offers> {
        let Diagnosis {
            program, faults, ..
        } = self.diagnosis;
        let mut offers = Offers::default();
        let breaches = faults
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((it.symptom.breach.as_ref()?.conjunct, at)));
        for group in BTreeMap::from_iter(breaches.into_group_map()).into_values() {
            self.weaken(&group, &mut offers)?;
        }
        let stacks = (0..faults.len())
            .map(|fault| self.stack(fault))
            .collect_vec();
        let sites = stacks
            .iter()
            .flat_map(BTreeMap::keys)
            .filter_map(|&it| program.entry(it))
            .unique()
            .collect_vec();
        let calls = match self.generated.filter(|_| !sites.is_empty()) {
            Some(Generated { corpus, driver }) => explore::census(
                &self.run.lab,
                program,
                &corpus.api,
                driver,
                &corpus.sequences,
                &sites,
            )?,
            None => Vec::new(),
        };
        for (position, (fault, stack)) in faults.iter().zip(&stacks).enumerate() {
            let is_target = |it: &Signature| it.is_among(&fault.signature);
            let runs = fault.runs(self.diagnosis.evidence).collect_vec();
            let Some(candidate) = self.strengthen(position, stack, &runs, &calls, &is_target)
            else {
                continue;
            };
            match offers
                .vouched
                .iter_mut()
                .find(|(it, _)| it.parts == candidate.parts)
            {
                Some((_, verdict)) => _ = verdict.cured.insert(position),
                None => offers.vouched.push((
                    candidate,
                    Verdict {
                        cured: [position].into(),
                        refuses: true,
                        ..Verdict::default()
                    },
                )),
            }
        }
        Ok(offers)
    }
}
