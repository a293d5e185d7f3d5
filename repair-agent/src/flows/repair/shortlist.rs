//! Keeps the candidates that pass, and has each fix confirmed before it is shown.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use itertools::Itertools;
use repair_core::rank::choose::{self, Pick};
use repair_core::rank::{self, ScoredFix, rivals};
use repair_model::candidate::Part;
use repair_model::confidence::{Certainty, Confidence};
use repair_model::error::Result;
use repair_model::fault::Fault;
use repair_model::findings::{Event, Events};
use repair_model::rank::Rank;
use repair_model::verdict::{Confirmation, Judge};
use repair_syntax::source::Program;

/// How many fixes may fail their confirmation once the budget is spent.
const LATE_FAILURES: usize = 2;

/// A fix that may be shown.
#[derive(Debug)]
pub struct Confirmed {
    pub fix: ScoredFix,
    pub confirmation: Confirmation,
    pub rank: Rank,
    pub confidence: Confidence,
}

/// The fixes to show.
#[derive(Debug, Default)]
pub struct Chosen {
    /// Faults that one patch cures, by position, each group with its fixes, best first.
    pub groups: Vec<(BTreeSet<usize>, Vec<Confirmed>)>,
    /// Whether the first fixes together leave no test failing.
    pub cures_all: bool,
}

/// The candidates that passed, and what confirmation made of them.
pub struct Shortlist<'a> {
    program: &'a Program,
    judge: &'a dyn Judge,
    faults: &'a [Fault],
    events: Events<'a>,
    fixes: Vec<ScoredFix>,
    /// By position in `fixes`; `None` for those that failed it.
    confirmations: RefCell<BTreeMap<usize, Option<Confirmation>>>,
    /// The same for several fixes together.
    joint: RefCell<BTreeMap<Vec<usize>, Option<Confirmation>>>,
}

impl<'a> Shortlist<'a> {
    pub fn new(
        program: &'a Program,
        judge: &'a dyn Judge,
        faults: &'a [Fault],
        events: Events<'a>,
    ) -> Self {
        Self {
            program,
            judge,
            faults,
            events,
            fixes: Vec::new(),
            confirmations: RefCell::default(),
            joint: RefCell::default(),
        }
    }

    pub fn add(&mut self, fix: ScoredFix) {
        let generated = fix.verdict.generated.as_ref();
        log::debug!(
            "{:.4} for: {}; broken, open, changed, cured: {:?}",
            fix.odds,
            fix.candidate.summary,
            generated.map(|it| (it.broken.len(), it.open.len(), it.changed.len(), it.cured))
        );
        self.fixes.push(fix);
    }

    /// The weight that a new candidate needs to come first for some fault.
    pub fn weight_to_beat(&self) -> f64 {
        self.firsts_for_all().map_or(0.0, |firsts| {
            let weights = firsts.iter().map(|fix| fix.weight_to_beat());
            weights.fold(f64::INFINITY, f64::min)
        })
    }

    /// Whether each fault has a fix that goes against no test.
    pub fn is_content(&self) -> bool {
        (self.firsts_for_all()).is_some_and(|firsts| !firsts.iter().any(|fix| fix.overrules()))
    }

    /// The faults whose first fix is likely.
    pub fn settled(&self) -> BTreeSet<usize> {
        let (mut firsts, passing) = (self.firsts(), self.passing());
        let confidence = |it: &Pick| rivals::confidence(&self.fixes[it.fix], &passing, self.faults);
        firsts.retain(|it| confidence(it).certainty() == Certainty::Likely);
        cured_by(&firsts)
    }

