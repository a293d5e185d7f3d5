//! The loops that own the budget: each takes a command from the first build to its findings.

mod checking;
mod choice;
mod contracts;
mod documented;
mod exploring;
mod flaky;
mod generated;
mod inferring;
mod library;
mod queue;
mod recorded;
mod repairing;
mod scanning;
mod suggesting;
mod summary;
mod tracing;
mod waves;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use itertools::Itertools;

pub use inferring::infer;
pub use library::library;
pub use scanning::scan;

use crate::digest::Incident;
use crate::error::{Error, Result};
use crate::findings::{Event, Findings};
use crate::lab::{Diagnostic, Lab, Suite, Texts, Workspace, interrupt};
use crate::observe::{self, Outcome, Trace, baseline};
use crate::options::{Selection, Settings};
use crate::patterns::Library;
use crate::source::limits;

/// Hears of a run's progress.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

/// What a command asks for.
#[derive(Debug, Clone, Copy)]
pub enum Request<'a> {
    /// Run the tests, explain each fault and search for its fixes.
    Repair,
    /// The same, with these incidents of a trace as further faults.
    RepairRecorded(&'a [Incident]),
    /// Find faults with generated calls.
    Explore {
        /// Whether to go on and repair them.
        fixes: bool,
    },
    /// Judge this patch.
    Check(&'a str),
    /// Suggest patches for the panics in a log.
    Panic {
        /// Its text.
        log: &'a str,
        /// Whether to compile each patch first.
        compiles: bool,
    },
}

/// What all stages of one run share.
struct Run<'a> {
    lab: Lab<'a>,
    patterns: Library,
    settings: &'a Settings,
    events: Events<'a>,
}

/// Carries out `request` in a scratch copy of `workspace`.
pub fn run(
    request: Request<'_>,
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    events: Events<'_>,
) -> Result<Findings> {
    let start = Instant::now();
    let open = || Run::open(workspace, selection, settings, events);
    let within = |work: &dyn Fn(&Run<'_>) -> Result<Findings>| {
        let run = open()?;
        let mut findings = work(&run)?;
        findings.stats.builds = run.lab.builds();
        Ok(findings)
    };
    let mut findings = match request {
        Request::Repair => {
            within(&|run| run.investigate(&run.suite()?, Instant::now() + settings.budget))
        }
        Request::RepairRecorded(incidents) => within(&|run| recorded::repair(run, incidents)),
        Request::Explore { fixes } => within(&|run| exploring::explore(run, fixes)),
        Request::Check(patch) => within(&|run| checking::check(run, patch)),
        Request::Panic {
            log,
            compiles: true,
        } => within(&|run| suggesting::suggest(workspace, &run.patterns, log, Some(run))),
        Request::Panic { log, .. } => {
            suggesting::suggest(workspace, &library(workspace, settings)?, log, None)
        }
    }?;
    findings.is_interrupted = interrupt::has_come();
    findings.stats.seconds = start.elapsed().as_secs_f64();
    Ok(findings)
}

/// Runs the selected tests with the trace on. Gives the trace, and remarks on the run.
pub fn record(
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    events: Events<'_>,
) -> Result<(Trace, Vec<String>)> {
    tracing::record(&Run::open(workspace, selection, settings, events)?)
}

impl<'a> Run<'a> {
    fn open(
        workspace: &'a Workspace,
        selection: &'a Selection,
        settings: &'a Settings,
        events: Events<'a>,
    ) -> Result<Self> {
        interrupt::catch()?;
        start_threads(selection.jobs)?;
        let wait = || {
            events(Event::Stage(
                "Waiting",
                "for another run in this workspace".into(),
            ))
        };
        Ok(Self {
            patterns: library(workspace, settings)?,
            lab: Lab::open(workspace, selection, wait)?,
            settings,
            events,
        })
    }

    /// Does `build`, which must succeed, and readies the probe crate meanwhile.
    fn first_build(&self, build: impl FnOnce() -> Result<Vec<Diagnostic>>) -> Result<()> {
        (self.events)(Event::Stage("Building", "in a scratch copy".into()));
        let errors = std::thread::scope(|scope| {
            let probe = scope.spawn(|| self.lab.install_probe());
            let errors = build();
            probe
                .join()
                .expect("installing the probe does not panic")
                .and(errors)
        })?;
        must_build(&errors)
    }

    /// Builds and lists the tests.
    fn suite(&self) -> Result<Suite> {
        self.first_build(|| self.lab.build_all(&Texts::new()))?;
        self.lab.suite()
    }

    fn baseline(&self, suite: &Suite) -> Result<Vec<Outcome>> {
        baseline::run(
            &self.lab,
            suite,
            (self.settings.budget / 4).max(Duration::from_secs(2)),
        )
    }

    /// The same, with the failures that do not recur set aside.
    fn steady_baseline(&self, suite: &Suite) -> Result<Vec<Outcome>> {
        let mut outcomes = self.baseline(suite)?;
        observe::flaky::sift(suite, &mut outcomes)?;
        Ok(outcomes)
    }

    /// How long the doc tests may take.
    fn patience(&self) -> Duration {
        self.settings.budget.max(Duration::from_secs(60))
    }

    /// Runs the tests, explains each fault and searches for its fixes until `deadline`.
    fn investigate(&self, suite: &Suite, deadline: Instant) -> Result<Findings> {
        let start = Instant::now();
        let (mut findings, docs) = repairing::repair(self, suite, None, deadline)?;
        if findings.faults.is_empty() {
            let docs = match docs {
                Some(docs) => docs,
                None => self.lab.original_doc_tests(self.patience())?,
            };
            findings = documented::alone(self, findings, docs, deadline)?;
        } else if let Some(docs) = docs.filter(|it| !it.failed.is_empty() && !findings.cures_all) {
            let has_time = Instant::now() + start.elapsed() * 2 < deadline;
            findings = documented::beside(self, findings, docs, has_time.then_some(deadline))?;
        }
        Ok(findings)
    }
}

/// Starts so many workers, or one for each core, with stacks that hold the deepest source.
fn start_threads(jobs: Option<NonZeroUsize>) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, usize::from))
        .stack_size(limits::STACK)
        .build_global()
        .map_err(|error| Error::Failed(format!("cannot start threads: {error}")))
}

/// Fails with the compiler's words, if there are any `errors`.
fn must_build(errors: &[Diagnostic]) -> Result<()> {
    // A library is built twice, with and without its unit tests, and says the same both times.
    let rendered = errors
        .iter()
        .map(|error| error.rendered.as_str())
        .unique()
        .join("");
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Error::Build(rendered.trim_end().to_owned()))
    }
}
