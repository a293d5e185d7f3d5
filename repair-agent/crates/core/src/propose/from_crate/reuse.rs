//! A statement that is missing, superfluous or in the wrong block, where the crate itself shows the right one.

use itertools::{Itertools, chain};
use repair_syntax::source::{Kind, Node, SiteKind, expr, layout};

use super::donors::{all_written, written};
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    if ctx.kind() == SiteKind::Expression {
        return Vec::new();
    }
    let block = match ctx.node.kind() {
        Kind::Block => Some(ctx.node),
        _ => ctx.node.parent(),
    };
    let present = block.into_iter().flat_map(Node::children);
    let present = present.map(|it| expr::one_line(it.text())).collect_vec();
    let statements = borrowed(ctx)
        .into_iter()
        .filter(|(text, _)| !present.contains(&expr::one_line(text)));
    // A statement that several places have is the likelier to be wanted here too.
    let combine = |sum: f64, _: &String, prior| sum.max(prior) + 0.25 * sum.min(prior);
    let priors = statements.into_grouping_map().fold(0.0, combine);
    let add = |(text, prior): (String, f64)| {
        let summary = format!("add {}", quoted(text.trim_end_matches(';')));
        let proposals = ctx.insertions(&text, prior.min(0.2), summary).into_iter();
        proposals.map(move |it| it.storing(&text))
    };
    let sorted = priors.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    chain!(sorted.flat_map(add), removed(ctx), moved(ctx)).collect()
}

/// Guards, assertions and changes of state from elsewhere in the file.
fn borrowed(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let own = all_written(ctx.body());
    let mut statements = Vec::new();
    let donors = ctx.donors();
    for (donor, node, kinship) in donors.filter(|(_, node, _)| node.kind() == Kind::Statement) {
        let Some(inner) = node.child(0).filter(|&it| returns_fitly(ctx, it)) else {
            continue;
        };
        let is_guard = inner.kind() == Kind::If
            && inner.child(2).is_none()
            && inner.child(1).is_some_and(expr::diverges);
        let may_store = matches!(
            inner.kind(),
            Kind::Assign | Kind::MethodCall | Kind::Call | Kind::If
        );
        let prior = if is_guard || expr::is_asserted(inner) {
            let is_early = ctx.node.previous().is_none_or(|it| it.kind() == Kind::Let)
                || ctx.leads_to_failure();
            let is_possible =
                is_early && ctx.node.kind() != Kind::Block && (is_guard || ctx.wants_panic());
            if is_possible { 0.12 } else { continue }
        } else if ctx.is_boundary() && may_store && !expr::diverges(inner) {
            // What goes with a change of the same field elsewhere probably goes with it here.
            let block = node.parent().into_iter().flat_map(Node::children);
            let mut neighbours = block.filter(|&it| it != node).filter_map(written);
            let is_companion = neighbours.any(|it| own.contains(&it))
                && written(node).is_some_and(|it| !own.contains(&it));
            if is_companion { 0.1 } else { 0.04 }
        } else {
            continue;
        };
        for (code, share) in ctx.transplants(donor) {
            let text = layout::unindented(node, &code.text);
            statements.push((text, prior * kinship * share));
        }
    }
    statements
}

/// Whether each `return` in `donor` has a value exactly if the site's function gives one.
fn returns_fitly(ctx: &SiteContext<'_>, donor: Node<'_>) -> bool {
    let mut returns = nodes::of_kind(donor, Kind::Return);
    returns.all(|it| it.child(0).is_none() == ctx.function.output.is("()"))
}

/// To remove behaviour is the easiest way to pass a test, and seldom the right one.
fn removed(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let is_removable = ctx.node.kind() == Kind::Statement && !ctx.is_value();
    let inner = ctx.node.child(0).filter(|_| is_removable)?;
    let prior = match inner.kind() {
        _ if expr::is_asserted(inner) || expr::diverges(inner) => 0.004,
        Kind::Assign | Kind::MethodCall | Kind::Call => 0.012,
        Kind::If => 0.006,
        _ => return None,
    };
    let summary = format!("remove {}", quoted(inner.text()));
    Some(Proposal::new([layout::remove(ctx.node)], prior, summary))
}

