//! From the panics in a log to explanations and suggestions, with no test run.

mod compile;
mod locate;

use itertools::Itertools;
use repair_core::diagnose::Model;
use repair_core::propose::{self, Donors, FaultContext, SiteContext, Twins};
use repair_core::rank::{Weights, features};
use repair_lab::{Lab, Workspace};
use repair_model::candidate::{Candidate, edits_by_file};
use repair_model::error::{Error, Result};
use repair_model::evidence::Types;
use repair_model::findings::{FaultKind, Finding, Findings, Fix, FixKind, Place, TaskKind};
use repair_model::rank::Rank;
use repair_syntax::panic_log::{self, Cut, Logged};
use repair_syntax::patterns::{Fit, PatternSet};
use repair_syntax::source::{Node, Program, apply, tokens, type_of};

use self::locate::PanicLocation;

const MOST_SHOWN: usize = 3;
/// A suggestion that is right less often than this is not worth reading.
const LEAST_WEIGHT: f64 = 0.035;
/// Nor is one with less than this share of the first one's weight.
const LEAST_SHARE: f64 = 0.3;

/// One panic, and its suggestions with their cautions, best first.
struct PanicCase {
    finding: Finding,
    suggestions: Vec<(Candidate, Option<String>)>,
    /// Whether the compiler has seen those.
    is_compiled: bool,
}

/// Explains each panic in `log`. With a `lab`, suggestions are compiled before they are given.
pub fn run(
    workspace: &Workspace,
    patterns: &PatternSet,
    log: &str,
    lab: Option<&Lab<'_>>,
) -> Result<Findings> {
    let panics = panic_log::panics(log);
    let cut = panic_log::cut(log);
    if let Some(cut) = cut.filter(|_| panics.is_empty()) {
        return Err(Error::Usage(cut_short(cut).to_owned()));
    }
    let (program, mut notes) = locate::program(workspace, &panics);
    let mut cases: Vec<PanicCase> = Vec::new();
    for (index, logged) in panics.iter().enumerate() {
        let location = locate::find(workspace, &program, logged);
        let mut case = examine(&program, patterns, logged, location.as_ref());
        let is_cut = cut == Some(Cut::Message) && index + 1 == panics.len();
        // Half a message that fits no pattern says nothing about the patterns or the source.
        if is_cut && patterns.by_message(&logged.panic.message).is_none() {
            case.finding.explanation = vec!["the rest of its message may explain it".to_owned()];
        }
        match cases.iter_mut().find(|known| known.is_same_panic(&case)) {
            Some(known) => known.absorb(case),
            None => cases.push(case),
        }
    }
    notes.extend(cut.map(|it| cut_short(it).to_owned()));
    let mut findings = Findings {
        task: TaskKind::Panic,
        notes,
        ..Findings::default()
    };
    findings.stats.candidates = cases.iter().map(|it| it.suggestions.len()).sum();
    if let Some(lab) = lab.filter(|_| findings.stats.candidates > 0) {
        compile::sift(lab, &program, &mut cases)?;
        let compiled = cases.iter().filter(|it| it.is_compiled);
        findings.stats.compiled = compiled.map(|it| it.suggestions.len()).sum();
    }
    let cases = combined(&program, cases).into_iter();
    let faults = cases.map(|it| it.into_finding(&program, lab.is_some()));
    findings.faults = faults.collect();
    Ok(findings)
}

fn cut_short(cut: Cut) -> &'static str {
    match cut {
        Cut::Start => {
            "the log is cut short: it begins after the line that says where the panic arose"
        }
        Cut::Head => "the log is cut short: it ends before it says where its last panic arose",
        Cut::Message => "the log seems cut short: it ends in the message of its last panic",
    }
}

