//! Postconditions: for the result and each query that a call may change, its simplest description.

use itertools::Itertools;
use repair_core::synthesis::Expression;
use repair_syntax::source::Program;

use super::calls::Values;
use super::exits::{Exit, LEAST_CALLS, Strength};
use super::knowledge::Knowledge;
use super::subjects::{self, Moment, Subject};
use super::{Attribute, Clause, distinct};

const MOST: usize = 3;

/// The strongest clauses that hold in all `rows`, which are the calls of `subject` that returned.
pub fn of(
    program: &Program,
    subject: &Subject,
    rows: &[&Values],
    mut known: Knowledge,
) -> Vec<Clause> {
    let function = &program[subject.function];
    let is_constant = function.receiver.is_none() && function.parameters.is_empty();
    // A query is what other clauses are written in.
    let is_query = subjects::is_query(program, function) && function.output.is_scalar();
    if rows.len() < if is_constant { 1 } else { LEAST_CALLS } || is_query {
        return Vec::new();
    }
    let exit = Exit { subject, rows };
    let targets = exit.variables().filter(|(_, it)| !it.is_at_entry());
    let targets = targets.sorted_by_key(|(_, target)| {
        let is_result = target.moment == Moment::Result;
        (is_result, target.is_bool(), target.path != ".len()")
    });
    let (mut found, mut settled) = (Vec::new(), Vec::new());
    for (target, _) in targets {
        if !exit.follows_from(target, &settled) {
            let described = exit.describe(target);
            if matches!(described[..], [(Strength::Exact | Strength::Unchanged, _)]) {
                settled.push(target);
            }
            found.extend(described);
        }
    }
    found.sort_by_key(|&(strength, _)| strength);
    // That something stays the same is worth a line only where there is nothing else to say.
    if found.iter().all(|(it, _)| *it == Strength::Unchanged) {
        found.truncate(1);
    } else {
        found.retain(|(it, _)| *it != Strength::Unchanged);
        for same in (0..subject.variables.len()).filter_map(|it| exit.unchanged(it)) {
            known.assume(&same.code.text.clone());
        }
    }
    let text = |(_, condition): &(_, Expression)| (condition.code.text.clone(), ());
    let clause = |(text, ()): (String, ())| {
        let evidence = format!("held in {}", distinct(rows.len(), "call"));
        Clause::on(function, Attribute::Postcondition, &text, evidence)
    };
    let strongest = known.strongest(found.iter().map(text).collect(), MOST);
    strongest.into_iter().map(clause).collect()
}
