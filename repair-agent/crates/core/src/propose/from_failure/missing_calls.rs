//! A missing call, put in by the four schemas of AutoFix-E:
//!
//! ```text
//! (a) snippet; old            (c) if !fail { old }
//! (b) if fail { snippet } old (d) if fail { snippet } else { old }
//! ```
//!
//! `fail` comes from the fault profile or the violated clause, and the snippet from the behavioural
//! model. `old` is the statement, or the rest of its block.

use itertools::Itertools;
use repair_model::evidence::{Term, terms};
use repair_syntax::source::{ClauseKind, Kind, Node, SiteKind, expr, layout};

use crate::diagnose::Snippet;
use crate::propose::context::{Failing, quoted};
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let (mut proposals, conditions) = (Vec::new(), ctx.failing());
    for object in ctx.terms.iter().filter(|term| ctx.is_mutable(term)) {
        let about = conditions
            .iter()
            .filter(|it| it.code.text.contains(&format!("{}.", object.code.text)))
            .collect_vec();
        for failing in about.iter().copied().map(Some).chain([None]) {
            for (calls, likelihood) in snippets(ctx, object, failing) {
                proposals.extend(instances(ctx, object, &calls, failing, likelihood));
            }
        }
    }
    for (failing, (first, last)) in conditions.iter().cartesian_product(old_statements(ctx)) {
        // To skip code removes behaviour, and is seldom what was meant.
        let edits = layout::wrap(
            first,
            last,
            &format!("if {} {{", failing.opposite.text),
            "}",
        );
        let summary = format!(
            "run {} only when {}",
            if first == last {
                "the statement"
            } else {
                "the rest"
            },
            quoted(&failing.opposite.text)
        );
        proposals.push(
            Proposal::new(
                edits,
                0.08 * failing.weight * simplicity(enclosed(first, last), 0),
                summary,
            )
            .idle_if(last.next().is_none() && ctx.would_idle(&failing.code)),
        );
    }
    proposals
}

/// The commands to try on `object`, each with how likely it is to be the missing one.
fn snippets(
    ctx: &SiteContext<'_>,
    object: &Term,
    failing: Option<&Failing>,
) -> Vec<(Vec<String>, f64)> {
    let commands = ctx
        .program
        .methods(&object.ty)
        .filter(|it| terms::is_command(it) && it.node != ctx.function.node)
        .collect_vec();
    let caution = |name: &String| {
        // A command that is always allowed is the safer way to a state, and one with a result is for its result.
        commands
            .iter()
            .find(|it| it.name == *name)
            .map_or(0.0, |command| {
                let has_precondition = ctx
                    .program
                    .clauses(command, ClauseKind::Require)
                    .next()
                    .is_some();
                (if has_precondition { 0.7 } else { 1.0 })
                    * if command.output.is("()") { 1.0 } else { 0.2 }
            })
    };
    let blind = |likelihood: f64| {
        commands
            .iter()
            .map(move |it| (vec![it.name.clone()], likelihood * caution(&it.name)))
    };
    let Some(failing) = failing else {
        return blind(0.03).collect();
    };
    let (background, state) = ctx
        .profile
        .map_or((&ctx.background, &[][..]), |it| (&it.background, &it.state));
    let modelled = ctx.model.snippets(
        ctx.program,
        background,
        object,
        state,
        &background.read(&failing.code.text),
    );
    let weigh = |Snippet { calls, is_promised }| {
        let likelihood =
            calls.iter().map(caution).product::<f64>() * if is_promised { 0.4 } else { 0.3 };
        (calls, likelihood * failing.weight)
    };
    // The runs may never have made the right call in this state.
    let unseen = blind(
        failing.weight
            * if ctx.model.knows(object.ty.head()) {
                0.05
            } else {
                0.15
            },
    );
    modelled
        .into_iter()
        .map(weigh)
        .chain(unseen)
        .unique_by(|(calls, _)| calls.clone())
        .collect()
}

