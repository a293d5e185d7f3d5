//! Turns evidence into faults: what failed, which code is suspect, and why.
//!
//! It does no I/O, and knows nothing of fixes.

mod background;
mod blame;
mod explain;
mod flow;
mod model;
mod need;
mod predicates;
mod profile;
mod suspects;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

pub use background::{Background, definition};
pub use blame::{Breach, symptom};
pub use model::{Model, Snippet};
pub use need::Need;
pub use profile::Profile;

use crate::explore::Signature;
use crate::findings::FaultKind;
use crate::lab::TestId;
use crate::observe::{Evidence, Run};
use crate::probe::wire::ENDLESS;
use crate::source::{FileId, Program, SiteId};

/// A profile is made at this many of the most suspect sites.
const PROFILED_SITES: usize = 14;

/// Tests that fail in the same way at the same place.
#[derive(Debug, Clone)]
pub struct Fault {
    /// How the first of them fails.
    pub symptom: Symptom,
    /// What generated calls would show of it; nothing, if only an assertion tells.
    pub signature: Option<Signature>,
    /// The tests, shortest run first.
    pub tests: Vec<TestId>,
    /// The generated runs that fail alike, by their place in the evidence.
    generated: Vec<usize>,
    /// Whether one of the tests goes on to assert something, and so means the failing call to work.
    pub is_checked_later: bool,
    /// How suspect each site is that they reach; the worst has 1.
    pub suspects: BTreeMap<SiteId, f64>,
    /// What sets the failing state apart, at the most suspect sites.
    pub profiles: BTreeMap<SiteId, Profile>,
    /// The evidence, in sentences.
    pub explanation: Vec<String>,
}

/// How and where one test fails.
#[derive(Debug, Clone)]
pub struct Symptom {
    /// What kind of failure it is.
    pub kind: FaultKind,
    /// Its message.
    pub message: String,
    /// The code to show, if the failure points at any.
    pub place: Option<(FileId, Range<usize>)>,
    /// The site that each frame was at, innermost first. Tests have no frames.
    pub stack: Vec<SiteId>,
    /// The clause that was false, for a contract.
    pub breach: Option<Breach>,
}

/// All that is made of the evidence.
#[derive(Debug)]
pub struct Diagnosis<'a> {
    /// The source.
    pub program: &'a Program,
    /// What was seen of it.
    pub evidence: &'a Evidence,
    /// The faults, each with its profiles and its explanation.
    pub faults: Vec<Fault>,
    /// Which command leads to which state.
    pub model: Model,
}

impl<'a> Diagnosis<'a> {
    /// Finds and explains the faults.
    pub fn new(program: &'a Program, evidence: &'a Evidence) -> Self {
        let (mut faults, model) = (faults(program, evidence), Model::new(program, evidence));
        for fault in &mut faults {
            fault.examine(program, evidence, &model);
        }
        Self {
            program,
            evidence,
            faults,
            model,
        }
    }
}

/// Groups the failing tests into faults, in the order of the suite. They have no profiles yet.
pub fn faults(program: &Program, evidence: &Evidence) -> Vec<Fault> {
    let mut groups: Vec<Vec<(&Run, Symptom)>> = Vec::new();
    for run in evidence.failing() {
        let symptom = blame::symptom(program, run);
        match groups
            .iter_mut()
            .find(|group| group[0].1.is_same_as(&symptom))
        {
            Some(group) => group.push((run, symptom)),
            None => groups.push(vec![(run, symptom)]),
        }
    }
    let failures = evidence
        .generated
        .iter()
        .enumerate()
        .filter(|(_, run)| run.failed());
    let failures = failures
        .map(|(position, run)| {
            let Symptom { message, stack, .. } = blame::symptom(program, run);
            (
                position,
                Signature::new(program, &message, stack.first().copied()),
            )
        })
        .collect_vec();
    let fault = |mut group: Vec<(&Run, Symptom)>| {
        group.sort_by_key(|(run, _)| run.recording.as_ref().map_or(u64::MAX, |it| it.steps));
        let runs = group.iter().map(|&(run, _)| run).collect_vec();
        let symptom = group.swap_remove(0).1;
        let signature = symptom.signature(program);
        let alike = failures.iter().filter(|(_, it)| it.is_among(&signature));
        let alike = alike.map(|&(position, _)| position).collect_vec();
        let generated = alike
            .iter()
            .map(|&it| &evidence.generated[it])
            .collect_vec();
        Fault {
            suspects: suspects::rank(program, evidence, &symptom, &runs, &generated),
            tests: runs.iter().map(|run| run.test).collect(),
            generated: alike,
            is_checked_later: runs
                .iter()
                .any(|run| blame::is_checked_later(program, run, &symptom)),
            profiles: BTreeMap::new(),
            explanation: Vec::new(),
            signature,
            symptom,
        }
    };
    groups.into_iter().map(fault).collect()
}

impl Fault {
    /// The suspects, worst first.
    pub fn by_suspicion(&self) -> impl Iterator<Item = SiteId> {
        let sorted = self.suspects.iter().sorted_by(|a, b| b.1.total_cmp(a.1));
        sorted.map(|(&site, _)| site)
    }

    /// The runs of its tests.
    pub fn runs<'a>(&self, evidence: &'a Evidence) -> impl Iterator<Item = &'a Run> {
        self.tests.iter().map(|test| &evidence.runs[test.0])
    }

    /// The generated runs that fail alike.
    pub fn generated_runs<'a>(&self, evidence: &'a Evidence) -> impl Iterator<Item = &'a Run> {
        self.generated.iter().map(|&it| &evidence.generated[it])
    }

    fn examine(&mut self, program: &Program, evidence: &Evidence, model: &Model) {
        let need = Need::of(program, &evidence.types, &self.symptom);
        let failing = self
            .runs(evidence)
            .chain(self.generated_runs(evidence))
            .collect_vec();
        let profile = |site| {
            Some((
                site,
                Profile::at(program, evidence, &failing, need.as_ref(), site)?,
            ))
        };
        let sites = self.by_suspicion().take(PROFILED_SITES).collect_vec();
        self.profiles = sites.into_par_iter().filter_map(profile).collect();
        self.explanation = explain::explain(program, evidence, model, self);
    }
}

impl Symptom {
    /// Whether a test failed for want of a panic.
    pub fn wants_panic(&self) -> bool {
        self.kind == FaultKind::Assertion && self.message.contains("did not panic")
    }

    fn signature(&self, program: &Program) -> Option<Signature> {
        match self.kind {
            FaultKind::Assertion | FaultKind::Abort => None,
            FaultKind::Timeout => Some(Signature::new(program, ENDLESS, None)),
            _ => Some(Signature::new(
                program,
                &self.message,
                self.stack.first().copied(),
            )),
        }
    }

    /// Assertions stay apart, even in a shared helper: only a patch can show that they are one.
    fn is_same_as(&self, other: &Self) -> bool {
        let clause = |it: &Self| it.breach.as_ref().map(|breach| breach.clause);
        self.kind != FaultKind::Assertion
            && self.place.is_some()
            && (self.kind, &self.place, clause(self)) == (other.kind, &other.place, clause(other))
    }
}
