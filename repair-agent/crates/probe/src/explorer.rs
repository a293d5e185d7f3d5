//! Grows call sequences at random, steering toward sites and abstract states that are new.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::executor::{Executor, FUEL};
use crate::random::{Random, TAME};
use crate::wire::{CallOutcome, Crash, Step, Token, ENDLESS};
use crate::{shrink, sites};

/// An operation with a slower call than this gets only small numbers from then on.
const SLOW: Duration = Duration::from_millis(30);
/// In steps.
const LONGEST_WALK: u64 = 12_000;
const MOST_KEPT: usize = 2_000;
/// A law that has failed this often is known to, and would only cut more sequences short.
const MOST_BREACHES: u64 = 64;

/// What one sequence came to.
#[derive(Default)]
pub struct Walk {
    pub steps: Vec<Step>,
    /// How its last step failed.
    pub crash: Option<Crash>,
    /// Whether it ran a site in focus.
    pub is_in_focus: bool,
}

/// How the calls of one operation have fared.
#[derive(Default, Clone)]
pub struct Tally {
    pub returned: u64,
    pub refused: u64,
    pub is_tame: bool,
    reaches_focus: bool,
    failed: u64,
}

/// The state of an exploration.
pub struct Explorer<'a> {
    pub executor: Executor<'a>,
    pub tallies: Vec<Tally>,
    /// The calls that reached the code, valid or not.
    pub calls: u64,
    /// The tests, as sequences to start from.
    pub seeds: Vec<Vec<Step>>,
    focus: Vec<usize>,
    by_subject: HashMap<Option<TypeId>, Vec<usize>>,
    /// Sequences that reached something new, to be taken further.
    kept: Vec<Vec<Step>>,
    /// Each operation with the boolean queries of an object that it was called on.
    states: HashSet<(usize, u64)>,
}

impl<'a> Explorer<'a> {
    pub fn new(executor: Executor<'a>, focus: Vec<usize>) -> Self {
        let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
        for (index, operation) in executor.operations.iter().enumerate() {
            by_subject.entry(operation.subject).or_default().push(index);
        }
        let tallies = vec![Tally::default(); executor.operations.len()];
        Self {
            executor,
            tallies,
            calls: 0,
            seeds: Vec::new(),
            focus,
            by_subject,
            kept: Vec::new(),
            states: HashSet::new(),
        }
    }

    /// Runs one sequence: a fresh one, or a kept one changed and taken further.
    pub fn walk(&mut self) -> Walk {
        let mut walk = Walk::default();
        let mut start = self.start();
        self.executor.reset();
        self.executor.arguments.draws = true;
        let first_id = fresh_id(&start);
        // Leaving operations out lets the others build states that an even mix would undo.
        let swarm = if self.chance(50) {
            self.below(usize::MAX) | self.below(usize::MAX)
        } else {
            usize::MAX
        };
        let bound = [4, 8, 16, 40][self.below(4)];
        let (mut known, first_step) = (self.novelty(), sites::steps());
        start.reverse();
        for id in (first_id..).take(start.len() + 2 + self.below(bound)) {
            let step = start.pop().or_else(|| self.next_step(id, &mut walk, swarm));
            if let Some(step) = step.filter(|_| walk.crash.is_none()) {
                self.call(&step, &mut walk);
            }
            // Calls on a large object are slow, and seldom show what those on a small one do not.
            if walk.crash.is_some() || sites::steps() - first_step > LONGEST_WALK {
                break;
            }
            let now = self.novelty();
            if std::mem::replace(&mut known, now) != now
                && self.kept.len() < MOST_KEPT
                && walk.steps.len() < 30
            {
                self.kept.push(walk.steps.clone());
            }
        }
        walk
    }

    /// Grows with each new pair of sites and each new abstract state.
    pub fn novelty(&self) -> usize {
        sites::edges() + self.states.len()
    }

    /// Steps that read every live object through all its observers, and then try the laws that have held so far.
    pub fn observations(&self, first_id: usize) -> Vec<Step> {
        let mut objects = self.executor.objects();
        objects.truncate(4);
        let mut calls = Vec::new();
        for &(object, ty) in &objects {
            let observers = self.observers(ty).take(12);
            calls.extend(observers.map(|operation| (operation, vec![Token::Object(object)])));
        }
        for (at, &(_, ty)) in objects.iter().enumerate() {
            let peers = objects[at..].iter().filter(|(_, other)| *other == ty);
            let tokens: Vec<_> = peers.map(|&(id, _)| Token::Object(id)).collect();
            for &operation in self.by_subject.get(&Some(ty)).into_iter().flatten() {
                let tally = &self.tallies[operation];
                if self.executor.operations[operation].is_law
                    && tally.returned > 0
                    && tally.failed == 0
                {
                    calls.push((operation, tokens.clone()));
                }
            }
        }
        let step = |((operation, tokens), id)| Step {
            id,
            operation,
            tokens,
        };
        calls.into_iter().zip(first_id..).map(step).collect()
    }

