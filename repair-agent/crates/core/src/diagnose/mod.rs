//! Turns evidence into faults: what failed, which code is suspect, and why.
//!
//! It does no I/O, and knows nothing of fixes.

mod assertion;
mod background;
mod blame;
mod insight;
mod mismatch;
mod model;
mod predicates;
mod profile;
pub mod recorded;
mod required;
pub mod stale;
mod story;
pub mod suspects;
#[cfg(test)]
pub(crate) mod tests;
mod trail;
mod unobserved;

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::fault::{Fault, Symptom};
use repair_model::findings::{Insight, Suspect};

pub(crate) use background::on;
pub use background::{Background, definition};
pub use blame::symptom;
pub use mismatch::Mismatch;
pub use model::{CallSequence, Model};
pub use profile::Profile;
pub use required::RequiredCondition;

use repair_model::evidence::{Evidence, Run, Sample, Term};
use repair_model::generated::Signature;
use repair_syntax::source::{Program, SiteId};

use self::suspects::features::Scene;
use self::suspects::{Clues, Odds, Passing};
use self::trail::{Slice, Statements};

/// A profile is made at this many of the most suspect sites.
const PROFILED_SITES: usize = 14;
/// So many more tests of a violated clause add the sites that its first does not reach, at this share of their suspicion.
const FURTHER_TESTS: usize = 3;
const FURTHER_SUSPICION: f64 = 0.5;

type Profiles = BTreeMap<SiteId, Profile>;

/// All that is made of the evidence.
#[derive(Debug)]
pub struct Diagnosis<'a> {
    /// The source.
    pub program: &'a Program,
    /// What was seen of it.
    pub evidence: &'a Evidence,
    /// In the order of the suite.
    pub faults: Vec<Fault>,
    /// For each fault: what sets the failing state apart, at its most suspect sites.
    pub profiles: Vec<Profiles>,
    /// Which command leads to which state.
    pub model: Model,
    context: Context<'a>,
}

/// What a report says of a fault.
#[derive(Debug, Default)]
pub struct Account {
    /// The story, in sentences.
    pub explanation: Vec<String>,
    /// Best first.
    pub suspects: Vec<Suspect>,
    /// What a page can show.
    pub insight: Insight,
}

/// What all faults of one run are weighed against.
#[derive(Debug)]
struct Context<'a> {
    program: &'a Program,
    evidence: &'a Evidence,
    passing: Passing,
    statements: Statements<'a>,
}

impl<'a> Diagnosis<'a> {
    /// Finds the faults, and makes their profiles.
    pub fn new(program: &'a Program, evidence: &'a Evidence) -> Self {
        let context = Context::new(program, evidence);
        let faults = context.faults();
        let profiles = faults.iter().map(|it| profiles(program, evidence, it));
        Self {
            program,
            evidence,
            profiles: profiles.collect(),
            faults,
            model: Model::new(program, evidence),
            context,
        }
    }

    /// The account of the faults at the positions `group`, told as the first of them.
    ///
    /// A change at each of `cures` has made their tests pass.
    pub fn account(&self, group: &[usize], cures: &[SiteId]) -> Account {
        let (program, evidence) = (self.program, self.evidence);
        let tests = group.iter().flat_map(|&it| self.faults[it].tests.clone());
        let fault = Fault {
            tests: tests.collect(),
            ..self.faults[group[0]].clone()
        };
        let tell = |scene: &Scene<'_>| {
            let odds = Odds::new(scene);
            let fault = Fault {
                suspects: odds.suspicion(scene),
                ..fault.clone()
            };
            let scene = &Scene {
                fault: &fault,
                ..*scene
            };
            let (leaders, profiles) = (odds.leaders(program), profiles(program, evidence, &fault));
            Account {
                explanation: story::sentences(scene, &leaders, &self.model, &profiles),
                suspects: story::suspects(scene, &leaders),
                insight: insight::of(program, evidence, &fault, &leaders, &profiles),
            }
        };
        self.context
            .with_scene(&fault, cures, tell)
            .unwrap_or_default()
    }

    /// What the model knows of the functions that the fault at this position reaches.
    pub fn clues(&self, fault: usize, cures: &[SiteId]) -> Vec<Clues> {
        let clues = self
            .context
            .with_scene(&self.faults[fault], cures, |it| it.clues());
        clues.unwrap_or_default()
    }

    /// Which suspect code could not be observed, and why.
    pub fn notes(&self) -> Vec<String> {
        unobserved::notes(self.program, self.evidence, &self.faults)
    }
}

impl<'a> Context<'a> {
    fn new(program: &'a Program, evidence: &'a Evidence) -> Self {
        let recordings = evidence.failing().flat_map(|run| &run.recording);
        Self {
            program,
            evidence,
            passing: Passing::of(program, evidence),
            statements: Statements::of(program, recordings.flat_map(|it| &it.trail)),
        }
    }

