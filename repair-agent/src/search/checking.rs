//! `cargo repair check`: judges someone's patch as our own candidates are judged.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;

use super::exploring::counting_driver;
use super::{Run, documented, flaky, generated, summary};
use crate::diagnose::{Diagnosis, Fault};
use crate::error::Result;
use crate::explore::{Api, Corpus, Difference, Driver, Signature};
use crate::findings::{Event, Findings, Job, count};
use crate::observe::Evidence;
use crate::probe::excuse::Standing;
use crate::probe::shrink;
use crate::probe::wire::Outcome;
use crate::source::{Program, SiteId};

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
pub fn check(run: &Run<'_>, patch: &str) -> Result<Findings> {
    run.lab.apply_patch(patch, true)?;
    let mut before = Side::new(run, "without the patch")?;
    let libraries = run.lab.libraries();
    let is_patched = |it: &&crate::lab::Library| changes(patch, &format!("{}src/", it.folder));
    let library = libraries
        .iter()
        .find(is_patched)
        .or(libraries.first())
        .filter(|_| run.settings.explores);
    let mut api = library.map(|library| Api::read(&before.program, library, run.settings));
    if let Some(api) = &mut api {
        before.driver = counting_driver(run, &before.program, api)?;
    }
    run.lab.apply_patch(patch, false)?;
    let mut after = Side::new(run, "with the patch")?;

    let mut findings = tests(&before, &after);
    if let Some(api) = api.as_mut().filter(|_| before.driver.is_some()) {
        after.driver = counting_driver(run, &after.program, api)?;
    }
    match (api, before.driver.as_ref().zip(after.driver.as_ref())) {
        (Some(api), Some(drivers)) => calls(run, api, (&before, &after), drivers, &mut findings)?,
        _ => findings
            .notes
            .push("no calls were generated, so the evidence is the tests alone".into()),
    }
    Ok(findings)
}

impl<'a> Side<'a> {
    fn new(run: &'a Run<'_>, side: &str) -> Result<Self> {
        let suite = run.suite()?;
        let (program, _) = run.lab.program();
        (run.events)(Event::Stage(
            "Testing",
            format!("{} {side}", count(suite.ids().count(), "test")),
        ));
        let (outcomes, docs) = (
            run.steady_baseline(&suite)?,
            run.lab.doc_tests(run.patience())?,
        );
        let documented = documented::unrepaired(&run.lab, outcomes.len(), &docs);
        let tests = suite
            .ids()
            .map(|id| (suite[id].name.clone(), outcomes[id.0].failure.is_some()))
            .collect_vec();
        let mut faults = Vec::new();
        if tests.iter().any(|&(_, fails)| fails) {
            let deadline = Instant::now() + run.settings.budget;
            let evidence = Evidence::gather(&run.lab, &program, &suite, &outcomes, deadline)?;
            faults = Diagnosis::new(&program, &evidence).faults;
        }
        Ok(Self {
            program,
            tests,
            flaky: flaky::names(&suite),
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
    findings.job = Job::Check;
    let (failed, fails) = (before.failing(), after.failing());
    for fault in &after.faults {
        let mut finding = summary::finding(&after.program, &fault.symptom);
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
    flaky::set_aside(&mut findings, &before.flaky);
    // The patch may be what makes these unsteady.
    for name in after.flaky.iter().filter(|it| !before.flaky.contains(it)) {
        let note = format!("`{name}` both fails and passes with the patch, so it was set aside");
        findings.notes.push(note);
    }
    findings
}

fn calls(
    run: &Run<'_>,
    api: Api,
    (before, after): (&Side<'_>, &Side<'_>),
    (original, patched): (&Driver<'_>, &Driver<'_>),
    findings: &mut Findings,
) -> Result<()> {
    (run.events)(Event::Stage("Exploring", "around the patch".into()));
    let explore = |side: &Side<'_>, other, driver| {
        let focus = side.differences(other);
        generated::twice(
            &side.program,
            &api,
            driver,
            &generated::focused(run, &focus),
        )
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
    let comparison = corpus.standard.compare(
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
    let deadline = Instant::now() + run.settings.budget / 4;
    for (difference, sentence) in broken.chain(open).unique_by(|(it, _)| signature(it)) {
        let Some(crash) = difference.crash() else {
            continue;
        };
        let ending = |driver: &Driver<'_>, steps: &[_]| {
            driver.replay(&[steps.to_vec()], &[]).ok()?.concat().pop()
        };
        let fails_before = matches!(difference.before, Some(Outcome::Failed(_)) | None);
        let steps = shrink::shrink(difference.steps(&corpus.sequences).to_vec(), 300, |steps| {
            let outcomes = patched
                .replay(&[steps.to_vec()], &[])
                .ok()
                .filter(|_| Instant::now() < deadline)?
                .concat();
            let is_same =
                matches!(outcomes.last(), Some(Outcome::Failed(it)) if it.key() == crash.key());
            let is_plain = outcomes.len() == steps.len() && !outcomes.contains(&Outcome::Invalid);
            (is_same
                && is_plain
                && (fails_before || !matches!(ending(original, steps), Some(Outcome::Failed(_)))))
            .then(|| steps.to_vec())
        });
        match generated::finding(
            run,
            &after.program,
            &corpus.api,
            patched,
            &steps,
            crash.standing,
        )? {
            Some(mut finding) if crash.standing == Standing::Undocumented => {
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
        .map(|it| format!("now {}", generated::contrast(&corpus, it)));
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
