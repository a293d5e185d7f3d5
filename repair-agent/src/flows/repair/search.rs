//! Judges candidates in waves until more search is unlikely to change the first fixes.

use std::time::{Duration, Instant};

use itertools::Itertools;
use repair_core::propose::experiments::Lead;
use repair_core::propose::{Entry, Queue};
use repair_core::rank::ScoredFix;
use repair_lab::interrupt;
use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::fault::Fault;
use repair_model::findings::{Event, Events, FixKind, Stats, count};
use repair_model::verdict::{Judge, PASSED_TEST, Verdict};
use repair_syntax::source::{Program, SiteId};

use super::shortlist::{Chosen, Shortlist};

/// Most faults have their fix among the likeliest few, and a build of those alone is quick.
const FIRST_WAVE: usize = 96;
const USUAL_WAVE: usize = 320;
const LARGEST_WAVE: usize = 1200;
/// Candidates are given up that together have less than this share of the weight that was tried in vain.
const FORLORN: f64 = 0.2;
/// Second edits are built on this many first ones, and weigh this share of the lighter of the two.
const MOST_BASES: usize = 3;
const SECOND_EDIT: f64 = 0.2;

/// Makes experiments, given the weight that their candidates must beat and a deadline.
type Experiments<'a> = &'a dyn Fn(f64, Instant) -> Result<Vec<Lead>>;

/// Adds candidates from elsewhere to a search that has run out of its own, and gives notes.
pub type Outsider<'a> = &'a dyn Fn(&mut Search<'_>) -> Result<Vec<String>>;

/// What a search came to.
#[derive(Debug)]
pub struct SearchResult {
    pub chosen: Chosen,
    /// Every candidate that passed, shown or not.
    pub passing: Vec<ScoredFix>,
    pub stats: Stats,
    /// How many candidates the budget left untried, though they could have come first.
    pub untried: usize,
    pub notes: Vec<String>,
}

impl SearchResult {
    /// The sites at which a change of the code cures one of `faults`, from the likeliest change.
    pub fn cures(&self, program: &Program, faults: &[usize]) -> Vec<SiteId> {
        let is_cure = |fix: &&ScoredFix| {
            // An edit to a constant only borrows the site of some statement.
            let function = program.node(program[program[fix.candidate.site].function].node);
            fix.candidate.edits().any(|it| function.holds(&it.range))
                && fix.candidate.effect.kind() == FixKind::Implementation
                && faults.iter().any(|it| fix.verdict.cured.contains(it))
        };
        let cures = self.passing.iter().filter(is_cure);
        let cures = cures.sorted_by(|a, b| b.odds.total_cmp(&a.odds));
        cures.map(|it| it.candidate.site).unique().collect()
    }
}

/// A search for the fixes of some faults.
pub struct Search<'a> {
    faults: &'a [Fault],
    judge: &'a dyn Judge,
    events: Events<'a>,
    deadline: Instant,
    /// No candidate is started after this.
    last_wave: Instant,
    queue: Queue<'a>,
    shortlist: Shortlist<'a>,
    /// The candidates so far that cured no fault, heaviest first, each with how far it took the tests.
    tried: Vec<(Entry, usize)>,
    last_resorts: Vec<Entry>,
    /// The candidates that need a build each, and wait for the cheaper ones.
    postponed: Vec<Entry>,
    stats: Stats,
    notes: Vec<String>,
}

impl<'a> Search<'a> {
    pub fn new(
        program: &'a Program,
        faults: &'a [Fault],
        queue: Queue<'a>,
        judge: &'a dyn Judge,
        events: Events<'a>,
        deadline: Instant,
    ) -> Self {
        Self {
            faults,
            judge,
            events,
            deadline,
            // The rest of the budget is for confirming what was found.
            last_wave: deadline - deadline.saturating_duration_since(Instant::now()) / 5,
            queue,
            shortlist: Shortlist::new(program, judge, faults, events),
            tried: Vec::new(),
            last_resorts: Vec::new(),
            postponed: Vec::new(),
            stats: Stats::default(),
            notes: Vec::new(),
        }
    }

