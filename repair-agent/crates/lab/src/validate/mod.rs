//! Judges candidates with the compiler and the tests.
//!
//! It knows no strategy and no ranking: a candidate is edits, and a verdict is what the tests said.

mod clones;
mod confirm;
mod filter;
mod forcing;
mod generated;
mod instruments;
mod objection;
mod rebuild;
mod runner;
mod schema;
mod wave;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use rayon::prelude::*;
use repair_model::candidate::Candidate;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, Run};
use repair_model::fault::Fault;
use repair_model::generated::Comparison;
use repair_model::verdict::{Confirmation, Judge, StillWanted, Wave};
use repair_syntax::source::{Kind, Program};

use self::filter::{Build, CompileFilter, LiveCandidates};
use self::runner::Refuters;
use crate::explore::{Corpus, Driver};
use crate::{Lab, Mode, Suite, Target};

pub use confirm::DocTestBaseline;

/// Judges candidates for the faults of one run.
pub struct Validator<'a> {
    lab: &'a Lab<'a>,
    program: &'a Program,
    suite: &'a Suite,
    evidence: &'a Evidence,
    faults: &'a [Fault],
    /// The generated sequences, and their driver on the build with the probes.
    generated: Option<&'a (Corpus, Driver<'a>)>,
    /// What they did before a regression.
    old_calls: OnceLock<Arc<Comparison>>,
    refuters: Refuters,
    /// How many long tries of a test are under way or have failed.
    long_tries: AtomicUsize,
    docs: &'a DocTestBaseline,
    flaky_docs: Mutex<BTreeSet<String>>,
}

impl Judge for Validator<'_> {
    fn wave(
        &self,
        candidates: &[&Candidate],
        still_wanted: StillWanted<'_>,
        deadline: Instant,
    ) -> Result<Wave> {
        self.judge_wave(candidates, still_wanted, deadline)
    }

    fn confirm(
        &self,
        candidates: &[&Candidate],
        cured: &BTreeSet<usize>,
    ) -> Result<Option<Confirmation>> {
        self.confirm_plainly(candidates, cured)
    }
}

impl<'a> Validator<'a> {
    /// A judge of fixes for `faults`.
    pub fn new(
        lab: &'a Lab<'a>,
        suite: &'a Suite,
        program: &'a Program,
        evidence: &'a Evidence,
        faults: &'a [Fault],
        generated: Option<&'a (Corpus, Driver<'a>)>,
        docs: &'a DocTestBaseline,
    ) -> Self {
        Self {
            lab,
            program,
            suite,
            evidence,
            faults,
            generated,
            old_calls: OnceLock::new(),
            refuters: Refuters::default(),
            long_tries: AtomicUsize::new(0),
            docs,
            flaky_docs: Mutex::default(),
        }
    }

    /// The binaries that hold the failing tests.
    fn failing_targets(&self) -> Vec<&'a Target> {
        let failing = self.evidence.failing().map(|run| run.test);
        self.suite.targets_of(failing)
    }

    /// Takes the candidates out of `live` that change code which does its work while compiling.
    fn take_compile_time<'c>(&self, live: &mut LiveCandidates<'c>) -> LiveCandidates<'c> {
        let (program, probes) = (self.program, &self.evidence.probes);
        let taken = live.extract_if(.., |_, (candidate, _)| {
            let mut functions = schema::changed_functions(program, candidate);
            functions.any(|function| probes.is_compile_time(program, function))
        });
        taken.collect()
    }

    /// Whether `targets` compile with `texts` in place.
    fn builds(&self, texts: &Texts, mode: Mode, targets: &[&Target]) -> Result<bool> {
        Ok(self.lab.build(texts, mode, targets)?.is_empty())
    }

    /// Gives `work` a compile filter whose schemas `build` compiles.
    fn with_filter<T>(&self, build: Build<'_>, work: impl FnOnce(&CompileFilter<'_>) -> T) -> T {
        let failing = self.failing_targets();
        let check = |texts: &Texts| self.lab.build(texts, Mode::Woven, &failing);
        let (program, probes) = (self.program, &self.evidence.probes);
        work(&CompileFilter {
            program,
            probes,
            check: &check,
            build,
        })
    }

    /// Whether a test of the fault at position `fault` may run code that `candidate` changes.
    fn touches(&self, candidate: &Candidate, fault: usize) -> bool {
        let mut tests = self.faults[fault].tests.iter();
        tests.any(|test| self.reaches(&self.evidence.runs[test.0], candidate))
    }

    fn reaches(&self, run: &Run, candidate: &Candidate) -> bool {
        candidate.parts.iter().any(|part| {
            let changed = schema::changed_node(self.program, part);
            let function = self.program.function_around(changed);
            let first = function.and_then(|id| self.program.entry(id));
            let site = self.program.site_around(changed).or(first);
            // A call that a precondition refuses reaches no site.
            changed.ancestors().any(|it| it.kind() == Kind::Clause)
                || site.is_none_or(|site| self.evidence.may_reach(self.program, run, site))
        })
    }
}

/// Does `work` for each candidate on all cores, in the order of their keys, until `deadline`.
fn in_order<T: Send>(
    arms: &BTreeMap<usize, Vec<usize>>,
    deadline: Instant,
    work: impl Fn(usize, &[usize]) -> Result<Option<T>> + Sync,
) -> Result<BTreeMap<usize, T>> {
    let due = arms.iter().take_while(|_| Instant::now() < deadline);
    due.par_bridge()
        .map(|(&key, arms)| Ok(work(key, arms)?.map(|result| (key, result))))
        .filter_map(Result::transpose)
        .collect()
}
