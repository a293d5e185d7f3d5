//! The variables and fields that a site reads, whose values a trail shows as text.
//!
//! The site itself is about to use them, so a probe may borrow them too.

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program, SiteId, SiteKind, Ty, expr, scope};

use super::Types;

const MOST_PLACES: usize = 4;

/// The places that `site` reads. A visit names each by its position here.
pub fn places(program: &Program, site: SiteId) -> Vec<Node<'_>> {
    let whole = program.node(program[site].node);
    // An attribute may strike out a variable along with its use.
    if program[site].kind == SiteKind::End || whole.text().contains("#[") {
        return Vec::new();
    }
    let is_variable = |path: &Node<'_>| {
        path.kind() == Kind::Path
            && !expr::is_quoted(*path)
            && !expr::is_callee(*path)
            && scope::resolve(*path).is_some_and(|binding| !whole.holds(&binding.range()))
    };
    let variables = program.own_nodes(site).filter(is_variable);
    let read = variables.map(expr::with_fields);
    read.filter(|it| !expr::is_overwritten(*it) && !it.text().contains('\n'))
        .unique_by(|it| it.text())
        .take(MOST_PLACES)
        .collect()
}

/// The statements that add their values to the visit of `site`.
pub(super) fn record(program: &Program, types: &Types, site: SiteId) -> String {
    let show = |(position, place): (usize, Node<'_>)| {
        let place = place.text();
        format!("__repair::show({position}, __repair::Shown(&&{place}).debug());")
    };
    let places = places(program, site).into_iter().enumerate();
    let safe = places.filter(|&(_, place)| !may_be_open(types, place));
    safe.map(show).join("")
}

/// Whether the compiler may learn the type of `place` only later. It would take that to be `Debug`, and then complain.
fn may_be_open(types: &Types, place: Node<'_>) -> bool {
    let Some(binding) = scope::resolve(place).filter(|&it| scope::written_type(it).is_none())
    else {
        return false;
    };
    let is_empty = |value: Node<'_>| {
        let name = expr::callee_name(value).unwrap_or(value.text());
        matches!(
            name,
            "new" | "default" | "with_capacity" | "None" | "vec![]"
        )
    };
    let is_standard = |word: &str| {
        matches!(word, "Vec" | "Option" | "String" | "str" | "f64") || Ty::new(word).is_scalar()
    };
    let is_known = |ty: &Ty| expr::words(ty.as_str()).all(is_standard);
    scope::source(binding).is_some_and(is_empty) && !types.of(binding).is_some_and(is_known)
}

#[test]
fn a_site_shows_what_it_reads_and_could_borrow() {
    for (statement, expected) in [
        ("self.a.b += n + self.c.len();", "self.a.b n self.c"),
        ("n = LIMIT + f(n);", "n"),
        ("self.a[n] = 0;", "self.a n"),
        ("(n, self.a) = pair();", ""),
        ("if let Some(x) = n && x > 0 { self.a }", "n"),
        ("#[cfg(unix)] g(n);", ""),
    ] {
        let program = Program::of(&format!(
            "impl S {{ fn m(&self, n: N, f: F) {{ {statement} }} }}"
        ));
        let places = places(&program, SiteId(0)).into_iter().map(Node::text);
        assert_eq!(places.format(" ").to_string(), expected, "{statement}");
    }
}