    /// Judges the queue, the `leads` of earlier experiments, those of the `later` ones, and what the `outsider` has.
    pub fn run(
        mut self,
        leads: Vec<Lead>,
        later: Experiments<'_>,
        outsider: Outsider<'_>,
    ) -> Result<SearchResult> {
        log::debug!("{} candidates are worth trying", self.queue.total());
        let chosen = match interrupt::survive(self.search(leads, later, outsider))? {
            Some(chosen) => chosen,
            None => {
                interrupt::heed();
                let subject = "with the best fixes so far; Ctrl-C again drops them";
                (self.events)(Event::Stage("Stopping", subject.into()));
                interrupt::survive(self.shortlist.finish(Instant::now()))?.unwrap_or_default()
            }
        };
        self.stats.candidates += self.queue.total();
        Ok(SearchResult {
            chosen,
            stats: self.stats,
            untried: self.rivals() + self.postponed_rivals(),
            passing: self.shortlist.passing().into_iter().cloned().collect(),
            notes: self.notes,
        })
    }

    /// The faults whose first fix is not likely, if they have one.
    pub fn unsure(&self) -> Vec<usize> {
        let settled = self.shortlist.settled();
        (0..self.faults.len())
            .filter(|it| !settled.contains(it))
            .collect()
    }

    /// Judges one more `candidate` at once, with `time` for that and for what is left to do. Gives its score if it passes.
    pub fn offer(
        &mut self,
        weight: f64,
        candidate: Candidate,
        time: Duration,
    ) -> Result<Option<ScoredFix>> {
        self.deadline = self.deadline.max(Instant::now() + time);
        let mut wave = self.judge.wave(&[&candidate], &|_, _| 1, self.deadline)?;
        self.stats.candidates += 1;
        let entry = Entry {
            weight,
            candidate,
            arrival: self.queue.total(),
        };
        let fix = wave
            .verdicts
            .remove(&0)
            .map(|it| ScoredFix::new(entry, it, self.faults));
        fix.iter().for_each(|it| self.shortlist.add(it.clone()));
        Ok(fix)
    }

    fn search(
        &mut self,
        leads: Vec<Lead>,
        later: Experiments<'_>,
        outsider: Outsider<'_>,
    ) -> Result<Chosen> {
        if !self.is_late() {
            let first = self.queue.take(FIRST_WAVE);
            self.wave(first)?;
        }
        // Contract fixes join after one wave, so that a change of the code can stand beside them.
        self.follow(leads);
        self.next_wave(USUAL_WAVE)?;
        // One clause stops the tests of several mistakes. An edit that cures some of those is half a fix already.
        if !self.shortlist.is_content() {
            self.build_on_advances(PASSED_TEST);
        }
        if !self.is_late() {
            let soon =
                Instant::now() + self.last_wave.saturating_duration_since(Instant::now()) / 3;
            self.follow(later(self.shortlist.weight_to_beat(), soon)?);
        }
        self.drain()?;
        if !self.shortlist.is_content() {
            self.build_on_advances(1);
            self.drain()?;
        }
        self.drain_postponed()?;
        if !self.shortlist.is_content() {
            let mut entries = std::mem::take(&mut self.last_resorts);
            entries.retain(|it| self.queue.owns(&it.candidate));
            self.stats.candidates += entries.len();
            // They are few, and a search that has used up its time needs them most.
            self.last_wave = self.deadline;
            self.wave(entries)?;
        }
        self.notes = outsider(self)?;
        self.shortlist.finish(self.deadline)
    }

    fn follow(&mut self, leads: Vec<Lead>) {
        let mut untried = Vec::new();
        for (arrival, lead) in leads.into_iter().enumerate() {
            let entry = |candidate: Candidate| Entry {
                weight: candidate.prior,
                candidate,
                arrival,
            };
            match lead {
                Lead::Untried(weight, candidate) => untried.push((weight, candidate)),
                Lead::LastResort(candidate) => self.last_resorts.push(entry(candidate)),
                // Every shard takes these: they cost nothing more, and bear on the rank of the others.
                Lead::Judged(candidate, verdict) => {
                    self.stats.candidates += usize::from(self.queue.owns(&candidate));
                    self.add(entry(candidate), verdict);
                }
            }
        }
        self.queue.extend(untried);
    }

    /// How many waiting candidates could come first for some fault.
    fn rivals(&self) -> usize {
        self.queue.above(self.shortlist.weight_to_beat())
    }

    /// The same for the postponed ones.
    fn postponed_rivals(&self) -> usize {
        let least = self.shortlist.weight_to_beat();
        self.postponed.iter().filter(|it| it.weight > least).count()
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.last_wave
    }

