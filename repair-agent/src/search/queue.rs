//! The candidates that wait to be judged, likeliest first.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use crate::diagnose::{Diagnosis, Fault};
use crate::observe::{Evaluation, Sample};
use crate::options::{Settings, Shard};
use crate::patterns::Library;
use crate::propose::angelic::{self, Constraint, Hole};
use crate::propose::{self, Candidate, Context, Donors, Spot, Twins};
use crate::rank;
use crate::source::{Edit, FileId, SiteId, apply, syntax, tokens};
use crate::validate::edits_by_file;

/// Holes are made at this many of the most suspect sites, and the likeliest of them are kept.
const SITES_WITH_HOLES: usize = 40;
const MOST_HOLES: usize = 80;

/// A candidate, with its prior weighed by how suspect its site is.
#[derive(Debug, Clone)]
pub struct Entry {
    pub candidate: Candidate,
    pub weight: f64,
    /// How many were queued before it, in all shards together.
    pub turn: usize,
}

impl Entry {
    /// A contract fix with its position among the offers. Its prior is all its weight.
    pub fn of_offer((turn, candidate): (usize, Candidate)) -> Self {
        Self {
            weight: candidate.prior,
            candidate,
            turn,
        }
    }
}

/// Asks the strategies about the suspects, and keeps what could be shown.
pub struct Queue<'a> {
    diagnosis: &'a Diagnosis<'a>,
    /// For each suspect: its worst suspicion, and the fault that it has that for.
    suspects: BTreeMap<SiteId, (f64, &'a Fault)>,
    donors: Donors,
    patterns: &'a Library,
    twins: Twins<'a>,
    /// The seed decides among equals, so that another seed tries another order.
    random: fastrand::Rng,
    /// What each entry so far makes of the code.
    seen: HashSet<Vec<(FileId, usize, String)>>,
    /// Heaviest first.
    waiting: Vec<Entry>,
    shard: Shard,
    /// Those that other shards judge.
    elsewhere: Vec<Entry>,
}

impl<'a> Queue<'a> {
    /// Holds all that the strategies propose without an experiment.
    pub fn new(diagnosis: &'a Diagnosis<'a>, patterns: &'a Library, settings: &Settings) -> Self {
        let seed = settings.seed;
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = diagnosis;
        let all = faults.iter().flat_map(|fault| {
            fault
                .suspects
                .iter()
                .map(move |(&site, &suspicion)| (site, (suspicion, fault)))
        });
        let suspects: BTreeMap<_, _> = all
            .rev()
            .sorted_by(|a, b| a.1.0.total_cmp(&b.1.0))
            .collect();
        let mut queue = Self {
            donors: Donors::new(
                program,
                &evidence.types,
                suspects.keys().map(|&it| program[it].node.file),
            ),
            twins: Twins::new(program, suspects.keys().copied()),
            random: fastrand::Rng::with_seed(seed),
            seen: HashSet::new(),
            waiting: Vec::new(),
            shard: settings.shard,
            elsewhere: Vec::new(),
            diagnosis,
            patterns,
            suspects,
        };
        let proposed = queue
            .suspects
            .par_iter()
            .flat_map_iter(|(&site, _)| propose::candidates(&queue.spot(site)));
        queue.add(proposed.collect());
        queue.keep_own();
        queue
    }

    /// How many were ever this shard's to judge.
    pub fn total(&self) -> usize {
        self.seen.len() - self.elsewhere.len()
    }

    /// Those that other shards judge, heaviest first.
    pub fn elsewhere(&self) -> &[Entry] {
        &self.elsewhere
    }

    /// Whether this shard is the one to judge `candidate`.
    pub fn owns(&self, candidate: &Candidate) -> bool {
        let key = candidate
            .edits()
            .map(|it| format!("{}:{}", it.range.start, it.text))
            .join("");
        self.shard.owns(&key)
    }

    /// How many wait that weigh more than `weight`.
    pub fn above(&self, weight: f64) -> usize {
        self.waiting.partition_point(|it| it.weight > weight)
    }

    /// Takes out up to `count` of the heaviest.
    pub fn take(&mut self, count: usize) -> Vec<Entry> {
        self.waiting
            .drain(..count.min(self.waiting.len()))
            .collect()
    }

    /// This shard's holes whose fixes could weigh more than `weight`, likeliest first.
    pub fn holes(&self, weight: f64) -> Vec<Hole> {
        let sites = self
            .suspects
            .iter()
            .sorted_by(|a, b| b.1.0.total_cmp(&a.1.0))
            .take(SITES_WITH_HOLES);
        let holes = sites.flat_map(|(&site, _)| {
            angelic::holes(&self.spot(site), &self.diagnosis.evidence.probes)
        });
        let holes = holes
            .map(|it| (self.weight(&it.candidate), it))
            .filter(|&(it, _)| it > weight.max(rank::LEAST_SCORE));
        holes
            .sorted_by(|a, b| b.0.total_cmp(&a.0))
            .take(MOST_HOLES)
            .map(|(_, it)| it)
            .filter(|it| self.owns(&it.candidate))
            .collect()
    }

