//! The fixes that the panic patterns know for the operation that panicked.

use itertools::Itertools;
use repair_model::candidate::Candidate;
use repair_syntax::patterns::{Fit, PatchContext};
use repair_syntax::source::{Edit, Kind, Node, apply, expr};

use crate::propose::exits;
use crate::propose::writing::{discounted, quoted};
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
    let typing = |node: Node<'_>| ctx.ty(node).cloned();
    let fits_of = |nodes: Vec<_>| ctx.patterns.fits(&symptom.message, &nodes, &typing);
    let mut fits = fits_of(named.collect());
    if fits.is_empty() {
        fits = fits_of(ctx.expressions().collect());
    }
    let found = proposals(ctx, &fits.iter().collect_vec());
    found.into_iter().map(|(proposal, _)| proposal).collect()
}

/// The candidates that `fits` give at the site, each with what to make sure of before taking it.
pub fn suggestions(ctx: &SiteContext<'_>, fits: &[&Fit<'_>]) -> Vec<(Candidate, Option<String>)> {
    proposals(ctx, fits)
        .into_iter()
        .map(|(proposal, caution)| (proposal.at(ctx, NAME), caution))
        .collect()
}

/// The candidates at the site if any of its operations panicked, with any message.
pub(crate) fn assumed(ctx: &SiteContext<'_>) -> Vec<Candidate> {
    let operations = ctx.expressions().collect_vec();
    let typing = |node: Node<'_>| ctx.ty(node).cloned();
    let fits = ctx.patterns.fits_in_shape(&operations, &typing);
    let found = suggestions(ctx, &fits.iter().collect_vec());
    found.into_iter().map(|(candidate, _)| candidate).collect()
}

fn proposals(ctx: &SiteContext<'_>, fits: &[&Fit<'_>]) -> Vec<(Proposal, Option<String>)> {
    let mut around = ctx.node.ancestors().map(Node::kind);
    let owner = around.find(|kind| matches!(kind, Kind::Closure | Kind::Function));
    let setting = PatchContext {
        typing: &|node| ctx.ty(node).cloned(),
        exits: exits::from(ctx),
        output: (owner == Some(Kind::Function)).then_some(&ctx.function.output),
    };
    let unmet = ctx.required_condition().map(|required| required.unmet);
    let mut proposals = Vec::new();
    for fit in fits {
        for patch in fit.patches(&setting) {
            let is_silent = patch.exit.is_some_and(|it| !exits::reports_failure(&it));
            let is_idle = is_silent && unmet.as_ref().is_some_and(|it| ctx.would_idle(it));
            let summary = patch
                .summary
                .unwrap_or_else(|| summary(fit.operation(), &patch.edits));
            let prior = discounted(fit.operation(), patch.weight);
            let proposal = Proposal::new(patch.edits, prior, summary);
            proposals.push((proposal.idle_if(is_idle), patch.caution));
        }
    }
    proposals
}

