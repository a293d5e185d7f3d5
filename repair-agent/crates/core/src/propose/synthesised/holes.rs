//! Holes: the places at a site that a new condition or number could fill, and the edit that fills each.

use itertools::Itertools;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, NodeId, SiteKind, Ty, layout};

use crate::propose::writing::{further_test, quoted, replacement};
use crate::propose::{Proposal, SiteContext, exits, nodes};
use crate::synthesis::Expression;
use crate::synthesis::library::is_iterator;

/// The most exits that are tried at one site, and the most statements that one condition skips.
const MOST_EXITS: usize = 5;
const MOST_SKIPPED: usize = 3;

/// What stands in a hole. A new condition is one that is false now, and true where the code should act otherwise.
#[derive(Debug, Clone)]
pub enum HoleKind {
    /// A boolean expression.
    Condition(NodeId),
    /// An integer expression.
    Number(NodeId, Ty),
    /// The condition of a new `if` around this exit.
    Exit(String),
    /// The condition under which a new assertion fails.
    Assertion,
    /// The condition under which the statements from the site to this one are skipped.
    Skip(NodeId),
    /// The condition under which the arm with this pattern does not apply.
    Guard(NodeId),
    /// The condition under which an item does not get to this closure.
    Filter(NodeId),
}

/// The holes at the site of `ctx`, each with the prior of all its fixes.
pub fn all(ctx: &SiteContext<'_>) -> Vec<(HoleKind, f64)> {
    let is_open =
        |&it: &Node<'_>| !expr::is_asserted(it) && !expr::binds(it) && it.kind() != Kind::Literal;
    let existing = ctx
        .expressions()
        .filter(is_open)
        .filter_map(|node| match ctx.ty(node) {
            ty if expr::is_condition(node)
                || (is_whole(node) && ty.is_some_and(|it| it.is("bool"))) =>
            {
                Some((HoleKind::Condition(node.id()), 0.15))
            }
            Some(ty) if is_whole(node) && ty.range().is_some() => {
                Some((HoleKind::Number(node.id(), ty.clone()), 0.05))
            }
            _ => None,
        });
    let mut holes = existing.chain(entrance(ctx)).collect_vec();
    if ctx.kind() == SiteKind::Statement {
        // Most cases are dealt with before the work begins.
        let prior = if ctx.is_in_body() && ctx.node.previous().is_none() {
            0.25
        } else {
            0.1
        };
        let exits = exits::from(ctx)
            .into_iter()
            .sorted_by(|a, b| b.1.total_cmp(&a.1));
        holes.extend(
            exits
                .take(MOST_EXITS)
                .map(|(exit, share)| (HoleKind::Exit(exit), prior * share.max(0.25))),
        );
        holes.extend(ctx.wants_panic().then_some((HoleKind::Assertion, 0.3)));

        let prior = if ctx.leads_to_failure() { 0.1 } else { 0.05 };
        let run = std::iter::successors(Some(ctx.node), |it| it.next())
            .take_while(|&it| is_skippable(ctx, it));
        holes.extend(
            run.take(MOST_SKIPPED)
                .zip(1..)
                .map(|(it, count)| (HoleKind::Skip(it.id()), prior / f64::from(count))),
        );
    }
    holes
}

/// Whether an `if` can stand around `statement`, and is not just a further condition of the one that it is in.
fn is_skippable(ctx: &SiteContext<'_>, statement: Node<'_>) -> bool {
    let is_branch = |it: Node<'_>| it.kind() == Kind::If && it.child(2).is_none();
    let Some(block) = statement
        .parent()
        .filter(|_| statement.kind() == Kind::Statement)
    else {
        return false;
    };
    let branch = block.parent().filter(|&it| is_branch(it));
    let ends = statement.next().is_none() || expr::diverges(statement);
    let is_value = ends && branch.is_none() && !ctx.program.has_end_site(block);
    let is_all = block.children().count() == 1
        && branch
            .and_then(|it| it.child(0))
            .is_some_and(|it| !expr::binds(it));
    !(is_value
        || is_all
        || statement.child(0).is_some_and(is_branch)
        || expr::is_asserted(statement))
}

/// Whether `node` is all that its surroundings evaluate in its place.
fn is_whole(node: Node<'_>) -> bool {
    use Kind::*;
    match node.parent_kind() {
        Some(Let | Return | Statement | FieldValue | Closure | Range) => true,
        Some(Assign | Index | Call | MethodCall | Arm) => node.previous().is_some(),
        _ => false,
    }
}

