//! `cargo repair explore`: finds faults with generated calls alone.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use repair_core::diagnose;
use repair_lab::explore::{Api, Driver, Effort, Exploration, Found, Reproducers, watch};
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
        libraries
            .iter()
            .map(|it| lab.build_library(it, &Texts::new()))
            .flatten_ok()
            .collect()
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
        explore_library(
            lab,
            &program,
            library,
            Instant::now() + share,
            &mut findings,
            fixes,
        )?;
        if interrupt::has_come() {
            return Ok(findings);
        }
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
        lab.announce(
            "Exploring",
            format!("{} of `{}`", count(api.size(), "function"), library.name),
        );
        let (start, time) = (
            Instant::now(),
            end.saturating_duration_since(Instant::now())
                .max(Duration::from_secs(1)),
        );
        let worker = |number: usize| {
            let seed = lab.settings.seed ^ (number as u64) << 48;
            driver.explore(
                program,
                &api,
                &Effort {
                    seed,
                    time,
                    calls: u64::MAX,
                    is_tame: false,
                    focus: &[],
                    samples: 0,
                    examples: &[],
                },
            )
        };
        let workers = (0..rayon::current_num_threads())
            .into_par_iter()
            .map(worker);
        let exploration = workers.try_reduce(Exploration::default, |a, b| Ok(a.merge(b)))?;
        // What was found before a Ctrl-C is still worth its reproducers.
        interrupt::heed();
        log::info!("{} calls in {:.2?}", exploration.calls, start.elapsed());
        findings.stats.calls += exploration.calls;

        let found = exploration
            .found
            .into_values()
            .filter(|it| it.crash.doc_status != PanicDocStatus::Excused);
        let (greedy, faults): (Vec<_>, Vec<_>) = found.partition(|it| it.crash.is_exhaustion());
        let mut tests = Reproducers::new(&api);
        for Found { steps, crash } in faults
            .into_iter()
            .sorted_by_key(|it| (it.crash.doc_status, shrink::size(&it.steps)))
        {
            let Some(mut finding) = finding(lab, program, &api, &driver, &steps, crash.doc_status)?
            else {
                continue;
            };
            let headline = |message: &str| {
                message
                    .lines()
                    .next()
                    .map(|it| it.replace(char::is_numeric, ""))
            };
            let place = (
                &finding.place.path,
                &finding.place.range,
                headline(&finding.message),
            );
            if findings
                .faults
                .iter()
                .all(|it| (&it.place.path, &it.place.range, headline(&it.message)) != place)
            {
                if fixes && crash.doc_status == PanicDocStatus::Undocumented {
                    tests.add(steps, &mut finding);
                }
                findings.faults.push(finding);
            }
        }
        tests.install(lab)?;
        let greedy = greedy
            .iter()
            .sorted_by_key(|it| it.steps.len())
            .unique_by(|it| it.steps.last().map(|step| step.operation))
            .map(|it| {
                format!(
                    "`{}` asks for more memory than there is",
                    api.phrase(&it.steps)
                )
            });
        findings.notes.extend(greedy.unique());
        let idle = api
            .titles()
            .filter(|(at, _)| !exploration.called.contains(at) && !interrupt::has_come())
            .map(|(_, title)| title.to_owned());
        // A returned iterator is run as a whole, and not method by method.
        let iterators = program
            .impls()
            .iter()
            .filter(|it| it.of_trait.as_ref().is_some_and(|it| it.is("Iterator")));
        let iterators = iterators
            .map(|it| format!("{}::", it.ty.head()))
            .collect_vec();
        let idle = idle
            .filter(|title| !iterators.iter().any(|it| title.starts_with(it)))
            .map(|title| (title, "no valid arguments were found".to_owned()))
            .collect_vec();
        api.skipped.extend(idle);
    }
    let reasons = api
        .skipped
        .into_iter()
        .unique()
        .map(|(title, reason)| (reason, format!("`{title}`")))
        .into_group_map();
    findings.notes.extend(
        reasons
            .into_iter()
            .sorted()
            .map(|(reason, titles)| format!("not called, as {reason}: {}", titles.join(", "))),
    );
    Ok(())
}

/// Repairs the faults of `explored`, whose reproducers are among the tests by now.
pub fn repair(lab: &Lab<'_>, explored: Findings, deadline: Instant) -> Result<Findings> {
    let mut findings = match super::repair::run(lab, &lab.build_suite()?, deadline) {
        Err(Error::NoTests) if !explored.faults.is_empty() => Findings::default(),
        investigated => investigated?,
    };
    let mut open = explored.faults;
    for fault in &mut findings.faults {
        let mut same = open
            .extract_if(.., |it| {
                it.tests.iter().any(|test| fault.tests.contains(test))
            })
            .collect_vec();
        fault.reproducer = same.first_mut().and_then(|it| it.reproducer.take());
        fault
            .explanation
            .extend(same.into_iter().flat_map(|it| it.explanation).unique());
    }
    for fault in open.iter_mut().filter(|it| !it.tests.is_empty()) {
        let reason = "its test did not fail among the selected ones: `--lib`, `--test` and filters leave it out";
        fault.explanation.push(reason.to_owned());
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
    standing: PanicDocStatus,
) -> Result<Option<Finding>> {
    let watched = watch(lab, program, driver, steps, true)?;
    if !watched.failed() {
        return Ok(None);
    }
    let mut finding = Finding::of(program, &diagnose::symptom(program, &watched));
    let (name, called) = (
        api.test_name(steps),
        steps.last().map_or("", |step| api.title(step.operation)),
    );
    if standing == PanicDocStatus::Unsure {
        finding.explanation.push(format!(
            "possibly documented: `{called}` may panic, under a condition that cannot be checked"
        ));
    }
    let text = api.test_file(&[(&name, steps)]);
    finding.reproducer = Some(Reproducer {
        folder: api.library.folder.clone(),
        name,
        text,
    });
    Ok(Some(finding))
}
