//! Chooses the fixes to show, and has each one confirmed before it is.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use itertools::Itertools;

use super::Events;
use crate::error::Result;
use crate::findings::{Event, FixKind, LEAST_SHARE, MOST_FIXES, Rank, may_replace};
use crate::rank::{self, Contender};
use crate::source::Program;
use crate::validate::{Confirmation, Judge};

/// How many fixes may fail their confirmation once the budget is spent.
const LATE_FAILURES: usize = 2;

/// The fixes to show.
#[derive(Debug, Default)]
pub struct Choice {
    /// Faults that one patch cures, by position, each group with its fixes, best first.
    pub groups: Vec<(BTreeSet<usize>, Vec<Confirmed>)>,
    /// Whether the first fixes together leave no test failing.
    pub cures_all: bool,
}

/// Keeps the candidates that passed, and what confirmation made of them.
pub struct Chooser<'a> {
    program: &'a Program,
    judge: &'a Judge<'a>,
    faults: usize,
    events: Events<'a>,
    contenders: Vec<Contender>,
    /// The turn that each of those had in the queue.
    turns: Vec<usize>,
    /// `None` for those that failed it.
    confirmations: BTreeMap<usize, Option<Confirmation>>,
}

/// A fix that may be shown.
pub type Confirmed = (Contender, Confirmation, Rank);

/// A first fix, and the faults that it is shown for.
type Pick = (usize, BTreeSet<usize>);

