//! Narrows a change down to the hunks that break a test, by undoing the others.
//!
//! It starts from the whole change, which is known to compile. A hunk that cannot be undone stays.

use std::collections::BTreeSet;
use std::ops::Range;

use repair_model::error::Result;

/// Some hunks, by position.
pub type Positions = BTreeSet<usize>;

/// What is known of a hunk beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// The same for the hunks of one item. They stand together, and are tried together first.
    pub item: usize,
    /// Whether the test runs its code. Any other is only undone so that its neighbours compile.
    pub is_run: bool,
}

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

/// Of `hunks`, most suspect first: those that break the test, and some that are enough to undo, if any were found.
pub fn narrow(
    hunks: &[Candidate],
    trial: &mut dyn FnMut(&Positions) -> Result<Trial>,
) -> Result<[Positions; 2]> {
    let (mut innocent, mut stuck) = (Positions::new(), Vec::new());
    let mut curing: Option<Range<usize>> = None;
    let mut open = Vec::from_iter(std::iter::once(0..hunks.len()));
    while let Some(range) = open.pop() {
        if !hunks[range.clone()].iter().any(|it| it.is_run) {
            continue;
        }
        let undone = innocent.iter().copied().chain(range.clone()).collect();
        match trial(&undone)? {
            Trial::FailsAlike => {
                innocent = undone;
                continue;
            }
            Trial::Passes if curing.as_ref().is_none_or(|it| range.len() < it.len()) => {
                curing = Some(range.clone())
            }
            Trial::Unclear if range.len() == 1 => stuck.push((range.start, innocent.len())),
            _ => {}
        }
        // The likelier half goes first, in case there is no time for the other.
        open.extend(
            middle(hunks, &range)
                .map(|it| [it..range.end, range.start..it])
                .into_iter()
                .flatten(),
        );
    }
    // A new function can go once the hunks that call it have gone.
    for (hunk, known) in stuck {
        let undone = innocent.iter().copied().chain([hunk]).collect();
        if known < innocent.len() && trial(&undone)? == Trial::FailsAlike {
            innocent = undone;
        }
    }
    let breaking = (0..hunks.len()).filter(|it| hunks[*it].is_run && !innocent.contains(it));
    let curing = curing.into_iter().flatten();
    let least = curing.clone().filter(|it| !innocent.contains(it));
    for undoing in [least.collect(), Positions::from_iter(curing)] {
        if !undoing.is_empty() && trial(&undoing)? == Trial::Passes {
            return Ok([breaking.collect(), undoing]);
        }
    }
    Ok([breaking.collect(), Positions::new()])
}

/// Where to split `range`: near its middle, and between two items if it has several.
fn middle(hunks: &[Candidate], range: &Range<usize>) -> Option<usize> {
    let is_within_item = |at: usize| hunks[at - 1].item == hunks[at].item;
    (range.start + 1..range.end).min_by_key(|&at| {
        (
            is_within_item(at),
            (2 * at).abs_diff(range.start + range.end),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For hunks in `items`, and a test that fails while all of `faulty` stand. The first of each of `needs` uses the second.
    fn narrowed(
        items: &[usize],
        faulty: &[usize],
        needs: &[(usize, usize)],
    ) -> ([Vec<usize>; 2], usize) {
        let mut trials = BTreeSet::new();
        let mut trial = |undone: &Positions| {
            trials.insert(undone.clone());
            let is_torn =
                |(user, used): &(usize, usize)| !undone.contains(user) && undone.contains(used);
            Ok(match () {
                () if needs.iter().any(is_torn) => Trial::Unclear,
                () if faulty.iter().any(|it| undone.contains(it)) => Trial::Passes,
                () => Trial::FailsAlike,
            })
        };
        let hunks = Vec::from_iter(items.iter().map(|&item| Candidate { item, is_run: true }));
        let found = narrow(&hunks, &mut trial).unwrap();
        (found.map(Vec::from_iter), trials.len())
    }

    #[test]
    fn one_hunk_among_many_takes_few_trials() {
        for faulty in [0, 13, 31] {
            let (found, trials) = narrowed(&Vec::from_iter(0..32), &[faulty], &[]);
            assert_eq!(found, [[faulty], [faulty]]);
            assert!(trials <= 12, "{trials}");
        }
    }

    #[test]
    fn hunks_that_fail_or_compile_only_together_stay_together() {
        let found = |faulty: &[usize], needs: &[_]| narrowed(&[0, 1, 2, 3], faulty, needs).0;
        assert_eq!(found(&[1, 3], &[]), [vec![1, 3], vec![1]]);
        assert_eq!(found(&[1], &[(1, 3)]), [vec![1, 3], vec![1]]);
        assert_eq!(found(&[2], &[(3, 0)]), [vec![2], vec![2]]);
        assert_eq!(found(&[1], &[(1, 0), (0, 1)]), [vec![0, 1], vec![0, 1]]);
    }

    #[test]
    fn a_renaming_within_one_function_is_cleared_as_a_whole() {
        let renaming = [(1, 2), (2, 3), (3, 1)];
        assert_eq!(narrowed(&[0, 1, 1, 1], &[0], &renaming).0, [[0], [0]]);
    }
}
