//! Judges candidates with the compiler and the tests.
//!
//! It knows no strategy and no ranking: a candidate is edits, and a verdict is what the tests said.

mod clones;
mod confirm;
mod filter;
mod forcing;
mod generated;
mod schema;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use confirm::{Confirmation, Documented, edits_by_file, texts};

use crate::diagnose::{Diagnosis, Fault};
use crate::error::Result;
use crate::explore::{Comparison, Corpus};
use crate::lab::{DocTests, Lab, Mode, Suite, TestId};
use crate::observe::{Evidence, Run};
use crate::propose::Candidate;
use crate::source::{Program, syntax};
use filter::Field;
use schema::{Schema, Width};
use trial::{Refuters, Trial};

/// A rebuild costs as much as some hundred arms, so a wave spends it on its likeliest few.
const REBUILDS_PER_WAVE: usize = 16;
/// How long the tests of a finished build may still run after the deadline.
const GRACE: Duration = Duration::from_secs(2);

/// Judges candidates for the faults of one run.
#[derive(Debug)]
pub struct Judge<'a> {
    lab: &'a Lab<'a>,
    program: &'a Program,
    suite: &'a Suite,
    evidence: &'a Evidence,
    faults: &'a [Fault],
    corpus: Option<&'a Corpus>,
    /// How long the doc tests may take.
    patience: Duration,
    refuters: Refuters,
    /// How many long tries of a test are under way or have failed.
    long_tries: AtomicUsize,
    original_docs: OnceLock<DocTests>,
    stand_ins: BTreeMap<String, String>,
    flaky_docs: Mutex<BTreeSet<String>>,
}

/// What the tests say of a candidate that cures a fault and breaks none of them.
#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// The faults that it cures, by position.
    pub cured: BTreeSet<usize>,
    /// Whether it cures them by refusing their tests' calls, and not by making those pass.
    pub refuses: bool,
    /// The passing tests whose later calls find another state with it.
    pub changed: BTreeSet<TestId>,
    /// How many recorded values differ in those tests: the state distance.
    pub distance: usize,
    /// What it does to the generated sequences, if there are any.
    pub generated: Option<Arc<Comparison>>,
}

/// The outcome of judging some candidates together.
#[derive(Debug, Default)]
pub struct Wave {
    /// By the positions of the candidates that have one.
    pub verdicts: BTreeMap<usize, Verdict>,
    /// The candidates with no verdict that still take a failing test further, and how far.
    pub advances: BTreeMap<usize, usize>,
    /// How many compiled.
    pub compiled: usize,
    /// How many the compiler refused.
    pub refused: usize,
    /// How many met a test.
    pub tested: usize,
}

impl<'a> Judge<'a> {
    /// A judge of fixes for the faults of a diagnosis.
    pub fn new(
        lab: &'a Lab<'a>,
        suite: &'a Suite,
        Diagnosis {
            program,
            evidence,
            faults,
            ..
        }: &'a Diagnosis<'a>,
        corpus: Option<&'a Corpus>,
        documented: Option<Documented>,
        patience: Duration,
    ) -> Self {
        let (original, stand_ins) = documented.map(|it| (it.original, it.stand_ins)).unzip();
        Self {
            lab,
            program,
            suite,
            evidence,
            faults,
            corpus,
            patience,
            refuters: Refuters::default(),
            long_tries: AtomicUsize::new(0),
            original_docs: original.map_or_else(OnceLock::new, OnceLock::from),
            stand_ins: stand_ins.unwrap_or_default(),
            flaky_docs: Mutex::default(),
        }
    }

    /// Judges `candidates`, likeliest first, and starts on no more of them after `deadline`.
    /// `progress` hears how many have met the failing tests, and of how many.
    pub fn wave(
        &self,
        candidates: &[&Candidate],
        deadline: Instant,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Wave> {
        let entry = |(key, &candidate)| {
            (
                key,
                (candidate, schema::least_width(self.program, candidate)),
            )
        };
        let mut field: Field<'_> = candidates.iter().enumerate().map(entry).collect();
        let failing = self
            .suite
            .targets_of(self.evidence.failing().map(|run| run.test));
        let schema = self.build_schema(&mut field, &failing, deadline)?;
        let (trial, tested) = (Trial::new(self, true), AtomicUsize::new(0));
        // A build that ended late has cost far more than a first look at its likeliest arms.
        let grace = deadline.max(Instant::now() + GRACE);
        let effects = in_order(&schema.arms, grace, |key, arms| {
            progress(
                tested.fetch_add(1, Ordering::Relaxed) + 1,
                schema.arms.len(),
            );
            trial.cured(candidates[key], arms).map(Some)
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
            refused: candidates.len() - field.len(),
            compiled: schema.arms.len(),
            tested: tested.into_inner(),
            ..Wave::default()
        };

        // Few get this far, and only they need the other test binaries.
        field.retain(|key, (_, width)| cures.contains_key(key) || *width == Width::Alone);
        let reaching = self
            .evidence
            .passing()
            .filter(|run| cures.keys().any(|&key| self.reaches(run, candidates[key])));
        let Schema { woven, mut arms } =
            self.extend_schema(schema, &mut field, &failing, reaching.map(|run| run.test))?;
        arms.retain(|key, _| cures.contains_key(key));
        let trial = Trial::new(self, true);
        let grace = deadline.max(Instant::now()) + GRACE;
        wave.verdicts = in_order(&arms, grace, |key, arms| {
            trial.verdict(candidates[key], arms, cures[&key].clone())
        })?;

        self.challenge(&woven.texts, &arms, &mut wave.verdicts)?;

        let alone = field
            .iter()
            .filter(|(_, (_, width))| *width == Width::Alone)
            .take(REBUILDS_PER_WAVE);
        for (&key, &(candidate, _)) in alone.take_while(|_| Instant::now() < deadline) {
            self.rebuild(key, candidate, &mut wave)?;
        }
        Ok(wave)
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
            let changed = self.program[part.file].covering(&syntax::extent(&part.edits));
            let function = self.program.function_around(changed);
            let first = function.and_then(|it| self.program.entry(it));
            let site = self.program.site_around(changed).or(first);
            site.is_none_or(|site| self.evidence.may_reach(self.program, run, site))
        })
    }

    /// The fallback for a candidate that no switch can hold.
    fn rebuild(&self, key: usize, candidate: &Candidate, wave: &mut Wave) -> Result<()> {
        let texts = confirm::texts(self.program, &candidate.parts.iter().collect::<Vec<_>>());
        let builds = |tests: Vec<TestId>| {
            self.lab
                .build(&texts, Mode::Plain, &self.suite.targets_of(tests))
                .map(|it| it.is_empty())
        };
        if builds(self.evidence.failing().map(|run| run.test).collect())? {
            wave.compiled += 1;
            wave.tested += 1;
            let trial = Trial::new(self, false);
            let (cured, _) = trial.cured(candidate, &[])?;
            if !cured.is_empty() && builds(self.suite.ids().collect())? {
                let mut verdicts = trial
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
