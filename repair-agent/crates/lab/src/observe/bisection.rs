//! Narrows a change down to the hunks that break a test, by undoing the others.
//!
//! It starts from the whole change, which is known to compile. A hunk that cannot be undone stays.

use std::collections::BTreeSet;
use std::ops::Range;

use repair_model::error::Result;

/// Some hunks, by position.
type Hunks = BTreeSet<usize>;

/// What the test does with some hunks undone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    /// It passes.
    Passes,
    /// It fails as it does with none undone.
    FailsAlike,
    /// It fails otherwise, does not compile, or was not run.
    Unclear,
}

/// Of `count` hunks, most suspect first: those that break the test, and some of them that are enough to undo.
pub fn narrow(
    count: usize,
    trial: &mut dyn FnMut(&Hunks) -> Result<Trial>,
) -> Result<(Hunks, Hunks)> {
    let (mut innocent, mut curing, mut stuck) = (Hunks::new(), Hunks::new(), Vec::new());
    let mut open = Vec::from_iter((count > 0).then_some(0..count));
    while let Some(Range { start, end }) = open.pop() {
        let undone = innocent.iter().copied().chain(start..end).collect();
        let middle = start + (end - start) / 2;
        match trial(&undone)? {
            Trial::FailsAlike => innocent = undone,
            _ if middle > start => open.extend([start..middle, middle..end]),
            Trial::Passes => _ = curing.insert(start),
            Trial::Unclear => stuck.push((start, innocent.len())),
        }
    }
    // A new function can go once the hunks that call it have gone.
    for (hunk, known) in stuck {
        let undone = innocent.iter().copied().chain([hunk]).collect();
        if known < innocent.len() && trial(&undone)? == Trial::FailsAlike {
            innocent = undone;
        }
    }
    let breaking: Hunks = (0..count).filter(|it| !innocent.contains(it)).collect();
    let singles = curing.iter().map(|&it| Hunks::from([it]));
    for undoing in singles
        .chain([breaking.clone()])
        .filter(|it| !it.is_empty())
    {
        if trial(&undoing)? == Trial::Passes {
            return Ok((breaking, undoing));
        }
    }
    Ok((breaking, Hunks::new()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a test that fails while all of `faulty` stand, where the first of each of `needs` calls the second.
    fn narrowed(
        count: usize,
        faulty: &[usize],
        needs: &[(usize, usize)],
    ) -> ([Vec<usize>; 2], usize) {
        let mut trials = BTreeSet::new();
        let mut trial = |undone: &Hunks| {
            trials.insert(undone.clone());
            let is_torn =
                |(user, used): &(usize, usize)| !undone.contains(user) && undone.contains(used);
            Ok(match () {
                () if needs.iter().any(is_torn) => Trial::Unclear,
                () if faulty.iter().any(|it| undone.contains(it)) => Trial::Passes,
                () => Trial::FailsAlike,
            })
        };
        let (breaking, undoing) = narrow(count, &mut trial).unwrap();
        ([breaking, undoing].map(Vec::from_iter), trials.len())
    }

    #[test]
    fn one_hunk_among_many_takes_few_trials() {
        for faulty in [0, 13, 31] {
            let (found, trials) = narrowed(32, &[faulty], &[]);
            assert_eq!(found, [[faulty], [faulty]]);
            assert!(trials <= 12, "{trials}");
        }
    }

    #[test]
    fn hunks_that_fail_or_compile_only_together_stay_together() {
        assert_eq!(narrowed(5, &[1, 3], &[]).0, [vec![1, 3], vec![1]]);
        assert_eq!(narrowed(5, &[1], &[(1, 4)]).0, [vec![1, 4], vec![1]]);
        assert_eq!(narrowed(4, &[2], &[(0, 3)]).0, [vec![2], vec![2]]);
        assert_eq!(
            narrowed(3, &[1], &[(1, 0), (0, 1)]).0,
            [vec![0, 1], vec![0, 1]]
        );
    }
}
