//! One flow for each command: it takes the stages in turn, from the first build to the result.
//!
//! Only a flow knows both the core and the lab, and only a flow owns the budget.

pub mod apply;
mod check;
mod explore;
pub mod history;
pub mod infer;
mod panic;
mod repair;
pub mod replay;
pub mod trace;
pub mod values;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use repair_core::trace_summary::Incident;
use repair_lab::{Lab, Revision, Workspace, interrupt};
use repair_model::error::{Error, Result};
use repair_model::findings::{Events, Finding, Findings};
use repair_model::options::{Selection, Settings};
use repair_syntax::source::limits;

const DENIED: &str =
    "a permission was denied, perhaps by the sandbox: if `cargo test` passes, use `--no-sandbox`";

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

/// Carries out `request` in a scratch copy of `workspace`.
pub fn run(
    request: Request<'_>,
    workspace: &Workspace,
    selection: &Selection,
    settings: &Settings,
    events: Events<'_>,
) -> Result<Findings> {
    let start = Instant::now();
    if settings.since.is_some() {
        // A mistyped name should not cost a build.
        Revision::find(workspace, settings)?;
    }
    let findings = match request {
        Request::Panic { log, compiles } if !compiles => {
            panic::run(workspace, &workspace.patterns(settings)?, log, None)?
        }
        _ => run_in(&open_lab(workspace, selection, settings, events)?, request)?,
    };
    Ok(ended(findings, start))
}

/// The same in a `lab` that is open.
pub fn run_in(lab: &Lab<'_>, request: Request<'_>) -> Result<Findings> {
    let start = Instant::now();
    let mut findings = match request {
        Request::Repair => repair::run(
            lab,
            lab.build_suite()?,
            Instant::now() + lab.settings.budget,
        ),
        Request::RepairRecorded(incidents) => repair::from_trace::run(lab, incidents),
        Request::Explore { fixes } => explore::run(lab, fixes),
        Request::Check(patch) => check::run(lab, patch),
        Request::Panic { log, .. } => panic::run(lab.workspace, &lab.patterns, log, Some(lab)),
    }?;
    findings.stats.builds = lab.builds();
    findings.is_outdated = lab.is_outdated();
    let is_denied = |fault: &Finding| fault.message.contains("Permission denied");
    if !lab.selection.no_sandbox && findings.faults.iter().any(is_denied) {
        findings.notes.push(DENIED.to_owned());
    }
    Ok(ended(findings, start))
}

fn ended(mut findings: Findings, start: Instant) -> Findings {
    findings.is_interrupted = interrupt::has_come();
    findings.stats.seconds = start.elapsed().as_secs_f64();
    findings
}

/// Readies the workers and the scratch copy.
pub fn open_lab<'a>(
    workspace: &'a Workspace,
    selection: &'a Selection,
    settings: &'a Settings,
    events: Events<'a>,
) -> Result<Lab<'a>> {
    start_threads(selection.jobs)?;
    Lab::open(workspace, selection, settings, events)
}

/// Starts so many workers, or one for each core, with stacks that hold the deepest source.
fn start_threads(jobs: Option<NonZeroUsize>) -> Result<()> {
    // A program that makes several runs keeps its workers.
    static ARE_STARTED: AtomicBool = AtomicBool::new(false);
    if ARE_STARTED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, usize::from))
        .stack_size(limits::STACK)
        .build_global()
        .map_err(|error| Error::Failed(format!("cannot start threads: {error}")))
}
