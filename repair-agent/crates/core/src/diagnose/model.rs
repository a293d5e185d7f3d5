//! The behavioural model: which command takes an object from which abstract state to which.

use std::collections::{BTreeMap, BTreeSet};

use contracts_runtime::records::{Binding, Value};
use itertools::Itertools;
use repair_model::evidence::{Evidence, Sample, Term, terms};
use repair_syntax::logic::Formula;
use repair_syntax::source::{ClauseKind, Function, Program, SiteId, SiteKind};

use super::background::{self, Background};
use super::{all_passing, truths};

const LONGEST_SNIPPET: usize = 3;
const MOST_SNIPPETS: usize = 6;

/// The values of an object's boolean terms, by what follows the dot: `is_empty()`, `open`.
type AbstractState = BTreeMap<String, bool>;
type Transition = (AbstractState, AbstractState);

/// For each command, by title: the transitions that passing runs made with it, and how often.
#[derive(Debug, Default)]
pub struct Model(BTreeMap<String, BTreeMap<Transition, u64>>);

/// Calls that should take an object out of a failing state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallSequence {
    /// The commands' names, in order.
    pub calls: Vec<String>,
    /// Whether a postcondition promises it, and not only the runs.
    pub is_promised: bool,
}

impl Model {
    /// Learns from the contract trace, or where a command has none, from the probes at its two ends.
    pub fn new(program: &Program, evidence: &Evidence) -> Self {
        let mut model = Self::default();
        let calls = all_passing(evidence).flat_map(|run| &run.trace.calls);
        for call in calls.filter(|it| !it.panicked) {
            let after = call.exit.as_deref().map(answers).unwrap_or_default();
            model.add(&call.function, answers(&call.entry), after, call.count);
        }
        let traced: BTreeSet<_> = model.0.keys().cloned().collect();
        for (id, command) in program.functions().filter(|(_, it)| terms::is_command(it)) {
            let title = command.title();
            if traced.contains(&title) {
                continue;
            }
            let sites = || program.sites_of(id);
            let end = sites().find(|(_, it)| it.node == command.body && it.kind == SiteKind::End);
            let Some(((first, _), (last, _))) = sites().next().zip(end) else {
                continue;
            };
            let state = |site: SiteId, sample: &Sample| {
                state_of("self.", truths(evidence.probes.terms(site), sample))
            };
            for run in all_passing(evidence) {
                let (entries, exits) = (run.samples(first), run.samples(last));
                // After an early return, the samples of the two ends no longer pair up.
                if entries.len() == exits.len() {
                    for (before, after) in entries.iter().zip(exits) {
                        model.add(&title, state(first, before), state(last, after), 1);
                    }
                }
            }
        }
        model
    }

    /// Whether it has seen any command of the type called `name`.
    pub fn knows(&self, name: &str) -> bool {
        let prefix = format!("{name}::");
        self.0.keys().any(|title| title.starts_with(&prefix))
    }

    /// The sequences of up to three commands that take `object` from `state` to one in which `failing`
    /// is false, shortest first.
    pub fn snippets(
        &self,
        program: &Program,
        background: &Background,
        object: &Term,
        state: &[(String, bool)],
        failing: &Formula,
    ) -> Vec<CallSequence> {
        let methods = program.methods(&object.ty);
        let commands = methods.filter(|it| terms::is_command(it)).collect_vec();
        let (mut snippets, cured) = (Vec::new(), failing.clone().negated());
        for command in &commands {
            let promise = promise(program, background, command, object);
            if background.theory.implies(&promise, &cured) {
                snippets.push(CallSequence {
                    calls: vec![command.name.clone()],
                    is_promised: true,
                });
            }
        }

        let prefix = format!("{}.", object.code.text);
        let start = state_of(&prefix, state.iter().map(|(term, value)| (&**term, *value)));
        let mut frontier = vec![(Vec::new(), start.clone())];
        let mut seen = BTreeSet::from([start]);
        for _ in 0..LONGEST_SNIPPET {
            let reached = std::mem::take(&mut frontier).into_iter();
            for ((calls, state), command) in reached.cartesian_product(&commands) {
                let agrees = |(name, value)| state.get(name).is_none_or(|known| known == value);
                let transitions = self.transitions(&command.title()).map(|(ends, _)| ends);
                for (_, after) in transitions.filter(|(before, _)| before.iter().all(agrees)) {
                    let calls = [&calls[..], std::slice::from_ref(&command.name)].concat();
                    if is_false_in(failing, &prefix, after) == Some(true) {
                        snippets.push(CallSequence {
                            calls,
                            is_promised: false,
                        });
                    } else if seen.insert(after.clone()) {
                        frontier.push((calls, after.clone()));
                    }
                }
            }
        }
        let distinct = snippets.into_iter().unique_by(|it| it.calls.clone());
        distinct.take(MOST_SNIPPETS).collect()
    }

