//! `cargo repair check`: judges someone's patch as our own candidates are judged.

use std::collections::HashSet;
use std::time::Instant;

use itertools::Itertools;
use repair_core::diagnose;
use repair_lab::explore::{Api, Corpus, Driver, DriverBuilder, ExplorationPlan};
use repair_lab::observe::{self, baseline};
use repair_lab::{Lab, LibraryTarget};
use repair_model::error::Result;
use repair_model::evidence::TestId;
use repair_model::fault::Fault;
use repair_model::findings::{Finding, Findings, TaskKind, count};
use repair_model::generated::{Difference, Signature};
use repair_probe::excuse::PanicDocStatus;
use repair_probe::shrink;
use repair_probe::wire::{CallOutcome, Step};
use repair_syntax::source::{Program, SiteId, expr, leftovers};

use super::explore;
use super::repair::doc_tests;

const MOST_CHANGES: usize = 3;
const BROUGHT_IN: &str = "the patch brings in this fault: without it, these calls do not fail so";
const LEFT_OPEN: &str = "the patch leaves this fault open, on calls that the tests do not make";

/// The source on one side of the patch, and how its tests fare.
struct PatchSide<'a> {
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

/// Says which faults `patch` cures, leaves and brings in, and where it changes behaviour.
pub fn run(lab: &Lab<'_>, patch: &str) -> Result<Findings> {
    let patch = lab.read_patch(patch)?;
    let mut before = PatchSide::new(lab, "without the patch")?;
    let libraries = lab.libraries();
    let is_patched = |it: &&LibraryTarget| patch.changes(&format!("{}src/", it.folder));
    let library = libraries.iter().find(is_patched).or(libraries.first());
    let library = library.filter(|_| lab.settings.explores);
    let mut api = library.map(|library| Api::read(&before.program, library, lab.settings));
    if let Some(api) = &mut api {
        before.driver = Driver::counting(lab, &before.program, api)?;
    }
    lab.apply_patch(&patch)?;
    let mut after = PatchSide::new(lab, "with the patch")?;

    let mut findings = compare_tests(&before, &after);
    let left_out =
        |path| format!("the change to `{path}` is left out: it is outside the workspace");
    findings.notes.extend(patch.outside.iter().map(left_out));
    for copy in leftovers::of(&before.program, &after.program) {
        let (code, file) = (expr::abridged(copy.text()), copy.file);
        let line = file.line_of(copy.range().start);
        findings.notes.push(format!(
            "the patch changes `{code}`, and leaves the same code at {}:{line}",
            file.path
        ));
    }
    if let Some(api) = api.as_mut().filter(|_| before.driver.is_some()) {
        after.driver = Driver::counting(lab, &after.program, api)?;
    }
    if let (Some(api), Some(original), Some(patched)) = (api, &before.driver, &after.driver) {
        let drivers = (original, patched);
        compare_calls(lab, api, (&before, &after), drivers, &mut findings)?;
    } else {
        let note = "no calls were generated, so the evidence is the tests alone";
        findings.notes.push(note.to_owned());
    }
    Ok(findings)
}

