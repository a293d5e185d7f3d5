//! The visits that a failure depends on, each with the most direct way to it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use repair_model::evidence::{Point, Visit};
use repair_model::fault::Symptom;
use repair_syntax::source::Program;

use super::{Calls, Link, Reason, Statements, graph};

/// How far a visit lies from the failure. The order is by `detours` first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// The links on the way along which no value flows. One that only touches an object counts twice.
    pub detours: usize,
    /// All links on the way.
    pub links: usize,
}

/// A dynamic slice. Visits are named by their position in the trail.
#[derive(Debug)]
pub struct Slice<'a> {
    /// The calls of the trail.
    pub calls: Calls<'a>,
    /// The visit at which the run failed.
    pub failure: Option<usize>,
    /// For each visit that the failure depends on: how far it is.
    distances: Vec<Option<Distance>>,
    /// For the same: the visit that depends on it on the shortest way, and why.
    dependents: Vec<Option<(usize, Reason<'a>)>>,
    links: Vec<Vec<Link<'a>>>,
    /// For each visit, whether it is of the end of a block.
    ends: Vec<bool>,
}

impl<'a> Slice<'a> {
    /// That of a run with `trail`, which ends in `symptom`.
    pub fn new(
        program: &'a Program,
        statements: &Statements<'a>,
        trail: &'a [Visit],
        symptom: &Symptom,
    ) -> Self {
        let calls = Calls::of(program, trail);
        let is_failing = |visit: &Visit| match symptom.stack.first() {
            Some(&site) => visit.point == Point::Site(site),
            None => visit.point.site().is_none(),
        };
        // A test that has no marks is taken to check the results of all its calls.
        let outermost = calls.all.iter().filter(|it| it.caller.is_none());
        let results = outermost.filter_map(|it| it.visits.last().copied());
        let failure = trail.iter().rposition(is_failing);
        let starts = failure.map_or_else(|| results.collect(), |it| vec![it]);
        let mut slice = Self {
            links: graph::links(program, statements, &calls),
            distances: vec![None; trail.len()],
            dependents: vec![None; trail.len()],
            ends: trail
                .iter()
                .map(|it| statements.at(it.point).is_end)
                .collect(),
            failure,
            calls,
        };
        slice.spread(starts);
        slice
    }

    fn spread(&mut self, starts: Vec<usize>) {
        starts
            .iter()
            .for_each(|&it| self.distances[it] = Some(Distance::default()));
        let nearest = starts
            .into_iter()
            .map(|it| (Reverse(Distance::default()), it));
        let mut nearest: BinaryHeap<_> = nearest.collect();
        while let Some((Reverse(here), at)) = nearest.pop() {
            for &Link { cause, reason } in &self.links[at] {
                let detours = match reason {
                    Reason::Wrote(_) | Reason::Passed(_) | Reason::Gave => 0,
                    Reason::Skipped(_) | Reason::Decided => 1,
                    Reason::Touched => 2,
                };
                let there = Distance {
                    detours: here.detours + detours,
                    links: here.links + 1,
                };
                if self.distances[cause].is_none_or(|known| there < known) {
                    self.distances[cause] = Some(there);
                    self.dependents[cause] = Some((at, reason));
                    nearest.push((Reverse(there), cause));
                }
            }
        }
    }

    /// How far `visit` is, if the failure depends on it. The end of a block counts as the statement before it.
    pub fn distance(&self, visit: usize) -> Option<Distance> {
        let own = &self.calls.around(visit).visits;
        let earlier = own[..own.partition_point(|&it| it <= visit)].iter();
        self.distances[*earlier.rev().find(|&&it| !self.ends[it])?]
    }

    /// What `visit` depends on.
    pub fn causes(&self, visit: usize) -> &[Link<'a>] {
        &self.links[visit]
    }

    /// The links that lead from the failure back to `visit`.
    pub fn way_to(&self, visit: usize) -> Vec<Link<'a>> {
        let forwards = successors(Some(visit), |&it| Some(self.dependents[it]?.0));
        let link = |cause: usize| {
            let (_, reason) = self.dependents[cause]?;
            Some(Link { cause, reason })
        };
        let mut way: Vec<_> = forwards.filter_map(link).collect();
        way.reverse();
        way
    }
}
