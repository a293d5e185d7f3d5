//! What the probes wrote in one run.

use std::collections::BTreeMap;

use repair_syntax::source::SiteId;

/// What the probes saw in one run of one test. Time is counted in steps: visits of any site.
#[derive(Debug, Clone, Default)]
pub struct Recording {
    /// The sites that were reached, each with the step of its latest visit.
    pub visits: BTreeMap<SiteId, u64>,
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
    /// The length of the run.
    pub steps: u64,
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
        for line in text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
        {
            recording.read(line);
        }
        recording
    }

    /// How many values differ between the states in which this run and `other` call into the code.
    pub fn distance(&self, other: &Self) -> usize {
        let differing =
            |((site, ours), (other_site, theirs)): (&(SiteId, Sample), &(SiteId, Sample))| {
                let values = ours
                    .values
                    .iter()
                    .filter(|&(term, value)| theirs.values.get(term) != Some(value));
                if site == other_site {
                    values.count()
                } else {
                    1
                }
            };
        self.entries
            .iter()
            .zip(&other.entries)
            .map(differing)
            .sum::<usize>()
            + self.entries.len().abs_diff(other.entries.len())
    }

    fn read(&mut self, line: &str) -> Option<()> {
        let mut words = line.split_whitespace();
        let (word, subject, step) = (
            words.next()?,
            words.next()?.parse().ok()?,
            words.next()?.parse().ok()?,
        );
        let value = |pair: &str| {
            let (term, value) = pair.split_once('=')?;
            term.parse().ok().zip(value.parse().ok())
        };
        let sample = Sample {
            step,
            values: words.clone().filter_map(value).collect(),
        };
        match word {
            "sample" => self
                .samples
                .entry(SiteId(subject))
                .or_default()
                .push(sample),
            "entry" => self.entries.push((SiteId(subject), sample)),
            "state" => self.states.push((SiteId(subject), sample)),
            "forced" => self.forced.push(Evaluation {
                original: *sample.values.get(&0)?,
                value: *sample.values.get(&1)?,
                state: self.states.pop()?.1,
            }),
            "visited" => _ = self.visits.insert(SiteId(subject), step),
            "panic" | "endless" => {
                let stack = words
                    .filter_map(|site| site.parse().ok())
                    .map(SiteId)
                    .collect();
                self.stops.push(Stop {
                    line: subject,
                    stack,
                });
            }
            _ => {}
        }
        self.steps = self.steps.max(step);
        Some(())
    }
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
        assert_eq!(
            recording.samples[&SiteId(3)][0].values,
            BTreeMap::from([(0, -7), (2, 1)])
        );
        assert_eq!(recording.stops[0].stack, [SiteId(4), SiteId(3)]);
    }
}
