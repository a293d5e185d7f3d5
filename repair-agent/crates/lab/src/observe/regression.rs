//! Finds the failing tests that pass at an earlier revision, and the hunks since then that break each.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use itertools::{Itertools, chain};
use rayon::prelude::*;
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::evidence::{Evidence, Failure, Hunk, Regression, Run, TestId};
use repair_model::fault::Fault;
use repair_model::findings::count;
use repair_syntax::source::{Program, expr};

use super::baseline;
use super::bisection::{self, Candidate, Positions, Trial};
use crate::{Lab, Mode, Revision, Suite};

/// The search for hunks takes at most one such part of the time that is left.
const PARTS: u32 = 3;
/// Where hunks need each other most trials are in vain, so there are no more than this.
const MOST_TRIALS: usize = 16;

/// How each test that was run fails; `None` if the code does not build.
type Failures = Option<BTreeMap<TestId, Option<Failure>>>;

/// The regressions among the tests of `faults`. With no repository or no change to the code, it builds nothing.
pub fn find(
    lab: &Lab<'_>,
    program: &Program,
    suite: &Suite,
    evidence: &Evidence,
    faults: &[Fault],
    deadline: Instant,
) -> Result<BTreeMap<TestId, Regression>> {
    let Some(revision) = Revision::find(lab.workspace, lab.settings)? else {
        return Ok(BTreeMap::new());
    };
    let mut old = revision.changed_sources(program)?;
    old.retain(|path, _| lab.scratch.would_hold(path));
    let hunks = |(path, text): (&String, &Option<String>)| {
        let text = text.as_deref().unwrap_or_default();
        Some(Hunk::all(program, program.file(path)?.id, text))
    };
    let change = old.iter().filter_map(hunks).flatten().collect_vec();
    let is_old = |run: &&Run| !is_new(lab, program, &old, &change, run);
    let failing = evidence.failing().filter(is_old).collect_vec();
    if failing.is_empty() || !change.iter().any(|it| it.is_code) {
        return Ok(BTreeMap::new());
    }
    let since = &revision.name;
    lab.announce(
        "Testing",
        format!("{} at {since}", count(failing.len(), "failing test")),
    );
    let now = Instant::now();
    let mut search = Search {
        lab,
        program,
        suite,
        runs: failing,
        trials: HashMap::new(),
        deadline: now + deadline.saturating_duration_since(now) / PARTS,
    };
    let old = old
        .into_iter()
        .filter_map(|(path, text)| Some((path, text?)));
    let then = search.failures(&old.collect())?.unwrap_or_default();
    search.runs.retain(|it| then.get(&it.test) == Some(&None));
    let regressed = search.runs.clone();
    let is_changed = |run: &&Run| {
        let test = program
            .test_named(&run.name)
            .map(|it| program.node(it.body));
        test.is_some_and(|body| change.iter().any(|it| it.touches(body)))
    };
    search.runs.extend(evidence.passing().filter(is_changed));

    let mut regressions = BTreeMap::<_, Regression>::new();
    for fault in faults {
        let Some(run) = fault
            .tests
            .iter()
            .find_map(|&test| regressed.iter().find(|it| it.test == test))
        else {
            continue;
        };
        // One search serves all the tests that pass with the same hunks undone.
        let known = regressions
            .values()
            .find(|it| search.is_cured(run, &it.undoing));
        let found = match known {
            Some(regression) => regression.clone(),
            None => search.narrow(run, &relevant(program, &change, fault, run))?,
        };
        if !found.breaking.is_empty() {
            let regression = Regression {
                test: run.name.clone(),
                since: since.clone(),
                change: change.clone(),
                ..found
            };
            regressions.insert(run.test, regression);
        }
    }
    Ok(regressions)
}

/// Whether the test of `run` came with the `change`.
fn is_new(
    lab: &Lab<'_>,
    program: &Program,
    old: &BTreeMap<String, Option<String>>,
    change: &[Hunk],
    run: &Run,
) -> bool {
    let Some((file, range)) = program.test_place(&run.name) else {
        return false;
    };
    let (path, name) = (&program[file].path, &program[file].text[range.clone()]);
    // The stand-in of a doc test has no past, so any new line of docs may be one of its own.
    if crate::locked(&lab.added_tests).contains(path) {
        let is_doc = |line: &str| {
            ["///", "//!"]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
        };
        return change.iter().any(|it| it.text(program).lines().any(is_doc));
    }
    let mut texts = old.get(path).into_iter().flatten();
    change.iter().any(|it| it.overlaps(file, &range))
        && !texts.any(|text| expr::words(text).contains(&name))
}

/// The hunks of `change` that can bear on `run`, most suspect first: those in the functions that it reaches,
/// and those in constants, types and the calls of macros that give items.
fn relevant(
    program: &Program,
    change: &[Hunk],
    fault: &Fault,
    run: &Run,
) -> Vec<(Candidate, Hunk)> {
    let reached = program.sites().filter(|&(site, _)| run.visits(site));
    let reached = reached.map(|(_, it)| it.function);
    let suspect = fault.by_suspicion().map(|it| program[it].function);
    let functions = chain!(suspect, reached).unique().collect_vec();
    let candidate = |hunk: &Hunk| {
        let mut items = functions.iter().map(|&it| program.node(program[it].node));
        let function = items.position(|it| hunk.touches(it));
        let definition = hunk
            .definition(program)
            .and(change.iter().position(|it| it == hunk));
        let sites = function
            .into_iter()
            .flat_map(|it| program.sites_of(functions[it]));
        let changed = sites.map(|it| it.0).filter(|&it| hunk.changes(program, it));
        let changed = changed.collect_vec();
        Some(Candidate {
            item: function.or(definition.map(|it| functions.len() + it))?,
            // One in a signature or inside a long string begins no statement.
            is_run: changed.is_empty() || changed.iter().any(|&it| run.visits(it)),
        })
    };
    let code = change.iter().filter(|it| it.is_code);
    let placed = code.filter_map(|it| Some((candidate(it)?, it.clone())));
    placed.sorted_by_key(|it| it.0.item).collect()
}

