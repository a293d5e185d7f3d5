//! What the user asked for, after flags and configuration are merged.

mod selection;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

pub use selection::{Selection, Targets};

/// How one run searches.
#[derive(Debug, Clone)]
pub struct Settings {
    /// Time for the run, counted after the first build.
    pub budget: Duration,
    /// Decides everything that is drawn at random.
    pub seed: u64,
    /// Whether a repair run makes generated calls.
    pub explores: bool,
    /// The functions that generated calls leave out.
    pub ignored: Vec<String>,
    /// The functions that they include although those are unsafe or reach outside the program.
    pub allowed: Vec<String>,
    /// The folders of panic patterns that the package names, and those that the workspace does.
    pub patterns: [Vec<String>; 2],
    /// Whose candidates this run judges.
    pub shard: Shard,
    /// The revision that failing tests are held against, in place of `HEAD`.
    pub since: Option<String>,
    /// The shell command that is asked for patches.
    pub proposer: Option<String>,
}

impl Settings {
    /// How long the doc tests may take.
    pub fn doc_test_time(&self) -> Duration {
        self.budget.max(Duration::from_secs(60))
    }
}

/// One of several jobs that share a search, written `K/N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// From 1.
    pub number: u16,
    /// How many jobs there are.
    pub of: u16,
}

impl Shard {
    /// The one job of a search that is not shared.
    pub const ONLY: Self = Self { number: 1, of: 1 };

    /// Whether the work that `key` names falls to this shard. Every machine gives the same answer.
    pub fn owns(self, key: &str) -> bool {
        self.of == 1 || xxh64(key.as_bytes(), 0) % u64::from(self.of) + 1 == u64::from(self.number)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/');
        match numbers.and_then(|(number, of)| number.parse().ok().zip(of.parse().ok())) {
            Some((number, of)) if (1..=of).contains(&number) => Ok(Self { number, of }),
            _ => Err("expected K/N with K from 1 to N, such as 1/4"),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_falls_to_one_shard_and_each_shard_gets_its_share() {
        for of in [1, 2, 7] {
            let mut shares = vec![0; of.into()];
            for key in (0..1400).map(|it| format!("x+{it}")) {
                let owners = (1..=of).filter(|&number| Shard { number, of }.owns(&key));
                let [owner] = owners.collect::<Vec<_>>()[..] else {
                    panic!("{key} has no single owner")
                };
                shares[usize::from(owner) - 1] += 1;
            }
            assert!(shares.iter().all(|&it| it > 1100 / of), "{shares:?}");
        }
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/3".parse(), Ok(Shard { number: 2, of: 3 }));
        for text in ["0/3", "4/3", "0/0", "1", "1/", "-1/2", "1/2/3", "1/99999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
