//! The templates that describe one variable at a function's exit.

use std::collections::HashMap;

use itertools::{Itertools, chain};
use repair_core::synthesis::Expression;

use super::calls::Values;
use super::evidence::Evidence;
use super::subjects::{Moment, Subject, Variable};

/// With fewer distinct calls than this, a relation may well be chance.
pub const LEAST_CALLS: usize = 6;

/// How much a clause says; the strongest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Exact,
    ExactInOneCase,
    UnchangedInOneCase,
    Bound,
    Unchanged,
}

/// Some calls of one function that returned.
#[derive(Clone, Copy)]
pub struct Exit<'a> {
    pub subject: &'a Subject,
    pub rows: &'a [&'a Values],
}

impl<'a> Exit<'a> {
    /// Those that a reader of the docs can make sense of.
    pub fn variables(self) -> impl Iterator<Item = (usize, &'a Variable)> {
        let variables = self.subject.variables.iter().enumerate();
        variables.filter(|(_, it)| it.is_public && it.is_read)
    }

    fn leaf(self, position: usize) -> Expression {
        self.subject.variables[position].leaf(position, true)
    }

    /// The same variable at entry, for one that is read at exit.
    fn old(self, target: usize) -> Option<usize> {
        let own = &self.subject.variables[target];
        let is_same =
            |it: &Variable| it.is_at_entry() && it.root == own.root && it.path == own.path;
        let old = self.subject.variables.iter().position(is_same)?;
        (old != target).then_some(old)
    }

    /// That `target` keeps its value, if it does.
    pub fn unchanged(self, target: usize) -> Option<Expression> {
        let old = self.leaf(self.old(target)?);
        Some(self.leaf(target).binary("==", &old)).filter(|it| it.always_holds(self.rows))
    }

    /// What `target` may be described by: its old value, arguments, the rest of the old state, and
    /// then the result or the new state, whichever it is not part of.
    fn sources(self, target: usize, is_fit: impl Fn(&Variable) -> bool) -> Vec<Expression> {
        let own = &self.subject.variables[target];
        self.variables()
            .filter(|(_, it)| it.moment != own.moment && is_fit(it))
            .sorted_by_key(|(_, other)| {
                (
                    other.text() != own.text(),
                    !other.is_at_entry(),
                    !other.path.is_empty(),
                    other.path != own.path,
                )
            })
            .map(|(position, _)| self.leaf(position))
            .collect()
    }

    /// Whether the `settled` variables of its object fix `target`, as a length fixes `is_empty`.
    pub fn follows_from(self, target: usize, settled: &[usize]) -> bool {
        let variables = &self.subject.variables;
        let beside = settled
            .iter()
            .filter(|&&it| variables[it].root == variables[target].root);
        let now = beside.copied().chain([target]).collect_vec();
        // The states at entry show whether that is so of the type, or is the doing of this function.
        let before: Option<Vec<_>> = now.iter().map(|&it| self.old(it)).collect();
        let is_telling = before.is_some() || variables[target].is_bool();
        let mut seen = HashMap::new();
        let mut states = before.iter().chain([&now]).cartesian_product(self.rows);
        let is_function = states.all(|(positions, row)| {
            let mut key = positions.iter().map(|&at| row[at]).collect_vec();
            let value = key.pop();
            *seen.entry(key).or_insert(value) == value
        });
        let varies = before.is_some() || self.leaf(target).varies(self.rows, 2);
        now.len() > 1 && is_function && is_telling && varies
    }

    /// The simplest clauses about `target` that hold in all the calls.
    pub fn describe(self, target: usize) -> Vec<(Strength, Expression)> {
        let variable = &self.subject.variables[target];
        if let Some(same) = self.unchanged(target) {
            let is_telling = same.varies(self.rows, 2);
            return Vec::from_iter(is_telling.then_some((Strength::Unchanged, same)));
        }
        let exact = self.constant(target).or_else(|| match variable.is_bool() {
            true => self.truth(target),
            false => self.equation(target),
        });
        let bound = || self.bound(target).map(|it| (Strength::Bound, it));
        match exact {
            Some(exact) if variable.is_bool() => vec![(Strength::Exact, exact)],
            Some(exact) => {
                // Tied to the new state, a result may still be free.
                let mut others = exact.columns().into_iter().filter(|&it| it != target);
                let is_free = variable.moment == Moment::Result
                    && others.any(|it| !self.subject.variables[it].is_at_entry());
                chain([(Strength::Exact, exact)], bound().filter(|_| is_free)).collect()
            }
            None if variable.is_bool() => Vec::new(),
            None => chain(self.cases(target), bound()).collect(),
        }
    }

