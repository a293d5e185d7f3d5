//! The suspects of all faults together: where strategies are asked, and what their answers weigh.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use repair_model::candidate::Candidate;
use repair_model::fault::Fault;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::SiteId;

use super::{Donors, FaultContext, SiteContext, Twins};
use crate::diagnose::Diagnosis;
use crate::rank;

/// The sites at which fixes are proposed.
pub struct SuspectSites<'a> {
    pub(super) diagnosis: &'a Diagnosis<'a>,
    /// For each site: its worst suspicion, and the position of the fault that it has that for.
    sites: BTreeMap<SiteId, (f64, usize)>,
    donors: Donors,
    patterns: &'a PatternSet,
    twins: Twins<'a>,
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
        Self {
            donors: Donors::new(program, &diagnosis.evidence.types, files),
            twins: Twins::new(program, sites.keys().copied()),
            diagnosis,
            patterns,
            sites,
        }
    }

    /// All that the strategies propose, each with its weight.
    pub fn candidates(&self) -> Vec<(f64, Candidate)> {
        let propose = |(&site, _)| super::candidates(&self.context(site));
        self.weigh(self.sites.par_iter().flat_map_iter(propose).collect())
    }

    /// Gives `candidates` their weights, and adds each once more with the same edit in its twins.
    pub(super) fn weigh(&self, mut candidates: Vec<Candidate>) -> Vec<(f64, Candidate)> {
        candidates.retain(|it| self.weight(it) >= rank::LEAST_ODDS);
        let repeated = candidates.par_iter().filter_map(|it| self.twins.extend(it));
        candidates.extend(repeated.collect::<Vec<_>>());
        let weighed = candidates.into_iter().map(|it| (self.weight(&it), it));
        weighed.collect()
    }

    pub(super) fn weight(&self, candidate: &Candidate) -> f64 {
        self.sites[&candidate.site].0 * candidate.prior
    }

    pub(super) fn worst_first(&self) -> impl Iterator<Item = SiteId> {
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
        let test = fault
            .runs(evidence)
            .find_map(|run| program.test_named(&run.name));
        let context = FaultContext {
            types: &evidence.types,
            model: &self.diagnosis.model,
            donors: &self.donors,
            patterns: self.patterns,
            symptom: Some(&fault.symptom),
            test: test.map(|it| program.node(it.body)),
            profile: self.diagnosis.profiles[self.sites[&site].1].get(&site),
        };
        SiteContext::new(program, site, context)
    }
}
