//! Reads the headers of what `git diff` and `diff -u` print, and writes them again with other paths.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::regex;

const NO_FILE: &str = "/dev/null";

/// What a diff does to its file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Action {
    /// Changes its text or its mode.
    #[default]
    Change,
    /// Creates it.
    Create,
    /// Deletes it.
    Delete,
    /// Renames or copies it. Both paths then have no prefix.
    Move,
}

/// The part of a patch that is about one file.
#[derive(Debug, Default)]
pub struct FileDiff {
    /// The old and the new path, with any prefixes.
    pub paths: [String; 2],
    /// What it does.
    pub action: Action,
    is_from_git: bool,
    /// Git's lines between `diff --git` and `---`.
    header: Vec<String>,
    hunks: Vec<String>,
}

/// The diffs in `patch`, in order.
pub fn parse(patch: &str) -> Vec<FileDiff> {
    let mut lines = patch.split_terminator('\n').collect_vec();
    // Where a header ends in CRLF, the patch was converted as a whole. Elsewhere a CR is the file's.
    let is_header = |line: &str| line.starts_with("@@ ") || line.starts_with("diff ");
    let header = lines.iter().find(|it| is_header(it));
    if header.is_some_and(|it| it.ends_with('\r')) {
        lines = patch.lines().collect();
    }
    let (mut diffs, mut rest) = (Vec::<FileDiff>::new(), &lines[..]);
    while let [line, below @ ..] = rest {
        rest = below;
        if let Some(paths) = line.strip_prefix("diff --git ") {
            diffs.push(FileDiff {
                paths: halves(paths).map(path),
                is_from_git: true,
                ..FileDiff::default()
            });
        } else if let [next, hunk, below @ ..] = below
            && let (Some(old), Some(new)) = (line.strip_prefix("--- "), next.strip_prefix("+++ "))
            && hunk.starts_with("@@ ")
        {
            let mut diff = diffs.pop_if(|it| it.hunks.is_empty()).unwrap_or_default();
            diff.begin_hunks([old, new], hunk);
            diffs.push(diff);
            rest = below;
        } else if let Some(diff) = diffs.last_mut() {
            diff.add(line);
        }
    }
    diffs
}

impl FileDiff {
    /// Whether git made it from one file's history, so that at most a prefix tells its paths apart.
    pub fn is_from_repository(&self) -> bool {
        let paths = self.paths.iter();
        let mut tails = paths.map(|path| path.split_once('/').map_or(&**path, |halves| halves.1));
        self.is_from_git && (self.action == Action::Move || tails.all_equal())
    }

    /// The end that both paths share, or else the new path.
    pub fn shared_path(&self) -> String {
        let [old, new] = self.paths.each_ref().map(|it| it.rsplit('/'));
        let shared = old.zip(new).take_while(|(old, new)| old == new);
        match shared.map(|(part, _)| part).collect_vec() {
            parts if parts.is_empty() => self.paths[1].clone(),
            parts => parts.iter().rev().join("/"),
        }
    }

    /// The same diff as git would print it for the files `old` and `new`.
    pub fn with_paths(&self, old: &str, new: &str) -> String {
        let mut lines = vec![format!("diff --git a/{old} b/{new}")];
        lines.extend(self.header.iter().map(|line| match moved(line) {
            Some((verb, 0, _)) => format!("{verb} from {old}"),
            Some((verb, ..)) => format!("{verb} to {new}"),
            None => line.clone(),
        }));
        let (mut old, mut new) = (format!("a/{old}"), format!("b/{new}"));
        let absent = match self.action {
            Action::Create => Some((&mut old, "new")),
            Action::Delete => Some((&mut new, "deleted")),
            Action::Change | Action::Move => None,
        };
        if let Some((path, word)) = absent {
            NO_FILE.clone_into(path);
            lines.extend((!self.is_from_git).then(|| format!("{word} file mode 100644")));
        }
        if !self.hunks.is_empty() {
            lines.push(format!("--- {old}\n+++ {new}"));
        }
        lines.iter().chain(&self.hunks).join("\n") + "\n"
    }

    fn begin_hunks(&mut self, labels: [&str; 2], hunk: &str) {
        self.hunks.push(hunk.to_owned());
        let [old, new] = labels.map(path);
        // `diff -N` dates a missing file at the epoch.
        let is_missing = |label: &str| {
            path(label) == NO_FILE || label.contains("1970-01-01 ") || label.contains("1969-12-31 ")
        };
        if is_missing(labels[0]) && hunk.starts_with("@@ -0,0 ") {
            self.action = Action::Create;
        } else if is_missing(labels[1]) && hunk.contains(" +0,0 @@") {
            self.action = Action::Delete;
        }
        let has_one_side = old == NO_FILE || new == NO_FILE;
        // A file beside the real one has a longer name: `lib.rs.orig`, `lib.rs.new`.
        self.paths = match () {
            () if self.action == Action::Move || self.is_from_git && has_one_side => return,
            () if old == NO_FILE || old.starts_with(&new) => [new.clone(), new],
            () if new == NO_FILE || new.starts_with(&old) => [old.clone(), old],
            () => [old, new],
        };
    }

    fn add(&mut self, line: &str) {
        if !self.hunks.is_empty() {
            return self.hunks.push(line.to_owned());
        }
        if let Some((_, side, label)) = moved(line) {
            (self.action, self.paths[side]) = (Action::Move, path(label));
        } else if line.starts_with("new file mode ") {
            self.action = Action::Create;
        } else if line.starts_with("deleted file mode ") {
            self.action = Action::Delete;
        }
        self.header.push(line.to_owned());
    }
}

/// The verb, the side and the path in a line such as `rename from src/old.rs`.
fn moved(line: &str) -> Option<(&str, usize, &str)> {
    let (verb, side, label) = line.splitn(3, ' ').collect_tuple()?;
    let side = ["from", "to"].iter().position(|it| *it == side)?;
    matches!(verb, "rename" | "copy").then_some((verb, side, label))
}

/// The two paths after `diff --git`. They may hold spaces, and then hold equally many.
fn halves(paths: &str) -> [&str; 2] {
    let spaces = paths.match_indices(' ').collect_vec();
    let middle = spaces.get(spaces.len() / 2);
    middle.map_or([paths; 2], |&(at, _)| [&paths[..at], &paths[at + 1..]])
}

/// The path in `label`, without a time or quotes, and with `/` between its parts.
fn path(label: &str) -> String {
    static TIME: LazyLock<Regex> = LazyLock::new(|| regex(r"(\t| +\d{4}-\d\d-\d\d \d\d:).*"));
    let label = TIME.replace(label, "");
    let label = label.trim_end();
    let quoted = label.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted
        .map_or(label.to_owned(), unescaped)
        .replace('\\', "/")
}

/// Both tools write the bytes of an accent in octal.
fn unescaped(quoted: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), quoted);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let digits = escape.get(..3);
        let octal = digits.and_then(|it| u8::from_str_radix(it, 8).ok());
        bytes.extend(octal.or(escape.bytes().next()));
        rest = (escape.get(if octal.is_some() { 3 } else { 1 }..)).unwrap_or_default();
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
