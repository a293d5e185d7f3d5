//! Judges patches by the package's tests and the oracle.

use std::time::Duration;

use anyhow::Result;

use crate::case::{Case, Expect};
use crate::{files, process, tree::Tree};

// A wrong patch may loop for ever.
const ORACLE_LIMIT: Duration = Duration::from_secs(120);
const SUITE_LIMIT: Duration = Duration::from_secs(300);

/// A line with one of these states a contract.
const CLAUSE_MARKS: [&str; 4] = ["#[require", "#[ensure", "#[invariant", "check!"];

/// How the tool did on a case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// The first patch is correct.
    First,
    /// The second or the third is.
    Top3,
    /// There are patches, and none of the first three is correct.
    Wrong,
    /// There is no patch.
    None,
    /// The tool misbehaved, in this way.
    Broken(String),
}

impl Verdict {
    /// The word for it in the output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Top3 => "top3",
            Self::Wrong => "wrong",
            Self::None => "none",
            Self::Broken(_) => "broken",
        }
    }
}

/// Tries `patches`, best first, until one is correct or shows a defect of the tool.
pub fn verdict(case: &Case, tree: &Tree, patches: &[Vec<&str>]) -> Result<Verdict> {
    for (rank, diffs) in (1..).zip(patches) {
        tree.reset()?;
        let stated = protected_clauses(case, tree)?;
        if let Some(defect) = install(case, tree, diffs, rank == 1)? {
            return Ok(Verdict::Broken(format!("patch {rank} {defect}")));
        }
        if protected_clauses(case, tree)? == stated && passes(case, tree)? {
            return Ok(if rank == 1 {
                Verdict::First
            } else {
                Verdict::Top3
            });
        }
    }
    Ok(if patches.is_empty() {
        Verdict::None
    } else {
        Verdict::Wrong
    })
}

/// Applies and builds a patch, and says what is amiss with it, if anything.
fn install(
    case: &Case,
    tree: &Tree,
    diffs: &[&str],
    is_first: bool,
) -> Result<Option<&'static str>> {
    let mut applied = 0;
    for diff in diffs {
        applied += usize::from(tree.apply(diff)?);
    }
    // The tool promises only of the faults' first fixes that they combine.
    if applied < if is_first { diffs.len() } else { 1 } {
        return Ok(Some("does not apply"));
    }
    if tree.has_changes_in("tests")? {
        return Ok(Some("edits tests"));
    }
    let mut build = tree.cargo(&["test", "--no-run"]);
    let built = process::run(build.args(&case.test_args), process::PATIENCE)?;
    Ok((!built.passed()).then_some("does not build"))
}

fn passes(case: &Case, tree: &Tree) -> Result<bool> {
    if case.expects(Expect::Strengthen) {
        // These tests make the very call that the right precondition refuses.
        files::remove(&tree.path("tests/repro.rs"))?;
    }
    let source = case.library().join("oracle.rs");
    files::copy(&source, &tree.path("tests/oracle.rs"))?;
    let mut oracle = tree.cargo(&["test", "--test", "oracle"]);
    let mut suite = tree.cargo(&["test"]);
    Ok(process::run(&mut oracle, ORACLE_LIMIT)?.passed()
        && process::run(suite.args(&case.test_args), SUITE_LIMIT)?.passed())
}

