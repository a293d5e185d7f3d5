//! Makes the calls one after another. Between them the lab stays open, with all that it has built.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anstream::adapter::strip_str;
use repair_lab::{Lab, interrupt};
use repair_model::error::Result;
use repair_model::findings::Event;
use tokio::sync::mpsc::UnboundedSender;

use super::tools::{Call, Memory};
use crate::cli::task::Options;
use crate::flows;

/// An open lab keeps other runs out of the workspace, so it is closed after so long without a call.
const MOST_IDLE: Duration = Duration::from_secs(60);
/// The most characters of an answer: about 3,000 tokens.
const LONGEST: usize = 12_000;

/// A call, and where its result goes. It is cancelled once nobody listens there.
pub struct Job {
    pub call: Call,
    pub updates: UnboundedSender<Update>,
}

pub enum Update {
    Stage(String),
    Done(Result<String, String>),
}

/// Works until the `queue` is closed.
pub fn work(options: &Options, queue: &Receiver<Job>) {
    let (mut memory, mut next) = (Memory::default(), None);
    while let Some(job) = next.take().or_else(|| queue.recv().ok()) {
        let updates = job.updates.clone();
        match in_one_lab(options, job, queue, &mut memory) {
            Ok(job) => next = job,
            Err(error) => _ = updates.send(Update::Done(Err(plain(&error.to_string())))),
        }
    }
}

/// Opens a lab for `job`, and does later ones in it. Gives the first that needs another lab.
fn in_one_lab(
    options: &Options,
    mut job: Job,
    queue: &Receiver<Job>,
    memory: &mut Memory,
) -> Result<Option<Job>> {
    interrupt::set_cancelled(job.updates.is_closed());
    let (workspace, settings) = options.clone().resolve()?;
    let selection = job.call.selection(options.selection());
    let listener = Mutex::new(job.updates.clone());
    let listener = || listener.lock().unwrap_or_else(PoisonError::into_inner);
    let tell = |event| {
        if let Event::Stage(verb, subject) | Event::Answer(verb, subject) = event {
            let _ = listener().send(Update::Stage(format!("{verb} {subject}").trim().to_owned()));
        }
    };
    let lab = cancellable(&job, || {
        flows::open_lab(&workspace, &selection, &settings, &tell)
    })?;
    loop {
        *listener() = job.updates.clone();
        let answer = cancellable(&job, || job.call.make(&lab, memory));
        let answer = answer
            .map(|it| plain(&it))
            .map_err(|it| plain(&it.to_string()));
        let _ = job.updates.send(Update::Done(answer));
        let Ok(next) = queue.recv_timeout(MOST_IDLE) else {
            return Ok(None);
        };
        if !serves(&lab, &next, options) {
            return Ok(Some(next));
        }
        job = next;
    }
}

/// Whether `lab` could be made ready for `job`.
fn serves(lab: &Lab<'_>, job: &Job, options: &Options) -> bool {
    job.call.selection(options.selection()) == *lab.selection
        && !lab.is_outdated()
        && lab.reset().is_ok()
}

/// Does `work`, which is cut short if `job` is cancelled.
fn cancellable<T>(job: &Job, work: impl FnOnce() -> T) -> T {
    interrupt::set_cancelled(job.updates.is_closed());
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            while done.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                if job.updates.is_closed() {
                    interrupt::set_cancelled(true);
                }
            }
        });
        work()
    })
}

/// `text` with no colours, and with no more of its middle than fits.
fn plain(text: &str) -> String {
    let text = strip_str(text).to_string();
    if text.len() <= LONGEST {
        return text;
    }
    let head = &text[..text.floor_char_boundary(LONGEST * 3 / 4)];
    let tail = &text[text.ceil_char_boundary(text.len() - LONGEST / 4)..];
    format!(
        "{head}\n… {} bytes are left out …\n{tail}",
        text.len() - head.len() - tail.len()
    )
}

#[test]
fn a_long_answer_keeps_both_ends() {
    let answer = plain(&format!("\x1b[1mfirst\x1b[0m{}last", "é".repeat(LONGEST)));
    assert!(
        answer.starts_with("firsté") && answer.ends_with("élast") && answer.len() < LONGEST + 50
    );
}