/// Says what `edits` do, for an example that does not.
fn summary(operation: Node<'_>, edits: &[Edit]) -> String {
    if edits.iter().all(|it| it.range.is_empty()) {
        return format!("add {}", quoted(&edits.iter().map(|it| &it.text).join("")));
    }
    let text = &operation.file.text;
    let range = operation.file.covering(&expr::extent(edits)).range();
    let patched = apply(text, edits);
    let new = &patched[range.start..patched.len() - (text.len() - range.end)];
    format!("use {} instead of {}", quoted(new), quoted(&text[range]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, offers, results_after_panic};

    const NONE: &str = "called `Option::unwrap()` on a `None` value";
    const BOUNDS: &str = "index out of bounds: the len is 3 but the index is 7";

    fn results(output: &str, body: &str, operation: &str, message: &str) -> Vec<String> {
        let text = format!(
            "fn other() -> Result<u8, E> {{ Err(E::Short) }}
            fn f(o: Option<u8>, r: Result<u8, E>, v: &[u8], i: usize, mut a: u32, b: u8, c: &u8) -> {output} {{ {body} }}"
        );
        results_after_panic(propose, &text, operation, operation, message)
    }

    /// Checks that `after` is among the two best patches for `before`.
    #[track_caller]
    fn assert_patched(output: &str, before: &str, operation: &str, message: &str, after: &str) {
        let mut found = results(output, &format!("g({before})"), operation, message);
        found.truncate(2);
        assert_offers(&found, &format!("g({after})"));
    }

    /// Checks that there are patches, and that none contains `code`.
    #[track_caller]
    fn assert_patched_without(found: &[String], code: &str) {
        assert!(!found.is_empty() && !offers(found, code), "{found:#?}");
    }

    #[test]
    fn a_patch_for_an_unwrap_suits_the_function() {
        let read = "r.expect(\"read\")";
        for (output, before, message, after) in [
            ("Option<u8>", "o.unwrap()", NONE, "o?"),
            ("Result<u8, E>", "o.unwrap()", NONE, "o.ok_or(E::Short)?"),
            ("Option<u8>", read, "read: Short", "r.ok()?"),
            ("Result<u8, E>", read, "read: Short", "r?"),
            ("u8", "o.expect(\"some\")", "some", "o.unwrap_or_default()"),
        ] {
            assert_patched(output, before, before, message, after);
        }
    }

    #[test]
    fn a_patch_for_an_index_suits_its_use() {
        let past_end = "range end index 9 out of range for slice of length 3";
        for (before, operation, message, after) in [
            ("v[i] + 1", "v[i]", BOUNDS, "*v.get(i)? + 1"),
            ("v[i].pow(2)", "v[i]", BOUNDS, "v.get(i)?.pow(2)"),
            ("&mut v[i]", "v[i]", BOUNDS, "v.get_mut(i)?"),
            ("&v[1..i]", "v[1..i]", past_end, "v.get(1..i)?"),
        ] {
            assert_patched("Option<u8>", before, operation, message, after);
        }
        let empty = "the len is 0 but the index is 0";
        assert_patched("bool", "v[0] == 7", "v[0]", empty, "v.first() == Some(&7)");
    }

    #[test]
    fn a_patch_for_an_overflow_suits_the_users_types() {
        let overflow = |verb| format!("attempt to {verb} with overflow");
        let shifted_right = "a.checked_shr(u32::from(b)).unwrap_or(0)";
        let shifted_left = "1_u64.checked_shl(a).unwrap_or(0)";
        for (output, before, verb, after) in [
            ("Option<u32>", "a * 10", "multiply", "a.checked_mul(10)?"),
            ("Option<u32>", "a += 2", "add", "a = a.checked_add(2)?"),
            ("u32", "a >> b", "shift right", shifted_right),
            ("u64", "1 << a", "shift left", shifted_left),
            ("u32", "a.pow(2)", "multiply", "a.saturating_pow(2)"),
        ] {
            assert_patched(output, before, before, &overflow(verb), after);
        }
        let (message, checked) = (overflow("subtract"), "b.checked_sub(*c)? * 2");
        assert_patched("Option<u8>", "(b - c) * 2", "b - c", &message, checked);
        let widened = "((u16::from(b) + u16::from(*c)) / 3) as u8";
        assert_patched("u8", "(b + *c) / 3", "b + *c", &overflow("add"), widened);
    }

    #[test]
    fn a_loop_and_a_closure_have_their_own_ways_out() {
        let unwrapping = |output, body| results(output, body, "o.unwrap()", NONE);
        let in_loop = unwrapping("()", "loop { let x = o.unwrap(); }");
        assert_offers(&in_loop, "let Some(x) = o else { continue; };");
        let filtering = unwrapping("u8", "v.iter().filter_map(|x| g(o.unwrap())).sum()");
        assert_offers(&filtering[..1], "|x| g(o?)");
        let mapping = unwrapping("Option<u8>", "v.iter().map(|x| o.unwrap()).max()");
        let leaves = offers(&mapping, "?") || offers(&mapping, "return");
        assert!(!leaves, "{mapping:#?}");
    }

    #[test]
    fn a_guard_repeats_no_effect_and_skips_no_test() {
        for (body, operation) in [
            ("g(v[it.next().unwrap()]);", "v[it.next().unwrap()]"),
            ("while v[i] > 0 { g(); }", "v[i]"),
            ("g(b > 0 && v[i] > 0);", "v[i]"),
        ] {
            let found = results("Option<u8>", body, operation, BOUNDS);
            assert_patched_without(&found, ">= v.len()");
        }
    }

    #[test]
    fn a_place_that_is_written_gets_no_default() {
        let found = results("()", "g(&mut v[i]);", "v[i]", BOUNDS);
        assert_patched_without(&found, "default");
    }

    #[test]
    fn a_new_variable_takes_a_free_name() {
        let body = "let value = 1; g(value, o.unwrap());";
        let found = results("()", body, "o.unwrap()", NONE);
        assert_offers(&found, "if let Some(value_2) = o { g(value, value_2); }");
    }
}