/// The first or last statement of a branch or a loop, taken out of it; or one beside it, taken in.
fn moved<'a>(ctx: &SiteContext<'a>) -> Vec<Proposal> {
    let node = ctx.node;
    if !nodes::is_simple_statement(&node) {
        return Vec::new();
    }
    let is_compound = |statement: &Node<'_>| {
        let kind = statement.child(0).map(Node::kind);
        matches!(kind, Some(Kind::If | Kind::For | Kind::While | Kind::Loop))
    };
    let is_block = |part: &Node<'_>| part.kind() == Kind::Block;
    let block_of = |statement: Node<'a>| statement.child(0)?.children().find(is_block);
    let mut around = node.ancestors().skip(1);
    let outer = around
        .find(|it| it.kind() == Kind::Statement)
        .filter(is_compound);
    let opened = outer.filter(|_| node.previous().is_none());
    let closed = outer.filter(|_| node.next().is_none());
    let above = node.previous().filter(is_compound);
    let below = node.next().filter(is_compound);

    let text = layout::unindented(node, node.text());
    let in_front = |statement: Node<'_>| vec![layout::insert_before(statement, &text)];
    let at_start = |block: Node<'_>| block.child(0).map(in_front);
    let at_end = |block: Node<'_>| {
        ctx.program
            .has_end_site(block)
            .then(|| layout::append(block, &text))
    };
    let behind = |statement: Node<'_>| match statement.next() {
        Some(next) => Some(in_front(next)),
        None => at_end(statement.parent()?),
    };
    let targets = [
        (opened.map(in_front), "in front of its block"),
        (closed.and_then(behind), "behind its block"),
        (
            above.and_then(block_of).and_then(at_end),
            "into the block above it",
        ),
        (above.map(in_front), "in front of the block above it"),
        (
            below.and_then(block_of).and_then(at_start),
            "into the block below it",
        ),
        (below.and_then(behind), "behind the block below it"),
    ];
    let proposal = |(edits, whither): (Option<Vec<_>>, &str)| {
        let edits = chain!(edits?, [layout::remove(node)]);
        let summary = format!("move {} {whither}", quoted(node.text()));
        Some(Proposal::new(edits, 0.04, summary))
    };
    targets.into_iter().filter_map(proposal).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, offers, results};

    const LOG: &str = "
struct Log { lines: Vec<u8>, size: usize, is_sorted: bool }
impl Log {
    fn new() -> Self { Self { lines: Vec::new(), size: 0, is_sorted: true } }
    fn push(&mut self, line: u8) { self.lines.push(line); self.is_sorted = false; }
    fn last(&self, back: usize) -> Option<u8> { if back >= self.size { return None; } find(back) }
    fn last_mut(&mut self, n: usize) -> Option<u8> { find_mut(n) }
    fn extend(&mut self, more: Vec<u8>) { self.lines.extend(more); }
}";

    #[test]
    fn a_twin_shows_the_missing_guard() {
        let found = results(propose, LOG, "find_mut(n)");
        let guarded = "{ if n >= self.size { return None; } find_mut(n) }";
        assert_offers(&found[..1], guarded);
    }

    #[test]
    fn a_guard_that_returns_a_value_is_not_lent_to_a_function_without_one() {
        let text = LOG.replace("more: Vec<u8>", "more: Vec<u8>, n: usize");
        let found = results(propose, &text, "self.lines.extend(more);");
        assert!(!offers(&found, "if n >= self.size"));
    }

    #[test]
    fn what_goes_with_a_change_elsewhere_comes_first() {
        let found = results(propose, LOG, "self.lines.extend(more);");
        assert_offers(&found[..1], "{ self.is_sorted = false; self.lines.extend");
    }

    #[test]
    fn a_statement_moves_across_the_edge_of_a_loop() {
        let text = "fn f() {\n    for x in xs {\n        add(x);\n        flush();\n    }\n    close();\n}";
        let moved = |statement| results(propose, text, statement);
        assert_offers(&moved("flush();"), "add(x); } flush(); close();");
        assert_offers(&moved("close();"), "flush(); close(); } }");
    }
}
