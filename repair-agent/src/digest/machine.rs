//! The state machine of a type, as its boolean and enum queries show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use contracts_runtime::records::{Binding, Call, Value};
use itertools::Itertools;

use crate::observe::Trace;

const MOST_STATES: usize = 16;
const MOST_TRANSITIONS: usize = 48;

/// The transitions that the outermost calls on one type made.
#[derive(Debug, Clone)]
pub struct Machine {
    /// The type's name.
    pub name: String,
    /// How often each method led from one state to another.
    pub transitions: BTreeMap<(State, State), BTreeMap<String, u64>>,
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

impl Machine {
    /// Those of `trace`, by name.
    pub fn all(trace: &Trace) -> Vec<Self> {
        // A nested call sees the states in the middle of another, which no user of the type does.
        let outermost = trace.calls.iter().filter(|call| !call.nested);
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
        self.transitions
            .keys()
            .flat_map(|(from, to)| [from, to])
            .collect()
    }

    /// As much as a reader can take in: the most frequent transitions, among a bounded number of states.
    pub fn abridged(&self) -> Self {
        let busiest_first = self.transitions.iter().sorted_by_key(|(_, methods)| {
            Reverse(methods.values().copied().fold(0, u64::saturating_add))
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
        }
    }

    fn of(name: &str, calls: &[&Call]) -> Self {
        let mut transitions = BTreeMap::<_, BTreeMap<_, u64>>::new();
        for call in calls {
            let ends = match (
                State::of(&call.entry),
                call.exit.as_deref().and_then(State::of),
            ) {
                (None, None) => continue,
                (Some(from), _) if call.panicked => (from, State::Panic),
                (from, to) => (from.unwrap_or(State::Start), to.unwrap_or(State::Unread)),
            };
            let method = call.function.rsplit("::").next().unwrap_or_default();
            let count = transitions
                .entry(ends)
                .or_default()
                .entry(method.to_owned())
                .or_default();
            *count = count.saturating_add(call.count);
        }
        Self {
            name: name.to_owned(),
            transitions,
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

#[cfg(test)]
impl Machine {
    /// A machine in which each of `states` leads to each, the later ones more often.
    pub fn complete(name: &str, states: impl Iterator<Item = String> + Clone) -> Self {
        let states = states.map(|it| State::Queries(vec![it]));
        let pairs = states.clone().cartesian_product(states).zip(1..);
        Self {
            name: name.to_owned(),
            transitions: pairs
                .map(|(ends, count)| (ends, [("go".to_owned(), count)].into()))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_big_machine_keeps_its_busiest_part() {
        let part = Machine::complete("Big", (0..40).map(|it| it.to_string())).abridged();
        assert_eq!(
            (part.states().len(), part.transitions.len()),
            (MOST_STATES, MOST_TRANSITIONS)
        );
        assert!(part.transitions.values().any(|it| it["go"] == 40 * 40));
    }
}
