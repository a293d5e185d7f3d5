//! What a run tells its user: plain data that `search` fills and `report` shows.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::source::Edit;

/// The result of a run.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// What kind of run it was.
    pub job: Job,
    /// The faults, in a stable order.
    pub faults: Vec<Finding>,
    /// How many tests ran on the user's source.
    pub tests: usize,
    /// Remarks on the run as a whole, such as a budget that ran out.
    pub notes: Vec<String>,
    /// Whether the first fixes, taken together, were seen to leave every test passing.
    pub cures_all: bool,
    /// Whether the user stopped the run, so that this is only what it had found by then.
    pub is_interrupted: bool,
    /// The work that was done.
    pub stats: Stats,
}

/// The kinds of run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Job {
    /// It searched for fixes.
    #[default]
    Repair,
    /// It only searched for faults.
    Explore,
    /// It judged a patch.
    Check,
    /// It suggested patches for the panics in a log.
    Panic,
}

/// A generated test.
#[derive(Debug, Clone)]
pub struct Reproducer {
    /// The folder of its package, from the workspace root: empty, or ending in `/`.
    pub folder: String,
    /// Its name.
    pub name: String,
    /// A whole file for `tests/`.
    pub text: String,
}

/// One fault, with its evidence and its fixes.
#[derive(Debug, Clone)]
pub struct Finding {
    /// What went wrong.
    pub kind: FaultKind,
    /// The whole panic message; its first line is the headline.
    pub message: String,
    /// The code to look at.
    pub place: Place,
    /// A few words to stand under `place`.
    pub label: Option<String>,
    /// The names of the tests that fail through this fault.
    pub tests: Vec<String>,
    /// The evidence, one sentence each.
    pub explanation: Vec<String>,
    /// A page that explains this kind of fault.
    pub link: Option<String>,
    /// A test that shows it, if generated calls found it.
    pub reproducer: Option<Reproducer>,
    /// Validated fixes, best first.
    pub fixes: Vec<Fix>,
}

/// A stretch of one of the user's files.
#[derive(Debug, Clone)]
pub struct Place {
    /// Relative to the workspace root, with `/` between its parts.
    pub path: String,
    /// The whole file as the run read it, with its BOM and line endings.
    pub text: Arc<str>,
    /// Byte offsets into `text`.
    pub range: Range<usize>,
}

/// A validated fix.
#[derive(Debug, Clone)]
pub struct Fix {
    /// What it changes.
    pub kind: FixKind,
    /// The name of the strategy that proposed it.
    pub strategy: &'static str,
    /// What it does, in one sentence.
    pub summary: String,
    /// What speaks for and against it, one phrase each.
    pub evidence: Vec<String>,
    /// One entry per file.
    pub changes: Vec<Change>,
}

/// The edits to one file.
///
/// The first fixes of two faults always leave at least one unchanged line between them.
#[derive(Debug, Clone)]
pub struct Change {
    /// Relative to the workspace root, with `/` between its parts.
    pub path: String,
    /// The whole file as the run read it, with its BOM and line endings.
    pub before: Arc<str>,
    /// In order and without overlap, written with the file's own line endings.
    pub edits: Vec<Edit>,
}

/// How a test failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    /// A caller broke a `#[require]`.
    Precondition,
    /// A function broke its `#[ensure]`.
    Postcondition,
    /// An `#[invariant]` did not hold.
    Invariant,
    /// A `check!` did not hold.
    Check,
    /// The code under test panicked.
    Panic,
    /// A test did not get what it expected.
    Assertion,
    /// A test did not end.
    Timeout,
    /// The test process died.
    Abort,
}

/// What a fix changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FixKind {
    /// The code, leaving every contract as it is.
    Implementation,
    /// A contract, which then allows more.
    Weaken,
    /// A contract, which then refuses the failing call.
    Strengthen,
}

/// Counts of the work done in a run.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// Candidates proposed.
    pub candidates: usize,
    /// Candidates that compiled.
    pub compiled: usize,
    /// Candidates that met at least one test.
    pub tested: usize,
    /// Candidates on which the compiler or the tests gave a verdict.
    pub candidates_judged: usize,
    /// The wall time of that, builds included.
    pub judging_seconds: f64,
    /// Generated calls made in search of faults.
    pub calls: u64,
    /// Calls of cargo that built or checked.
    pub builds: usize,
    /// Wall time of the whole run.
    pub seconds: f64,
}

/// Progress of a run, for whoever watches it.
#[derive(Debug, Clone)]
pub enum Event {
    /// A stage began: a verb such as "Building", and what it works on.
    Stage(&'static str, String),
    /// `done` of the `total` steps of the current stage are finished.
    Progress {
        /// Steps finished.
        done: usize,
        /// Steps in all.
        total: usize,
    },
}

/// `number` and `noun`, in the plural where that is due: "1 fix", "2 fixes".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with('x') => format!("{number} {noun}es"),
        None => format!("{number} {noun}s"),
    }
}
