//! Adds to the user's files: a generated test among their own, an example to their patterns.

use std::fs;
use std::path::Path;

use repair_model::error::{IoContext, Result};
use repair_model::findings::Reproducer;
use repair_syntax::source::layout;

use super::atomic;

/// Saves `reproducer` under `tests/`, never over another file, and gives its path from `root`.
pub fn save_test(root: &Path, Reproducer { folder, name, text }: &Reproducer) -> Result<String> {
    let tests = root.join(folder).join("tests");
    fs::create_dir_all(&tests).during("create", &tests)?;
    let is_free = |path: &String| {
        let path = root.join(path);
        path.symlink_metadata().is_err()
            || fs::read_to_string(path).is_ok_and(|saved| saved == *text)
    };
    let numbers = (2..).map(|number| format!("_{number}"));
    let path = std::iter::once(String::new())
        .chain(numbers)
        .map(|suffix| format!("{folder}tests/{name}{suffix}.rs"))
        .find(is_free)
        .expect("some number is free");
    atomic::write(&root.join(&path), text).map(|()| path)
}

/// Adds `text` behind an empty line at the end of the file at `path`, or makes a file of it.
pub fn append(path: &Path, text: &str) -> Result<()> {
    if !path.exists() {
        return atomic::write(path, text);
    }
    let old = fs::read_to_string(path).during("read", path)?;
    let gap = if old.ends_with('\n') { "\n" } else { "\n\n" };
    let added = format!("{gap}{text}").replace('\n', layout::newline(&old));
    atomic::write(path, &(old + &added))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{files, tree};

    #[test]
    fn a_test_takes_a_free_name_and_is_saved_once() {
        let root = tree(&[("a/tests/pop.rs", "theirs")]);
        let reproducer = Reproducer {
            folder: "a/".into(),
            name: "pop".into(),
            text: "ours".into(),
        };
        for _ in 0..2 {
            let path = save_test(root.path(), &reproducer).unwrap();
            assert_eq!(path, "a/tests/pop_2.rs");
        }
        let texts = Vec::from_iter(files(root.path()).into_values());
        assert_eq!(texts, ["theirs", "ours"]);
    }
}