struct Search<'a> {
    lab: &'a Lab<'a>,
    program: &'a Program,
    suite: &'a Suite,
    /// The tests of each trial, so that one trial serves all faults.
    runs: Vec<&'a Run>,
    trials: HashMap<Texts, Failures>,
    deadline: Instant,
}

impl Search<'_> {
    /// Which of `hunks` break `run`.
    fn narrow(&mut self, run: &Run, hunks: &[(Candidate, Hunk)]) -> Result<Regression> {
        let chosen =
            |positions: &Positions| Vec::from_iter(positions.iter().map(|&it| hunks[it].1.clone()));
        let mut trial = |undone: &Positions| {
            let failures = self.with_undone(&chosen(undone))?;
            Ok(match failures.map(|it| it[&run.test].clone()) {
                Some(None) => Trial::Passes,
                Some(failure) if is_alike(&failure, &run.outcome.failure) => Trial::FailsAlike,
                _ => Trial::Unclear,
            })
        };
        let candidates = hunks.iter().map(|it| it.0).collect_vec();
        let [breaking, undoing] = bisection::narrow(&candidates, &mut trial)?;
        let undoing = chosen(&undoing);
        let failures = match undoing.is_empty() {
            true => None,
            false => self.with_undone(&undoing)?,
        };
        let mut newly_failing = self.runs.iter().filter(|it| {
            !it.failed() && failures.as_ref().is_some_and(|all| all[&it.test].is_some())
        });
        Ok(Regression {
            breaking: chosen(&breaking),
            needed_by: newly_failing.next().map(|it| it.name.clone()),
            undoing,
            ..Regression::default()
        })
    }

    /// Whether `run` has been seen to pass with `hunks` undone.
    fn is_cured(&self, run: &Run, hunks: &[Hunk]) -> bool {
        let failures = self.trials.get(&Hunk::undone(self.program, hunks));
        matches!(failures, Some(Some(all)) if all[&run.test].is_none())
    }

    fn with_undone(&mut self, hunks: &[Hunk]) -> Result<Failures> {
        let texts = Hunk::undone(self.program, hunks);
        let has_time = Instant::now() < self.deadline && self.trials.len() < MOST_TRIALS;
        if !self.trials.contains_key(&texts) && has_time {
            let subject = format!("with {} undone", count(hunks.len(), "hunk"));
            self.lab.announce("Testing", subject);
            self.trials.insert(texts.clone(), self.failures(&texts)?);
        }
        Ok(self.trials.get(&texts).cloned().flatten())
    }

    fn failures(&self, texts: &Texts) -> Result<Failures> {
        failures_with(self.lab, self.suite, &self.runs, texts)
    }
}

/// The tests of `runs` that pass or fail further down, with `texts` in place. Those must move no line.
pub fn get_further(
    lab: &Lab<'_>,
    suite: &Suite,
    runs: &[&Run],
    texts: &Texts,
) -> Result<Vec<TestId>> {
    let failures = failures_with(lab, suite, runs, texts)?;
    let gets_further = |run: &&&Run| {
        failures
            .as_ref()
            .is_some_and(|all| match (&all[&run.test], &run.outcome.failure) {
                (Some(Failure::Panic(now)), Some(Failure::Panic(before))) => {
                    now.file == before.file && now.line > before.line
                }
                (now, _) => now.is_none(),
            })
    };
    Ok(runs.iter().filter(gets_further).map(|it| it.test).collect())
}

/// How the tests of `runs` fail with `texts` in place.
fn failures_with(lab: &Lab<'_>, suite: &Suite, runs: &[&Run], texts: &Texts) -> Result<Failures> {
    let targets = suite.targets_of(runs.iter().map(|it| it.test));
    // Half a change leaves things unused, and no lint may object to that.
    match lab.build(texts, Mode::Woven, &targets) {
        Ok(errors) if errors.is_empty() => {}
        Err(error @ Error::Interrupted) => return Err(error),
        // Cargo may refuse old files beside new ones, such as two of one target.
        _ => return Ok(None),
    }
    let failure = |run: &&Run| Ok((run.test, baseline::run_again(lab, suite, run)?));
    runs.par_iter()
        .map(failure)
        .collect::<Result<_>>()
        .map(Some)
}

/// Undoing a hunk moves lines, so those do not count.
fn is_alike(one: &Option<Failure>, other: &Option<Failure>) -> bool {
    match (one, other) {
        (Some(Failure::Panic(one)), Some(Failure::Panic(other))) => one.message == other.message,
        (Some(Failure::Timeout(_)), Some(Failure::Timeout(_))) => true,
        (Some(Failure::Verdict(one)), Some(Failure::Verdict(other))) => {
            one.split(" at ").next() == other.split(" at ").next()
        }
        _ => one == other,
    }
}
