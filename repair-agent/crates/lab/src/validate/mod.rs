//! Judges candidates with the compiler and the tests.
//!
//! It knows no strategy and no ranking: a candidate is edits, and a verdict is what the tests said.

mod clones;
mod confirm;
mod filter;
mod forcing;
mod generated;
mod instruments;
mod runner;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use repair_model::candidate::texts;
use repair_model::compiler::Texts;
use repair_model::findings::Event;
use repair_model::verdict::{Confirmation, Judge, Wave};

use self::filter::CompileFilter;
use crate::Target;
use crate::explore::Driver;

pub use confirm::Documented;

use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::evidence::{Evidence, Run, TestId};
use repair_model::fault::Fault;
use repair_syntax::source::{Program, expr};

use self::filter::LiveCandidates;
use self::runner::{Refuters, TestRunner};
use self::schema::{Schema, Width};
use crate::explore::Corpus;
use crate::{DocTests, Lab, Mode, Suite};

/// A rebuild costs as much as some hundred arms, so a wave spends it on its likeliest few.
const REBUILDS_PER_WAVE: usize = 16;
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
    original_docs: OnceLock<DocTests>,
    stand_ins: BTreeMap<String, String>,
    flaky_docs: Mutex<BTreeSet<String>>,
}

impl Judge for Validator<'_> {
    fn wave(&self, candidates: &[&Candidate], deadline: Instant) -> Result<Wave> {
        let mut live = filter::enter(self.program, candidates.iter().copied());
        let failing = self
            .suite
            .targets_of(self.evidence.failing().map(|run| run.test));
        let schema = self.build_schema(&mut live, &failing, deadline)?;
        let (runner, tested) = (TestRunner::new(self, true), AtomicUsize::new(0));
        // A build that ended late has cost far more than a first look at its likeliest arms.
        let grace = deadline.max(Instant::now() + GRACE);
        let effects = in_order(&schema.arms, grace, |key, arms| {
            let (done, total) = (
                tested.fetch_add(1, Ordering::Relaxed) + 1,
                schema.arms.len(),
            );
            (self.lab.events)(Event::Progress { done, total });
            runner.cured(candidates[key], arms).map(Some)
        })?;
        let advances = effects
            .iter()
            .filter(|(_, (cured, advance))| cured.is_empty() && *advance > 0);
        let advances = advances
            .map(|(&key, &(_, advance))| (key, advance))
            .collect();
        let cures = effects.into_iter().map(|(key, (cured, _))| (key, cured));
        let cures: BTreeMap<_, _> = cures.filter(|(_, cured)| !cured.is_empty()).collect();
        let mut wave = Wave {
            advances,
            refused: candidates.len() - live.len(),
            compiled: schema.arms.len(),
            tested: tested.into_inner(),
            ..Wave::default()
        };

        // Few get this far, and only they need the other test binaries.
        live.retain(|key, (_, width)| cures.contains_key(key) || *width == Width::Alone);
        let reaching = self
            .evidence
            .passing()
            .filter(|run| cures.keys().any(|&key| self.reaches(run, candidates[key])));
        let Schema { woven, mut arms } =
            self.extend_schema(schema, &mut live, &failing, reaching.map(|run| run.test))?;
        arms.retain(|key, _| cures.contains_key(key));
        let runner = TestRunner::new(self, true);
        let grace = deadline.max(Instant::now()) + GRACE;
        wave.verdicts = in_order(&arms, grace, |key, arms| {
            runner.verdict(candidates[key], arms, cures[&key].clone())
        })?;

        self.challenge(&woven.texts, &arms, &mut wave.verdicts)?;

        let alone = live
            .iter()
            .filter(|(_, (_, width))| *width == Width::Alone)
            .take(REBUILDS_PER_WAVE);
        for (&key, &(candidate, _)) in alone.take_while(|_| Instant::now() < deadline) {
            self.rebuild(key, candidate, &mut wave)?;
        }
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
        documented: Option<Documented>,
    ) -> Self {
        let (original, stand_ins) = documented.map(|it| (it.original, it.stand_ins)).unzip();
        Self {
            lab,
            program,
            suite,
            evidence,
            faults,
            generated,
            refuters: Refuters::default(),
            long_tries: AtomicUsize::new(0),
            original_docs: original.map_or_else(OnceLock::new, OnceLock::from),
            stand_ins: stand_ins.unwrap_or_default(),
            flaky_docs: Mutex::default(),
        }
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
        let is_new = |target: &&&Target| !built.iter().any(|&it| std::ptr::eq(it, **target));
        let new: Vec<_> = targets.iter().filter(is_new).copied().collect();
        let only_links = || built.iter().chain(&new).all(|it| it.is_integration_test());
        if new.is_empty()
            || (only_links()
                && self
                    .lab
                    .build(&schema.woven.texts, Mode::Woven, &new)?
                    .is_empty())
        {
            Ok(schema)
        } else {
            let build = |texts: &Texts| self.lab.build(texts, Mode::Woven, &targets);
            CompileFilter::new(self.program, &self.evidence.probes, &build).settle(
                live,
                BTreeSet::new(),
                None,
            )
        }
    }

    /// Whether a test of the fault at position `fault` may run code that `candidate` changes.
    fn touches(&self, candidate: &Candidate, fault: usize) -> bool {
        self.faults[fault]
            .tests
            .iter()
            .any(|test| self.reaches(&self.evidence.runs[test.0], candidate))
    }

    fn reaches(&self, run: &Run, candidate: &Candidate) -> bool {
        candidate.parts.iter().any(|part| {
            let changed = self.program[part.file].covering(&expr::extent(&part.edits));
            let function = self.program.function_around(changed);
            let first = function.and_then(|it| self.program.entry(it));
            let site = self.program.site_around(changed).or(first);
            site.is_none_or(|site| self.evidence.may_reach(self.program, run, site))
        })
    }

    /// The fallback for a candidate that no switch can hold.
    fn rebuild(&self, key: usize, candidate: &Candidate, wave: &mut Wave) -> Result<()> {
        let texts = texts(self.program, &candidate.parts);
        let builds = |tests: Vec<TestId>| {
            self.lab
                .build(&texts, Mode::Plain, &self.suite.targets_of(tests))
                .map(|it| it.is_empty())
        };
        if builds(self.evidence.failing().map(|run| run.test).collect())? {
            wave.compiled += 1;
            wave.tested += 1;
            let runner = TestRunner::new(self, false);
            let (cured, _) = runner.cured(candidate, &[])?;
            if !cured.is_empty() && builds(self.suite.ids().collect())? {
                let mut verdicts = runner
                    .verdict(candidate, &[], cured)?
                    .map(|verdict| (key, verdict))
                    .into_iter()
                    .collect();
                self.challenge(&texts, &BTreeMap::new(), &mut verdicts)?;
                wave.verdicts.append(&mut verdicts);
            }
        }
        Ok(())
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
        .filter_map(|(&key, arms)| work(key, arms).map(|it| Some((key, it?))).transpose())
        .collect()
}
