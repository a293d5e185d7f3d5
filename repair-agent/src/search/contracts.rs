//! The experiments behind contract fixes: calls with a clause switched off, and the states that calls start in.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::Run;
use super::generated::{self, Generated};
use crate::diagnose::{self, Breach, Diagnosis, Fault};
use crate::error::Result;
use crate::explore::{self, Call, Signature};
use crate::findings::{Event, FaultKind};
use crate::lab::Suite;
use crate::observe::{self, Probing, Run as Watched};
use crate::probe::excuse::Standing;
use crate::probe::wire::Outcome;
use crate::propose::strengthen::{self, Entries};
use crate::propose::weaken::{self, Caller, Episode, Weakening};
use crate::propose::{Candidate, widenings};
use crate::source::{ClauseKind, FunctionId, SiteId};
use crate::validate::Verdict;

/// The contract fixes for the faults of a run.
#[derive(Debug, Default)]
pub struct Offers {
    /// Those that the experiments bear out, each with what it does for the tests.
    pub vouched: Vec<(Candidate, Verdict)>,
    /// Those that need a build each, and are worth it only for a fault with no better fix.
    pub last_resorts: Vec<Candidate>,
}

/// Works on the build with the probes, so it must come before any other.
pub struct Experiments<'a> {
    pub run: &'a Run<'a>,
    pub suite: &'a Suite,
    pub diagnosis: &'a Diagnosis<'a>,
    pub generated: Option<&'a Generated<'a>>,
}

