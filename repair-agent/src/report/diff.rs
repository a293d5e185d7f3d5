//! Unified diffs that `git apply` accepts at the workspace root.

use std::ops::Range;

use repair_model::findings::Change;

use super::blocks::{Block, blocks, lines};

/// Unchanged lines on each side of a hunk, where there is room for them.
const CONTEXT: usize = 3;

/// The diff of one fix.
///
/// Its context keeps clear of the lines that `neighbours` change, so that it applies both
/// before and after them.
pub fn unified(changes: &[Change], neighbours: &[&Change]) -> String {
    let mut diff = String::new();
    for change in changes {
        let foreign: Vec<_> = neighbours
            .iter()
            .filter(|neighbour| neighbour.path == change.path)
            .flat_map(|neighbour| blocks(neighbour))
            .map(|block| block.old)
            .collect();
        write_file(&mut diff, change, &foreign);
    }
    diff
}

fn write_file(diff: &mut String, change: &Change, foreign: &[Range<usize>]) {
    let blocks = blocks(change);
    if blocks.is_empty() {
        return;
    }
    // No `diff --git` line: with one, git reads the paths from the top of the repository, and
    // silently skips the patch in a workspace further down.
    let path = &change.path;
    *diff += &format!("--- {}\n+++ {}\n", name("a", path), name("b", path));

    let lines = lines(&change.before);
    let reach = |block: &Block| with_context(&block.old, foreign, lines.len());
    let (mut removed, mut added) = (0, 0);
    for hunk in blocks.chunk_by(|first, second| reach(first).end >= reach(second).start) {
        let old = reach(&hunk[0]).start..reach(&hunk[hunk.len() - 1]).end;
        let new_start = old.start + added - removed;
        removed += hunk.iter().map(|block| block.old.len()).sum::<usize>();
        added += hunk.iter().map(|block| block.new.len()).sum::<usize>();
        let new = new_start..old.end + added - removed;
        *diff += &format!("@@ -{} +{} @@\n", extent(&old), extent(&new));

        let mut done = old.start;
        for block in hunk {
            write_lines(diff, ' ', &lines[done..block.old.start]);
            write_lines(diff, '-', &lines[block.old.clone()]);
            write_lines(diff, '+', &block.new);
            done = block.old.end;
        }
        write_lines(diff, ' ', &lines[done..old.end]);
    }
}

/// `changed`, widened by as much context as the `foreign` changes leave.
fn with_context(changed: &Range<usize>, foreign: &[Range<usize>], total: usize) -> Range<usize> {
    let mut start = changed.start.saturating_sub(CONTEXT);
    let mut end = changed.end + CONTEXT;
    for other in foreign {
        if other.end < changed.start {
            // Git pins a hunk that starts on the first line to the top of the file.
            start = start.max(other.end).max(1);
        } else if other.start > changed.end {
            // Never down to nothing: git pins a hunk with no trailing context to the end.
            end = end.min(other.start);
        }
    }
    start..end.min(total)
}

