//! Runs tests and generated calls with a violated clause switched off.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Experiments, Offers};
use crate::diagnose::{Breach, Diagnosis, Fault};
use crate::error::Result;
use crate::explore::{self, Call, Signature};
use crate::findings::{Event, FaultKind};
use crate::observe::{self, Probing, Run as Watched};
use crate::probe::excuse::Standing;
use crate::probe::wire::Outcome;
use crate::propose::weaken::{self, Caller, Episode, Weakening};
use crate::propose::widenings;
use crate::search::generated::{self, Generated};
use crate::source::{ClauseKind, SiteId};
use crate::validate::Verdict;

impl<'a> Experiments<'a> {
    /// Switches off the clause that the faults of `group` violate.
    pub(super) fn weaken(&self, group: &[usize], offers: &mut Offers) -> Result<()> {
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
}
