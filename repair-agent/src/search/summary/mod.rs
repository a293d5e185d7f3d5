//! Turns the outcome of a search into plain findings.

mod insight;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::choice::Confirmed;
use super::generated;
use super::waves::Outcome;
use crate::diagnose::{Diagnosis, Symptom};
use crate::explore::Corpus;
use crate::findings::{
    CONTRAST, Change, Finding, Findings, Fix, FixKind, Job, Place, count, fingerprint,
};
use crate::lab::interrupt;
use crate::propose::Candidate;
use crate::rank::Contender;
use crate::source::{File, Program, syntax};
use crate::validate;

/// One finding for each group of faults that one patch cures, and one for each fault with no fix.
pub fn findings(
    Diagnosis {
        program,
        evidence,
        faults,
        ..
    }: &Diagnosis<'_>,
    corpus: Option<&Corpus>,
    outcome: Outcome,
    mut notes: Vec<String>,
) -> Findings {
    let mut groups = outcome.choice.groups;
    let fixed: BTreeSet<_> = groups
        .iter()
        .flat_map(|(group, _)| group)
        .copied()
        .collect();
    groups.extend(
        (0..faults.len())
            .filter(|it| !fixed.contains(it))
            .map(|it| (BTreeSet::from([it]), Vec::new())),
    );
    groups.sort_by(|a, b| a.0.cmp(&b.0));
    let mut insights = BTreeMap::new();
    let findings = groups.iter().map(|(group, fixes)| {
        let members = || group.iter().map(|&fault| &faults[fault]);
        // A contract or a panic says more than an assertion that follows from it.
        let fault = members()
            .min_by_key(|fault| fault.symptom.kind)
            .expect("no group is empty");
        let tests = members()
            .flat_map(|it| it.runs(evidence))
            .map(|run| run.name.clone())
            .collect_vec();
        // Tests of two binaries may share a name, and neither fault may get the other's evidence.
        insights
            .entry(tests[0].clone())
            .and_modify(|it| *it = Default::default())
            .or_insert_with(|| insight::of(program, evidence, fault));
        Finding {
            tests,
            explanation: fault.explanation.clone(),
            fixes: fixes
                .iter()
                .map(|confirmed| fix(program, corpus, confirmed, &fixes[0].0))
                .collect(),
            ..finding(program, &fault.symptom)
        }
    });
    if interrupt::has_come() {
        notes.push("the search was interrupted, so there may be better fixes".to_owned());
    } else if outcome.untried > 0 {
        notes.push(format!(
            "the budget ran out with {} untried; `--budget` raises it",
            count(outcome.untried, "candidate")
        ));
    }
    Findings {
        job: Job::Repair,
        faults: findings.collect(),
        tests: evidence.runs.len(),
        notes,
        cures_all: outcome.choice.cures_all,
        stats: outcome.stats,
        insights,
        sources: sources(program),
        ..Findings::default()
    }
}

/// A fault of which only its `symptom` is known.
pub fn finding(program: &Program, symptom: &Symptom) -> Finding {
    let conjunct = symptom
        .breach
        .as_ref()
        .map(|it| syntax::one_line(program.node(it.conjunct).text()));
    Finding {
        kind: symptom.kind,
        message: symptom.message.clone(),
        place: symptom
            .place
            .clone()
            .map_or_else(nowhere, |(file, range)| place(&program[file], range)),
        label: conjunct.map(|it| format!("`{it}` is false")),
        tests: Vec::new(),
        explanation: Vec::new(),
        link: None,
        reproducer: None,
        fixes: Vec::new(),
    }
}

fn fix(
    program: &Program,
    corpus: Option<&Corpus>,
    (contender, confirmation, rank): &Confirmed,
    first: &Contender,
) -> Fix {
    let candidate = &contender.candidate;

    let generated = contender.verdict.generated.as_deref();
    let calls = generated
        .map(|it| format!(" and meets {}", count(it.calls, "generated call")))
        .unwrap_or_default();
    let passes = format!("passes {}{calls}", count(confirmation.passed, "test"));
    let failure = generated.and_then(|it| it.broken.iter().chain(&it.open).next());
    let failure = corpus.zip(failure).map(|(corpus, it)| {
        format!(
            "`{}` panics with it",
            corpus.api.phrase(it.steps(&corpus.sequences))
        )
    });
    let contrast = corpus
        .zip(contender.apart_from(first))
        .map(|(corpus, it)| format!("{CONTRAST}, {}", generated::contrast(corpus, &it)));
    let refused = confirmation
        .refused
        .iter()
        .map(|it| format!("`{it}`"))
        .join(", ");
    let misuse =
        (contender.kind() == FixKind::Strengthen).then(|| match confirmation.refused.len() {
            0 => "narrows the API".to_owned(),
            1 => format!("narrows the API: {refused} now misuses it, and must change"),
            _ => format!("narrows the API: {refused} now misuse it, and must change"),
        });
    Fix {
        kind: contender.kind(),
        strategy: candidate.strategy.to_owned(),
        summary: candidate.summary.clone(),
        evidence: [passes]
            .into_iter()
            .chain(contender.remarks())
            .chain(misuse)
            .chain(failure)
            .chain(contrast)
            .collect(),
        changes: changes(program, candidate),
        rank: *rank,
    }
}

/// The fingerprint of each file, by its path.
pub fn sources(program: &Program) -> BTreeMap<String, String> {
    let files = program.files();
    files
        .map(|file| (file.path.clone(), fingerprint(&file.text)))
        .collect()
}

/// What `candidate` does to each file.
pub fn changes(program: &Program, candidate: &Candidate) -> Vec<Change> {
    let files = validate::edits_by_file(&candidate.parts.iter().collect_vec()).into_iter();
    files
        .map(|(file, edits)| Change {
            path: program[file].path.clone(),
            before: program[file].text.clone(),
            edits,
        })
        .collect()
}

/// The bytes `range` of `file`.
pub fn place(file: &File, range: Range<usize>) -> Place {
    Place {
        path: file.path.clone(),
        text: file.text.clone(),
        range,
    }
}

/// For a failure that points at no source, such as a test binary that exits by itself.
pub fn nowhere() -> Place {
    Place {
        path: "Cargo.toml".to_owned(),
        text: "".into(),
        range: 0..0,
    }
}