    /// Adds the code that meets the constraints of holes.
    pub fn fill(&mut self, holes: Vec<(&Hole, Constraint)>) {
        let probes = &self.diagnosis.evidence.probes;
        let fills = holes
            .into_par_iter()
            .flat_map_iter(|(hole, mut constraint)| {
                if hole.is_guard() {
                    self.add_generated(hole.candidate.site, &mut constraint);
                }
                angelic::fill(&self.spot(hole.candidate.site), probes, hole, &constraint)
            });
        self.add(fills.collect());
    }

    /// Adds candidates that are already weighed.
    pub fn extend(&mut self, mut weighed: Vec<(f64, Candidate)>) {
        weighed.retain(|&(weight, _)| weight >= rank::LEAST_SCORE);
        self.random.shuffle(&mut weighed);
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let outcomes: Vec<_> = weighed.par_iter().map(|(_, it)| self.outcome(it)).collect();
        for ((weight, candidate), outcome) in weighed.into_iter().zip(outcomes) {
            let turn = self.seen.len();
            if self.seen.insert(outcome) {
                self.waiting.push(Entry {
                    candidate,
                    weight,
                    turn,
                });
            }
        }
        self.waiting.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }

    /// Splits the first candidates, which all shards propose alike. Later ones grow out of a shard's
    /// own holes and edits, so no other shard would have them.
    fn keep_own(&mut self) {
        let all = std::mem::take(&mut self.waiting).into_iter();
        (self.waiting, self.elsewhere) = all.partition(|it| self.owns(&it.candidate));
    }

    /// A guard against a crash must also stop the generated calls that crash alike, and no others.
    fn add_generated(&self, site: SiteId, constraint: &mut Constraint) {
        let (
            Diagnosis {
                program, evidence, ..
            },
            (_, fault),
        ) = (self.diagnosis, self.suspects[&site]);
        if fault
            .symptom
            .stack
            .iter()
            .any(|&it| program[it].function == program[site].function)
        {
            let evaluation = |state: &Sample, value| Evaluation {
                state: state.clone(),
                original: 0,
                value,
            };
            let failing = fault
                .generated_runs(evidence)
                .filter_map(|run| run.samples(site).last());
            constraint
                .cures
                .extend(failing.map(|it| vec![vec![evaluation(it, 1)]]));
            let passing = evidence
                .generated
                .iter()
                .filter(|it| !it.failed())
                .flat_map(|run| run.samples(site));
            constraint
                .passing
                .extend(passing.map(|it| evaluation(it, 0)));
        }
    }

    fn add(&mut self, mut candidates: Vec<Candidate>) {
        candidates.retain(|it| self.weight(it) >= rank::LEAST_SCORE);
        let repeated: Vec<_> = candidates
            .par_iter()
            .filter_map(|it| self.twins.extend(it))
            .collect();
        let entries = candidates
            .into_iter()
            .chain(repeated)
            .map(|candidate| (self.weight(&candidate), candidate));
        self.extend(entries.collect());
    }

    fn weight(&self, candidate: &Candidate) -> f64 {
        self.suspects[&candidate.site].0 * candidate.prior
    }

    /// The changed functions without their white space, so that edits which come to the same run once.
    fn outcome(&self, candidate: &Candidate) -> Vec<(FileId, usize, String)> {
        let program = self.diagnosis.program;
        let files = edits_by_file(&candidate.parts.iter().collect_vec()).into_iter();
        let of_file = |(file, mut edits): (FileId, Vec<Edit>)| {
            let changed = program[file].covering(&syntax::extent(&edits));
            let around = program
                .function_around(changed)
                .map_or(changed, |it| program.node(program[it].node));
            let start = around.range().start;
            edits
                .iter_mut()
                .for_each(|it| it.range = it.range.start - start..it.range.end - start);
            let text = apply(around.text(), &edits);
            (file, start, tokens::spanned(&text).map(|it| it.1).collect())
        };
        files.map(of_file).collect()
    }

    fn spot(&self, site: SiteId) -> Spot<'_> {
        let (
            Diagnosis {
                program,
                evidence,
                model,
                ..
            },
            (_, fault),
        ) = (self.diagnosis, self.suspects[&site]);
        let context = Context {
            types: &evidence.types,
            model,
            donors: &self.donors,
            patterns: self.patterns,
            symptom: Some(&fault.symptom),
            test: fault
                .runs(evidence)
                .find_map(|it| program.test_named(&it.name))
                .map(|it| program.node(it.body)),
            profile: fault.profiles.get(&site),
        };
        Spot::new(program, site, context)
    }
}