    /// The smallest sequence that was found to end as `steps` do, and its crash.
    pub fn shrink(&mut self, steps: Vec<Step>, crash: &Crash) -> Option<(Vec<Step>, Crash)> {
        let (key, mut latest) = (crash.key(), None);
        let mut run = |executor: &mut Executor<'_>, steps: &[Step]| {
            let ran = executor.replay(steps);
            let Some((_, CallOutcome::Failed(again))) = ran.last() else {
                return None;
            };
            (again.key() == key && again.doc_status <= crash.doc_status).then(|| {
                latest = Some(again.clone());
                ran.iter()
                    .filter(|(_, outcome)| *outcome != CallOutcome::Invalid)
                    .map(|(step, _)| step.clone())
                    .collect()
            })
        };
        let is_endless = crash.message == ENDLESS;
        let steps = shrink::shrink(steps, if is_endless { 100 } else { 2_000 }, |steps| {
            run(&mut self.executor, steps)
        });
        // Shrinking finds the least input that is slow, so only far more fuel can tell slow from endless.
        self.executor.fuel = if is_endless { 300 * FUEL } else { FUEL };
        let steps = run(&mut self.executor, &steps);
        self.executor.fuel = FUEL;
        steps.zip(latest)
    }

    /// Keeps large numbers from the operations of `steps` that had one, and says whether any had.
    pub fn tame(&mut self, steps: &[Step]) -> bool {
        let large: Vec<_> = steps.iter().filter(|step| has_large_number(step)).collect();
        for step in &large {
            self.tallies[step.operation].is_tame = true;
        }
        !large.is_empty()
    }

    fn start(&mut self) -> Vec<Step> {
        let is_seeded =
            !self.seeds.is_empty() && self.chance(if self.focus.is_empty() { 15 } else { 35 });
        let count = if is_seeded {
            self.seeds.len()
        } else {
            self.kept.len()
        };
        if count == 0 || (!is_seeded && self.chance(45)) {
            return Vec::new();
        }
        // The later ones were harder to find.
        let mut pick = self.below(count);
        if !is_seeded {
            pick = pick.max(self.below(count));
        }
        let mut steps = if is_seeded { &self.seeds } else { &self.kept }[pick].clone();
        for _ in 0..[0, 1, 1, 1, 2, 3][self.below(6)] {
            mutate(&mut steps, &mut self.executor.arguments.random);
        }
        steps
    }

    fn next_step(&mut self, id: usize, walk: &mut Walk, swarm: usize) -> Option<Step> {
        let objects = self.executor.objects();
        if let Some(last) = walk.steps.last().filter(|_| self.chance(20)) {
            let first = last.tokens.first();
            let subject = first.filter(|it| matches!(it, Token::Object(_)));
            return Some(Step {
                id,
                operation: last.operation,
                tokens: subject.into_iter().cloned().collect(),
            });
        }
        let makes_another = self.chance([100, 25, 8][objects.len().min(2)]);
        let pick = self.below(objects.len()).min(self.below(objects.len()));
        let object = objects
            .get(pick)
            .filter(|(_, ty)| !makes_another && self.by_subject.contains_key(&Some(*ty)));
        let operation = self.choose(object.map(|&(_, ty)| ty), swarm)?;
        if !objects.is_empty() && self.chance(35) {
            let other = objects[self.below(objects.len())];
            let read = object.copied().filter(|_| self.chance(70)).unwrap_or(other);
            let state = self.read_queries(read, id, walk);
            self.states.insert((operation, state));
        }
        Some(Step {
            id,
            operation,
            tokens: Vec::from_iter(object.map(|&(id, _)| Token::Object(id))),
        })
    }

    /// Picks by weight: less for what is mostly refused or only reads, more for what reaches the focus.
    fn choose(&mut self, subject: Option<TypeId>, swarm: usize) -> Option<usize> {
        let choices = self.by_subject.get(&subject)?;
        let weight = |&index: &usize| {
            let tally = &self.tallies[index];
            let success = 20 + 100 * (tally.returned + 1) / (tally.returned + tally.refused + 1);
            let operation = &self.executor.operations[index];
            let kind = match operation.is_law {
                true => u64::from(tally.failed < MOST_BREACHES),
                false if operation.is_observer => 1,
                false => 5,
            };
            let in_swarm = swarm as u64 >> (index % 32) & 1;
            let favour = (1 + 2 * u64::from(tally.reaches_focus)) * (1 + 15 * in_swarm);
            (success * kind * favour) as usize
        };
        let weights: Vec<_> = choices.iter().map(weight).collect();
        let mut left = self.executor.arguments.random.below(weights.iter().sum());
        let position = weights
            .iter()
            .position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none());
        Some(choices[position?])
    }

    /// Calls an object's observers, whose numbers later arguments may take, and gives their booleans.
    fn read_queries(&mut self, (object, ty): (usize, TypeId), id: usize, walk: &mut Walk) -> u64 {
        let mut state = 1;
        self.executor.arguments.is_journalled = false;
        let observers = self
            .observers(ty)
            .filter(|&it| self.tallies[it].returned > self.tallies[it].refused);
        for operation in observers.take(8).collect::<Vec<_>>() {
            self.calls += 1;
            let (step, outcome) = self.executor.call(id, operation, &[Token::Object(object)]);
            if let CallOutcome::Failed(crash) = outcome {
                self.tallies[operation].refused += 1;
                walk.steps.push(step);
                walk.crash = Some(crash);
                break;
            }
            if let Some(truth) = self.executor.arguments.truth {
                state = state * 2 + u64::from(truth);
            }
        }
        self.executor.arguments.is_journalled = true;
        state
    }

    fn call(&mut self, step: &Step, walk: &mut Walk) {
        let (start, visits) = (Instant::now(), sites::visits(&self.focus));
        self.executor.arguments.is_tame = self.tallies[step.operation].is_tame;
        let (step, outcome) = self.executor.call(step.id, step.operation, &step.tokens);
        let tally = &mut self.tallies[step.operation];
        let reached = sites::visits(&self.focus) > visits;
        tally.reaches_focus |= reached;
        walk.is_in_focus |= reached;
        self.calls += u64::from(self.executor.arguments.was_made);
        match outcome {
            CallOutcome::Returned(_) => tally.returned += 1,
            _ => tally.refused += 1,
        }
        tally.failed += u64::from(matches!(outcome, CallOutcome::Failed(_)));
        if outcome != CallOutcome::Invalid {
            walk.steps.push(step);
        }
        if let CallOutcome::Failed(crash) = outcome {
            walk.crash = Some(crash);
        }
        if start.elapsed() > SLOW && self.tame(&walk.steps) {
            self.kept
                .retain(|steps| !steps.iter().any(has_large_number));
        }
    }

    fn observers(&self, ty: TypeId) -> impl Iterator<Item = usize> + '_ {
        let operations = self.by_subject.get(&Some(ty));
        let operations = operations.into_iter().flatten().copied();
        operations.filter(|&index| self.executor.operations[index].is_observer)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.executor.arguments.random.below(bound)
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.executor.arguments.random.chance(percent)
    }
}