    /// Confirms first fixes until all of them are confirmed.
    pub fn confirm_firsts(&self, deadline: Instant) -> Result<()> {
        let mut late_failures = 0;
        let is_open = |it: &Pick| !self.confirmations.borrow().contains_key(&it.fix);
        let firsts = self.firsts();
        if firsts.len() > 1 && firsts.iter().any(is_open) {
            self.confirm_together(&firsts)?;
        }
        while let Some(Pick { fix, .. }) = self.firsts().into_iter().find(is_open) {
            if late_failures >= LATE_FAILURES {
                self.reject(fix);
            } else if self.confirm(fix)?.is_none() && Instant::now() >= deadline {
                late_failures += 1;
            }
        }
        Ok(())
    }

    /// Settles the first fixes, which must hold together, and adds alternatives while time lasts.
    pub fn finish(&mut self, deadline: Instant) -> Result<Chosen> {
        let (firsts, together) = loop {
            self.confirm_firsts(deadline)?;
            let firsts = self.firsts();
            let together = match &firsts[..] {
                [] => None,
                [only] => self.confirm(only.fix)?,
                _ => self.confirm_together(&firsts)?,
            };
            match firsts.last() {
                Some(last) if together.is_none() => self.reject(last.fix),
                _ => break (firsts, together),
            }
        };
        let (mut groups, cured) = (Vec::new(), cured_by(&firsts));
        for pick in self.join_neighbours(firsts) {
            self.share(pick.fix, together.as_ref(), &cured);
            let fixes = self.with_alternatives(&pick, deadline)?;
            groups.push((pick.faults, fixes));
        }
        let cures_all = together.is_some_and(|it| it.leaves_no_failure);
        Ok(Chosen { groups, cures_all })
    }

    /// The fixes that have not failed their confirmation.
    pub fn passing(&self) -> Vec<&ScoredFix> {
        let confirmations = self.confirmations.borrow();
        let fixes = self.fixes.iter().enumerate();
        let kept = fixes.filter(|(at, _)| !matches!(confirmations.get(at), Some(None)));
        kept.map(|(_, fix)| fix).collect()
    }

    /// The first fixes, leaving out those that have failed their confirmation.
    fn firsts(&self) -> Vec<Pick> {
        let is_rejected = |it: &usize| matches!(self.confirmations.borrow().get(it), Some(None));
        let order = rank::order(&self.fixes, &(0..self.faults.len()).collect()).into_iter();
        let order = order.map(|(it, _)| it).filter(|it| !is_rejected(it));
        let overlap = |a: &ScoredFix, b: &ScoredFix| a.candidate.overlaps(&b.candidate);
        choose::firsts(Vec::new(), &self.fixes, order, overlap)
    }

    /// The same, if each fault has one.
    fn firsts_for_all(&self) -> Option<Vec<&ScoredFix>> {
        let firsts = self.firsts();
        let cured: usize = firsts.iter().map(|it| it.faults.len()).sum();
        let fixes = firsts.iter().map(|it| &self.fixes[it.fix]);
        (cured == self.faults.len()).then(|| fixes.collect())
    }

    /// Makes one patch of first fixes that stand too close to have a diff each.
    fn join_neighbours(&mut self, firsts: Vec<Pick>) -> Vec<Pick> {
        let (fixes, mut joined) = (&mut self.fixes, Vec::<Pick>::new());
        let adjoin = |a: &ScoredFix, b: &ScoredFix| a.candidate.adjoins(&b.candidate, self.program);
        for mut pick in firsts {
            while let Some(at) =
                (joined.iter()).position(|it| adjoin(&fixes[it.fix], &fixes[pick.fix]))
            {
                let other = joined.remove(at);
                fixes.push(fixes[other.fix].clone().joined(fixes[pick.fix].clone()));
                pick.fix = fixes.len() - 1;
                pick.faults.extend(other.faults);
            }
            joined.push(pick);
        }
        joined
    }

