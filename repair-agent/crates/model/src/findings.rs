//! What a run tells its user: plain data that a command's flow fills and `report` shows.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use contracts_runtime::records;
use repair_syntax::source::{Edit, File, Program, expr};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::confidence::Confidence;
use crate::fault::Symptom;
use crate::options::Shard;
use crate::rank::Rank;

/// How the evidence begins that sets a fix against the first one of its fault.
pub const CONTRAST: &str = "unlike with the first fix";
const SET_ASIDE: &str = "is flaky and was set aside: it both fails and passes on the same source";

/// The result of a run.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// What kind of run it was.
    pub task: TaskKind,
    /// The faults, in a stable order.
    pub faults: Vec<Finding>,
    /// Remarks on the run as a whole, such as a budget that ran out.
    pub notes: Vec<String>,
    /// Whether the first fixes, taken together, were seen to leave every test passing.
    pub cures_all: bool,
    /// Whether the user stopped the run, so that this is only what it had found by then.
    pub is_interrupted: bool,
    /// Whether one of the user's files changed during the run.
    pub is_outdated: bool,
    /// Whether the texts of its files are made up around the lines that reports quote, so that offsets mean nothing.
    pub lacks_source: bool,
    /// The work that was done.
    pub stats: Stats,
    /// What was seen of the faults that were watched, by the first of their `tests`.
    pub insights: BTreeMap<String, Insight>,
    /// The part of a shared search that this run took.
    pub shard: Option<Shard>,
    /// The [`fingerprint`] of each source file by its path, if the run had to read them.
    pub sources: BTreeMap<String, String>,
}

impl Findings {
    /// Whether a fault that has no fix was searched for one.
    pub fn sought_fixes(&self) -> bool {
        self.task == TaskKind::Repair || self.task == TaskKind::Merge && self.stats.candidates > 0
    }

    /// Notes the `flaky` tests, and takes them out with the faults that only they showed.
    pub fn set_aside(&mut self, flaky: &[String]) {
        self.faults.retain_mut(|fault| {
            let had_tests = !fault.tests.is_empty();
            fault.tests.retain(|test| !flaky.contains(test));
            !had_tests || !fault.tests.is_empty()
        });
        let note = |name| format!("`{name}` {SET_ASIDE}");
        self.notes.extend(flaky.iter().map(note));
    }

    /// Takes out the fixes that are less sure than `least`, and those behind them, and says how many.
    pub fn hold_to(&mut self, least: Confidence) {
        let mut hidden = 0;
        for fault in &mut self.faults {
            let is_sure = |fix: &&Fix| fix.confidence.unwrap_or_default() >= least;
            let kept = fault.fixes.iter().take_while(is_sure).count();
            if kept < fault.fixes.len() {
                hidden += fault.fixes.drain(kept..).count();
                self.cures_all &= kept > 0;
                fault.deciding_test.take_if(|_| kept < 2);
            }
        }
        if hidden > 0 {
            let (hidden, least) = (count(hidden, "fix"), least.value());
            self.notes
                .push(format!("a least confidence of {least} leaves out {hidden}"));
        }
    }

    /// Whether a note names a flaky test.
    pub fn has_flaky_tests(&self) -> bool {
        self.notes.iter().any(|it| it.ends_with(SET_ASIDE))
    }
}

/// The kinds of run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TaskKind {
    /// It searched for fixes.
    #[default]
    Repair,
    /// It only searched for faults.
    Explore,
    /// It judged a patch.
    Check,
    /// It suggested patches for the panics in a log.
    Panic,
    /// It joined the reports of other runs.
    Merge,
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
    /// Where the fault may lie, best first.
    pub suspects: Vec<Suspect>,
    /// What the failing assertion would say, if the change that broke it is right.
    pub updated_test: Option<UpdatedTest>,
    /// A page that explains this kind of fault.
    pub link: Option<String>,
    /// A test that shows it, if generated calls found it.
    pub reproducer: Option<Reproducer>,
    /// Validated fixes, best first.
    pub fixes: Vec<Fix>,
    /// A test whose assertion, once the user has written it, decides between two of them that are close.
    pub deciding_test: Option<String>,
}

impl Finding {
    /// A fault of which only its `symptom` is known.
    pub fn of(program: &Program, symptom: &Symptom) -> Self {
        let breach = symptom.breach.as_ref();
        let conjunct = breach.map(|it| expr::one_line(program.node(it.conjunct).text()));
        Self {
            kind: symptom.kind,
            message: symptom.message.clone(),
            place: match &symptom.place {
                Some((file, range)) => Place::new(&program[*file], range.clone()),
                None => Place::nowhere(),
            },
            label: conjunct.map(|it| format!("`{it}` is false")),
            tests: Vec::new(),
            explanation: Vec::new(),
            suspects: Vec::new(),
            updated_test: None,
            link: None,
            reproducer: None,
            fixes: Vec::new(),
            deciding_test: None,
        }
    }
}

/// A line at which a fault may lie.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Suspect {
    /// Relative to the workspace root.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// The function that it is in, with its type; or else the constant or the type.
    pub function: String,
    /// One sentence.
    pub why: String,
    /// The code on the line.
    #[serde(skip)]
    pub code: String,
}

