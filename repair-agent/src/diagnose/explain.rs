//! Puts the evidence on a fault into words.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Symptom;
use crate::observe::{Evidence, Run};
use crate::source::{Program, SiteId};

/// The sentences that explain a fault, most telling first.
pub fn explain(
    program: &Program,
    evidence: &Evidence,
    symptom: &Symptom,
    runs: &[&Run],
    generated: &[&Run],
    suspects: &BTreeMap<SiteId, f64>,
) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(&site) = symptom
        .stack
        .first()
        .filter(|_| !symptom.breach.as_ref().is_some_and(|it| it.blames_body))
    {
        sentences.extend(telling_terms(evidence, &[runs, generated].concat(), site).take(2));
    }
    if let Some((&site, _)) = suspects.iter().rev().max_by(|a, b| a.1.total_cmp(b.1)) {
        let node = program.node(program[site].node);
        sentences.push(format!(
            "the chief suspect is {}:{} in `{}`, which {} of {} failing and {} of {} passing tests reach",
            node.file.path,
            node.file.line_of(program.offset(site)),
            program[program[site].function].title(),
            runs.iter().filter(|run| run.visits(site)).count(),
            runs.len(),
            evidence.passing().filter(|run| run.visits(site)).count(),
            evidence.passing().count(),
        ));
    }
    sentences
}

/// The boolean terms whose value at the failure no passing run has at `site`.
fn telling_terms(evidence: &Evidence, runs: &[&Run], site: SiteId) -> impl Iterator<Item = String> {
    let terms = evidence
        .probes
        .terms(site)
        .iter()
        .enumerate()
        .filter(|(_, (term, _))| term.ty.is("bool"));
    terms.filter_map(move |(index, (term, _))| {
        let failing = runs.iter().filter_map(|run| run.samples(site).last()?.values.get(&index)).collect_vec();
        let passing = evidence.passing().chain(evidence.generated.iter().filter(|run| !run.failed())).flat_map(|run| run.samples(site)).filter_map(|it| it.values.get(&index));
        let (value, passing) = (failing.iter().all_equal_value().ok()?, passing.collect_vec());
        let code = if **value == 0 { term.code.not() } else { term.code.clone() };
        (!passing.is_empty() && !passing.contains(value)).then(|| {
            let (failing, passing) = (failing.len(), passing.len());
            format!("`{}` holds in {failing} of {failing} failing calls and 0 of {passing} passing ones", code.text)
        })
    })
}
