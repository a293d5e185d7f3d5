//! The wrong flow of control: an `if` for a `while`, a missing or wrong jump, two statements in the wrong order.

use super::spot::{quoted, replacement};
use super::{Idea, Spot};
use crate::source::syntax::{self, Code};
use crate::source::{Edit, Kind, Node, SiteKind};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    match spot.program[spot.site].kind {
        SiteKind::End => jumps(spot),
        _ => [repeat(spot), swap(spot)]
            .into_iter()
            .flatten()
            .chain(other_jumps(spot))
            .collect(),
    }
}

fn repeat(spot: &Spot<'_>) -> Option<Idea> {
    let branch = spot.node.child(0).filter(|it| {
        spot.node.kind() == Kind::Statement && it.kind() == Kind::If && it.child(2).is_none()
    })?;
    let (condition, block) = branch
        .operands()
        .filter(|&(_, block)| !syntax::diverges(block))?;
    // A loop ends only if its body changes what its condition reads.
    let mut read = condition.descendants().filter(|it| it.kind() == Kind::Path);
    let may_end = read.any(|name| {
        block
            .descendants()
            .any(|it| it.kind() == Kind::Path && it.text() == name.text())
    });
    let keyword = branch.range().start..branch.range().start + "if".len();
    (may_end && branch.text().starts_with("if")).then(|| {
        Idea::new(
            [Edit::replace(keyword, "while")],
            0.15,
            format!("repeat while {}", quoted(condition.text())),
        )
    })
}

/// At the end of a branch that has dealt with its case, and should not fall through to what follows.
fn jumps(spot: &Spot<'_>) -> Vec<Idea> {
    let branch = spot.node.parent().filter(|it| it.kind() == Kind::If);
    let Some((statement, condition)) = branch.and_then(|it| it.parent().zip(it.child(0))) else {
        return Vec::new();
    };
    let is_followed = statement.kind() == Kind::Statement && statement.next().is_some();
    let idea = |(exit, share): (String, f64)| {
        let prior = match exit.as_str() {
            "break" => 0.06,
            "continue" if is_followed => 0.12,
            "return" if is_followed => 0.1,
            "continue" | "return" => return None,
            _ => 0.03 * share,
        };
        Some(Idea::new(
            spot.insertion(&format!("{exit};"))?,
            prior,
            format!(
                "{} at the end of the branch for {}",
                quoted(&exit),
                quoted(condition.text())
            ),
        ))
    };
    super::exits::from(spot)
        .into_iter()
        .filter_map(idea)
        .collect()
}

/// A jump that goes too far or not far enough, or that leaves with the wrong value.
fn other_jumps(spot: &Spot<'_>) -> Vec<Idea> {
    let jumps = spot
        .expressions()
        .filter(|it| matches!(it.kind(), Kind::Break | Kind::Continue | Kind::Return));
    let others = |jump: Node<'_>| {
        let exits = super::exits::from(spot)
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
fn swap(spot: &Spot<'_>) -> Option<Idea> {
    let is_simple = |it: &Node<'_>| {
        matches!(it.kind(), Kind::Statement | Kind::Let)
            && it.text().ends_with(';')
            && !syntax::diverges(*it)
    };
    let (first, second) = (
        Some(spot.node).filter(is_simple)?,
        spot.node.next().filter(is_simple)?,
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
    let prior = if spot.leads_to_failure() { 0.15 } else { 0.06 };
    (interferes && !depends).then(|| {
        Idea::new(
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
