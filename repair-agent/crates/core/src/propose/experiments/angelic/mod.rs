//! Constraint-based repair: holes whose value a run can force, and the code that gives the values that helped.

mod forcing;

pub(super) use forcing::run;

use itertools::{Itertools, chain, iproduct};
use repair_model::candidate::Candidate;
use repair_model::evidence::Probes;
use repair_model::experiment::{Constraint, Hole};
use repair_syntax::source::expr::Code;
use repair_syntax::source::{Node, Ty};

use crate::propose::SiteContext;
use crate::propose::synthesised::conditions::aptness;
use crate::propose::synthesised::holes::{self, HoleKind};
use crate::synthesis::{self, Expression, Undefined};

const NAME: &str = "angelic";

/// The most fixes that one hole gives, of those that its values bear out and of those that they cannot judge.
const MOST_FIXES: usize = 5;
/// What one of the latter weighs against one of the former.
const UNJUDGED: f64 = 0.5;
/// Sums count as equal if they are so in this many evaluations.
const TELLING_ROWS: usize = 40;

/// The holes at the site of `ctx`, with the code that lets a run force them.
pub fn holes(ctx: &SiteContext<'_>, probes: &Probes) -> Vec<(Hole, HoleKind)> {
    let hole = |(kind, prior): (HoleKind, f64)| {
        let forced = probes.forced(ctx.program, ctx.site, &kind.original(ctx).code.text);
        let code = match &kind {
            HoleKind::Number(_, ty) => format!("({forced} as {ty})"),
            _ => format!("({forced} != 0)"),
        };
        let forced = Expression::opaque(Code::atom(code), Ty::unknown(), 0.0);
        let hole = Hole {
            candidate: kind.filled(ctx, "", &forced, prior)?.at(ctx, NAME),
            is_number: matches!(kind, HoleKind::Number(..)),
        };
        Some((hole, kind))
    };
    holes::all(ctx).into_iter().filter_map(hole).collect()
}

/// The simplest code for `hole` that meets `constraint`, or that may.
pub fn fill(
    ctx: &SiteContext<'_>,
    hole: &Hole,
    kind: &HoleKind,
    constraint: &Constraint,
) -> Vec<Candidate> {
    // The hole's own value is one more column.
    let column = ctx.terms.len();
    let old = kind.original(ctx).recorded(column);
    let evaluations = chain(
        &constraint.passing,
        constraint.cures.iter().flatten().flatten(),
    );
    let rows = evaluations.map(|it| {
        let mut row = synthesis::row(&it.state);
        row.resize(column, None);
        chain(row, [Some(it.original)]).collect_vec()
    });
    let rows = rows.collect_vec();
    let (passing, cures) = rows.split_at(constraint.passing.len());
    let passing = passing.iter().unique().collect_vec();
    let synthesiser = ctx.synthesiser();
    let choices = match kind {
        HoleKind::Number(_, ty) => {
            let steps = synthesiser.around(&old.clone().dearer(0.3), &|it| it.fits(ty));
            let mut all = chain(synthesiser.values(ty), steps).collect_vec();
            all.retain(|it| it.value(&cures[0]) != Err(Undefined::Unknown));
            all
        }
        _ => {
            let telling = chain(cures, passing.iter().copied()).take(TELLING_ROWS);
            synthesiser.conditions(f64::INFINITY, &telling.map(Vec::as_slice).collect_vec())
        }
    };
    let (mut judged, mut unjudged) = (Vec::new(), Vec::new());
    for (new, &(operator, cost)) in iproduct!(&choices, kind.operators()) {
        let value = |row: &[_]| match (operator, old.value(row)?) {
            ("&&", 0) => Ok(0),
            ("||", 1) => Ok(1),
            _ => new.value(row),
        };
        let odds =
            || (ctx.weight(&new.clone().dearer(cost)) * aptness(ctx, kind, operator, new)).min(1.0);
        if new.value(&cures[0]) == Err(Undefined::Unknown) {
            // Where the old condition decides alone, it must still give the forced values.
            let may_give = |at: usize, wanted| value(&cures[at]).ok().is_none_or(|it| it == wanted);
            if constraint.is_cured_by(&may_give) && !old.code.text.contains(&new.code.text) {
                unjudged.push((UNJUDGED * odds(), operator, new));
            }
        } else if constraint.is_cured_by(&|at, wanted| value(&cures[at]) == Ok(wanted)) {
            // A passing test may not care about a value, so to depart from one is doubtful, not wrong.
            let kept = passing.iter().filter(|row| value(row) == old.value(row));
            let (all, kept) = (passing.len() as f64, kept.count() as f64);
            let agreement = if kept == all {
                1.0
            } else {
                0.2 * (kept / all).powi(4)
            };
            judged.push((
                odds() * agreement * (all + 0.5) / (all + 3.0),
                operator,
                new,
            ));
        }
    }
    let mut candidates = Vec::new();
    for mut fills in [judged, unjudged] {
        fills.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Where many fit about as well, it is chance that puts one first.
        let crowd = fills.iter().map(|it| it.0 / fills[0].0).sum::<f64>().sqrt();
        let likeliest = fills.iter().filter(|it| it.0 > 0.0).take(MOST_FIXES);
        let proposals = likeliest.filter_map(|&(odds, operator, new)| {
            kind.filled(ctx, operator, new, hole.candidate.prior * odds / crowd)
        });
        candidates.extend(proposals.map(|it| it.at(ctx, NAME)));
    }
    candidates
}

