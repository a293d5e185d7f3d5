//! The last word on a fix: the user's own build and all their tests, with the fix as plain source.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rayon::prelude::*;

use super::Judge;
use crate::error::{Error, Result};
use crate::lab::{DocTests, Limits, Texts};
use crate::propose::Part;
use crate::source::{Edit, FileId, Program, apply};

/// What a confirmed fix was seen to do.
#[derive(Debug, Clone, Copy)]
pub struct Confirmation {
    /// How many tests pass with it, doc tests included.
    pub passed: usize,
    /// Whether no test fails with it.
    pub leaves_no_failure: bool,
}

impl Judge<'_> {
    /// Whether `parts` build under the user's lints, cure the faults `cured` and break no test.
    pub fn confirm(
        &self,
        parts: &[&Part],
        cured: &BTreeSet<usize>,
    ) -> Result<Option<Confirmation>> {
        if !self.lab.build_all(&texts(self.program, parts))?.is_empty() {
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
        let passes = runs.par_iter().map(|run| {
            let limits = Limits::for_test(run.outcome.time * 10 + Duration::from_secs(3));
            Ok::<_, Error>(self.suite.run(run.test, &[], limits)?.passed())
        });
        if let Some(failed) = passes.find_any(|passed| !matches!(passed, Ok(true))) {
            return failed.map(|_| None);
        }
        let docs = self.lab.doc_tests(self.patience)?;
        if docs.cut_short || (!docs.failed.is_empty() && docs.regresses_from(self.original_docs()?))
        {
            return Ok(None);
        }
        let leaves_no_failure = excused.is_empty() && docs.failed.is_empty();
        Ok(Some(Confirmation {
            passed: runs.len() + docs.passed,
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

pub(super) fn texts(program: &Program, parts: &[&Part]) -> Texts {
    let patch = |(file, edits): (FileId, Vec<Edit>)| {
        (
            program[file].path.clone(),
            apply(&program[file].text, &edits),
        )
    };
    edits_by_file(parts).into_iter().map(patch).collect()
}
