//! The visits that a failure depends on, each with the most direct way to it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::iter::successors;

use repair_model::evidence::{Point, Visit};
use repair_model::fault::Symptom;
use repair_syntax::source::{Node, Program};

use super::{Calls, Link, Reason, Statements, graph};

/// How far a visit lies from the failure. The order is by `detours` first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// The links on the way along which no value flows. One that is only through an object counts twice.
    pub detours: usize,
    /// All links on the way.
    pub links: usize,
}

/// The end of one way from the failure.
#[derive(Debug)]
struct Arrival<'a> {
    link: Link<'a>,
    distance: Distance,
    /// The arrival before it, by position.
    previous: Option<usize>,
}

/// A dynamic slice. Visits are named by their position in the trail.
#[derive(Debug)]
pub struct Slice<'a> {
    /// The calls of the trail.
    pub calls: Calls<'a>,
    /// The visit at which the run failed.
    pub failure: Option<usize>,
    links: Vec<Vec<Link<'a>>>,
    arrivals: Vec<Arrival<'a>>,
    /// For each visit that the failure depends on, the position of its nearest arrival.
    nearest: Vec<Option<usize>>,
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
        // A test that has no marks is taken to check the results of all its calls.
        let outermost = calls.all.iter().filter(|it| it.caller.is_none());
        let results = outermost.filter_map(|it| it.visits.last().copied());
        let failure = failure(program, &calls, symptom);
        let start = |cause| Arrival {
            link: Link::new(cause, Reason::Gave),
            distance: Distance::default(),
            previous: None,
        };
        let mut slice = Self {
            links: graph::links(program, statements, &calls),
            arrivals: failure.map_or_else(|| results.map(start).collect(), |it| vec![start(it)]),
            nearest: vec![None; trail.len()],
            failure,
            calls,
        };
        slice.spread();
        // The end of a block stands where the statement before it does.
        for own in slice.calls.all.iter().flat_map(|it| it.visits.windows(2)) {
            if statements.at(trail[own[1]].point).is_end {
                slice.nearest[own[1]] = slice.nearest[own[0]];
            }
        }
        slice
    }

    /// Finds the shortest ways. A visit is gone through once for each part of it that something depends on.
    fn spread(&mut self) {
        let starts = (0..self.arrivals.len()).map(|it| (Reverse(Distance::default()), it));
        let (mut waiting, mut seen) = (BinaryHeap::from_iter(starts), HashSet::new());
        while let Some((Reverse(here), position)) = waiting.pop() {
            let Link {
                cause: visit, part, ..
            } = self.arrivals[position].link;
            if seen.contains(&(visit, None)) || !seen.insert((visit, part.map(Node::id))) {
                continue;
            }
            self.nearest[visit].get_or_insert(position);
            for &link in &self.links[visit] {
                let detours = match link.reason {
                    _ if !link.feeds(part) => 2,
                    Reason::Wrote(_) | Reason::Passed(_) | Reason::Gave => 0,
                    Reason::Skipped(_) | Reason::Decided => 1,
                    Reason::Touched => 2,
                };
                let distance = Distance {
                    detours: here.detours + detours,
                    links: here.links + 1,
                };
                waiting.push((Reverse(distance), self.arrivals.len()));
                self.arrivals.push(Arrival {
                    link,
                    distance,
                    previous: Some(position),
                });
            }
        }
    }

    /// How far `visit` is, if the failure depends on it.
    pub fn distance(&self, visit: usize) -> Option<Distance> {
        Some(self.arrivals[self.nearest[visit]?].distance)
    }

    /// What `visit` depends on.
    pub fn causes(&self, visit: usize) -> &[Link<'a>] {
        &self.links[visit]
    }

    /// The links that lead from the failure back to `visit`.
    pub fn way_to(&self, visit: usize) -> Vec<Link<'a>> {
        let positions = successors(self.nearest[visit], |&it| self.arrivals[it].previous);
        let links = positions.map(|it| self.arrivals[it].link);
        let mut way: Vec<_> = links.filter(|it| Some(it.cause) != self.failure).collect();
        way.reverse();
        way
    }
}

/// The last visit of the statement that shows `symptom`; or else of any statement of the test itself.
fn failure(program: &Program, calls: &Calls<'_>, symptom: &Symptom) -> Option<usize> {
    let last = |is_wanted: &dyn Fn(usize, Point) -> bool| {
        (0..calls.trail.len()).rfind(|&at| is_wanted(at, calls.trail[at].point))
    };
    if let Some(&site) = symptom.stack.first() {
        return last(&|_, point| point == Point::Site(site));
    }
    let holds_place = |point: Point| {
        let node = program.node(point.within(program).node);
        (symptom.place.iter()).any(|(file, range)| node.file.id == *file && node.holds(range))
    };
    let of_test = |at, point: Point| point.site().is_none() && calls.around(at).caller.is_none();
    last(&|_, point| point.site().is_none() && holds_place(point)).or_else(|| last(&of_test))
}
