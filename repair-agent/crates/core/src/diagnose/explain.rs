//! Puts the evidence on a fault into words.

use repair_model::evidence::Evidence;
use repair_model::fault::Fault;
use repair_syntax::source::{Program, SiteId};

use super::{Model, Profile, Profiles};

/// The sentences that explain `fault`, most telling first.
pub fn explain(
    program: &Program,
    evidence: &Evidence,
    model: &Model,
    fault: &Fault,
    profiles: &Profiles,
) -> Vec<String> {
    let line = |site: SiteId| {
        let file = program.node(program[site].node).file;
        format!("{}:{}", file.path, file.line_of(program.offset(site)))
    };
    let mut sentences = Vec::new();
    let mut profiled = fault
        .by_suspicion()
        .filter_map(|site| Some((site, profiles.get(&site)?)));
    if let Some((site, profile)) = profiled.find(|(_, it)| !it.causes.is_empty()) {
        let place = if fault.symptom.stack.first() == Some(&site) {
            String::new()
        } else {
            format!("at {}, ", line(site))
        };
        let causes = profile.causes.iter().take(2);
        sentences.extend(causes.map(|cause| format!("{place}{}", cause.sentence())));
        sentences.extend(remedy(program, evidence, model, profile, site));
    }
    sentences.extend(fault.by_suspicion().next().map(|site| {
        format!(
            "the chief suspect is {} in `{}`, which {} of {} failing and {} of {} passing tests reach",
            line(site),
            program[program[site].function].title(),
            fault.runs(evidence).filter(|run| run.visits(site)).count(),
            fault.tests.len(),
            evidence.passing().filter(|run| run.visits(site)).count(),
            evidence.passing().filter(|run| run.recording.is_some()).count(),
        )
    }));
    sentences
}

/// A command that has always ended the failing state.
fn remedy(
    program: &Program,
    evidence: &Evidence,
    model: &Model,
    profile: &Profile,
    site: SiteId,
) -> Option<String> {
    let cause = &profile.causes.first()?.predicate;
    let (failing, text) = (&cause.formula, &cause.code.text);
    let (background, state) = (&profile.background, &profile.state);
    for (object, _) in evidence.probes.terms(site) {
        for snippet in model.snippets(program, background, object, state, failing) {
            if let [name] = &snippet.calls[..] {
                let title = format!("{}::{name}", object.ty.head());
                let (cured, all) = model.record(&title, object, failing);
                if all > 1 && cured == all {
                    return Some(format!(
                        "`{name}` leaves `{text}` false in all {all} recorded calls"
                    ));
                }
            }
        }
    }
    None
}