    fn faults(&self) -> Vec<Fault> {
        let (program, evidence) = (self.program, self.evidence);
        let suspect = |fault: Fault| {
            let of = |fault: &Fault| {
                let suspicion = |scene: &Scene<'_>| Odds::new(scene).suspicion(scene);
                self.with_scene(fault, &[], suspicion).unwrap_or_default()
            };
            let mut suspects = of(&fault);
            // One clause may stop the tests of two mistakes, and the first test need not reach both.
            let first = &evidence.runs[fault.tests[0].0];
            let others = fault.tests[1..]
                .iter()
                .filter(|_| fault.symptom.breach.is_some());
            for &test in others.take(FURTHER_TESTS) {
                let theirs = of(&Fault {
                    tests: vec![test],
                    ..fault.clone()
                });
                for (site, suspicion) in theirs.into_iter().filter(|it| !first.visits(it.0)) {
                    let ours = suspects.entry(site).or_default();
                    *ours = ours.max(suspicion * FURTHER_SUSPICION);
                }
            }
            Fault { suspects, ..fault }
        };
        grouped(program, evidence)
            .into_par_iter()
            .map(suspect)
            .collect()
    }

    /// Gives `work` the scene of the first run of `fault` that was watched.
    fn with_scene<T>(
        &self,
        fault: &Fault,
        cures: &[SiteId],
        work: impl FnOnce(&Scene<'_>) -> T,
    ) -> Option<T> {
        let (program, evidence) = (self.program, self.evidence);
        let mut runs = fault.runs(evidence);
        let (run, recording) = runs.find_map(|run| Some((run, run.recording.as_ref()?)))?;
        let slice = Slice::new(program, &self.statements, &recording.trail, &fault.symptom);
        Some(work(&Scene {
            program,
            evidence,
            passing: &self.passing,
            fault,
            run,
            slice: &slice,
            cures,
        }))
    }
}

/// The faults with their suspects, in the order of the suite.
pub fn faults(program: &Program, evidence: &Evidence) -> Vec<Fault> {
    Context::new(program, evidence).faults()
}

/// Groups the failing tests into faults, which have no suspects yet.
fn grouped(program: &Program, evidence: &Evidence) -> Vec<Fault> {
    let mut groups: Vec<Vec<(&Run, Symptom)>> = Vec::new();
    for run in evidence.failing() {
        let symptom = blame::symptom(program, run);
        let same = groups.iter_mut().find(|it| it[0].1.is_same_as(&symptom));
        match same {
            Some(group) => group.push((run, symptom)),
            None => groups.push(vec![(run, symptom)]),
        }
    }
    let signature_of = |run: &Run| {
        let Symptom { message, stack, .. } = blame::symptom(program, run);
        Signature::new(program, &message, stack.first().copied())
    };
    let signatures = evidence
        .generated
        .iter()
        .map(|run| run.failed().then(|| signature_of(run)))
        .collect_vec();
    let fault = |mut group: Vec<(&Run, Symptom)>| {
        group.sort_by_key(|(run, _)| run.recording.as_ref().map_or(u64::MAX, |seen| seen.steps));
        let runs = group.iter().map(|&(run, _)| run).collect_vec();
        let symptom = group.swap_remove(0).1;
        let signature = symptom.signature(program);
        let is_alike = |other: &Signature| other.is_among(&signature);
        let alike = signatures
            .iter()
            .positions(|other| other.as_ref().is_some_and(is_alike))
            .collect_vec();
        let is_checked_later = |run: &&Run| blame::is_checked_later(program, run, &symptom);
        Fault {
            suspects: BTreeMap::new(),
            tests: runs.iter().map(|run| run.test).collect(),
            generated: alike,
            is_checked_later: runs.iter().any(is_checked_later),
            signature,
            symptom,
        }
    };
    groups.into_iter().map(fault).collect()
}

fn profiles(program: &Program, evidence: &Evidence, fault: &Fault) -> Profiles {
    let required = RequiredCondition::of(program, &evidence.types, &fault.symptom);
    let failing = fault.runs(evidence).chain(fault.generated_runs(evidence));
    let failing = failing.collect_vec();
    let profile = |site| Profile::at(program, evidence, &failing, required.as_ref(), site);
    let sites = fault.by_suspicion().take(PROFILED_SITES).collect_vec();
    sites
        .into_par_iter()
        .filter_map(|site| Some((site, profile(site)?)))
        .collect()
}

/// The generated sequences that passed.
fn passing_generated(evidence: &Evidence) -> impl Iterator<Item = &Run> {
    evidence.generated.iter().filter(|run| !run.failed())
}

/// The tests that passed, then the generated sequences that did.
fn all_passing(evidence: &Evidence) -> impl Iterator<Item = &Run> {
    evidence.passing().chain(passing_generated(evidence))
}

/// The boolean ones of `terms` that `sample` has, as they are written, with their values.
fn truths<'a>(terms: &'a [(Term, bool)], sample: &Sample) -> impl Iterator<Item = (&'a str, bool)> {
    sample.values.iter().filter_map(move |(&position, &value)| {
        let (Term { ty, code, .. }, _) = &terms[position];
        ty.is("bool").then_some((code.text.as_str(), value != 0))
    })
}
