//! Judges candidates with the compiler and the tests.
//!
//! It knows no strategy and no ranking: a candidate is edits, and a verdict is what the tests said.

mod clones;
mod confirm;
mod filter;
mod forcing;
mod generated;
mod instruments;
mod rebuild;
mod runner;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use repair_model::candidate::Candidate;
use repair_model::compiler::Texts;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, Run, TestId};
use repair_model::fault::Fault;
use repair_model::findings::Event;
use repair_model::verdict::{Confirmation, Judge, Wave};
use repair_syntax::source::Program;

use self::filter::{CompileFilter, LiveCandidates};
use self::runner::{Refuters, TestRunner};
use self::schema::{Schema, Width};
use crate::explore::{Corpus, Driver};
use crate::{Lab, Mode, Suite, Target};

pub use confirm::DocTestBaseline;

/// How long the tests of a finished build may still run after the deadline.
const GRACE: Duration = Duration::from_secs(2);

/// Judges candidates for the faults of one run.
pub struct Validator<'a> {
    lab: &'a Lab<'a>,
    program: &'a Program,
    suite: &'a Suite,
    evidence: &'a Evidence,
    faults: &'a [Fault],
    /// The generated sequences, and their driver on the build with the probes.
    generated: Option<&'a (Corpus, Driver<'a>)>,
    refuters: Refuters,
    /// How many long tries of a test are under way or have failed.
    long_tries: AtomicUsize,
    docs: &'a DocTestBaseline,
    flaky_docs: Mutex<BTreeSet<String>>,
}

impl Judge for Validator<'_> {
    fn wave(&self, candidates: &[&Candidate], deadline: Instant) -> Result<Wave> {
        let mut live = filter::enter(self.program, candidates.iter().copied());
        let compile_time = self.take_compile_time(&mut live);
        let entered = live.len();
        let failing = self.failing_targets();
        let schema = self.build_schema(&mut live, &failing, deadline)?;
        let (runner, tested) = (TestRunner::new(self, true), AtomicUsize::new(0));
        // A build that ended late has cost far more than a first look at its likeliest arms.
        let grace = deadline.max(Instant::now() + GRACE);
        let effects = in_order(&schema.arms, grace, |key, arms| {
            let done = tested.fetch_add(1, Ordering::Relaxed) + 1;
            let total = schema.arms.len();
            (self.lab.events)(Event::Progress { done, total });
            runner.cured(candidates[key], arms).map(Some)
        })?;
        let mut wave = Wave {
            refused: entered - live.len(),
            compiled: schema.arms.len(),
            tested: tested.into_inner(),
            ..Wave::default()
        };
        let mut cures = BTreeMap::new();
        for (key, (cured, advance)) in effects {
            if !cured.is_empty() {
                cures.insert(key, cured);
            } else if advance > 0 {
                wave.advances.insert(key, advance);
            }
        }

        // Few get this far, and only they need the other test binaries.
        live.retain(|key, (_, width)| cures.contains_key(key) || *width == Width::Alone);
        let is_reaching = |run: &&Run| cures.keys().any(|&key| self.reaches(run, candidates[key]));
        let reaching = self.evidence.passing().filter(is_reaching);
        let tests = reaching.map(|run| run.test);
        let Schema { woven, mut arms } = self.extend_schema(schema, &mut live, &failing, tests)?;
        arms.retain(|key, _| cures.contains_key(key));
        let runner = TestRunner::new(self, true);
        let grace = deadline.max(Instant::now()) + GRACE;
        wave.verdicts = in_order(&arms, grace, |key, arms| {
            runner.verdict(candidates[key], arms, cures[&key].clone())
        })?;

        self.challenge(&woven.texts, &arms, &mut wave.verdicts)?;

        live.retain(|_, (_, width)| *width == Width::Alone);
        self.rebuild_misfits(&live, &mut wave, deadline)?;
        self.rebuild_compile_time(compile_time, entered > 0, &mut wave, deadline)?;
        Ok(wave)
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

    /// Builds `targets` from a schema of `live`, which loses the candidates that do not compile.
    fn build_schema(
        &self,
        live: &mut LiveCandidates<'_>,
        targets: &[&Target],
        deadline: Instant,
    ) -> Result<Schema> {
        let build = |texts: &Texts| self.lab.build(texts, Mode::Woven, targets);
        CompileFilter::new(self.program, &self.evidence.probes, &build).run(live, deadline)
    }

    /// A schema of `live` that can run `tests`: `schema` itself, unless it would have to be compiled again.
    fn extend_schema(
        &self,
        schema: Schema,
        live: &mut LiveCandidates<'_>,
        built: &[&Target],
        tests: impl IntoIterator<Item = TestId>,
    ) -> Result<Schema> {
        let targets = self.suite.targets_of(tests);
        let mut new = targets.clone();
        new.retain(|&target| !built.iter().any(|&old| std::ptr::eq(old, target)));
        let only_links = built.iter().chain(&new).all(|it| it.is_integration_test());
        if new.is_empty() || (only_links && self.builds(&schema.woven.texts, Mode::Woven, &new)?) {
            return Ok(schema);
        }
        let build = |texts: &Texts| self.lab.build(texts, Mode::Woven, &targets);
        let filter = CompileFilter::new(self.program, &self.evidence.probes, &build);
        filter.settle(live, BTreeSet::new(), None)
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
            site.is_none_or(|site| self.evidence.may_reach(self.program, run, site))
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
