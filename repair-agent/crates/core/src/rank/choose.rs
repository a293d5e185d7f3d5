//! Chooses the fixes to show from those that are ranked, for a run and for `merge` alike.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use repair_model::findings::FixKind;

/// How many fixes a fault shows at most.
const MOST_FIXES: usize = 3;
/// A fix stands beside a better one of its kind, or in its place, only with this share of its odds.
pub(super) const LEAST_SHARE: f64 = 0.1;

/// A fix that could be shown.
pub trait Choice {
    /// What it changes.
    fn kind(&self) -> FixKind;
    /// Its odds within its tier.
    fn odds(&self) -> f64;
    /// The faults that it cures, by position.
    fn cures(&self) -> &BTreeSet<usize>;
    /// Whether `worse`, a fix of the same kind, would tell a reader of this one nothing new.
    fn covers(&self, worse: &Self) -> bool;
}

/// A fix that is shown first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pick {
    /// Its position among the fixes.
    pub fix: usize,
    /// The faults that it is shown for.
    pub faults: BTreeSet<usize>,
}

/// Adds to `picks` the best fix for the faults that they leave, then the best for the rest, and so on.
///
/// `order` has positions in `fixes`, best first. No two picks `clash`.
pub fn firsts<F: Choice>(
    mut picks: Vec<Pick>,
    fixes: &[F],
    order: impl IntoIterator<Item = usize>,
    clash: impl Fn(&F, &F) -> bool,
) -> Vec<Pick> {
    for position in order {
        let fix = &fixes[position];
        let mut faults = fix.cures().clone();
        faults.retain(|fault| !picks.iter().any(|pick| pick.faults.contains(fault)));
        if faults.is_empty() || picks.iter().any(|it| clash(&fixes[it.fix], fix)) {
            continue;
        }
        // One cause is likelier than two, so a fix that is needed anyway takes over what else it cures.
        let needless = picks.extract_if(.., |pick| {
            let better = &fixes[pick.fix];
            pick.faults.is_subset(fix.cures())
                && better.kind() == fix.kind()
                && is_near(better, fix)
        });
        faults.extend(needless.flat_map(|it| it.faults));
        picks.push(Pick {
            fix: position,
            faults,
        });
    }
    picks
}

/// The fix of `pick`, then the best others in `order` that cure all of its faults, as `accept` gives them.
///
/// Each kind of fix is another answer to the fault, and has a place kept for it.
pub fn with_alternatives<F: Choice, T, E>(
    pick: &Pick,
    fixes: &[F],
    order: impl IntoIterator<Item = usize>,
    accept: impl Fn(usize) -> Result<Option<T>, E>,
) -> Result<Vec<T>, E> {
    let is_rival = |&it: &usize| it != pick.fix && fixes[it].cures().is_superset(&pick.faults);
    let line = chain!([pick.fix], order.into_iter().filter(is_rival)).collect_vec();
    let mut shown: Vec<(&F, T)> = Vec::new();
    for (at, &position) in line.iter().enumerate() {
        let (fix, better) = (&fixes[position], shown.iter().map(|it| it.0));
        let kinds = better.clone().chain([fix]).map(F::kind).collect_vec();
        let later = line[at..].iter().map(|&it| fixes[it].kind());
        let waiting = later.unique().filter(|it| !kinds.contains(it)).count();
        let mut alike = better.filter(|it| it.kind() == fix.kind());
        let is_worthy = alike.all(|it| is_near(it, fix) && !it.covers(fix));
        if is_worthy && shown.len() + waiting < MOST_FIXES {
            shown.extend(accept(position)?.map(|it| (fix, it)));
        }
    }
    Ok(shown.into_iter().map(|(_, it)| it).collect())
}

fn is_near<F: Choice>(better: &F, worse: &F) -> bool {
    worse.odds() >= better.odds() * LEAST_SHARE
}
