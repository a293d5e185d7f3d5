//! Tells a fault in a few sentences, each of something that was measured.

mod change;
mod expectation;
mod origin;
mod parting;
mod state;
mod suspects;
#[cfg(test)]
mod tests;

use itertools::{Itertools, chain};
use repair_model::evidence::{Point, Run, Visit, shown};
use repair_syntax::source::expr::LONGEST_QUOTE;
use repair_syntax::source::{Kind, Node, Program, SiteId, SiteKind, expr, hunks, layout, tokens};

use super::suspects::features::Scene;
use super::{Model, Profiles};

pub use suspects::suspects;

const MOST_VALUES: usize = 3;

/// The story of the fault of `scene`, whose functions are suspect in the order of their `leaders`.
pub fn sentences(
    scene: &Scene<'_>,
    leaders: &[SiteId],
    model: &Model,
    profiles: &Profiles,
) -> Vec<String> {
    chain!(
        expectation::sentence(scene),
        change::sentence(scene),
        state::sentences(scene, leaders, model, profiles),
        origin::sentences(scene, leaders),
        parting::sentence(scene, leaders),
    )
    .collect()
}

impl Scene<'_> {
    /// The visit of `site` to tell of: one that the failure depends on, behind the assertions that held if possible.
    fn visit_of(&self, site: SiteId) -> Option<usize> {
        let (calls, checked) = (&self.slice.calls, self.slice.calls.checked(self.program));
        let own = calls
            .trail
            .iter()
            .positions(|it| it.point == Point::Site(site));
        own.rev().min_by_key(|&it| {
            let detours = self.slice.distance(it).map(|it| it.detours);
            (detours.is_none(), it < checked, detours)
        })
    }

    fn node_of(&self, visit: &Visit) -> Node<'_> {
        self.program.node(visit.point.within(self.program).node)
    }
}

/// The code to show for `site`. The end of a block has none, and so its last statement stands for it, or else its head.
fn statement(program: &Program, site: SiteId) -> Node<'_> {
    let node = program.node(program[site].node);
    match program[site].kind {
        SiteKind::End => node.children().last().or(node.parent()).unwrap_or(node),
        _ => node,
    }
}

/// "src/lib.rs:42".
fn position(node: Node<'_>) -> String {
    format!("{}:{}", node.file.path, line(node))
}

fn line(node: Node<'_>) -> usize {
    node.file.line_of(layout::keyword(node))
}

/// `statement` without the blocks that it leads into, in backticks, unless that is long.
fn quote(statement: Node<'_>) -> Option<String> {
    let is_branch = |it: &Node<'_>| {
        let has_branches = |outer: Node<'_>| outer.kind() == Kind::If || expr::is_loop(outer);
        it.kind() == Kind::Arm
            || (it.kind() == Kind::Block && it.parent().is_some_and(has_branches))
    };
    let branch = statement.descendants().find(is_branch);
    let end = branch.map_or(statement.range().end, |it| it.range().start);
    let head = statement.file.text[statement.range().start..end].trim_end();
    let code = tokens::spanned(head).collect_vec();
    let has_comment = code
        .windows(2)
        .any(|it| !head[it[0].0 + it[0].1.len()..it[1].0].trim().is_empty());
    let head = expr::abridged(head.trim_end_matches(['{', ';']));
    let is_fit =
        !has_comment && hunks::is_balanced(&head) && head.chars().count() <= 3 * LONGEST_QUOTE / 2;
    is_fit.then(|| format!("`{head}`"))
}

/// "`n` = 1 and `v.len()` = 2": what `visit`, which is one of `run`, was seen to read, within `part` if there is one.
fn values(scene: &Scene<'_>, run: &Run, visit: &Visit, part: Option<Node<'_>>) -> Option<String> {
    let (program, evidence) = (scene.program, scene.evidence);
    let site = visit.point.site()?;
    let places = shown::places(program, site);
    let texts = visit.values.iter();
    let texts = texts.filter_map(|(at, value)| Some((places.get(*at)?.text(), value.clone())));
    let sample = run.samples(site).iter().find(|it| it.step == visit.step);
    let number = |(&at, &value): (&usize, &i128)| {
        let (term, _) = evidence.probes.terms(site).get(at)?;
        let is_read = |it: Node<'_>| it.text() == term.code.text && !expr::is_overwritten(it);
        let is_shown = program.own_nodes(site).any(is_read)
            || term
                .code
                .text
                .strip_suffix(".len()")
                .is_some_and(|whole| is_indexed(&places, whole));
        is_shown.then(|| (term.code.text.as_str(), term.written(value)))
    };
    let numbers = sample
        .into_iter()
        .flat_map(|it| &it.values)
        .filter_map(number);
    let is_within = |code: &str| part.is_none_or(|it| it.descendants().any(|it| it.text() == code));
    let all = chain!(texts, numbers)
        .unique_by(|it| it.0)
        .filter(|it| is_within(it.0));
    let shortest = all
        .enumerate()
        .k_smallest_by_key(MOST_VALUES, |(at, it)| (it.1.len(), *at));
    let pairs = shortest
        .sorted()
        .map(|(_, (code, value))| format!("`{code}` = {value}"));
    let pairs = pairs.collect_vec();
    let (last, others) = pairs.split_last()?;
    Some(
        chain!(
            (!others.is_empty()).then(|| others.join(", ")),
            [last.clone()]
        )
        .join(" and "),
    )
}

/// Whether the one of `places` that is written `text` has an index taken of it.
fn is_indexed(places: &[Node<'_>], text: &str) -> bool {
    places
        .iter()
        .any(|&it| it.text() == text && expr::is_base(it) && it.parent_kind() == Some(Kind::Index))
}

/// `text` behind `lead`, if there is any.
fn behind(lead: &str, text: Option<String>) -> String {
    text.map(|it| format!("{lead}{it}")).unwrap_or_default()
}
