//! A case that the code forgets to test for: one more condition, weighed by the values that the tests brought there.

use itertools::Itertools;
use repair_syntax::source::{Kind, expr};

use super::holes::{self, HoleKind};
use super::shares;
use crate::propose::{Proposal, SiteContext};
use crate::synthesis::Expression;

/// Without forced values, only conditions up to this cost are tried, and so many in each hole.
const MOST_COST: f64 = 2.4;
const MOST_CONDITIONS: usize = 8;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let conditions = ctx.synthesiser().conditions(MOST_COST, &[]);
    let likeliest = |hole: &HoleKind, operator: &'static str| {
        let old = &hole.original(ctx);
        // Where the old condition was not recorded, the new one is judged as if it decided alone.
        let is_known = ctx.states.know(old);
        let old = &if is_known {
            old.clone()
        } else {
            old.clone().fixed((operator == "&&").into())
        };
        let is_new = |it: &&Expression| {
            [(*it).clone(), it.negated()]
                .iter()
                .all(|it| !old.code.text.contains(&it.code.text))
        };
        let weigh = |it: &Expression| {
            let support = ctx.states.support(old, &old.binary(operator, it));
            ctx.weight(it) * aptness(ctx, hole, operator, it) * support.powi(2)
        };
        let weighed = conditions.iter().filter(is_new).map(|it| (it, weigh(it)));
        shares(weighed.filter(|it| it.1 > 0.0), 0.7, MOST_CONDITIONS)
    };
    let (mut proposals, mut alone) = (Vec::new(), None);
    for (hole, prior) in holes::all(ctx) {
        let ways = match hole {
            HoleKind::Number(..) => continue,
            HoleKind::Condition(_) => ["&&", "||"].map(|it| (it, likeliest(&hole, it))).to_vec(),
            HoleKind::Filter(_) => vec![("", likeliest(&hole, "||"))],
            _ => vec![(
                "",
                alone.get_or_insert_with(|| likeliest(&hole, "||")).clone(),
            )],
        };
        for (operator, conditions) in ways {
            let conditions = conditions.into_iter();
            proposals.extend(
                conditions.filter_map(|(it, share)| hole.filled(ctx, operator, it, prior * share)),
            );
        }
    }
    proposals
}

/// How well `condition` suits `hole`: a closure's must look at its argument, and a list goes on as it began.
pub(crate) fn aptness(
    ctx: &SiteContext<'_>,
    hole: &HoleKind,
    operator: &str,
    condition: &Expression,
) -> f64 {
    let (closure, old) = match *hole {
        HoleKind::Filter(closure) => (Some(ctx.program.node(closure)), None),
        HoleKind::Condition(old) => (
            ctx.program
                .node(old)
                .parent()
                .filter(|it| it.kind() == Kind::Closure),
            Some(ctx.program.node(old)),
        ),
        _ => return 1.0,
    };
    let words = || expr::words(&condition.code.text);
    let mut arguments = closure
        .into_iter()
        .flat_map(|it| it.children().filter(|it| it.kind() == Kind::Pattern))
        .peekable();
    let is_blind = arguments.peek().is_some()
        && !arguments
            .flat_map(|it| expr::words(it.text()))
            .any(|name| words().contains(&name));
    let form = |text: &str| text.replace(|c: char| c.is_alphanumeric() || c == '_', "");
    let parts = old
        .filter(|_| !operator.is_empty())
        .map(|it| expr::chain(it, operator))
        .unwrap_or_default();
    match parts
        .iter()
        .filter(|it| it.text().contains(' ') && form(it.text()) == form(&condition.code.text))
        .count()
    {
        _ if is_blind => 0.0,
        0 => 1.0,
        _ => 2.5,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

    #[test]
    fn a_condition_joins_another_or_guards_statements_an_arm_or_a_stage() {
        for (body, at, expected) in [
            (
                "if self.is_open { leak(n); }",
                "self.is_open",
                "if self.is_open && n < self.level { leak",
            ),
            ("{ a(n); b(); } c();", "a(n)", "{ if n > 0 { a(n); b(); } }"),
            (
                "match kind() { 1 => a(n), _ => b() }",
                "a(n)",
                "1 if n > 0 => a(n)",
            ),
            (
                "let all: Iter<Tap> = taps(); all.map(|t: &Tap| a(t));",
                "a(t)",
                "all.filter(|t| t.is_open).map(",
            ),
        ] {
            let text = format!(
                "struct Tap {{ level: u8, is_open: bool }} impl Tap {{
                    fn pour(&self, amount: u8) {{ if amount < self.level {{ flow(); }} }}
                    fn drip(&self, n: u8) {{ {body} }}
                }}"
            );
            assert_offers(&results(propose, &text, at), expected);
        }
    }
}
