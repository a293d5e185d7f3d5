//! Judges candidates in waves until more search is unlikely to change the first fixes.

use std::time::Instant;

use itertools::Itertools;

use super::Events;
use super::choice::{Choice, Chooser};
use super::contracts::Offers;
use super::queue::{Entry, Queue};
use crate::diagnose::{Diagnosis, Fault};
use crate::error::Result;
use crate::findings::{Event, FixKind, Stats, count};
use crate::lab::interrupt;
use crate::rank::{Aim, Contender};
use crate::validate::{Judge, Verdict};

const FIRST_WAVE: usize = 320;
const LARGEST_WAVE: usize = 1200;
/// About the largest share of a hole's weight that one of its fixes gets.
const BEST_FILL: f64 = 0.5;
/// Second edits are built on this many first ones, and weigh this share of the lighter of the two.
const MOST_BASES: usize = 3;
const SECOND_EDIT: f64 = 0.2;

/// What a search came to.
#[derive(Debug)]
pub struct Outcome {
    pub choice: Choice,
    pub stats: Stats,
    /// How many candidates the budget left untried, though they could have come first.
    pub untried: usize,
}

/// Searches for fixes until `deadline`.
pub fn search<'a>(
    diagnosis: &'a Diagnosis<'a>,
    queue: Queue<'a>,
    offers: Offers,
    judge: &'a Judge<'a>,
    deadline: Instant,
    events: Events<'a>,
) -> Result<Outcome> {
    let mut search = Search {
        faults: &diagnosis.faults,
        judge,
        events,
        deadline,
        // The rest of the budget is for confirming what was found.
        last_wave: deadline - deadline.saturating_duration_since(Instant::now()) / 5,
        queue,
        chooser: Chooser::new(diagnosis.program, judge, diagnosis.faults.len(), events),
        tried: Vec::new(),
        stats: Stats::default(),
    };
    log::debug!("{} candidates are worth trying", search.queue.total());
    let choice = match interrupt::survive(search.all(offers))? {
        Some(choice) => choice,
        None => {
            interrupt::heed();
            events(Event::Stage(
                "Stopping",
                "with the best fixes so far; Ctrl-C again drops them".into(),
            ));
            interrupt::survive(search.chooser.finish(Instant::now()))?.unwrap_or_default()
        }
    };
    search.stats.candidates += search.queue.total();
    Ok(Outcome {
        choice,
        stats: search.stats,
        untried: search.rivals(),
    })
}

struct Search<'a> {
    faults: &'a [Fault],
    judge: &'a Judge<'a>,
    events: Events<'a>,
    deadline: Instant,
    /// No candidate is started after this.
    last_wave: Instant,
    queue: Queue<'a>,
    chooser: Chooser<'a>,
    /// The candidates so far that cured no fault, heaviest first, each with how far it took the tests.
    tried: Vec<(Entry, usize)>,
    stats: Stats,
}

