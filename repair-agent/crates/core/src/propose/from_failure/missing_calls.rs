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

use crate::diagnose::CallSequence;
use crate::propose::context::FailingCondition;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let (mut proposals, conditions) = (Vec::new(), ctx.failing_conditions());
    for object in ctx.mutable_terms() {
        let prefix = format!("{}.", object.code.text);
        let is_about = |failing: &&FailingCondition| failing.code.text.contains(&prefix);
        for failing in conditions.iter().filter(is_about) {
            for (calls, likelihood) in snippets(ctx, object, failing) {
                proposals.extend(instances(ctx, object, &calls, failing, likelihood));
            }
        }
    }
    for (failing, (first, last)) in conditions.iter().cartesian_product(old_statements(ctx)) {
        // To skip code removes behaviour, and is seldom what was meant.
        let prior = 0.08 * failing.weight * simplicity(enclosed(first, last), 0);
        let test = &failing.opposite.text;
        let edits = layout::wrap(first, last, &format!("if {test} {{"), "}");
        let summary = if first == last {
            format!("run the statement only when {}", quoted(test))
        } else {
            format!("run the rest only when {}", quoted(test))
        };
        let is_idle = last.next().is_none() && ctx.would_idle(&failing.code);
        proposals.push(Proposal::new(edits, prior, summary).idle_if(is_idle));
    }
    proposals
}

/// The commands to try on `object`, each with how likely it is to be the missing one.
fn snippets(
    ctx: &SiteContext<'_>,
    object: &Term,
    failing: &FailingCondition,
) -> Vec<(Vec<String>, f64)> {
    let mut commands = ctx.program.methods(&object.ty).collect_vec();
    commands.retain(|it| terms::is_command(it) && it.node != ctx.function.node);
    let caution = |name: &String| {
        let Some(command) = commands.iter().find(|command| command.name == *name) else {
            return 0.0;
        };
        // A command that is always allowed is the safer way to a state, and one with a result is for its result.
        let precondition = ctx.program.clauses(command, ClauseKind::Require).next();
        let safety = if precondition.is_some() { 0.7 } else { 1.0 };
        safety * if command.output.is("()") { 1.0 } else { 0.2 }
    };
    let blind = |likelihood: f64| {
        let names = commands.iter().map(|command| &command.name);
        names.map(move |name| (vec![name.clone()], likelihood * caution(name)))
    };
    let (background, state) = ctx
        .profile
        .map_or((&ctx.background, &[][..]), |it| (&it.background, &it.state));
    let formula = background.read(&failing.code.text);
    let modelled = ctx
        .model
        .snippets(ctx.program, background, object, state, &formula);
    let weigh = |CallSequence { calls, is_promised }| {
        let likelihood =
            calls.iter().map(caution).product::<f64>() * if is_promised { 0.4 } else { 0.3 };
        (calls, likelihood * failing.weight)
    };
    // The runs may never have made the right call in this state.
    let is_known = ctx.model.knows(object.ty.head());
    let unseen = blind(failing.weight * if is_known { 0.05 } else { 0.15 });
    let all = modelled.into_iter().map(weigh).chain(unseen);
    all.unique_by(|(calls, _)| calls.clone()).collect()
}

fn instances(
    ctx: &SiteContext<'_>,
    object: &Term,
    calls: &[String],
    failing: &FailingCondition,
    likelihood: f64,
) -> Vec<Proposal> {
    let call = |name| object.code.dot(&format!("{name}()")).text;
    let calls = calls.iter().map(call).collect_vec();
    let named = calls.iter().map(|call| quoted(call)).join(" and ");
    let plain = calls.iter().map(|call| format!("{call};")).join("\n");
    // A call that sets a state up belongs in front of the loop, where that is enough.
    let in_loop = ctx.node.ancestors().any(expr::is_loop);
    let prior =
        |enclosed| likelihood * simplicity(enclosed, calls.len()) * if in_loop { 0.6 } else { 1.0 };
    let unguarded = ctx.insertion(&plain, prior(0), format!("call {named} first"));
    let mut proposals = Vec::from_iter(unguarded);
    let indented = plain.replace('\n', "\n\t");
    let guarded = format!("if {} {{\n\t{indented}\n}}", failing.code.text);
    let summary = format!("call {named} when {}", quoted(&failing.code.text));
    proposals.extend(ctx.insertion(&guarded, 0.9 * prior(0), summary.clone()));
    for (first, last) in old_statements(ctx) {
        let edits = layout::wrap(first, last, &format!("{guarded} else {{"), "}");
        let prior = 0.9 * prior(enclosed(first, last));
        let summary = format!("{summary}, and go on otherwise");
        proposals.push(Proposal::new(edits, prior, summary));
    }
    proposals
}

/// The first and last statement of each `old`, if the failure lies in it and it gives no value.
fn old_statements<'a>(ctx: &SiteContext<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let holds_failure = ctx.kind() == SiteKind::Statement && ctx.leads_to_failure();
    let Some(block) = ctx.node.parent().filter(|_| holds_failure) else {
        return Vec::new();
    };
    let gives_no_value = ctx.program.has_end_site(block);
    let rest = block.children().last().filter(|_| gives_no_value);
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
    std::iter::successors(Some(first), |node| node.next().filter(|_| *node != last)).count()
}

/// The paper's static metric, as a factor: enclosed statements weigh 1, new calls 5, a new branch 2.5.
fn simplicity(enclosed: usize, calls: usize) -> f64 {
    let metric = enclosed as f64 + 5.0 * calls as f64 + if enclosed > 0 { 2.5 } else { 0.0 };
    (5.0 / metric.max(5.0)).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{
        assert_offers, offers, results, results_after_breach, results_after_panic,
    };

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
        assert!(found[0].contains("r.open(); g("));
        assert!(found[1].contains("if r.closed() { r.open(); } g("));
        for old in ["{ g(r.read()); } h();", "{ g(r.read()); h(); }"] {
            assert_offers(&found, &format!("if !r.closed() {old}"));
            assert_offers(&found, &format!("if r.closed() {{ r.open(); }} else {old}"));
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
