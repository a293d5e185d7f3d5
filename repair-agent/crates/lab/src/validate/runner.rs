//! Runs the tests of one build with one candidate switched on.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::Duration;

use itertools::{Itertools, chain};
use repair_model::candidate::Candidate;
use repair_model::error::Result;
use repair_model::evidence::{Failure, Recording, TestId};
use repair_model::verdict::{PASSED_TEST, Verdict};
use repair_probe::{Force, KEPT_ENTRIES};
use repair_syntax::source::{Kind, expr};

use super::Validator;
use crate::observe::{Probing, flaky};
use crate::{Ending, Limits};

/// Until a candidate has cured one fault, it is tried on this many.
const FIRST_FAULTS: usize = 3;

/// Among those, one whose test has taken longer than this must be by far the likeliest to be cured.
/// A property test may spend seconds on shrinking each failure.
const SLOW: Duration = Duration::from_millis(250);

/// A test that has refuted this many candidates, also when it ran alone, is believed at once.
const REFUTATIONS_TO_TRUST: usize = 4;

/// Each long try that fails costs seconds, so a search makes no more of them than this.
const VAIN_LONG_TRIES: usize = 2;

/// Beside other faults, a test that hangs without taking steps is waited for this often.
const VAIN_WAITS: usize = 2;

/// One build, and what is known of its tests with no candidate switched on.
pub struct TestRunner<'a> {
    validator: &'a Validator<'a>,
    /// Whether the build is a schema. A plain build has no idle state.
    is_schema: bool,
    idle: Vec<OnceLock<IdleRun>>,
    /// Held for writing by a run that must be the only one.
    turn: RwLock<()>,
}

/// One test in a schema with no candidate switched on.
#[derive(Debug, Clone)]
struct IdleRun {
    /// Whether it ends as it does on the user's source. If not, it says nothing of a candidate.
    is_faithful: bool,
    time: Duration,
    steps: u64,
    /// `None` if two runs differ, as they do where a hash seed or the clock gets in.
    recording: Option<Recording>,
}

/// The tests that have refuted a candidate, and how often. They run first.
#[derive(Debug, Default)]
pub struct Refuters(Mutex<BTreeMap<TestId, TestHistory>>);

/// What one test has done to the candidates so far.
#[derive(Debug, Default)]
struct TestHistory {
    refuted: usize,
    /// How often it has run until its time was up.
    timeouts: usize,
    /// Its longest run with a candidate.
    longest: Duration,
    /// Whether it has failed beside other runs, and then passed alone.
    is_touchy: bool,
    /// Whether it has been tried for flakiness. The lock is held while it is.
    is_vetted: Arc<Mutex<bool>>,
    /// Whether that has been done on a plain build of the user's source.
    was_doubted: bool,
}

impl Refuters {
    /// Notes that `test` is in doubt, and says whether it is so for the first time.
    pub fn first_doubt(&self, test: TestId) -> bool {
        self.history(test, |it| !std::mem::replace(&mut it.was_doubted, true))
    }

    /// Notes that `test` has refuted a candidate.
    pub fn credit(&self, test: TestId) {
        self.history(test, |it| it.refuted += 1);
    }

    /// The key by which tests are sorted so that those which refute most come first.
    pub fn order(&self, test: TestId) -> Reverse<usize> {
        Reverse(self.history(test, |it| it.refuted))
    }

    fn history<T>(&self, test: TestId, with: impl FnOnce(&mut TestHistory) -> T) -> T {
        let mut histories = self.0.lock().expect("no holder of the lock panics");
        with(histories.entry(test).or_default())
    }
}

impl TestHistory {
    fn is_trusted(&self) -> bool {
        !self.is_touchy && self.refuted >= REFUTATIONS_TO_TRUST
    }
}

