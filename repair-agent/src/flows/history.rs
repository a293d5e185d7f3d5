//! Takes a range of commits past the judge of history, a few at a time and on all cores.

use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use repair_lab::Repository;
use repair_mining::history::{self, Survey};
use repair_model::error::Result;
use repair_model::findings::{Event, Events, count};
use repair_syntax::patterns::PatternSet;

/// How many commits are in memory at once.
const BATCH: usize = 256;
/// A longer file is generated, and no one repairs it.
const MOST_BYTES: usize = 2 << 20;

/// Surveys `range` in the repository around the working folder.
pub fn run(range: &str, events: Events<'_>) -> Result<Survey> {
    let start = Instant::now();
    let repository = Repository::open()?;
    let mut survey = Survey::default();
    let Some(total) = repository.count(range)? else {
        survey.notes = vec!["the repository has no commits yet".to_owned()];
        return Ok(survey);
    };
    if repository.is_shallow {
        let note = "this clone is shallow: `git fetch --unshallow` brings the rest of its history";
        survey.notes.push(note.to_owned());
    }
    super::start_threads(None)?;
    events(Event::Stage("Scanning", count(total, "commit")));
    let mut log = repository.log(range)?;
    let blobs = Mutex::new(repository.blobs()?);
    let patterns = PatternSet::built_in();
    let blobs = || blobs.lock().expect("no holder of the lock panics");
    let text = |id: &str| {
        let blob = blobs().read(id, MOST_BYTES)?;
        Ok(blob.and_then(|bytes| String::from_utf8(bytes).ok()))
    };
    loop {
        let commits = std::iter::from_fn(|| log.next().transpose());
        let batch: Vec<_> = commits.take(BATCH).collect::<Result<_>>()?;
        if batch.is_empty() {
            survey.seconds = start.elapsed().as_secs_f64();
            return Ok(survey);
        }
        let judge = |commit| {
            // The parser keeps every text that it has seen, for its spans.
            proc_macro2::extra::invalidate_current_thread_spans();
            history::judge(commit, &text, &patterns)
        };
        let verdicts = batch.par_iter().with_max_len(1).map(judge);
        let verdicts: Vec<_> = verdicts.collect::<Result<_>>()?;
        for (commit, verdict) in batch.into_iter().zip(verdicts) {
            survey.add(commit, verdict);
        }
        let done = survey.scanned;
        events(Event::Progress { done, total });
    }
}
