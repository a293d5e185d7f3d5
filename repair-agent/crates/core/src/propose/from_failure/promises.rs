//! A broken postcondition or invariant often says itself what is missing: an assignment, or the result.

use itertools::Itertools;
use repair_model::evidence::Term;
use repair_model::findings::FaultKind;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Ty, scope};

use crate::diagnose::definition;
use crate::propose::context::{quoted, replacement};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let Some(breach) = ctx.own_breach() else {
        return Vec::new();
    };
    let mut conjunct = expr::unparenthesised(ctx.program.node(breach.conjunct));
    let mut guard = None;
    if let (Some("implies"), Some(antecedent), Some(consequent)) = (
        expr::callee_name(conjunct),
        conjunct.child(1),
        conjunct.child(2),
    ) {
        (guard, conjunct) = (Some(antecedent), consequent);
    }
    let parts = expr::chain(conjunct, "&&").into_iter();
    let mut proposals = parts
        .flat_map(|part| equations(ctx, part))
        .flat_map(|(target, value)| establish(ctx, &target, &value, guard))
        .collect_vec();
    if ctx.owed().is_some() {
        proposals.extend(resets(ctx, conjunct));
    }
    proposals
}

/// The clause solved for each thing that it may define: `ret`, or a place behind `self` or a query.
fn equations(ctx: &SiteContext<'_>, clause: Node<'_>) -> Vec<(String, Code)> {
    let target = |node: Node<'_>| {
        let query = ctx.program.functions().map(|(_, it)| it).find(|it| {
            it.owner_name() == ctx.function.owner_name()
                && node.text() == format!("self.{}()", it.name)
        });
        let place = query
            .and_then(|it| definition(ctx.program, it))
            .map(|it| it.text().to_owned());
        place.unwrap_or_else(|| node.text().to_owned())
    };
    let Some((left, right)) = clause
        .operands()
        .filter(|_| clause.kind() == Kind::Binary && clause.label() == "==")
    else {
        let negated = clause
            .child(0)
            .filter(|_| clause.kind() == Kind::Unary && clause.label() == "!");
        return vec![(
            target(negated.unwrap_or(clause)),
            Code::atom(negated.is_none().to_string()),
        )];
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
        let is_last = ctx
            .node
            .parent()
            .is_some_and(|it| it.id() == ctx.function.body)
            && !ctx.node.text().ends_with(';')
            && ctx.node.next().is_none();
        let results = ctx
            .all(Kind::Return)
            .chain(is_last.then_some(ctx.node))
            .filter_map(|it| it.child(0));
        return results
            .filter(|it| it.text() != value.text)
            .map(|it| replacement(it, value, if guard.is_some() { 0.1 } else { 0.3 }))
            .collect();
    }
    let Some(place) = ctx
        .terms
        .iter()
        .find(|it| it.code.text == target && ctx.is_mutable(it))
    else {
        return Vec::new();
    };
    let statement = assignment(ctx, place, value);
    let existing = ctx
        .all(Kind::Assign)
        .filter(|it| it.child(0).is_some_and(|it| it.text() == target) && it.text() != statement);
    let mut proposals = existing
        .map(|it| replacement(it, &Code::atom(&statement), 0.35))
        .collect_vec();
    if ctx.is_at_end_of_block() {
        let guarded = guard.map_or(format!("{statement};"), |it| {
            format!("if {} {{\n\t{statement};\n}}", present(it).text)
        });
        let mut assigned = ctx
            .body()
            .descendants()
            .filter(|it| it.kind() == Kind::Assign)
            .filter_map(|it| it.child(0));
        // To overwrite what the body has just computed hides its mistake. So does balancing an invariant
        // by force, which would silence it whatever had gone wrong.
        let is_invariant = ctx
            .symptom
            .is_some_and(|it| it.kind == FaultKind::Invariant);
        let prior = if is_invariant || assigned.any(|it| it.text() == target) {
            0.025
        } else {
            0.35
        };
        proposals.extend(ctx.insertion(&guarded).map(|edits| {
            Proposal::new(
                edits,
                prior,
                format!("add {}, as the contract says", quoted(&statement)),
            )
        }));
    }
    proposals
}