impl<'a> TestRunner<'a> {
    pub fn new(validator: &'a Validator<'a>, is_schema: bool) -> Self {
        let runs = &validator.evidence.runs;
        Self {
            validator,
            is_schema,
            turn: RwLock::default(),
            idle: runs.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The faults, by position, whose tests all pass with `arms` on; and how many more tests pass, and
    /// calls are made, in the others.
    pub fn cured(&self, candidate: &Candidate, arms: &[usize]) -> Result<(BTreeSet<usize>, usize)> {
        let faults = self.validator.faults;
        let promise = |&(fault, is_slow): &(usize, bool)| {
            let suspicion = faults[fault].suspects.get(&candidate.site).unwrap_or(&0.0);
            suspicion / if is_slow { 3.0 } else { 1.0 }
        };
        let touched = (0..faults.len())
            .filter(|&fault| self.validator.touches(candidate, fault))
            .map(|fault| (fault, self.is_slow(faults[fault].tests[0])))
            .sorted_by(|one, other| promise(other).total_cmp(&promise(one)));
        let (first, rest): (Vec<_>, Vec<_>) = touched
            .enumerate()
            .partition(|&(at, (_, is_slow))| at < if is_slow { 1 } else { FIRST_FAULTS });
        let (mut cured, mut advance) = (BTreeSet::new(), 0);
        'faults: for (position, &(_, (fault, _))) in chain!(&first, &rest).enumerate() {
            if position >= first.len() && cured.is_empty() {
                break;
            }
            for (passed, &test) in faults[fault].tests.iter().enumerate() {
                let idle = self.idle(test)?;
                if !idle.is_faithful || self.is_given_up(test) {
                    continue 'faults;
                }
                let (passes, recording) = self.run(test, arms, &[])?;
                if !passes && !self.passes_at_length(test, arms, &recording)? {
                    let before = idle.recording.as_ref();
                    let calls = before.map_or(usize::MAX, |it| it.entries.len());
                    // An endless run makes many calls, and gets nowhere.
                    let is_stuck = recording.stops.last().is_none_or(|it| it.line == 0);
                    advance += passed * PASSED_TEST
                        + usize::from(!is_stuck && recording.entries.len() > calls);
                    continue 'faults;
                }
            }
            cured.insert(fault);
        }
        Ok((cured, advance))
    }

    fn is_slow(&self, test: TestId) -> bool {
        let longest = self.validator.refuters.history(test, |it| it.longest);
        longest.max(self.validator.evidence.runs[test.0].outcome.time) > SLOW
    }

    /// Whether `test` only holds up the search for the fixes of other faults.
    fn is_given_up(&self, test: TestId) -> bool {
        let Validator {
            faults,
            evidence,
            refuters,
            ..
        } = self.validator;
        let is_blocked = |test: &TestId| evidence.runs[test.0].is_blocked();
        is_blocked(&test)
            && refuters.history(test, |it| it.timeouts >= VAIN_WAITS)
            && faults.iter().any(|it| !it.tests.iter().any(is_blocked))
    }

    /// Whether a failing test that was stopped as endless, with `recording`, is only long.
    ///
    /// It may be if it is the test that loops, as one does that goes through a million inputs.
    fn passes_at_length(
        &self,
        test: TestId,
        arms: &[usize],
        recording: &Recording,
    ) -> Result<bool> {
        let was_stopped = recording.stops.last().is_some_and(|it| it.line == 0);
        let tries = &self.validator.long_tries;
        let take = |made| (made < VAIN_LONG_TRIES).then_some(made + 1);
        if !was_stopped
            || recording.entries.len() < KEPT_ENTRIES
            || !self.may_loop(test)
            || tries.fetch_update(Relaxed, Relaxed, take).is_err()
        {
            return Ok(false);
        }
        let limits = Limits::for_test(self.validator.evidence.runs[test.0].outcome.allowance());
        let variables = Probing::switching(arms).variables();
        let _turn = self.turn.read();
        let passes = self.validator.suite.run(test, &variables, limits)?.passed();
        tries.fetch_sub(usize::from(passes), Relaxed);
        Ok(passes)
    }

    /// Whether `test`, or test code beside it, has a loop or a closure that one could call.
    fn may_loop(&self, test: TestId) -> bool {
        let program = self.validator.program;
        let found = program.test_named(&self.validator.evidence.runs[test.0].name);
        found.is_none_or(|test| {
            let beside = program.functions().map(|(_, it)| it);
            let beside = beside.filter(|it| it.is_test && it.node.file == test.node.file);
            let mut nodes = beside.flat_map(|it| program.node(it.body).descendants());
            nodes.any(|it| expr::is_loop(it) || it.kind() == Kind::Closure)
        })
    }

    /// Whether `test` passes with `arms` on and their hole `forced`, and what was recorded.
    pub fn run(&self, test: TestId, arms: &[usize], forced: &[Force]) -> Result<(bool, Recording)> {
        // This takes a turn of its own.
        self.idle(test)?;
        let _turn = self.turn.read();
        self.start(test, arms, forced)
    }

    /// The same for a test that passed before. It may share a file with its other runs, so a panic
    /// counts only if it also comes when the test runs alone.
    fn run_passing(&self, test: TestId, arms: &[usize]) -> Result<(bool, Recording)> {
        let (passes, recording) = self.run(test, arms, &[])?;
        let is_stuck = recording.stops.iter().any(|it| it.line == 0);
        if passes || is_stuck || self.validator.refuters.history(test, |it| it.is_trusted()) {
            return Ok((passes, recording));
        }
        let turn = self.turn.write();
        let (mut passes, recording) = self.start(test, arms, &[])?;
        // A plain build has no idle state in which to vet a test. Confirmation will.
        if !self.is_schema && !passes {
            passes = flaky::ever(flaky::FEW, || Ok(self.start(test, arms, &[])?.0))?;
        }
        drop(turn);
        let is_vetted = self.validator.refuters.history(test, |history| {
            history.is_touchy |= passes;
            Arc::clone(&history.is_vetted)
        });
        // Others wait for the answer, or a flaky test would refute their candidates meanwhile.
        let mut is_vetted = is_vetted.lock().expect("no holder of the lock panics");
        if self.is_schema && !std::mem::replace(&mut *is_vetted, true) {
            self.vet(test)?;
        }
        Ok((passes, recording))
    }

    /// Sets `test` aside if it can fail with no candidate on, also when it runs alone.
    fn vet(&self, test: TestId) -> Result<()> {
        if flaky::ever(flaky::FEW, || Ok(!self.run(test, &[], &[])?.0))? {
            let _turn = self.turn.write();
            if flaky::ever(flaky::MANY, || Ok(!self.start(test, &[], &[])?.0))? {
                self.validator.suite.set_aside(test);
            }
        }
        Ok(())
    }

    fn start(&self, test: TestId, arms: &[usize], forced: &[Force]) -> Result<(bool, Recording)> {
        let (probing, limits) = self.allowance(test, arms)?;
        let run = |variables: &[_]| self.validator.suite.run(test, variables, limits);
        let (finished, recording) =
            Probing { forced, ..probing }.record(self.validator.lab, run)?;
        self.validator
            .refuters
            .history(test, |it| match finished.ending {
                Ending::TimedOut => it.timeouts += 1,
                _ => it.longest = it.longest.max(finished.time),
            });
        Ok((finished.passed(), recording))
    }

    /// Runs the passing tests that reach `candidate`. It has a verdict if they all still pass.
    pub fn verdict(
        &self,
        candidate: &Candidate,
        arms: &[usize],
        cured: BTreeSet<usize>,
    ) -> Result<Option<Verdict>> {
        let (suite, refuters) = (self.validator.suite, &self.validator.refuters);
        let passing = self.validator.evidence.passing();
        let runs = passing
            .filter(|run| self.validator.reaches(run, candidate))
            .sorted_by_cached_key(|run| (refuters.order(run.test), run.outcome.time));
        let mut verdict = Verdict {
            cured,
            ..Verdict::default()
        };
        for run in runs.filter(|run| !suite.is_flaky(run.test)) {
            let test = run.test;
            let idle = self.idle(test)?;
            if !idle.is_faithful {
                continue;
            }
            let (passes, recording) = self.run_passing(test, arms)?;
            if suite.is_flaky(test) {
                continue;
            }
            if !passes {
                log::trace!("`{}` refutes: {}", run.name, candidate.summary);
                refuters.credit(test);
                return Ok(None);
            }
            let before = idle.recording.as_ref();
            let distance = before.map_or(0, |before| before.distance(&recording));
            verdict.changed.extend((distance > 0).then_some(test));
            verdict.distance += distance;
        }
        Ok(Some(verdict))
    }

    /// Limits that a right candidate stays well within. Steps stop most endless loops at once, and
    /// do so alike on every machine; time is the backstop.
    fn allowance<'b>(&self, test: TestId, arms: &'b [usize]) -> Result<(Probing<'b>, Limits)> {
        let (idle, run) = (self.idle(test)?, &self.validator.evidence.runs[test.0]);
        // A failing test has shown only the first part of its length.
        let (factor, spare_steps, spare_time) = if run.failed() {
            (100, 2_000_000, Duration::from_millis(700))
        } else {
            (20, 200_000, Duration::from_millis(500))
        };
        let probing = Probing {
            fuel: Some(idle.steps * factor + spare_steps),
            enough: run.outcome.sampled_steps(),
            ..Probing::switching(arms)
        };
        Ok((probing, Limits::for_test(idle.time * 8 + spare_time)))
    }

