//! Turns evidence into faults: what failed, which code is suspect, and why.
//!
//! It does no I/O, and knows nothing of fixes.

mod background;
mod blame;
mod explain;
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

/// Groups the failing tests into faults, in the order of the suite.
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
    let model = Model::new(program, evidence);
    let fault = |mut group: Vec<(&Run, Symptom)>| {
        group.sort_by_key(|(run, _)| run.recording.as_ref().map_or(u64::MAX, |it| it.steps));
        let runs = group.iter().map(|&(run, _)| run).collect_vec();
        let symptom = group.swap_remove(0).1;
        let signature = symptom.signature(program);
        let is_alike = |run: &&Run| {
            let Symptom { message, stack, .. } = blame::symptom(program, run);
            run.failed()
                && Signature::new(program, &message, stack.first().copied()).is_among(&signature)
        };
        let generated = evidence.generated.iter().filter(is_alike).collect_vec();
        let suspects = suspects::rank(program, evidence, &symptom, &runs, &generated);
        let (need, failing) = (
            Need::of(program, &evidence.types, &symptom),
            [&runs[..], &generated].concat(),
        );
        let sites = suspects
            .iter()
            .sorted_by(|a, b| b.1.total_cmp(a.1))
            .map(|(&site, _)| site)
            .take(PROFILED_SITES)
            .collect_vec();
        let profile = |site| {
            Some((
                site,
                Profile::at(program, evidence, &failing, need.as_ref(), site)?,
            ))
        };
        let mut fault = Fault {
            profiles: sites.into_par_iter().filter_map(profile).collect(),
            tests: runs.iter().map(|run| run.test).collect(),
            explanation: Vec::new(),
            signature,
            symptom,
            suspects,
        };
        fault.explanation = explain::explain(program, evidence, &model, &fault, &runs);
        fault
    };
    groups.into_iter().map(fault).collect()
}

impl Symptom {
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
