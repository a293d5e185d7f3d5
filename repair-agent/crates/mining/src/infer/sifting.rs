//! Sorts the calls by how they ended, leaving out all that follow a broken invariant.

use itertools::Itertools;
use repair_core::synthesis::Expression;

use super::calls::{CallEnding, CallOrigin, Calls, RecordedCall, Values};
use super::subjects::{Moment, Object, Subjects};

/// A condition on the state of a class.
#[derive(Debug, Clone)]
pub struct Invariant {
    pub class: usize,
    pub condition: Expression,
}

/// The distinct calls that count.
#[derive(Debug)]
pub struct Sifted<'a> {
    /// For each watched own.
    pub functions: Vec<FunctionCalls<'a>>,
    /// For each class, the states in which its invariant would be checked.
    pub states: Vec<Vec<ObjectState<'a>>>,
    /// Whether an invariant was found broken at an entry, by code that is not watched.
    pub has_hidden_break: bool,
}

/// The calls of one own.
#[derive(Debug, Default, Clone)]
pub struct FunctionCalls<'a> {
    pub returned: Vec<&'a Values>,
    pub panicked: Vec<&'a Values>,
    /// Those whose panic must keep its words.
    pub expected: Vec<&'a Values>,
    /// Those that returned and were the first of their sequence to break the last invariant.
    pub broke: Vec<&'a Values>,
}

/// The state of an object, at the entry or the exit of a call.
#[derive(Debug, Clone, Copy)]
pub struct ObjectState<'a> {
    pub values: &'a Values,
    pub is_at_entry: bool,
    pub is_in_test: bool,
    pub call: &'a RecordedCall,
    first: usize,
}

/// What a call does to the calls that follow it.
#[derive(Clone, Copy, PartialEq)]
enum Aftermath {
    None,
    /// It breaks the invariant at this position.
    Breaks(usize),
    FindsBroken,
    /// With an extreme number, it leaves an object whose queries overflow.
    Spoils,
}

impl ObjectState<'_> {
    /// Whether all variables of `condition` have a probe here.
    pub fn shows(&self, subjects: &Subjects, condition: &[usize]) -> bool {
        let variables = &subjects.functions[self.call.subject].variables[self.first..];
        condition.iter().all(|&it| variables[it].is_read)
    }
}

impl<'a> FunctionCalls<'a> {
    /// The calls that no precondition may refuse.
    pub fn allowed(&self) -> Vec<&'a Values> {
        [&self.returned[..], &self.expected].concat()
    }
}

/// Ends each run at the first call that breaks one of `invariants`.
pub fn sift<'a>(subjects: &Subjects, calls: &'a Calls, invariants: &[Invariant]) -> Sifted<'a> {
    let read = Vec::from_iter(invariants.iter().map(|it| it.condition.columns()));
    let aftermath_of = |call| aftermath(subjects, call, invariants, &read);
    let aftermaths = calls.distinct.iter().map(aftermath_of).collect_vec();
    let mut sifted = Sifted {
        functions: vec![FunctionCalls::default(); subjects.functions.len()],
        states: vec![Vec::new(); subjects.classes.len()],
        has_hidden_break: false,
    };
    // For each distinct call: whether it counts, a test made it, and a test expects its words.
    let mut marks = vec![[false; 3]; calls.distinct.len()];
    let mut breakers = Vec::new();
    for (origin, run) in &calls.runs {
        for group in run.split_inclusive(|&it| calls.distinct[it].is_outermost) {
            if let Some(&last) = group.iter().find(|&&it| aftermaths[it] != Aftermath::None) {
                sifted.has_hidden_break |= aftermaths[last] == Aftermath::FindsBroken;
                if matches!(aftermaths[last], Aftermath::Breaks(it) if it + 1 == invariants.len()) {
                    breakers.push(&calls.distinct[last]);
                }
                break;
            }
            for &call in group {
                marks[call][0] = true;
                marks[call][1] |= *origin != CallOrigin::Generated;
                marks[call][2] |= *origin == CallOrigin::TestOfMessage;
            }
        }
    }
    for call in breakers.into_iter().filter(|it| !it.is_extreme()) {
        sifted.functions[call.subject].broke.push(&call.values);
    }
    let marked = calls.distinct.iter().zip(marks);
    for (call, [_, is_in_test, is_expected]) in marked.filter(|(_, [counts, ..])| *counts) {
        let own = &mut sifted.functions[call.subject];
        match call.outcome {
            CallEnding::Returned => own.returned.push(&call.values),
            _ if is_expected => own.expected.push(&call.values),
            CallEnding::Panicked if !call.is_extreme() => own.panicked.push(&call.values),
            _ => {}
        }
        for (class, mut state) in states(subjects, call) {
            state.is_in_test = is_in_test;
            sifted.states[class].push(state);
        }
    }
    for own in &mut sifted.functions {
        for rows in [&mut own.returned, &mut own.panicked, &mut own.broke] {
            rows.sort_unstable();
            rows.dedup();
        }
    }
    sifted
}

/// The states in `call` at which the invariant of its class would be checked.
fn states<'a>(
    subjects: &Subjects,
    call: &'a RecordedCall,
) -> impl Iterator<Item = (usize, ObjectState<'a>)> {
    let subject = &subjects.functions[call.subject];
    let is_own = |object: &&Object| Some(object.class) == subject.class && !call.is_inner;
    subject.objects.iter().filter(is_own).filter_map(|object| {
        let range = object.first..object.first + subjects.classes[object.class].state.len();
        let first = subject.variables[range.clone()].first()?;
        let state = ObjectState {
            values: &call.values[range],
            is_at_entry: first.is_at_entry(),
            is_in_test: false,
            call,
            first: object.first,
        };
        let is_checked = first.root == "self" || first.moment == Moment::Result;
        (is_checked && (state.is_at_entry || call.outcome == CallEnding::Returned))
            .then_some((object.class, state))
    })
}

fn aftermath(
    subjects: &Subjects,
    call: &RecordedCall,
    invariants: &[Invariant],
    read: &[Vec<usize>],
) -> Aftermath {
    let mut before: Option<&Values> = None;
    for (class, state) in states(subjects, call) {
        let mut pairs = before.into_iter().flatten().zip(state.values).enumerate();
        let is_lost = |(at, (old, new)): (usize, (&Option<_>, &Option<_>))| {
            old.is_some() && new.is_none() && state.shows(subjects, &[at])
        };
        if pairs.any(is_lost) && call.is_extreme() {
            return Aftermath::Spoils;
        }
        before = Some(state.values);
        let broken = invariants.iter().zip(read).position(|(invariant, read)| {
            invariant.class == class
                && state.shows(subjects, read)
                && !invariant.condition.holds(state.values)
        });
        match broken {
            Some(_) if state.is_at_entry => return Aftermath::FindsBroken,
            Some(position) => return Aftermath::Breaks(position),
            None => {}
        }
    }
    Aftermath::None
}
