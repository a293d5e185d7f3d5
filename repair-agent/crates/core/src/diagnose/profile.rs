//! The fault profile: at a site, what holds in the failing runs and in no passing one.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use repair_model::evidence::{Evidence, Run, Sample};
use repair_syntax::logic::Theory;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Node, Program, SiteId};

use super::background::Background;
use super::predicates::{self, Predicate};
use super::required::RequiredCondition;
use super::{all_passing, truths};

/// Pruning compares every two, so it takes only the simplest this many.
const MOST_PRUNED: usize = 8;
const MOST_KEPT: usize = 3;
const LEAST_PASSING: usize = 5;

/// What sets the failing state apart at one site.
#[derive(Debug, Clone, Default)]
pub struct Profile {
    /// What is known of the site's terms.
    pub background: Background,
    /// Strongest first.
    pub causes: Vec<Cause>,
    /// The boolean terms and their values in the first failing run.
    pub state: Vec<(String, bool)>,
}

/// One predicate of a profile.
#[derive(Debug, Clone)]
pub struct Cause {
    /// What holds at the failure.
    pub predicate: Predicate,
    /// In how many failing calls it holds, and of how many.
    pub failing: (usize, usize),
    /// In how many passing calls it does not hold, which is all that were sampled.
    pub passing: usize,
    /// Whether it implies the violation.
    pub is_sufficient: bool,
}

impl Profile {
    /// The profile in which each of `conditions`, or its opposite, is what set the failing runs apart.
    pub fn assuming<'a>(
        background: Background,
        conditions: impl Iterator<Item = Node<'a>>,
    ) -> Self {
        let senses = conditions
            .map(|node| (Code::of(node), expr::negation(node, &|_| None)))
            .flat_map(|(a, b)| [(a.clone(), b.clone()), (b, a)]);
        let cause = |(code, opposite)| Cause {
            predicate: Predicate::new(&background, code, opposite),
            failing: (1, 1),
            passing: 1,
            is_sufficient: true,
        };
        Self {
            causes: senses.map(cause).collect(),
            background,
            state: Vec::new(),
        }
    }

    /// Compares the last visit of `site` in each of the `failing` runs with all visits in passing ones.
    pub fn at(
        program: &Program,
        evidence: &Evidence,
        failing: &[&Run],
        required: Option<&RequiredCondition<'_>>,
        site: SiteId,
    ) -> Option<Self> {
        let terms = evidence.probes.terms(site);
        let last_samples = failing.iter().filter_map(|run| run.samples(site).last());
        let states = last_samples.collect_vec();
        let first = *states.first()?;
        let background = Background::new(program, terms.iter().map(|(term, _)| term));
        let names = terms.iter().map(|(term, _)| term.code.text.as_str());
        let positions: HashMap<_, usize> = names.zip(0..).collect();
        let holds = |predicate: &Predicate, state: &Sample| {
            let value = |name: &str| state.values.get(positions.get(name)?).copied();
            predicate.formula.evaluate(&value)
        };
        let passing = Vec::from_iter(all_passing(evidence).flat_map(|run| run.samples(site)));

        let violation = required
            .filter(|it| it.is_nameable_at(program, site))
            .map(|it| Predicate::new(&background, it.unmet.clone(), it.met.clone()));
        let mut candidates = predicates::holding(program, &background, terms, first);
        let behind_queries = candidates
            .iter()
            .take_while(|it| !it.code.text.contains(' '))
            .count();
        candidates.splice(behind_queries..behind_queries, violation.clone());
        let cause = |predicate: Predicate| {
            let verdicts = states.iter().filter_map(|state| holds(&predicate, state));
            let count = verdicts.filter(|&is_true| is_true).count();
            let mut known = passing.iter().filter_map(|state| holds(&predicate, state));
            let passing = known.try_fold(0, |count, holds| (!holds).then_some(count + 1))?;
            (passing > 0 && 2 * count > states.len()).then_some(Cause {
                failing: (count, states.len()),
                passing,
                is_sufficient: false,
                predicate,
            })
        };
        let causes = candidates.into_iter().filter_map(cause).collect();
        let truths = truths(terms, first).map(|(term, value)| (term.to_owned(), value));
        Some(Self {
            causes: strongest(causes, &background.theory, violation.as_ref()),
            state: truths.collect(),
            background,
        })
    }
}

/// The few of `causes`, which come simplest first, that say most. Those that imply the `violation` oust the rest.
fn strongest(mut causes: Vec<Cause>, theory: &Theory, violation: Option<&Predicate>) -> Vec<Cause> {
    causes.sort_by_key(|it| Reverse(it.failing.0));
    causes.truncate(2 * MOST_PRUNED);
    for cause in &mut causes {
        let formula = &cause.predicate.formula;
        cause.is_sufficient = violation.is_some_and(|it| theory.implies(formula, &it.formula));
    }
    if causes.iter().any(|it| it.is_sufficient) {
        causes.retain(|it| it.is_sufficient);
    }
    causes.truncate(MOST_PRUNED);
    let order = theory.prune(&causes.iter().map(|it| &it.predicate.formula).collect_vec());
    let mut kept = order.into_iter().map(|at| causes[at].clone()).collect_vec();
    // What holds in every failing call comes before what is stronger but holds only in most.
    kept.sort_by_key(|it| Reverse(it.failing.0));
    kept.truncate(MOST_KEPT);
    kept
}

impl Cause {
    /// Whether it is more than one of the many things that set a few calls apart.
    pub fn is_convincing(&self) -> bool {
        self.is_sufficient || self.passing >= LEAST_PASSING
    }

    /// It in words, with its counts.
    pub fn sentence(&self) -> String {
        let (code, (count, all)) = (&self.predicate.code.text, self.failing);
        format!(
            "`{code}` holds in {count} of {all} failing calls and 0 of {} passing ones",
            self.passing
        )
    }
}
