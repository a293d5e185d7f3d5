//! `cargo repair infer`: watches calls, infers clauses, and keeps those that the patched copy bears out.

mod confirming;
mod dependency;
mod watching;

use std::path::Path;
use std::time::Instant;

use itertools::Itertools;

use self::dependency::Runtime;
use super::{Events, Run};
use crate::error::{Error, Result};
use crate::findings::{Event, count};
use crate::infer::{self, Inference, Kind, Subjects};
use crate::lab::Workspace;
use crate::options::{Selection, Settings};

/// Proposes contracts for the selected libraries. The patch depends on the runtime in the folder
/// `runtime`, or else on that of the registry.
pub fn infer(
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    runtime: Option<&Path>,
    events: Events<'_>,
) -> Result<Inference> {
    let start = Instant::now();
    let runtime = Runtime::new(&workspace.root, runtime)?;
    let run = Run::open(workspace, selection, settings, events)?;
    let libraries = run.lab.libraries();
    if libraries.is_empty() {
        return Err(Error::Usage(
            "no library to infer contracts for: `cargo repair infer` describes a library's public API".into(),
        ));
    }
    let suite = run.suite()?;
    let (program, _) = run.lab.program();
    events(Event::Stage("Testing", count(suite.ids().count(), "test")));
    let outcomes = run.baseline(&suite)?;
    let mut inference = Inference::default();
    let failing = outcomes.iter().filter(|it| it.failure.is_some()).count();
    if failing > 0 {
        let tests = count(failing, "failing test");
        inference.notes.push(format!(
            "{tests} gave no evidence, and the patch need not pass what failed before it"
        ));
    }

    let mut subjects = Subjects::of(
        &program,
        &libraries.iter().map(|it| &*it.name).collect_vec(),
    );
    events(Event::Stage(
        "Observing",
        count(subjects.count(), "function"),
    ));
    let (calls, reached) = watching::watch(
        &run,
        &program,
        &suite,
        &outcomes,
        &mut subjects,
        &mut inference,
    )?;
    let clauses = infer::infer(&program, &subjects, &calls);
    log::debug!(
        "{} clauses were inferred after {:.2?}",
        clauses.len(),
        start.elapsed()
    );
    confirming::Trial::new(&run, &program, &suite, &outcomes, &runtime)
        .confirm(clauses, &mut inference)?;
    let clauses = inference.proposals.iter().map(|it| &it.clause);
    let unreached = clauses
        .filter(|it| matches!(it.kind, Kind::Precondition | Kind::Postcondition))
        .filter(|it| !reached.is_empty() && !reached.contains(&it.item));
    let titles = unreached
        .map(|it| format!("`{}`", it.item))
        .unique()
        .join(", ");
    if !titles.is_empty() {
        inference.notes.push(format!(
            "no call could be generated for these, so their clauses are less sure: {titles}"
        ));
    }
    inference.seconds = start.elapsed().as_secs_f64();
    Ok(inference)
}
