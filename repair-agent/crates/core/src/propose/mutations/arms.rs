//! An arm of a `match` that is missing, spare or too early. They are proposed as [cases](super::cases).

use itertools::{Itertools, chain};
use repair_syntax::source::{Edit, Kind, Node, apply_within, expr, layout};

use super::cases::cases;
use crate::propose::nodes::Mention;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext, nodes};

/// Whether another arm may follow `arm` as it is.
fn is_ended(arm: Node<'_>) -> bool {
    arm.text().ends_with(',')
        || arm
            .children()
            .last()
            .is_some_and(|it| it.kind() == Kind::Block)
}

/// An `arm` without its guard, behind the next one, or not there at all.
pub(super) fn misplaced(arm: Node<'_>) -> Vec<Proposal> {
    let (Kind::Arm, Some(pattern), Some(next)) = (arm.kind(), arm.child(0), arm.next()) else {
        return Vec::new();
    };
    let (name, guard) = (
        quoted(pattern.text()),
        arm.child(1).filter(|it| it.next().is_some()),
    );
    let unguarded = guard.map(|it| {
        let edit = Edit::replace(pattern.range().end..it.range().end, "");
        Proposal::new([edit], 0.03, format!("drop the guard of the arm {name}"))
    });
    let may_overlap =
        guard.is_some() || next.child(2).is_some() || pattern.text().contains(['_', '.']);
    let swapped = (may_overlap && !nodes::is_catch_all(next) && is_ended(next)).then(|| {
        let edits = [
            Edit::replace(arm.range(), next.text()),
            Edit::replace(next.range(), arm.text()),
        ];
        Proposal::new(
            edits,
            0.08,
            format!("put the arm {name} behind the next one"),
        )
    });
    let is_spare = guard.is_some()
        || arm
            .parent()
            .and_then(|it| it.children().last())
            .is_some_and(nodes::is_catch_all);
    let removed = is_spare.then(|| {
        Proposal::new(
            [layout::remove(arm)],
            0.012,
            format!("remove the arm {name}"),
        )
    });
    chain!(unguarded, swapped, removed).collect()
}

/// An arm like its neighbour for a case that falls to the last: with the variant that none gives, or the expected text.
pub(super) fn new_arms<'a>(ctx: &SiteContext<'a>, choice: Node<'a>) -> Vec<Proposal> {
    let arms = choice.children().skip(1).collect_vec();
    let [.., model, last] = arms[..] else {
        return Vec::new();
    };
    let Some((pattern, body)) = model
        .children()
        .collect_tuple()
        .filter(|_| !model.text().contains('\n'))
    else {
        return Vec::new();
    };
    let with = |part: Node<'_>, text: String| {
        apply_within(
            &body.file.text,
            body.range(),
            &[Edit::replace(part.range(), text)],
        )
    };
    let mut bodies = Vec::new();
    for path in nodes::of_kind(body, Kind::Path) {
        for Mention { owner, others, .. } in nodes::variants(ctx, path) {
            let is_unused = |name: &&str| !expr::words(choice.text()).contains(name);
            let unused = others.iter().map(|it| &*it.name).filter(is_unused);
            bodies.extend(unused.map(|it| with(path, format!("{owner}::{it}"))));
        }
    }
    let texts = nodes::of_kind(body, Kind::Literal).filter(|it| it.text().starts_with('"'));
    for (literal, mismatch) in texts.cartesian_product(ctx.mismatches) {
        let wanted = mismatch.words.iter().map(|it| format!("\"{}\"", it.text));
        bodies.extend(
            wanted
                .filter(|it| syn::parse_str::<syn::LitStr>(it).is_ok())
                .map(|it| with(literal, it)),
        );
    }
    let cases = cases(ctx, choice, pattern.text());
    let add = |(case, body): (&String, &String)| {
        let is_namesake = body
            .to_lowercase()
            .contains(&format!("::{}", case.trim_matches('"').to_lowercase()));
        let prior = if is_namesake {
            0.5
        } else {
            0.15 / (cases.len() * bodies.len()) as f64
        };
        let arm = format!("{case} => {body},");
        let edit = layout::insert_line(last.file, last.range().start, &arm);
        Proposal::new(
            [edit],
            prior,
            format!("add the arm {}", quoted(arm.trim_end_matches(','))),
        )
    };
    cases.iter().cartesian_product(&bodies).map(add).collect()
}
