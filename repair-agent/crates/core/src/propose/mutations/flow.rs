//! The wrong flow of control: an `if` for a `while`, a missing or wrong jump, two statements in the wrong order.

use itertools::{Itertools, chain};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, SiteKind};

use crate::propose::exits;
use crate::propose::writing::{quoted, replacement};
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let otherwise = exits::from(ctx)
        .into_iter()
        .filter_map(|(exit, share)| ctx.as_else(&format!("{exit};"), 0.06 * share, &quoted(&exit)));
    match ctx.kind() {
        SiteKind::End => chain!(jumps(ctx), otherwise).collect(),
        _ => chain!(repeat(ctx), swap(ctx), other_jumps(ctx), otherwise).collect(),
    }
}

fn repeat(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let branch = ctx.node.child(0)?;
    let (condition, block) = branch.operands()?;
    let is_lone_if = ctx.node.kind() == Kind::Statement
        && branch.kind() == Kind::If
        && branch.child(2).is_none();
    if !is_lone_if || expr::diverges(block) {
        return None;
    }
    // A loop ends only if its body changes what its condition reads.
    let may_end = paths(condition).any(|name| paths(block).contains(&name));
    let keyword = branch.range().start..branch.range().start + "if".len();
    let summary = format!("repeat while {}", quoted(condition.text()));
    (may_end && branch.text().starts_with("if"))
        .then(|| Proposal::new([Edit::replace(keyword, "while")], 0.15, summary))
}

fn paths(node: Node<'_>) -> impl Iterator<Item = &str> {
    nodes::of_kind(node, Kind::Path).map(Node::text)
}

/// At the end of a branch that has dealt with its case, and should not fall through to what follows.
fn jumps(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let branch = ctx.node.parent().filter(|it| it.kind() == Kind::If);
    let Some((statement, condition)) = branch.and_then(|it| it.parent().zip(it.child(0))) else {
        return Vec::new();
    };
    let is_followed = statement.kind() == Kind::Statement && statement.next().is_some();
    let proposal = |(exit, share): (String, f64)| {
        let prior = match exit.as_str() {
            "break" => 0.06,
            "continue" if is_followed => 0.12,
            "return" if is_followed => 0.1,
            "continue" | "return" => return None,
            _ => 0.03 * share,
        };
        let (jump, case) = (quoted(&exit), quoted(condition.text()));
        let summary = format!("{jump} at the end of the branch for {case}");
        ctx.insertion(&format!("{exit};"), prior, summary)
    };
    exits::from(ctx).into_iter().filter_map(proposal).collect()
}

/// A jump that goes too far or not far enough, or that leaves with the wrong value.
fn other_jumps(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let is_jump = |it: &Node<'_>| matches!(it.kind(), Kind::Break | Kind::Continue | Kind::Return);
    let mut proposals = Vec::new();
    for jump in ctx.expressions().filter(is_jump) {
        for (exit, share) in exits::from(ctx) {
            if exit != jump.text() {
                let is_return = exit.starts_with("return ");
                let prior = if is_return { 0.04 * share } else { 0.1 };
                proposals.push(replacement(jump, &Code::atom(exit), prior));
            }
        }
    }
    proposals
}

/// The call that makes room for this statement, or that reads what it overwrites, may stand behind it.
fn swap(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let first = Some(ctx.node).filter(nodes::is_simple_statement)?;
    let second = first.next().filter(nodes::is_simple_statement)?;
    let used = paths(second).collect_vec();
    let depends = nodes::of_kind(first, Kind::Binding).any(|it| used.contains(&it.label()));
    let interferes = paths(first).any(|name| used.contains(&name));
    let edits = [
        Edit::replace(first.range(), second.text()),
        Edit::replace(second.range(), first.text()),
    ];
    let prior = if ctx.leads_to_failure() { 0.15 } else { 0.06 };
    let (earlier, later) = (quoted(second.text()), quoted(first.text()));
    let summary = format!("run {earlier} before {later}");
    (interferes && !depends).then(|| Proposal::new(edits, prior, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

    #[test]
    fn a_branch_becomes_a_loop_only_if_that_could_end() {
        let found = results(propose, "fn f() { if q.busy() { q.wait() } }", "if q");
        assert_offers(&found, "while q.busy()");
        assert!(results(propose, "fn f() { if q.busy() { log() } }", "if q").is_empty());
    }

    #[test]
    fn a_loop_goes_on_where_it_gave_up() {
        let text = "fn f() { for x in xs { if x.is_blank() { break; } g(x); } }";
        let found = results(propose, text, "break");
        assert!(found[0].contains("{ continue; }"), "{found:#?}");
    }

    #[test]
    fn statements_swap_unless_the_second_needs_the_first() {
        let found = results(propose, "fn f() { q.put(1); q.take(); }", "q.put");
        assert_offers(&found, "q.take(); q.put(1);");
        assert!(results(propose, "fn f() { let a = q.take(); q.put(a); }", "let a").is_empty());
    }
}
