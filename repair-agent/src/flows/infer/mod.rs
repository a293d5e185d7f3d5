//! `cargo repair infer`: watches calls, infers clauses, and keeps those that the patched copy bears out.

mod confirm;
mod dependency;
mod watch;

use std::path::Path;
use std::time::Instant;

use itertools::Itertools;
use repair_lab::Workspace;
use repair_lab::observe::baseline;
use repair_mining::infer::{self, Attribute, Inference, Subjects};
use repair_model::error::{Error, Result};
use repair_model::findings::{Events, count};
use repair_model::options::{Selection, Settings};

use self::dependency::Runtime;

/// Proposes contracts for the selected libraries. The patch depends on the runtime in the folder
/// `runtime`, or else on that of the registry.
pub fn run(
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    runtime: Option<&Path>,
    events: Events<'_>,
) -> Result<Inference> {
    let start = Instant::now();
    let runtime = Runtime::new(&workspace.root, runtime)?;
    let lab = &super::open_lab(workspace, selection, settings, events)?;
    let libraries = lab.libraries();
    if libraries.is_empty() {
        return Err(Error::Usage(
            "no library to infer contracts for: `cargo repair infer` describes a library's public API".into(),
        ));
    }
    let suite = lab.build_suite()?;
    let (program, _) = lab.program();
    lab.announce("Testing", count(suite.ids().count(), "test"));
    let outcomes = baseline::run(lab, &suite)?;
    let mut inference = Inference::default();
    let failing = outcomes.iter().filter(|it| it.failure.is_some()).count();
    if failing > 0 {
        let tests = count(failing, "failing test");
        inference.notes.push(format!(
            "{tests} gave no evidence, and the patch need not pass what failed before it"
        ));
    }

    let names = libraries.iter().map(|it| &*it.name).collect_vec();
    let mut subjects = Subjects::of(&program, &names);
    lab.announce("Observing", count(subjects.count(), "function"));
    let watch::Watched {
        calls,
        reached,
        laws,
    } = watch::watch(
        lab,
        &program,
        &suite,
        &outcomes,
        &mut subjects,
        &mut inference,
    )?;
    let clauses = infer::settle(
        &program,
        [infer::infer(&program, &subjects, &calls), laws].concat(),
    );
    let elapsed = start.elapsed();
    log::debug!(
        "{} clauses were inferred after {elapsed:.2?}",
        clauses.len()
    );
    confirm::ClauseValidator::new(lab, &program, &suite, &outcomes, &runtime)
        .confirm(clauses, &mut inference)?;
    let clauses = inference.proposals.iter().map(|it| &it.clause);
    let unreached = clauses
        .filter(|it| matches!(it.kind, Attribute::Precondition | Attribute::Postcondition))
        .filter(|it| !reached.is_empty() && !reached.contains(&it.item));
    let titles = unreached.map(|it| format!("`{}`", it.item));
    let titles = titles.unique().join(", ");
    if !titles.is_empty() {
        inference.notes.push(format!(
            "no call could be generated for these, so their clauses are less sure: {titles}"
        ));
    }
    inference.seconds = start.elapsed().as_secs_f64();
    Ok(inference)
}
