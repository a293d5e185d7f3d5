//! The suspects of all faults together: where strategies are asked, and what their answers weigh.

use std::collections::{BTreeMap, HashSet};

use itertools::{Itertools, chain};
use rayon::prelude::*;
use repair_model::candidate::Candidate;
use repair_model::evidence::{Regression, Types};
use repair_model::fault::{Breach, Fault};
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::{Node, SiteId, idioms, tokens};

use super::synthesised::States;
use super::{Donors, FaultContext, SiteContext, Twins, from_change};
use crate::diagnose::{Diagnosis, Mismatch};
use crate::rank::features::{self, Features, Surroundings};
use crate::rank::shape::Phrases;
use crate::rank::{LEAST_ODDS, Weights};

/// Nothing is tried whose prior times its suspicion is less than this. The model has seen no such edit.
const LEAST_PLAUSIBLE: f64 = 0.002;
/// The share of its prior that an edit keeps beside its plainer form.
const UNTIDY: f64 = 0.05;

/// The sites at which fixes are proposed.
pub struct SuspectSites<'a> {
    pub(super) diagnosis: &'a Diagnosis<'a>,
    /// For each site: its worst suspicion, and the position of the fault that it has that for.
    sites: BTreeMap<SiteId, (f64, usize)>,
    donors: Donors,
    patterns: &'a PatternSet,
    twins: Twins<'a>,
    phrases: Phrases<'a>,
    /// For each fault: the body of a test that fails so, and its tokens.
    tests: Vec<(Option<Node<'a>>, HashSet<&'a str>)>,
    /// For each fault: how what it found differs from what it expects.
    mismatches: Vec<Vec<Mismatch<'a>>>,
}

impl<'a> SuspectSites<'a> {
    /// Those of `diagnosis`.
    pub fn new(diagnosis: &'a Diagnosis<'a>, patterns: &'a PatternSet) -> Self {
        let mut sites = BTreeMap::new();
        for (position, fault) in diagnosis.faults.iter().enumerate() {
            for (&site, &suspicion) in &fault.suspects {
                if sites.get(&site).is_none_or(|&(worst, _)| suspicion > worst) {
                    sites.insert(site, (suspicion, position));
                }
            }
        }
        let program = diagnosis.program;
        let files = sites.keys().map(|&it| program[it].node.file);
        // No test need reach the other places of a mistake.
        let suspect_files: HashSet<_> = files.clone().collect();
        let in_files = program
            .sites()
            .filter(|(_, it)| suspect_files.contains(&it.node.file));
        let test_of = |fault: &Fault| {
            let mut runs = fault.runs(diagnosis.evidence);
            let test = runs.find_map(|run| program.test_named(&run.name));
            let body = test.map(|it| program.node(it.body));
            (body, tokens::of(body.map_or("", Node::text)).collect())
        };
        Self {
            tests: diagnosis.faults.iter().map(test_of).collect(),
            mismatches: Vec::from_iter(
                diagnosis
                    .faults
                    .iter()
                    .map(|it| Mismatch::all(program, &it.symptom)),
            ),
            phrases: Phrases::of(files.clone().unique().map(|it| &program[it])),
            twins: Twins::new(program, in_files.map(|(site, _)| site)),
            donors: Donors::new(program, &diagnosis.evidence.types, files),
            diagnosis,
            patterns,
            sites,
        }
    }

    /// All that the strategies propose, each with its weight.
    pub fn candidates(&self) -> Vec<(f64, Candidate)> {
        let propose = |(&site, _)| super::candidates(&self.context(site));
        let mut weighed = self.weigh(self.sites.par_iter().flat_map_iter(propose).collect());
        for (fault, regression) in self.regressions() {
            let restoring = from_change::candidates(self.diagnosis.program, fault, regression);
            weighed.extend(restoring.into_iter().map(|it| (self.weight(&it), it)));
        }
        weighed
    }

    /// The edits that the strategies for code would make in the violated part of a clause.
    pub(super) fn clause_edits(&self, breach: &Breach) -> Vec<Candidate> {
        let program = self.diagnosis.program;
        let types = Types::declared(program, [breach.function]);
        let context = FaultContext::new(&types, &self.diagnosis.model, &self.donors, self.patterns);
        let edits = |entry| {
            let mut ctx = SiteContext::new(program, entry, context);
            ctx.node = program.node(breach.conjunct);
            super::edits(&ctx)
        };
        program
            .entry(breach.function)
            .map(edits)
            .unwrap_or_default()
    }

    /// The plain undoing of each change that has broken a test.
    pub fn reversals(&self) -> impl Iterator<Item = Candidate> {
        let program = self.diagnosis.program;
        self.regressions()
            .filter_map(move |(fault, it)| from_change::reversal(program, fault, it))
    }