/// The hole in front of the arm or the closure that the site begins.
fn entrance(ctx: &SiteContext<'_>) -> Option<(HoleKind, f64)> {
    let is_first = ctx.kind() == SiteKind::Statement && ctx.node.previous().is_none();
    let body = if is_first {
        ctx.node.parent()?
    } else {
        ctx.node
    };
    let owner = body
        .parent()
        .filter(|it| it.child(1) == Some(body) && body.next().is_none())?;
    let takes_items = |call: Node<'_>| {
        call.child(0)
            .and_then(|it| ctx.ty(it))
            .is_some_and(is_iterator)
    };
    match owner.kind() {
        // Without an arm for all that is left, the match would not compile.
        Kind::Arm
            if owner.next().is_some()
                && nodes::is_catch_all(owner.parent()?.children().last()?) =>
        {
            Some((HoleKind::Guard(owner.child(0)?.id()), 0.08))
        }
        Kind::Closure
            if owner
                .parent()
                .is_some_and(|it| it.label() != "filter" && takes_items(it)) =>
        {
            Some((HoleKind::Filter(owner.id()), 0.1))
        }
        _ => None,
    }
}

impl HoleKind {
    /// The edit that puts `new` in it, joined to a condition that is there by `operator`, if that is not empty.
    pub(crate) fn filled(
        &self,
        ctx: &SiteContext<'_>,
        operator: &str,
        new: &Expression,
        prior: f64,
    ) -> Option<Proposal> {
        let (code, opposite) = (&new.code, new.negated().code.text);
        let only_when = |what: &str, edits| {
            Some(Proposal::new(
                edits,
                prior,
                format!("{what} only when {}", quoted(&opposite)),
            ))
        };
        match *self {
            Self::Condition(node) if !operator.is_empty() => {
                Some(further_test(ctx.program.node(node), operator, code, prior))
            }
            Self::Condition(node) | Self::Number(node, _) => {
                Some(replacement(ctx.program.node(node), code, prior))
            }
            Self::Exit(ref exit) => exits::guard(ctx, code, exit, prior),
            Self::Assertion => ctx.insertion(
                &format!("assert!({opposite});"),
                prior,
                format!("assert {}", quoted(&opposite)),
            ),
            Self::Skip(last) => {
                let what = if last == ctx.node.id() {
                    "run the statement"
                } else {
                    "run the statements"
                };
                only_when(
                    what,
                    layout::wrap(
                        ctx.node,
                        ctx.program.node(last),
                        &format!("if {opposite} {{"),
                        "}",
                    ),
                )
            }
            Self::Guard(pattern) => {
                let pattern = ctx.program.node(pattern);
                let edit = Edit::insert(pattern.range().end, format!(" if {opposite}"));
                only_when(
                    &format!("take the arm {}", quoted(pattern.text())),
                    vec![edit],
                )
            }
            Self::Filter(closure) => {
                let closure = ctx.program.node(closure);
                let (items, pattern) = (closure.parent()?.child(0)?, closure.child(0)?);
                // A filter is only lent its item.
                let name = pattern
                    .child(0)
                    .filter(|it| it.range().start == pattern.range().start);
                let is_copy = name.and_then(|it| ctx.ty(it)).is_some_and(Ty::is_scalar);
                let item = format!(
                    "{}{}",
                    if is_copy { "&" } else { "" },
                    name.unwrap_or(pattern).text()
                );
                let edit = Edit::insert(items.range().end, format!(".filter(|{item}| {opposite})"));
                only_when("keep an item", vec![edit])
            }
        }
    }

    /// What stands in it now; `false`, for a new condition.
    pub(crate) fn original(&self, ctx: &SiteContext<'_>) -> Expression {
        match *self {
            Self::Condition(node) | Self::Number(node, _) => ctx.read(ctx.program.node(node)),
            _ => Expression::opaque(Code::atom("false"), Ty::boolean(), 0.0).fixed(0),
        }
    }

    /// The ways to put a condition in it, each with what it costs.
    pub(crate) fn operators(&self) -> &'static [(&'static str, f64)] {
        match self {
            Self::Condition(_) => &[("&&", 0.0), ("||", 0.0), ("", 1.2)],
            _ => &[("", 0.0)],
        }
    }
}
