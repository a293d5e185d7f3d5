//! `--proposer`: asks another program for patches, and sends back those that fail with their counterexample.

use std::collections::HashMap;

use itertools::{Itertools, chain};
use repair_core::answers::{self, Attempt, Patch, Reader};
use repair_core::diagnose::Diagnosis;
use repair_core::propose::SuspectSites;
use repair_core::rank::LEAST_ODDS;
use repair_lab::Lab;
use repair_lab::explore::Corpus;
use repair_lab::validate::Validator;
use repair_model::candidate::{Candidate, Effect, PROPOSER, Part};
use repair_model::error::Result;
use repair_model::findings::count;
use repair_probe::wire::Crash;

use super::search::Search;

const MOST_FAULTS: usize = 3;
const MOST_ROUNDS: usize = 3;
/// Each costs a build.
const MOST_PATCHES: usize = 3;
/// Set by judgement, as no replayed fix has a proposer's patch.
const PRIOR: f64 = 0.5;

/// A program that is asked about the faults of one diagnosis.
pub struct Proposer<'a> {
    pub command: &'a str,
    pub lab: &'a Lab<'a>,
    pub diagnosis: &'a Diagnosis<'a>,
    pub suspects: &'a SuspectSites<'a>,
    pub validator: &'a Validator<'a>,
    pub corpus: Option<&'a Corpus>,
}

impl Proposer<'_> {
    /// Adds its patches to `search`, for the faults that have no likely fix. Gives notes on how it went.
    pub fn consult(&self, search: &mut Search<'_>) -> Result<Vec<String>> {
        let (mut notes, mut cured) = (Vec::new(), Vec::new());
        for fault in search.unsure().into_iter().take(MOST_FAULTS) {
            let (mut attempts, mut known) = (Vec::new(), HashMap::new());
            let suspects = &self.diagnosis.account(&[fault], &[]).suspects;
            let (program, root) = (
                self.diagnosis.program,
                &self.lab.workspace.root.to_string_lossy(),
            );
            let reader = Reader {
                program,
                root,
                suspects,
            };
            while attempts.len() < MOST_ROUNDS && !cured.contains(&fault) {
                self.lab.announce(
                    "Asking",
                    format!("the proposer, round {}", attempts.len() + 1),
                );
                let brief = answers::brief(self.diagnosis, fault, &attempts);
                let answer = match self.lab.consult(self.command, &brief)? {
                    Ok(answer) => answer,
                    Err(cause) => return Ok(vec![format!("the proposer failed, as {cause}")]),
                };
                let mut objections = Vec::new();
                for patch in reader.patches(&answer).into_iter().take(MOST_PATCHES) {
                    if !known.contains_key(&patch) && !cured.contains(&fault) {
                        known.insert(patch.clone(), self.judge(search, fault, patch.clone())?);
                    }
                    match known.get(&patch) {
                        Some(Ok(faults)) => cured.extend(faults),
                        Some(Err(objection)) => objections.push(objection.clone()),
                        None => {}
                    }
                }
                let objection = objections.into_iter().unique().join("\n\n");
                log::debug!("the proposer said:\n{answer}\nobjection: {objection}");
                attempts.push(Attempt { answer, objection });
            }
            if !cured.contains(&fault) {
                let reasons = attempts.iter().filter_map(|it| it.objection.lines().next());
                let reasons = reasons
                    .map(|it| it.trim_end_matches(':'))
                    .unique()
                    .join("; ");
                notes.push(format!(
                    "the proposer gave no sound patch in {}: {reasons}",
                    count(attempts.len(), "round")
                ));
            }
        }
        Ok(notes)
    }

    /// The faults that `patch` cures, or else what speaks against it as a fix for `fault`.
    fn judge(
        &self,
        search: &mut Search<'_>,
        fault: usize,
        patch: Patch,
    ) -> Result<Result<Vec<usize>, String>> {
        let candidate = match patch.and_then(|parts| self.candidate(fault, parts)) {
            Ok(candidate) => candidate,
            Err(reason) => return Ok(Err(reason)),
        };
        self.lab.announce("Trying", "the proposer's patch");
        if let Some(objection) = self.validator.objection(&candidate, fault)? {
            return Ok(Err(objection));
        }
        let weight = self.suspects.weight(&candidate);
        let Some(fix) = search.offer(weight, candidate, self.lab.settings.budget)? else {
            return Ok(Err("it does not pass the tests steadily".to_owned()));
        };
        let calls = fix.verdict.generated.iter();
        let failure = calls.flat_map(|it| chain(&it.broken, &it.open)).next();
        Ok(match self.corpus.zip(failure) {
            Some((corpus, failure)) => {
                let calls = corpus.api.phrase(failure.steps(&corpus.sequences));
                let message = failure.crash().map_or("", |Crash { message, .. }| message);
                Err(format!(
                    "it passes the tests, but these calls fail with it:\n{calls}\n{message}"
                ))
            }
            None if fix.odds < LEAST_ODDS => Err("it changes too much that worked".to_owned()),
            None => Ok(fix.verdict.cured.iter().copied().collect()),
        })
    }

    fn candidate(&self, fault: usize, parts: Vec<Part>) -> Result<Candidate, String> {
        let (program, fault) = (self.diagnosis.program, &self.diagnosis.faults[fault]);
        let tests = fault
            .runs(self.diagnosis.evidence)
            .filter_map(|it| program.test_named(&it.name));
        let mut bodies = tests.map(|it| program.node(it.body));
        bodies.try_for_each(|it| answers::check_general(program, &parts, it))?;
        let nodes = parts
            .iter()
            .map(|it| program[it.file].covering(&it.edits[0].range));
        let functions = nodes
            .filter_map(|it| program.function_around(it))
            .unique()
            .collect_vec();
        // Its place counts as the most suspect one in the functions that it changes.
        let site = fault
            .by_suspicion()
            .find_or_first(|&it| functions.contains(&program[it].function));
        let titles = functions
            .iter()
            .map(|&it| format!(" `{}`", program[it].title()))
            .join(",");
        Ok(Candidate {
            parts,
            site: site.ok_or("the test runs no code that a fix may change")?,
            effect: Effect::Code,
            strategy: PROPOSER,
            prior: PRIOR,
            summary: format!(
                "the proposer's patch{}{titles}",
                if titles.is_empty() { "" } else { " to" }
            ),
        })
    }
}