impl<'a> PatchSide<'a> {
    fn new(lab: &'a Lab<'_>, side: &str) -> Result<Self> {
        let suite = lab.build_suite()?;
        let (program, _) = lab.program();
        let all = count(suite.ids().count(), "test");
        lab.announce("Testing", format!("{all} {side}"));
        let outcomes = baseline::run_steady(lab, &suite)?;
        let mut documented = Findings::default();
        documented.stats.tests = outcomes.len();
        documented.notes = suite.notes();
        doc_tests::add_unrepaired(lab, &mut documented, &lab.doc_tests(&suite)?);
        let result = |id: TestId| (suite[id].name.clone(), outcomes[id.0].failure.is_some());
        let tests = suite.ids().map(result).collect_vec();
        let mut faults = Vec::new();
        if tests.iter().any(|&(_, fails)| fails) {
            let deadline = Instant::now() + lab.settings.budget;
            let builder = DriverBuilder::new(lab, None);
            let evidence = observe::cover(lab, &program, &suite, &outcomes, &builder, deadline)?;
            faults = diagnose::faults(&program, &evidence);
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
        let failing = self.tests.iter().filter(|(_, fails)| *fails);
        failing.map(|(name, _)| name.as_str()).collect()
    }

    /// The names of the tests that fail through one of its faults.
    fn tests_of(&self, fault: &Fault) -> Vec<&str> {
        fault.tests.iter().map(|it| &*self.tests[it.0].0).collect()
    }

    fn has_test(&self, test: &str) -> bool {
        self.tests.iter().any(|(name, _)| name == test)
    }

    fn fails_any(&self, tests: &[&str]) -> bool {
        let failing = self.failing();
        tests.iter().any(|test| failing.contains(test))
    }

    /// The first sites of the functions that `other` does not have in the same words.
    fn differences(&self, other: &Self) -> Vec<SiteId> {
        let (ours, theirs) = (&self.program, &other.program);
        let nodes = theirs.functions().map(|(_, it)| theirs.node(it.node));
        let texts: HashSet<_> = nodes.map(|it| it.text()).collect();
        let is_changed = |node| !texts.contains(ours.node(node).text());
        let changed = ours.functions().filter(|(_, it)| is_changed(it.node));
        let sites = changed.filter_map(|(id, _)| ours.entry(id)).collect_vec();
        // A changed constant or type may bear on any function.
        if sites.is_empty() {
            ours.sites().map(|(site, _)| site).collect()
        } else {
            sites
        }
    }
}

fn compare_tests(before: &PatchSide<'_>, after: &PatchSide<'_>) -> Findings {
    let mut findings = after.documented.clone();
    findings.task = TaskKind::Check;
    let failed = before.failing();
    for fault in &after.faults {
        let tests = after.tests_of(fault);
        let is_new = tests.iter().any(|name| !failed.contains(name));
        let verb = if is_new { "brings in" } else { "leaves" };
        findings.faults.push(Finding {
            tests: tests.into_iter().map_into().collect(),
            explanation: vec![format!("the patch {verb} this fault")],
            ..Finding::of(&after.program, &fault.symptom)
        });
    }
    for fault in &before.faults {
        let tests = before.tests_of(fault);
        let mut gone = tests.clone();
        gone.retain(|it| !after.has_test(it));
        if !gone.is_empty() {
            let note = format!("the patch removes the failing `{}`", gone.join("`, `"));
            findings.notes.push(note);
        } else if !after.fails_any(&tests) {
            let headline = fault.symptom.message.lines().next().unwrap_or_default();
            let note = format!("the patch cures `{}`: {headline}", tests.join("`, `"));
            findings.notes.push(note);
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

fn compare_calls(
    lab: &Lab<'_>,
    api: Api,
    (before, after): (&PatchSide<'_>, &PatchSide<'_>),
    (original, patched): (&Driver<'_>, &Driver<'_>),
    findings: &mut Findings,
) -> Result<()> {
    lab.announce("Exploring", "around the patch");
    let explore = |side: &PatchSide<'_>, other, driver: &Driver<'_>| {
        let focus = side.differences(other);
        let plan = ExplorationPlan::focused(lab.settings, &focus);
        driver.explore_twice(&side.program, &api, &plan)
    };
    let mut exploration = explore(before, after, original)?;
    let fresh = explore(after, before, patched)?;
    findings.stats.calls = exploration.calls + fresh.calls;
    exploration.samples.extend(fresh.into_sequences());
    let corpus = Corpus::new(&before.program, api, original, exploration)?;
    let is_cured = |fault: &&Fault| !after.fails_any(&before.tests_of(fault));
    let cured = before.faults.iter().filter(is_cured);
    let targets = cured.filter_map(|it| it.signature.clone()).collect_vec();
    let outcomes = patched.replay(&corpus.sequences, &[])?;
    let comparison = corpus.baseline.compare(&after.program, outcomes, &targets);

    let broken = comparison.broken.iter().map(|it| (it, BROUGHT_IN));
    let open = comparison.open.iter().map(|it| (it, LEFT_OPEN));
    let signature = |it: &Difference| Some(Signature::of(&after.program, it.crash()?));
    let deadline = Instant::now() + lab.settings.budget / 4;
    for (difference, sentence) in broken.chain(open).unique_by(|(it, _)| signature(it)) {
        let Some(crash) = difference.crash() else {
            continue;
        };
        let fails_before = matches!(difference.before, Some(CallOutcome::Failed(_)) | None);
        let steps = shrink::shrink(difference.steps(&corpus.sequences).to_vec(), 300, |steps| {
            let outcomes = replay(patched, steps).filter(|_| Instant::now() < deadline)?;
            let is_same =
                matches!(outcomes.last(), Some(CallOutcome::Failed(it)) if it.key() == crash.key());
            let is_plain = outcomes.len() == steps.len()
                && !outcomes.contains(&CallOutcome::Invalid)
                && corpus.api.can_write(steps);
            let is_kept = is_same && is_plain && (fails_before || !fails(original, steps));
            is_kept.then(|| steps.to_vec())
        });
        let status = crash.doc_status;
        match explore::finding(lab, &after.program, &corpus.api, patched, &steps, status)? {
            Some(mut finding) if status == PanicDocStatus::Undocumented => {
                finding.explanation.push(sentence.to_owned());
                findings.faults.push(finding);
            }
            _ => findings.notes.push(format!(
                "`{}` panics, which is possibly documented",
                corpus.api.phrase(&steps)
            )),
        }
    }
    if comparison.passing == 0 {
        let note = "no generated call that passes reaches the patched code, so only the tests show what it changes";
        findings.notes.push(note.to_owned());
        return Ok(());
    }
    let changes = comparison.changed.iter().filter(|it| it.crash().is_none());
    let called = |it: &&Difference| corpus.sequences[it.sequence][it.step].operation;
    let examples = changes.unique_by(called).take(MOST_CHANGES);
    let examples = examples.map(|it| format!("now {}", corpus.contrast(it)));
    findings.notes.push(format!(
        "the patch changes {} of {} generated sequences that passed",
        comparison.changed.len(),
        comparison.passing
    ));
    findings.notes.extend(examples);
    Ok(())
}

fn replay(driver: &Driver<'_>, steps: &[Step]) -> Option<Vec<CallOutcome>> {
    Some(driver.replay(&[steps.to_vec()], &[]).ok()?.concat())
}

fn fails(driver: &Driver<'_>, steps: &[Step]) -> bool {
    let outcomes = replay(driver, steps).unwrap_or_default();
    matches!(outcomes.last(), Some(CallOutcome::Failed(_)))
}