    fn with_alternatives(&self, pick: &Pick, deadline: Instant) -> Result<Vec<Confirmed>> {
        let order = rank::order(&self.fixes, &pick.faults);
        let ranks: BTreeMap<_, _> = order.iter().copied().collect();
        let passing = self.passing();
        let confirm = |fix: usize| {
            let is_due = fix == pick.fix || Instant::now() < deadline;
            let confirmation = if is_due { self.confirm(fix)? } else { None };
            Ok(confirmation.map(|confirmation| Confirmed {
                fix: self.fixes[fix].clone(),
                confirmation,
                rank: ranks[&fix],
                confidence: rivals::confidence(&self.fixes[fix], &passing, self.faults),
            }))
        };
        let order = order.iter().map(|it| it.0);
        let mut shown = choose::with_alternatives(pick, &self.fixes, order, confirm)?;
        // What the ranking puts behind a fix is not called surer than it.
        for at in 1..shown.len() {
            if shown[at].confidence > shown[at - 1].confidence {
                shown[at].confidence = shown[at - 1].confidence;
            }
        }
        Ok(shown)
    }

    fn reject(&self, fix: usize) {
        self.confirmations.borrow_mut().insert(fix, None);
    }

    fn confirm(&self, fix: usize) -> Result<Option<Confirmation>> {
        if let Some(known) = self.confirmations.borrow().get(&fix) {
            return Ok(known.clone());
        }
        let (candidate, cured) = (&self.fixes[fix].candidate, &self.fixes[fix].verdict.cured);
        (self.events)(Event::Stage("Confirming", "a fix with all tests".into()));
        let confirmation = self.judge.confirm(&[candidate], cured)?;
        self.note(fix, confirmation.clone());
        Ok(confirmation)
    }

    /// One build confirms them all. Each has passed the tests that reach it alone, in the schema.
    fn confirm_together(&self, firsts: &[Pick]) -> Result<Option<Confirmation>> {
        let positions = firsts.iter().map(|it| it.fix).collect_vec();
        if let Some(known) = self.joint.borrow().get(&positions) {
            return Ok(known.clone());
        }
        let subject = "the first fixes together";
        (self.events)(Event::Stage("Confirming", subject.into()));
        let candidates = positions.iter().map(|&it| &self.fixes[it].candidate);
        let cured = cured_by(firsts);
        let together = self.judge.confirm(&candidates.collect_vec(), &cured)?;
        positions
            .iter()
            .for_each(|&it| self.share(it, together.as_ref(), &cured));
        self.joint.borrow_mut().insert(positions, together.clone());
        Ok(together)
    }

    /// Lets a confirmation of several fixes `together`, which cure `cured`, stand for `fix`, unless it would
    /// have to say which refuses a test.
    fn share(&self, fix: usize, together: Option<&Confirmation>, cured: &BTreeSet<usize>) {
        let is_open = !self.confirmations.borrow().contains_key(&fix);
        let Some(together) = together.filter(|it| is_open && it.refused.is_empty()) else {
            return;
        };
        let others = cured.difference(&self.fixes[fix].verdict.cured);
        let owed_to_others: usize = others.map(|&it| self.faults[it].tests.len()).sum();
        let own = Confirmation {
            refused: Vec::new(),
            passed: together.passed.saturating_sub(owed_to_others),
            leaves_no_failure: together.leaves_no_failure && owed_to_others == 0,
        };
        self.note(fix, Some(own));
    }

    fn note(&self, fix: usize, confirmation: Option<Confirmation>) {
        if confirmation.is_some() {
            let candidate = &self.fixes[fix].candidate;
            let Part { file, edits } = &candidate.parts[0];
            let file = &self.program[*file];
            let line = file.line_of(edits[0].range.start);
            let found = format!("{}:{line}: {}", file.path, candidate.summary);
            (self.events)(Event::Answer("Found", found));
        }
        self.confirmations.borrow_mut().insert(fix, confirmation);
    }
}

/// The faults that `picks` cure between them.
fn cured_by(picks: &[Pick]) -> BTreeSet<usize> {
    picks.iter().flat_map(|it| it.faults.clone()).collect()
}
