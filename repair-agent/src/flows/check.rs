//! `cargo repair check`: judges someone's patch as our own candidates are judged.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;
use repair_core::diagnose::Diagnosis;
use repair_lab::Lab;
use repair_lab::explore::{Api, Corpus, Driver, Effort};
use repair_lab::observe::{self, baseline};
use repair_model::error::Result;
use repair_model::fault::Fault;
use repair_model::findings::{Finding, Findings, TaskKind, count};
use repair_model::generated::{Difference, Signature};
use repair_probe::excuse::PanicDocStatus;
use repair_probe::shrink;
use repair_probe::wire::CallOutcome;
use repair_syntax::source::{Program, SiteId};

use super::explore;
use super::repair::doc_tests;

const MOST_CHANGES: usize = 3;

/// The source on one side of the patch, and how its tests fare.
struct Side<'a> {
    program: Program,
    /// The names of its tests, each with whether it fails.
    tests: Vec<(String, bool)>,
    /// The names of those that were set aside.
    flaky: Vec<String>,
    /// What its doc tests show.
    documented: Findings,
    faults: Vec<Fault>,
    driver: Option<Driver<'a>>,
}

/// Whether `patch` changes a file in `folder`, a path from the workspace root.
fn changes(patch: &str, folder: &str) -> bool {
    let headers = patch.lines().filter_map(|it| it.strip_prefix("+++ "));
    let mut paths = headers.filter_map(|it| it.split_once('/'));
    paths.any(|(_, path)| path.starts_with(folder))
}

/// Says which faults `patch` cures, leaves and brings in, and where it changes behaviour.
pub fn run(lab: &Lab<'_>, patch: &str) -> Result<Findings> {
    lab.apply_patch(patch, true)?;
    let mut before = Side::new(lab, "without the patch")?;
    let libraries = lab.libraries();
    let is_patched =
        |it: &&repair_lab::LibraryTarget| changes(patch, &format!("{}src/", it.folder));
    let library = libraries
        .iter()
        .find(is_patched)
        .or(libraries.first())
        .filter(|_| lab.settings.explores);
    let mut api = library.map(|library| Api::read(&before.program, library, lab.settings));
    if let Some(api) = &mut api {
        before.driver = Driver::counting(lab, &before.program, api)?;
    }
    lab.apply_patch(patch, false)?;
    let mut after = Side::new(lab, "with the patch")?;

    let mut findings = tests(&before, &after);
    if let Some(api) = api.as_mut().filter(|_| before.driver.is_some()) {
        after.driver = Driver::counting(lab, &after.program, api)?;
    }
    match (api, before.driver.as_ref().zip(after.driver.as_ref())) {
        (Some(api), Some(drivers)) => calls(lab, api, (&before, &after), drivers, &mut findings)?,
        _ => findings
            .notes
            .push("no calls were generated, so the evidence is the tests alone".into()),
    }
    Ok(findings)
}

impl<'a> Side<'a> {
    fn new(lab: &'a Lab<'_>, side: &str) -> Result<Self> {
        let suite = lab.build_suite()?;
        let (program, _) = lab.program();
        lab.announce(
            "Testing",
            format!("{} {side}", count(suite.ids().count(), "test")),
        );
        let (outcomes, docs) = (
            baseline::run_steady(lab, &suite)?,
            lab.doc_tests(lab.settings.doc_test_time())?,
        );
        let documented = doc_tests::unrepaired(lab, outcomes.len(), &docs);
        let tests = suite
            .ids()
            .map(|id| (suite[id].name.clone(), outcomes[id.0].failure.is_some()))
            .collect_vec();
        let mut faults = Vec::new();
        if tests.iter().any(|&(_, fails)| fails) {
            let deadline = Instant::now() + lab.settings.budget;
            let evidence = observe::gather(lab, &program, &suite, &outcomes, deadline)?;
            faults = Diagnosis::new(&program, &evidence).faults;
        }
        Ok(Self {
            program,
            tests,
            flaky: suite.flaky_names(),
            documented,
            faults,
            driver: None,
        })
    }

