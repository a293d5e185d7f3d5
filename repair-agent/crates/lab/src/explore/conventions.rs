//! What a library's own tests make of a law that nobody has stated.

use std::collections::HashSet;

use itertools::Itertools;
use repair_model::error::Result;
use repair_model::generated::Sequence;
use repair_probe::wire::{CallOutcome, Step, Token};
use repair_syntax::source::{Node, Program, tokens};

use super::laws::Basis;
use super::operation::ResultKind;
use super::{Api, Driver};

/// The most uses in the tests on which a law is tried, and the most objects of one test.
const MOST_TRIALS: usize = 2_000;
const MOST_OBJECTS: usize = 6;

impl Api {
    /// Whether the operation at `position` asserts a law whose breach is no fault in this library.
    ///
    /// A convention must hold for all that the tests make, as far as they can be read.
    pub fn is_unfounded(
        &self,
        position: usize,
        program: &Program,
        driver: &Driver<'_>,
    ) -> Result<bool> {
        let tests = program.functions().filter(|(_, it)| it.is_test);
        let bodies = tests.map(|(_, it)| program.node(it.body)).collect_vec();
        let law = &self.operations[position];
        match &law.law {
            Some(Basis::Guessed) => Ok(true),
            Some(Basis::Usual(words)) if !bodies.iter().any(|body| uses(*body, words)) => Ok(true),
            Some(Basis::Usual(_)) => {
                let verdicts = self.verdicts(position, &bodies, driver)?;
                Ok(verdicts.is_empty() || verdicts.contains(&false))
            }
            _ => Ok(false),
        }
    }

    /// Whether the law at `position` holds, each time that it can be tried on the tests with these `bodies`.
    fn verdicts(
        &self,
        position: usize,
        bodies: &[Node<'_>],
        driver: &Driver<'_>,
    ) -> Result<Vec<bool>> {
        let seeds = bodies.iter().map(|&body| self.seed(body));
        let trials = seeds.flat_map(|seed| self.trials(position, &seed));
        let trials = trials.take(MOST_TRIALS).collect_vec();
        let replayed = driver.replay(&trials, &[])?.into_iter().zip(&trials);
        let whole = replayed.filter(|(outcomes, steps)| outcomes.len() == steps.len());
        let verdicts = whole.filter_map(|(outcomes, _)| match outcomes.last()? {
            CallOutcome::Returned(_) => Some(true),
            CallOutcome::Failed(crash) if crash.law().is_some() => Some(false),
            _ => None,
        });
        Ok(verdicts.collect())
    }

    /// Parts of `seed`, each ending in the law at `position`.
    fn trials(&self, position: usize, seed: &[Step]) -> Vec<Sequence> {
        let law = &self.operations[position];
        let ending = |before: &[Step], tokens| {
            let step = Step {
                id: seed.len(),
                operation: position,
                tokens,
            };
            [before, &[step]].concat()
        };
        if law.takes_only_objects() {
            // Operators and `format!` are not read as calls, so any of the test's objects will do.
            let owner = law.title.split("::").next();
            let made = seed.iter().filter(|it| {
                matches!(&self.operations[it.operation].result, ResultKind::Object(ty, _) if Some(&**ty) == owner)
            });
            let objects = made.take(MOST_OBJECTS).map(|it| Token::Object(it.id));
            let choices = objects.combinations(law.parameters.len());
            return choices.map(|tokens| ending(seed, tokens)).collect();
        }
        let calls = seed
            .iter()
            .enumerate()
            .filter(|(_, it)| self.title(it.operation) == law.title);
        calls
            .map(|(at, step)| ending(&seed[..at], step.tokens.clone()))
            .collect()
    }
}

/// Whether `body` has a word of each of the lists.
fn uses(body: Node<'_>, lists: &[Vec<String>]) -> bool {
    let used: HashSet<_> = tokens::of(body.text()).collect();
    (lists.iter()).all(|words| words.iter().any(|word| used.contains(word.as_str())))
}
