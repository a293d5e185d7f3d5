//! Takes a range of commits past the judge of history, a few at a time and on all cores.

use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use repair_core::history::{self, Survey};
use repair_lab::Repository;
use repair_model::error::Result;
use repair_model::findings::{Event, Events, count};
use repair_syntax::patterns::PatternSet;

/// How many commits are in memory at once.
const BATCH: usize = 256;
/// A longer file is generated, and no one repairs it.
const MOST_BYTES: usize = 2 << 20;

/// Surveys `range` in the repository around the working folder.
pub fn run(range: &str, events: Events<'_>) -> Result<Survey> {
    let (start, repository, mut survey) = (Instant::now(), Repository::open()?, Survey::default());
    let Some(total) = repository.count(range)? else {
        survey
            .notes
            .push("the repository has no commits yet".to_owned());
        return Ok(survey);
    };
    survey.notes.extend(repository.is_shallow.then(|| {
        "this clone is shallow: `git fetch --unshallow` brings the rest of its history".to_owned()
    }));
    super::start_threads(None)?;
    events(Event::Stage("Scanning", count(total, "commit")));
    let (mut log, blobs, patterns) = (
        repository.log(range)?,
        Mutex::new(repository.blobs()?),
        PatternSet::built_in(),
    );
    let text = |id: &str| {
        let bytes = blobs
            .lock()
            .expect("no holder of the lock panics")
            .read(id, MOST_BYTES)?;
        Ok(bytes.and_then(|it| String::from_utf8(it).ok()))
    };
    loop {
        let batch: Vec<_> = std::iter::from_fn(|| log.next().transpose())
            .take(BATCH)
            .collect::<Result<_>>()?;
        if batch.is_empty() {
            survey.seconds = start.elapsed().as_secs_f64();
            return Ok(survey);
        }
        let judge = |commit| {
            // The parser keeps every text that it has seen, for its spans.
            proc_macro2::extra::invalidate_current_thread_spans();
            history::judge(commit, &text, &patterns)
        };
        let verdicts: Vec<_> = batch
            .par_iter()
            .with_max_len(1)
            .map(judge)
            .collect::<Result<_>>()?;
        batch
            .into_iter()
            .zip(verdicts)
            .for_each(|(commit, verdict)| survey.add(commit, verdict));
        events(Event::Progress {
            done: survey.scanned,
            total,
        });
    }
}
