//! What holds in the failing calls and in no passing one.

use repair_model::evidence::Evidence;
use repair_model::findings::FaultKind;
use repair_syntax::source::{Program, SiteId};

use super::{Scene, position};
use crate::diagnose::profile::Cause;
use crate::diagnose::{Model, Profile, Profiles};

/// The sentences on the most suspect site that has a profile.
pub fn sentences(
    scene: &Scene<'_>,
    leaders: &[SiteId],
    model: &Model,
    profiles: &Profiles,
) -> Vec<String> {
    let &Scene {
        program,
        evidence,
        fault,
        ..
    } = scene;
    // Away from a crash, something sets any one run apart. So only the first suspect's is worth a word.
    let is_assertion = fault.symptom.kind == FaultKind::Assertion;
    let is_telling = |site: &SiteId| !is_assertion || leaders.first() == Some(site);
    let failing = fault.symptom.stack.first().copied();
    let sites = failing
        .into_iter()
        .chain(fault.by_suspicion())
        .filter(is_telling);
    let mut profiled = sites.filter_map(|site| Some((site, profiles.get(&site)?)));
    let Some((site, profile)) = profiled.find(|(_, it)| it.causes.iter().any(Cause::is_convincing))
    else {
        return Vec::new();
    };
    let place = match failing == Some(site) {
        true => String::new(),
        false => format!("at {}, ", position(super::statement(program, site))),
    };
    let causes = profile.causes.iter().filter(|it| it.is_convincing());
    let causes = causes.take(if fault.symptom.breach.is_some() { 2 } else { 1 });
    let causes = causes.map(|cause| format!("{place}{}", cause.sentence()));
    causes
        .chain(remedy(program, evidence, model, profile, site))
        .collect()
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
