//! A statement that is missing, superfluous or in the wrong block, where the crate itself shows the right one.

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, SiteKind, expr, layout, scope};

use super::donors::written;
use crate::propose::context::quoted;
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    if ctx.program[ctx.site].kind == SiteKind::Expression {
        return Vec::new();
    }
    let block = if ctx.node.kind() == Kind::Block {
        Some(ctx.node)
    } else {
        ctx.node.parent()
    };
    let present = block
        .iter()
        .flat_map(|it| it.children())
        .map(|it| expr::one_line(it.text()))
        .collect_vec();
    let statements = borrowed(ctx)
        .into_iter()
        .chain(settings(ctx))
        .filter(|(text, _)| !present.contains(&expr::one_line(text)));
    // A statement that several places have is the likelier to be wanted here too.
    let priors = statements
        .into_grouping_map()
        .fold(0.0, |sum: f64, _, prior| {
            sum.max(prior) + 0.25 * sum.min(prior)
        });
    let add = |(text, prior): (String, f64)| {
        let proposal = Proposal::new(
            ctx.insertion(&text)?,
            prior.min(0.2),
            format!("add {}", quoted(text.trim_end_matches(';'))),
        );
        Some(if text.starts_with("self.") {
            proposal.storing()
        } else {
            proposal
        })
    };
    let added = priors
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0))
        .filter_map(add);
    added.chain(removed(ctx)).chain(moved(ctx)).collect()
}

/// Whether the site is one of the few that stand for all places in its block where state could be set.
fn is_boundary(ctx: &SiteContext<'_>) -> bool {
    ctx.is_at_end_of_block() || ctx.node.previous().is_none() || ctx.leads_to_failure()
}

/// Guards, assertions and changes of state from elsewhere in the file.
fn borrowed(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let body = ctx.body();
    let own = body
        .descendants()
        .filter(|it| it.kind() == Kind::Statement)
        .filter_map(written)
        .collect_vec();
    let mut statements = Vec::new();
    for (donor, node, kinship) in ctx
        .donors()
        .filter(|(_, node, _)| node.kind() == Kind::Statement)
    {
        let Some(inner) = node.child(0).filter(|&it| returns_fitly(ctx, it)) else {
            continue;
        };
        let is_guard = inner.kind() == Kind::If
            && inner.child(2).is_none()
            && inner.child(1).is_some_and(expr::diverges);
        let prior = if is_guard || expr::is_asserted(inner) {
            let is_early = ctx.node.previous().is_none_or(|it| it.kind() == Kind::Let)
                || ctx.leads_to_failure();
            let is_possible =
                is_early && ctx.node.kind() != Kind::Block && (is_guard || ctx.wants_panic());
            if is_possible { 0.12 } else { continue }
        } else if is_boundary(ctx)
            && matches!(
                inner.kind(),
                Kind::Assign | Kind::MethodCall | Kind::Call | Kind::If
            )
            && !expr::diverges(inner)
        {
            // What goes with a change of the same field elsewhere probably goes with it here.
            let mut neighbours = node
                .parent()
                .into_iter()
                .flat_map(Node::children)
                .filter(|&it| it != node)
                .filter_map(written);
            let is_companion = neighbours.any(|it| own.contains(&it))
                && written(node).is_some_and(|it| !own.contains(&it));
            if is_companion { 0.1 } else { 0.04 }
        } else {
            continue;
        };
        let transplants = ctx.transplants(donor, None).into_iter();
        statements.extend(transplants.map(|(code, share)| {
            (
                layout::unindented(node, &code.text),
                prior * kinship * share,
            )
        }));
    }
    statements
}

/// Whether each `return` in `donor` has a value exactly if the site's function gives one.
fn returns_fitly(ctx: &SiteContext<'_>, donor: Node<'_>) -> bool {
    let mut returns = donor.descendants().filter(|it| it.kind() == Kind::Return);
    returns.all(|it| it.child(0).is_none() == ctx.function.output.is("()"))
}

/// A variable or a field set back to its first value, a flag set, or a count moved by one.
fn settings(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let places = ctx
        .terms
        .iter()
        .filter(|it| is_boundary(ctx) && it.depth < 2 && ctx.is_mutable(it));
    let mut statements = Vec::new();
    for place in places {
        let (name, root) = (&place.code.text, ctx.program.node(place.root));
        let first_values = match name.rsplit_once('.') {
            Some((_, field)) => {
                let fields = ctx
                    .node
                    .file
                    .root()
                    .descendants()
                    .filter(|it| it.kind() == Kind::FieldValue && it.label() == field);
                fields
                    .filter(|&it| ctx.program.site_around(it).is_some())
                    .filter_map(|it| it.child(0))
                    .collect_vec()
            }
            None => Vec::from_iter(
                root.parent()
                    .filter(|it| it.parent_kind() == Some(Kind::Let))
                    .and_then(Node::next),
            ),
        };
        let constants = first_values
            .into_iter()
            .filter(|&it| scope::free(it).is_empty() && !it.text().contains('\n'));
        let mut values = constants
            .map(|it| (format!("= {}", it.text()), 0.04))
            .collect_vec();
        match place.ty.head() {
            "bool" => values.extend(["= true", "= false"].map(|it| (it.to_owned(), 0.03))),
            _ if place.ty.is_integer() => {
                values.extend(["+= 1", "-= 1"].map(|it| (it.to_owned(), 0.015)))
            }
            _ => {}
        }
        statements.extend(
            values
                .into_iter()
                .unique_by(|(it, _)| it.clone())
                .map(|(value, prior)| (format!("{name} {value};"), prior)),
        );
        if place.ty.is_collection() && place.ty.referent().is_none() {
            statements.push((format!("{name}.clear();"), 0.025));
        }
    }
    statements
}