impl<'a> Experiments<'a> {
    pub fn offers(&self) -> Result<Offers> {
        let Diagnosis {
            program, faults, ..
        } = self.diagnosis;
        let mut offers = Offers::default();
        let breaches = faults
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((it.symptom.breach.as_ref()?.conjunct, at)));
        for group in BTreeMap::from_iter(breaches.into_group_map()).into_values() {
            self.weaken(&group, &mut offers)?;
        }
        let stacks = (0..faults.len())
            .map(|fault| self.stack(fault))
            .collect_vec();
        let sites = stacks
            .iter()
            .flat_map(BTreeMap::keys)
            .filter_map(|&it| program.entry(it))
            .unique()
            .collect_vec();
        let calls = match self.generated.filter(|_| !sites.is_empty()) {
            Some(Generated { corpus, driver }) => explore::census(
                &self.run.lab,
                program,
                &corpus.api,
                driver,
                &corpus.sequences,
                &sites,
            )?,
            None => Vec::new(),
        };
        for (position, (fault, stack)) in faults.iter().zip(&stacks).enumerate() {
            let is_target = |it: &Signature| it.is_among(&fault.signature);
            let runs = fault.runs(self.diagnosis.evidence).collect_vec();
            let Some(candidate) = self.strengthen(position, stack, &runs, &calls, &is_target)
            else {
                continue;
            };
            match offers
                .vouched
                .iter_mut()
                .find(|(it, _)| it.parts == candidate.parts)
            {
                Some((_, verdict)) => _ = verdict.cured.insert(position),
                None => offers.vouched.push((
                    candidate,
                    Verdict {
                        cured: [position].into(),
                        refuses: true,
                        ..Verdict::default()
                    },
                )),
            }
        }
        Ok(offers)
    }

    /// Switches off the clause that the faults of `group` violate.
    fn weaken(&self, group: &[usize], offers: &mut Offers) -> Result<()> {
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = self.diagnosis;
        // A promise may be too strong only if something else still vouches for the result.
        let is_watched = |fault: &Fault| {
            let mut callers = fault
                .symptom
                .stack
                .iter()
                .map(|&it| &program[program[it].function]);
            fault.is_checked_later
                || callers.any(|it| program.clauses(it, ClauseKind::Ensure).next().is_some())
        };
        let first = &faults[group[0]];
        let Some((breach, waiver)) = first
            .symptom
            .breach
            .as_ref()
            .and_then(|it| Some((it, evidence.probes.waiver(it.conjunct)?)))
        else {
            return Ok(());
        };
        let tests = group.iter().flat_map(|&it| faults[it].runs(evidence));
        let runs = self.without(waiver, tests.collect())?;
        if runs.iter().all(Watched::failed) {
            return Ok(());
        }
        if first.symptom.kind == FaultKind::Precondition {
            (self.run.events)(Event::Stage(
                "Exploring",
                "what the precondition forbids".into(),
            ));
            let stack = self.stack(group[0]);
            let sites = stack
                .keys()
                .chain([&breach.function])
                .filter_map(|&it| program.entry(it))
                .collect_vec();
            let calls = self.explore_without(waiver, &sites)?;
            let episodes = self.episodes(breach, waiver, &runs, &calls)?;
            let candidate = match weaken::propose(program, &evidence.probes, breach, &episodes) {
                Weakening::Whole(candidate) => Some(candidate),
                Weakening::Partial(weakening) => {
                    let is_new = |it: &Signature| {
                        !self
                            .generated
                            .is_some_and(|known| known.corpus.standard.knows(it))
                    };
                    let strengthening = self.strengthen(
                        group[0],
                        &stack,
                        &runs.iter().collect_vec(),
                        &calls,
                        &is_new,
                    );
                    strengthening.map(|it| it.joined(weakening))
                }
                Weakening::Refuted => None,
                Weakening::Unknown => {
                    offers
                        .last_resorts
                        .extend(widenings::untested(program, breach));
                    None
                }
            };
            let verdict = Verdict {
                cured: group.iter().copied().collect(),
                refuses: runs.iter().any(Watched::failed),
                ..Verdict::default()
            };
            offers.vouched.extend(candidate.map(|it| (it, verdict)));
        } else if !runs.iter().any(Watched::failed)
            && group.iter().any(|&it| is_watched(&faults[it]))
        {
            offers
                .last_resorts
                .extend(widenings::untested(program, breach));
        }
        Ok(())
    }

    fn without(&self, waiver: usize, runs: Vec<&Watched>) -> Result<Vec<Watched>> {
        let watch = |run| {
            observe::watch_again(
                &self.run.lab,
                self.diagnosis.program,
                self.suite,
                run,
                &[waiver],
            )
        };
        runs.into_par_iter().map(watch).collect()
    }

    fn explore_without(&self, waiver: usize, sites: &[SiteId]) -> Result<Vec<Vec<Call<'a>>>> {
        let (Some(Generated { corpus, driver }), program) =
            (self.generated, self.diagnosis.program)
        else {
            return Ok(Vec::new());
        };
        let driver = driver.with_variables(&[Probing::switch(&[waiver])]);
        let exploration = generated::twice(
            program,
            &corpus.api,
            &driver,
            &generated::focused(self.run, sites),
        )?;
        explore::census(
            &self.run.lab,
            program,
            &corpus.api,
            &driver,
            &exploration.into_sequences(),
            sites,
        )
    }

    /// What the failing tests in `runs`, the tests that expect a panic, and `calls` did without the clause.
    fn episodes(
        &self,
        breach: &Breach,
        waiver: usize,
        runs: &[Watched],
        calls: &[Vec<Call<'_>>],
    ) -> Result<Vec<Episode>> {
        let Diagnosis {
            program, evidence, ..
        } = self.diagnosis;
        let Some(entry) = program.entry(breach.function) else {
            return Ok(Vec::new());
        };
        let title = program[breach.function].title();
        let of_test = |run: &Watched, by, is_bad| Episode {
            calls: run
                .samples(entry)
                .iter()
                .map(|it| (it.clone(), by))
                .collect(),
            is_bad,
        };
        let refusals = self.without(
            waiver,
            evidence.passing().filter(|it| it.panics()).collect(),
        )?;
        let of_sequence = |calls: &Vec<Call<'_>>| {
            let states = calls.iter().flat_map(|call| {
                let by = if call.title == title {
                    Caller::Stranger
                } else {
                    Caller::Crate
                };
                call.states
                    .iter()
                    .filter(|(site, _)| *site == entry)
                    .map(move |(_, state)| (state.clone(), by))
            });
            let is_bad = calls.last().is_some_and(|last| match &last.outcome {
                Outcome::Failed(_) if last.states.iter().any(|(site, _)| *site == entry) => true,
                Outcome::Failed(crash) => {
                    crash.standing != Standing::Excused
                        && !self.generated.is_some_and(|it| {
                            it.corpus.standard.knows(&Signature::of(program, crash))
                        })
                }
                _ => false,
            });
            Episode {
                calls: states.collect(),
                is_bad,
            }
        };
        let tests = runs
            .iter()
            .map(|run| of_test(run, Caller::Test, run.failed()));
        let refusals = refusals
            .iter()
            .map(|run| of_test(run, Caller::Stranger, true));
        Ok(tests
            .chain(refusals)
            .chain(calls.iter().map(of_sequence))
            .collect())
    }

    /// The functions that were running when the tests of a fault failed, and whether a test called each.
    fn stack(&self, fault: usize) -> BTreeMap<FunctionId, bool> {
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = self.diagnosis;
        let mut stack = BTreeMap::new();
        for run in faults[fault]
            .runs(evidence)
            .filter(|_| faults[fault].signature.is_some())
        {
            let symptom = diagnose::symptom(program, run);
            let blamed = symptom
                .breach
                .filter(|it| it.blames_body)
                .map(|it| it.function);
            let running = blamed
                .into_iter()
                .chain(symptom.stack.iter().map(|&it| program[it].function));
            for (position, function) in running.with_position() {
                *stack.entry(function).or_default() |= position.is_last();
            }
        }
        let has_runtime = |&it: &FunctionId| {
            self.run
                .lab
                .has_runtime(&program[program[it].node.file].path)
        };
        if stack.keys().all(has_runtime) {
            stack
        } else {
            BTreeMap::new()
        }
    }

    /// Preconditions for `stack` that refuse those of `runs` that fail, and the `calls` that end in a target.
    fn strengthen(
        &self,
        fault: usize,
        stack: &BTreeMap<FunctionId, bool>,
        runs: &[&Watched],
        calls: &[Vec<Call<'_>>],
        is_target: &dyn Fn(&Signature) -> bool,
    ) -> Option<Candidate> {
        let Diagnosis {
            program,
            evidence,
            faults,
            ..
        } = self.diagnosis;
        let entries = |(&function, &is_outermost): (&FunctionId, &bool)| {
            let (site, title) = (program.entry(function)?, program[function].title());
            let (mut passing, mut failing) = (Vec::new(), Vec::new());
            for run in evidence
                .passing()
                .filter(|it| !it.panics())
                .chain(runs.iter().copied())
            {
                passing.extend_from_slice(run.samples(site));
                if run.failed() && run.visits(site) {
                    failing.extend(passing.pop());
                }
            }
            for call in calls.iter().flatten() {
                let states = call
                    .states
                    .iter()
                    .filter(|(at, _)| *at == site)
                    .map(|(_, state)| state.clone());
                match &call.outcome {
                    Outcome::Returned(_) => passing.extend(states),
                    Outcome::Failed(crash)
                        if call.title == title && is_target(&Signature::of(program, crash)) =>
                    {
                        failing.extend(states.take(1))
                    }
                    _ => {}
                }
            }
            Some(Entries {
                function,
                is_outermost,
                passing,
                failing,
            })
        };
        let entries = stack.iter().map(entries).collect::<Option<Vec<_>>>()?;
        strengthen::propose(program, &evidence.probes, &faults[fault].symptom, &entries)
    }
}
