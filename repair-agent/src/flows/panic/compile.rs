//! Has the compiler judge suggestions, those of several panics in one build.

use std::collections::HashMap;

use itertools::Itertools;
use repair_lab::Lab;
use repair_model::candidate::{Candidate, Part, texts};
use repair_model::compiler::{Texts, must_build};
use repair_model::error::Result;
use repair_model::findings::count;
use repair_syntax::source::{Program, layout};

use super::{MOST_SHOWN, PanicCase};

/// How many suggestions for one panic are compiled at most.
const MOST_TRIED: usize = 7;

/// Drops the suggestions that do not compile, and marks the cases whose code the build holds.
pub fn sift(lab: &Lab<'_>, program: &Program, cases: &mut [PanicCase]) -> Result<()> {
    let shown = cases.iter().map(|it| it.suggestions.len().min(MOST_SHOWN));
    lab.announce("Compiling", count(shown.sum(), "suggestion"));
    let build = |parts: &[&Part]| lab.compile(&texts(program, parts.iter().copied()));
    mark_built(program, cases, &|parts| {
        let errors = build(parts)?.into_iter();
        Ok(errors.map(|error| error.message).collect())
    })?;
    let mut verdicts: HashMap<Vec<Part>, bool> = HashMap::new();
    loop {
        let mut batch: Vec<&Candidate> = Vec::new();
        for case in cases.iter().filter(|it| it.is_compiled) {
            let candidates = case.suggestions.iter().map(|(candidate, _)| candidate);
            let next = candidates
                .take(MOST_TRIED)
                .filter(|it| verdicts.get(&it.parts) != Some(&false))
                .take(MOST_SHOWN)
                .find(|it| !verdicts.contains_key(&it.parts));
            batch.extend(next.filter(|next| batch.iter().all(|other| !other.overlaps(next))));
        }
        if batch.is_empty() {
            break;
        }
        let together = build(&batch.iter().flat_map(|it| &it.parts).collect_vec())?.is_empty();
        for candidate in &batch {
            let compiles = together
                || (batch.len() > 1 && build(&candidate.parts.iter().collect_vec())?.is_empty());
            verdicts.insert(candidate.parts.clone(), compiles);
        }
    }
    if verdicts.values().all(|compiles| !compiles) {
        let files = verdicts.keys().flatten().map(|it| &program[it.file]);
        let unchanged: Texts = files
            .map(|it| (it.path.clone(), it.text.to_string()))
            .collect();
        must_build(&lab.compile(&unchanged)?)?;
    }
    for case in cases.iter_mut().filter(|it| it.is_compiled) {
        case.suggestions
            .retain(|(it, _)| verdicts.get(&it.parts) == Some(&true));
    }
    Ok(())
}

/// Code under a feature that is off compiles whatever it says, so each function must first show that it can fail.
fn mark_built(
    program: &Program,
    cases: &mut [PanicCase],
    errors: &dyn Fn(&[&Part]) -> Result<Vec<String>>,
) -> Result<()> {
    loop {
        let open = cases.iter().enumerate().filter(|(_, it)| !it.is_compiled);
        let traps = open.filter_map(|(number, case)| {
            let (first, _) = case.suggestions.first()?;
            let body = program.node(program[program[first.site].function].body);
            let trap = format!("compile_error!(\"case {number}\");");
            Some(Part {
                file: body.file.id,
                edits: vec![layout::insert_before(body.child(0)?, &trap)],
            })
        });
        let traps = traps.collect_vec();
        if traps.is_empty() {
            return Ok(());
        }
        let numbers = errors(&traps.iter().collect_vec())?
            .iter()
            .filter_map(|it| it.strip_prefix("case ")?.parse::<usize>().ok())
            .collect_vec();
        // An error keeps the crates that depend on its own from being built, so it may take several rounds.
        if numbers.is_empty() {
            return Ok(());
        }
        for number in numbers {
            cases[number].is_compiled = true;
        }
    }
}