/// The candidates at the site if the forced values had asked for one of `wanted`, as far as `fill` could find that.
pub fn assumed(ctx: &SiteContext<'_>, wanted: &[Node<'_>]) -> Vec<Candidate> {
    let readable = wanted
        .iter()
        .map(|&it| ctx.read(it))
        .filter(|it| ctx.synthesiser().may_build(it));
    let both = readable.flat_map(|it| [it.negated(), it]).collect_vec();
    let holes = holes::all(ctx);
    let fills = iproduct!(&holes, &both).flat_map(|((kind, _), new)| {
        kind.operators()
            .iter()
            .filter_map(|(operator, _)| kind.filled(ctx, operator, new, 1.0))
    });
    fills.map(|it| it.at(ctx, NAME)).collect()
}

#[cfg(test)]
mod tests {
    use repair_model::evidence::Evaluation;
    use repair_syntax::source::{Program, expr};

    use super::*;
    use crate::propose::testing::{patched, state, with_context};

    /// The best fix for the first hole in `text` that fits `is_hole`, where it is `now` and should be `right`.
    fn best(
        text: &str,
        is_hole: fn(&HoleKind) -> bool,
        now: fn([i128; 3]) -> i128,
        right: fn([i128; 3]) -> i128,
    ) -> String {
        let program = Program::of(text);
        with_context(&program, "a", |ctx| {
            let mut probes = Probes::default();
            probes.record(&program, ctx.site, ctx.terms.clone());
            let evaluation = |(a, b, c)| Evaluation {
                state: state(probes.terms(ctx.site), &[("a", a), ("b", b), ("c", c)]),
                original: now([a, b, c]),
                value: right([a, b, c]),
            };
            let (passing, failing): (Vec<_>, Vec<_>) = itertools::iproduct!(1..6, 1..6, 1..6)
                .map(evaluation)
                .partition(|row| row.original == row.value);
            let constraint = Constraint {
                passing,
                cures: failing.into_iter().map(|row| vec![vec![row]]).collect(),
            };
            let mut holes = holes(ctx, &probes).into_iter();
            let (hole, kind) = holes.find(|(_, kind)| is_hole(kind)).unwrap();
            let fills = fill(ctx, &hole, &kind, &constraint);
            expr::one_line(&patched(&program, &fills[0]))
        })
    }

    #[test]
    fn a_condition_gains_the_missing_case() {
        let text = "fn f(c: u8, b: u8, a: u8) { if a == b || b == c { g(); } }";
        let found = best(
            text,
            |it| matches!(it, HoleKind::Condition(_)),
            |[a, b, c]| (a == b || b == c).into(),
            |[a, b, c]| (a == b || b == c || a == c).into(),
        );
        assert!(found.contains("if a == b || b == c || a == c {"), "{found}");
    }

    #[test]
    fn a_guard_gets_its_condition() {
        let text = "fn f(c: u8, b: u8, a: u8) -> Option<u8> { g(a) }";
        let is_exit = |kind: &HoleKind| matches!(kind, HoleKind::Exit(_));
        let found = best(text, is_exit, |_| 0, |[a, b, c]| (a + b > c).into());
        assert!(found.contains("if a + b > c { return None; }"), "{found}");
    }

    #[test]
    fn a_number_stays_as_near_to_the_original_as_it_can() {
        let text = "fn f(c: u8, b: u8, a: u8) { let _ = a; }";
        let is_number = |kind: &HoleKind| matches!(kind, HoleKind::Number(..));
        let found = best(text, is_number, |[a, ..]| a, |[a, _, c]| a.min(c));
        assert!(found.contains("= a.min(c);"), "{found}");
    }
}
