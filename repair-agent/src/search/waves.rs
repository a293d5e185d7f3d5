//! Judges candidates in waves until more search is unlikely to change the first fixes.

use std::time::Instant;

use super::choice::{Choice, Chooser};
use super::{Events, queue};
use crate::diagnose::Diagnosis;
use crate::error::Result;
use crate::findings::{Event, Stats, count};

use crate::rank::{Aim, Contender};

use crate::validate::Judge;

const FIRST_WAVE: usize = 200;
const LARGEST_WAVE: usize = 1200;

/// What a search came to.
#[derive(Debug)]
pub struct Outcome {
    pub choice: Choice,
    pub stats: Stats,
    /// How many candidates the budget left untried, though they could have come first.
    pub untried: usize,
}

/// Searches for fixes until `deadline`.
pub fn search(
    diagnosis: &Diagnosis<'_>,
    judge: &Judge<'_>,
    seed: u64,
    deadline: Instant,
    events: Events<'_>,
) -> Result<Outcome> {
    let Diagnosis {
        program, faults, ..
    } = diagnosis;
    let queue = queue::fill(diagnosis, seed);
    log::debug!("{} candidates are worth trying", queue.len());
    let mut stats = Stats {
        candidates: queue.len(),
        ..Stats::default()
    };
    let mut chooser = Chooser::new(program, judge, faults.len(), events);
    // The rest of the budget is for confirming what was found.
    let last_wave = deadline - deadline.saturating_duration_since(Instant::now()) / 5;
    let (mut rest, mut size) = (&queue[..], FIRST_WAVE);
    let untried = loop {
        let rivals = |chooser: &Chooser<'_>| {
            rest.partition_point(|entry| entry.weight > chooser.score_to_beat())
        };
        let is_late = Instant::now() >= last_wave;
        if rivals(&chooser) == 0 || is_late {
            chooser.confirm_firsts(deadline)?;
            if rivals(&chooser) == 0 || is_late {
                break rivals(&chooser);
            }
        }
        let entries;
        (entries, rest) = rest.split_at(rivals(&chooser).max(FIRST_WAVE).min(size).min(rest.len()));
        size = (size * 2).min(LARGEST_WAVE);
        events(Event::Stage("Trying", count(entries.len(), "candidate")));
        let candidates: Vec<_> = entries.iter().map(|entry| &entry.candidate).collect();
        let wave = judge.wave(&candidates, last_wave, &|done, total| {
            events(Event::Progress { done, total })
        })?;
        stats.compiled += wave.compiled;
        stats.tested += wave.tested;
        for (position, verdict) in wave.verdicts {
            let queue::Entry { candidate, weight } = &entries[position];
            let touched = (0..faults.len())
                .filter(|&fault| judge.touches(candidate, fault))
                .count();
            let aim = verdict
                .cured
                .iter()
                .map(|&fault| Aim::of(&faults[fault]))
                .max()
                .unwrap_or(Aim::NoCrash);
            chooser.add(Contender::new(
                candidate.clone(),
                *weight,
                verdict,
                touched,
                aim,
            ));
        }
    };
    Ok(Outcome {
        choice: chooser.finish(deadline)?,
        stats,
        untried,
    })
}
