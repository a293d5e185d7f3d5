//! From the panics in a log to explanations and suggestions, with no test run.

mod compile;
mod locate;

use itertools::Itertools;
use repair_core::diagnose::Model;
use repair_core::propose::{self, Donors, FaultContext, SiteContext, Twins};
use repair_lab::{self, Lab, Workspace};
use repair_model::candidate::{Candidate, edits_by_file};
use repair_model::error::Result;
use repair_model::evidence::Types;
use repair_model::findings::{FaultKind, Finding, Findings, Fix, FixKind, Place, TaskKind};
use repair_model::rank::Rank;
use repair_syntax::panic_log::{self, Logged};
use repair_syntax::patterns::{Fit, PatternSet};
use repair_syntax::source::{Node, Program, apply, tokens, type_of};

use self::locate::Spotted;

const MOST_SHOWN: usize = 3;
/// A suggestion that is right less often than this is not worth reading.
const LEAST_WEIGHT: f64 = 0.035;
/// Nor is one with less than this share of the first one's weight.
const LEAST_SHARE: f64 = 0.3;

/// One panic, and its suggestions with their cautions, best first.
struct Case {
    finding: Finding,
    suggestions: Vec<(Candidate, Option<String>)>,
    /// Whether the compiler has seen those.
    is_compiled: bool,
}

/// Explains each panic in `log`. With a `lab`, suggestions are compiled before they are given.
pub fn run(
    workspace: &Workspace,
    library: &PatternSet,
    log: &str,
    lab: Option<&Lab<'_>>,
) -> Result<Findings> {
    let panics = panic_log::panics(log);
    let (program, notes) = locate::program(workspace, &panics);
    let mut cases: Vec<Case> = Vec::new();
    for logged in &panics {
        let case = examine(
            &program,
            library,
            logged,
            locate::find(workspace, &program, logged),
        );
        let is_same = |it: &&mut Case| {
            let [ours, theirs] = [&it.finding, &case.finding].map(|it| {
                (
                    &it.place.path,
                    &it.place.range,
                    it.place.text.is_empty().then_some(&it.message),
                )
            });
            ours == theirs
        };
        match cases.iter_mut().find(is_same) {
            Some(known) => known.absorb(case),
            None => cases.push(case),
        }
    }
    let mut findings = Findings {
        task: TaskKind::Panic,
        notes,
        ..Findings::default()
    };
    findings.stats.candidates = cases.iter().map(|it| it.suggestions.len()).sum();
    if let Some(lab) = lab.filter(|_| findings.stats.candidates > 0) {
        compile::sift(lab, &program, &mut cases)?;
        findings.stats.compiled = cases
            .iter()
            .filter(|it| it.is_compiled)
            .map(|it| it.suggestions.len())
            .sum();
    }
    findings.faults = combined(&program, cases)
        .into_iter()
        .map(|it| it.into_finding(&program, lab.is_some()))
        .collect();
    Ok(findings)
}

fn examine(
    program: &Program,
    library: &PatternSet,
    Logged {
        thread,
        panic,
        frames,
    }: &Logged,
    spotted: Option<Spotted<'_>>,
) -> Case {
    let typing = |node: Node<'_>| type_of(program, node);
    let operations = spotted.iter().flat_map(|it| &it.operations);
    let fits = operations
        .map(|it| library.fits(&panic.message, it, &typing))
        .find(|it| !it.is_empty())
        .unwrap_or_default();
    let pattern = fits
        .first()
        .map(|it| it.pattern)
        .or_else(|| library.by_message(&panic.message));
    let doubt = match &spotted {
        _ if panic.line == 0 || !fits.is_empty() => None,
        None if frames.is_empty() => Some(format!(
            "it arose in `{}`, outside this workspace: with `RUST_BACKTRACE=1` the log shows the line that led there",
            panic.file
        )),
        None => Some("no frame of its backtrace lies in this workspace".to_owned()),
        Some(it) => match it.file.offset_of(it.line, 1) {
            Some(at) if locate::is_item_macro(it.file, at) => Some(
                "it arose inside this macro: with `RUST_BACKTRACE=1` the log shows the line"
                    .to_owned(),
            ),
            Some(_) if !it.is_direct => Some(format!(
                "it arose in `{}`, which this line calls",
                panic.file
            )),
            Some(_) if pattern.is_none() && !it.operations[0].is_empty() => None,
            _ => Some(format!(
                "the source no longer matches the log: line {} has nothing that panics so",
                it.line
            )),
        },
    };
    let place = match (fits.first(), &spotted) {
        (Some(fit), _) => Place::new(fit.operation().file, fit.operation().range()),
        (None, Some(it)) => Place::new(it.file, it.file.line_range(it.line)),
        (None, None) => Place::nowhere(),
    };
    let scenario = pattern.map_or(
        "no pattern knows this panic; `cargo repair panic --learn` drafts one from its fix",
        |it| &it.scenario,
    );
    let finding = Finding {
        kind: kind(&panic.message, panic.line),
        message: panic.message.clone(),
        place,
        label: None,
        tests: Vec::from_iter(
            Some(thread.clone()).filter(|it| !matches!(it.as_str(), "main" | "<unnamed>")),
        ),
        explanation: [scenario.to_owned()]
            .into_iter()
            .chain(fits.first().and_then(Fit::explanation))
            .chain(doubt)
            .collect(),
        link: pattern
            .map(|it| it.link.clone())
            .filter(|it| !it.is_empty()),
        reproducer: None,
        fixes: Vec::new(),
    };
    Case {
        finding,
        suggestions: suggestions(program, library, &fits),
        is_compiled: false,
    }
}