    fn failing(&self) -> HashSet<&str> {
        self.tests
            .iter()
            .filter(|(_, fails)| *fails)
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// The first sites of the functions that `other` does not have in the same words.
    fn differences(&self, other: &Self) -> Vec<SiteId> {
        let theirs: HashSet<_> = other
            .program
            .functions()
            .map(|(_, it)| other.program.node(it.node).text())
            .collect();
        let changed = self
            .program
            .functions()
            .filter(|(_, it)| !theirs.contains(self.program.node(it.node).text()));
        let sites = changed
            .filter_map(|(id, _)| self.program.entry(id))
            .collect_vec();
        // A changed constant or type may bear on any function.
        if sites.is_empty() {
            self.program.sites().map(|(site, _)| site).collect()
        } else {
            sites
        }
    }
}

fn tests(before: &Side<'_>, after: &Side<'_>) -> Findings {
    let mut findings = after.documented.clone();
    findings.task = TaskKind::Check;
    let (failed, fails) = (before.failing(), after.failing());
    for fault in &after.faults {
        let mut finding = Finding::of(&after.program, &fault.symptom);
        finding.tests = fault
            .tests
            .iter()
            .map(|test| after.tests[test.0].0.clone())
            .collect();
        let is_new = finding
            .tests
            .iter()
            .any(|name| !failed.contains(name.as_str()));
        finding.explanation.push(format!(
            "the patch {} this fault",
            if is_new { "brings in" } else { "leaves" }
        ));
        findings.faults.push(finding);
    }
    for fault in &before.faults {
        let names = fault
            .tests
            .iter()
            .map(|test| before.tests[test.0].0.as_str())
            .collect_vec();
        let headline = fault.symptom.message.lines().next().unwrap_or_default();
        let (gone, kept): (Vec<&str>, Vec<&str>) = names
            .iter()
            .partition(|&&name| after.tests.iter().all(|it| it.0 != name));
        if !gone.is_empty() {
            findings.notes.push(format!(
                "the patch removes the failing `{}`",
                gone.join("`, `")
            ));
        } else if kept.iter().all(|name| !fails.contains(name)) {
            findings.notes.push(format!(
                "the patch cures `{}`: {headline}",
                kept.join("`, `")
            ));
        }
    }
    findings.set_aside(&before.flaky);
    // The patch may be what makes these unsteady.
    for name in after.flaky.iter().filter(|it| !before.flaky.contains(it)) {
        let note = format!("`{name}` both fails and passes with the patch, so it was set aside");
        findings.notes.push(note);
    }
    findings
}

fn calls(
    lab: &Lab<'_>,
    api: Api,
    (before, after): (&Side<'_>, &Side<'_>),
    (original, patched): (&Driver<'_>, &Driver<'_>),
    findings: &mut Findings,
) -> Result<()> {
    lab.announce("Exploring", "around the patch");
    let explore = |side: &Side<'_>, other, driver: &Driver<'_>| {
        let focus = side.differences(other);
        driver.explore_twice(&side.program, &api, &Effort::focused(lab.settings, &focus))
    };
    let (mut exploration, fresh) = (
        explore(before, after, original)?,
        explore(after, before, patched)?,
    );
    findings.stats.calls = exploration.calls + fresh.calls;
    exploration.samples.extend(fresh.into_sequences());
    let corpus = Corpus::new(&before.program, api, original, exploration)?;
    let is_cured = |it: &&Fault| {
        it.tests
            .iter()
            .all(|test| !after.failing().contains(before.tests[test.0].0.as_str()))
    };
    let targets = before
        .faults
        .iter()
        .filter(is_cured)
        .filter_map(|it| it.signature.clone())
        .collect_vec();
    let comparison = corpus.baseline.compare(
        &after.program,
        patched.replay(&corpus.sequences, &[])?,
        &targets,
    );

    let broken = comparison.broken.iter().map(|it| {
        (
            it,
            "the patch brings in this fault: without it, these calls do not fail so",
        )
    });
    let open = comparison.open.iter().map(|it| {
        (
            it,
            "the patch leaves this fault open, on calls that the tests do not make",
        )
    });
    let signature = |it: &Difference| it.crash().map(|crash| Signature::of(&after.program, crash));
    let deadline = Instant::now() + lab.settings.budget / 4;
    for (difference, sentence) in broken.chain(open).unique_by(|(it, _)| signature(it)) {
        let Some(crash) = difference.crash() else {
            continue;
        };
        let ending = |driver: &Driver<'_>, steps: &[_]| {
            driver.replay(&[steps.to_vec()], &[]).ok()?.concat().pop()
        };
        let fails_before = matches!(difference.before, Some(CallOutcome::Failed(_)) | None);
        let steps = shrink::shrink(difference.steps(&corpus.sequences).to_vec(), 300, |steps| {
            let outcomes = patched
                .replay(&[steps.to_vec()], &[])
                .ok()
                .filter(|_| Instant::now() < deadline)?
                .concat();
            let is_same =
                matches!(outcomes.last(), Some(CallOutcome::Failed(it)) if it.key() == crash.key());
            let is_plain =
                outcomes.len() == steps.len() && !outcomes.contains(&CallOutcome::Invalid);
            (is_same
                && is_plain
                && (fails_before
                    || !matches!(ending(original, steps), Some(CallOutcome::Failed(_)))))
            .then(|| steps.to_vec())
        });
        match explore::finding(
            lab,
            &after.program,
            &corpus.api,
            patched,
            &steps,
            crash.doc_status,
        )? {
            Some(mut finding) if crash.doc_status == PanicDocStatus::Undocumented => {
                finding.explanation.push(sentence.to_owned());
                findings.faults.push(finding);
            }
            _ => findings.notes.push(format!(
                "`{}` panics, which is possibly documented",
                corpus.api.phrase(&steps)
            )),
        }
    }
    let changes = comparison.changed.iter().filter(|it| it.crash().is_none());
    let called = |it: &&Difference| corpus.sequences[it.sequence][it.step].operation;
    let examples = changes
        .unique_by(called)
        .take(MOST_CHANGES)
        .map(|it| format!("now {}", corpus.contrast(it)));
    findings.notes.push(format!(
        "the patch changes {} of {} generated sequences that passed",
        comparison.changed.len(),
        comparison.passing
    ));
    findings.notes.extend(examples);
    Ok(())
}

#[test]
fn a_patch_to_a_member_is_none_to_the_root() {
    let patch = "--- a/core/src/lib.rs\n+++ b/core/src/lib.rs\n+// See ./src/\n";
    assert!(changes(patch, "core/src/") && !changes(patch, "src/"));
}
