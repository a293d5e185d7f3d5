//! The behavioural model: which command takes an object from which abstract state to which.

use std::collections::{BTreeMap, BTreeSet};

use contracts_runtime::records::{Binding, Value};
use itertools::Itertools;
use repair_model::evidence::{Evidence, Sample, Term, terms};
use repair_syntax::logic::Formula;
use repair_syntax::source::{ClauseKind, Function, Program, SiteId, SiteKind};

use super::background::{self, Background};

const LONGEST_SNIPPET: usize = 3;
const MOST_SNIPPETS: usize = 6;

/// The values of an object's boolean terms, by what follows the dot: `is_empty()`, `open`.
type State = BTreeMap<String, bool>;

/// For each command, by title: the transitions that passing runs made with it, and how often.
#[derive(Debug, Default)]
pub struct Model(BTreeMap<String, BTreeMap<(State, State), u64>>);

/// Calls that should take an object out of a failing state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snippet {
    /// The commands' names, in order.
    pub calls: Vec<String>,
    /// Whether a postcondition promises it, and not only the runs.
    pub is_promised: bool,
}

impl Model {
    /// Learns from the contract trace, or where a command has none, from the probes at its two ends.
    pub fn new(program: &Program, evidence: &Evidence) -> Self {
        let mut model = Self::default();
        let runs = || {
            evidence
                .runs
                .iter()
                .chain(&evidence.generated)
                .filter(|run| !run.failed())
        };
        let queries = |bindings: &[Binding]| {
            let truth = |it: &Binding| {
                if let Value::Bool(value) = it.value {
                    Some((format!("{}()", it.name), value))
                } else {
                    None
                }
            };
            bindings.iter().filter_map(truth).collect::<State>()
        };
        for call in runs()
            .flat_map(|run| &run.trace.calls)
            .filter(|it| !it.panicked)
        {
            model.add(
                &call.function,
                queries(&call.entry),
                call.exit.as_deref().map(queries).unwrap_or_default(),
                call.count,
            );
        }
        let traced: BTreeSet<_> = model.0.keys().cloned().collect();
        for (id, command) in program
            .functions()
            .filter(|(_, it)| terms::is_command(it) && !traced.contains(&it.title()))
        {
            let ends = program.sites_of(id).next().zip(
                program
                    .sites_of(id)
                    .find(|(_, it)| it.node == command.body && it.kind == SiteKind::End),
            );
            let Some(((first, _), (last, _))) = ends else {
                continue;
            };
            let state = |site: SiteId, sample: &Sample| {
                let truths = sample
                    .values
                    .iter()
                    .map(|(&at, &value)| (&evidence.probes.terms(site)[at].0, value != 0));
                let own = truths.filter(|(term, _)| term.ty.is("bool"));
                own.filter_map(|(term, value)| {
                    Some((term.code.text.strip_prefix("self.")?.to_owned(), value))
                })
                .collect()
            };
            // After an early return, the samples of the two ends no longer pair up.
            for run in runs().filter(|run| run.samples(first).len() == run.samples(last).len()) {
                for (before, after) in run.samples(first).iter().zip(run.samples(last)) {
                    model.add(
                        &command.title(),
                        state(first, before),
                        state(last, after),
                        1,
                    );
                }
            }
        }
        model
    }

