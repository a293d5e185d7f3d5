//! `cargo repair history --replay`: repairs the parents of past fixes, and compares the results with them.

mod checkout;
mod inspection;

use std::cell::RefCell;
use std::time::Instant;

use repair_lab::{Lab, Repository, interrupt};
use repair_mining::replay::{self, Attempt, Likeness, Loss, Obstacle, PastFix, Replay};
use repair_model::commit::Commit;
use repair_model::error::{Error, Result};
use repair_model::findings::{Events, Findings};
use repair_model::options::{Selection, Settings, Shard};
use repair_syntax::source::apply;

use self::checkout::Checkout;
use super::{history, repair};

/// The past fixes of a range.
#[derive(Debug, Default)]
pub struct Past {
    /// Those that fall to this shard, newest first.
    pub fixes: Vec<PastFix>,
    /// The newest commit of the range, whose tests are the later ones.
    pub newest: String,
    /// How many commits the range has.
    pub scanned: usize,
    /// Remarks on the repository.
    pub notes: Vec<String>,
}

/// Replays past fixes, each in a folder of its own.
pub struct Replayer<'a> {
    pub repository: &'a Repository,
    /// Its target folder is the user's, so that dependencies are built once.
    pub selection: &'a Selection,
    pub settings: &'a Settings,
    pub events: Events<'a>,
}

impl Replayer<'_> {
    /// The past fixes in `range` that fall to `shard`.
    pub fn find(&self, range: &str, shard: Shard) -> Result<Past> {
        super::start_threads(self.selection.jobs)?;
        let mut past = Past::default();
        let mut keep = |commit: Commit, fix: Option<PastFix>| {
            if past.scanned == 0 {
                past.newest = commit.id;
            }
            past.scanned += 1;
            past.fixes.extend(fix.filter(|it| shard.owns(&it.id)));
        };
        let notes = history::walk(self.repository, range, self.events, &PastFix::of, &mut keep)?;
        Ok(Past { notes, ..past })
    }

    /// Replays `fix`. The tests of the commit `newest` are the later ones.
    pub fn replay(&self, fix: &PastFix, newest: &str) -> Result<Replay> {
        let start = Instant::now();
        let attempt = self.attempt(fix, newest)?;
        // The parser keeps every text that it has seen, for its spans.
        rayon::broadcast(|_| proc_macro2::extra::invalidate_current_thread_spans());
        proc_macro2::extra::invalidate_current_thread_spans();
        if interrupt::has_come() {
            return Err(Error::Interrupted);
        }
        Ok(Replay {
            id: fix.id.clone(),
            subject: fix.subject.clone(),
            path: fix.path.clone(),
            attempt,
            seconds: start.elapsed().as_secs_f64(),
        })
    }

    fn attempt(&self, fix: &PastFix, newest: &str) -> Result<Result<Attempt, Obstacle>> {
        let mut checkout = Checkout::new(self, &fix.id, &fix.path)?;
        if let Err(obstacle) = checkout.skip_failing_tests()? {
            return Ok(Err(obstacle));
        }
        checkout.write(&fix.broken)?;
        // A failure that cannot be watched, such as a doc test that does not compile, starts no search.
        let attempt = RefCell::new(Attempt::lost(Loss::Localisation));
        let repaired = checkout.in_lab(|lab: &Lab<'_>, path| {
            let suite = lab.build_suite()?;
            let deadline = Instant::now() + self.settings.budget;
            repair::run_inspected(lab, suite, deadline, &|searched| {
                attempt.replace(inspection::compare(searched, path, &fix.fixed)?);
                Ok(())
            })
        })?;
        let findings = match repaired {
            Ok(findings) if findings.faults.is_empty() => return Ok(Err(Obstacle::NoFailure)),
            Ok(findings) => findings,
            Err(Obstacle::NoBuild) => return Ok(Err(Obstacle::NewApi)),
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let mut attempt = attempt.into_inner();
        let is_open = matches!(
            attempt.likeness(),
            Some(Likeness::SameBehaviour | Likeness::Undecided)
        );
        if is_open && newest != fix.id && self.fails_later(fix, &findings, newest)? {
            attempt.refute_first();
        }
        attempt.settle_loss();
        Ok(Ok(attempt))
    }

    /// Whether a test of the commit `newest` fails with the first fix of `findings` in place of the real `fix`.
    fn fails_later(&self, fix: &PastFix, findings: &Findings, newest: &str) -> Result<bool> {
        let firsts = findings.faults.iter().filter_map(|it| it.fixes.first());
        let changes: Vec<_> = firsts.flat_map(|it| &it.changes).collect();
        let [change] = changes[..] else {
            return Ok(false);
        };
        let mut checkout = Checkout::new(self, newest, &fix.path)?;
        let patched = apply(&change.before, &change.edits);
        let later = checkout.read()?.filter(|_| *change.before == fix.broken);
        let Some(later) = later.and_then(|it| replay::carried(&fix.fixed, &patched, &it)) else {
            return Ok(false);
        };
        if checkout.skip_failing_tests()?.is_err() {
            return Ok(false);
        }
        checkout.write(&later)?;
        Ok(checkout.failing_tests()?.is_ok_and(|it| !it.is_empty()))
    }
}
