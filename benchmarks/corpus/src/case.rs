//! Finds and reads the cases.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::files;

/// A fault, the tests that show it, and the oracle that judges its fixes.
#[derive(Debug)]
pub struct Case {
    /// Its path below `tests/corpus`, which starts with its set.
    pub name: String,
    /// Where its `case.toml` and `repro.rs` are.
    pub folder: PathBuf,
    /// Where the faulty code comes from.
    pub origin: Origin,
    /// The flags of `cargo test` that select its tests; none selects them all.
    pub test_args: Vec<String>,
    /// Whether its failing tests panic in the crate's own code.
    pub panics: bool,
    /// Whether to add its `contract.diff` to the faulty code.
    pub adds_contract: bool,
}

/// Where faulty code comes from.
#[derive(Debug)]
pub enum Origin {
    /// A release that has a bug.
    Published(Release),
    /// A correct library, in the folder above the case, with `fault.diff` applied.
    Seeded(Seeded),
}

/// A published version of a crate.
#[derive(Debug, Deserialize)]
pub struct Release {
    /// The crate's name.
    #[serde(rename = "crate")]
    pub name: String,
    /// The version with the bug.
    #[serde(rename = "buggy")]
    pub version: String,
    /// Whether to build it without its dev-dependencies, which its tests do not need.
    #[serde(default)]
    pub drop_dev_deps: bool,
}

/// A fault put into a library with contracts.
#[derive(Debug, Deserialize)]
pub struct Seeded {
    /// What the right fix changes.
    pub expect: Expect,
}

/// What the right fix of a seeded fault changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expect {
    /// The code, and no clause.
    Implementation,
    /// A clause that asks too much.
    Weaken,
    /// A precondition that asks too little.
    Strengthen,
}

/// The cases whose names contain one of `filters`, or all if there is none, in order of name.
pub fn select(filters: &[String]) -> Result<Vec<Case>> {
    let corpus = files::project().join("tests/corpus");
    let mut cases = Vec::new();
    for entry in WalkDir::new(&corpus).sort_by_file_name() {
        let file = entry?.into_path();
        if file.ends_with("case.toml") {
            let case = Case::read(&corpus, &file);
            cases.push(case.with_context(|| format!("bad case in {}", file.display()))?);
        }
    }
    for filter in filters {
        ensure!(
            cases.iter().any(|case| case.name.contains(filter)),
            "no case in tests/corpus has `{filter}` in its name"
        );
    }
    if !filters.is_empty() {
        cases.retain(|case| filters.iter().any(|filter| case.name.contains(filter)));
    }
    Ok(cases)
}

impl Case {
    /// `real` or `contracts`.
    pub fn set(&self) -> &str {
        self.name.split_once('/').map_or("", |(set, _)| set)
    }

    /// The folder with `oracle.rs`: the faults of one library share theirs, with its source.
    pub fn library(&self) -> &Path {
        match self.origin {
            Origin::Published(_) => &self.folder,
            Origin::Seeded(_) => self.folder.parent().unwrap_or(&self.folder),
        }
    }

    /// The diff that adds one contract to a published crate. Not every case has one.
    pub fn contract(&self) -> PathBuf {
        self.folder.join("contract.diff")
    }

    /// Whether the case is seeded and its right fix is of this kind.
    pub fn expects(&self, kind: Expect) -> bool {
        matches!(&self.origin, Origin::Seeded(seeded) if seeded.expect == kind)
    }

    fn read(corpus: &Path, file: &Path) -> Result<Self> {
        let mut facts: toml::Table = files::read(file)?.parse()?;
        let test_args = facts.remove("test_args").map(toml::Value::try_into);
        let folder = file.parent().context("it is in no folder")?;
        let name = folder.strip_prefix(corpus)?.to_string_lossy();
        Ok(Self {
            name: name.replace(std::path::MAIN_SEPARATOR, "/"),
            folder: folder.to_owned(),
            panics: facts.get("symptom").and_then(toml::Value::as_str) == Some("panic"),
            adds_contract: false,
            test_args: test_args.transpose()?.unwrap_or_default(),
            origin: if facts.contains_key("crate") {
                Origin::Published(facts.try_into()?)
            } else {
                Origin::Seeded(facts.try_into()?)
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_has_the_files_of_its_set() {
        let cases = select(&[]).unwrap();
        assert!(!cases.is_empty());
        for case in cases {
            let mut needed = vec![
                case.folder.join("repro.rs"),
                case.library().join("oracle.rs"),
            ];
            match case.origin {
                Origin::Published(_) => assert_eq!(case.set(), "real"),
                Origin::Seeded(_) => {
                    assert_eq!(case.set(), "contracts");
                    needed.push(case.folder.join("fault.diff"));
                    needed.extend(["lib.rs", "suite.rs"].map(|file| case.library().join(file)));
                }
            }
            for file in needed {
                assert!(file.is_file(), "{} is missing", file.display());
            }
        }
    }

    #[test]
    fn a_case_that_two_filters_match_is_selected_once() {
        let cases = select(&["eui48", "unicast", "rewind-before"].map(String::from)).unwrap();
        let [seeded, real] = &cases[..] else {
            panic!("expected two cases: {cases:?}");
        };
        assert!(seeded.expects(Expect::Strengthen));
        assert_eq!(real.name, "real/eui48-unicast-mask");
        assert_eq!(real.test_args, ["--test", "repro"]);
    }
}
