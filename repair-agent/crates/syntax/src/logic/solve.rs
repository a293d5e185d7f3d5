//! Decides implication: a BDD for the boolean part, and elimination for each of its paths.

use std::collections::BTreeSet;

use biodivine_lib_bdd::{Bdd, BddVariableSet};
use itertools::Itertools;

use super::{Formula, linear};

/// With more leaves or paths than these, a formula is taken to be satisfiable.
const MOST_LEAVES: usize = 48;
const MOST_PATHS: usize = 300;

/// What is known to hold, such as a type's invariant and the definitions of its queries.
#[derive(Debug, Clone, Default)]
pub struct Theory(pub Vec<Formula>);

impl Theory {
    /// Whether `premise` surely implies `conclusion`.
    pub fn implies(&self, premise: &Formula, conclusion: &Formula) -> bool {
        let counterexample = vec![premise.clone(), conclusion.clone().negated()];
        !self.may_hold(&Formula::All(counterexample))
    }

    /// Whether `formula` says nothing: it surely always holds, or never.
    pub fn decides(&self, formula: &Formula) -> bool {
        !self.may_hold(formula) || !self.may_hold(&formula.clone().negated())
    }

    /// The positions of `formulas` without those that it decides or that equal an earlier one,
    /// strongest first.
    pub fn prune(&self, formulas: &[&Formula]) -> Vec<usize> {
        let open: Vec<_> = (0..formulas.len())
            .filter(|&it| !self.decides(formulas[it]))
            .collect();
        let implied = |&a: &usize| {
            let follows = |&b: &usize| a == b || self.implies(formulas[a], formulas[b]);
            open.iter().copied().filter(follows).collect()
        };
        let implied: Vec<BTreeSet<usize>> = open.iter().map(implied).collect();
        let is_first = |&at: &usize| {
            (0..at).all(|earlier| {
                !(implied[earlier].contains(&open[at]) && implied[at].contains(&open[earlier]))
            })
        };
        let mut kept: Vec<_> = (0..open.len()).filter(is_first).collect();
        kept.sort_by_key(|&at| usize::MAX - implied[at].len());
        kept.into_iter().map(|at| open[at]).collect()
    }

    fn may_hold(&self, formula: &Formula) -> bool {
        let whole = Formula::All(self.bearing_on(formula));
        let leaves = whole.leaves().into_iter().unique().collect_vec();
        if leaves.len() > MOST_LEAVES {
            return true;
        }
        let variables = BddVariableSet::new_anonymous(leaves.len() as u16);
        let bdd = bdd(&whole, &leaves, &variables);
        bdd.sat_clauses().enumerate().any(|(count, path)| {
            let values = path.to_values().into_iter();
            let sums = values.filter_map(|(variable, holds)| match leaves[variable.to_index()] {
                Formula::AtMostZero(sum) if holds => Some(sum.clone()),
                Formula::AtMostZero(sum) => sum.opposite(),
                _ => None,
            });
            count >= MOST_PATHS || linear::may_hold(sums)
        })
    }

    /// `formula`, and the facts that share a term with it or with each other.
    fn bearing_on(&self, formula: &Formula) -> Vec<Formula> {
        let (mut chosen, mut rest) = (vec![formula], self.0.iter().collect::<Vec<_>>());
        let mut next = 0;
        while let Some(names) = chosen.get(next).map(|it| it.names()) {
            chosen.extend(rest.extract_if(.., |fact| {
                fact.names().iter().any(|name| names.contains(name))
            }));
            next += 1;
        }
        chosen.into_iter().cloned().collect()
    }
}

fn bdd(formula: &Formula, leaves: &[&Formula], variables: &BddVariableSet) -> Bdd {
    match formula {
        Formula::Not(inner) => bdd(inner, leaves, variables).not(),
        Formula::All(parts) => parts.iter().fold(variables.mk_true(), |all, part| {
            all.and(&bdd(part, leaves, variables))
        }),
        leaf => {
            let position = leaves.iter().position(|it| *it == leaf);
            variables.mk_var(variables.variables()[position.expect("all leaves are listed")])
        }
    }
}
