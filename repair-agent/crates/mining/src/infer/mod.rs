//! Infers contracts from recorded calls: tries templates, and keeps what no call refutes.
//!
//! It does no I/O, and knows neither how the calls were made nor whether a clause compiles.

mod calls;
mod evidence;
mod exits;
mod invariants;
mod knowledge;
pub mod manifest;
mod marks;
mod patch;
mod postconditions;
mod preconditions;
mod probes;
mod sifting;
mod subjects;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use calls::{CallOrigin, Calls};
pub use marks::settle;
pub use patch::ContractPatch;
pub use subjects::Subjects;

use repair_model::findings::{Change, count};
use repair_syntax::source::{Function, NodeId, Program, Reach};

/// The attributes that are proposed, in the order in which they stand on an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Attribute {
    /// `#[invariant]` on an impl.
    Invariant,
    /// `#[query]`.
    Query,
    /// `#[require]`.
    Precondition,
    /// `#[ensure]`.
    Postcondition,
    /// A function with `#[law]`.
    Law,
}

/// One proposed attribute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clause {
    /// Which attribute.
    pub kind: Attribute,
    /// The function or impl that it goes on. For a law, the file that it is added to.
    pub node: NodeId,
    /// The name of that function or type.
    pub item: String,
    /// Empty for a query, and for the bare `#[invariant]` of a further impl. For a law, its function.
    pub condition: String,
    /// What speaks for it, as a phrase.
    pub evidence: String,
    /// For a precondition that is there only to keep an invariant: that invariant.
    keeps: Option<String>,
}

/// What `cargo repair infer` came to.
#[derive(Debug, Default)]
pub struct Inference {
    /// The clauses and marks, in the order of the source.
    pub proposals: Vec<ProposedClause>,
    /// The patch that adds them.
    pub changes: Vec<Change>,
    /// Remarks on the run.
    pub notes: Vec<String>,
    /// How many tests pass with the patch, doc tests included.
    pub tests: usize,
    /// How many calls were generated.
    pub calls: u64,
    /// How long the run took.
    pub seconds: f64,
}

/// A confirmed clause, at the place of its item in the user's source.
#[derive(Debug)]
pub struct ProposedClause {
    /// The clause.
    pub clause: Clause,
    /// The item's file.
    pub path: String,
    /// The line on which the item begins, below its attributes.
    pub line: usize,
}

/// The clauses that `calls` support and that `program` does not state yet.
pub fn infer(program: &Program, subjects: &Subjects, calls: &Calls) -> Vec<Clause> {
    let mut guarded = invariants::guarded(program, subjects, calls);
    let sifted = sifting::sift(subjects, calls, &guarded.invariants);
    let mut clauses = Vec::new();
    let mut stated = Vec::new();
    for class in 0..subjects.classes.len() {
        let found = invariants::of(program, subjects, class, &sifted, &mut guarded);
        stated.push(found.iter().map(|it| it.condition.clone()).collect());
        clauses.extend(marks::around(program, subjects, class, &sifted, found));
    }
    for (index, subject) in subjects.functions.iter().enumerate() {
        if program[subject.function].reach == Reach::World {
            let known = knowledge::Knowledge::of_function(program, subjects, subject, &stated);
            let (guards, calls) = (guarded.guards_of(index), &sifted.functions[index]);
            clauses.extend(preconditions::of(program, subject, calls, guards));
            clauses.extend(postconditions::of(program, subject, &calls.returned, known));
        }
    }
    settle(program, clauses)
}

impl Clause {
    /// The law `name`, which `function` states, for the end of the crate's `root`.
    pub fn law(root: NodeId, name: &str, function: &str) -> Self {
        let evidence = "held in every generated call".to_owned();
        Self::new(Attribute::Law, root, name, function, evidence)
    }

    /// The name of its attribute.
    pub fn name(&self) -> &'static str {
        match self.kind {
            Attribute::Invariant => "invariant",
            Attribute::Query => "query",
            Attribute::Precondition => "require",
            Attribute::Postcondition => "ensure",
            Attribute::Law => "law",
        }
    }

    /// Its whole attribute, under `name`.
    pub fn attribute(&self, name: &str) -> String {
        match self.condition.as_str() {
            function if self.kind == Attribute::Law => format!("#[{name}]\n{function}"),
            "" => format!("#[{name}]"),
            condition => format!("#[{name}({condition})]"),
        }
    }

    /// Whether it says something, and is not only there to make other attributes work.
    pub fn is_informative(&self) -> bool {
        self.kind != Attribute::Invariant || !["", "true"].contains(&self.condition.as_str())
    }

    fn on(function: &Function, kind: Attribute, condition: &str, evidence: String) -> Self {
        Self::new(kind, function.node, &function.title(), condition, evidence)
    }

    fn new(kind: Attribute, node: NodeId, item: &str, condition: &str, evidence: String) -> Self {
        Self {
            kind,
            node,
            item: item.to_owned(),
            condition: condition.to_owned(),
            evidence,
            keeps: None,
        }
    }
}

/// "1 distinct call" or "2 distinct calls".
fn distinct(number: usize, noun: &str) -> String {
    count(number, &format!("distinct {noun}"))
}
