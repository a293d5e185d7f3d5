//! The last word on a fix: the user's own build and all their tests, with the fix as plain source.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use rayon::prelude::*;

use super::Judge;
use crate::error::{Error, Result};
use crate::lab::{DocTests, Limits, Texts};
use crate::propose::{Candidate, Effect, Part};
use crate::source::{Edit, FileId, Program, apply, syntax};

/// What a confirmed fix was seen to do.
#[derive(Debug, Clone)]
pub struct Confirmation {
    /// The names of the tests whose calls a new precondition refuses.
    pub refused: Vec<String>,
    /// How many tests pass with it, doc tests included.
    pub passed: usize,
    /// Whether no test fails with it.
    pub leaves_no_failure: bool,
}

impl Judge<'_> {
    /// Whether `candidates` build under the user's lints, cure the faults `cured` and break no test.
    pub fn confirm(
        &self,
        candidates: &[&Candidate],
        cured: &BTreeSet<usize>,
    ) -> Result<Option<Confirmation>> {
        let parts: Vec<_> = candidates.iter().flat_map(|it| &it.parts).collect();
        if !self.lab.build_all(&texts(self.program, &parts))?.is_empty() {
            return Ok(None);
        }
        let still_failing = self
            .faults
            .iter()
            .enumerate()
            .filter(|(fault, _)| !cured.contains(fault));
        let excused: BTreeSet<_> = still_failing.flat_map(|(_, fault)| &fault.tests).collect();
        let runs: Vec<_> = self
            .evidence
            .runs
            .iter()
            .filter(|run| !excused.contains(&run.test))
            .collect();
        let refusals = candidates.iter().flat_map(|it| match &it.effect {
            Effect::Refuses { functions, .. } => &functions[..],
            _ => &[],
        });
        let refusals: Vec<_> = refusals
            .map(|it| format!("precondition violated in `{it}`"))
            .collect();
        let refused = Mutex::new(Vec::new());
        let passes = runs.par_iter().map(|run| {
            let limits = Limits::for_test(run.outcome.time * 10 + Duration::from_secs(3));
            let finished = self.suite.capture(run.test, &[], limits)?;
            let is_refused = run.failed()
                && !finished.passed()
                && refusals.iter().any(|it| finished.stderr.contains(it));
            refused
                .lock()
                .expect("no holder of the lock panics")
                .extend(is_refused.then(|| run.name.clone()));
            Ok::<_, Error>(finished.passed() || is_refused)
        });
        if let Some(failed) = passes.find_any(|passed| !matches!(passed, Ok(true))) {
            return failed.map(|_| None);
        }
        let mut refused = refused.into_inner().expect("no holder of the lock panics");
        refused.sort();
        let changed = parts
            .iter()
            .map(|it| self.program[it.file].covering(&syntax::extent(&it.edits)));
        let functions: Option<Vec<_>> =
            changed.map(|it| self.program.function_around(it)).collect();
        let names = functions.and_then(|it| self.program.names_leading_to(it));
        let docs = self.lab.doc_tests_with(names.as_ref(), self.patience)?;
        if docs.cut_short || (!docs.failed.is_empty() && docs.regresses_from(self.original_docs()?))
        {
            return Ok(None);
        }
        let leaves_no_failure = excused.is_empty() && refused.is_empty() && docs.failed.is_empty();
        Ok(Some(Confirmation {
            passed: runs.len() - refused.len() + docs.passed,
            refused,
            leaves_no_failure,
        }))
    }

    /// Doc tests are slow, so they run on the user's source only once one has failed with a fix.
    fn original_docs(&self) -> Result<&DocTests> {
        if let Some(docs) = self.original_docs.get() {
            return Ok(docs);
        }
        self.lab.build_all(&Texts::new())?;
        let docs = self.lab.doc_tests(self.patience)?;
        Ok(self.original_docs.get_or_init(|| docs))
    }
}

/// The edits of `parts`, in order, by file.
pub fn edits_by_file(parts: &[&Part]) -> BTreeMap<FileId, Vec<Edit>> {
    let mut files: BTreeMap<_, Vec<Edit>> = BTreeMap::new();
    for part in parts {
        files
            .entry(part.file)
            .or_default()
            .extend(part.edits.iter().cloned());
    }
    files
        .values_mut()
        .for_each(|edits| edits.sort_by_key(|edit| (edit.range.start, edit.range.end)));
    files
}

/// The files that `parts` change, as they are then.
pub fn texts(program: &Program, parts: &[&Part]) -> Texts {
    let patch = |(file, edits): (FileId, Vec<Edit>)| {
        (
            program[file].path.clone(),
            apply(&program[file].text, &edits),
        )
    };
    edits_by_file(parts).into_iter().map(patch).collect()
}
