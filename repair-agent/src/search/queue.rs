//! The candidates that wait to be judged, likeliest first.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use crate::diagnose::{Diagnosis, Fault};
use crate::propose::{self, Candidate, Context, Spot};
use crate::rank;
use crate::source::SiteId;

/// A candidate, with its prior weighed by how suspect its site is.
#[derive(Debug)]
pub struct Entry {
    pub candidate: Candidate,
    pub weight: f64,
}

/// Asks every strategy about every suspect, and drops what could never be shown.
pub fn fill(diagnosis: &Diagnosis<'_>, seed: u64) -> Vec<Entry> {
    let Diagnosis {
        program,
        evidence,
        faults,
        model,
    } = diagnosis;
    let mut suspects: BTreeMap<SiteId, (f64, &Fault)> = BTreeMap::new();
    for fault in faults {
        for (&site, &suspicion) in &fault.suspects {
            let worst = suspects.entry(site).or_insert((suspicion, fault));
            if suspicion > worst.0 {
                *worst = (suspicion, fault);
            }
        }
    }

    let at_site = |(site, (suspicion, fault)): (SiteId, (f64, &Fault))| {
        let context = Context {
            types: &evidence.types,
            model,
            symptom: Some(&fault.symptom),
            profile: fault.profiles.get(&site),
        };
        let spot = Spot::new(program, site, context);
        let entries = propose::candidates(&spot).into_iter();
        entries
            .map(|candidate| Entry {
                weight: suspicion * candidate.prior,
                candidate,
            })
            .collect::<Vec<_>>()
    };
    let mut entries: Vec<_> = suspects.into_par_iter().flat_map_iter(at_site).collect();
    // The seed decides among equals, so that another seed tries another order.
    fastrand::Rng::with_seed(seed).shuffle(&mut entries);
    entries.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut seen = HashSet::new();
    entries.retain(|entry| {
        entry.weight >= rank::LEAST_SCORE && seen.insert(entry.candidate.parts.clone())
    });
    entries
}