    /// Judges waves until the first fixes are confirmed, and nothing that waits could beat them.
    fn drain(&mut self) -> Result<()> {
        let mut size = USUAL_WAVE;
        loop {
            if self.rivals() == 0 || self.is_late() {
                self.shortlist.confirm_firsts(self.deadline)?;
                if self.rivals() == 0 || self.is_late() {
                    return Ok(());
                }
            }
            size = (size * 2).min(LARGEST_WAVE);
            self.next_wave(size)?;
            let in_vain: f64 = self.tried.iter().map(|(entry, _)| entry.weight).sum();
            self.queue.drop_lightest(in_vain * FORLORN);
        }
    }

    /// Judges the heaviest rivals, if there are any, and no more than `most`.
    fn next_wave(&mut self, most: usize) -> Result<()> {
        if self.rivals() == 0 || self.is_late() {
            return Ok(());
        }
        let entries = self.queue.take(self.rivals().clamp(FIRST_WAVE, most));
        self.wave(entries)
    }

    /// The same for the postponed candidates, heaviest first.
    fn drain_postponed(&mut self) -> Result<()> {
        while self.postponed_rivals() > 0 && !self.is_late() {
            self.postponed.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let due = self.postponed_rivals().min(USUAL_WAVE);
            let entries = self.postponed.drain(..due).collect();
            self.wave(entries)?;
            self.shortlist.confirm_firsts(self.deadline)?;
        }
        Ok(())
    }

    /// Queues a second edit for each of the candidates that took the tests furthest, by at least `least`.
    fn build_on_advances(&mut self, least: usize) {
        let advanced = self.tried.iter().filter(|(_, advance)| *advance >= least);
        let merit = |(entry, advance): &(Entry, usize)| entry.weight * *advance as f64;
        let bases = advanced
            .sorted_by(|a, b| merit(b).total_cmp(&merit(a)))
            .take(MOST_BASES);
        let pairs = bases.flat_map(|(base, _)| {
            // The first edit decides which shard has a pair, so the second may be any shard's.
            let tried = self.tried.iter().map(|(entry, _)| entry);
            let is_heavier = |ours: &&Entry, theirs: &&Entry| ours.weight >= theirs.weight;
            let seconds = tried
                .merge_by(self.queue.elsewhere(), is_heavier)
                .filter(|entry| !entry.candidate.overlaps(&base.candidate));
            seconds.take(USUAL_WAVE).map(|second| {
                let pair = base.candidate.clone().joined(second.candidate.clone());
                (SECOND_EDIT * base.weight.min(second.weight), pair)
            })
        });
        self.queue.extend(pairs.collect());
    }

    fn wave(&mut self, mut entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() || self.is_late() {
            return Ok(());
        }
        (self.events)(Event::Stage("Trying", count(entries.len(), "candidate")));
        let start = Instant::now();
        let candidates = entries.iter().map(|entry| &entry.candidate).collect_vec();
        let faults = self.faults;
        let still_wanted = |position: usize, verdict: &Verdict| {
            let fix = ScoredFix::new(entries[position].clone(), verdict.clone(), faults);
            let cures_all = verdict.cured.len() == faults.len();
            let is_wanted = |it: &Entry| !cures_all || it.weight >= fix.weight_to_join();
            entries
                .iter()
                .rposition(is_wanted)
                .map_or(0, |last| last + 1)
        };
        let mut wave = self
            .judge
            .wave(&candidates, &still_wanted, self.last_wave)?;
        // The rest wait again, tried or not, so that the result does not depend on which run ended first.
        let limits = wave.verdicts.iter().map(|(&at, it)| still_wanted(at, it));
        let wanted = limits.min().unwrap_or(entries.len());
        self.queue.restore(entries.split_off(wanted));
        self.stats.compiled += wave.compiled;
        self.stats.tested += wave.tested;
        self.stats.candidates_judged += wave.tested + wave.refused;
        self.stats.judging_seconds += start.elapsed().as_secs_f64();
        for (position, entry) in entries.into_iter().enumerate() {
            if wave.postponed.contains(&position) {
                self.postponed.push(entry);
                continue;
            }
            log::trace!("{:.4} tried: {}", entry.weight, entry.candidate.summary);
            let advance = wave.advances.get(&position).copied().unwrap_or(0);
            match wave.verdicts.remove(&position) {
                Some(verdict) => self.add(entry, verdict),
                None => self.tried.push((entry, advance)),
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry, verdict: Verdict) {
        let fix = ScoredFix::new(entry, verdict, self.faults);
        self.shortlist.add(fix);
    }
}