/// Some lines of a test as they would be with another expected value. They are shown, and never applied.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UpdatedTest {
    /// Relative to the workspace root.
    pub file: String,
    /// The first of them, from 1.
    pub line: usize,
    /// Their new text.
    pub text: String,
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

impl Place {
    /// The bytes `range` of `file`.
    pub fn new(file: &File, range: Range<usize>) -> Self {
        Self {
            path: file.path.clone(),
            text: file.text.clone(),
            range,
        }
    }

    /// For a failure that points at no source, such as a test binary that exits by itself.
    pub fn nowhere() -> Self {
        Self {
            path: "Cargo.toml".to_owned(),
            text: "".into(),
            range: 0..0,
        }
    }
}

/// A validated fix.
#[derive(Debug, Clone)]
pub struct Fix {
    /// What it changes.
    pub kind: FixKind,
    /// The name of the strategy that proposed it.
    pub strategy: String,
    /// What it does, in one sentence.
    pub summary: String,
    /// What speaks for and against it, one phrase each.
    pub evidence: Vec<String>,
    /// One entry per file.
    pub changes: Vec<Change>,
    /// Where it stands among all fixes, also those that other shards find.
    pub rank: Rank,
    /// How sure it is. A report of an earlier release does not say.
    pub confidence: Option<Confidence>,
}

/// The evidence on a fault that takes more than a sentence to show.
#[derive(Debug, Clone, Default)]
pub struct Insight {
    /// The most suspect functions, worst first.
    pub functions: Vec<ShadedFunction>,
    /// Failing and passing states at one of their sites.
    pub states: Option<States>,
    /// The state machines of the types that the first test called.
    pub machines: Vec<Diagram>,
}

/// A function that the failing tests reach.
#[derive(Debug, Clone)]
pub struct ShadedFunction {
    /// Its name, with its type.
    pub title: String,
    /// All of it.
    pub place: Place,
    /// The offset of each site that was reached, and its suspicion from 0 to 1.
    pub sites: Vec<(usize, f64)>,
}

/// A few of the states that were recorded at one site.
#[derive(Debug, Clone)]
pub struct States {
    /// The site.
    pub place: Place,
    /// The run that each failing state is from.
    pub failing: Vec<String>,
    /// The run that each passing state is from.
    pub passing: Vec<String>,
    /// How many passing states were recorded in all.
    pub recorded: usize,
    /// One for each term that has a value.
    pub readings: Vec<Reading>,
}

/// The values of one term in some states.
#[derive(Debug, Clone)]
pub struct Reading {
    /// How it is written.
    pub term: String,
    /// In the failing states, then in the passing ones. Empty where it was not recorded.
    pub values: Vec<String>,
    /// Whether no passing state, shown or not, has one of the failing values.
    pub is_telling: bool,
}

/// A state machine, ready to be drawn.
#[derive(Debug, Clone)]
pub struct Diagram {
    /// The name of its type.
    pub name: String,
    /// The phrases of each state.
    pub states: Vec<Vec<String>>,
    /// The transitions.
    pub arrows: Vec<Arrow>,
    /// How many transitions the whole machine has, of which `arrows` may be a part.
    pub total: usize,
}

/// The calls that led from one state to another.
#[derive(Debug, Clone)]
pub struct Arrow {
    /// Positions in the list of states.
    pub ends: (usize, usize),
    /// Each method with its count, and whether the failing test went this way by it.
    pub calls: Vec<(String, bool)>,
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

impl From<records::Kind> for FaultKind {
    fn from(kind: records::Kind) -> Self {
        match kind {
            records::Kind::Precondition => Self::Precondition,
            records::Kind::Postcondition => Self::Postcondition,
            records::Kind::Invariant => Self::Invariant,
            records::Kind::Check => Self::Check,
        }
    }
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
    /// Tests that ran on the user's source, doc tests among them.
    pub tests: usize,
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
    /// Compiler runs: calls of cargo that built or checked, and of rustdoc.
    pub builds: usize,
    /// Wall time of the whole run.
    pub seconds: f64,
}

/// Progress of a run, for whoever watches it.
#[derive(Debug, Clone)]
pub enum Event {
    /// A stage began: a verb such as "Building", and what it works on.
    Stage(&'static str, String),
    /// Something is known that the report will say in full: a verb such as "Found", and what.
    Answer(&'static str, String),
    /// Cargo or rustdoc has run for this long.
    Compiled(Duration),
    /// `done` of the `total` steps of the current stage are finished.
    Progress {
        /// Steps finished.
        done: usize,
        /// Steps in all.
        total: usize,
    },
}

/// Hears of a run's progress.
pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

/// The [`fingerprint`] of each file, by its path.
pub fn fingerprints(program: &Program) -> BTreeMap<String, String> {
    let entry = |file: &File| (file.path.clone(), fingerprint(&file.text));
    program.files().map(entry).collect()
}

/// A short name for `text`, the same on every machine.
pub fn fingerprint(text: &str) -> String {
    format!("{:016x}", xxh64(text.as_bytes(), 0))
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
