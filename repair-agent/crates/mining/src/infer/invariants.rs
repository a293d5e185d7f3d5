//! Invariants: relations among a type's fields and queries that hold between its public calls.
//!
//! Code with no preconditions lets generated calls reach states that its author never meant. So an
//! invariant of the tests alone is kept too, if those states are evidently wrong and preconditions
//! can refuse exactly the calls that lead there.

use std::collections::BTreeSet;

use itertools::Itertools;
use repair_core::diagnose::definition;
use repair_core::synthesis::{Expression, Synthesiser};
use repair_syntax::source::{Kind, Program, Reach};

use super::calls::{CallEnding, Calls, Values};
use super::evidence::Evidence;
use super::knowledge::Knowledge;
use super::sifting::{Invariant, ObjectState, Sifted, sift};
use super::subjects::{Class, Subjects};
use super::{Attribute, Clause, distinct, preconditions};

const MOST: usize = 4;
/// With fewer distinct states than this, a relation may well be chance.
const LEAST_STATES: usize = 6;
/// How many distinct calls must have panicked in broken states, with none that returned.
const LEAST_PANICS: usize = 3;

/// The invariants that hold only once some calls are refused.
#[derive(Debug, Default)]
pub struct Guarded {
    pub invariants: Vec<Invariant>,
    guards: Vec<Guard>,
}

/// A precondition that keeps an invariant.
#[derive(Debug)]
pub struct Guard {
    subject: usize,
    pub condition: Expression,
    pub refused: usize,
    pub keeps: String,
}

impl Guarded {
    pub fn guards_of(&self, subject: usize) -> impl Iterator<Item = &Guard> {
        self.guards.iter().filter(move |it| it.subject == subject)
    }
}

/// The invariants of the tests that generated calls break, and that are worth guarding.
pub fn guarded(program: &Program, subjects: &Subjects, calls: &Calls) -> Guarded {
    let (all, mut found) = (sift(subjects, calls, &[]), Guarded::default());
    for (index, class) in subjects.classes.iter().enumerate() {
        let states = &all.states[index];
        let tested = Vec::from_iter(states.iter().copied().filter(|it| it.is_in_test));
        for condition in candidates(class, &usable(program, class, states), states) {
            if support(subjects, &condition, &tested).is_none()
                || !(keeps_its_sign(&condition, &tested) || is_needed(subjects, &condition, states))
            {
                continue;
            }
            let keeps = condition.code.text.clone();
            found.invariants.push(Invariant {
                class: index,
                condition,
            });
            let sifted = sift(subjects, calls, &found.invariants);
            match guards(program, subjects, &sifted, &keeps) {
                Some(guards) if !guards.is_empty() => found.guards.extend(guards),
                _ => _ = found.invariants.pop(),
            }
        }
    }
    found
}

/// The strongest invariants of the class at `index`, the guarded ones first.
pub fn of(
    program: &Program,
    subjects: &Subjects,
    index: usize,
    sifted: &Sifted<'_>,
    guarded: &mut Guarded,
) -> Vec<Clause> {
    let (class, states) = (&subjects.classes[index], &sifted.states[index]);
    let Some(home) = class.home else {
        return Vec::new();
    };
    let usable = usable(program, class, states);
    let own = guarded.invariants.iter().filter(|it| it.class == index);
    let kept = own.map(|it| it.condition.clone()).collect_vec();
    let conditions = kept
        .iter()
        .cloned()
        .chain(candidates(class, &usable, states));
    let supported = conditions.filter_map(|condition| {
        let count = support(subjects, &condition, states)?;
        Some((condition.code.text.clone(), count))
    });
    let mut read = BTreeSet::from_iter(usable);
    read.extend(kept.iter().flat_map(Expression::columns));
    let read = read.into_iter().map(|it| &class.state[it]).collect_vec();
    let known = Knowledge::of_class(program, class, &read);
    let strongest = known.strongest(supported.collect(), MOST.max(kept.len()));
    // A stronger invariant may have taken the place of the one that a guard was found for.
    let guards = guarded.guards.iter_mut();
    for guard in guards.filter(|it| subjects.functions[it.subject].class == Some(index)) {
        let mut texts = strongest.iter().map(|(text, _)| text);
        if let Some(heir) = texts.find(|it| known.implies(&[it], &guard.keeps)) {
            guard.keeps.clone_from(heir);
        }
    }
    let clause = |(text, count): (String, usize)| {
        let evidence = format!("held in {}", distinct(count, "state"));
        Clause::new(Attribute::Invariant, home, &class.name, &text, evidence)
    };
    strongest.into_iter().map(clause).collect()
}

