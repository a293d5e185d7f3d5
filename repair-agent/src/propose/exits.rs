//! The ways to leave a site early, each with a value that fits.

use itertools::Itertools;

use super::Spot;
use crate::source::{Function, Kind, Node, scope, syntax};

/// The most errors that are borrowed from the code around a site.
const MOST_ERRORS: usize = 6;

/// Statements that leave `spot`, without their `;`, each with how likely it is to be the one meant.
pub fn from(spot: &Spot<'_>) -> Vec<(String, f64)> {
    let is_boundary = |it: &Node<'_>| matches!(it.kind(), Kind::Closure | Kind::Function);
    let mut around = spot
        .node
        .ancestors()
        .skip(1)
        .take_while(|it| !is_boundary(it));
    let in_loop = around.any(|it| matches!(it.kind(), Kind::For | Kind::While | Kind::Loop));
    let jumps = [("break", 0.25), ("continue", 0.15)]
        .into_iter()
        .filter(|_| in_loop);
    let mut exits: Vec<_> = jumps
        .map(|(jump, share)| (jump.to_owned(), share))
        .collect();
    if spot
        .node
        .ancestors()
        .find(is_boundary)
        .is_some_and(|it| it.kind() == Kind::Function)
    {
        let returns = values(spot).into_iter();
        exits.extend(
            returns.map(|(value, share)| (format!("return {value}").trim_end().to_owned(), share)),
        );
    }
    exits
}

fn values(spot: &Spot<'_>) -> Vec<(String, f64)> {
    let output = &spot.function.output;
    let fixed: &[(&str, f64)] = match output.head() {
        "()" => &[("", 0.3)],
        "Option" => &[("None", 1.0)],
        "bool" => &[("false", 0.5), ("true", 0.3)],
        "Ordering" => &[("Ordering::Equal", 0.4)],
        "String" => &[("String::new()", 0.3)],
        "Vec" => &[("Vec::new()", 0.3)],
        "str" => &[("\"\"", 0.3)],
        "f32" | "f64" => &[("0.0", 0.3)],
        "Result" if output.arguments().first().is_none_or(|it| it.is("()")) => &[("Ok(())", 0.2)],
        _ if output.is_integer() => &[("0", 0.3), ("1", 0.05)],
        _ => &[],
    };
    let fixed = fixed
        .iter()
        .map(|&(value, share)| (value.to_owned(), share));
    let unchanged = spot
        .terms
        .iter()
        .filter(|it| it.depth == 0 && it.ty == *output && !output.is("bool"));
    let errors = errors(spot)
        .into_iter()
        .zip(1..)
        .map(|(error, rank)| (error, 0.8 / f64::from(rank)));
    fixed
        .chain(errors)
        .chain(unchanged.map(|term| (term.code.text.clone(), 0.08)))
        .collect()
}

/// The `Err(..)`s of this function and of those that fail alike, nearest first.
fn errors(spot: &Spot<'_>) -> Vec<String> {
    let (program, own) = (spot.program, spot.function);
    let fails_alike = |other: &Function| {
        other.output.head() == own.output.head()
            && other.output.arguments().get(1) == own.output.arguments().get(1)
    };
    let peers = program
        .functions()
        .map(|(_, it)| it)
        .filter(|it| it.node.file == own.node.file && !it.is_test);
    let calls = peers
        .filter(|it| fails_alike(it))
        .flat_map(|it| program.node(it.body).descendants());
    let in_scope = program.scope(spot.site);
    let is_portable = |error: &Node<'_>| {
        let variables = error
            .descendants()
            .filter(|it| it.kind() == Kind::Path)
            .filter_map(scope::resolve);
        { variables }.all(|binding| in_scope.contains(&binding))
    };
    let here = program.offset(spot.site);
    calls
        .filter(|&node| syntax::callee_name(node) == Some("Err"))
        .filter(is_portable)
        .sorted_by_key(|it| {
            (
                !program.node(own.body).holds(&it.range()),
                it.range().start.abs_diff(here),
            )
        })
        .map(|error| syntax::one_line(error.text()))
        .unique()
        .take(MOST_ERRORS)
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::propose::guards;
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
