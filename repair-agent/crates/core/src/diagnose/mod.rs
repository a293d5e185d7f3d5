//! Turns evidence into faults: what failed, which code is suspect, and why.
//!
//! It does no I/O, and knows nothing of fixes.

mod background;
mod blame;
mod explain;
mod flow;
mod insight;
mod model;
mod predicates;
mod profile;
pub mod recorded;
mod required;
mod suspects;
#[cfg(test)]
pub(crate) mod tests;
mod unobserved;

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::fault::{Fault, Symptom};
use repair_model::findings::Insight;

pub use background::{Background, definition};
pub use blame::symptom;
pub use model::{CallSequence, Model};
pub use profile::Profile;
pub use required::RequiredCondition;

use repair_model::evidence::{Evidence, Run, Sample, Term};
use repair_model::generated::Signature;
use repair_syntax::source::{Program, SiteId};

/// A profile is made at this many of the most suspect sites.
const PROFILED_SITES: usize = 14;

type Profiles = BTreeMap<SiteId, Profile>;

/// All that is made of the evidence.
#[derive(Debug)]
pub struct Diagnosis<'a> {
    /// The source.
    pub program: &'a Program,
    /// What was seen of it.
    pub evidence: &'a Evidence,
    /// In the order of the suite.
    pub faults: Vec<Fault>,
    /// For each fault: what sets the failing state apart, at its most suspect sites.
    pub profiles: Vec<Profiles>,
    /// Which command leads to which state.
    pub model: Model,
}

impl<'a> Diagnosis<'a> {
    /// Finds the faults, and makes their profiles.
    pub fn new(program: &'a Program, evidence: &'a Evidence) -> Self {
        let faults = faults(program, evidence);
        let profiles = faults.iter().map(|it| profiles(program, evidence, it));
        Self {
            program,
            evidence,
            profiles: profiles.collect(),
            faults,
            model: Model::new(program, evidence),
        }
    }

    /// The evidence on the fault at this position, in sentences.
    pub fn explanation(&self, fault: usize) -> Vec<String> {
        let (fault, profiles) = (&self.faults[fault], &self.profiles[fault]);
        explain::explain(self.program, self.evidence, &self.model, fault, profiles)
    }

    /// Which suspect code could not be observed, and why.
    pub fn notes(&self) -> Vec<String> {
        unobserved::notes(self.program, self.evidence, &self.faults)
    }

    /// What a page can show of the fault at this position.
    pub fn insight(&self, fault: usize) -> Insight {
        let (fault, profiles) = (&self.faults[fault], &self.profiles[fault]);
        insight::of(self.program, self.evidence, fault, profiles)
    }
}

/// Groups the failing tests into faults, in the order of the suite.
pub fn faults(program: &Program, evidence: &Evidence) -> Vec<Fault> {
    let mut groups: Vec<Vec<(&Run, Symptom)>> = Vec::new();
    for run in evidence.failing() {
        let symptom = blame::symptom(program, run);
        let same = groups.iter_mut().find(|it| it[0].1.is_same_as(&symptom));
        match same {
            Some(group) => group.push((run, symptom)),
            None => groups.push(vec![(run, symptom)]),
        }
    }
    let signature_of = |run: &Run| {
        let Symptom { message, stack, .. } = blame::symptom(program, run);
        Signature::new(program, &message, stack.first().copied())
    };
    let signatures = evidence
        .generated
        .iter()
        .map(|run| run.failed().then(|| signature_of(run)))
        .collect_vec();
    let fault = |mut group: Vec<(&Run, Symptom)>| {
        group.sort_by_key(|(run, _)| run.recording.as_ref().map_or(u64::MAX, |seen| seen.steps));
        let runs = group.iter().map(|&(run, _)| run).collect_vec();
        let symptom = group.swap_remove(0).1;
        let signature = symptom.signature(program);
        let is_alike = |other: &Signature| other.is_among(&signature);
        let alike = signatures
            .iter()
            .positions(|other| other.as_ref().is_some_and(is_alike))
            .collect_vec();
        let generated = Vec::from_iter(alike.iter().map(|&at| &evidence.generated[at]));
        let is_checked_later = |run: &&Run| blame::is_checked_later(program, run, &symptom);
        Fault {
            suspects: suspects::rank(program, evidence, &symptom, &runs, &generated),
            tests: runs.iter().map(|run| run.test).collect(),
            generated: alike,
            is_checked_later: runs.iter().any(is_checked_later),
            signature,
            symptom,
        }
    };
    groups.into_iter().map(fault).collect()
}

fn profiles(program: &Program, evidence: &Evidence, fault: &Fault) -> Profiles {
    let required = RequiredCondition::of(program, &evidence.types, &fault.symptom);
    let failing = fault.runs(evidence).chain(fault.generated_runs(evidence));
    let failing = failing.collect_vec();
    let profile = |site| Profile::at(program, evidence, &failing, required.as_ref(), site);
    let sites = fault.by_suspicion().take(PROFILED_SITES).collect_vec();
    sites
        .into_par_iter()
        .filter_map(|site| Some((site, profile(site)?)))
        .collect()
}

/// The generated sequences that passed.
fn passing_generated(evidence: &Evidence) -> impl Iterator<Item = &Run> {
    evidence.generated.iter().filter(|run| !run.failed())
}

/// The tests that passed, then the generated sequences that did.
fn all_passing(evidence: &Evidence) -> impl Iterator<Item = &Run> {
    evidence.passing().chain(passing_generated(evidence))
}

/// The boolean ones of `terms` that `sample` has, as they are written, with their values.
fn truths<'a>(terms: &'a [(Term, bool)], sample: &Sample) -> impl Iterator<Item = (&'a str, bool)> {
    sample.values.iter().filter_map(move |(&position, &value)| {
        let (Term { ty, code, .. }, _) = &terms[position];
        ty.is("bool").then_some((code.text.as_str(), value != 0))
    })
}