    /// One fault for each set of hunks that breaks some.
    fn regressions(&self) -> impl Iterator<Item = (&'a Fault, &'a Regression)> {
        let (faults, evidence) = (self.diagnosis.faults.iter(), self.diagnosis.evidence);
        let regressions = faults.filter_map(move |it| Some((it, it.regression(evidence)?)));
        regressions.unique_by(|(_, it)| &it.breaking)
    }

    /// Gives `candidates` their weights, and adds each once more with the same edit in its twins.
    pub(super) fn weigh(&self, mut candidates: Vec<Candidate>) -> Vec<(f64, Candidate)> {
        candidates.retain(|it| self.is_plausible(it));
        let candidates = self.with_variants(candidates).into_par_iter();
        candidates.map(|it| (self.weight(&it), it)).collect()
    }

    /// `candidates` in all their forms, and then each repeated in its twins.
    fn with_variants(&self, candidates: Vec<Candidate>) -> Vec<Candidate> {
        let forms = candidates
            .into_par_iter()
            .flat_map_iter(|it| self.forms(it));
        let mut candidates: Vec<_> = forms.collect();
        let repeated = candidates.par_iter().filter_map(|it| self.twins.extend(it));
        candidates.extend(repeated.collect::<Vec<_>>());
        candidates
    }

    /// `candidate` in its plainest form. Types may not allow that, so the first form stays as a fallback.
    fn forms(&self, mut candidate: Candidate) -> Vec<Candidate> {
        let mut plain = candidate.clone();
        for part in &mut plain.parts {
            part.edits = idioms::tidied(&self.diagnosis.program[part.file], &part.edits);
        }
        candidate.prior *= UNTIDY;
        let fallback = (plain.parts != candidate.parts).then_some(candidate);
        chain([plain], fallback).collect()
    }

    /// What the model says of `candidate` before any run.
    pub fn weight(&self, candidate: &Candidate) -> f64 {
        Weights::fitted().odds(&self.features(candidate))
    }

    /// The weight of a `hole`, whose text says nothing of the code that will fill it.
    pub(super) fn weight_of_hole(&self, hole: &Candidate) -> f64 {
        Weights::fitted().odds(&features::of_place(hole.prior, self.sites[&hole.site].0))
    }

    pub(super) fn is_plausible(&self, candidate: &Candidate) -> bool {
        self.sites[&candidate.site].0 * candidate.prior >= LEAST_PLAUSIBLE
    }

    /// All that the strategies propose at `site`, however unlikely.
    pub fn all_at(&self, site: SiteId) -> Vec<Candidate> {
        self.with_variants(super::candidates(&self.context(site)))
    }

    /// Whether `candidate` would be queued.
    pub fn is_worth_trying(&self, candidate: &Candidate) -> bool {
        self.is_plausible(candidate) && self.weight(candidate) >= LEAST_ODDS
    }

    /// What the model knows of `candidate` before any run.
    pub fn features(&self, candidate: &Candidate) -> Features {
        // A fix to a contract may stand where no test fails.
        let (suspicion, fault) = self.sites.get(&candidate.site).copied().unwrap_or((1.0, 0));
        let around = Surroundings {
            program: self.diagnosis.program,
            test_words: &self.tests[fault].1,
            phrases: &self.phrases,
            fault: &self.diagnosis.faults[fault],
            suspicion,
        };
        features::of_edit(candidate, &around)
    }

    /// The sites, from the most suspect.
    pub fn worst_first(&self) -> impl Iterator<Item = SiteId> {
        let sorted = self.sites.iter().sorted_by(|a, b| b.1.0.total_cmp(&a.1.0));
        sorted.map(|(&site, _)| site)
    }

    /// The fault for which `site` is most suspect.
    pub(super) fn fault_at(&self, site: SiteId) -> &'a Fault {
        &self.diagnosis.faults[self.sites[&site].1]
    }

    pub(super) fn context(&self, site: SiteId) -> SiteContext<'_> {
        let (program, evidence) = (self.diagnosis.program, self.diagnosis.evidence);
        let fault = self.fault_at(site);
        let mut recordings = fault.runs(evidence).flat_map(|it| &it.recording);
        let context = FaultContext {
            mismatches: &self.mismatches[self.sites[&site].1],
            trail: recordings.next().map_or(&[], |it| &it.trail),
            symptom: Some(&fault.symptom),
            test: self.tests[self.sites[&site].1].0,
            profile: self.diagnosis.profiles[self.sites[&site].1].get(&site),
            ..FaultContext::new(
                &evidence.types,
                &self.diagnosis.model,
                &self.donors,
                self.patterns,
            )
        };
        let mut ctx = SiteContext::new(program, site, context);
        let failing = fault
            .runs(evidence)
            .flat_map(|it| it.samples(site).iter().rev());
        ctx.states = States::new(failing, evidence.passing().flat_map(|it| it.samples(site)));
        ctx
    }
}
