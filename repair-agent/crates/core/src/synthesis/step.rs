//! One step: a signature, applied to each choice of operands.

use itertools::{Itertools, chain};
use repair_syntax::source::{Ty, expr};

use super::expression::STEEPNESS;
use super::library::{self, Signature};
use super::{Expression, Synthesiser};

/// How many of the cheapest leaves are tried for one operand, by the number of operands.
const CHOICES: [usize; 4] = [0, 12, 4, 2];
/// Up to this many likely choices cost nothing more.
const FEW: f64 = 2.5;

impl Synthesiser<'_> {
    /// `signature` with each choice of leaves, or with `sole` as its only operand.
    pub(super) fn apply(
        &self,
        signature: &Signature,
        receiver: Option<&Expression>,
        sole: Option<&Expression>,
    ) -> Vec<Expression> {
        let most = CHOICES.get(signature.operands.len()).copied().unwrap_or(0);
        let leaves = |ty: &Ty| {
            let fitting = self.operands(ty).into_iter();
            let useful = fitting.filter(|it| !is_idle(signature, receiver, it));
            useful.take(most).collect_vec()
        };
        let mut choices = match (sole, &signature.operands[..]) {
            (None, all) => all.iter().map(leaves).collect(),
            (Some(sole), [ty]) => vec![self.coerced(sole.clone(), ty)],
            (Some(_), _) => return Vec::new(),
        };
        for (all, name) in choices.iter_mut().zip(&signature.names) {
            all.iter_mut()
                .for_each(|it| it.cost += as_argument(it, name.as_deref()));
        }
        let crowds = choices
            .iter()
            .filter(|_| sole.is_none())
            .map(|it| crowd(it));
        let cost = signature.cost + crowds.sum::<f64>() + f64::from(!signature.has_receiver);
        let step = |chosen: Vec<Expression>| {
            let codes = chosen.iter().map(|it| it.code.clone()).collect_vec();
            let code = library::write(&signature.spelling, receiver.map(|it| &it.code), &codes);
            let all = chain(receiver.cloned(), chosen).collect_vec();
            let cost = cost + all.iter().map(|it| it.cost).sum::<f64>();
            Expression::opaque(code, signature.result.clone(), cost).applying(signature.name(), all)
        };
        let products = choices.into_iter().multi_cartesian_product();
        let distinct = products.filter(|it| it.iter().map(|it| &it.code.text).all_unique());
        distinct.map(step).collect()
    }
}

/// Whether nobody would give `operand` to `signature`, as in `a + 0` or `a.min(a)`.
fn is_idle(signature: &Signature, receiver: Option<&Expression>, operand: &Expression) -> bool {
    let is_signed = receiver.is_some_and(|it| !it.ty.is_unsigned());
    match (operand.code.text.as_str(), signature.spelling.as_str()) {
        ("0", "=" | "[$]") => false,
        ("0", "min($)" | "max($)") => !is_signed,
        ("0", _) => signature.is_standard,
        ("1", "*" | "/" | "%" | "min($)") => true,
        (text, _) => receiver.is_some_and(|it| it.code.text == text.trim_start_matches('&')),
    }
}

/// What is passed to a function mostly has the `name` of its parameter, and is seldom a bare number.
fn as_argument(operand: &Expression, name: Option<&str>) -> f64 {
    match expr::words(&operand.code.text).any(|word| Some(word) == name) {
        true => -0.7,
        false if operand.is_constant() => 0.9,
        false => 0.0,
    }
}

/// The cost that keeps a step from being likelier for having many `choices`.
fn crowd(choices: &[Expression]) -> f64 {
    let odds: f64 = choices.iter().map(Expression::odds).sum();
    (odds / FEW).max(1.0).ln() / STEEPNESS
}
