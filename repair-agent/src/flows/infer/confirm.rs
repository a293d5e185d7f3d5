//! Builds, tests and explores the patched copy, and drops clauses until nothing speaks against one.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use repair_lab::explore::{Api, Driver};
use repair_lab::{Lab, LibraryTarget, Limits, Suite};
use repair_mining::infer::{self, Attribute, Clause, ContractPatch, Inference};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::evidence::{Probes, TestOutcome};
use repair_model::findings::count;
use repair_syntax::source::Program;

use super::dependency::{self, Runtime};
use super::watch;

/// The number of the first exploration here. Those below it gave the evidence.
const FRESH: u64 = 16;

/// The positions of the clauses that a step speaks against.
type Refuted = BTreeSet<usize>;

/// What a patch is judged against.
pub struct ClauseValidator<'a> {
    lab: &'a Lab<'a>,
    program: &'a Program,
    runtime: &'a Runtime,
    /// The tests that passed before, with their times. A new dependency renames their binaries.
    passing: Vec<(&'a str, Option<Duration>)>,
}

impl<'a> ClauseValidator<'a> {
    pub fn new(
        lab: &'a Lab<'a>,
        program: &'a Program,
        suite: &'a Suite,
        outcomes: &[TestOutcome],
        runtime: &'a Runtime,
    ) -> Self {
        let tests = suite.ids().zip(outcomes);
        let passing =
            tests.map(|(test, it)| (&*suite[test].name, it.failure.is_none().then_some(it.time)));
        Self {
            lab,
            program,
            runtime,
            passing: passing.collect(),
        }
    }

    /// Puts those of `clauses` that stand every step into `inference`, with their patch.
    pub fn confirm(&self, mut clauses: Vec<Clause>, inference: &mut Inference) -> Result<()> {
        let (lab, program) = (self.lab, self.program);
        for library in self.libraries(&clauses) {
            self.runtime.install(lab, program, &library)?;
        }
        let mut round = 0;
        while !clauses.is_empty() {
            let number = clauses.iter().filter(|it| it.is_informative()).count();
            self.lab.announce("Confirming", count(number, "clause"));
            let libraries = self.libraries(&clauses);
            let old = libraries.iter().filter(|it| it.is_2015);
            let roots = old
                .filter_map(|it| dependency::root(lab, program, it))
                .map(|it| it.id);
            let patch = ContractPatch::new(program, &clauses, &roots.collect_vec());
            let mut refuted = self.build(&patch)?;
            if refuted.is_empty() {
                refuted = self.test(&patch, inference)?;
            }
            if refuted.is_empty() {
                refuted = self.explore(&patch, &clauses, round, inference)?;
            }
            if refuted.is_empty() {
                refuted = self.test_docs(&patch, inference)?;
            }
            if refuted.is_empty() {
                for library in &libraries {
                    let manifest = self.runtime.change(lab, program, library)?;
                    inference.changes.extend(manifest);
                }
                inference.changes.extend(patch.changes());
                inference.proposals = patch.proposals();
                break;
            }
            for position in refuted.into_iter().rev() {
                let clause = clauses.remove(position);
                let (condition, item) = (clause.condition, clause.item);
                log::debug!("the patched copy refutes `{condition}` of `{item}`");
            }
            clauses = infer::settle(program, clauses);
            round += 1;
        }
        Ok(())
    }

    /// Those that get a clause.
    fn libraries(&self, clauses: &[Clause]) -> Vec<LibraryTarget> {
        let files: BTreeSet<_> = clauses.iter().map(|it| it.node.file).collect();
        let functions = self.program.functions();
        let functions = functions.filter(|(_, it)| files.contains(&it.node.file));
        let names: BTreeSet<_> = functions.filter_map(|(_, it)| it.module.first()).collect();
        let mut libraries = self.lab.libraries();
        let root = |it: &LibraryTarget| dependency::root(self.lab, self.program, it);
        libraries.retain(|it| {
            names.contains(&it.name) || root(it).is_some_and(|it| files.contains(&it.id))
        });
        libraries
    }

    fn build(&self, patch: &ContractPatch<'_>) -> Result<Refuted> {
        let built = self.lab.build_all(&patch.texts());
        let errors = built.map_err(|error| self.runtime.explain(error))?;
        let blamed = errors.iter().filter_map(|error| {
            let mut near = error.spans.iter().map(|at| patch.near(&at.path, at.offset));
            near.find(|clauses| !clauses.is_empty())
        });
        let refuted: Refuted = blamed.flatten().collect();
        match errors.first() {
            Some(error) if refuted.is_empty() => Err(Error::Failed(format!(
                "the package does not build with contracts in it:\n{}",
                error.rendered
            ))),
            _ => Ok(refuted),
        }
    }

