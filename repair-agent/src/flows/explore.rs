//! `cargo repair explore`: finds faults with generated calls alone.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use repair_core::diagnose;
use repair_lab::explore::{
    Api, Driver, Exploration, ExplorationPlan, FailingSequence, Reproducers, watch,
};
use repair_lab::{Lab, LibraryTarget, interrupt};
use repair_model::compiler::Texts;
use repair_model::error::{Error, Result};
use repair_model::findings::{Finding, Findings, Reproducer, TaskKind, count, fingerprints};
use repair_model::generated::Sequence;
use repair_probe::excuse::PanicDocStatus;
use repair_probe::shrink;
use repair_syntax::source::Program;

/// Explores each selected library. With `fixes`, half the budget goes to repairing what was found.
pub fn run(lab: &Lab<'_>, fixes: bool) -> Result<Findings> {
    let libraries = lab.libraries();
    if libraries.is_empty() {
        return Err(Error::Usage(
            "no library to explore: `cargo repair explore` calls a library's public API".into(),
        ));
    }
    lab.first_build(|| {
        let build = |library| lab.build_library(library, &Texts::new());
        libraries.iter().map(build).flatten_ok().collect()
    })?;
    let deadline = Instant::now() + lab.settings.budget;
    let end = if fixes {
        deadline - lab.settings.budget / 2
    } else {
        deadline
    };
    let (program, notes) = lab.program();
    let mut findings = Findings {
        notes,
        task: TaskKind::Explore,
        sources: fingerprints(&program),
        ..Findings::default()
    };
    for (done, library) in libraries.iter().enumerate() {
        let share = end.saturating_duration_since(Instant::now()) / (libraries.len() - done) as u32;
        let turn_end = Instant::now() + share;
        explore_library(lab, &program, library, turn_end, &mut findings, fixes)?;
        if interrupt::has_come() {
            return Ok(findings);
        }
    }
    if findings.stats.calls == 0 && findings.faults.is_empty() {
        let reasons = findings.notes.iter().map(|it| format!("\n  {it}")).join("");
        return Err(Error::Usage(format!(
            "no call could be made, so nothing was explored{reasons}"
        )));
    }
    if fixes && !findings.faults.is_empty() {
        repair(lab, findings, deadline)
    } else {
        Ok(findings)
    }
}

