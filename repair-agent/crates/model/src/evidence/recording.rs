//! What the probes wrote in one run.

use std::collections::BTreeMap;
use std::str::FromStr;

use repair_syntax::source::{MarkId, Program, Site, SiteId};

/// What the probes saw in one run of one test. Time is counted in steps: visits of any site.
#[derive(Debug, Clone, Default)]
pub struct Recording {
    /// The sites that were reached, each with the step of its latest visit.
    pub visits: BTreeMap<SiteId, u64>,
    /// The sites that it may depend on though they left no mark, each with how likely that is.
    pub assumed: BTreeMap<SiteId, f64>,
    /// The first few visits of each site, and the latest.
    pub samples: BTreeMap<SiteId, Vec<Sample>>,
    /// The states in which the test called into the code, in order.
    pub entries: Vec<(SiteId, Sample)>,
    /// Every visit of a watched site; in place of the step stands the number of the driver's call.
    pub states: Vec<(SiteId, Sample)>,
    /// Each evaluation of a hole, in order.
    pub forced: Vec<Evaluation>,
    /// Each panic, and the point at which an endless run was stopped.
    pub stops: Vec<Stop>,
    /// Its latest visits, in order.
    pub trail: Vec<Visit>,
    /// The length of the run.
    pub steps: u64,
}

/// A statement that a run is followed through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    /// One of the code.
    Site(SiteId),
    /// One of a test.
    Mark(MarkId),
}

impl Point {
    /// Where it is.
    pub fn within(self, program: &Program) -> Site {
        match self {
            Self::Site(site) => program[site],
            Self::Mark(mark) => program[mark],
        }
    }

    /// The site that it is, unless it is in a test.
    pub fn site(self) -> Option<SiteId> {
        match self {
            Self::Site(site) => Some(site),
            Self::Mark(_) => None,
        }
    }
}

/// One time that a run came to a statement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Visit {
    /// Which statement.
    pub point: Point,
    /// When.
    pub step: u64,
    /// How many calls of functions and closures were open.
    pub depth: usize,
    /// Whether it is the first of its call.
    pub is_entry: bool,
    /// What it read, as `Debug` writes it, by position among its [places](super::shown::places).
    pub values: Vec<(usize, String)>,
}

/// The values at one visit of a site.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sample {
    /// When it was.
    pub step: u64,
    /// By the place of their term in the site's list. Booleans and characters are numbers here.
    pub values: BTreeMap<usize, i128>,
}

/// One evaluation of a hole: an expression whose value a run can force.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evaluation {
    /// The values at its site.
    pub state: Sample,
    /// What the code gave.
    pub original: i128,
    /// What the run went on with.
    pub value: i128,
}

/// The call stack at a panic, or where an endless run was stopped.
#[derive(Debug, Clone)]
pub struct Stop {
    /// The line of the panic; 0 for an endless run.
    pub line: usize,
    /// The site that each frame was at, innermost first.
    pub stack: Vec<SiteId>,
}

impl Recording {
    /// Reads lines of the form `word subject step rest…`. One that was cut off is skipped.
    pub fn parse(text: &str) -> Self {
        let mut recording = Self::default();
        let lines = text.split_inclusive('\n');
        for line in lines.filter(|line| line.ends_with('\n')) {
            recording.read(line);
        }
        recording
    }

    /// How many values differ between the states in which this run and `other` call into the code.
    pub fn distance(&self, other: &Self) -> usize {
        let mut distance = self.entries.len().abs_diff(other.entries.len());
        for ((site, ours), (other_site, theirs)) in self.entries.iter().zip(&other.entries) {
            let values = ours.values.iter();
            let differing = values.filter(|&(term, value)| theirs.values.get(term) != Some(value));
            distance += if site == other_site {
                differing.count()
            } else {
                1
            };
        }
        distance
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let mut columns = line.trim_end_matches('\n').split('\t');
        let mut words = columns.next()?.split(' ');
        let word = words.next()?;
        let subject = words.next()?.parse().ok()?;
        let step = words.next()?.parse().ok()?;
        let sample = Sample {
            step,
            values: words.clone().filter_map(numbered).collect(),
        };
        let site = SiteId(subject);
        match word {
            "sample" => self.samples.entry(site).or_default().push(sample),
            "entry" => self.entries.push((site, sample)),
            "state" => self.states.push((site, sample)),
            "forced" => self.forced.push(Evaluation {
                original: *sample.values.get(&0)?,
                value: *sample.values.get(&1)?,
                state: self.states.pop()?.1,
            }),
            "site" | "mark" => self.trail.push(Visit {
                point: match word {
                    "site" => Point::Site(site),
                    _ => Point::Mark(MarkId(subject)),
                },
                step,
                depth: words.next()?.parse().ok()?,
                is_entry: words.next()? == "1",
                values: columns.filter_map(numbered).collect(),
            }),
            "gap" => self.trail.clear(),
            "visited" => _ = self.visits.insert(site, step),
            "panic" | "endless" => self.stops.push(Stop {
                line: subject,
                stack: words.filter_map(|it| it.parse().ok()).map(SiteId).collect(),
            }),
            _ => {}
        }
        self.steps = self.steps.max(step);
        Some(())
    }
}

/// Reads `position=value`.
fn numbered<T: FromStr>(pair: &str) -> Option<(usize, T)> {
    let (position, value) = pair.split_once('=')?;
    position.parse().ok().zip(value.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_lines_update_earlier_ones_and_a_cut_line_is_skipped() {
        let recording = Recording::parse(
            "visited 3 5\nsample 3 5 0=-7 2=1\npanic 12 9 4 3\nvisited 3 8\nvisited 4 1",
        );
        assert_eq!(recording.visits.len(), 1);
        assert_eq!((recording.visits[&SiteId(3)], recording.steps), (8, 9));
        let sample = &recording.samples[&SiteId(3)][0];
        assert_eq!(sample.values, BTreeMap::from([(0, -7), (2, 1)]));
        assert_eq!(recording.stops[0].stack, [SiteId(4), SiteId(3)]);
    }

    #[test]
    fn a_trail_begins_behind_its_last_gap_and_keeps_values_as_text() {
        let text = "site 1 1 1 1\ngap 0 0\nmark 2 7 1 0\nsite 3 9 2 1\t1=\"a = é\"\n";
        let trail = Recording::parse(text).trail;
        let points = Vec::from_iter(trail.iter().map(|it| (it.point, it.depth, it.is_entry)));
        let expected = [
            (Point::Mark(MarkId(2)), 1, false),
            (Point::Site(SiteId(3)), 2, true),
        ];
        assert_eq!(points, expected);
        assert_eq!(trail[1].values, [(1, "\"a = é\"".to_owned())]);
    }
}
