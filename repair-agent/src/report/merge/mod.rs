//! Joins the reports of several runs on one source into the findings of one.

mod choice;
mod reports;
mod sources;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use repair_model::error::Result;
use repair_model::findings::{Findings, Stats, TaskKind};

use self::reports::Report;
use self::sources::Sources;

/// The result of a merge.
#[derive(Debug)]
pub struct Merged {
    /// What the runs found.
    pub findings: Findings,
    /// Whether the workspace has the source that they ran on, so that their fixes can be applied.
    pub fits_workspace: bool,
}

/// Joins the reports at `paths`. The workspace at `root` lends its text, if it has their source.
pub fn merge(paths: &[PathBuf], root: Option<&Path>) -> Result<Merged> {
    let reports = reports::read(paths)?;
    let mut notes = reports::compare(&reports)?;
    let mut sources = Sources::of_diffs(&reports)?;
    let misfit = sources.complete(&reports, root).err();
    let (faults, remarks) = choice::choose(&reports, &sources);
    notes.extend(remarks);
    notes.extend(misfit.iter().map(|reason| {
        format!("nothing was saved for `apply` or for a browser, as {reason}; `--format json` gives the diffs")
    }));
    Ok(Merged {
        findings: Findings {
            task: TaskKind::Merge,
            lacks_source: misfit.is_some(),
            faults,
            notes,
            stats: stats(&reports),
            ..Findings::default()
        },
        fits_workspace: misfit.is_none(),
    })
}

/// The work of all, in the wall time of the slowest.
fn stats(reports: &[Report]) -> Stats {
    let all = reports.iter().map(|it| it.document.stats);
    all.fold(Stats::default(), |sum, more| Stats {
        tests: sum.tests.max(more.tests),
        candidates: sum.candidates.saturating_add(more.candidates),
        compiled: sum.compiled.saturating_add(more.compiled),
        tested: sum.tested.saturating_add(more.tested),
        candidates_judged: sum.candidates_judged.saturating_add(more.candidates_judged),
        judging_seconds: sum.judging_seconds + more.judging_seconds,
        calls: sum.calls.saturating_add(more.calls),
        builds: sum.builds.saturating_add(more.builds),
        seconds: sum.seconds.max(more.seconds),
    })
}