    /// Whether it has seen any command of the type called `name`.
    pub fn knows(&self, name: &str) -> bool {
        self.0.keys().any(|title| {
            title
                .strip_prefix(name)
                .is_some_and(|rest| rest.starts_with("::"))
        })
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
    ) -> Vec<Snippet> {
        let commands = program
            .methods(&object.ty)
            .filter(|it| terms::is_command(it))
            .collect_vec();
        let promised = commands.iter().filter(|it| {
            background.theory.implies(
                &promise(program, background, it, object),
                &failing.clone().negated(),
            )
        });
        let mut snippets = promised
            .map(|it| Snippet {
                calls: vec![it.name.clone()],
                is_promised: true,
            })
            .collect_vec();

        let prefix = format!("{}.", object.code.text);
        let start: State = state
            .iter()
            .filter_map(|(term, value)| Some((term.strip_prefix(&prefix)?.to_owned(), *value)))
            .collect();
        let mut frontier = vec![(Vec::new(), start.clone())];
        let mut seen = BTreeSet::from([start]);
        for _ in 0..LONGEST_SNIPPET {
            for ((calls, state), command) in std::mem::take(&mut frontier)
                .into_iter()
                .cartesian_product(&commands)
            {
                let transitions = self
                    .0
                    .get(&command.title())
                    .into_iter()
                    .flat_map(BTreeMap::keys);
                let fitting = transitions.filter(|(before, _)| {
                    before
                        .iter()
                        .all(|(name, value)| state.get(name).is_none_or(|it| it == value))
                });
                for (_, after) in fitting {
                    let calls = [&calls[..], std::slice::from_ref(&command.name)].concat();
                    if is_false_in(failing, &prefix, after) == Some(true) {
                        snippets.push(Snippet {
                            calls,
                            is_promised: false,
                        });
                    } else if seen.insert(after.clone()) {
                        frontier.push((calls, after.clone()));
                    }
                }
            }
        }
        snippets
            .into_iter()
            .unique_by(|it| it.calls.clone())
            .take(MOST_SNIPPETS)
            .collect()
    }

    /// Of the recorded calls of the command `title` on `object`: how many leave `failing` false, and all.
    pub fn record(&self, title: &str, object: &Term, failing: &Formula) -> (u64, u64) {
        let (prefix, transitions) = (
            format!("{}.", object.code.text),
            self.0.get(title).into_iter().flatten(),
        );
        let known = transitions.filter_map(|((_, after), &count)| {
            Some((is_false_in(failing, &prefix, after)?, count))
        });
        known.fold((0, 0), |(cured, all), (is_false, count)| {
            (cured + count * u64::from(is_false), all + count)
        })
    }

    fn add(&mut self, title: &str, before: State, after: State, count: u64) {
        if !after.is_empty() {
            *self
                .0
                .entry(title.to_owned())
                .or_default()
                .entry((before, after))
                .or_default() += count;
        }
    }
}

fn is_false_in(formula: &Formula, prefix: &str, state: &State) -> Option<bool> {
    formula
        .evaluate(&|name| state.get(name.strip_prefix(prefix)?).map(|&it| it.into()))
        .map(|holds| !holds)
}

/// What the postconditions of `command` say of `object`. An `old(..)` is just another term in them.
fn promise(
    program: &Program,
    background: &Background,
    command: &Function,
    object: &Term,
) -> Formula {
    let clauses = program.clauses(command, ClauseKind::Ensure);
    Formula::All(
        clauses
            .map(|clause| background.read(&background::on(clause, &object.code).text))
            .collect(),
    )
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
        let terms = terms::at(
            &program,
            &Types::of_all(&program),
            program.site_around(program.find("HERE")).unwrap(),
        );
        let background = Background::new(&program, terms.iter());
        let state = |shut, locked| {
            State::from([
                ("is_shut()".to_owned(), shut),
                ("locked".to_owned(), locked),
            ])
        };
        let mut model = Model::default();
        model.add("Door::unlock", state(true, true), state(true, false), 1);
        model.add("Door::push", state(true, false), state(false, false), 3);
        model.add("Door::knock", state(true, true), state(true, true), 1);
        let (start, shut) = (
            [
                ("door.is_shut()".to_owned(), true),
                ("door.locked".to_owned(), true),
            ],
            background.read("door.is_shut()"),
        );
        let found = model.snippets(&program, &background, &terms[0], &start, &shut);
        assert_eq!(
            found
                .iter()
                .map(|it| (it.calls.join(" "), it.is_promised))
                .collect_vec(),
            [("force".into(), true), ("unlock push".into(), false)]
        );
        assert_eq!(model.record("Door::push", &terms[0], &shut), (3, 3));
    }
}
