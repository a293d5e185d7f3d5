//! Finds the commits that change a little code and a test, and undoes the change to the code.

use repair_model::commit::{Commit, Touched};
use repair_model::error::Result;
use repair_syntax::source::{Production, tokens};

use crate::history::ReadBlob;
use crate::history::paths::{self, FileRole};

/// A commit is small if it adds and removes no more tokens of code than this, together.
const MOST_TOKENS: usize = 40;
/// One that touches more files of code is not read.
const MOST_FILES: usize = 3;

/// A small change to the code of one file, which came with a change to the tests.
#[derive(Debug, Clone)]
pub struct PastFix {
    /// The hash of its commit.
    pub id: String,
    /// The commit's subject.
    pub subject: String,
    /// The file, from the top of the repository.
    pub path: String,
    /// The file with the parent's code and the commit's tests.
    pub broken: String,
    /// The file as it was committed.
    pub fixed: String,
}

impl PastFix {
    /// The one that `commit` makes, if it is such a commit.
    pub fn of(commit: &Commit, read: ReadBlob<'_>) -> Result<Option<Self>> {
        let is_code = |it: &&Touched| paths::role(&it.path) == FileRole::Code;
        let (code, others): (Vec<_>, Vec<_>) = commit.files.iter().partition(is_code);
        if commit.parents != 1 || code.len() > MOST_FILES {
            return Ok(None);
        }
        let mut has_test = others.iter().any(|it| it.path.contains("test"));
        let mut found = None;
        for file in code {
            let [Some(before), Some(after)] = &file.blobs else {
                return Ok(None);
            };
            let (Some(before), Some(after)) = (read(before)?, read(after)?) else {
                return Ok(None);
            };
            let (old, new) = (Production::of(&before), Production::of(&after));
            let (old_code, new_code) = (old.tokens(), new.tokens());
            if old_code == new_code {
                has_test |= checks(&before).ne(checks(&after));
                continue;
            }
            let size = tokens::surplus(&old_code, &new_code).len()
                + tokens::surplus(&new_code, &old_code).len();
            if found.is_some() || size > MOST_TOKENS {
                return Ok(None);
            }
            let broken = new.with_code_of(&old);
            has_test |= checks(&before).ne(checks(&broken));
            found = Some(Self {
                id: commit.id.clone(),
                subject: commit.subject.clone(),
                path: file.path.clone(),
                broken,
                fixed: after.clone(),
            });
        }
        Ok(found.filter(|_| has_test))
    }
}

/// What decides the tests of a file whose code is given: its tokens, and the assertions in its docs.
fn checks(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    tokens::of(text).chain(lines.filter(|it| it.starts_with("//") && it.contains("assert")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The past fix of a commit that turns each file from the first text into the second.
    fn past_fix(files: &[(&str, &str, &str)]) -> Option<PastFix> {
        let touched = |&(path, before, after): &(&str, &str, &str)| Touched {
            path: path.to_owned(),
            renamed_from: None,
            blobs: [before, after].map(|it| Some(it.to_owned())),
        };
        let commit = Commit {
            id: "1".to_owned(),
            parents: 1,
            subject: String::new(),
            files: files.iter().map(touched).collect(),
        };
        PastFix::of(&commit, &|text| Ok(Some(text.to_owned()))).unwrap()
    }

    #[test]
    fn the_new_test_stays_and_the_fix_goes() {
        for end in ["\n", "\r\n"] {
            let before = "\u{feff}fn f(é: u8) -> bool { é < 3 }\n#[test] fn a() {}\n";
            let after = "\u{feff}fn f(é: u8) -> bool { é <= 3 }\n#[test] fn a() { f(3); }\n";
            let [before, after] = [before, after].map(|it| it.replace('\n', end));
            let fix = past_fix(&[("src/lib.rs", &before, &after)]).unwrap();
            assert_eq!(fix.broken, after.replace("<=", "<"));
        }
    }

    #[test]
    fn a_past_fix_is_small_and_in_one_file_and_has_a_test() {
        let fix = ("src/lib.rs", "fn f() { 1 }", "fn f() { 2 }");
        let test = ("tests/f.rs", "", "#[test] fn t() {}");
        let documented = "/// assert_eq!(f(), 2);\nfn f() { 2 }";
        let long = format!("fn f() {{ 1{} }}", " + 1".repeat(MOST_TOKENS));
        for (files, is_one) in [
            (&[fix, test][..], true),
            (&[("src/lib.rs", fix.1, documented)], true),
            (&[fix], false),
            (&[test], false),
            (&[fix, ("README.md", "a", "b")], false),
            (&[fix, ("src/b.rs", fix.1, fix.2), test], false),
            (&[("src/lib.rs", fix.1, &long), test], false),
        ] {
            assert_eq!(past_fix(files).is_some(), is_one, "{files:?}");
        }
    }
}