/// Whether an argument of `step` is large enough to explain a slow call or a lack of memory.
pub fn has_large_number(step: &Step) -> bool {
    step.tokens
        .iter()
        .any(|token| matches!(token, Token::Number(number) if number.unsigned_abs() > TAME as u128))
}

/// An id above all those of `steps`.
pub fn fresh_id(steps: &[Step]) -> usize {
    steps.iter().map(|step| step.id + 1).max().unwrap_or(0)
}

/// Makes one small change: to a step's place, to one argument, or to all that are equal.
fn mutate(steps: &mut Vec<Step>, random: &mut Random) {
    let at = random.below(steps.len()).max(random.below(steps.len()));
    let id = fresh_id(steps);
    let Some(step) = steps.get_mut(at) else {
        return;
    };
    let position = random.below(step.tokens.len());
    match (random.below(10), step.tokens.get_mut(position)) {
        (0, _) => drop(steps.remove(at)),
        (1, _) => {
            let copy = steps[at].clone();
            steps.insert(at + 1, Step { id, ..copy });
        }
        (_, Some(Token::Text(text))) => *text = random.mutate(text),
        (2..=4, Some(Token::Number(number))) => {
            *number = number.saturating_add([1, -1, 2, -2][random.below(4)])
        }
        (5..=6, Some(&mut Token::Number(old))) => {
            let new = Token::Number(old.saturating_add(random.integer(-TAME, TAME, true)));
            shrink::replace_all(steps, &Token::Number(old), &new);
        }
        _ => step.tokens.truncate(position),
    }
}
