//! `--apply`, where the user's files have changed during the run: confirms the first fixes once more.

use itertools::Itertools;
use repair_lab::observe::baseline;
use repair_lab::{DocTests, Lab};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::findings::{Finding, Findings, FixKind};
use repair_syntax::source::{anchor, apply};

/// Fails unless the first fixes of `findings` still do, in `lab`, what they did. Says whether no test then fails.
pub fn confirm_again(lab: &Lab<'_>, findings: &Findings) -> Result<bool> {
    let refuse = |reason: String| {
        Error::Usage(format!(
            "your files changed during the run, and {reason}; nothing was applied, so run `cargo repair` again"
        ))
    };
    let firsts = findings.faults.iter().filter_map(|it| it.fixes.first());
    let mut texts = Texts::new();
    let changes = firsts.flat_map(|it| &it.changes);
    for (path, changes) in changes.into_group_map_by(|it| &it.path) {
        let mut text = lab.workspace.read(path).unwrap_or_default();
        for change in changes {
            let edits = anchor::carry(&change.before, &text, &change.edits);
            let edits =
                edits.ok_or_else(|| refuse(format!("so has the code of a fix in `{path}`")))?;
            text = apply(&text, &edits);
        }
        texts.insert(path.clone(), text);
    }
    lab.announce("Confirming", "with your files as they are now");
    let suite = match lab.suite_with(&texts) {
        Err(Error::Build(_)) => return Err(refuse("they do not build with the fixes".into())),
        suite => suite?,
    };
    let (outcomes, docs) = (baseline::run_steady(lab, &suite)?, lab.doc_tests(&suite)?);
    let failing = suite.ids().filter(|it| outcomes[it.0].failure.is_some());
    let names = failing.map(|it| &suite[it].name);
    let failing = names.chain(&docs.failed).collect_vec();
    // A new precondition leaves the tests that it refuses failing.
    let is_cured = |fault: &Finding| {
        let first = fault.fixes.first();
        first.is_some_and(|fix| fix.kind != FixKind::Strengthen)
    };
    let uncured = findings.faults.iter().filter(|it| !is_cured(it));
    let expected = uncured.flat_map(|it| &it.tests).collect_vec();
    let is_expected = |name: &String| expected.iter().any(|other| DocTests::are_akin(other, name));
    match failing.iter().find(|it| !is_expected(it)) {
        Some(name) => Err(refuse(format!("`{name}` fails with the fixes now"))),
        None if docs.errors.len()
            > findings
                .faults
                .iter()
                .filter(|it| it.tests.is_empty())
                .count() =>
        {
            Err(refuse("rustdoc fails now".to_owned()))
        }
        None => Ok(failing.is_empty() && docs.all_pass()),
    }
}
