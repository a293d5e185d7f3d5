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
/// The same under `src`, where a folder such as `doc` is a module.
const INNER_ASIDE: [&str; 3] = ["tests", "testdata", "snapshots"];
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
pub enum FileRole {
    /// Rust source.
    Code,
    /// A test, a document or a manifest.
    Aside,
    /// Anything else.
    Other,
}

/// The role of the file at `path`.
pub fn role(path: &str) -> FileRole {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (outer, inner) = folders.split_once("src/").unwrap_or((folders, ""));
    let is_aside = outer.split('/').any(|it| FOLDERS_ASIDE.contains(&it))
        || inner.split('/').any(|it| INNER_ASIDE.contains(&it))
        || ENDINGS_ASIDE.iter().any(|it| path.ends_with(it))
        || NAMES_ASIDE.iter().any(|it| name.starts_with(it));
    match () {
        () if is_aside => FileRole::Aside,
        () if name.ends_with(".rs") => FileRole::Code,
        () => FileRole::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_says_what_its_file_is() {
        let code = "src/lib.rs build.rs a/src/doc/é.rs src/contest.rs";
        let tests = "tests/a.rs a/tests/in.png src/a/tests.rs src/tests/a.rs";
        for (paths, expected) in [
            (code, FileRole::Code),
            (tests, FileRole::Aside),
            ("a/Cargo.toml CHANGELOG.txt a.md", FileRole::Aside),
            (".github/workflows/ci.yml src/table.bin", FileRole::Other),
        ] {
            for path in paths.split(' ') {
                assert_eq!(role(path), expected, "{path}");
            }
        }
    }
}
