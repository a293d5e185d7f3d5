//! A missing guard: a conjunct or an early exit, from the violated clause or the fault profile.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, SiteKind};

use crate::propose::context::FailingCondition;
use crate::propose::exits;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext};

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    if ctx.kind() == SiteKind::End {
        return Vec::new();
    }
    let mut proposals = Vec::new();
    for failing in &ctx.failing_conditions() {
        let conditions = ctx.expressions().filter(|&node| expr::is_condition(node));
        proposals
            .extend(conditions.filter_map(|condition| widen_condition(ctx, condition, failing)));
        proposals.extend(leave_early(ctx, failing));
    }
    proposals
}

/// Adds to a condition that already decides whether the failing code runs.
fn widen_condition(
    ctx: &SiteContext<'_>,
    condition: Node<'_>,
    failing: &FailingCondition,
) -> Option<Proposal> {
    let branching = condition.parent().filter(|_| ctx.symptom.is_some())?;
    let old = Code::of(condition);
    let operation = ctx.required_condition().map(|required| required.failing);
    let culprits: Vec<_> = operation.into_iter().chain(ctx.frames()).collect();
    let fails = |node: Node<'_>| {
        let mut culprits = culprits.iter();
        culprits.any(|culprit| node.holds(&culprit.range()) && culprit.file.id == node.file.id)
    };
    let leaves = branching.kind() == Kind::If
        && !expr::binds(condition)
        && condition.next().is_some_and(expr::diverges);
    let (code, added) = match () {
        () if fails(condition) => (failing.opposite.binary("&&", &old), &failing.opposite),
        () if leaves && !condition.next().is_some_and(fails) => {
            (old.binary("||", &failing.code), &failing.code)
        }
        () if condition.next().is_some_and(fails) || culprits.is_empty() => {
            (old.binary("&&", &failing.opposite), &failing.opposite)
        }
        () => return None,
    };
    let summary = format!("also test {}", quoted(&added.text));
    let edit = code.replacing(condition);
    Some(Proposal::new([edit], 0.4 * failing.weight, summary))
}

fn leave_early(ctx: &SiteContext<'_>, failing: &FailingCondition) -> Vec<Proposal> {
    let nearness = if ctx.leads_to_failure() { 0.3 } else { 0.15 };
    let proposal = |(exit, share): (String, f64)| {
        exits::guard(ctx, &failing.code, &exit, nearness * share * failing.weight)
    };
    exits::from(ctx).into_iter().filter_map(proposal).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results_after_breach, results_after_panic};

    const TAKE: &str = "impl S { #[require(n <= self.len())] fn take(&mut self, n: usize) {} }";

    #[test]
    fn the_clause_is_put_in_the_callers_words() {
        let text =
            format!("{TAKE} fn f(s: &mut S, k: usize) -> Option<u8> {{ s.take(k + 1); None }}");
        let found =
            results_after_breach(propose, &text, "s.take", "s.take(k + 1)", "n <= self.len()");
        assert!(found[0].contains("if k + 1 > s.len() { return None; } s.take"));
    }

    #[test]
    fn a_loop_gains_a_conjunct_unless_it_cannot_name_the_argument() {
        let run = |body: &str| {
            let text = format!(
                "{TAKE} fn f(s: &mut S, k: usize) {{ while a || b {{ {body} s.take(k); }} }}"
            );
            results_after_breach(propose, &text, "a || b", "s.take(k)", "n <= self.len()")
        };
        assert_offers(&run(""), "while (a || b) && k <= s.len() {");
        assert!(run("let k = 2;").is_empty());
    }

    #[test]
    fn the_languages_own_clauses_read_as_people_write_them() {
        let overflow = "attempt to subtract with overflow";
        let by_zero = "attempt to calculate the remainder with a divisor of zero";
        for (operation, message, unmet) in [
            ("v[0]", "index out of bounds", "v.is_empty()"),
            ("v[i + 1]", "index out of bounds", "i + 1 >= v.len()"),
            ("v[..i]", "range end index 3 out of range", "i > v.len()"),
            ("v[i..2]", "slice index starts at 3 but ends at 2", "i > 2"),
            ("v.len() - 1", overflow, "v.is_empty()"),
            ("i - 1", overflow, "i == 0"),
            ("i % r", by_zero, "*r == 0"),
            ("assert!(i < 3)", "assertion failed: i < 3", "i >= 3"),
        ] {
            let text = format!("fn f(v: &[u8], i: usize, r: &usize) {{ g({operation}); }}");
            let found = results_after_panic(propose, &text, "g(", operation, message);
            assert_offers(&found, &format!("if {unmet} {{ return; }}"));
        }
    }
}