    /// Of the recorded calls of the command `title` on `object`: how many leave `failing` false, and all.
    pub fn record(&self, title: &str, object: &Term, failing: &Formula) -> (u64, u64) {
        let prefix = format!("{}.", object.code.text);
        let known = self.transitions(title).filter_map(|((_, after), &count)| {
            Some((is_false_in(failing, &prefix, after)?, count))
        });
        known.fold((0, 0), |(cured, all), (is_false, count)| {
            (cured + count * u64::from(is_false), all + count)
        })
    }

    fn transitions(&self, title: &str) -> impl Iterator<Item = (&Transition, &u64)> + use<'_> {
        self.0.get(title).into_iter().flatten()
    }

    fn add(&mut self, title: &str, before: AbstractState, after: AbstractState, count: u64) {
        if !after.is_empty() {
            let transitions = self.0.entry(title.to_owned()).or_default();
            *transitions.entry((before, after)).or_default() += count;
        }
    }
}

/// The state that the boolean ones of a traced call's `queries` show.
fn answers(queries: &[Binding]) -> AbstractState {
    let truth = |query: &Binding| match query.value {
        Value::Bool(value) => Some((format!("{}()", query.name), value)),
        _ => None,
    };
    queries.iter().filter_map(truth).collect()
}

/// The state of the object whose terms begin with `prefix`.
fn state_of<'a>(prefix: &str, truths: impl Iterator<Item = (&'a str, bool)>) -> AbstractState {
    let own = truths.filter_map(|(term, value)| Some((term.strip_prefix(prefix)?.into(), value)));
    own.collect()
}

fn is_false_in(formula: &Formula, prefix: &str, state: &AbstractState) -> Option<bool> {
    let holds = formula.evaluate(&|name| Some((*state.get(name.strip_prefix(prefix)?)?).into()))?;
    Some(!holds)
}

/// What the postconditions of `command` say of `object`. An `old(..)` is just another term in them.
fn promise(
    program: &Program,
    background: &Background,
    command: &Function,
    object: &Term,
) -> Formula {
    let clauses = program.clauses(command, ClauseKind::Ensure);
    let said = clauses.map(|clause| background::on(clause, &object.code));
    Formula::All(said.map(|code| background.read(&code.text)).collect())
}

#[cfg(test)]
mod tests {
    use repair_model::evidence::Types;

    use super::*;

    #[test]
    fn snippets_chain_recorded_transitions_and_trust_postconditions() {
        let program = Program::of(
            "struct Door { angle: u8 }
             impl Door {
                 fn is_shut(&self) -> bool { self.angle == 0 }
                 fn unlock(&mut self) {} fn push(&mut self) {} fn knock(&mut self) {}
                 #[ensure(self.angle == 90)] fn force(&mut self) {}
             }
             fn enter(door: &mut Door) { HERE; }",
        );
        let site = program.site_around(program.find("HERE")).unwrap();
        let terms = terms::at(&program, &Types::of_all(&program), site);
        let background = Background::new(&program, terms.iter());
        let state = |shut, locked| [("is_shut()".into(), shut), ("locked".into(), locked)].into();
        let mut model = Model::default();
        model.add("Door::unlock", state(true, true), state(true, false), 1);
        model.add("Door::push", state(true, false), state(false, false), 3);
        model.add("Door::knock", state(true, true), state(true, true), 1);
        let start = ["door.is_shut()", "door.locked"].map(|it| (it.to_owned(), true));
        let shut = background.read("door.is_shut()");
        let found = model.snippets(&program, &background, &terms[0], &start, &shut);
        let found = found.iter().map(|it| (it.calls.join(" "), it.is_promised));
        let expected = [("force".into(), true), ("unlock push".into(), false)];
        assert_eq!(found.collect_vec(), expected);
        assert_eq!(model.record("Door::push", &terms[0], &shut), (3, 3));
    }
}
