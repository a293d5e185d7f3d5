//! `#[query]` marks, and the attributes on impls that they and the invariants need.

use itertools::Itertools;
use repair_syntax::source::{Function, FunctionId, Node, NodeId, Program, Receiver, Ty, layout};

use super::sifting::Sifted;
use super::subjects::{self, Subjects};
use super::{Attribute, Clause};

/// A snapshot is taken at each traced call, so it should stay small.
const MOST_QUERIES: usize = 8;

/// `invariants`, with the queries of the class at `index` and every mark that they may need.
pub fn around(
    program: &Program,
    subjects: &Subjects,
    index: usize,
    sifted: &Sifted<'_>,
    mut invariants: Vec<Clause>,
) -> Vec<Clause> {
    let class = &subjects.classes[index];
    let is_own = |method: &Function| {
        program
            .holder(method)
            .is_some_and(|block| class.impls.contains(&block))
    };
    let methods = Vec::from_iter(program.functions().filter(|(_, it)| is_own(it)));
    let mut receivers = methods.iter().map(|(_, it)| it.receiver);
    let has_state = receivers.contains(&Some(Receiver::Mutable));
    let Some(home) = class.home.filter(|_| has_state || !invariants.is_empty()) else {
        return invariants;
    };
    let queries = methods.iter().filter(|&&(id, method)| {
        subjects::is_query(program, method)
            && is_small(program, &class.library, &method.output)
            && is_total(subjects, index, sifted, id)
    });
    for (_, method) in queries.take(MOST_QUERIES).filter(|(_, it)| !it.is_query) {
        let evidence = "never panicked".to_owned();
        invariants.push(Clause::on(method, Attribute::Query, "", evidence));
    }
    for &block in class.impls.iter().filter(|&&it| !is_marked(program, it)) {
        let condition = if block == home { "true" } else { "" };
        let mark = Clause::new(
            Attribute::Invariant,
            block,
            &class.name,
            condition,
            "".into(),
        );
        invariants.push(mark);
    }
    invariants
}

/// Whether the method `id` of the class at `index` was seen to return, and never to panic.
fn is_total(subjects: &Subjects, index: usize, sifted: &Sifted<'_>, id: FunctionId) -> bool {
    if let Some(subject) = subjects.functions.iter().position(|it| it.function == id) {
        let calls = &sifted.functions[subject];
        return !calls.returned.is_empty()
            && calls.panicked.is_empty()
            && calls.expected.is_empty();
    }
    // A `const fn` is not watched, but it is read as part of the state.
    let mut variables = subjects.classes[index].state.iter();
    let Some(at) = variables.position(|it| it.query == Some(id)) else {
        return false;
    };
    let states = sifted.states[index].iter();
    let shown = states.filter(|it| it.shows(subjects, &[at]));
    shown.map(|it| it.values[at].is_some()).all_equal_value() == Ok(true)
}

/// Whether `output` is an integer, a boolean, or an enum of `library` that has `Debug` and no fields.
fn is_small(program: &Program, library: &str, output: &Ty) -> bool {
    let (ty, variants) = (program.unaliased(output), program.variants(output));
    let declared = program.types_of(library).filter(|it| it.ty == ty);
    let is_shown = declared.flat_map(|it| &it.derives).any(|it| it == "Debug");
    let is_bare = !variants.is_empty() && variants.iter().all(|it| it.fields.is_empty());
    ty.is_integer() || ty.is("bool") || (is_shown && is_bare)
}

/// `clauses` in the order of the source, without those that have lost their purpose or their support.
pub fn settle(program: &Program, mut clauses: Vec<Clause>) -> Vec<Clause> {
    loop {
        let all = clauses.clone();
        clauses.retain(|clause| is_wanted(program, clause, &all));
        if clauses.len() == all.len() {
            clauses.sort_by_key(|it| (it.node, it.kind));
            return clauses;
        }
    }
}

/// Whether `clause` has its purpose and its support among `all`.
fn is_wanted(program: &Program, clause: &Clause, all: &[Clause]) -> bool {
    let block = |clause: &Clause| program.node(clause.node).parent().map(Node::id);
    let owner = clause.item.split("::").next();
    let of_kind = |kind| all.iter().filter(move |other| other.kind == kind);
    let stated = || of_kind(Attribute::Invariant).filter(|it| Some(&*it.item) == owner);
    let has_real = stated().any(Clause::is_informative);
    let has_home = stated().any(|it| !it.condition.is_empty())
        || program.invariants(&clause.item).next().is_some();
    let mut queries = of_kind(Attribute::Query).filter(|it| it.item.split("::").next() == owner);
    match (clause.kind, clause.condition.as_str(), &clause.keeps) {
        (Attribute::Invariant, "true", _) => has_real || queries.next().is_some(),
        (Attribute::Invariant, "", _) => {
            has_home && (has_real || queries.any(|it| block(it) == Some(clause.node)))
        }
        (Attribute::Query, ..) => block(clause).is_some_and(|block| {
            is_marked(program, block)
                || of_kind(Attribute::Invariant).any(|mark| mark.node == block)
        }),
        (.., Some(kept)) => stated().any(|it| it.condition == *kept),
        (.., None) => true,
    }
}

/// Whether the impl has an `#[invariant]` already.
fn is_marked(program: &Program, block: NodeId) -> bool {
    let block = program.node(block);
    let attributes = block.file.text[block.range().start..layout::keyword(block)].lines();
    attributes
        .map(str::trim)
        .any(|it| it.starts_with("#[") && it.contains("invariant"))
}
