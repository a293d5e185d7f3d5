//! The ways to leave a site early, each with a value that fits.

use itertools::{Itertools, chain};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Function, Kind, Node, Ty, scope};

use crate::propose::synthesised::shares;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext};

/// The most errors that are borrowed from the code around a site.
const MOST_ERRORS: usize = 6;
/// The most values of one type that the synthesiser adds.
const MOST_VALUES: usize = 4;

/// Statements that leave the site, without their `;`, each with how likely it is to be the one meant.
pub fn from(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    ctx.exits.get_or_init(|| find(ctx)).clone()
}

fn find(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let is_boundary = |it: &Node<'_>| matches!(it.kind(), Kind::Closure | Kind::Function);
    let around = ctx.node.ancestors().skip(1);
    let mut exits = Vec::new();
    if around.take_while(|it| !is_boundary(it)).any(expr::is_loop) {
        exits.extend([("break".to_owned(), 0.25), ("continue".to_owned(), 0.15)]);
    }
    let boundary = ctx.node.ancestors().find(is_boundary);
    let returns = match boundary.filter(|it| it.kind() == Kind::Closure) {
        // What a closure gives shows only in what it is given to.
        Some(closure) => match closure.parent().map_or("", Node::label) {
            "filter_map" | "find_map" | "map_while" | "and_then" => neutral(&Ty::new("Option")),
            "for_each" => neutral(&Ty::new("()")),
            _ => Vec::new(),
        },
        None => values(ctx),
    };
    for (value, share) in returns {
        exits.push((format!("return {value}").trim_end().to_owned(), share));
    }
    exits
}

/// The proposal to leave the site by `exit` when `condition` holds.
pub(crate) fn guard(
    ctx: &SiteContext<'_>,
    condition: &Code,
    exit: &str,
    prior: f64,
) -> Option<Proposal> {
    let code = format!("if {} {{\n\t{exit};\n}}", condition.text);
    let summary = format!("{} when {}", quoted(exit), quoted(&condition.text));
    let is_idle = ctx.would_idle(condition) && !reports_failure(exit);
    Some(ctx.insertion(&code, prior, summary)?.idle_if(is_idle))
}

/// Whether `exit` tells the caller that something could not be done.
pub fn reports_failure(exit: &str) -> bool {
    matches!(expr::words(exit).nth(1), Some("None" | "Err" | "false"))
}

fn values(ctx: &SiteContext<'_>) -> Vec<(String, f64)> {
    let (output, body) = (&ctx.program.unaliased(&ctx.function.output), ctx.body());
    let is_result = |node: &Node<'_>| match node.parent_kind() {
        Some(Kind::Return) => true,
        Some(Kind::Arm | Kind::Statement) => {
            node.next().is_none() && node.text().contains(output.head())
        }
        _ => false,
    };
    let results = body
        .descendants()
        .filter(|it| matches!(it.kind(), Kind::Path | Kind::Call) && is_result(it));
    let results =
        results.filter(|&it| is_portable(ctx, it) && expr::callee_name(it) != Some("Err"));
    let results = results.map(|it| (expr::one_line(it.text()), 0.25));
    let fitting = |ty: &Ty, prior| {
        if ty.is("bool") || ty.is("()") {
            return Vec::new();
        }
        let values = ctx.synthesiser().values(ty).into_iter();
        // A result that takes working out is no early exit.
        let plain =
            values.filter(|it| !ty.is_scalar() || (it.operation().is_none() && it.cost < 1.0));
        shares(
            plain.map(|it| (it.code.text.clone(), ctx.weight(&it))),
            prior,
            MOST_VALUES,
        )
    };
    let borrowed = errors(ctx)
        .into_iter()
        .zip(1..)
        .map(|(it, rank)| (it, 0.8 / f64::from(rank)));
    let error = output
        .arguments()
        .get(1)
        .filter(|_| output.head() == "Result");
    let errors = chain(borrowed, error.into_iter().flat_map(|it| fitting(it, 0.5)));
    let errors = errors.map(|(error, share)| {
        (
            format!("Err({error})"),
            (share * ctx.expectation(&error)).min(1.0),
        )
    });
    let values = chain!(neutral(output), errors, results, fitting(output, 0.5));
    values.unique_by(|(it, _)| it.clone()).collect()
}

