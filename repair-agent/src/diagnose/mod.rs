//! Turns evidence into faults: what failed, which code is suspect, and why.
//!
//! It does no I/O, and knows nothing of fixes.

mod blame;
mod explain;
mod suspects;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

pub use blame::{Breach, symptom};

use crate::explore::Signature;
use crate::findings::FaultKind;
use crate::lab::TestId;
use crate::observe::{Evidence, Run};
use crate::probe::wire::ENDLESS;
use crate::source::{FileId, Program, SiteId};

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
    let fault = |mut group: Vec<(&Run, Symptom)>| {
        group.sort_by_key(|(run, _)| run.recording.as_ref().map_or(u64::MAX, |it| it.steps));
        let runs = group.iter().map(|&(run, _)| run).collect_vec();
        let symptom = group.swap_remove(0).1;
        let signature = symptom.signature(program);
        let is_alike = |run: &&Run| {
            run.failed()
                && blame::symptom(program, run)
                    .signature(program)
                    .is_some_and(|it| it.is_among(&signature))
        };
        let generated = evidence.generated.iter().filter(is_alike).collect_vec();
        let suspects = suspects::rank(program, evidence, &symptom, &runs, &generated);
        Fault {
            explanation: explain::explain(
                program, evidence, &symptom, &runs, &generated, &suspects,
            ),
            signature,
            tests: runs.iter().map(|run| run.test).collect(),
            symptom,
            suspects,
        }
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
