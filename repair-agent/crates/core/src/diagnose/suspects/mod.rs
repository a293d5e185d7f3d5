//! Weighs where a fault lies: first in which function, then in which of its statements.
//!
//! `docs/diagnosis.md` describes the model.

mod changed;
pub mod features;
mod passing;
mod words;

use std::collections::BTreeMap;

use itertools::Itertools;
use repair_syntax::source::{FunctionId, Program, SiteId};

use self::features::{FUNCTION, STATEMENT, Scene};
use crate::rank::Weights;

pub(super) use passing::Passing;

/// Each suspect costs a round of all strategies, and a fault of a large program can reach thousands.
const MOST_SUSPECTS: usize = 500;
/// Slow builds leave time for a wave or two, and for types and values only where the suspects are.
const MOST_FRUGAL_SUSPECTS: usize = 100;
/// Suspicion grows with this power of a site's probability, so that the search looks beyond the first few.
const FLATNESS: f64 = 0.4;

/// What speaks for and against one function that the failing test reaches.
#[derive(Debug, Clone)]
pub struct Clues {
    /// Which.
    pub function: FunctionId,
    /// The values of [`FUNCTION`].
    pub features: Vec<f64>,
    /// Each site that was reached, with the values of [`STATEMENT`].
    pub sites: Vec<(SiteId, Vec<f64>)>,
}

/// How likely each site is to be at fault.
#[derive(Debug, Clone, Default)]
pub(super) struct Odds(BTreeMap<SiteId, f64>);

impl Odds {
    /// What the model makes of `scene`, with the hunks first that have caused a regression.
    pub(super) fn new(scene: &Scene<'_>) -> Self {
        let clues = scene.clues();
        let weights = Weights::fitted();
        let of_functions = weights.shares(&FUNCTION, clues.iter().map(|it| &it.features[..]));
        let mut odds = BTreeMap::new();
        for (clues, of_function) in clues.iter().zip(of_functions) {
            let within = weights.shares(&STATEMENT, clues.sites.iter().map(|it| &it.1[..]));
            let sites = clues.sites.iter().zip(within);
            odds.extend(sites.map(|(&(site, _), share)| (site, of_function * share)));
        }
        if let Some(regression) = scene.fault.regression(scene.evidence) {
            changed::favour(
                scene.program,
                regression,
                scene.cures.first().copied(),
                &mut odds,
            );
        }
        Self(odds)
    }

    /// How suspect the worst sites of `scene` are, from 0 to 1. What is only assumed crowds out nothing that was seen.
    pub(super) fn suspicion(&self, scene: &Scene<'_>) -> BTreeMap<SiteId, f64> {
        let is_assumed = |site| {
            scene
                .run
                .recording
                .iter()
                .any(|it| it.assumed.contains_key(&site))
        };
        let most = if scene.evidence.is_frugal {
            MOST_FRUGAL_SUSPECTS
        } else {
            MOST_SUSPECTS
        };
        let sorted = self.0.iter().sorted_by(|a, b| b.1.total_cmp(a.1));
        let (assumed, seen): (Vec<_>, Vec<_>) = sorted.partition(|it| is_assumed(*it.0));
        let worst = self.0.values().copied().fold(f64::MIN_POSITIVE, f64::max);
        let kept = seen
            .into_iter()
            .take(most)
            .chain(assumed.into_iter().take(most / 2));
        kept.map(|(&site, odds)| (site, (odds / worst).powf(FLATNESS)))
            .collect()
    }

    /// The likeliest site of each function, from the likeliest function.
    pub(super) fn leaders(&self, program: &Program) -> Vec<SiteId> {
        let functions = self.0.iter().chunk_by(|it| program[*it.0].function);
        let leaders = functions.into_iter().filter_map(|(_, sites)| {
            let sites = sites.collect_vec();
            let &(&leader, _) = sites.iter().min_by(|a, b| b.1.total_cmp(a.1))?;
            Some((leader, sites.iter().map(|it| it.1).sum::<f64>()))
        });
        let sorted = leaders.sorted_by(|a, b| b.1.total_cmp(&a.1));
        sorted.map(|(site, _)| site).collect()
    }
}
