//! The state machine of a type, as its boolean and enum queries show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use contracts_runtime::records::{Binding, Call, Value};
use itertools::Itertools;
use repair_model::evidence::Trace;
use repair_model::findings::{Arrow, Diagram};

const MOST_STATES: usize = 16;
const MOST_TRANSITIONS: usize = 48;

type Transitions = BTreeMap<(State, State), BTreeMap<String, u64>>;

/// The transitions that the outermost calls on one type made.
#[derive(Debug, Clone)]
pub struct StateMachine {
    /// The type's name.
    pub name: String,
    /// How often each method led from one state to another.
    pub transitions: Transitions,
    /// Those that a failing test made, if one is in question.
    failing: Transitions,
}

/// Where a call begins or ends.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    /// There is no object yet.
    Start,
    /// The answers of the queries, such as `!is_empty` and `level = High`.
    Queries(Vec<String>),
    /// The call consumed the object or lent it out.
    Unread,
    /// The call panicked.
    Panic,
}

impl StateMachine {
    /// Those of `trace`, by name.
    pub fn all(trace: &Trace) -> Vec<Self> {
        Self::by_type(trace.calls.iter())
    }

    /// Those of the types that the `failing` trace calls, as `all` traces show them, with its path marked.
    /// One on which a call panicked comes first.
    pub fn around<'a>(failing: &Trace, all: impl Iterator<Item = &'a Trace>) -> Vec<Self> {
        let paths = Self::all(failing);
        let path_of = |name: &str| paths.iter().find(|path| path.name == name);
        let calls = all.flat_map(|it| &it.calls);
        let mut machines =
            Self::by_type(calls.filter(|it| it.type_name.as_deref().and_then(path_of).is_some()));
        for machine in &mut machines {
            let path = path_of(&machine.name).into_iter();
            machine.failing = path.flat_map(|it| it.transitions.clone()).collect();
        }
        machines.sort_by_key(|machine| machine.failing.keys().all(|(_, to)| *to != State::Panic));
        machines
    }

    fn by_type<'a>(calls: impl Iterator<Item = &'a Call>) -> Vec<Self> {
        // A nested call sees the states in the middle of another, which no user of the type does.
        let outermost = calls.filter(|call| !call.nested);
        let typed = outermost.filter_map(|call| Some((call.type_name.as_deref()?, call)));
        typed
            .into_group_map()
            .into_iter()
            .sorted_by_key(|&(name, _)| name)
            .map(|(name, calls)| Self::of(name, &calls))
            .filter(|machine| !machine.transitions.is_empty())
            .collect()
    }

    /// All states, in order.
    pub fn states(&self) -> BTreeSet<&State> {
        let ends = self.transitions.keys();
        ends.flat_map(|(from, to)| [from, to]).collect()
    }

    /// As much as a reader can take in: the failing and the most frequent transitions, among a bounded number of states.
    pub fn abridged(&self) -> Self {
        let busiest_first = self.transitions.iter().sorted_by_key(|&(ends, methods)| {
            let calls = methods.values().copied().fold(0, u64::saturating_add);
            Reverse((self.failing.contains_key(ends), calls))
        });
        let mut states = BTreeSet::new();
        let fitting = busiest_first.filter(|((from, to), _)| {
            let grown = &states | &BTreeSet::from([from, to]);
            let fits = grown.len() <= MOST_STATES;
            if fits {
                states = grown;
            }
            fits
        });
        Self {
            name: self.name.clone(),
            transitions: fitting
                .take(MOST_TRANSITIONS)
                .map(|(ends, methods)| (ends.clone(), methods.clone()))
                .collect(),
            failing: self.failing.clone(),
        }
    }

    /// All of it, to be drawn.
    pub fn diagram(&self) -> Diagram {
        let states = self.states();
        let ids: BTreeMap<_, _> = states.iter().copied().zip(0..).collect();
        let arrows = self.transitions.iter().map(|(ends, methods)| {
            let failing = self.failing.get(ends);
            let calls = methods.iter().map(|(name, count)| {
                let is_failing = failing.is_some_and(|methods| methods.contains_key(name));
                (format!("{name} ×{count}"), is_failing)
            });
            Arrow {
                ends: (ids[&ends.0], ids[&ends.1]),
                calls: calls.collect(),
            }
        });
        let phrases = |state: &State| state.phrases().into_iter().map_into().collect();
        Diagram {
            name: self.name.clone(),
            states: states.into_iter().map(phrases).collect(),
            arrows: arrows.collect(),
            total: self.transitions.len(),
        }
    }

    /// Its abridged part, which is quick to lay out.
    pub fn small_diagram(&self) -> Diagram {
        Diagram {
            total: self.transitions.len(),
            ..self.abridged().diagram()
        }
    }

    fn of(name: &str, calls: &[&Call]) -> Self {
        let mut transitions = Transitions::new();
        for call in calls {
            let exit = call.exit.as_deref().and_then(State::of);
            let ends = match (State::of(&call.entry), exit) {
                (None, None) => continue,
                (Some(from), _) if call.panicked => (from, State::Panic),
                (from, to) => (from.unwrap_or(State::Start), to.unwrap_or(State::Unread)),
            };
            let method = call.function.rsplit("::").next().unwrap_or_default();
            let methods = transitions.entry(ends).or_default();
            let count = methods.entry(method.to_owned()).or_default();
            *count = count.saturating_add(call.count);
        }
        Self {
            name: name.to_owned(),
            transitions,
            failing: Transitions::new(),
        }
    }
}