/// What a function that gives a `ty` says when there is nothing to say.
fn neutral(ty: &Ty) -> Vec<(String, f64)> {
    let values: &[(&str, f64)] = match ty.head() {
        "()" => &[("", 0.3)],
        "Option" => &[("None", 1.0)],
        "bool" => &[("false", 0.5), ("true", 0.3)],
        "Ordering" => &[("Ordering::Equal", 0.4)],
        "String" => &[("String::new()", 0.3)],
        "Vec" => &[("Vec::new()", 0.3)],
        "str" => &[("\"\"", 0.3)],
        "f32" | "f64" => &[("0.0", 0.3)],
        "Result" => {
            let inner = ty.arguments().first().cloned().unwrap_or(Ty::new("()"));
            let wrap = |(value, share): (String, f64)| {
                let value = if value.is_empty() { "()" } else { &value };
                (format!("Ok({value})"), 0.6 * share)
            };
            return neutral(&inner).into_iter().map(wrap).collect();
        }
        head if head.starts_with('[') && ty.referent().is_some() => &[("&[]", 0.3)],
        _ if ty.is_integer() => &[("0", 0.3), ("1", 0.05)],
        _ => &[],
    };
    let owned = |&(value, share): &(&str, f64)| (value.to_owned(), share);
    values.iter().map(owned).collect()
}

fn is_portable(ctx: &SiteContext<'_>, node: Node<'_>) -> bool {
    let in_scope = ctx.program.scope(ctx.site);
    scope::free(node).iter().all(|it| in_scope.contains(it))
}

/// The errors of this function and of those that fail alike, nearest first.
fn errors(ctx: &SiteContext<'_>) -> Vec<String> {
    let (program, own) = (ctx.program, ctx.function);
    let fails_alike = |other: &Function| {
        let errors = other
            .output
            .arguments()
            .get(1)
            .zip(own.output.arguments().get(1));
        let [ours, theirs] = [own, other].map(|it| it.output.is_standard());
        other.output.head() == own.output.head()
            && errors.map_or(ours == theirs, |(a, b)| a.fits(b))
    };
    let functions = program.functions().map(|(_, it)| it);
    let peers =
        functions.filter(|it| it.node.file == own.node.file && !it.is_test && fails_alike(it));
    let calls = peers.flat_map(|it| program.node(it.body).descendants());
    let here = program.offset(ctx.site);
    calls
        .filter(|&node| matches!(expr::callee_name(node), Some("Err" | "ok_or")))
        .filter_map(|node| node.child(1))
        .filter(|&error| is_portable(ctx, error))
        .sorted_by_key(|error| {
            let range = error.range();
            (!ctx.body().holds(&range), range.start.abs_diff(here))
        })
        .map(|error| expr::one_line(error.text()))
        .unique()
        .take(MOST_ERRORS)
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::propose::from_failure::guards;
    use crate::propose::testing::{offers, results_after_panic};

    fn guards(text: &str) -> Vec<String> {
        results_after_panic(guards::propose, text, "g(", "v[0]", "index out of bounds")
    }

    #[test]
    fn an_error_is_borrowed_from_a_function_that_fails_alike() {
        let found = guards(
            "fn a() -> Result<(), E> { let n = 1; h(Err(E::At(n))); Err(E::Empty) }
             fn b() -> Result<u8, Other> { Err(Other) }
             fn f(v: &[u8]) -> Result<u8, E> { g(v[0]) }",
        );
        assert!(found[0].contains("if v.is_empty() { return Err(E::Empty); }"));
        assert!(!offers(&found, "return Err(Other)") && !offers(&found, "return Err(E::At"));
    }

    #[test]
    fn a_closure_leaves_neither_its_function_nor_a_loop_outside_it() {
        let found = guards("fn f(v: &[u8]) -> Option<u8> { loop { h(|| { g(v[0]); }); } }");
        assert!(!offers(&found, "return") && !offers(&found, "break"));
    }
}