impl<'a> Chooser<'a> {
    pub fn new(
        program: &'a Program,
        judge: &'a Judge<'a>,
        faults: usize,
        events: Events<'a>,
    ) -> Self {
        Self {
            program,
            judge,
            faults,
            events,
            contenders: Vec::new(),
            turns: Vec::new(),
            confirmations: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, contender: Contender, turn: usize) {
        let generated = contender
            .verdict
            .generated
            .as_ref()
            .map(|it| (it.broken.len(), it.open.len(), it.changed.len(), it.cured));
        log::debug!(
            "{:.4} for: {}; broken, open, changed, cured: {generated:?}",
            contender.score,
            contender.candidate.summary
        );
        self.contenders.push(contender);
        self.turns.push(turn);
    }

    /// The score that a new candidate needs to come first for some fault.
    pub fn score_to_beat(&self) -> f64 {
        let firsts = self.firsts();

        let scores = firsts
            .iter()
            .map(|&(first, _)| self.contenders[first].bar());
        if self.covers_all() {
            scores.fold(f64::INFINITY, f64::min)
        } else {
            0.0
        }
    }

    /// Whether each fault has a fix that goes against no test.
    pub fn is_content(&self) -> bool {
        self.covers_all()
            && !self
                .firsts()
                .iter()
                .any(|&(it, _)| self.contenders[it].overrules())
    }

    fn covers_all(&self) -> bool {
        self.firsts()
            .iter()
            .map(|(_, faults)| faults.len())
            .sum::<usize>()
            == self.faults
    }

    /// Confirms first fixes until all of them are confirmed.
    pub fn confirm_firsts(&mut self, deadline: Instant) -> Result<()> {
        let mut late_failures = 0;
        while let Some((first, _)) = self
            .firsts()
            .into_iter()
            .find(|(it, _)| !self.confirmations.contains_key(it))
        {
            if late_failures >= LATE_FAILURES {
                self.confirmations.insert(first, None);
            } else if self.confirm(first)?.is_none() && Instant::now() >= deadline {
                late_failures += 1;
            }
        }
        Ok(())
    }

    /// Settles the first fixes, which must hold together, and adds alternatives while time lasts.
    pub fn finish(&mut self, deadline: Instant) -> Result<Choice> {
        let (firsts, together) = loop {
            self.confirm_firsts(deadline)?;
            let firsts = self.firsts();
            let together = match &firsts[..] {
                [] => None,
                [(only, _)] => self.confirmations[only].clone(),
                [.., (last, _)] => match self.confirm_together(&firsts)? {
                    None => {
                        self.confirmations.insert(*last, None);
                        continue;
                    }
                    confirmed => confirmed,
                },
            };
            break (firsts, together);
        };
        let mut groups = Vec::new();
        for (first, faults) in self.join_neighbours(firsts) {
            let fixes = self.with_alternatives(first, &faults, deadline)?;
            groups.push((faults, fixes));
        }
        Ok(Choice {
            groups,
            cures_all: together.is_some_and(|it| it.leaves_no_failure),
        })
    }

    /// The best fix, then the best for the faults that it leaves, and so on, but for those that a later one makes needless.
    fn firsts(&self) -> Vec<Pick> {
        let (mut open, mut firsts) = (
            (0..self.faults).collect::<BTreeSet<_>>(),
            Vec::<Pick>::new(),
        );
        for index in rank::order(&self.contenders, &open) {
            let contender = &self.contenders[index];
            let mut cured = &contender.verdict.cured & &open;
            let combines = firsts
                .iter()
                .all(|&(it, _)| !self.contenders[it].candidate.overlaps(&contender.candidate));
            if !cured.is_empty()
                && combines
                && !matches!(self.confirmations.get(&index), Some(None))
            {
                open = &open - &cured;
                let is_needless = |(earlier, faults): &mut Pick| {
                    let earlier = &self.contenders[*earlier];
                    faults.is_subset(&contender.verdict.cured)
                        && may_replace(
                            (contender.kind(), contender.score),
                            (earlier.kind(), earlier.score),
                        )
                };
                cured.extend(firsts.extract_if(.., is_needless).flat_map(|it| it.1));
                firsts.push((index, cured));
            }
        }
        firsts
    }

    /// Makes one patch of first fixes that stand too close to have a diff each.
    fn join_neighbours(&mut self, firsts: Vec<Pick>) -> Vec<Pick> {
        let mut joined: Vec<Pick> = Vec::new();
        for (mut first, mut faults) in firsts {
            let adjoins = |this: &Self, a: usize, b: usize| {
                this.contenders[a]
                    .candidate
                    .adjoins(&this.contenders[b].candidate, this.program)
            };
            while let Some(position) = joined
                .iter()
                .position(|&(other, _)| adjoins(self, other, first))
            {
                let (other, others) = joined.remove(position);
                self.contenders.push(
                    self.contenders[other]
                        .clone()
                        .joined(self.contenders[first].clone()),
                );
                self.turns.push(self.turns[other]);
                first = self.contenders.len() - 1;
                faults.extend(others);
            }
            joined.push((first, faults));
        }
        joined
    }

    fn with_alternatives(
        &mut self,
        first: usize,
        faults: &BTreeSet<usize>,
        deadline: Instant,
    ) -> Result<Vec<Confirmed>> {
        let mut fixes: Vec<Confirmed> = Vec::new();
        let order = rank::order(&self.contenders, faults);
        let others = order
            .iter()
            .copied()
            .filter(|&it| it != first && self.contenders[it].verdict.cured.is_superset(faults));
        let line: Vec<_> = [first].into_iter().chain(others).collect();
        for (position, &index) in line.iter().enumerate() {
            let contender = self.contenders[index].clone();
            let kinds = fixes
                .iter()
                .map(|(it, ..)| it.kind())
                .chain([contender.kind()]);
            // Each kind of fix is another answer to the fault, and has a place kept for it.
            let later = line[position..]
                .iter()
                .map(|&it| self.contenders[it].kind());
            let waiting = later
                .unique()
                .filter(|it| !kinds.clone().contains(it))
                .count();
            let mut alike = fixes
                .iter()
                .map(|(it, ..)| it)
                .filter(|it| it.kind() == contender.kind());
            let is_worthy = alike.all(|it| {
                !it.candidate
                    .parts
                    .iter()
                    .all(|part| contender.candidate.parts.contains(part))
                    && !it.behaves_like(&contender)
                    && (it.leaves_open() || !contender.leaves_open())
                    && contender.score >= it.score * LEAST_SHARE
            });
            if index == first
                || (is_worthy && fixes.len() + waiting < MOST_FIXES && Instant::now() < deadline)
            {
                fixes.extend(
                    self.confirm(index)?
                        .map(|confirmation| (contender, confirmation, self.rank(index, &order))),
                );
            }
        }
        Ok(fixes)
    }

    /// Numbers that sort as `order` does, and so let the fixes of several shards be sorted alike.
    fn rank(&self, index: usize, order: &[usize]) -> Rank {
        let contender = &self.contenders[index];
        let mut ahead = order.iter().take_while(|&&it| it != index);
        let is_doubtful = ahead.any(|&it| self.contenders[it].kind() == FixKind::Strengthen);
        let tier = match contender.kind() {
            FixKind::Weaken if contender.bar().is_infinite() => 5.0,
            FixKind::Implementation if !is_doubtful => 4.0,
            FixKind::Strengthen if !contender.overrules() => 3.0,
            FixKind::Implementation => 2.0,
            FixKind::Weaken => 1.0,
            FixKind::Strengthen => 0.0,
        };
        Rank {
            score: tier + contender.score.min(0.999),
            ties: [contender.candidate.size(), self.turns[index]],
        }
    }

    fn confirm(&mut self, index: usize) -> Result<Option<Confirmation>> {
        if let Some(known) = self.confirmations.get(&index) {
            return Ok(known.clone());
        }
        let Contender {
            candidate, verdict, ..
        } = &self.contenders[index];
        (self.events)(Event::Stage("Confirming", "a fix with all tests".into()));
        let confirmation = self.judge.confirm(&[candidate], &verdict.cured)?;
        if confirmation.is_some() {
            let (file, start) = (
                &self.program[candidate.parts[0].file],
                candidate.parts[0].edits[0].range.start,
            );
            (self.events)(Event::Stage(
                "Found",
                format!(
                    "{}:{}: {}",
                    file.path,
                    file.line_of(start),
                    candidate.summary
                ),
            ));
        }
        self.confirmations.insert(index, confirmation.clone());
        Ok(confirmation)
    }

    fn confirm_together(&self, firsts: &[Pick]) -> Result<Option<Confirmation>> {
        (self.events)(Event::Stage(
            "Confirming",
            "the first fixes together".into(),
        ));
        let candidates: Vec<_> = firsts
            .iter()
            .map(|&(it, _)| &self.contenders[it].candidate)
            .collect();
        self.judge.confirm(
            &candidates,
            &firsts
                .iter()
                .flat_map(|(_, faults)| faults)
                .copied()
                .collect(),
        )
    }
}