/// The clauses that a correct patch leaves alone: all, where the fault is in the code.
fn protected_clauses(case: &Case, tree: &Tree) -> Result<Vec<String>> {
    if !case.expects(Expect::Implementation) {
        return Ok(Vec::new());
    }
    Ok(files::read(&tree.path("src/lib.rs"))?
        .lines()
        .filter(|line| CLAUSE_MARKS.iter().any(|mark| line.contains(mark)))
        .map(|line| line.trim().to_owned())
        .collect())
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::case::{Origin, Seeded};

    const MANIFEST: &str = "[package]\nname = 'twice'\nedition = '2021'\n[lib]\ntest = false\ndoctest = false\n[workspace]";
    const FAULTY: &str = "pub fn of(n: u8) -> u8 { n }";
    const REPRO: &str = "#[test] fn one() { assert_eq!(twice::of(1), 2) }";
    const ORACLE: &str = "#[test] fn three() { assert_eq!(twice::of(3), 6) }";

    /// A package whose one function should double its argument.
    struct Doubling {
        case: Case,
        tree: Tree,
        _library: TempDir,
    }

    impl Doubling {
        fn new(expect: Expect) -> Self {
            let library = TempDir::new().unwrap();
            let case = Case {
                adds_contract: false,
                name: "contracts/twice/fault".into(),
                folder: library.path().join("fault"),
                origin: Origin::Seeded(Seeded { expect }),
                test_args: Vec::new(),
                panics: false,
            };
            files::write(&library.path().join("oracle.rs"), ORACLE).unwrap();
            files::write(&case.folder.join("repro.rs"), format!("{REPRO}\n")).unwrap();
            let tree = Tree::empty().unwrap();
            files::write(&tree.path("Cargo.toml"), MANIFEST).unwrap();
            files::write(&tree.path("src/lib.rs"), format!("{FAULTY}\n")).unwrap();
            tree.commit(&case).unwrap();
            Self {
                case,
                tree,
                _library: library,
            }
        }

        fn verdict(&self, patches: &[&[&str]]) -> Verdict {
            let patches: Vec<_> = patches.iter().map(|diffs| diffs.to_vec()).collect();
            verdict(&self.case, &self.tree, &patches).unwrap()
        }
    }

    fn diff(file: &str, old: &str, new: &str) -> String {
        format!("--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{old}\n+{new}\n")
    }

    fn body(text: &str) -> String {
        let patched = FAULTY.replace("{ n }", &format!("{{ {text} }}"));
        diff("src/lib.rs", FAULTY, &patched)
    }

    #[test]
    fn the_oracle_and_the_tests_decide_the_rank() {
        let package = Doubling::new(Expect::Implementation);
        let (right, overfit) = (body("n * 2"), body("n + 1"));
        assert_eq!(package.verdict(&[]), Verdict::None);
        assert_eq!(package.verdict(&[&[&right], &[&overfit]]), Verdict::First);
        assert_eq!(package.verdict(&[&[&body("n + 3")]]), Verdict::Wrong);
        // The two diffs of the second patch clash, which only those of the first must not.
        let second = package.verdict(&[&[&overfit], &[&right, &overfit]]);
        assert_eq!(second, Verdict::Top3);
    }

    #[test]
    fn a_patch_that_no_user_could_take_is_a_defect() {
        let package = Doubling::new(Expect::Implementation);
        let broken = |defect: &str| Verdict::Broken(format!("patch 1 {defect}"));
        let clashing = package.verdict(&[&[&body("n * 2"), &body("n + n")]]);
        assert_eq!(clashing, broken("does not apply"));
        let cheating = package.verdict(&[&[&diff("tests/repro.rs", REPRO, "")]]);
        assert_eq!(cheating, broken("edits tests"));
        assert_eq!(package.verdict(&[&[&body("m")]]), broken("does not build"));
    }

    #[test]
    fn the_expected_kind_of_fix_sets_the_rules() {
        let with_clause = body("n * 2 /* check!(n < 9) */");
        let verdict = |expect, diff: &str| Doubling::new(expect).verdict(&[&[diff]]);
        assert_eq!(
            verdict(Expect::Implementation, &with_clause),
            Verdict::Wrong
        );
        assert_eq!(verdict(Expect::Weaken, &with_clause), Verdict::First);
        let refusing = body("assert!(n > 1); n * 2");
        assert_eq!(verdict(Expect::Strengthen, &refusing), Verdict::First);
    }
}