    /// A plain result that never varies more likely shows the limits of the calls than of the code.
    fn constant(self, target: usize) -> Option<Expression> {
        let x = self.leaf(target);
        let variable = &self.subject.variables[target];
        let candidates = match variable.is_bool() {
            true => [x.clone(), x.negated()],
            false => [0, 1].map(|it| x.binary("==", &Expression::number(it, 1.0))),
        };
        let is_telling = match self.old(target) {
            Some(old) => self.leaf(old).varies(self.rows, 2),
            None => variable.query.is_some() && self.variables().all(|(_, it)| it.root != "self"),
        };
        let is_emptiness = |other: &Variable| {
            variable.path == ".len()"
                && other.path == ".is_empty()"
                && (&other.root, other.moment) == (&variable.root, variable.moment)
        };
        let emptiness = self.variables().find(|(_, it)| is_emptiness(it));
        let emptiness = emptiness.map(|(position, _)| self.leaf(position));
        let mut candidates = emptiness.into_iter().chain(candidates);
        candidates.find(|it| is_telling && it.always_holds(self.rows))
    }

    fn equation(self, target: usize) -> Option<Expression> {
        let (x, one) = (self.leaf(target), Expression::number(1, 1.0));
        let ty = &self.subject.variables[target].ty;
        let sources = self.sources(target, |it| it.ty == *ty);
        // With `+` on either side, no difference can go below zero.
        let sums = |y: &Expression, z: &Expression| {
            [
                x.binary("==", &y.binary("+", z)),
                x.binary("+", z).binary("==", y),
            ]
        };
        let pairs = sources.iter().array_combinations();
        let others = pairs.clone().flat_map(|[y, z]| {
            ["min", "max", "*"].map(|operator| x.binary("==", &y.binary(operator, z)))
        });
        (sources.iter().map(|y| x.binary("==", y)))
            .chain(sources.iter().flat_map(|y| sums(y, &one)))
            .chain(pairs.flat_map(|[y, z]| sums(y, z)))
            .chain(others)
            .find(|it| it.always_holds(self.rows) && it.varies(self.rows, 3))
    }

    fn truth(self, target: usize) -> Option<Expression> {
        let x = self.leaf(target);
        let truths = self.sources(target, Variable::is_bool).into_iter();
        let has_opposite =
            [".is_some()", ".is_ok()"].contains(&&*self.subject.variables[target].path);
        let differs = |y: &Expression| match has_opposite {
            true => x.negated().binary("==", y),
            false => x.binary("!=", y),
        };
        let truths = truths.flat_map(|y| [x.binary("==", &y), differs(&y)]);
        let integers = self
            .variables()
            .filter(|(_, it)| it.is_at_entry() && !it.is_bool());
        let (arguments, rest): (Vec<_>, Vec<_>) = integers.partition(|(_, it)| it.path.is_empty());
        let is_result = self.subject.variables[target].moment == Moment::Result;
        let pairs = arguments.iter().cartesian_product(&rest);
        let pairs = pairs.filter(|(a, b)| a.1.ty == b.1.ty && is_result);
        let tests = pairs.flat_map(|(&(argument, _), &(other, _))| {
            let [left, right] = [argument, other].map(|it| self.leaf(it));
            ["<", "<="].map(|operator| left.binary(operator, &right))
        });
        let tests = tests.filter(|it| it.touches(self.rows, 0) && it.touches(self.rows, -1));
        truths
            .chain(tests.map(|test| x.binary("==", &test)))
            .find(|it| it.always_holds(self.rows) && it.varies(self.rows, 2))
    }

    /// Equations that hold when the result tells of success, or of failure.
    fn cases(self, target: usize) -> Vec<(Strength, Expression)> {
        let is_outcome =
            |it: &Variable| it.moment == Moment::Result && it.is_bool() && it.query.is_none();
        let outcome = self
            .variables()
            .find(|(_, it)| is_outcome(it) && it.path != ".is_empty()");
        let outcome = outcome.map(|(position, _)| self.leaf(position));
        let case = |premise: Expression| {
            let mut rows = self.rows.to_vec();
            rows.retain(|row| premise.holds(row));
            let exit = Exit {
                rows: &rows,
                ..self
            };
            let equation = exit
                .equation(target)
                .filter(|_| rows.len() >= 2 * LEAST_CALLS)?;
            let strength = match exit.unchanged(target) {
                Some(_) => Strength::UnchangedInOneCase,
                None => Strength::ExactInOneCase,
            };
            Some((strength, premise.binary("implies", &equation)))
        };
        let premises = outcome
            .into_iter()
            .flat_map(|it| [it.clone(), it.negated()]);
        premises.filter_map(case).collect()
    }

    /// A query is bounded by its old value or an argument; a result by anything.
    fn bound(self, target: usize) -> Option<Expression> {
        let x = self.leaf(target);
        let own = &self.subject.variables[target];
        let is_plain_result = own.moment == Moment::Result && own.query.is_none();
        let is_fit = |other: &Variable| {
            let is_argument = other.path.is_empty() && other.is_at_entry();
            other.ty == own.ty && (is_plain_result || other.text() == own.text() || is_argument)
        };
        let (sources, rows) = (self.sources(target, is_fit), self.rows);
        let pairs = sources.iter().cartesian_product(["<", ">", "<=", ">="]);
        let mut bounds = pairs.map(|(source, operator)| x.binary(operator, source));
        bounds.find(|it| it.always_holds(rows) && it.varies(rows, 4) && it.touches(rows, 0))
    }
}