fn explore_library(
    lab: &Lab<'_>,
    program: &Program,
    library: &LibraryTarget,
    end: Instant,
    findings: &mut Findings,
    fixes: bool,
) -> Result<()> {
    let mut api = Api::read(program, library, lab.settings);
    if let Some(driver) = Driver::counting(lab, program, &mut api)? {
        let functions = count(api.size(), "function");
        lab.announce("Exploring", format!("{functions} of `{}`", library.name));
        let start = Instant::now();
        let time = end.saturating_duration_since(start);
        let worker = |number: usize| {
            let plan = ExplorationPlan {
                seed: lab.settings.seed ^ (number as u64) << 48,
                time: time.max(Duration::from_secs(1)),
                calls: u64::MAX,
                is_tame: false,
                focus: &[],
                samples: 0,
                examples: &[],
            };
            driver.explore(program, &api, &plan)
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter();
        let exploration = workers
            .map(worker)
            .try_reduce(Exploration::default, |a, b| Ok(a.merge(b)))?;
        // What was found before a Ctrl-C is still worth its reproducers.
        interrupt::heed();
        log::info!("{} calls in {:.2?}", exploration.calls, start.elapsed());
        findings.stats.calls += exploration.calls;

        let found = exploration.found.into_values();
        let found = found.filter(|it| it.crash.doc_status != PanicDocStatus::Excused);
        let (greedy, mut faults): (Vec<_>, Vec<_>) = found.partition(|it| it.crash.is_exhaustion());
        faults.sort_by_key(|it| (it.crash.doc_status, shrink::size(&it.steps)));
        let mut tests = Reproducers::new(&api);
        for FailingSequence { steps, crash } in faults {
            if let Some(last) = steps.last()
                && api.is_unfounded(last.operation, program, &driver)?
            {
                log::debug!("the tests do not bear out this: {}", crash.message);
                continue;
            }
            if let Some(mut fault) = finding(lab, program, &api, &driver, &steps, crash.doc_status)?
                && !findings.faults.iter().any(|it| is_same_fault(it, &fault))
            {
                if fixes && crash.doc_status == PanicDocStatus::Undocumented {
                    tests.add(steps, &mut fault);
                }
                findings.faults.push(fault);
            }
        }
        tests.install(lab)?;
        findings.notes.extend(memory_notes(&api, &greedy));

        let idle = api
            .titles()
            .filter(|(at, _)| !exploration.called.contains(at) && !interrupt::has_come())
            .filter(|(_, title)| !is_of_iterator(program, title))
            .map(|(_, title)| (title.to_owned(), "no valid arguments were found".to_owned()))
            .collect_vec();
        api.skipped.extend(idle);
    }
    let skipped = api.skipped.into_iter().unique();
    let by_reason = skipped.map(|(title, reason)| (reason, format!("`{title}`")));
    for (reason, titles) in by_reason.into_group_map().into_iter().sorted() {
        let note = format!("not called, as {reason}: {}", titles.join(", "));
        findings.notes.push(note);
    }
    Ok(())
}

/// Whether the two have one place, and headlines that differ only in numbers.
fn is_same_fault(ours: &Finding, theirs: &Finding) -> bool {
    let headline = |it: &Finding| Some(it.message.lines().next()?.replace(char::is_numeric, ""));
    ours.place.path == theirs.place.path
        && ours.place.range == theirs.place.range
        && headline(ours) == headline(theirs)
}

/// For each operation that ran out of memory, the shortest of the `greedy` sequences.
fn memory_notes(api: &Api, greedy: &[FailingSequence]) -> impl Iterator<Item = String> {
    let sequences = greedy.iter().map(|it| &it.steps);
    sequences
        .sorted_by_key(|steps| steps.len())
        .unique_by(|steps| steps.last().map(|step| step.operation))
        .map(|steps| format!("`{}` asks for more memory than there is", api.phrase(steps)))
        .unique()
}

/// A returned iterator is run as a whole, and not method by method.
fn is_of_iterator(program: &Program, title: &str) -> bool {
    program.impls().iter().any(|block| {
        let is_iterator = block.of_trait.iter().any(|name| name.is("Iterator"));
        is_iterator && title.starts_with(&format!("{}::", block.ty.head()))
    })
}

/// Repairs the faults of `explored`, whose reproducers are among the tests by now.
pub fn repair(lab: &Lab<'_>, explored: Findings, deadline: Instant) -> Result<Findings> {
    let mut findings = match super::repair::run(lab, lab.build_suite()?, deadline) {
        Err(Error::NoTests) if !explored.faults.is_empty() => Findings::default(),
        investigated => investigated?,
    };
    let mut open = explored.faults;
    for fault in &mut findings.faults {
        let shares_test =
            |other: &mut Finding| other.tests.iter().any(|test| fault.tests.contains(test));
        let mut same = open.extract_if(.., shares_test).collect_vec();
        fault.reproducer = same.first_mut().and_then(|it| it.reproducer.take());
        let sentences = same.into_iter().flat_map(|it| it.explanation);
        fault.explanation.extend(sentences.unique());
    }
    findings.cures_all &= open.is_empty();
    findings.faults.extend(open);
    findings.notes.extend(explored.notes);
    // Those of the repair include the reproducers, which are none of the user's.
    findings.sources = explored.sources;
    findings.stats.calls += explored.stats.calls;
    Ok(findings)
}

/// The fault in which `steps` end, with the test that shows it.
pub fn finding(
    lab: &Lab<'_>,
    program: &Program,
    api: &Api,
    driver: &Driver<'_>,
    steps: &Sequence,
    doc_status: PanicDocStatus,
) -> Result<Option<Finding>> {
    let watched = watch(lab, program, driver, steps, true)?;
    if !watched.failed() {
        return Ok(None);
    }
    let mut finding = Finding::of(program, &diagnose::symptom(program, &watched));
    if doc_status == PanicDocStatus::Unsure {
        let called = steps.last().map_or("", |step| api.title(step.operation));
        finding.explanation.push(format!(
            "possibly documented: `{called}` may panic, under a condition that cannot be checked"
        ));
    }
    let name = api.test_name(steps);
    let text = api.test_file(&[(&name, steps)]);
    finding.reproducer = Some(Reproducer {
        folder: api.library.folder.clone(),
        name,
        text,
    });
    Ok(Some(finding))
}
