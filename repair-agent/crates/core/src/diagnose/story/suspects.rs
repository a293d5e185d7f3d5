//! The suspects of a fault as a report names them, each with its reason.

use itertools::{Itertools, chain};
use repair_model::evidence::{Hunk, Regression, Run};
use repair_model::findings::{FaultKind, Suspect, count};
use repair_syntax::source::{File, SiteId};

use super::{Scene, behind, line, statement, values};
use crate::diagnose::trail::Reason;

const MOST_SUSPECTS: usize = 5;

/// One for each of the first `leaders`. A constant or a type whose change breaks the test comes before them.
pub fn suspects(scene: &Scene<'_>, leaders: &[SiteId]) -> Vec<Suspect> {
    let regression = scene.fault.regression(scene.evidence);
    let definitions = regression.into_iter().flat_map(|it| definitions(scene, it));
    let mut statements = leaders.iter().map(|&site| of_site(scene, site));
    let all = chain!(
        definitions,
        statements.next(),
        precondition(scene),
        statements
    );
    all.take(MOST_SUSPECTS).collect()
}

/// The caller is to blame for a precondition, unless that is wrong itself.
fn precondition(scene: &Scene<'_>) -> Option<Suspect> {
    let symptom = &scene.fault.symptom;
    let breach = symptom
        .breach
        .as_ref()
        .filter(|_| symptom.kind == FaultKind::Precondition)?;
    let (clause, title) = (
        scene.program.node(breach.conjunct),
        scene.program[breach.function].title(),
    );
    let why = "it refuses the call, and may ask for more than the function needs".to_owned();
    Some(at(clause.file, line(clause), title, why))
}

fn definitions(scene: &Scene<'_>, regression: &Regression) -> Vec<Suspect> {
    let program = scene.program;
    let suspect = |hunk: &Hunk| {
        let name = hunk.definition(program)?;
        Some(at(
            &program[hunk.file],
            hunk.line(program),
            name,
            changed(regression, hunk),
        ))
    };
    // Among other hunks, a definition may have changed only for those to compile.
    let suspects = regression
        .undoing
        .iter()
        .map(suspect)
        .collect::<Option<Vec<_>>>();
    suspects
        .unwrap_or_default()
        .into_iter()
        .unique_by(|it| it.function.clone())
        .collect()
}

fn of_site(scene: &Scene<'_>, site: SiteId) -> Suspect {
    let &Scene {
        program,
        evidence,
        fault,
        ..
    } = scene;
    let node = statement(program, site);
    let regression = fault.regression(evidence);
    let hunks = regression
        .into_iter()
        .flat_map(|it| chain!(&it.undoing, &it.breaking, &it.change));
    let hunk = hunks.into_iter().find(|it| it.changes(program, site));
    let cause = match regression.zip(hunk) {
        Some((regression, hunk)) => changed(regression, hunk),
        None => role(scene, site).to_owned(),
    };
    let visit = scene.visit_of(site).map(|it| &scene.slice.calls.trail[it]);
    let values = visit.and_then(|it| values(scene, scene.run, it, None));
    let why = format!(
        "{cause}{}{}",
        behind("; here ", values),
        behind("; ", coverage(scene, site))
    );
    let last = node.file.line_of(node.range().end);
    let has_words =
        |&line: &usize| node.file.text[node.file.line_range(line)].contains(char::is_alphanumeric);
    let changed = hunk.map(|it| it.line(program).min(last).max(line(node)));
    let line = changed.filter(has_words).unwrap_or(line(node));
    at(
        node.file,
        line,
        program[program[site].function].title(),
        why,
    )
}

fn at(file: &File, line: usize, function: String, why: String) -> Suspect {
    Suspect {
        file: file.path.clone(),
        line,
        function,
        why,
        code: file.text[file.line_range(line)].to_owned(),
    }
}

fn changed(regression: &Regression, hunk: &Hunk) -> String {
    let verb = if hunk.range().is_empty() {
        "lines before it were taken out"
    } else {
        "it has changed"
    };
    format!("{verb} since {}", regression.since)
}

/// What `site` has to do with the failure.
fn role(scene: &Scene<'_>, site: SiteId) -> &'static str {
    let (slice, stack) = (scene.slice, &scene.fault.symptom.stack);
    let visit = scene.visit_of(site);
    let distance = visit.and_then(|it| slice.distance(it));
    let reason = visit.and_then(|it| Some(slice.way_to(it).last()?.reason));
    let is_seen = (scene.run.recording.iter()).any(|it| it.visits.contains_key(&site));
    match (distance, reason) {
        _ if scene.cures.contains(&site) => "an edit to it makes the test pass",
        _ if stack.first() == Some(&site) => "it is where the failure shows",
        _ if stack.contains(&site) => "it leads into the failing call",
        _ if !is_seen => "it could not be watched, but the test may depend on it",
        (None, _) => "it runs in the failing test",
        (_, Some(Reason::Skipped(_))) => "it passes over a write that the failure depends on",
        (Some(it), _) if it.detours == 0 => "its value flows into the failure",
        (_, Some(Reason::Decided)) => "it decides whether code runs that the failure depends on",
        _ => "the failure depends on it indirectly",
    }
}

/// How many tests run `site`, as far as they were watched.
fn coverage(scene: &Scene<'_>, site: SiteId) -> Option<String> {
    let is_seen = |run: &&Run| run.recording.iter().any(|it| it.visits.contains_key(&site));
    let failing = scene.fault.runs(scene.evidence).filter(is_seen).count();
    let failing = match (failing, scene.fault.tests.len()) {
        (0, _) => return None,
        (1, 1) => "the failing test".to_owned(),
        (2, 2) => "both failing tests".to_owned(),
        (some, all) if some == all => format!("all {all} failing tests"),
        (some, all) => format!("{some} of the {all} failing tests"),
    };
    let watched = scene.evidence.passing().filter(|it| it.recording.is_some());
    let (watched, all) = (watched.collect_vec(), scene.evidence.passing().count());
    let passing = watched.iter().copied().filter(is_seen).count();
    Some(match watched.len() {
        0 => format!("run by {failing}"),
        some if some < all => format!(
            "run by {failing} and {passing} of {} that were watched",
            count(some, "passing test")
        ),
        _ => format!(
            "run by {failing} and {passing} of {}",
            count(all, "passing test")
        ),
    })
}
