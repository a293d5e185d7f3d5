//! `cargo repair explore`: finds faults with generated calls alone.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Run, generated, summary};
use crate::error::{Error, Result};
use crate::explore::{Api, Driver, Effort, Exploration, Found};
use crate::findings::{Event, Findings, Job, count};
use crate::lab::{Library, Texts, interrupt};
use crate::observe::Probes;
use crate::probe::excuse::Standing;
use crate::probe::shrink;
use crate::source::Program;

/// Explores each selected library. With `fixes`, half the budget goes to repairing what was found.
pub fn explore(run: &Run<'_>, fixes: bool) -> Result<Findings> {
    let libraries = run.lab.libraries();
    if libraries.is_empty() {
        return Err(Error::Usage(
            "no library to explore: `cargo repair explore` calls a library's public API".into(),
        ));
    }
    run.first_build(|| {
        libraries
            .iter()
            .map(|it| run.lab.build_library(it, &Texts::new()))
            .flatten_ok()
            .collect()
    })?;
    let deadline = Instant::now() + run.settings.budget;
    let end = if fixes {
        deadline - run.settings.budget / 2
    } else {
        deadline
    };
    let (program, notes) = run.lab.program();
    let mut findings = Findings {
        notes,
        job: Job::Explore,
        sources: summary::sources(&program),
        ..Findings::default()
    };
    for (done, library) in libraries.iter().enumerate() {
        let share = end.saturating_duration_since(Instant::now()) / (libraries.len() - done) as u32;
        explore_library(
            run,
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
        repair(run, findings, deadline)
    } else {
        Ok(findings)
    }
}

/// A driver for `api`, on source that counts its visits.
pub fn counting_driver<'a>(
    run: &'a Run<'_>,
    program: &Program,
    api: &mut Api,
) -> Result<Option<Driver<'a>>> {
    let mut probes = Probes::counting(program, program.functions().map(|(id, _)| id));
    probes.build(program, &|texts| run.lab.build_library(&api.library, texts))?;
    Driver::build(&run.lab, api, &probes.texts(program))
}

fn explore_library(
    run: &Run<'_>,
    program: &Program,
    library: &Library,
    end: Instant,
    findings: &mut Findings,
    fixes: bool,
) -> Result<()> {
    let mut api = Api::read(program, library, run.settings);
    if let Some(driver) = counting_driver(run, program, &mut api)? {
        (run.events)(Event::Stage(
            "Exploring",
            format!("{} of `{}`", count(api.size(), "function"), library.name),
        ));
        let (start, time) = (
            Instant::now(),
            end.saturating_duration_since(Instant::now())
                .max(Duration::from_secs(1)),
        );
        let worker = |number: usize| {
            let seed = run.settings.seed ^ (number as u64) << 48;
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
            .filter(|it| it.crash.standing != Standing::Excused);
        let (greedy, faults): (Vec<_>, Vec<_>) = found.partition(|it| it.crash.is_exhaustion());
        let mut tests = generated::Tests::new(&api);
        for Found { steps, crash } in faults
            .into_iter()
            .sorted_by_key(|it| (it.crash.standing, shrink::size(&it.steps)))
        {
            let Some(mut finding) =
                generated::finding(run, program, &api, &driver, &steps, crash.standing)?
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
                if fixes && crash.standing == Standing::Undocumented {
                    tests.add(steps, &mut finding);
                }
                findings.faults.push(finding);
            }
        }
        tests.install(run)?;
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
pub fn repair(run: &Run<'_>, explored: Findings, deadline: Instant) -> Result<Findings> {
    let mut findings = match run.investigate(&run.suite()?, deadline) {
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
