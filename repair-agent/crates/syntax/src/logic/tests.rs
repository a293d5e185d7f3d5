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
    let holds = |values: &[i128; 4]| {
        formula.evaluate(&|name| {
            ["x", "y", "p", "q"]
                .iter()
                .position(|it| *it == name)
                .map(|at| values[at])
        })
    };
    iproduct!(-4..=4, -4..=4, 0..=1, 0..=1)
        .map(<[i128; 4]>::from)
        .filter(|it| holds(it).unwrap())
        .collect()
}

fn comparison(random: &mut Rng, sides: &[&str]) -> String {
    let operator = random.choice(["<", "<=", ">", ">=", "==", "!="]).unwrap();
    format!(
        "{} {operator} {} + {}",
        random.choice(sides).unwrap(),
        random.choice(["y", "0"]).unwrap(),
        random.i8(-3..=3)
    )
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
        let sides: &[_] = if round % 2 == 0 {
            &["x"]
        } else {
            &["x", "2 * x", "x + y", "3 * y - x"]
        };
        let texts = [(); 2].map(|()| condition(&mut random, sides, 2));
        let [premise, conclusion] = texts.each_ref().map(|text| read(text));
        let truth = models(&Formula::All(vec![
            premise.clone(),
            conclusion.clone().negated(),
        ]))
        .is_empty();
        let claim = small().implies(&premise, &conclusion);
        assert!(
            if round % 2 == 0 {
                claim == truth
            } else {
                !claim || truth
            },
            "{texts:?}"
        );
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
        let kept: Vec<_> = small()
            .prune(&formulas.iter().collect::<Vec<_>>())
            .into_iter()
            .map(|at| models(&formulas[at]))
            .collect();
        for meaning in formulas.iter().map(models) {
            let says_something = !meaning.is_empty() && meaning.len() < 9 * 9 * 4;
            assert_eq!(
                kept.iter().filter(|it| **it == meaning).count(),
                usize::from(says_something)
            );
        }
        for (at, earlier) in kept.iter().enumerate() {
            assert!(
                kept[at + 1..]
                    .iter()
                    .all(|later| !later.iter().all(|it| earlier.contains(it)))
            );
        }
    }
}

#[test]
fn a_bound_is_the_last_value_that_satisfies_its_inequality() {
    let mut random = Rng::with_seed(7);
    for _ in 0..300 {
        let text = comparison(&mut random, &["x", "x + y", "1 - x"]);
        let (formula, y) = (read(&text), random.i128(-4..=4));
        let holds = |x| {
            formula
                .evaluate(&|name| Some(if name == "x" { x } else { y }))
                .unwrap()
        };
        assert_eq!(
            formula.bounds("x").is_empty(),
            text.contains("!="),
            "{text}"
        );
        for bound in formula.bounds("x") {
            let (Bound::Lower(sum) | Bound::Upper(sum)) = &bound;
            // What is written must read back as the same bound.
            assert_eq!(
                read(&format!("x <= {sum}")).bounds("x"),
                [Bound::Upper(sum.clone())]
            );
            let (edge, outward) = (
                sum.evaluate(&|_| Some(y)).unwrap(),
                if matches!(bound, Bound::Lower(_)) {
                    -1
                } else {
                    1
                },
            );
            assert!(holds(edge) && !holds(edge + outward), "{text}");
        }
    }
}

#[test]
fn a_comparison_of_floats_stays_opaque() {
    assert!(!Theory::default().implies(&read("!(a < b)"), &read("a >= b")));
}