fn write_lines(diff: &mut String, sign: char, lines: &[impl AsRef<str>]) {
    for line in lines.iter().map(AsRef::as_ref) {
        diff.push(sign);
        diff.push_str(line);
        if !line.ends_with('\n') {
            diff.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// One side of a hunk's header. An empty side names the line before it.
fn extent(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        length => format!("{},{length}", lines.start + 1),
    }
}

/// A path as git writes it in a header.
fn name(side: &str, path: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.to_string(),
    };
    let escaped: String = path.chars().map(escape).collect();
    if escaped != path {
        format!("\"{side}/{escaped}\"")
    } else if path.contains(' ') {
        format!("{side}/{path}\t")
    } else {
        format!("{side}/{path}")
    }
}

#[cfg(test)]
#[expect(clippy::disallowed_types, reason = "git judges the diffs")]
mod tests {
    use std::path::Path;
    use std::process::Command;
    use std::{fs, slice};

    use itertools::Itertools;
    use repair_syntax::source::{self, Edit};

    use super::*;
    use crate::report::patch;
    use crate::report::samples::{change, tree};

    fn git(folder: &Path, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false"]).args(arguments);
        let output = git.current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Has git apply the changes to one file, each alone and all in every order. Each diff must also read back.
    fn assert_git_applies(changes: &[Change]) {
        let Change { path, before, .. } = &changes[0];
        let orders = [1, changes.len()].into_iter().dedup();
        for order in orders.flat_map(|length| (0..changes.len()).permutations(length)) {
            let root = tree(&[(path, before)]);
            for &index in &order {
                let (earlier, later) = (&changes[..index], &changes[index + 1..]);
                let neighbours = earlier.iter().chain(later).collect_vec();
                let diff = unified(slice::from_ref(&changes[index]), &neighbours);
                let [read] = &patch::parse(&diff).unwrap()[..] else {
                    panic!("not one file")
                };
                assert_eq!(&read.path, path);
                assert_eq!(
                    source::apply(before, &read.edits(before)),
                    source::apply(before, &changes[index].edits)
                );
                fs::write(root.path().join("fix.patch"), diff).unwrap();
                git(root.path(), &["apply", "--whitespace=nowarn", "fix.patch"]);
            }
            let edits = order.iter().flat_map(|&index| changes[index].edits.clone());
            let edits = edits.sorted_by_key(|edit| edit.range.start).collect_vec();
            let patched = fs::read_to_string(root.path().join(path)).unwrap();
            assert_eq!(patched, source::apply(before, &edits));
        }
    }

    #[test]
    fn reads_like_gits_own() {
        let text = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nm\n";
        let change = change("src/lib.rs", text, &[("b\n", "x\nb\n"), ("l", "L")]);
        insta::assert_snapshot!(unified(&[change], &[]), @r"
        --- a/src/lib.rs
        +++ b/src/lib.rs
        @@ -1,4 +1,5 @@
         a
        +x
         b
         c
         d
        @@ -9,5 +10,5 @@
         i
         j
         k
        -l
        +L
         m
        ");
    }

    #[test]
    fn keeps_every_byte() {
        let cases: &[(&str, &[(&str, &str)])] = &[
            ("a\r\nb\r\nc\r\n", &[("b", "x\r\ny")]),
            ("a\r\nb\nc\r\n", &[("b", "x")]),
            ("\u{feff}a\nb\n", &[("a", "x")]),
            ("\u{feff}a\nb\n", &[("b", "x")]),
            ("a\nb", &[("a", "x")]),
            ("a\nb", &[("b", "x")]),
            ("a\nb", &[("b", "b\nc")]),
            ("a\nb\n", &[("b\n", "b")]),
            ("a\rb\nc\rd\n", &[("d", "x")]),
            ("a\nb\nc\n", &[("b\n", "")]),
            ("a\nb\nc\n", &[("\nb", "")]),
            ("a\nb\nc\n", &[("a\n", "x")]),
            ("a b\nc\n", &[("a", "x"), ("b", "y"), ("c", "z")]),
            ("a\nb\nc\n", &[("a\nb\nc", "{\na\nb\n}\nc")]),
            ("-- a\n\né\n", &[("-- a", "++ b"), ("é", "è")]),
            ("a\n", &[("a\n", "")]),
            ("", &[("", "a\n")]),
        ];
        for (text, replacements) in cases {
            assert_git_applies(&[change("lib.rs", text, replacements)]);
        }
    }

    #[test]
    fn names_any_path() {
        let mut paths = vec!["my crate/src/a b.rs", "src/café.rs"];
        if cfg!(unix) {
            paths.push("src/\"a\"\t\\é.rs");
        }
        for path in paths {
            assert_git_applies(&[change(path, "a\n", &[("a", "b")])]);
        }
    }

    #[test]
    fn near_fixes_apply_alone_and_in_any_order() {
        let text = "a\nb\nc\nd\ne\nf\ng\n";
        let replace = |old, new| change("lib.rs", text, &[(old, new)]);
        let insert = |line: usize, new| Change {
            edits: vec![Edit::insert(2 * line, new)],
            ..change("lib.rs", text, &[])
        };
        let around = change("lib.rs", text, &[("b", "B"), ("f", "F")]);
        assert_git_applies(&[replace("a", "A"), replace("c", "C\nC"), replace("e\n", "")]);
        assert_git_applies(&[insert(0, "x\n"), replace("b", "B"), insert(7, "y\n")]);
        assert_git_applies(&[insert(2, "c\n"), insert(3, "d\n"), replace("e", "E")]);
        assert_git_applies(&[around, replace("d", "D")]);
    }

    #[test]
    fn applies_in_a_workspace_below_the_top_of_its_repository() {
        let diff = unified(&[change("lib.rs", "a\n", &[("a", "b")])], &[]);
        let top = tree(&[("inner/lib.rs", "a\n"), ("inner/fix.patch", &diff)]);
        git(top.path(), &["init", "--quiet"]);
        git(&top.path().join("inner"), &["apply", "fix.patch"]);
        assert_eq!(fs::read(top.path().join("inner/lib.rs")).unwrap(), b"b\n");
    }
}
