//! The fault profile: at a site, what holds in the failing runs and in no passing one.

use std::collections::HashMap;

use itertools::Itertools;
use repair_model::evidence::{Evidence, Run, Sample};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Node, Program, SiteId};

use super::background::Background;
use super::predicates::{self, Predicate};
use super::required::RequiredCondition;

/// Pruning compares every two, so it takes only the simplest this many.
const MOST_PRUNED: usize = 8;
const MOST_KEPT: usize = 3;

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
            .map(|it| (Code::of(it), expr::negation(it, &|_| None)))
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
        need: Option<&RequiredCondition<'_>>,
        site: SiteId,
    ) -> Option<Self> {
        let terms = evidence.probes.terms(site);
        let states = failing
            .iter()
            .filter_map(|run| run.samples(site).last())
            .collect_vec();
        let first = *states.first()?;
        let background = Background::new(program, terms.iter().map(|(term, _)| term));
        let positions: HashMap<_, _> = terms
            .iter()
            .enumerate()
            .map(|(at, (term, _))| (term.code.text.as_str(), at))
            .collect();
        let holds = |it: &Predicate, state: &Sample| {
            it.formula
                .evaluate(&|name| state.values.get(positions.get(name)?).copied())
        };
        let runs = evidence
            .passing()
            .chain(evidence.generated.iter().filter(|run| !run.failed()));
        let passing = runs.flat_map(|run| run.samples(site)).collect_vec();

        let violation = need
            .filter(|it| it.is_nameable_at(program, site))
            .map(|it| Predicate::new(&background, it.unmet.clone(), it.met.clone()));
        let mut candidates = predicates::holding(program, &background, terms, first);
        let behind_queries = candidates
            .iter()
            .take_while(|it| !it.code.text.contains(' '))
            .count();
        candidates.splice(behind_queries..behind_queries, violation.clone());
        let cause = |predicate: Predicate| {
            let count = states
                .iter()
                .filter(|state| holds(&predicate, state) == Some(true))
                .count();
            let mut known = passing.iter().filter_map(|state| holds(&predicate, state));
            let passing = known
                .try_fold(0, |count, holds| (!holds).then_some(count + 1))
                .filter(|&it| it > 0)?;
            (2 * count > states.len()).then_some(Cause {
                failing: (count, states.len()),
                passing,
                is_sufficient: false,
                predicate,
            })
        };
        let causes = candidates
            .into_iter()
            .filter_map(cause)
            .sorted_by_key(|it| usize::MAX - it.failing.0);
        let mut causes = causes.take(2 * MOST_PRUNED).collect_vec();
        for cause in &mut causes {
            cause.is_sufficient = violation.as_ref().is_some_and(|it| {
                background
                    .theory
                    .implies(&cause.predicate.formula, &it.formula)
            });
        }
        if causes.iter().any(|it| it.is_sufficient) {
            causes.retain(|it| it.is_sufficient);
        }
        causes.truncate(MOST_PRUNED);
        let order = background
            .theory
            .prune(&causes.iter().map(|it| &it.predicate.formula).collect_vec());
        // What holds in every failing call comes before what is stronger but holds only in most.
        let causes = order
            .into_iter()
            .map(|at| causes[at].clone())
            .sorted_by_key(|it| usize::MAX - it.failing.0)
            .take(MOST_KEPT)
            .collect();
        let truths = first
            .values
            .iter()
            .map(|(&at, &value)| (&terms[at].0, value != 0))
            .filter(|(term, _)| term.ty.is("bool"));
        Some(Self {
            state: truths
                .map(|(term, value)| (term.code.text.clone(), value))
                .collect(),
            background,
            causes,
        })
    }
}

impl Cause {
    /// It in words, with its counts.
    pub fn sentence(&self) -> String {
        let (code, (count, all)) = (&self.predicate.code.text, self.failing);
        format!(
            "`{code}` holds in {count} of {all} failing calls and 0 of {} passing ones",
            self.passing
        )
    }
}
