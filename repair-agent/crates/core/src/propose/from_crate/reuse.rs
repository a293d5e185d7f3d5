//! A statement that is missing, superfluous or in the wrong block, where the crate itself shows the right one.

use itertools::{Itertools, chain};
use repair_model::evidence::Term;
use repair_syntax::source::{Kind, Node, SiteKind, expr, layout, scope};

use super::donors::{all_written, written};
use crate::propose::context::quoted;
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
    let statements = chain!(borrowed(ctx), settings(ctx), updates(ctx))
        .filter(|(text, _)| !present.contains(&expr::one_line(text)));
    // A statement that several places have is the likelier to be wanted here too.
    let combine = |sum: f64, _: &String, prior| sum.max(prior) + 0.25 * sum.min(prior);
    let priors = statements.into_grouping_map().fold(0.0, combine);
    let add = |(text, prior): (String, f64)| {
        let summary = format!("add {}", quoted(text.trim_end_matches(';')));
        let proposal = ctx.insertion(&text, prior.min(0.2), summary)?;
        Some(if text.starts_with("self.") {
            proposal.storing()
        } else {
            proposal
        })
    };
    let sorted = priors.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    chain!(sorted.filter_map(add), removed(ctx), moved(ctx)).collect()
}

/// Whether the site is one of the few that stand for all places in its block where state could be set.
fn is_boundary(ctx: &SiteContext<'_>) -> bool {
    ctx.is_at_end_of_block() || ctx.node.previous().is_none() || ctx.leads_to_failure()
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
        } else if is_boundary(ctx) && may_store && !expr::diverges(inner) {
            // What goes with a change of the same field elsewhere probably goes with it here.
            let block = node.parent().into_iter().flat_map(Node::children);
            let mut neighbours = block.filter(|&it| it != node).filter_map(written);
            let is_companion = neighbours.any(|it| own.contains(&it))
                && written(node).is_some_and(|it| !own.contains(&it));
            if is_companion { 0.1 } else { 0.04 }
        } else {
            continue;
        };
        for (code, share) in ctx.transplants(donor, None) {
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

/// A variable or a field set back to its first value, a flag set, or a count moved by one.
fn settings(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    if !is_boundary(ctx) {
        return Vec::new();
    }
    let mut statements = Vec::new();
    for place in ctx.mutable_terms().filter(|it| it.depth < 2) {
        let name = &place.code.text;
        let mut constants = first_values(ctx, place);
        constants.retain(|&it| scope::free(it).is_empty() && !it.text().contains('\n'));
        let resets = constants
            .iter()
            .map(|it| (format!("= {}", it.text()), 0.04));
        let steps: &[_] = match place.ty.head() {
            "bool" => &[("= true", 0.03), ("= false", 0.03)],
            _ if place.ty.is_integer() => &[("+= 1", 0.015), ("-= 1", 0.015)],
            _ => &[],
        };
        let steps = steps.iter().map(|&(step, prior)| (step.to_owned(), prior));
        let changes = resets.chain(steps).unique_by(|(change, _)| change.clone());
        statements.extend(changes.map(|(change, prior)| (format!("{name} {change};"), prior)));
        if place.ty.is_collection() && place.ty.referent().is_none() {
            statements.push((format!("{name}.clear();"), 0.025));
        }
    }
    statements
}

/// A place brought up to date with a value that was worked out from it, or that has its name.
fn updates(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let last_name = |term: &Term| term.code.text.rsplit('.').next().map(str::to_owned);
    let places = ctx.mutable_terms().filter(|it| it.ty.is_scalar());
    let values = ctx.terms.iter().filter(|it| !it.is_call && it.depth < 2);
    let mut statements = Vec::new();
    for (place, value) in places
        .cartesian_product(values)
        .filter(|(a, b)| a.root != b.root && a.ty == b.ty)
    {
        let (name, binding) = (&place.code.text, ctx.program.node(value.root));
        let source = scope::source(binding).filter(|_| value.depth == 0);
        let is_fresh = ctx
            .node
            .previous()
            .is_some_and(|it| it.holds(&binding.range()));
        let operators: &[_] = match () {
            () if is_fresh && source.is_some_and(|it| nodes::mentions(it, &[name])) => {
                &["=", "-=", "+="]
            }
            () if is_boundary(ctx) && last_name(place) == last_name(value) => &["="],
            () => &[],
        };
        statements.extend(
            operators
                .iter()
                .map(|it| (format!("{name} {it} {};", value.code.text), 0.1)),
        );
    }
    statements
}

/// What the file's struct literals give `place` if it is a field, or else its `let`.
fn first_values<'a>(ctx: &SiteContext<'a>, place: &Term) -> Vec<Node<'a>> {
    let Some((_, field)) = place.code.text.rsplit_once('.') else {
        let pattern = ctx.program.node(place.root).parent();
        let declared = pattern.filter(|it| it.parent_kind() == Some(Kind::Let));
        return Vec::from_iter(declared.and_then(Node::next));
    };
    nodes::of_kind(ctx.node.file.root(), Kind::FieldValue)
        .filter(|&it| it.label() == field && ctx.program.site_around(it).is_some())
        .filter_map(|it| it.child(0))
        .collect()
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
    fn what_goes_with_a_change_elsewhere_comes_before_a_reset() {
        let found = results(propose, LOG, "self.lines.extend(more);");
        assert_offers(&found[..1], "{ self.is_sorted = false; self.lines.extend");
        assert_offers(&found, "{ self.size = 0; self.lines.extend");
    }

    #[test]
    fn what_was_taken_from_a_field_may_have_to_leave_it() {
        let text = "struct Tank { litres: u8, taps: u8 }
            fn f(tank: &mut Tank, n: u8) { let drawn: u8 = n.min(tank.litres); pour(drawn); }";
        let found = results(propose, text, "pour(");
        assert!(offers(&found, "tank.litres -= drawn; pour") && !offers(&found, "taps -= drawn"));
    }

    #[test]
    fn a_statement_moves_across_the_edge_of_a_loop() {
        let text = "fn f() {\n    for x in xs {\n        add(x);\n        flush();\n    }\n    close();\n}";
        let moved = |statement| results(propose, text, statement);
        assert_offers(&moved("flush();"), "add(x); } flush(); close();");
        assert_offers(&moved("close();"), "flush(); close(); } }");
    }
}
