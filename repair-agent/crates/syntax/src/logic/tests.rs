//! Random formulas, checked against every assignment in a small range.

use fastrand::Rng;
use itertools::iproduct;

use super::*;

fn read(text: &str) -> Formula {
    Formula::read(text, &|name| ["x", "y"].contains(&name))
}

/// `x` and `y` lie in `-4..=4`, and the theory says so.
fn small() -> Theory {
    Theory(vec![read("x >= -4 && x <= 4 && y >= -4 && y <= 4")])
}

fn models(formula: &Formula) -> Vec<[i128; 4]> {
    let position = |name: &str| ["x", "y", "p", "q"].iter().position(|&term| term == name);
    let holds = |values: &[i128; 4]| formula.evaluate(&|name| Some(values[position(name)?]));
    iproduct!(-4..=4, -4..=4, 0..=1, 0..=1)
        .map(<[i128; 4]>::from)
        .filter(|it| holds(it).unwrap())
        .collect()
}

fn comparison(random: &mut Rng, sides: &[&str]) -> String {
    let operator = random.choice(["<", "<=", ">", ">=", "==", "!="]).unwrap();
    let left = random.choice(sides).unwrap();
    let right = random.choice(["y", "0"]).unwrap();
    format!("{left} {operator} {right} + {}", random.i8(-3..=3))
}

fn condition(random: &mut Rng, sides: &[&str], depth: usize) -> String {
    let mut part = || condition(&mut random.fork(), sides, depth.saturating_sub(1));
    let (left, right) = if depth > 0 {
        (part(), part())
    } else {
        Default::default()
    };
    match random.usize(if depth == 0 { 0..3 } else { 0..7 }) {
        0 => random.choice(["p", "q"]).unwrap().to_owned(),
        1 | 2 => comparison(random, sides),
        3 => format!("!({left})"),
        4 => format!("({left}) && ({right})"),
        5 => format!("({left}) || ({right})"),
        _ => format!("implies({left}, {right})"),
    }
}

#[test]
fn implication_is_exact_for_differences_and_never_wrong_for_other_sums() {
    let (mut random, mut proved) = (Rng::with_seed(5), 0);
    for round in 0..600 {
        let is_exact = round % 2 == 0;
        let sides = &["x", "2 * x", "x + y", "3 * y - x"][..if is_exact { 1 } else { 4 }];
        let texts = [(); 2].map(|()| condition(&mut random, sides, 2));
        let [premise, conclusion] = texts.each_ref().map(|text| read(text));
        let counterexample = Formula::All(vec![premise.clone(), conclusion.clone().negated()]);
        let truth = models(&counterexample).is_empty();
        let claim = small().implies(&premise, &conclusion);
        assert!(claim == truth || (truth && !is_exact), "{texts:?}");
        proved += usize::from(claim);
    }
    assert!(proved > 30);
}

#[test]
fn pruning_keeps_one_of_each_meaning_and_puts_the_stronger_first() {
    let mut random = Rng::with_seed(6);
    for _ in 0..30 {
        let formulas: Vec<_> = (0..7)
            .map(|_| read(&condition(&mut random, &["x"], 1)))
            .collect();
        let kept = small().prune(&formulas.iter().collect::<Vec<_>>());
        let kept: Vec<_> = kept.into_iter().map(|at| models(&formulas[at])).collect();
        for meaning in formulas.iter().map(models) {
            let says_something = !meaning.is_empty() && meaning.len() < 9 * 9 * 4;
            let copies = kept.iter().filter(|it| **it == meaning).count();
            assert_eq!(copies, usize::from(says_something));
        }
        for (at, earlier) in kept.iter().enumerate() {
            for later in &kept[at + 1..] {
                assert!(!later.iter().all(|model| earlier.contains(model)));
            }
        }
    }
}

#[test]
fn a_bound_is_the_last_value_that_satisfies_its_inequality() {
    let mut random = Rng::with_seed(7);
    for _ in 0..300 {
        let text = comparison(&mut random, &["x", "x + y", "1 - x"]);
        let (formula, y) = (read(&text), random.i128(-4..=4));
        let holds = |x| formula.evaluate(&|name| Some(if name == "x" { x } else { y }));
        let bounds = formula.bounds("x");
        assert_eq!(bounds.is_empty(), text.contains("!="), "{text}");
        for bound in bounds {
            let (sum, outward) = match bound {
                Bound::Lower(sum) => (sum, -1),
                Bound::Upper(sum) => (sum, 1),
            };
            // What is written must read back as the same bound.
            let read_back = read(&format!("x <= {sum}")).bounds("x");
            assert_eq!(read_back, [Bound::Upper(sum.clone())]);
            let edge = sum.evaluate(&|_| Some(y)).unwrap();
            assert_eq!(holds(edge), Some(true), "{text}");
            assert_eq!(holds(edge + outward), Some(false), "{text}");
        }
    }
}

#[test]
fn a_comparison_of_floats_stays_opaque() {
    assert!(!Theory::default().implies(&read("!(a < b)"), &read("a >= b")));
}
