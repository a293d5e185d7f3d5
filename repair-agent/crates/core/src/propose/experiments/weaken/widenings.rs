//! The ways to make one part of a clause say less, as far as its text suggests them.

use itertools::{Itertools, chain};
use repair_model::candidate::{Candidate, Effect, Part, texts};
use repair_model::fault::Breach;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, Program, imports, layout};

use crate::propose::nodes;
use crate::propose::writing::quoted;

/// Each edit of a clause needs a build of its own.
const MOST_EDITS: usize = 12;

/// Weaker forms of the comparison `conjunct`, the slightest first. `values` are those that an operand must reach.
pub fn of(conjunct: Node<'_>, values: &dyn Fn(Node<'_>) -> Vec<i128>) -> Vec<Code> {
    let conjunct = expr::unparenthesised(conjunct);
    if let (Some("implies"), Some(consequent)) = (expr::callee_name(conjunct), conjunct.child(2)) {
        let within = |weaker: Code| {
            Code::rewritten(conjunct, &|node| {
                (node == consequent).then(|| weaker.clone())
            })
        };
        return of(consequent, values).into_iter().map(within).collect();
    }
    let Some((left, operator, right)) = nodes::binary(conjunct) else {
        return Vec::new();
    };
    let (a, b) = (Code::of(left), Code::of(right));
    let mut weaker = match operator {
        "<" => vec![a.binary("<=", &b)],
        ">" => vec![a.binary(">=", &b)],
        "==" => return vec![a.binary("<=", &b), a.binary(">=", &b)],
        "<=" | ">=" => Vec::new(),
        _ => return Vec::new(),
    };
    let is_upper = operator.starts_with('<');
    if let Some(bound) = expr::integer(right.text()) {
        let needed = values(left).into_iter();
        let extreme = if is_upper {
            needed.max().map(|it| it + i128::from(operator == "<"))
        } else {
            needed.min().map(|it| it - i128::from(operator == ">"))
        };
        let bounds = chain!([bound + if is_upper { 1 } else { -1 }], extreme);
        weaker.extend(bounds.map(|it| a.binary(operator, &Code::atom(it.to_string()))));
        return weaker;
    }
    let without = |side: Node<'_>, sign| {
        let (rest, operator, offset) = nodes::binary(side)?;
        (operator == sign && offset.kind() == Kind::Literal).then(|| Code::of(rest))
    };
    let widened = |lower, higher| match (without(lower, "+"), without(higher, "-")) {
        (Some(low), _) => (low, Code::of(higher)),
        (_, Some(high)) => (Code::of(lower), high),
        _ => (
            Code::of(lower),
            Code::of(higher).binary("+", &Code::atom("1")),
        ),
    };
    weaker.push(if is_upper {
        let (low, high) = widened(left, right);
        low.binary(operator, &high)
    } else {
        let (low, high) = widened(right, left);
        high.binary(operator, &low)
    });
    weaker
}

/// Changes of a clause that no recorded values can judge, so that each must meet the tests and the generated calls.
///
/// Its weaker forms come first, then the likeliest `edits` that it would get if it were code.
pub fn untested(program: &Program, breach: &Breach, mut edits: Vec<Candidate>) -> Vec<Candidate> {
    let effect = Effect::Relaxes { runs: 0 };
    let weaker = of(program.node(breach.conjunct), &|_| Vec::new());
    let widen = |(code, rank)| {
        candidate(
            program,
            breach,
            Some(code),
            effect.clone(),
            0.04 / f64::from(rank),
        )
    };
    edits.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    let edits = edits.into_iter().take(MOST_EDITS).map(|it| Candidate {
        effect: effect.clone(),
        strategy: "weaken",
        prior: 0.15 * it.prior,
        summary: format!(
            "{}, in the contract of `{}`",
            it.summary,
            program[breach.function].title()
        ),
        ..it
    });
    let all = chain(weaker.iter().zip(1..).filter_map(widen), edits);
    // An equation is seldom too strong: it is the code that does not live up to it.
    let trust = if breach.blames_body && program.node(breach.conjunct).label() == "==" {
        0.3
    } else {
        1.0
    };
    all.update(|it| it.prior *= trust)
        .sorted_by(|a, b| b.prior.total_cmp(&a.prior))
        .unique_by(|it| texts(program, &it.parts))
        .collect()
}

/// Writes `weaker` in place of the conjunct, or removes that if there is nothing left to say.
pub(crate) fn candidate(
    program: &Program,
    breach: &Breach,
    weaker: Option<&Code>,
    effect: Effect,
    prior: f64,
) -> Option<Candidate> {
    let (clause, conjunct) = (program.node(breach.clause), program.node(breach.conjunct));
    let (old, owner) = (quoted(conjunct.text()), program[breach.function].title());
    let (edits, summary) = match weaker {
        Some(code) => {
            let new = quoted(&code.text);
            let summary = format!("relax {old} to {new} in the contract of `{owner}`");
            (vec![code.replacing(conjunct)], summary)
        }
        None => (
            removal(clause, conjunct)?,
            format!(
                "remove {old} from the contract of `{owner}`, as the type says all that is needed"
            ),
        ),
    };
    let part = |edit| Part {
        file: clause.file.id,
        edits: vec![edit],
    };
    Some(Candidate {
        parts: edits.into_iter().map(part).collect(),
        site: program.entry(breach.function)?,
        effect,
        strategy: "weaken",
        prior,
        summary,
    })
}

fn removal(clause: Node<'_>, conjunct: Node<'_>) -> Option<Vec<Edit>> {
    let parts = expr::chain(clause, "&&");
    let position = parts.iter().position(|&it| it == conjunct)?;
    let range = match (position.checked_sub(1), parts.get(position + 1)) {
        (_, Some(next)) => conjunct.range().start..next.range().start,
        (Some(previous), None) => parts[previous].range().end..conjunct.range().end,
        (None, None) => {
            let attribute = clause.parent()?;
            let clauses = nodes::of_kind(clause.file.root(), Kind::Clause);
            let alike = clauses.filter(|it| it.label() == attribute.label());
            let only = alike.exactly_one().ok();
            let import = only.and_then(|it| imports::removal(it, it.label()));
            return Some(chain!(import, [layout::remove(attribute)]).collect());
        }
    };
    Some(vec![Edit::replace(range, "")])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparisons_widen_by_the_least_step_first() {
        for (clause, expected) in [
            ("n < len", "n <= len; n < len + 1"),
            ("len >= n + 1", "len >= n"),
            ("n <= len - 1", "n <= len"),
            ("n >= 4", "n >= 3; n >= 2"),
            ("n < 4", "n <= 4; n < 5; n < 10"),
            (
                "implies(ok, ret == n)",
                "implies(ok, ret <= n); implies(ok, ret >= n)",
            ),
            ("n != 0", ""),
            ("self.is_open()", ""),
        ] {
            let program = Program::of(&format!("#[require({clause})] fn f() {{}}"));
            let weaker = of(program.find(clause), &|_| vec![2, 9]);
            assert_eq!(weaker.iter().map(|it| &it.text).join("; "), expected);
        }
    }
}