/// To remove behaviour is the easiest way to pass a test, and seldom the right one.
fn removed(ctx: &SiteContext<'_>) -> Option<Proposal> {
    let inner = ctx
        .node
        .child(0)
        .filter(|_| ctx.node.kind() == Kind::Statement && !ctx.is_value())?;
    let prior = match inner.kind() {
        _ if expr::is_asserted(inner) || expr::diverges(inner) => 0.004,
        Kind::Assign | Kind::MethodCall | Kind::Call => 0.012,
        Kind::If => 0.006,
        _ => return None,
    };
    Some(Proposal::new(
        [layout::remove(ctx.node)],
        prior,
        format!("remove {}", quoted(inner.text())),
    ))
}

/// The first or last statement of a branch or a loop, taken out of it; or one beside it, taken in.
fn moved<'a>(ctx: &SiteContext<'a>) -> Vec<Proposal> {
    let node = ctx.node;
    if !matches!(node.kind(), Kind::Statement | Kind::Let)
        || !node.text().ends_with(';')
        || expr::diverges(node)
    {
        return Vec::new();
    }
    let text = layout::unindented(node, node.text());
    let is_compound = |it: &Node<'_>| {
        it.child(0)
            .is_some_and(|it| matches!(it.kind(), Kind::If | Kind::For | Kind::While | Kind::Loop))
    };
    let block_of = |it: Node<'a>| it.child(0)?.children().find(|it| it.kind() == Kind::Block);
    let outer = node
        .ancestors()
        .skip(1)
        .find(|it| it.kind() == Kind::Statement)
        .filter(is_compound);
    let (before, after) = (
        node.previous().filter(is_compound),
        node.next().filter(is_compound),
    );
    let behind = |it: Node<'_>| match it.next() {
        Some(next) => Some(vec![layout::insert_before(next, &text)]),
        None => it
            .parent()
            .filter(|&block| ctx.program.has_end_site(block))
            .map(|block| layout::append(block, &text)),
    };
    let targets = [
        (
            outer
                .filter(|_| node.previous().is_none())
                .map(|it| vec![layout::insert_before(it, &text)]),
            "in front of its block",
        ),
        (
            outer.filter(|_| node.next().is_none()).and_then(behind),
            "behind its block",
        ),
        (
            before
                .and_then(block_of)
                .filter(|&it| ctx.program.has_end_site(it))
                .map(|it| layout::append(it, &text)),
            "into the block above it",
        ),
        (
            before.map(|it| vec![layout::insert_before(it, &text)]),
            "in front of the block above it",
        ),
        (
            after
                .and_then(block_of)
                .and_then(|it| it.child(0))
                .map(|it| vec![layout::insert_before(it, &text)]),
            "into the block below it",
        ),
        (after.and_then(behind), "behind the block below it"),
    ];
    let proposal = |(edits, whither): (Option<Vec<_>>, &str)| {
        Some(Proposal::new(
            edits?.into_iter().chain([layout::remove(node)]),
            0.04,
            format!("move {} {whither}", quoted(node.text())),
        ))
    };
    targets.into_iter().filter_map(proposal).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results};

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
        assert!(
            found[0].contains("{ if n >= self.size { return None; } find_mut(n) }"),
            "{found:#?}"
        );
    }

    #[test]
    fn a_guard_that_returns_a_value_is_not_lent_to_a_function_without_one() {
        let text = LOG.replace("more: Vec<u8>", "more: Vec<u8>, n: usize");
        assert!(!offers(
            &results(propose, &text, "self.lines.extend(more);"),
            "if n >= self.size"
        ));
    }

    #[test]
    fn what_goes_with_a_change_elsewhere_comes_before_a_reset() {
        let found = results(propose, LOG, "self.lines.extend(more);");
        assert!(
            found[0].contains("{ self.is_sorted = false; self.lines.extend"),
            "{found:#?}"
        );
        assert!(offers(&found, "{ self.size = 0; self.lines.extend"));
    }

    #[test]
    fn a_statement_moves_across_the_edge_of_a_loop() {
        let text = "fn f() {\n    for x in xs {\n        add(x);\n        flush();\n    }\n    close();\n}";
        assert!(offers(
            &results(propose, text, "flush();"),
            "add(x); } flush(); close();"
        ));
        assert!(offers(
            &results(propose, text, "close();"),
            "flush(); close(); } }"
        ));
    }
}
