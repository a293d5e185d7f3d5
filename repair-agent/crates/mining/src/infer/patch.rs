//! Writes clauses into the source, and tells which clause a place in the result belongs to.

use std::collections::BTreeMap;

use itertools::Itertools;
use repair_model::compiler::Texts;
use repair_model::findings::Change;
use repair_syntax::source::imports::{self, import_edit};
use repair_syntax::source::layout::{insert_line, keyword, newline};
use repair_syntax::source::{Edit, FileId, Kind, Node, Program, apply};

use super::{Attribute, Clause, ProposedClause};

/// The edits that add some clauses.
pub struct ContractPatch<'a> {
    program: &'a Program,
    clauses: &'a [Clause],
    /// In order, each with the position of the clause that it writes.
    edits: BTreeMap<FileId, Vec<(Edit, Option<usize>)>>,
}

impl<'a> ContractPatch<'a> {
    /// Adds `clauses` and their imports. `roots` are those of 2015-edition crates, which must name the runtime.
    pub fn new(program: &'a Program, clauses: &'a [Clause], roots: &[FileId]) -> Self {
        let mut edits: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut add = |file, edit, clause| edits.entry(file).or_default().push((edit, clause));
        for &root in roots {
            if let Some(edit) = extern_crate(program[root].root()) {
                add(root, edit, None);
            }
        }
        let informative = clauses.iter().filter(|it| it.is_informative());
        let informed = informative.map(|it| it.node).collect_vec();
        let mut written = clauses.iter().enumerate().collect_vec();
        written.retain(|(_, it)| it.condition != "true" || !informed.contains(&it.node));
        for (position, law) in written.extract_if(.., |(_, it)| it.kind == Attribute::Law) {
            let text = &program[law.node.file].text;
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            let item = format!("{gap}{}\n", law.attribute("contracts_runtime::law"));
            let edit = Edit::insert(text.len(), item.replace('\n', newline(text)));
            add(law.node.file, edit, Some(position));
        }
        let module = |clause: &Clause| {
            let mut around = program.node(clause.node).ancestors();
            around
                .find(|node| matches!(node.kind(), Kind::Item | Kind::File))
                .map(Node::id)
        };
        let modules = written
            .iter()
            .map(|&(_, it)| (module(it), it))
            .into_group_map();
        for (_, clauses) in modules.into_iter().sorted_by_key(|(module, _)| *module) {
            let node = program.node(clauses[0].node);
            let names = clauses.iter().map(|it| name(program, it)).collect_vec();
            if let Some(edit) = import_edit(node, &names) {
                add(node.file.id, edit, None);
            }
        }
        for (position, clause) in written {
            let node = program.node(clause.node);
            let attribute = clause.attribute(name(program, clause));
            let edit = insert_line(node.file, keyword(node), &attribute);
            add(node.file.id, edit, Some(position));
        }
        for edits in edits.values_mut() {
            edits.sort_by_key(|(edit, _)| (edit.range.start, edit.range.end));
        }
        Self {
            program,
            clauses,
            edits,
        }
    }

    /// What it does to each file.
    pub fn changes(&self) -> Vec<Change> {
        let change = |(&file, edits): (&FileId, &Vec<(Edit, _)>)| Change {
            path: self.program[file].path.clone(),
            before: self.program[file].text.clone(),
            edits: edits.iter().map(|(edit, _)| edit.clone()).collect(),
        };
        self.edits.iter().map(change).collect()
    }

    /// The files as they are with it.
    pub fn texts(&self) -> Texts {
        let patched = |change: Change| (change.path, apply(&change.before, &change.edits));
        self.changes().into_iter().map(patched).collect()
    }

    /// The clauses that say something, with their places.
    pub fn proposals(&self) -> Vec<ProposedClause> {
        let proposal = |clause: &Clause| {
            let node = self.program.node(clause.node);
            ProposedClause {
                clause: clause.clone(),
                path: node.file.path.clone(),
                line: node.file.line_of(match clause.kind {
                    Attribute::Law => node.file.text.len(),
                    _ => keyword(node),
                }),
            }
        };
        let informative = self.clauses.iter().filter(|it| it.is_informative());
        informative.map(proposal).collect()
    }

    /// The position of the clause that stands on `line` of the patched file at `path`.
    pub fn on_line(&self, path: &str, line: usize) -> Option<usize> {
        let file = self.program.file(path)?;
        let mut added = 0;
        self.edits.get(&file.id)?.iter().find_map(|(edit, clause)| {
            let own = file.line_of(edit.range.start).checked_add_signed(added);
            let breaks = |text: &str| text.matches('\n').count() as isize;
            added += breaks(&edit.text) - breaks(&file.text[edit.range.clone()]);
            clause.filter(|_| own == Some(line))
        })
    }

    /// The clauses to blame for an error at `offset` of the patched file at `path`: the one that
    /// stands there, or else those on the nearest item around it that has any.
    pub fn near(&self, path: &str, mut offset: usize) -> Vec<usize> {
        let Some(file) = self.program.file(path) else {
            return Vec::new();
        };
        for (edit, clause) in self.edits.get(&file.id).into_iter().flatten() {
            // Going through the edits in order takes `offset` back to the original, one at a time.
            if (edit.range.start..edit.range.start + edit.text.len()).contains(&offset) {
                return Vec::from_iter(*clause);
            }
            if offset > edit.range.start {
                offset = offset + edit.range.len() - edit.text.len();
            }
        }
        let nodes = || self.clauses.iter().map(|clause| clause.node);
        let on = |node: Node<'_>| nodes().positions(|id| id == node.id()).collect_vec();
        let around = file.covering(&(offset..offset)).ancestors();
        let around = around.filter(|it| it.kind() != Kind::File);
        around.map(on).find(|it| !it.is_empty()).unwrap_or_default()
    }
}

/// The alias avoids a clash with the `ensure!` of error-handling crates.
fn name(program: &Program, clause: &Clause) -> &'static str {
    let is_taken = || {
        let mut imports = program.imports().iter();
        program[clause.node.file].text.contains("ensure!")
            || imports
                .any(|it| it.name.as_deref() == Some("ensure") && it.path[0] != "contracts_runtime")
    };
    if clause.kind == Attribute::Postcondition && is_taken() {
        "ensures"
    } else {
        clause.name()
    }
}

fn extern_crate(root: Node<'_>) -> Option<Edit> {
    const LINE: &str = "extern crate contracts_runtime;";
    let first = root.child(0).filter(|_| !root.text().contains(LINE))?;
    let is_alike = root.text()[keyword(first)..].starts_with("extern crate");
    Some(imports::above(first, LINE, if is_alike { 1 } else { 2 }))
}
