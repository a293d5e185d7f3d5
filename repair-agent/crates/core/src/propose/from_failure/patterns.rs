//! The fixes that the panic patterns know for the operation that panicked.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_syntax::patterns::{Fit, Patch, Setting};
use repair_syntax::source::{Kind, Node, apply, expr};

use crate::propose::context::{discounted, quoted};
use crate::propose::synthesis::exits;
use crate::propose::{Proposal, SiteContext};

pub(crate) const NAME: &str = "pattern";

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let Some((symptom, failing)) = ctx.symptom.zip(ctx.failing_node()) else {
        return Vec::new();
    };
    // A panic names only where its operation begins; and one from a dependency, only the statement.
    let named = failing
        .ancestors()
        .take_while(|it| it.range().start == failing.range().start && expr::is_expression(*it));
    let fits = [named.collect_vec(), ctx.expressions().collect()]
        .into_iter()
        .map(|it| {
            ctx.patterns
                .fits(&symptom.message, &it, &|node| ctx.ty(node).cloned())
        });
    let fits = { fits }.find(|it| !it.is_empty()).unwrap_or_default();
    proposals(ctx, &fits.iter().collect_vec())
        .into_iter()
        .map(|(proposal, _)| proposal)
        .collect()
}

/// The candidates that `fits` give at `spot`, each with what to make sure of before taking it.
pub fn suggestions(ctx: &SiteContext<'_>, fits: &[&Fit<'_>]) -> Vec<(Candidate, Option<String>)> {
    proposals(ctx, fits)
        .into_iter()
        .map(|(proposal, caution)| (proposal.at(ctx, NAME), caution))
        .collect()
}

/// The candidates at `spot` if any of its operations panicked, with any message.
pub(crate) fn assumed(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    let fits = ctx
        .patterns
        .fits_in_shape(&ctx.expressions().collect_vec(), &|node| {
            ctx.ty(node).cloned()
        });
    suggestions(ctx, &fits.iter().collect_vec())
        .into_iter()
        .map(|(candidate, _)| candidate)
        .collect()
}

fn proposals(ctx: &SiteContext<'_>, fits: &[&Fit<'_>]) -> Vec<(Proposal, Option<String>)> {
    let owner = ctx
        .node
        .ancestors()
        .find(|it| matches!(it.kind(), Kind::Closure | Kind::Function));
    let setting = Setting {
        typing: &|node| ctx.ty(node).cloned(),
        exits: exits::from(ctx),
        output: Some(&ctx.function.output)
            .filter(|_| owner.is_some_and(|it| it.kind() == Kind::Function)),
    };
    let unmet = ctx.need().map(|it| it.unmet);
    let proposal = |operation: Node<'_>, patch: Patch| {
        let is_silent = patch
            .exit
            .as_deref()
            .is_some_and(|it| !exits::reports_failure(it));
        let summary = patch
            .summary
            .clone()
            .unwrap_or_else(|| summary(operation, &patch));
        let proposal = Proposal::new(patch.edits, discounted(operation, patch.weight), summary);
        (
            proposal.idle_if(is_silent && unmet.as_ref().is_some_and(|it| ctx.would_idle(it))),
            patch.caution,
        )
    };
    fits.iter()
        .flat_map(|fit| {
            fit.patches(&setting)
                .into_iter()
                .map(|it| proposal(fit.operation(), it))
        })
        .collect()
}