    fn test(&self, patch: &ContractPatch<'_>, inference: &mut Inference) -> Result<Refuted> {
        let suite = self.lab.suite_with(&patch.texts())?;
        let times = self.passing.iter().copied().into_group_map();
        let due = suite.ids().filter_map(|test| {
            let times: Option<Vec<_>> = times.get(&*suite[test].name)?.iter().copied().collect();
            Some((test, times?.into_iter().max()?))
        });
        let due = due.collect_vec();
        inference.tests = due.len();
        let runs = due.into_par_iter().map(|(test, time)| {
            let limits = Limits::for_test(time * 50 + Duration::from_secs(10));
            Ok((test, suite.capture(test, &[], limits)?))
        });
        let mut failed = runs.collect::<Result<Vec<_>>>()?;
        failed.retain(|(_, finished)| !finished.passed());
        let outputs = failed.iter().map(|(_, finished)| &finished.stderr);
        let refuted: Refuted = outputs.flat_map(|it| self.named_in(patch, it)).collect();
        match failed.first() {
            Some((test, finished)) if refuted.is_empty() => Err(Error::Failed(format!(
                "the test `{}` fails or runs too long with contracts, though it violates none; a filter after `--` can leave it out\n{}",
                suite[*test].name, finished.stderr
            ))),
            _ => Ok(refuted),
        }
    }

    /// Generated calls with seeds that gave no evidence. A precondition is there to refuse some.
    fn explore(
        &self,
        patch: &ContractPatch<'_>,
        clauses: &[Clause],
        round: u64,
        inference: &mut Inference,
    ) -> Result<Refuted> {
        let (lab, mut refuted) = (self.lab, Refuted::new());
        // Read while the copy holds the patch, so that the probes are woven into that.
        let (patched, _) = lab.program();
        let on_patch = |woven: &Texts| patch.texts().into_iter().chain(woven.clone()).collect();
        let libraries = self.libraries(clauses);
        for library in libraries.iter().filter(|_| lab.settings.explores) {
            let mut api = Api::read(&patched, library, lab.settings);
            let mut probes = Probes::counting(&patched, patched.functions().map(|(id, _)| id));
            let build = |texts: &Texts| lab.build_library(library, &on_patch(texts));
            probes.build(&patched, &build)?;
            let woven = on_patch(&probes.texts(&patched));
            let Some(driver) = Driver::build(lab, &mut api, &woven)? else {
                continue;
            };
            let explorations = [0, 1].into_par_iter().map(|number| {
                let mut plan = watch::plan(lab, &api, FRESH + 2 * round + number);
                // These calls are not recorded, so more of them fit into the same time.
                plan.calls *= 3;
                driver.explore(&patched, &api, &plan)
            });
            for exploration in explorations.collect::<Result<Vec<_>>>()? {
                inference.calls += exploration.calls;
                for crash in exploration.found.into_values().map(|it| it.crash) {
                    let is_broken =
                        |it: &Clause| it.kind == Attribute::Law && crash.law() == Some(&it.item);
                    refuted.extend(clauses.iter().positions(is_broken));
                    let (file, line) = (crash.file, crash.line);
                    let words = format!("panicked at {file}:{line}\n{}", crash.message);
                    refuted.extend(self.named_in(patch, &words));
                }
            }
        }
        refuted.retain(|&it| clauses[it].kind != Attribute::Precondition);
        Ok(refuted)
    }

    fn test_docs(&self, patch: &ContractPatch<'_>, inference: &mut Inference) -> Result<Refuted> {
        let lab = self.lab;
        let suite = lab.suite_with(&patch.texts())?;
        let docs = lab.doc_tests(&suite)?;
        inference.tests += docs.passed;
        let refuted = self.named_in(patch, &docs.output);
        if let Some((_, error)) = docs.errors.first() {
            inference.notes.push(error.clone());
        } else if let Some(name) = docs.failed.first().filter(|_| refuted.is_empty()) {
            lab.build_all(&Texts::new())?;
            if docs.regresses_from(&lab.doc_tests(&suite)?) {
                return Err(Error::Failed(format!(
                    "doc tests such as `{name}` fail with contracts, though they violate none"
                )));
            }
        }
        Ok(refuted)
    }

    /// The clauses that `output` shows to be violated, or to panic themselves.
    fn named_in(&self, patch: &ContractPatch<'_>, output: &str) -> Refuted {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:stated:|panicked at) (.+?):(\d+)").expect("the pattern is valid")
        });
        let clause = |place: regex::Captures<'_>| {
            patch.on_line(&self.lab.name_of(&place[1])?, place[2].parse().ok()?)
        };
        PLACE.captures_iter(output).filter_map(clause).collect()
    }
}