/// `place = value`, or `place += rest` where `value` starts from the place.
fn assignment(ctx: &SiteContext<'_>, place: &Term, value: &Code) -> String {
    let methods = ctx
        .function
        .owner
        .iter()
        .flat_map(|owner| ctx.program.methods(&owner.ty));
    let queries = methods
        .filter(|it| definition(ctx.program, it).is_some_and(|it| it.text() == place.code.text));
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

/// For a clause that cannot be solved: a field that it reads goes back to what a constructor gives it,
/// or steps by one.
fn resets(ctx: &SiteContext<'_>, clause: Node<'_>) -> Vec<Proposal> {
    let Some(owner) = &ctx.function.owner else {
        return Vec::new();
    };
    let read = fields_read(ctx, &owner.ty, clause, 3);
    let bodies = || {
        ctx.program
            .methods(&owner.ty)
            .flat_map(|it| ctx.program.node(it.body).descendants())
    };
    let fields = ctx
        .terms
        .iter()
        .filter(|it| ctx.is_mutable(it) && read.contains(&it.code.text));
    let statements = fields.flat_map(|field| {
        let initial = bodies()
            .filter(|it| {
                it.kind() == Kind::FieldValue && field.code.text == format!("self.{}", it.label())
            })
            .filter_map(|it| it.child(0));
        let fixed = initial.filter(|it| {
            it.descendants()
                .all(|it| it.kind() != Kind::Path || scope::resolve(it).is_none())
        });
        let steps = ["+=", "-="]
            .into_iter()
            .filter(|_| field.ty.is_integer())
            .map(|it| (format!("{} {it} 1", field.code.text), 0.08));
        fixed
            .map(|value| {
                (
                    format!("{} = {}", field.code.text, expr::one_line(value.text())),
                    0.2,
                )
            })
            .chain(steps)
            .collect_vec()
    });
    let proposal = |(statement, prior): (String, f64)| {
        Some(Proposal::new(
            ctx.insertion(&format!("{statement};"))?,
            prior,
            format!("add {}", quoted(&statement)),
        ))
    };
    statements.filter_map(proposal).collect()
}

/// The fields of `self` that `node` reads, through up to `depth` methods.
fn fields_read(ctx: &SiteContext<'_>, owner: &Ty, node: Node<'_>, depth: usize) -> Vec<String> {
    let on_self = node
        .descendants()
        .filter(|it| it.child(0).is_some_and(|base| base.text() == "self"));
    let read = |part: Node<'_>| match ctx
        .program
        .methods(owner)
        .find(|it| it.name == part.label())
    {
        Some(method) if part.kind() == Kind::MethodCall && depth > 0 => {
            fields_read(ctx, owner, ctx.program.node(method.body), depth - 1)
        }
        _ => vec![part.text().to_owned()],
    };
    on_self.flat_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results_at_exit};

    fn fixes(clause: &str, signature: &str, body: &str) -> Vec<String> {
        let text = format!(
            "struct S {{ count: u8, open: bool, mark: u8 }}
             impl S {{
                 fn new() -> Self {{ Self {{ count: 0, open: true, mark: 7 }} }}
                 fn len(&self) -> u8 {{ self.count }}
                 fn is_sound(&self) -> bool {{ h(self.mark) }}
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
            (
                "implies(n > 0, self.mark == n)",
                "g(); if n > 0 { self.mark = n; }",
            ),
            ("self.is_sound()", "g(); self.mark = 7;"),
        ] {
            assert!(fixes(clause, "", "g();")[0].contains(expected), "{clause}");
        }
    }

    #[test]
    fn the_clause_gives_the_right_result() {
        assert!(offers(
            &fixes("ret == self.len() * 2", "-> u8", "n"),
            "{ self.len() * 2 }"
        ));
    }
}
