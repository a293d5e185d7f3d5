//! The parts of the tool's JSON report that the benchmark reads.

use serde::Deserialize;

/// How many fixes of a fault a user is taken to read.
const RANKS: usize = 3;

/// What a run of the tool found.
#[derive(Debug, Deserialize)]
pub struct Report {
    faults: Vec<Fault>,
    /// Counts and times, which only `rate` needs.
    #[serde(default)]
    pub stats: serde_json::Value,
}

#[derive(Debug, Deserialize)]
struct Fault {
    fixes: Vec<Fix>,
}

#[derive(Debug, Deserialize)]
struct Fix {
    diff: String,
}

impl Report {
    /// The patch of each rank, best first: the distinct diffs of that rank over all faults.
    ///
    /// A fault whose fixes have run out keeps its last one.
    pub fn patches(&self) -> Vec<Vec<&str>> {
        let most = self.faults.iter().map(|fault| fault.fixes.len()).max();
        let mut patches = vec![Vec::new(); most.unwrap_or(0).min(RANKS)];
        for fault in &self.faults {
            let last_again = fault.fixes.last().into_iter().cycle();
            let fixes = fault.fixes.iter().chain(last_again);
            for (patch, fix) in patches.iter_mut().zip(fixes) {
                if !patch.contains(&fix.diff.as_str()) {
                    patch.push(fix.diff.as_str());
                }
            }
        }
        patches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a diff, and each word a fault or a patch.
    fn patches(faults: &[&str]) -> Vec<String> {
        let fault = |diffs: &&str| Fault {
            fixes: diffs.chars().map(|c| Fix { diff: c.into() }).collect(),
        };
        let report = Report {
            faults: faults.iter().map(fault).collect(),
            stats: serde_json::Value::Null,
        };
        let patches = report.patches();
        patches.iter().map(|diffs| diffs.concat()).collect()
    }

    #[test]
    fn only_three_ranks_count() {
        assert_eq!(patches(&["abcd"]), ["a", "b", "c"]);
    }

    #[test]
    fn a_fault_with_fewer_fixes_keeps_its_last() {
        assert_eq!(patches(&["xy", "abc"]), ["xa", "yb", "yc"]);
    }

    #[test]
    fn a_diff_that_two_faults_share_is_taken_once() {
        assert_eq!(patches(&["ab", "x", "ac"]), ["ax", "bxc"]);
    }

    #[test]
    fn a_fault_with_no_fix_adds_nothing() {
        assert_eq!(patches(&["", "a"]), ["a"]);
        assert!(patches(&["", ""]).is_empty());
        assert!(patches(&[]).is_empty());
    }
}
