//! Takes a range of commits past a judge, a few at a time and on all cores.

use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use repair_lab::Repository;
use repair_mining::history::{self, ReadBlob, Survey};
use repair_model::commit::Commit;
use repair_model::error::Result;
use repair_model::findings::{Event, Events, count};
use repair_syntax::patterns::PatternSet;

/// How many commits are in memory at once.
const BATCH: usize = 256;
/// A longer file is generated, and no one repairs it.
const MOST_BYTES: usize = 2 << 20;
const SHALLOW: &str =
    "this clone is shallow: `git fetch --unshallow` brings the rest of its history";

/// Surveys `range` in the repository around the working folder.
pub fn run(range: &str, events: Events<'_>) -> Result<Survey> {
    let start = Instant::now();
    let (repository, patterns) = (Repository::open()?, PatternSet::built_in());
    super::start_threads(None)?;
    let mut survey = Survey::default();
    let judge = |commit: &Commit, read: ReadBlob<'_>| history::judge(commit, read, &patterns);
    let mut keep = |commit, verdict| survey.add(commit, verdict);
    survey.notes = walk(&repository, range, events, &judge, &mut keep)?;
    survey.seconds = start.elapsed().as_secs_f64();
    Ok(survey)
}

/// Gives `keep` each commit of `range` with what `judge` makes of it, newest first. Returns notes on the repository.
pub(super) fn walk<T: Send>(
    repository: &Repository,
    range: &str,
    events: Events<'_>,
    judge: &(dyn Fn(&Commit, ReadBlob<'_>) -> Result<T> + Sync),
    keep: &mut dyn FnMut(Commit, T),
) -> Result<Vec<String>> {
    let Some(total) = repository.count(range)? else {
        return Ok(vec!["the repository has no commits yet".to_owned()]);
    };
    events(Event::Stage("Scanning", count(total, "commit")));
    let (mut log, mut done) = (repository.log(range)?, 0);
    let blobs = Mutex::new(repository.blobs()?);
    let blobs = || blobs.lock().expect("no holder of the lock panics");
    let text = |id: &str| {
        let blob = blobs().read(id, MOST_BYTES)?;
        Ok(blob.and_then(|bytes| String::from_utf8(bytes).ok()))
    };
    loop {
        let commits = std::iter::from_fn(|| log.next().transpose());
        let batch: Vec<_> = commits.take(BATCH).collect::<Result<_>>()?;
        if batch.is_empty() {
            return Ok(Vec::from_iter(
                repository.is_shallow.then(|| SHALLOW.to_owned()),
            ));
        }
        let judge = |commit| {
            // The parser keeps every text that it has seen, for its spans.
            proc_macro2::extra::invalidate_current_thread_spans();
            judge(commit, &text)
        };
        let verdicts = batch.par_iter().with_max_len(1).map(judge);
        let verdicts: Vec<_> = verdicts.collect::<Result<_>>()?;
        done += batch.len();
        for (commit, verdict) in batch.into_iter().zip(verdicts) {
            keep(commit, verdict);
        }
        events(Event::Progress { done, total });
    }
}