/// Says what `patch` does, for an example that does not.
fn summary(operation: Node<'_>, Patch { edits, .. }: &Patch) -> String {
    if edits.iter().all(|it| it.range.is_empty()) {
        return format!("add {}", quoted(&edits.iter().map(|it| &it.text).join("")));
    }
    let (text, range) = (
        &operation.file.text,
        operation.file.covering(&expr::extent(edits)).range(),
    );
    let patched = apply(text, edits);
    let new = &patched[range.start..patched.len() - (text.len() - range.end)];
    format!("use {} instead of {}", quoted(new), quoted(&text[range]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{offers, results_after_panic};

    const NONE: &str = "called `Option::unwrap()` on a `None` value";
    const BOUNDS: &str = "index out of bounds: the len is 3 but the index is 7";

    fn results(output: &str, body: &str, operation: &str, message: &str) -> Vec<String> {
        let text = format!(
            "fn other() -> Result<u8, E> {{ Err(E::Short) }}
            fn f(o: Option<u8>, r: Result<u8, E>, v: &[u8], i: usize, mut a: u32, b: u8, c: &u8) -> {output} {{ {body} }}"
        );
        results_after_panic(propose, &text, operation, operation, message)
    }

    #[test]
    fn a_patch_suits_the_function_and_the_users_types() {
        let overflow = |verb| format!("attempt to {verb} with overflow");
        for (output, before, operation, message, offered) in [
            ("Option<u8>", "o.unwrap()", "o.unwrap()", NONE, "o?"),
            (
                "Result<u8, E>",
                "o.unwrap()",
                "o.unwrap()",
                NONE,
                "o.ok_or(E::Short)?",
            ),
            (
                "Option<u8>",
                "r.expect(\"read\")",
                "r.expect(\"read\")",
                "read: Short",
                "r.ok()?",
            ),
            (
                "Result<u8, E>",
                "r.expect(\"read\")",
                "r.expect(\"read\")",
                "read: Short",
                "r?",
            ),
            (
                "u8",
                "o.expect(\"some\")",
                "o.expect(\"some\")",
                "some",
                "o.unwrap_or_default()",
            ),
            ("Option<u8>", "v[i] + 1", "v[i]", BOUNDS, "*v.get(i)? + 1"),
            (
                "Option<u8>",
                "v[i].pow(2)",
                "v[i]",
                BOUNDS,
                "v.get(i)?.pow(2)",
            ),
            ("Option<u8>", "&mut v[i]", "v[i]", BOUNDS, "v.get_mut(i)?"),
            (
                "Option<u8>",
                "&v[1..i]",
                "v[1..i]",
                "range end index 9 out of range for slice of length 3",
                "v.get(1..i)?",
            ),
            (
                "bool",
                "v[0] == 7",
                "v[0]",
                "the len is 0 but the index is 0",
                "v.first() == Some(&7)",
            ),
            (
                "Option<u32>",
                "a * 10",
                "a * 10",
                &overflow("multiply"),
                "a.checked_mul(10)?",
            ),
            (
                "Option<u32>",
                "a += 2",
                "a += 2",
                &overflow("add"),
                "a = a.checked_add(2)?",
            ),
            (
                "Option<u8>",
                "(b - c) * 2",
                "b - c",
                &overflow("subtract"),
                "b.checked_sub(*c)? * 2",
            ),
            (
                "u32",
                "a >> b",
                "a >> b",
                &overflow("shift right"),
                "a.checked_shr(u32::from(b)).unwrap_or(0)",
            ),
            (
                "u64",
                "1 << a",
                "1 << a",
                &overflow("shift left"),
                "1_u64.checked_shl(a).unwrap_or(0)",
            ),
            (
                "u32",
                "a.pow(2)",
                "a.pow(2)",
                &overflow("multiply"),
                "a.saturating_pow(2)",
            ),
            (
                "u8",
                "(b + *c) / 3",
                "b + *c",
                &overflow("add"),
                "((u16::from(b) + u16::from(*c)) / 3) as u8",
            ),
        ] {
            let found = results(output, &format!("g({before})"), operation, message);
            assert!(
                offers(&found[..found.len().min(2)], &format!("g({offered})")),
                "{before}: {found:#?}"
            );
        }
    }

    #[test]
    fn a_loop_and_a_closure_have_their_own_ways_out() {
        let in_loop = results("()", "loop { let x = o.unwrap(); }", "o.unwrap()", NONE);
        assert!(
            offers(&in_loop, "let Some(x) = o else { continue; };"),
            "{in_loop:#?}"
        );
        let filtering = results(
            "u8",
            "v.iter().filter_map(|x| g(o.unwrap())).sum()",
            "o.unwrap()",
            NONE,
        );
        assert!(filtering[0].contains("|x| g(o?)"), "{filtering:#?}");
        let mapping = results(
            "Option<u8>",
            "v.iter().map(|x| o.unwrap()).max()",
            "o.unwrap()",
            NONE,
        );
        assert!(
            !offers(&mapping, "?") && !offers(&mapping, "return"),
            "{mapping:#?}"
        );
    }

    #[test]
    fn a_guard_repeats_no_effect_and_skips_no_test() {
        for (body, operation) in [
            ("g(v[it.next().unwrap()]);", "v[it.next().unwrap()]"),
            ("while v[i] > 0 { g(); }", "v[i]"),
            ("g(b > 0 && v[i] > 0);", "v[i]"),
        ] {
            let found = results("Option<u8>", body, operation, BOUNDS);
            assert!(
                !found.is_empty() && !offers(&found, ">= v.len()"),
                "{found:#?}"
            );
        }
    }

    #[test]
    fn a_place_that_is_written_gets_no_default() {
        let found = results("()", "g(&mut v[i]);", "v[i]", BOUNDS);
        assert!(
            !found.is_empty() && !offers(&found, "default"),
            "{found:#?}"
        );
    }

    #[test]
    fn a_new_variable_takes_a_free_name() {
        let found = results(
            "()",
            "let value = 1; g(value, o.unwrap());",
            "o.unwrap()",
            NONE,
        );
        assert!(
            offers(&found, "if let Some(value_2) = o { g(value, value_2); }"),
            "{found:#?}"
        );
    }
}