impl State {
    /// What to call it, one phrase for each query.
    pub fn phrases(&self) -> Vec<&str> {
        match self {
            Self::Start => vec!["(start)"],
            Self::Queries(answers) => answers.iter().map(String::as_str).collect(),
            Self::Unread => vec!["(consumed or lent)"],
            Self::Panic => vec!["(panic)"],
        }
    }

    fn of(queries: &[Binding]) -> Option<Self> {
        let answer = |Binding { name, value }: &Binding| match value {
            Value::Bool(true) => name.clone(),
            Value::Bool(false) => format!("!{name}"),
            _ => format!("{name} = {value}"),
        };
        (!queries.is_empty()).then(|| Self::Queries(queries.iter().map(answer).collect()))
    }
}

/// For the tests of all crates.
impl StateMachine {
    /// A machine in which each of `states` leads to each, the later ones more often.
    pub fn complete(name: &str, states: impl Iterator<Item = String> + Clone) -> Self {
        let states = states.map(|it| State::Queries(vec![it]));
        let pairs = states.clone().cartesian_product(states).zip(1..);
        Self {
            name: name.to_owned(),
            transitions: pairs
                .map(|(ends, count)| (ends, [("go".to_owned(), count)].into()))
                .collect(),
            failing: Transitions::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_failing_tests_path_is_marked() {
        let all = crate::trace_summary::tank();
        let mut failing = all.clone();
        let test = Some("runs_dry");
        failing.calls.retain(|it| it.test.as_deref() == test);
        let diagram = StateMachine::around(&failing, [&all].into_iter())[0].diagram();
        let is_marked = |arrow: &&Arrow| arrow.calls.iter().any(|call| call.1);
        let marked = diagram.arrows.iter().filter(is_marked).count();
        assert_eq!(marked, StateMachine::all(&failing)[0].transitions.len());
        assert!(marked < diagram.arrows.len());
    }

    #[test]
    fn a_rare_failing_transition_survives_abridging() {
        let mut machine = StateMachine::complete("Big", (0..40).map(|it| it.to_string()));
        let rarest = machine.transitions.clone().pop_first();
        machine.failing.extend(rarest);
        assert!(machine.small_diagram().arrows[0].calls[0].1);
    }

    #[test]
    fn a_big_machine_keeps_its_busiest_part() {
        let part = StateMachine::complete("Big", (0..40).map(|it| it.to_string())).abridged();
        assert_eq!(part.states().len(), MOST_STATES);
        assert_eq!(part.transitions.len(), MOST_TRANSITIONS);
        assert!(part.transitions.values().any(|it| it["go"] == 40 * 40));
    }
}