fn examine(
    program: &Program,
    patterns: &PatternSet,
    logged: &Logged,
    location: Option<&PanicLocation<'_>>,
) -> PanicCase {
    let Logged { thread, panic, .. } = logged;
    let typing = |node: Node<'_>| type_of(program, node);
    let operations = location.iter().flat_map(|it| &it.operations);
    let mut fits = operations.map(|it| patterns.fits(&panic.message, it, &typing));
    let fits = fits.find(|it| !it.is_empty()).unwrap_or_default();
    let fit = fits.first();
    let pattern = fit.map(|it| it.pattern);
    let pattern = pattern.or_else(|| patterns.by_message(&panic.message));
    let place = match (fit, location) {
        (Some(fit), _) => Place::new(fit.operation().file, fit.operation().range()),
        (None, Some(it)) => Place::new(it.file, it.file.line_range(it.line)),
        (None, None) => Place::nowhere(),
    };
    let scenario = pattern.map_or(
        "no pattern knows this panic; `cargo repair panic --learn` drafts one from its fix",
        |it| &it.scenario,
    );
    let mut explanation = vec![scenario.to_owned()];
    match fit {
        Some(fit) => explanation.extend(fit.explanation()),
        None => explanation.extend(doubt(logged, location, pattern.is_some())),
    }
    let is_test = !matches!(thread.as_str(), "main" | "<unnamed>");
    let link = pattern.map(|it| it.link.clone());
    let finding = Finding {
        kind: kind(&panic.message, panic.line),
        message: panic.message.clone(),
        place,
        label: None,
        tests: Vec::from_iter(is_test.then(|| thread.clone())),
        explanation,
        suspects: Vec::new(),
        updated_test: None,
        link: link.filter(|it| !it.is_empty()),
        reproducer: None,
        fixes: Vec::new(),
        deciding_test: None,
    };
    PanicCase {
        finding,
        suggestions: suggestions(program, patterns, &fits),
        is_compiled: false,
    }
}

/// Why no pattern fits the code at `location`. One may still know the message.
fn doubt(logged: &Logged, location: Option<&PanicLocation<'_>>, is_known: bool) -> Option<String> {
    let file = &logged.panic.file;
    let is_in_file = location.is_some_and(|it| it.file.offset_of(it.line, 1).is_some());
    Some(match location {
        _ if logged.panic.line == 0 => return None,
        None if logged.frames.is_empty() => format!(
            "it arose in `{file}`, outside this workspace: with `RUST_BACKTRACE=1` the log shows the line that led there"
        ),
        None => "no frame of its backtrace lies in this workspace".to_owned(),
        Some(it) if it.is_item_macro() => {
            "it arose inside this macro: with `RUST_BACKTRACE=1` the log shows the line".to_owned()
        }
        Some(it) if is_in_file && !it.is_direct => {
            format!("it arose in `{file}`, which this line calls")
        }
        Some(it) if is_in_file && !is_known && !it.operations[0].is_empty() => return None,
        Some(PanicLocation { line, .. }) => {
            format!("the source no longer matches the log: line {line} has nothing that panics so")
        }
    })
}

fn kind(message: &str, line: usize) -> FaultKind {
    let violation = message.split_once(" violated in `");
    match violation.map(|(clause, _)| clause) {
        Some("precondition") => FaultKind::Precondition,
        Some("postcondition") => FaultKind::Postcondition,
        Some("invariant") => FaultKind::Invariant,
        Some("check") => FaultKind::Check,
        _ if line == 0 => FaultKind::Abort,
        _ => FaultKind::Panic,
    }
}

