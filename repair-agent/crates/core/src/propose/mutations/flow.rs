//! The wrong flow of control: an `if` for a `while`, a missing or wrong jump, two statements in the wrong order.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, SiteKind};

use crate::propose::context::{quoted, replacement};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    match ctx.program[ctx.site].kind {
        SiteKind::End => jumps(ctx),
        _ => [repeat(ctx), swap(ctx)]
            .into_iter()
            .flatten()
            .chain(other_jumps(ctx))
            .collect(),
    }
}

fn repeat(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let branch = ctx.node.child(0).filter(|it| {
        ctx.node.kind() == Kind::Statement && it.kind() == Kind::If && it.child(2).is_none()
    })?;
    let (condition, block) = branch
        .operands()
        .filter(|&(_, block)| !expr::diverges(block))?;
    // A loop ends only if its body changes what its condition reads.
    let mut read = condition.descendants().filter(|it| it.kind() == Kind::Path);
    let may_end = read.any(|name| {
        block
            .descendants()
            .any(|it| it.kind() == Kind::Path && it.text() == name.text())
    });
    let keyword = branch.range().start..branch.range().start + "if".len();
    (may_end && branch.text().starts_with("if")).then(|| {
        Proposal::new(
            [Edit::replace(keyword, "while")],
            0.15,
            format!("repeat while {}", quoted(condition.text())),
        )
    })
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
        Some(Proposal::new(
            ctx.insertion(&format!("{exit};"))?,
            prior,
            format!(
                "{} at the end of the branch for {}",
                quoted(&exit),
                quoted(condition.text())
            ),
        ))
    };
    crate::propose::synthesis::exits::from(ctx)
        .into_iter()
        .filter_map(proposal)
        .collect()
}

/// A jump that goes too far or not far enough, or that leaves with the wrong value.
fn other_jumps(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let jumps = ctx
        .expressions()
        .filter(|it| matches!(it.kind(), Kind::Break | Kind::Continue | Kind::Return));
    let others = |jump: Node<'_>| {
        let exits = crate::propose::synthesis::exits::from(ctx)
            .into_iter()
            .filter(|(exit, _)| exit != jump.text());
        exits
            .map(|(exit, share)| {
                replacement(
                    jump,
                    &Code::atom(&exit),
                    if exit.starts_with("return") {
                        0.04 * share
                    } else {
                        0.1
                    },
                )
            })
            .collect::<Vec<_>>()
    };
    jumps.flat_map(others).collect()
}

/// The call that makes room for this statement, or that reads what it overwrites, may stand behind it.
fn swap(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let is_simple = |it: &Node<'_>| {
        matches!(it.kind(), Kind::Statement | Kind::Let)
            && it.text().ends_with(';')
            && !expr::diverges(*it)
    };
    let (first, second) = (
        Some(ctx.node).filter(is_simple)?,
        ctx.node.next().filter(is_simple)?,
    );
    let names = |it: Node<'_>, kind| {
        it.descendants()
            .filter(|it| it.kind() == kind)
            .map(|it| {
                if kind == Kind::Path {
                    it.text()
                } else {
                    it.label()
                }
                .to_owned()
            })
            .collect::<Vec<_>>()
    };
    let used = names(second, Kind::Path);
    let depends = names(first, Kind::Binding)
        .iter()
        .any(|it| used.contains(it));
    let interferes = names(first, Kind::Path).iter().any(|it| used.contains(it));
    let edits = [
        Edit::replace(first.range(), second.text()),
        Edit::replace(second.range(), first.text()),
    ];
    let prior = if ctx.leads_to_failure() { 0.15 } else { 0.06 };
    (interferes && !depends).then(|| {
        Proposal::new(
            edits,
            prior,
            format!(
                "run {} before {}",
                quoted(second.text()),
                quoted(first.text())
            ),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

    #[test]
    fn a_branch_becomes_a_loop_only_if_that_could_end() {
        assert!(offers(
            &results(propose, "fn f() { if q.busy() { q.wait() } }", "if q"),
            "while q.busy()"
        ));
        assert!(results(propose, "fn f() { if q.busy() { log() } }", "if q").is_empty());
    }

    #[test]
    fn a_loop_goes_on_where_it_gave_up() {
        let found = results(
            propose,
            "fn f() { for x in xs { if x.is_blank() { break; } g(x); } }",
            "break",
        );
        assert!(found[0].contains("{ continue; }"), "{found:#?}");
    }

    #[test]
    fn statements_swap_unless_the_second_needs_the_first() {
        assert!(offers(
            &results(propose, "fn f() { q.put(1); q.take(); }", "q.put"),
            "q.take(); q.put(1);"
        ));
        assert!(results(propose, "fn f() { let a = q.take(); q.put(a); }", "let a").is_empty());
    }
}
