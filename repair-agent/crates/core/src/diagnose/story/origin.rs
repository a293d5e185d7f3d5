//! Where the wrong value came from: the way from the failure back to the first suspect.

use std::iter::successors;

use itertools::{Itertools, chain};
use repair_model::findings::FaultKind;
use repair_syntax::source::{Kind, Node, SiteId, SiteKind, expr};

use super::{Scene, behind, line, position, quote, values};
use crate::diagnose::trail::{Link, Reason};

/// Of a longer way, the steps are left out that only hand a value on.
const MOST_STEPS: usize = 4;
/// The operands of a failing statement are followed back this far.
const OPERAND_STEPS: usize = 2;

/// One sentence for each step that is worth telling.
pub fn sentences(scene: &Scene<'_>, leaders: &[SiteId]) -> Vec<String> {
    let (slice, trail) = (scene.slice, scene.slice.calls.trail);
    let mut visits = leaders.iter().take(3).filter_map(|&it| scene.visit_of(it));
    let Some(goal) = visits.find(|&it| slice.distance(it).is_some()) else {
        return Vec::new();
    };
    let has_code = |link: &Link<'_>| {
        let site = trail[link.cause].point.site();
        site.is_some_and(|it| scene.program[it].kind != SiteKind::End)
    };
    let mut way = slice.way_to(goal);
    // Where the failing statement is itself the suspect, the story is where its operands came from.
    if way.is_empty() {
        let is_operand = |it: &&Link<'_>| {
            has_code(it) && matches!(it.reason, Reason::Wrote(_) | Reason::Passed(_))
        };
        let source = |visit: usize, part| {
            let operands = slice.causes(visit).iter().filter(is_operand);
            operands
                .filter(|it| it.feeds(part))
                .max_by_key(|it| it.cause)
                .copied()
        };
        way.extend(
            successors(source(goal, None), |it| source(it.cause, it.part)).take(OPERAND_STEPS),
        );
    }
    // A contract names the call that is to blame, so how the run came to that call is no news.
    let is_news =
        |link: &Link<'_>| link.reason != Reason::Decided || scene.fault.symptom.breach.is_none();
    let latest = way.into_iter().rev().filter(has_code).filter(is_news);
    let latest = latest.unique_by(|it| position(scene.node_of(&trail[it.cause])));
    let mut way = latest.collect_vec();
    way.reverse();
    let interest = |at: usize, link: &Link<'_>| {
        let visit = &trail[link.cause];
        let is_suspect = leaders
            .iter()
            .take(3)
            .any(|&it| visit.point.site() == Some(it));
        let nodes = link.part.unwrap_or(scene.node_of(visit)).descendants();
        let computes = nodes.skip(1).any(|it| {
            matches!(
                it.kind(),
                Kind::Binary
                    | Kind::Assign
                    | Kind::Index
                    | Kind::Cast
                    | Kind::Literal
                    | Kind::Match
            )
        });
        (is_suspect, at == 0, computes, at)
    };
    let told = way
        .iter()
        .enumerate()
        .k_largest_by_key(MOST_STEPS, |&(at, link)| interest(at, link));
    let way = told.sorted_by_key(|it| it.0).map(|it| it.1);
    // The message of a contract has its values.
    let failure = slice
        .failure
        .filter(|_| scene.fault.symptom.kind == FaultKind::Panic);
    let operands = failure.and_then(|it| values(scene, scene.run, &trail[it], None));
    let operands = operands.map(|it| format!("it fails with {it}"));
    chain!(operands, way.map(|it| step(scene, it))).collect()
}

fn step(scene: &Scene<'_>, link: &Link<'_>) -> String {
    let (program, visit) = (scene.program, &scene.slice.calls.trail[link.cause]);
    // A field says what it is for, and an argument does not.
    let field = link.part.filter(|it| it.kind() == Kind::FieldValue);
    let node = field.unwrap_or(scene.node_of(visit));
    let title = program[visit.point.within(program).function].title();
    let code = quote(node).unwrap_or_else(|| "the statement".to_owned());
    let place = format!("{code} at {} in `{title}`", position(node));
    let with = behind(", with ", values(scene, scene.run, visit, link.part));
    let name = |it: Node<'_>| expr::one_line(it.text());
    let chooses = node
        .child(0)
        .is_some_and(|it| matches!(it.kind(), Kind::If | Kind::Match));
    match link.reason {
        Reason::Gave if chooses => format!("the value is chosen by {place}{with}"),
        Reason::Gave => format!("the value comes from {place}{with}"),
        Reason::Wrote(read) | Reason::Passed(read) => {
            format!("`{}` comes from {place}{with}", name(read))
        }
        Reason::Skipped(write) => {
            let there = match write.file.id == node.file.id {
                true => format!("on line {}", line(write)),
                false => format!("at {}", position(write)),
            };
            format!(
                "{place} passes over the write to `{}` {there}{with}",
                name(write)
            )
        }
        Reason::Decided => format!("the way there leads through {place}{with}"),
        Reason::Touched => format!("it follows {place}{with}"),
    }
}