/// Test code has no sites, and so gets none.
fn suggestions(
    program: &Program,
    patterns: &PatternSet,
    fits: &[Fit<'_>],
) -> Vec<(Candidate, Option<String>)> {
    let mut all = Vec::new();
    let with_site = fits
        .iter()
        .filter_map(|it| Some((program.site_around(it.operation())?, it)));
    for (site, fits) in with_site.into_group_map() {
        let function = &program[program[site].function];
        let context = FaultContext {
            mismatches: &[],
            trail: &[],
            types: &Types::declared(program, [program[site].function]),
            model: &Model::default(),
            donors: &Donors::default(),
            patterns,
            symptom: None,
            test: None,
            profile: None,
        };
        // A macro or a `cfg` often has the same function twice.
        let namesakes = program
            .functions()
            .filter(|(_, it)| it.name == function.name && it.node != function.node);
        let sites = namesakes.flat_map(|(id, _)| program.sites_of(id));
        let twins = Twins::new(program, sites.map(|(site, _)| site));
        let context = SiteContext::new(program, site, context);
        for (candidate, caution) in propose::suggestions(&context, &fits) {
            let prior = candidate.prior;
            let widened = twins.extend(&candidate).unwrap_or(candidate);
            all.push((Candidate { prior, ..widened }, caution));
        }
    }
    all.retain(|(it, _)| it.prior >= LEAST_WEIGHT);
    all.sort_by(|(a, _), (b, _)| b.prior.total_cmp(&a.prior).then(a.site.cmp(&b.site)));
    all.into_iter()
        .unique_by(|(it, _)| outcome(program, it))
        .collect()
}

/// Equal for candidates that give the same code.
fn outcome(program: &Program, candidate: &Candidate) -> Vec<u64> {
    let files = edits_by_file(&candidate.parts).into_iter();
    files
        .map(|(file, edits)| tokens::fingerprint(&apply(&program[file].text, &edits)))
        .collect()
}

/// Makes one case of those with the same first suggestion, and sees to it that all first suggestions apply together.
fn combined(program: &Program, cases: Vec<PanicCase>) -> Vec<PanicCase> {
    let mut kept: Vec<PanicCase> = Vec::new();
    for mut case in cases {
        let first = |case: &PanicCase| Some(outcome(program, case.first()?));
        let is_same =
            |known: &&mut PanicCase| known.first().is_some() && first(known) == first(&case);
        if let Some(known) = kept.iter_mut().find(is_same) {
            known.absorb(case);
            continue;
        }
        let clashes = |(candidate, _): &&(Candidate, _)| {
            let mut firsts = kept.iter().filter_map(PanicCase::first);
            firsts.any(|first| first.adjoins(candidate, program))
        };
        let clashing = case.suggestions.iter().take_while(clashes).count();
        case.suggestions.drain(..clashing);
        kept.push(case);
    }
    kept
}

impl PanicCase {
    fn first(&self) -> Option<&Candidate> {
        self.suggestions.first().map(|(candidate, _)| candidate)
    }

    /// Panics are told apart by their place, or by their message if they have none.
    fn is_same_panic(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|case| {
            let Finding { place, message, .. } = &case.finding;
            let if_placeless = place.text.is_empty().then_some(message);
            (&place.path, &place.range, if_placeless)
        });
        ours == theirs
    }

    fn absorb(&mut self, other: Self) {
        let tests = self.finding.tests.drain(..).chain(other.finding.tests);
        self.finding.tests = tests.unique().collect();
    }

    fn into_finding(self, program: &Program, was_checked: bool) -> Finding {
        let status = match (self.is_compiled, was_checked) {
            (true, _) => "a suggestion: it compiles, and no test has run",
            (false, true) => "a suggestion: not compiled, as this build leaves its code out",
            (false, false) => "a suggestion: not compiled",
        };
        let fix = |(candidate, caution): (Candidate, Option<String>)| Fix {
            kind: FixKind::Implementation,
            strategy: candidate.strategy.to_owned(),
            rank: Rank {
                odds: candidate.prior,
                ..Rank::default()
            },
            confidence: Some(
                Weights::fitted().confidence(1.0, &features::of_suggestion(candidate.prior)),
            ),
            changes: candidate.changes(program),
            summary: candidate.summary,
            evidence: [status.to_owned()].into_iter().chain(caution).collect(),
        };
        let least = self.first().map_or(0.0, |it| it.prior * LEAST_SHARE);
        let suggestions = self.suggestions.into_iter();
        let likely = suggestions.filter(|(it, _)| it.prior >= least);
        Finding {
            fixes: likely.take(MOST_SHOWN).map(fix).collect(),
            ..self.finding
        }
    }
}
