//! A missing precondition: the simplest condition that tells failing calls from passing ones at entry.

mod entries;

pub(super) use entries::{refusing, run, stack};

use itertools::{Itertools, chain};
use repair_model::candidate::{Candidate, Effect, Part};
use repair_model::evidence::{Probes, Sample, Term};
use repair_model::fault::Symptom;
use repair_syntax::source::{
    ClauseKind, Edit, Function, FunctionId, Kind, Node, Program, Reach, expr, imports, layout,
};

use crate::propose::nodes;
use crate::propose::writing::quoted;
use crate::synthesis::{self, Expression, Synthesiser};

/// One failing state can be told apart by chance in many ways, so it supports only what costs this.
const COST_ON_ONE_STATE: f64 = 2.2;

/// The states in which one function was entered.
#[derive(Debug)]
pub struct EntryStates {
    /// The function.
    pub function: FunctionId,
    /// Whether a failing test called it. The others lie further down the stack.
    pub is_outermost: bool,
    /// Those of the calls that returned.
    pub passing: Vec<Sample>,
    /// Those of the calls that ended in the fault.
    pub failing: Vec<Sample>,
}

/// Preconditions for the functions that the tests called, and for the public ones below them that have one.
pub fn propose(
    program: &Program,
    probes: &Probes,
    symptom: &Symptom,
    stack: &[EntryStates],
) -> Option<Candidate> {
    let mut found = Vec::new();
    for entries in stack.iter().sorted_by_key(|it| !it.is_outermost) {
        let is_due = entries.is_outermost || program[entries.function].reach == Reach::World;
        if !is_due {
            continue;
        }
        match precondition(program, probes, symptom, entries) {
            Some(condition) => found.push((&program[entries.function], condition, entries)),
            None if entries.is_outermost => return None,
            None => {}
        }
    }
    let (_, condition, first) = found.first()?;
    let (mut imports, mut clauses) = (Vec::new(), Vec::new());
    for (function, condition, _) in &found {
        let node = program.node(function.node);
        let import = imports::import_edit(node, &[attribute(node)]);
        imports.extend(import.map(|edit| (node.file.id, edit)));
        clauses.push((node.file.id, clause(node, condition)));
    }
    let edits = imports.into_iter().unique().chain(clauses);
    let parts = edits.map(|(file, edit)| Part {
        file,
        edits: vec![edit],
    });
    let said = found
        .iter()
        .map(|(it, condition, _)| format!("{} in `{}`", quoted(&condition.code.text), it.title()));
    let support = first.passing.len() as f64 / (first.passing.len() as f64 + 20.0);
    Some(Candidate {
        parts: parts.collect(),
        site: program.entry(first.function)?,
        effect: Effect::Refuses {
            functions: found.iter().map(|(it, ..)| it.title()).collect(),
            passing: found.iter().map(|(.., it)| it.passing.len()).sum(),
            failing: found.iter().map(|(.., it)| it.failing.len()).sum(),
        },
        strategy: "strengthen",
        prior: 0.3 * support * support / condition.cost,
        summary: format!("require {}", said.format(" and ")),
    })
}

fn precondition(
    program: &Program,
    probes: &Probes,
    symptom: &Symptom,
    entries: &EntryStates,
) -> Option<Expression> {
    let function = &program[entries.function];
    let terms = probes.terms(program.entry(entries.function)?);
    let (passing, failing) = (distinct(&entries.passing), distinct(&entries.failing));
    if passing.is_empty() || failing.is_empty() {
        return None;
    }
    let place = symptom.place.as_ref();
    let culprit = place.map_or("", |(file, range)| &program[*file].text[range.clone()]);
    let cost = |term: &Term| {
        let is_named =
            expr::words(&term.code.text).all(|word| expr::words(culprit).contains(&word));
        let cost = if term.depth == 0 { 0.9 } else { 1.0 };
        let cost = if is_named { cost - 0.1 } else { cost };
        is_checkable(program, function, terms, term).then_some(cost)
    };
    let constants = program
        .constants(function.node.file)
        .filter(|it| it.reach == Reach::World && it.value.is_some());
    let leaves = synthesis::leaves(terms.iter().map(|it| &it.0), cost);
    let synthesiser = Synthesiser::new(chain(
        leaves,
        constants.map(|it| synthesis::constant(it, 1.1)),
    ));
    let [passing, failing] =
        [&passing, &failing].map(|rows| rows.iter().map(Vec::as_slice).collect_vec());
    let simplest = synthesiser
        .separators(&passing, &failing)
        .into_iter()
        .next();
    simplest.filter(|it| it.cost <= COST_ON_ONE_STATE + (failing.len() - 1) as f64)
}

fn distinct(states: &[Sample]) -> Vec<Vec<Option<i128>>> {
    states.iter().map(synthesis::row).unique().collect()
}