fn instances(
    ctx: &SiteContext<'_>,
    object: &Term,
    calls: &[String],
    failing: Option<&Failing>,
    likelihood: f64,
) -> Vec<Proposal> {
    let calls = calls
        .iter()
        .map(|name| object.code.dot(&format!("{name}()")).text)
        .collect_vec();
    let (named, plain) = (
        calls.iter().map(|call| quoted(call)).join(" and "),
        calls.iter().map(|call| format!("{call};")).join("\n"),
    );
    // A call that sets a state up belongs in front of the loop, where that is enough.
    let in_loop = ctx.node.ancestors().any(expr::is_loop);
    let prior =
        |enclosed| likelihood * simplicity(enclosed, calls.len()) * if in_loop { 0.6 } else { 1.0 };
    let mut proposals = Vec::from_iter(
        ctx.insertion(&plain)
            .map(|edits| Proposal::new(edits, prior(0), format!("call {named} first"))),
    );
    let Some(failing) = failing else {
        return proposals;
    };
    let guarded = format!(
        "if {} {{\n\t{}\n}}",
        failing.code.text,
        plain.replace('\n', "\n\t")
    );
    let summary = format!("call {named} when {}", quoted(&failing.code.text));
    proposals.extend(
        ctx.insertion(&guarded)
            .map(|edits| Proposal::new(edits, 0.9 * prior(0), summary.clone())),
    );
    for (first, last) in old_statements(ctx) {
        let edits = layout::wrap(first, last, &format!("{guarded} else {{"), "}");
        proposals.push(Proposal::new(
            edits,
            0.9 * prior(enclosed(first, last)),
            format!("{summary}, and go on otherwise"),
        ));
    }
    proposals
}

/// The first and last statement of each `old`, if the failure lies in it and it gives no value.
fn old_statements<'a>(ctx: &SiteContext<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let Some(block) = ctx
        .node
        .parent()
        .filter(|_| ctx.program[ctx.site].kind == SiteKind::Statement && ctx.leads_to_failure())
    else {
        return Vec::new();
    };
    let rest = block
        .children()
        .last()
        .filter(|_| ctx.program.has_end_site(block));
    let alone =
        (ctx.node.kind() == Kind::Statement && ctx.node.next().is_some()).then_some(ctx.node);
    alone
        .into_iter()
        .chain(rest)
        // To skip an assertion where it would fail is to delete it, and that cures nothing.
        .filter(|&last| last != ctx.node || !expr::is_asserted(last))
        .map(|last| (ctx.node, last))
        .collect()
}

fn enclosed(first: Node<'_>, last: Node<'_>) -> usize {
    std::iter::successors(Some(first), |it| it.next().filter(|_| *it != last)).count()
}

/// The paper's static metric, as a factor: enclosed statements weigh 1, new calls 5, a new branch 2.5.
fn simplicity(enclosed: usize, calls: usize) -> f64 {
    let metric = enclosed as f64 + 5.0 * calls as f64 + if enclosed > 0 { 2.5 } else { 0.0 };
    (5.0 / metric.max(5.0)).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results, results_after_breach, results_after_panic};

    const READER: &str = "impl R {
        fn skip(&mut self) {}
        #[ensure(!self.closed())] fn open(&mut self) {}
        fn name(&self) {}
        #[require(!self.closed())] fn read(&mut self) -> u8 { 0 }
    }";

    #[test]
    fn all_four_schemas_are_offered_with_the_promised_call_first() {
        let text = format!("{READER} fn f(r: &mut R) {{ g(r.read()); h(); }}");
        let found = results_after_breach(propose, &text, "g(", "r.read()", "!self.closed()");
        assert!(
            found[0].contains("r.open(); g(")
                && found[1].contains("if r.closed() { r.open(); } g(")
        );
        for old in ["{ g(r.read()); } h();", "{ g(r.read()); h(); }"] {
            assert!(offers(&found, &format!("if !r.closed() {old}")));
            assert!(offers(
                &found,
                &format!("if r.closed() {{ r.open(); }} else {old}")
            ));
        }
        assert!(!offers(&found, "r.name()"));
    }

    #[test]
    fn a_failing_assertion_is_not_put_under_its_own_condition() {
        let skips = |statements: &str| {
            let text = format!("fn f(n: usize) {{ {statements} }}");
            results_after_panic(propose, &text, "assert!", "assert!(n > 0)", "")
        };
        assert_eq!(skips("assert!(n > 0);"), [""; 0]);
        assert_eq!(
            skips("assert!(n > 0); g(n);"),
            ["fn f(n: usize) { if n > 0 { assert!(n > 0); g(n); } }"]
        );
    }

    #[test]
    fn a_shared_reference_gets_no_call() {
        assert!(results(propose, &format!("{READER} fn f(r: &R) {{ g(r); }}"), "g(").is_empty());
    }
}