fn kind(message: &str, line: usize) -> FaultKind {
    match message
        .split_once(" violated in `")
        .map(|(clause, _)| clause)
    {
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
    for (site, fits) in fits
        .iter()
        .filter_map(|it| Some((program.site_around(it.operation())?, it)))
        .into_group_map()
    {
        let function = &program[program[site].function];
        let (types, model, donors) = (
            &Types::declared(program, [program[site].function]),
            &Model::default(),
            &Donors::default(),
        );
        let context = FaultContext {
            types,
            model,
            donors,
            patterns,
            symptom: None,
            test: None,
            profile: None,
        };
        // A macro or a `cfg` often has the same function twice.
        let namesakes = program
            .functions()
            .filter(|(_, it)| it.name == function.name && it.node != function.node);
        let twins = Twins::new(
            program,
            namesakes
                .flat_map(|(id, _)| program.sites_of(id))
                .map(|(site, _)| site),
        );
        let widened = |(candidate, caution): (Candidate, _)| {
            (
                twins
                    .extend(&candidate)
                    .map_or(candidate.clone(), |it| Candidate {
                        prior: candidate.prior,
                        ..it
                    }),
                caution,
            )
        };
        all.extend(
            propose::suggestions(&SiteContext::new(program, site, context), &fits)
                .into_iter()
                .map(widened),
        );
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
fn combined(program: &Program, cases: Vec<Case>) -> Vec<Case> {
    let mut kept: Vec<Case> = Vec::new();
    for mut case in cases {
        let first = |case: &Case| case.suggestions.first().map(|(it, _)| outcome(program, it));
        if let Some(known) = kept
            .iter_mut()
            .find(|it| first(it).is_some() && first(it) == first(&case))
        {
            known.absorb(case);
            continue;
        }
        let is_clear = |(candidate, _): &(Candidate, _)| {
            kept.iter()
                .filter_map(|it| it.suggestions.first())
                .all(|(it, _)| !it.adjoins(candidate, program))
        };
        let clashing = case
            .suggestions
            .iter()
            .take_while(|it| !is_clear(it))
            .count();
        case.suggestions.drain(..clashing);
        kept.push(case);
    }
    kept
}

impl Case {
    fn absorb(&mut self, other: Self) {
        self.finding.tests = self
            .finding
            .tests
            .drain(..)
            .chain(other.finding.tests)
            .unique()
            .collect();
    }

    fn into_finding(self, program: &Program, was_checked: bool) -> Finding {
        let standing = match (self.is_compiled, was_checked) {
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
            changes: candidate.changes(program),
            summary: candidate.summary,
            evidence: [standing.to_owned()].into_iter().chain(caution).collect(),
        };
        let least = self
            .suggestions
            .first()
            .map_or(0.0, |(it, _)| it.prior * LEAST_SHARE);
        Finding {
            fixes: self
                .suggestions
                .into_iter()
                .filter(|(it, _)| it.prior >= least)
                .take(MOST_SHOWN)
                .map(fix)
                .collect(),
            ..self.finding
        }
    }
}