/// The variables that an invariant may speak of.
fn usable(program: &Program, class: &Class, states: &[ObjectState<'_>]) -> Vec<usize> {
    if class.home.is_none() {
        return Vec::new();
    }
    let mut fields = class.state.iter().filter(|it| it.query.is_none());
    let has_open_field = fields.any(|it| it.is_public);
    let is_usable = |&position: &usize| {
        let variable = &class.state[position];
        let Some(query) = variable.query.map(|id| &program[id]) else {
            // Anyone may assign to a public field.
            return !variable.is_public;
        };
        let repeats = |earlier: usize| {
            let pair = |state: &ObjectState<'_>| state.values[earlier].zip(state.values[position]);
            class.state[earlier].query.is_none()
                && states
                    .iter()
                    .filter_map(pair)
                    .all(|(field, answer)| field == answer)
        };
        // The type of `self.end - self.start` would seem to promise what the invariant has to.
        let is_difference = variable.ty.is_unsigned()
            && definition(program, query).is_some_and(|body| body.kind() == Kind::Binary);
        let is_unfit = variable.is_bool() || is_difference || has_open_field;
        program.holder(query) == class.home && !is_unfit && !(0..position).any(repeats)
    };
    (0..class.state.len()).filter(is_usable).collect()
}

/// Equations first, then the simplest.
fn candidates(class: &Class, usable: &[usize], states: &[ObjectState<'_>]) -> Vec<Expression> {
    let leaves = usable.iter().map(|&it| class.state[it].leaf(it, false));
    let rows = states.iter().map(|it| it.values).unique().collect_vec();
    let mut all = Synthesiser::new(leaves).conditions(f64::INFINITY, &rows);
    let is_field = |it: &Expression| {
        it.columns()
            .iter()
            .all(|&it| class.state[it].query.is_none())
    };
    all.retain(|it| match it.operation() {
        Some(("!", [flag])) => flag.code.text.ends_with(".is_empty()"),
        Some((operator, [left, right])) if right.is_constant() => {
            let is_sign = operator == ">=" || (operator == ">" && is_field(left));
            is_sign && right.code.text == "0" && left.operation().is_none()
        }
        Some(("==", [_, right])) => right.operation().is_none(),
        Some((operator, [left, right])) => {
            operator != "!="
                && left.operation().is_none()
                && (right.operation().is_none() || operator == "<=")
        }
        _ => false,
    });
    let is_equation = |it: &Expression| matches!(it.operation(), Some(("==", _)));
    all.into_iter()
        .map(|it| it.without('>'))
        .sorted_by_key(|it| (!is_equation(it), it.code.text.contains(" <=")))
        .collect()
}

/// The number of distinct `states`, if `condition` holds in all and chance does not explain that.
fn support(
    subjects: &Subjects,
    condition: &Expression,
    states: &[ObjectState<'_>],
) -> Option<usize> {
    let read = condition.columns();
    let shown = states.iter().filter(|it| it.shows(subjects, &read));
    let shown = shown.map(|it| it.values);
    if !shown.clone().all(|it| condition.holds(it)) {
        return None;
    }
    let rows: Vec<&Values> = shown.unique().collect();
    let is_varied = matches!(condition.operation(), Some(("!", _))) || condition.varies(&rows, 3);
    (rows.len() >= LEAST_STATES && is_varied && condition.touches(&rows, 0)).then_some(rows.len())
}

/// Whether it says that a number is not negative, where the tests do make others of its object so.
fn keeps_its_sign(condition: &Expression, tested: &[ObjectState<'_>]) -> bool {
    let mut numbers = tested.iter().flat_map(|it| it.values).flatten();
    matches!(condition.operation(), Some((">=", _))) && numbers.any(|&it| it < 0)
}

/// Whether some method works where `condition` holds, and always panics where it does not.
fn is_needed(subjects: &Subjects, condition: &Expression, states: &[ObjectState<'_>]) -> bool {
    let entries = states
        .iter()
        .filter(|it| it.is_at_entry && !it.call.is_extreme());
    // For each function: returns in whole states, returns in broken ones, and panics in those.
    let mut tallies = vec![[0; 3]; subjects.functions.len()];
    for ObjectState { values, call, .. } in entries {
        match (condition.refuses(values), call.outcome) {
            (is_broken, CallEnding::Returned) => tallies[call.subject][usize::from(is_broken)] += 1,
            (true, CallEnding::Panicked) => tallies[call.subject][2] += 1,
            _ => {}
        }
    }
    tallies
        .iter()
        .any(|&[works, survives, panics]| works > 0 && survives == 0 && panics >= LEAST_PANICS)
}

/// The preconditions that refuse every call that broke the invariant and no other, if there are such.
fn guards(
    program: &Program,
    subjects: &Subjects,
    sifted: &Sifted<'_>,
    keeps: &str,
) -> Option<Vec<Guard>> {
    let mut guards = Vec::new();
    let functions = sifted.functions.iter().enumerate();
    for (index, calls) in functions.filter(|(_, it)| !it.broke.is_empty()) {
        let subject = &subjects.functions[index];
        let found = preconditions::separate(program, subject, &calls.allowed(), &calls.broke);
        let refused: usize = found.iter().map(|(_, refused)| refused).sum();
        if refused < calls.broke.len() || program[subject.function].reach != Reach::World {
            return None;
        }
        guards.extend(found.into_iter().map(|(condition, refused)| Guard {
            subject: index,
            condition,
            refused,
            keeps: keeps.to_owned(),
        }));
    }
    (!sifted.has_hidden_break).then_some(guards)
}
