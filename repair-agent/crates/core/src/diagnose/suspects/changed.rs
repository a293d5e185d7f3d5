//! Puts the sites first that a breaking change has touched.

use std::collections::BTreeMap;

use repair_model::evidence::{Hunk, Regression};
use repair_syntax::source::{Program, SiteId};

/// The share of a regression's odds that is left to older code, whose fault the change may only have brought out.
const OLDER_CODE: f64 = 0.01;
/// What a site counts for that only shares its function with a hunk.
const NEARBY: f64 = 0.02;
/// What a hunk counts for that may stay while the test is made to pass.
const DISPENSABLE: f64 = 0.3;

/// Moves most of `odds` to the sites in the hunks that break the test of `regression`.
///
/// Where a small edit to changed code is the best `cure`, that is the slip more surely than any hunk is.
pub fn favour(
    program: &Program,
    regression: &Regression,
    cure: Option<SiteId>,
    odds: &mut BTreeMap<SiteId, f64>,
) {
    let weight = |site: SiteId, hunk: &Hunk| {
        let function = program.node(program[program[site].function].node);
        let nearness = match () {
            () if !hunk.touches(function) => 0.0,
            () if hunk.changes(program, site) => 1.0,
            () => NEARBY,
        };
        // New code cannot be undone without its callers.
        let is_decisive = regression.undoing.contains(hunk) || hunk.undo.text.trim().is_empty();
        nearness * if is_decisive { 1.0 } else { DISPENSABLE }
    };
    let within = |(&site, odds): (&SiteId, &f64)| {
        let weights = regression.breaking.iter().map(|hunk| weight(site, hunk));
        odds * weights.fold(0.0, f64::max)
    };
    let changed = Vec::from_iter(odds.iter().map(within));
    let total = changed.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for (odds, changed) in odds.values_mut().zip(changed) {
        *odds = OLDER_CODE * *odds + changed / total;
    }
    let is_changed = |site: &SiteId| {
        regression
            .change
            .iter()
            .any(|it| it.changes(program, *site))
    };
    if let Some(odds) = cure.filter(is_changed).and_then(|it| odds.get_mut(&it)) {
        *odds += 1.0;
    }
}
