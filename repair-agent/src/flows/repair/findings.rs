//! Turns the outcome of a search into plain findings.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, chain, iproduct};
use repair_core::diagnose::Diagnosis;
use repair_core::diagnose::stale::Intent;
use repair_core::rank::ScoredFix;
use repair_core::rank::choose::Choice;
use repair_lab::explore::Corpus;
use repair_lab::{Workspace, interrupt};
use repair_model::findings::{
    CONTRAST, Change, Event, Events, Finding, Findings, Fix, FixKind, Suspect, TaskKind, count,
    fingerprints,
};
use repair_syntax::source::{Edit, Program};

use super::search::SearchResult;
use super::shortlist::Confirmed;
use super::stale::StaleTests;

/// How many faults are announced before the search.
const MOST_ANNOUNCED: usize = 3;
/// Two fixes are close if the second has this share of the first one's odds.
const CLOSE: f64 = 1.0 / 3.0;

/// Says what is wrong, and where to look, while the search for fixes is still to come.
pub fn announce(diagnosis: &Diagnosis<'_>, events: Events<'_>) {
    for (position, fault) in diagnosis.faults.iter().enumerate().take(MOST_ANNOUNCED) {
        let headline = fault.symptom.message.lines().next().unwrap_or_default();
        events(Event::Answer("Diagnosed", headline.to_owned()));
        if let Some(Suspect {
            file,
            line,
            function,
            ..
        }) = diagnosis.account(&[position], &[]).suspects.first()
        {
            events(Event::Answer(
                "",
                format!("the first suspect is {file}:{line} in `{function}`"),
            ));
        }
    }
}

/// One finding for each group of faults that one patch cures, and one for each fault with no fix.
pub fn of(
    diagnosis: &Diagnosis<'_>,
    corpus: Option<&Corpus>,
    mut result: SearchResult,
    stale: &StaleTests,
    mut notes: Vec<String>,
) -> Findings {
    let (program, evidence, faults) = (diagnosis.program, diagnosis.evidence, &diagnosis.faults);
    let mut groups = std::mem::take(&mut result.chosen.groups);
    let fixed: BTreeSet<_> = groups.iter().flat_map(|(group, _)| group.clone()).collect();
    let unfixed = (0..faults.len()).filter(|it| !fixed.contains(it));
    groups.extend(unfixed.map(|it| (BTreeSet::from([it]), Vec::new())));
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    let mut insights = BTreeMap::new();
    let findings = groups.iter().map(|(group, fixes)| {
        // A contract or a panic says more than an assertion that follows from it.
        let by_kind = group
            .iter()
            .copied()
            .sorted_by_key(|&it| faults[it].symptom.kind);
        let by_kind = by_kind.collect_vec();
        let (chief, account) = (
            by_kind[0],
            diagnosis.account(&by_kind, &result.cures(program, &by_kind)),
        );
        let intent = stale.intents.get(&chief).map(Intent::sentence);
        let runs = group.iter().flat_map(|&fault| faults[fault].runs(evidence));
        let tests = runs.map(|run| run.name.clone()).collect_vec();
        // Tests of two binaries may share a name, and neither fault may get the other's evidence.
        insights
            .entry(tests[0].clone())
            .and_modify(|insight| *insight = Default::default())
            .or_insert(account.insight);
        Finding {
            tests,
            explanation: chain!(account.explanation, intent).collect(),
            suspects: account.suspects,
            updated_test: stale.updates.get(&chief).cloned(),
            fixes: fixes
                .iter()
                .map(|confirmed| fix(program, corpus, confirmed, &fixes[0].fix))
                .collect(),
            deciding_test: corpus.and_then(|it| deciding_test(it, fixes)),
            ..Finding::of(program, &faults[chief].symptom)
        }
    });
    notes.extend(diagnosis.notes());
    notes.extend_from_slice(&result.notes);
    if interrupt::has_come() {
        notes.push("the search was interrupted, so there may be better fixes".to_owned());
    } else if result.untried > 0 {
        notes.push(format!(
            "the budget ran out with {} untried; `--budget` raises it",
            count(result.untried, "candidate")
        ));
    }
    Findings {
        task: TaskKind::Repair,
        faults: findings.collect(),
        notes,
        cures_all: result.chosen.cures_all,
        stats: result.stats,
        insights,
        sources: fingerprints(program),
        ..Findings::default()
    }
}

