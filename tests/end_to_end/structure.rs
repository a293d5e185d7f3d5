//! Reads the agent's source, and holds all but its tests to the rules of `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::project::repository;

#[test]
fn a_module_imports_only_from_those_above_it_in_the_table() {
    let (page, files) = (architecture(), files());
    let table = page.lines().skip_while(|it| !it.starts_with("| Module |"));
    let order: Vec<_> = table
        .map_while(|row| row.split('|').nth(1))
        .flat_map(quoted)
        .collect();
    let mut breaches = Vec::new();
    for file in files.iter().filter(|it| it.path != "main.rs") {
        let Some(row) = order.iter().position(|it| *it == file.module()) else {
            panic!("the table lacks `{}`", file.module());
        };
        let later = file.imports().filter(|it| !order[..=row].contains(it));
        breaches.extend(later.map(|it| format!("{} imports `{it}`", file.path)));
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn only_the_lab_starts_processes() {
    forbid(
        "process::Command process::* open::that open::that_detached",
        |it| it.module() != "lab",
    );
}

#[test]
fn only_the_report_and_the_command_line_print() {
    // As cargo's test runner, the binary answers on standard output.
    forbid(
        "print! println! eprint! eprintln! dbg! io::stdout io::stderr \
         anstream::stdout anstream::stderr anstream::AutoStream indicatif",
        |it| !["report", "cli"].contains(&it.module()) && it.path != "lab/helper.rs",
    );
}

#[test]
fn the_core_does_no_input_or_output() {
    let core = "source logic patterns digest diagnose propose rank infer history";
    forbid(
        "std::fs std::io std::env std::net std::process tempfile walkdir \
         .exists .is_file .is_dir .canonicalize .read_dir .metadata \
         lab::Lab lab::Suite lab::Workspace",
        |file| core.split(' ').any(|it| it == file.module()),
    );
}

#[test]
fn one_file_knows_the_operating_system() {
    forbid("std::os rustix landlock libc", |it| {
        it.path != "lab/platform.rs"
    });
}

#[test]
fn the_page_names_no_file_that_is_gone() {
    let (page, files) = (architecture(), files());
    let is_ours = |name: &&str| {
        name.split_once('/')
            .is_some_and(|(module, _)| files.iter().any(|it| it.module() == module))
    };
    for name in quoted(&page).filter(is_ours) {
        assert!(root().join(name).exists(), "there is no `{name}`");
    }
}

#[test]
fn names_are_seen_in_every_spelling_but_not_in_tests_or_text() {
    let file = File::new(
        "rank/order.rs",
        r#"use std::{fs, process::{self, Command}};
           use crate::{lab, report::Record};
           #[cfg(all(test, unix))] mod tests { use crate::cli; }
           /// `crate::search`
           fn f() { vec![super::super::infer::g("crate::history", super::h)]; dbg!(p.exists()); }"#,
    );
    assert_eq!(Vec::from_iter(file.imports()), ["lab", "report", "infer"]);
    for name in ["std::fs", "process::Command", "dbg!", ".exists"] {
        assert!(file.mentions(name), "{name}");
    }
}

/// Fails if one of `names` stands in a file that `is_bound`.
fn forbid(names: &str, is_bound: impl Fn(&File) -> bool) {
    let mut breaches = Vec::new();
    for file in files().into_iter().filter(is_bound) {
        let used = names.split(' ').filter(|it| file.mentions(it));
        breaches.extend(used.map(|it| format!("{} uses `{it}`", file.path)));
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

fn root() -> PathBuf {
    repository().join("repair-agent/src")
}

fn architecture() -> String {
    fs::read_to_string(repository().join("docs/architecture.md")).unwrap()
}

/// What stands between backticks, on one line.
fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|it| it.split('`').skip(1).step_by(2))
}

/// The files of the binary, found through its `mod` items.
fn files() -> Vec<File> {
    let (mut files, mut open) = (Vec::new(), vec!["main.rs".to_owned()]);
    while let Some(path) = open.pop() {
        let file = File::new(&path, &fs::read_to_string(root().join(&path)).unwrap());
        for name in &file.submodules {
            let stem = [file.segments(), vec![name]].concat().join("/");
            let paths = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
            let found = paths.into_iter().find(|it| root().join(it).exists());
            open.push(found.unwrap_or_else(|| panic!("`{stem}` has no file")));
        }
        files.push(file);
    }
    files
}

#[derive(Default)]
struct File {
    /// From `src`.
    path: String,
    /// Its paths, with the groups of a `use` spelled out; its macros as `name!`, and its methods as `.name`.
    names: BTreeSet<String>,
    submodules: Vec<String>,
}

impl File {
    fn new(path: &str, text: &str) -> Self {
        let mut file = Self {
            path: path.to_owned(),
            ..Self::default()
        };
        file.scan(text.parse().unwrap(), "");
        file
    }

    /// The path of its module.
    fn segments(&self) -> Vec<&str> {
        let parts = self.path.trim_end_matches(".rs").split('/');
        parts.filter(|it| !["main", "mod"].contains(it)).collect()
    }

    /// The top-level module that it belongs to.
    fn module(&self) -> &str {
        self.segments().first().copied().unwrap_or("main")
    }

    /// The top-level modules that it names.
    fn imports(&self) -> impl Iterator<Item = &str> {
        let roots = [
            "crate::".to_owned(),
            "super::".repeat(self.segments().len()),
        ];
        let paths = (self.names.iter())
            .filter_map(move |name| roots.iter().find_map(|it| name.strip_prefix(it)));
        paths.filter_map(|it| it.split("::").next())
    }

    /// Whether `part` is some whole segments of one of its names.
    fn mentions(&self, part: &str) -> bool {
        let part = format!("::{part}::");
        (self.names.iter()).any(|name| format!("::{name}::").contains(&part))
    }

    /// Reads `tokens`, whose paths all begin with `prefix`.
    fn scan(&mut self, tokens: TokenStream, prefix: &str) {
        use TokenTree::{Group, Ident, Punct};
        let tokens = Vec::from_iter(tokens);
        let (mut rest, mut path) = (&tokens[..], prefix.to_owned());
        while let Some((first, behind)) = rest.split_first() {
            rest = behind;
            match (first, behind) {
                (Group(attribute), _) if is_for_tests(attribute.stream()) => {
                    let end = behind.iter().position(ends_item);
                    rest = end.map_or(&[], |it| &behind[it + 1..]);
                }
                (Ident(word), [Ident(name), end, ..]) if word == "mod" && is(end, ';') => {
                    self.submodules.push(name.to_string());
                }
                (Ident(word), [a, b, after @ ..]) if is(a, ':') && is(b, ':') => {
                    path += &format!("{word}::");
                    rest = after;
                    continue;
                }
                (Ident(word), [bang, Group(_), ..]) if is(bang, '!') => {
                    self.names.insert(format!("{path}{word}!"));
                }
                (Punct(_), [Ident(word), Group(_), ..]) if is(first, '.') => {
                    self.names.insert(format!(".{word}"));
                }
                (Group(group), _) => self.scan(group.stream(), &path),
                (Ident(_), _) => _ = self.names.insert(format!("{path}{first}")),
                _ if is(first, '*') => _ = self.names.insert(format!("{path}*")),
                _ => {}
            }
            path = prefix.to_owned();
        }
    }
}

fn is_for_tests(attribute: TokenStream) -> bool {
    let text = attribute.to_string().replace(' ', "");
    text == "cfg(test)" || text.starts_with("cfg(all(test,")
}

/// Whether `token` is the last of an item or a field.
fn ends_item(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace)
        || is(token, ';')
        || is(token, ',')
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == mark)
}
