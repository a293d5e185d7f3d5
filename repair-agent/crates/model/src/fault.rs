//! A fault: tests that fail alike, and the code that is suspect.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use repair_probe::wire::{ENDLESS, law_in};
use repair_syntax::source::{FileId, FunctionId, NodeId, Program, SiteId};

use crate::evidence::{Evidence, Regression, Run, TestId};
use crate::findings::FaultKind;
use crate::generated::Signature;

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
    pub generated: Vec<usize>,
    /// Whether one of the tests goes on to assert something, and so means the failing call to work.
    pub is_checked_later: bool,
    /// How suspect each site is that they reach; the worst has 1.
    pub suspects: BTreeMap<SiteId, f64>,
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

/// A contract that was broken.
#[derive(Debug, Clone)]
pub struct Breach {
    /// The whole condition.
    pub clause: NodeId,
    /// The part of it that was false.
    pub conjunct: NodeId,
    /// The function that checked it.
    pub function: FunctionId,
    /// Whether that function's own body is to blame, and not the code that ran before it.
    pub blames_body: bool,
    /// The call of that function, unless a test made it.
    pub call: Option<NodeId>,
}

impl Fault {
    /// A panic at `site`, its only suspect, for tests that run nothing.
    pub fn at(site: SiteId) -> Self {
        Self {
            symptom: Symptom {
                kind: FaultKind::Panic,
                message: String::new(),
                place: None,
                stack: vec![site],
                breach: None,
            },
            signature: None,
            tests: Vec::new(),
            generated: Vec::new(),
            is_checked_later: false,
            suspects: [(site, 1.0)].into(),
        }
    }

    /// The suspects, worst first.
    pub fn by_suspicion(&self) -> impl Iterator<Item = SiteId> {
        let sorted = self.suspects.iter().sorted_by(|a, b| b.1.total_cmp(a.1));
        sorted.map(|(&site, _)| site)
    }

    /// The runs of its tests.
    pub fn runs<'a>(&self, evidence: &'a Evidence) -> impl Iterator<Item = &'a Run> {
        self.tests.iter().map(|test| &evidence.runs[test.0])
    }

    /// What a recent change has to do with it.
    pub fn regression<'a>(&self, evidence: &'a Evidence) -> Option<&'a Regression> {
        self.tests
            .iter()
            .find_map(|it| evidence.regressions.get(it))
    }

    /// The generated runs that fail alike.
    pub fn generated_runs<'a>(&self, evidence: &'a Evidence) -> impl Iterator<Item = &'a Run> {
        self.generated.iter().map(|&it| &evidence.generated[it])
    }
}

impl Symptom {
    /// Whether a test failed for want of a panic.
    pub fn wants_panic(&self) -> bool {
        self.kind == FaultKind::Assertion && self.message.contains("did not panic")
    }

    /// What generated calls would show of it.
    pub fn signature(&self, program: &Program) -> Option<Signature> {
        let site = self.stack.first().copied();
        match self.kind {
            FaultKind::Assertion | FaultKind::Abort if law_in(&self.message).is_none() => None,
            FaultKind::Timeout => Some(Signature::new(program, ENDLESS, None)),
            _ => Some(Signature::new(program, &self.message, site)),
        }
    }

    /// Whether both are one fault.
    ///
    /// Assertions stay apart, even in a shared helper: only a patch can show that they are one.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let clause = |symptom: &Self| symptom.breach.as_ref().map(|breach| breach.clause);
        self.kind != FaultKind::Assertion
            && self.place.is_some()
            && (self.kind, &self.place, clause(self)) == (other.kind, &other.place, clause(other))
    }
}
