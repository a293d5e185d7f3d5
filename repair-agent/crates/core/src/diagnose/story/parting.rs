//! The first place at which the failing call of a suspect function parts from the nearest passing one.

use std::collections::BTreeSet;

use itertools::{Itertools, chain};
use repair_model::evidence::{Run, Visit};
use repair_syntax::source::{Kind, Node, SiteId, SiteKind, expr};

use super::{Scene, behind, line, position, values};
use crate::diagnose::passing_generated;
use crate::diagnose::trail::{Call, Calls};

/// The nearest call is sought in this many of the runs that enter the function.
const MOST_RUNS: usize = 60;

/// The visits of one call that have code.
type Path<'a> = Vec<&'a Visit>;

/// The sentence for the first of the chief `leaders` whose call goes a way of its own.
pub fn sentence(scene: &Scene<'_>, leaders: &[SiteId]) -> Option<String> {
    leaders.iter().take(2).find_map(|&it| within(scene, it))
}

fn within(scene: &Scene<'_>, site: SiteId) -> Option<String> {
    let calls = &scene.slice.calls;
    let failing = path(scene, calls, calls.around(scene.visit_of(site)?));
    let (origin, run, passing) = nearest(scene, &failing)?;
    let next = |path: &Path<'_>, at: usize| path.get(at + 1).map(|it| it.point);
    let parts = |at: usize| {
        let twins = || passing.iter().positions(|it| it.point == failing[at].point);
        let is_new = twins().all(|twin| next(&passing, twin) != next(&failing, at));
        // A call that the failure cuts short has not returned.
        let is_cut = at + 1 == failing.len()
            && failing[at]
                .point
                .site()
                .is_some_and(|it| scene.fault.symptom.stack.contains(&it));
        let twin = twins().next()?;
        (is_new && !is_cut && branches(scene.node_of(failing[at]))).then_some((at, twin))
    };
    let (at, twin) = (0..failing.len()).find_map(parts)?;
    let course = |run: &Run, path: &Path<'_>, at: usize| {
        let onward = path.get(at + 1).map(|it| line(scene.node_of(it)));
        let onward = onward.map_or("returns".to_owned(), |it| format!("goes on to line {it}"));
        onward + &behind(" with ", values(scene, run, path[at], None))
    };
    Some(format!(
        "at {} the failing call {}; the nearest passing call, {origin}, {}",
        position(scene.node_of(failing[at])),
        course(scene.run, &failing, at),
        course(run, &passing, twin),
    ))
}

/// The passing call that differs from `failing` in the fewest statements, with where it is from, and its run.
///
/// There is none if one has just the same statements.
fn nearest<'a>(scene: &Scene<'a>, failing: &Path<'_>) -> Option<(String, &'a Run, Path<'a>)> {
    let (program, evidence, entry) = (scene.program, scene.evidence, failing.first()?.point);
    let points = |path: &Path<'_>| BTreeSet::from_iter(path.iter().map(|it| it.point));
    let own = points(failing);
    let tests = evidence
        .passing()
        .map(|it| (format!("in `{}`", it.name), it));
    // A generated call that returns has passed only if the failure is that a call does not.
    let generated = passing_generated(evidence).filter(|_| scene.fault.signature.is_some());
    let generated = generated.map(|it| ("a generated one".to_owned(), it));
    let runs = chain!(
        [("earlier in the test".to_owned(), scene.run)],
        tests,
        generated
    );
    let runs = runs.filter(|(_, run)| entry.site().is_some_and(|it| run.visits(it)));
    let best_of = |(origin, run): (String, &'a Run)| {
        let recording = run.recording.as_ref()?;
        let calls = Calls::of(program, &recording.trail);
        let end = if run.failed() {
            calls.checked(program)
        } else {
            usize::MAX
        };
        let passed = calls
            .all
            .iter()
            .filter(|it| it.visits.iter().all(|&at| at < end));
        let paths = passed.filter(|it| calls.trail[it.visits[0]].point == entry);
        let paths = paths.map(|it| path(scene, &calls, it));
        let distances = paths.map(|it| (points(&it).symmetric_difference(&own).count(), it));
        let (distance, path) = distances.min_by_key(|it| it.0)?;
        Some((distance, (origin, run, path)))
    };
    let (distance, nearest) = runs
        .take(MOST_RUNS)
        .filter_map(best_of)
        .min_by_key(|it| it.0)?;
    (distance > 0).then_some(nearest)
}

fn path<'a>(scene: &Scene<'_>, calls: &Calls<'a>, call: &Call) -> Path<'a> {
    let visits = call.visits.iter().map(|&it| &calls.trail[it]);
    visits
        .filter(|it| it.point.within(scene.program).kind != SiteKind::End)
        .collect()
}

fn branches(statement: Node<'_>) -> bool {
    let mut nodes = statement.descendants();
    expr::is_condition(statement)
        || nodes.any(|it| matches!(it.kind(), Kind::If | Kind::Match | Kind::Try))
}
