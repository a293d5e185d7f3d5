//! What a recent change has to do with a failing test.

use std::ops::Range;

use itertools::Itertools;
use repair_syntax::source::{
    Edit, FileId, Kind, Node, Production, Program, SiteId, SiteKind, apply, hunks, tokens,
};

use crate::candidate::{Part, texts};
use crate::compiler::Texts;

/// Some lines that differ from those of an earlier revision.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Hunk {
    /// Their file.
    pub file: FileId,
    /// Puts the old lines in their place.
    pub undo: Edit,
    /// Whether the code differs, and not only tests, comments or layout.
    pub is_code: bool,
}

/// A test that passes at an earlier revision.
#[derive(Debug, Clone, Default)]
pub struct Regression {
    /// Its name.
    pub test: String,
    /// That revision, as the user names it.
    pub since: String,
    /// All that has changed since.
    pub change: Vec<Hunk>,
    /// The fewest hunks that were seen to break the test: it fails alike with the others that it runs undone.
    pub breaking: Vec<Hunk>,
    /// Few hunks with which undone the test passes. There are none if no such code compiles.
    pub undoing: Vec<Hunk>,
    /// A test that came with the change, and fails with `undoing` undone.
    pub needed_by: Option<String>,
}

impl Regression {
    /// Whether `parts` do no more than undo the change.
    pub fn is_undone_by(&self, program: &Program, parts: &[Part]) -> bool {
        let undone = Hunk::undone(program, &self.undoing);
        let patched = texts(program, parts);
        undone.keys().eq(patched.keys())
            && undone
                .values()
                .zip(patched.values())
                .all(|(a, b)| tokens::same(a, b))
    }
}

impl Hunk {
    /// Those in which `file` differs from its `old` text.
    pub fn all(program: &Program, file: FileId, old: &str) -> Vec<Self> {
        let (text, is_test) = (&program[file].text, program[file].is_test);
        let code = Production::of(text).tokens();
        let hunk = |undo: Edit| {
            let undone = apply(text, std::slice::from_ref(&undo));
            Self {
                is_code: !is_test && Production::of(&undone).tokens() != code,
                file,
                undo,
            }
        };
        hunks::undoing(old, text).into_iter().map(hunk).collect()
    }

    /// The files of `hunks`, with those undone.
    pub fn undone(program: &Program, hunks: &[Self]) -> Texts {
        texts(program, &Vec::from_iter(hunks.iter().map(Self::part)))
    }

    /// Its bytes in the file as it is now; none, if it only took lines out.
    pub fn range(&self) -> Range<usize> {
        self.undo.range.clone()
    }

    /// Its lines as they are now.
    pub fn text<'a>(&self, program: &'a Program) -> &'a str {
        &program[self.file].text[self.range()]
    }

    /// Whether it changes `node`, or took lines out of it.
    pub fn touches(&self, node: Node<'_>) -> bool {
        self.overlaps(node.file.id, &node.range())
    }

    /// The same for `range` of `file`.
    pub fn overlaps(&self, file: FileId, range: &Range<usize>) -> bool {
        file == self.file && range.start < self.range().end && self.range().start < range.end
    }

    /// Whether it changes the code of `site` itself. A gap that it leaves belongs to what follows.
    pub fn changes(&self, program: &Program, site: SiteId) -> bool {
        let range = self.range();
        let whole = program.node(program[site].node);
        if whole.file.id != self.file || whole.range().end < range.start {
            false
        } else if tokens::of(self.text(program)).next().is_none() {
            let around = program[self.file].covering(&range);
            let next = around.children().find(|it| it.range().start >= range.end);
            let holder = match around.kind() {
                Kind::Block => program.site_at(next.unwrap_or(around)),
                _ => program.site_around(around),
            };
            holder == Some(site)
        } else if program[site].kind == SiteKind::End {
            let last = program.node(program[site].node).children().last();
            range.contains(&program.offset(site))
                || last.is_some_and(|it| range.contains(&(it.range().end - 1)))
        } else {
            let starts = |it: Node<'_>| {
                range.contains(&it.range().start)
                    || (!it.label().is_empty() && range.contains(&it.label_range().start))
            };
            program.own_nodes(site).any(starts)
        }
    }

    /// The name of the constant, the type or the macro call outside any function that it changes.
    pub fn definition(&self, program: &Program) -> Option<String> {
        let mut definitions = program.definition_places();
        let defined = definitions.find(|(_, file, range)| self.overlaps(*file, range));
        let is_opaque = |it: &Node<'_>| {
            it.kind() == Kind::Item && !it.label().is_empty() && it.child(0).is_none()
        };
        let mut calls = program[self.file].root().descendants().filter(is_opaque);
        let call = || Some(format!("{}!", calls.find(|&it| self.touches(it))?.label()));
        defined.map(|it| it.0.clone()).or_else(call)
    }

    /// The first of its lines that has more than brackets.
    pub fn line(&self, program: &Program) -> usize {
        let first =
            tokens::spanned(self.text(program)).find(|it| it.1.contains(char::is_alphanumeric));
        program[self.file].line_of(self.range().start + first.map_or(0, |(at, _)| at))
    }

    /// "src/a.rs:7, 42 and src/b.rs:3".
    pub fn positions(program: &Program, hunks: &[Self]) -> String {
        let lines = hunks.iter().map(|it| (it.file, it.line(program))).sorted();
        let files = lines.chunk_by(|it| it.0);
        let mut files = files.into_iter().map(|(file, lines)| {
            format!(
                "{}:{}",
                program[file].path,
                lines.map(|it| it.1).format(", ")
            )
        });
        files.join(" and ")
    }

    /// The edit that undoes it.
    pub fn part(&self) -> Part {
        Part {
            file: self.file,
            edits: vec![self.undo.clone()],
        }
    }
}
