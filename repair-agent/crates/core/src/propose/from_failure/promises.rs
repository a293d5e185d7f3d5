//! A broken postcondition or invariant often says itself what is missing: an assignment, a shorter collection, or the result.

use itertools::Itertools;
use repair_model::evidence::Term;
use repair_model::findings::FaultKind;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node};

use crate::diagnose::definition;
use crate::propose::writing::{quoted, replacement};
use crate::propose::{Proposal, SiteContext, nodes};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let Some(breach) = ctx.own_breach() else {
        return Vec::new();
    };
    let mut conjunct = expr::unparenthesised(ctx.program.node(breach.conjunct));
    let mut guard = None;
    if expr::callee_name(conjunct) == Some("implies")
        && let Some((antecedent, consequent)) = conjunct.child(1).zip(conjunct.child(2))
    {
        (guard, conjunct) = (Some(antecedent), consequent);
    }
    let parts = expr::chain(conjunct, "&&").into_iter();
    let equations = parts.flat_map(|part| equations(ctx, part));
    equations
        .flat_map(|(target, value)| establish(ctx, &target, &value, guard))
        .collect()
}

/// The clause solved for each thing that it may define: `ret`, or a place behind `self` or a query.
fn equations(ctx: &SiteContext<'_>, clause: Node<'_>) -> Vec<(String, Code)> {
    let target = |node: Node<'_>| {
        let mut functions = ctx.program.functions().map(|(_, function)| function);
        let query = functions.find(|function| {
            function.owner_name() == ctx.function.owner_name()
                && node.text() == format!("self.{}()", function.name)
        });
        let place = query.and_then(|query| definition(ctx.program, query));
        place.unwrap_or(node).text().to_owned()
    };
    let Some((left, "==", right)) = nodes::binary(clause) else {
        let is_negation = clause.kind() == Kind::Unary && clause.label() == "!";
        let negated = clause.child(0).filter(|_| is_negation);
        let value = Code::atom(negated.is_none().to_string());
        return vec![(target(negated.unwrap_or(clause)), value)];
    };
    let solve = |(side, other): (Node<'_>, Node<'_>)| match (side.label(), side.operands()) {
        (operator @ ("+" | "-"), Some((first, second))) => (
            target(first),
            present(other).binary(if operator == "+" { "-" } else { "+" }, &present(second)),
        ),
        _ => (target(side), present(other)),
    };
    [(left, right), (right, left)].map(solve).into()
}

/// `expression` with each `old(e)` as `e`, which is right for as long as `e` has not been changed.
fn present(expression: Node<'_>) -> Code {
    Code::rewritten(expression, &|node| expr::inside_old(node).map(Code::of))
}

/// The ways to make `target` equal `value` at this site.
fn establish(
    ctx: &SiteContext<'_>,
    target: &str,
    value: &Code,
    guard: Option<Node<'_>>,
) -> Vec<Proposal> {
    if expr::words(&value.text).contains(&"ret") {
        return Vec::new();
    }
    if target == "ret" {
        let is_last =
            ctx.is_in_body() && !ctx.node.text().ends_with(';') && ctx.node.next().is_none();
        let results = ctx
            .all(Kind::Return)
            .chain(is_last.then_some(ctx.node))
            .filter_map(|it| it.child(0));
        return results
            .filter(|it| it.text() != value.text)
            .map(|it| replacement(it, value, if guard.is_some() { 0.1 } else { 0.3 }))
            .collect();
    }
    let statement = |place: &Term| match (target.strip_prefix(&place.code.text)?, &*value.text) {
        ("", _) => Some(assignment(ctx, place, value)),
        _ if !place.ty.is_collection() => None,
        (".is_empty()", "true") | (".len()", "0") => Some(format!("{}.clear()", place.code.text)),
        (".len()", length) => Some(format!("{}.truncate({length})", place.code.text)),
        _ => None,
    };
    let Some(statement) = ctx.mutable_terms().find_map(statement) else {
        return Vec::new();
    };
    let existing = ctx
        .all(Kind::Assign)
        .filter(|it| nodes::has_base(*it, target) && it.text() != statement);
    let mut proposals = existing
        .map(|it| replacement(it, &Code::atom(&statement), 0.35))
        .collect_vec();
    if ctx.is_at_end_of_block() {
        let guarded = guard.map_or(format!("{statement};"), |guard| {
            format!("if {} {{\n\t{statement};\n}}", present(guard).text)
        });
        let is_assigned =
            nodes::of_kind(ctx.body(), Kind::Assign).any(|it| nodes::has_base(it, target));
        // To overwrite what the body has just computed hides its mistake. So does balancing an invariant
        // by force, which would silence it whatever had gone wrong.
        let is_invariant = ctx.symptom.map(|it| it.kind) == Some(FaultKind::Invariant);
        let hides = is_invariant || is_assigned;
        let prior = if hides { 0.025 } else { 0.35 };
        let summary = format!("add {}, as the contract says", quoted(&statement));
        proposals.extend(ctx.insertion(&guarded, prior, summary));
    }
    proposals
}

/// `place = value`, or `place += rest` where `value` starts from the place.
fn assignment(ctx: &SiteContext<'_>, place: &Term, value: &Code) -> String {
    let queries = ctx.siblings().filter(|method| {
        definition(ctx.program, method).is_some_and(|read| read.text() == place.code.text)
    });
    let mut names = queries
        .map(|it| format!("self.{}()", it.name))
        .chain([place.code.text.clone()]);
    let step = names.find_map(|name| value.text.strip_prefix(&name)?.trim_start().split_once(' '));
    match step {
        Some((operator @ ("+" | "-"), rest)) if operator == "+" || !rest.contains(' ') => {
            format!("{} {operator}= {rest}", place.code.text)
        }
        _ => format!("{} = {}", place.code.text, value.text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results_at_exit};

    fn fixes(clause: &str, signature: &str, body: &str) -> Vec<String> {
        let text = format!(
            "struct S {{ count: u8, open: bool, mark: u8, items: Vec<u8> }}
             impl S {{
                 fn len(&self) -> u8 {{ self.count }}
                 #[ensure({clause})] fn f(&mut self, n: u8) {signature} {{ {body} }}
             }}"
        );
        results_at_exit(propose, &text, clause)
    }

    #[test]
    fn the_clause_gives_the_missing_assignment() {
        for (clause, expected) in [
            ("self.len() == old(self.len()) + n", "g(); self.count += n;"),
            ("self.len() + 1 == old(self.len())", "g(); self.count -= 1;"),
            ("!self.open", "g(); self.open = false;"),
            ("self.items.is_empty()", "g(); self.items.clear();"),
            (
                "self.items.len() == rows(n)",
                "g(); self.items.truncate(rows(n));",
            ),
            (
                "implies(n > 0, self.mark == n)",
                "g(); if n > 0 { self.mark = n; }",
            ),
        ] {
            assert!(fixes(clause, "", "g();")[0].contains(expected), "{clause}");
        }
    }

    #[test]
    fn the_clause_gives_the_right_result() {
        let found = fixes("ret == self.len() * 2", "-> u8", "n");
        assert_offers(&found, "{ self.len() * 2 }");
    }
}