    fn idle(&self, test: TestId) -> Result<&IdleRun> {
        if let Some(idle) = self.idle[test.0].get() {
            return Ok(idle);
        }
        let outcome = &self.validator.evidence.runs[test.0].outcome;
        let unrecorded = |time| IdleRun {
            is_faithful: true,
            time,
            steps: 0,
            recording: None,
        };
        let idle = match outcome.failure {
            Some(Failure::Timeout(_) | Failure::Abort(_)) => unrecorded(Duration::from_millis(50)),
            _ if !self.is_schema => unrecorded(outcome.time),
            _ => {
                let limits = Limits::for_test(outcome.time * 20 + Duration::from_secs(3));
                let _turn = self.turn.read();
                let run = |variables: &[_]| self.validator.suite.run(test, variables, limits);
                let probing = Probing {
                    enough: outcome.sampled_steps(),
                    ..Probing::default()
                };
                let record = || probing.record(self.validator.lab, run);
                let ((finished, recording), (_, again)) = (record()?, record()?);
                IdleRun {
                    is_faithful: finished.passed() == outcome.failure.is_none(),
                    time: finished.time,
                    steps: recording.steps,
                    recording: (recording.entries == again.entries).then_some(recording),
                }
            }
        };
        Ok(self.idle[test.0].get_or_init(|| idle))
    }
}