impl Search<'_> {
    fn all(&mut self, offers: Offers) -> Result<Choice> {
        let first = self.queue.take(FIRST_WAVE);
        self.wave(first)?;
        // Contract fixes join after one wave, so that a change of the code can stand beside them.
        // Every shard takes them all: they are judged already, and bear on the rank of the others.
        for (turn, (candidate, verdict)) in offers.vouched.into_iter().enumerate() {
            self.stats.candidates += usize::from(self.queue.owns(&candidate));
            self.add(Entry::of_offer((turn, candidate)), verdict);
        }
        self.force_values()?;
        self.drain()?;
        if !self.chooser.is_content() {
            self.build_on_advances();
            self.drain()?;
        }
        if !self.chooser.is_content() {
            let entries = offers
                .last_resorts
                .into_iter()
                .enumerate()
                .map(Entry::of_offer);
            let entries = entries
                .filter(|it| self.queue.owns(&it.candidate))
                .collect_vec();
            self.stats.candidates += entries.len();
            self.wave(entries)?;
        }
        self.chooser.finish(self.deadline)
    }

    /// How many waiting candidates could come first for some fault.
    fn rivals(&self) -> usize {
        self.queue.above(self.chooser.score_to_beat())
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.last_wave
    }

    /// Judges waves until the first fixes are confirmed, and nothing that waits could beat them.
    fn drain(&mut self) -> Result<()> {
        let mut size = FIRST_WAVE;
        loop {
            if self.rivals() == 0 || self.is_late() {
                self.chooser.confirm_firsts(self.deadline)?;
                if self.rivals() == 0 || self.is_late() {
                    return Ok(());
                }
            }
            size = (size * 2).min(LARGEST_WAVE);
            let entries = self.queue.take(self.rivals().clamp(FIRST_WAVE, size));
            self.wave(entries)?;
        }
    }

    /// Queues the code that angelic values ask for, unless a fix in hand is too good for that to matter.
    fn force_values(&mut self) -> Result<()> {
        let holes = self.queue.holes(self.chooser.score_to_beat() / BEST_FILL);
        if holes.is_empty() || self.is_late() {
            return Ok(());
        }
        (self.events)(Event::Stage(
            "Forcing",
            format!("the values of {}", count(holes.len(), "expression")),
        ));
        let soon = Instant::now() + self.last_wave.saturating_duration_since(Instant::now()) / 3;
        let constraints = self.judge.force(&holes.iter().collect_vec(), soon)?;
        log::debug!("{} have angelic values", constraints.len());
        self.queue.fill(
            constraints
                .into_iter()
                .map(|(at, it)| (&holes[at], it))
                .collect_vec(),
        );
        Ok(())
    }

    /// Queues a second edit for each of the candidates that took the tests furthest.
    fn build_on_advances(&mut self) {
        let advanced = self.tried.iter().filter(|(_, advance)| *advance > 0);
        let merit = |(entry, advance): &(Entry, usize)| entry.weight * *advance as f64;
        let bases = advanced
            .sorted_by(|a, b| merit(b).total_cmp(&merit(a)))
            .take(MOST_BASES);
        let pairs = bases.flat_map(|(base, _)| {
            // The first edit decides which shard has a pair, so the second may be any shard's.
            let seconds = (self.tried.iter().map(|(it, _)| it))
                .merge_by(self.queue.elsewhere(), |ours, theirs| {
                    ours.weight >= theirs.weight
                })
                .filter(|it| !it.candidate.overlaps(&base.candidate));
            seconds.take(FIRST_WAVE).map(|second| {
                let pair = base.candidate.clone().joined(second.candidate.clone());
                (SECOND_EDIT * base.weight.min(second.weight), pair)
            })
        });
        self.queue.extend(pairs.collect());
    }

    fn wave(&mut self, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() || self.is_late() {
            return Ok(());
        }
        let (events, start) = (self.events, Instant::now());
        events(Event::Stage("Trying", count(entries.len(), "candidate")));
        let candidates = entries.iter().map(|entry| &entry.candidate).collect_vec();
        let mut wave = self
            .judge
            .wave(&candidates, self.last_wave, &|done, total| {
                events(Event::Progress { done, total })
            })?;
        self.stats.compiled += wave.compiled;
        self.stats.tested += wave.tested;
        self.stats.candidates_judged += wave.tested + wave.refused;
        self.stats.judging_seconds += start.elapsed().as_secs_f64();
        for (position, entry) in entries.into_iter().enumerate() {
            log::trace!("{:.4} tried: {}", entry.weight, entry.candidate.summary);
            match wave.verdicts.remove(&position) {
                Some(verdict) => self.add(entry, verdict),
                None => self
                    .tried
                    .push((entry, wave.advances.get(&position).copied().unwrap_or(0))),
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        Entry {
            candidate,
            weight,
            turn,
        }: Entry,
        verdict: Verdict,
    ) {
        let is_code = candidate.effect.kind() == FixKind::Implementation;
        let touched = self
            .faults
            .iter()
            .filter(|it| is_code && it.suspects.contains_key(&candidate.site))
            .count();
        let aim = verdict
            .cured
            .iter()
            .map(|&fault| Aim::of(&self.faults[fault]))
            .max();
        let aim = aim.unwrap_or(Aim::NoCrash);
        self.chooser.add(
            Contender::new(candidate, weight, verdict, touched, aim),
            turn,
        );
    }
}