/// Gives each fix rustfmt's layout, unless that would bring it too near to a fix of another fault to be applied with it.
pub fn lay_out(workspace: &Workspace, findings: &mut Findings) {
    let changes = |fault: &Finding| {
        fault
            .fixes
            .iter()
            .flat_map(|it| it.changes.clone())
            .collect_vec()
    };
    let all = findings.faults.iter().map(changes).collect_vec();
    for (position, fault) in findings.faults.iter_mut().enumerate() {
        let others = || {
            all.iter()
                .enumerate()
                .filter(|it| it.0 != position)
                .flat_map(|it| it.1)
        };
        for change in fault.fixes.iter_mut().flat_map(|it| &mut it.changes) {
            if let Some(laid_out) = workspace
                .laid_out(change)
                .filter(|it| !others().any(|other| adjoin(it, other)))
            {
                *change = laid_out;
            }
        }
    }
}

/// Whether no unchanged line lies between some edits of both.
fn adjoin(one: &Change, other: &Change) -> bool {
    let is_near = |(a, b): (&Edit, &Edit)| {
        let gap = a.range.end.min(b.range.end)..a.range.start.max(b.range.start);
        one.before
            .get(gap)
            .is_none_or(|it| it.matches('\n').count() < 2)
    };
    one.path == other.path && iproduct!(&one.edits, &other.edits).any(is_near)
}

/// A test of the call that tells the first two of `fixes` apart, if they are close.
fn deciding_test(corpus: &Corpus, fixes: &[Confirmed]) -> Option<String> {
    let [first, second, ..] = fixes else {
        return None;
    };
    let is_close =
        first.fix.kind() == second.fix.kind() && second.fix.odds >= CLOSE * first.fix.odds;
    let difference = second.fix.apart_from(&first.fix).filter(|_| is_close)?;
    corpus.deciding_test(&difference)
}

fn fix(
    program: &Program,
    corpus: Option<&Corpus>,
    confirmed: &Confirmed,
    first: &ScoredFix,
) -> Fix {
    let Confirmed {
        fix: scored,
        confirmation,
        ..
    } = confirmed;
    let candidate = &scored.candidate;
    let generated = scored.verdict.generated.as_deref();
    let passes = format!("passes {}", count(confirmation.passed, "test"));
    let failure = generated.and_then(|it| it.broken.iter().chain(&it.open).next());
    let failure = corpus.zip(failure).map(|(corpus, difference)| {
        let calls = corpus.api.phrase(difference.steps(&corpus.sequences));
        format!("`{calls}` panics with it")
    });
    let contrast = corpus
        .zip(scored.apart_from(first))
        .map(|(corpus, it)| format!("{CONTRAST}, {}", corpus.contrast(&it)));
    let refused = confirmation.refused.iter().map(|it| format!("`{it}`"));
    let refused = refused.format(", ");
    let misuse = (scored.kind() == FixKind::Strengthen).then(|| match confirmation.refused.len() {
        0 => "narrows the API".to_owned(),
        1 => format!("narrows the API: {refused} now misuses it, and must change"),
        _ => format!("narrows the API: {refused} now misuse it, and must change"),
    });
    Fix {
        kind: scored.kind(),
        strategy: candidate.strategy.to_owned(),
        summary: candidate.summary.clone(),
        evidence: chain!([passes], scored.remarks(), misuse, failure, contrast).collect(),
        changes: candidate.changes(program),
        rank: confirmed.rank,
        confidence: Some(confirmed.confidence),
    }
}
