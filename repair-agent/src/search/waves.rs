//! Judges candidates in waves until more search is unlikely to change the first fixes.

use std::time::Instant;

use super::Events;
use super::choice::{Choice, Chooser};
use super::contracts::Offers;
use super::queue::{self, Entry};
use crate::diagnose::{Diagnosis, Fault};
use crate::error::Result;
use crate::findings::{Event, FixKind, Stats, count};
use crate::propose::Candidate;

use crate::rank::{Aim, Contender};

use crate::validate::{Judge, Verdict};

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
    offers: Offers,
    judge: &Judge<'_>,
    seed: u64,
    deadline: Instant,
    events: Events<'_>,
) -> Result<Outcome> {
    let queue = queue::fill(diagnosis, seed);
    log::debug!("{} candidates are worth trying", queue.len());
    let mut search = Search {
        faults: &diagnosis.faults,
        judge,
        events,
        // The rest of the budget is for confirming what was found.
        last_wave: deadline - deadline.saturating_duration_since(Instant::now()) / 5,
        chooser: Chooser::new(diagnosis.program, judge, diagnosis.faults.len(), events),
        stats: Stats {
            candidates: queue.len() + offers.vouched.len(),
            ..Stats::default()
        },
    };
    let (mut rest, mut size) = (&queue[..], FIRST_WAVE);
    let mut vouched = offers.vouched;
    let untried = loop {
        let rivals = |chooser: &Chooser<'_>| {
            rest.partition_point(|entry| entry.weight > chooser.score_to_beat())
        };
        let is_late = Instant::now() >= search.last_wave;
        if (rivals(&search.chooser) == 0 || is_late) && vouched.is_empty() {
            search.chooser.confirm_firsts(deadline)?;
            if rivals(&search.chooser) == 0 || is_late {
                break rivals(&search.chooser);
            }
        }
        let entries;
        (entries, rest) = rest.split_at(
            rivals(&search.chooser)
                .max(FIRST_WAVE)
                .min(size)
                .min(rest.len()),
        );
        size = (size * 2).min(LARGEST_WAVE);
        search.wave(entries)?;
        // Contract fixes join after one wave, so that a change of the code can stand beside them.
        for (candidate, verdict) in vouched.drain(..) {
            search.add(candidate.prior, candidate, verdict);
        }
    };
    if !search.chooser.is_content() {
        search.stats.candidates += offers.last_resorts.len();
        let entries = offers.last_resorts.into_iter().map(|candidate| Entry {
            weight: candidate.prior,
            candidate,
        });
        search.wave(&entries.collect::<Vec<_>>())?;
    }
    Ok(Outcome {
        choice: search.chooser.finish(deadline)?,
        stats: search.stats,
        untried,
    })
}

struct Search<'a> {
    faults: &'a [Fault],
    judge: &'a Judge<'a>,
    events: Events<'a>,
    /// No candidate is started after this.
    last_wave: Instant,
    chooser: Chooser<'a>,
    stats: Stats,
}

impl Search<'_> {
    fn wave(&mut self, entries: &[Entry]) -> Result<()> {
        if entries.is_empty() || Instant::now() >= self.last_wave {
            return Ok(());
        }
        let events = self.events;
        events(Event::Stage("Trying", count(entries.len(), "candidate")));
        let candidates: Vec<_> = entries.iter().map(|entry| &entry.candidate).collect();
        let wave = self
            .judge
            .wave(&candidates, self.last_wave, &|done, total| {
                events(Event::Progress { done, total })
            })?;
        self.stats.compiled += wave.compiled;
        self.stats.tested += wave.tested;
        for (position, verdict) in wave.verdicts {
            let Entry { candidate, weight } = &entries[position];
            self.add(*weight, candidate.clone(), verdict);
        }
        Ok(())
    }

    fn add(&mut self, weight: f64, candidate: Candidate, verdict: Verdict) {
        let is_code = candidate.effect.kind() == FixKind::Implementation;
        let touched = (0..self.faults.len())
            .filter(|&fault| is_code && self.judge.touches(&candidate, fault))
            .count();
        let aim = verdict
            .cured
            .iter()
            .map(|&fault| Aim::of(&self.faults[fault]))
            .max();
        self.chooser.add(Contender::new(
            candidate,
            weight,
            verdict,
            touched,
            aim.unwrap_or(Aim::NoCrash),
        ));
    }
}
