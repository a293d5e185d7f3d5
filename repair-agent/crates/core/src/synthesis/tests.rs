use itertools::{Itertools, iproduct};
use repair_model::evidence::{Types, terms};
use repair_syntax::source::{Program, Ty};

use super::{Expression, Synthesiser};

/// Calls `action` with the synthesiser for the place of `here()` in `text`.
fn at<T>(text: &str, action: impl FnOnce(&Synthesiser<'_>) -> T) -> T {
    let program = Program::of(text);
    let site = program.site_around(program.find("here()")).unwrap();
    let terms = terms::at(&program, &Types::of_all(&program), site);
    let synthesiser = Synthesiser::new(super::leaves(&terms, |_| Some(1.0)));
    action(&synthesiser.within(&program, &program[program[site].function]))
}

fn texts(expressions: Vec<Expression>) -> Vec<String> {
    expressions.into_iter().map(|it| it.code.text).collect()
}

fn simplest(parameters: &str, holds: impl Fn(i128, i128, i128) -> bool) -> Option<String> {
    let least = if parameters.contains("i8") { -3 } else { 0 };
    let (accepted, refused): (Vec<_>, Vec<_>) = iproduct!(least..5, least..5, least..5)
        .map(|(a, b, c)| [a, b, c].map(Some))
        .partition(|row| holds(row[0].unwrap(), row[1].unwrap(), row[2].unwrap()));
    let [accepted, refused] =
        [&accepted, &refused].map(|all| all.iter().map(|it| &it[..]).collect_vec());
    let found = at(&format!("fn f({parameters}) {{ here(); }}"), |it| {
        it.separators(&accepted, &refused)
    });
    texts(found).into_iter().next()
}

#[test]
fn the_simplest_separator_comes_first() {
    let unsigned = |holds: fn(_, _, _) -> _| simplest("c: u8, b: u8, a: u8", holds).unwrap();
    assert_eq!(unsigned(|a, _, _| a != 0), "a > 0");
    assert_eq!(unsigned(|a, b, _| b >= a), "a <= b");
    assert_eq!(unsigned(|a, b, c| c - a >= b), "a + b <= c");
    assert_eq!(unsigned(|a, b, _| a < b + 2), "a <= b + 1");
    assert_eq!(unsigned(|a, b, c| a == 0 || b < c), "a == 0 || b < c");
    let signed = simplest("c: i8, b: i8, a: i8", |a, b, _| a >= -b);
    assert_eq!(signed.unwrap(), "a + b >= 0");
}

#[test]
fn what_cannot_be_said_is_not_approximated() {
    assert_eq!(
        simplest("c: u8, b: u8, a: u8", |a, b, c| (a * b + c) % 3 == 0),
        None
    );
    assert_eq!(simplest("c: u8, b: u16, a: u32", |a, b, _| a < b), None);
}

#[test]
fn a_sum_with_the_values_of_another_is_not_built_on() {
    let conditions = |rows: [[i128; 3]; 2]| {
        let rows = rows.map(|it| it.map(Some));
        let text = "fn f(c: u8, b: u8, a: u8) { here(); }";
        texts(at(text, |it| it.conditions(9.0, &[&rows[0], &rows[1]]))).join("; ")
    };
    assert!(conditions([[10, 2, 4], [20, 3, 7]]).contains("a + c"));
    let alike = conditions([[10, 2, 2], [20, 3, 3]]);
    assert!(alike.contains("a + b") && !alike.contains("a + c"));
}

const SHOP: &str = "
    enum Error { Empty, Unknown(String), Late { by: u8 } }
    struct Shop { stock: HashMap<String, u8>, last: Option<u8> }
    impl Shop {
        fn price(&self, item: &str) -> u32 { 0 }
        fn restock(&mut self, count: u8) {}
        fn f(&mut self, name: &str, n: u8) { here(); }
    }";

#[test]
fn a_hole_of_any_type_is_filled_with_what_fits() {
    for (ty, expected, unfit) in [
        (
            "Error",
            "Error::Unknown(name.to_string())",
            "Error::Unknown(n)",
        ),
        ("Error", "Error::Late { by: n }", "n"),
        ("u32", "self.price(name)", "self.price(n)"),
        ("String", "name.trim().to_string()", "name"),
        (
            "bool",
            "self.stock.contains_key(name)",
            "self.stock.contains_key(&n)",
        ),
    ] {
        let found = texts(at(SHOP, |it| it.values(&Ty::new(ty))));
        assert!(found.iter().any(|it| it == expected), "{found:#?}");
        assert!(found.iter().all(|it| it != unfit), "{found:#?}");
    }
}

#[test]
fn commands_get_their_arguments() {
    for (place, expected) in [
        ("self", "self.restock(n)"),
        ("self.stock", "self.stock.insert(name.to_string(), n)"),
        ("self.last", "self.last = Some(n)"),
    ] {
        let found = texts(at(SHOP, |it| it.commands(it.leaf(place).unwrap())));
        assert!(found.iter().any(|it| it == expected), "{found:#?}");
    }
}
