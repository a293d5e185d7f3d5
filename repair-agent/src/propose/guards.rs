//! A missing guard, built from the violated clause.

use super::need::{self, Need};
use super::spot::quoted;
use super::{Idea, Spot, exits};
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node, layout};

pub(super) fn propose(spot: &Spot<'_>) -> Vec<Idea> {
    let Some(need) = need::of(spot) else {
        return Vec::new();
    };
    let mut ideas = Vec::new();
    for condition in spot
        .expressions()
        .filter(|&node| syntax::is_condition(node))
    {
        ideas.extend(widen_condition(condition, &need));
    }
    if spot.leads_to(need.failing) {
        ideas.extend(leave_early(spot, &need));
        // Skipping the call removes behaviour, and is seldom what was meant.
        if spot.node.kind() == Kind::Statement
            && (spot.node.next().is_some() || spot.node.text().ends_with(';'))
        {
            let edits = layout::wrap(
                spot.node,
                spot.node,
                &format!("if {} {{", need.met.text),
                "}",
            );
            ideas.push(Idea::new(
                edits,
                0.04,
                format!("run the statement only when {}", quoted(&need.met.text)),
            ));
        }
    }
    ideas
}

/// Adds the need to a condition that already decides whether the call is made.
fn widen_condition(condition: Node<'_>, need: &Need<'_>) -> Option<Idea> {
    let (branching, old) = (condition.parent()?, Code::of(condition));
    let holds_call = |node: Node<'_>| need.failing.ancestors().any(|it| it == node);
    let (code, added) = if holds_call(condition) {
        (need.met.binary("&&", &old), &need.met)
    } else if condition.next().is_some_and(holds_call) {
        (old.binary("&&", &need.met), &need.met)
    } else if branching.kind() == Kind::If
        && !syntax::binds(condition)
        && condition.next().is_some_and(syntax::diverges)
    {
        (old.binary("||", &need.unmet), &need.unmet)
    } else {
        return None;
    };
    Some(Idea::new(
        [code.replacing(condition)],
        0.4,
        format!("also test {}", quoted(&added.text)),
    ))
}

fn leave_early(spot: &Spot<'_>, need: &Need<'_>) -> Vec<Idea> {
    let idea = |(exit, share): (String, f64)| {
        let edits = spot.insertion(&format!("if {} {{\n\t{exit};\n}}", need.unmet.text))?;
        Some(Idea::new(
            edits,
            0.3 * share,
            format!("{} when {}", quoted(&exit), quoted(&need.unmet.text)),
        ))
    };
    exits::from(spot).into_iter().filter_map(idea).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results_after_breach};

    const TAKE: &str = "impl S { #[require(n <= self.len())] fn take(&mut self, n: usize) {} }";

    #[test]
    fn the_clause_is_put_in_the_callers_words() {
        let text =
            format!("{TAKE} fn f(s: &mut S, k: usize) -> Option<u8> {{ s.take(k + 1); None }}");
        let found =
            results_after_breach(propose, &text, "s.take", "s.take(k + 1)", "n <= self.len()");
        assert!(found[0].contains("if k + 1 > s.len() { return None; } s.take"));
        assert!(offers(&found, "if k + 1 <= s.len() { s.take(k + 1); }"));
    }

    #[test]
    fn a_loop_gains_a_conjunct_unless_it_cannot_name_the_argument() {
        let run = |body: &str| {
            let text = format!(
                "{TAKE} fn f(s: &mut S, k: usize) {{ while a || b {{ {body} s.take(k); }} }}"
            );
            results_after_breach(propose, &text, "a || b", "s.take(k)", "n <= self.len()")
        };
        assert!(offers(&run(""), "while (a || b) && k <= s.len() {"));
        assert!(run("let k = 2;").is_empty());
    }
}
