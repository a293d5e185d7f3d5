//! `#[query]` marks, and the attributes on impls that they and the invariants need.

use itertools::Itertools;
use repair_syntax::source::{Function, FunctionId, Node, NodeId, Program, Receiver, layout};

use super::sifting::Sifted;
use super::subjects::{self, Subjects};
use super::{Clause, Kind};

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
    let methods = program.functions().filter(|(_, it)| {
        program
            .holder(it)
            .is_some_and(|it| class.impls.contains(&it))
    });
    let methods = methods.collect_vec();
    let has_state = methods
        .iter()
        .any(|(_, it)| it.receiver == Some(Receiver::Mutable));
    let Some(home) = class.home.filter(|_| has_state || !invariants.is_empty()) else {
        return invariants;
    };
    let is_total = |id: FunctionId| match subjects.functions.iter().position(|it| it.function == id)
    {
        Some(subject) => {
            let calls = &sifted.functions[subject];
            !calls.returned.is_empty() && calls.panicked.is_empty() && calls.expected.is_empty()
        }
        // A `const fn` is not watched, but it is read as part of the state.
        None => class
            .state
            .iter()
            .position(|it| it.query == Some(id))
            .is_some_and(|at| {
                let shown = sifted.states[index]
                    .iter()
                    .filter(|it| it.shows(subjects, &[at]));
                shown.map(|it| it.values[at].is_some()).all_equal_value() == Ok(true)
            }),
    };
    let is_small = |method: &Function| {
        let (ty, variants) = (
            program.unaliased(&method.output),
            program.variants(&method.output),
        );
        let is_shown = program
            .types_of(&class.library)
            .any(|it| it.ty == ty && it.derives.iter().any(|it| it == "Debug"));
        ty.is_integer()
            || ty.is("bool")
            || (is_shown && !variants.is_empty() && variants.iter().all(|it| it.fields.is_empty()))
    };
    let queries = methods
        .iter()
        .filter(|&&(id, it)| subjects::is_query(program, it) && is_small(it) && is_total(id));
    let queries = queries
        .take(MOST_QUERIES)
        .filter(|(_, it)| !it.is_query)
        .map(|(_, it)| {
            Clause::new(
                Kind::Query,
                it.node,
                &it.title(),
                "",
                "never panicked".to_owned(),
            )
        });
    let unmarked = class
        .impls
        .iter()
        .filter(|&&it| !is_marked(program, it))
        .map(|&it| {
            let condition = if it == home { "true" } else { "" };
            Clause::new(Kind::Invariant, it, &class.name, condition, String::new())
        });
    invariants.extend(queries.chain(unmarked));
    invariants
}

/// `clauses` in the order of the source, without those that have lost their purpose or their support.
pub fn settle(program: &Program, mut clauses: Vec<Clause>) -> Vec<Clause> {
    let block = |clause: &Clause| program.node(clause.node).parent().map(Node::id);
    let owner = |clause: &Clause| clause.item.split("::").next().map(str::to_owned);
    loop {
        let all = clauses.clone();
        let invariants = || all.iter().filter(|it| it.kind == Kind::Invariant);
        clauses.retain(|clause| {
            let stated = invariants().filter(|it| Some(&it.item) == owner(clause).as_ref());
            let has_real = stated.clone().any(Clause::is_informative);
            let has_home = stated.clone().any(|it| !it.condition.is_empty())
                || program.invariants(&clause.item).next().is_some();
            let mut queries = all
                .iter()
                .filter(|it| it.kind == Kind::Query && owner(it) == owner(clause));
            match (clause.kind, clause.condition.as_str()) {
                (Kind::Invariant, "true") => has_real || queries.next().is_some(),
                (Kind::Invariant, "") => {
                    has_home && (has_real || queries.any(|it| block(it) == Some(clause.node)))
                }
                (Kind::Query, _) => block(clause).is_some_and(|block| {
                    is_marked(program, block) || invariants().any(|it| it.node == block)
                }),
                _ => clause
                    .keeps
                    .iter()
                    .all(|kept| stated.clone().any(|it| it.condition == *kept)),
            }
        });
        if clauses.len() == all.len() {
            clauses.sort_by_key(|it| (it.node, it.kind));
            return clauses;
        }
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
