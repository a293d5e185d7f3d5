//! What a file is to a commit, by its path.

/// Folders that hold tests or docs, with their data.
const FOLDERS_ASIDE: [&str; 12] = [
    "tests",
    "test",
    "benches",
    "examples",
    "fuzz",
    "testdata",
    "test_data",
    "fixtures",
    "snapshots",
    "proptest-regressions",
    "docs",
    "doc",
];
const ENDINGS_ASIDE: [&str; 9] = [
    ".md",
    ".markdown",
    ".rst",
    ".adoc",
    ".snap",
    "_test.rs",
    "_tests.rs",
    "/tests.rs",
    "/test.rs",
];
const NAMES_ASIDE: [&str; 9] = [
    "Cargo.toml",
    "Cargo.lock",
    "README",
    "CHANGELOG",
    "CHANGES",
    "RELEASE",
    "LICENSE",
    "COPYING",
    "AUTHORS",
];

/// The part that a file plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Rust source.
    Code,
    /// A test, a document or a manifest.
    Aside,
    /// Anything else.
    Other,
}

/// The role of the file at `path`.
pub fn role(path: &str) -> Role {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    // Under `src`, a folder such as `doc` is a module.
    let (outer, inner) = folders.split_once("src/").unwrap_or((folders, ""));
    let is_aside = outer.split('/').any(|it| FOLDERS_ASIDE.contains(&it))
        || inner
            .split('/')
            .any(|it| matches!(it, "tests" | "testdata" | "snapshots"))
        || ENDINGS_ASIDE.iter().any(|it| path.ends_with(it))
        || NAMES_ASIDE.iter().any(|it| name.starts_with(it));
    match () {
        () if is_aside => Role::Aside,
        () if name.ends_with(".rs") => Role::Code,
        () => Role::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_says_what_its_file_is() {
        let roles = |paths: &[&str], expected| {
            paths
                .iter()
                .for_each(|it| assert_eq!(role(it), expected, "{it}"))
        };
        roles(
            &["src/lib.rs", "build.rs", "a/src/doc/é.rs", "src/contest.rs"],
            Role::Code,
        );
        roles(
            &[
                "tests/a.rs",
                "a/tests/in.png",
                "src/a/tests.rs",
                "src/tests/a.rs",
                "a/Cargo.toml",
                "CHANGELOG.txt",
                "a.md",
            ],
            Role::Aside,
        );
        roles(&[".github/workflows/ci.yml", "src/table.bin"], Role::Other);
    }
}