/// Whether a caller of `function` can evaluate `term`: an argument, or what one shows in public.
fn is_checkable(
    program: &Program,
    function: &Function,
    terms: &[(Term, bool)],
    term: &Term,
) -> bool {
    let Some((base, last)) = term.code.text.rsplit_once('.') else {
        return true;
    };
    let base = base.trim_start_matches("matches!(").trim_start_matches('*');
    let Some((base, _)) = terms.iter().find(|(it, _)| it.code.text == base) else {
        return false;
    };
    let name = expr::words(last).next().unwrap_or_default();
    let is_open =
        |reach| reach == Reach::World || reach == function.reach || function.reach == Reach::Module;
    let reach = if last.contains('(') {
        let method = program.methods(&base.ty).find(|it| it.name == name);
        method.map(|it| it.reach)
    } else {
        program.reach_of_field(&base.ty, name)
    };
    reach.is_none_or(is_open) && is_checkable(program, function, terms, base)
}

/// The file's own spelling of the attribute.
fn attribute(function: Node<'_>) -> &'static str {
    let mut clauses = nodes::of_kind(function.file.root(), Kind::Clause);
    if clauses.any(|it| it.label() == "requires") {
        "requires"
    } else {
        "require"
    }
}

/// Behind the other preconditions, which it may rely on, and in front of the postconditions.
fn clause(function: Node<'_>, condition: &Expression) -> Edit {
    let clauses = function.children().filter(|it| it.kind() == Kind::Clause);
    let clauses = clauses.collect_vec();
    let is_require = |it: &Node<'_>| ClauseKind::named(it.label()) == Some(ClauseKind::Require);
    let last = clauses.iter().rposition(is_require);
    let next = clauses.get(last.map_or(0, |it| it + 1));
    let at = next.map_or_else(|| layout::keyword(function), |it| it.range().start);
    let line = format!("#[{}({})]", attribute(function), condition.code.text);
    layout::insert_line(function.file, at, &line)
}

#[cfg(test)]
mod tests {
    use repair_model::fault::Fault;
    use repair_syntax::source::SiteId;

    use super::*;
    use crate::propose::testing::{entry_probes, function_named, patched, state};

    const TAPE: &str = "use contracts_runtime::ensure;

pub struct Tape { at: usize, hidden: usize }

impl Tape {
    pub fn at(&self) -> usize { self.at }
    fn secret(&self) -> usize { self.hidden }

    /// Goes back.
    #[ensure(self.at() <= old(self.at()))]
    pub fn back(&mut self, steps: usize) { self.at -= steps; }

    #[inline]
    pub fn undo(&mut self, edits: usize) { self.back(edits); }
}
";

    /// The patched source, where the calls of `names`, innermost first, fail as `fails` says.
    fn strengthened(names: &[(&str, &str)], fails: fn(i128, i128, i128) -> bool) -> Option<String> {
        let program = Program::of(TAPE);
        let probes = entry_probes(&program);
        let entries = |&(name, argument): &(&str, &str)| {
            let function = function_named(&program, name);
            let terms = probes.terms(program.entry(function).unwrap());
            let side = |failing| {
                let triples = itertools::iproduct!(0..4, 0..4, 0..4)
                    .filter(|&(a, b, c)| fails(a, b, c) == failing);
                let states = triples.map(|(n, at, hidden)| {
                    let row = [
                        (argument, n),
                        ("self.at", at),
                        ("self.at()", at),
                        ("self.hidden", hidden),
                        ("self.secret()", hidden),
                    ];
                    state(terms, &row)
                });
                states.collect()
            };
            EntryStates {
                function,
                is_outermost: name == names[names.len() - 1].0,
                passing: side(false),
                failing: side(true),
            }
        };
        let symptom = Fault::at(SiteId(0)).symptom;
        let stack = names.iter().map(entries).collect_vec();
        let candidate = propose(&program, &probes, &symptom, &stack)?;
        Some(patched(&program, &candidate))
    }

    #[test]
    fn the_precondition_is_carried_up_the_stack_with_its_import() {
        let requiring = |name, line| format!("    #[require({name} <= self.at())]\n{line}");
        let (back, undo) = ("    #[ensure", "    pub fn undo");
        let expected = TAPE
            .replace("::ensure;", "::{ensure, require};")
            .replace(back, &requiring("steps", back))
            .replace(undo, &requiring("edits", undo));
        let found = strengthened(&[("back", "steps"), ("undo", "edits")], |n, at, _| n > at);
        assert_eq!(found.unwrap(), expected);
    }

    #[test]
    fn what_a_caller_cannot_check_is_not_required() {
        let found = strengthened(&[("back", "steps")], |n, _, hidden| n > hidden);
        assert_eq!(found, None);
    }
}
