//! The one synthesiser: builds typed expressions from the bottom up, for fixes, explanations and inferred contracts.
//!
//! Its *leaves* are what can be read at one place. A *step* applies an operator, a method, a function or a variant
//! to them. A sum that has the values of an operand or of a cheaper sum, in all recorded rows, is not built on.

mod conditions;
mod expression;
pub(crate) mod library;
mod operands;
mod reading;
mod step;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::{Itertools, chain};
use repair_model::evidence::{Sample, Term};
use repair_syntax::source::expr::Code;
use repair_syntax::source::{Constant, Function, Program, Receiver, Ty};

use self::library::Signature;
use self::operands::may_give;
pub use expression::{Expression, Row, Undefined};

/// Builds expressions from some leaves.
#[derive(Debug)]
pub struct Synthesiser<'a> {
    leaves: Vec<Expression>,
    /// The function from which the crate's own items are used, if they are.
    home: Option<(&'a Program, &'a Function)>,
    methods: RefCell<HashMap<Ty, Rc<[Signature]>>>,
}

/// The values of `sample` by column.
pub fn row(sample: &Sample) -> Vec<Option<i128>> {
    let width = sample
        .values
        .last_key_value()
        .map_or(0, |(last, _)| last + 1);
    (0..width)
        .map(|it| sample.values.get(&it).copied())
        .collect()
}

/// A leaf for each of a site's `terms` that has a `cost`.
pub fn leaves<'t>(
    terms: impl IntoIterator<Item = &'t Term>,
    cost: impl Fn(&Term) -> Option<f64>,
) -> Vec<Expression> {
    let leaf = |(column, term): (usize, &Term)| {
        Some(Expression::opaque(term.code.clone(), term.ty.clone(), cost(term)?).recorded(column))
    };
    terms.into_iter().enumerate().filter_map(leaf).collect()
}

/// The leaf for `constant`.
pub fn constant(constant: &Constant, cost: f64) -> Expression {
    let leaf = Expression::opaque(Code::atom(&constant.name), constant.ty.clone(), cost);
    constant.value.into_iter().fold(leaf, Expression::fixed)
}

impl<'a> Synthesiser<'a> {
    /// One that knows the standard library, `leaves`, and the numbers 0 and 1.
    pub fn new(leaves: impl IntoIterator<Item = Expression>) -> Self {
        let all = chain(
            leaves,
            [Expression::number(0, 0.5), Expression::number(1, 1.0)],
        )
        .collect_vec();
        let cheapest = all
            .iter()
            .enumerate()
            .sorted_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        let distinct = cheapest
            .unique_by(|it| &it.1.code.text)
            .sorted_by_key(|it| it.0);
        Self {
            leaves: distinct.map(|it| it.1.clone()).collect(),
            home: None,
            methods: RefCell::default(),
        }
    }

    /// The same, which also knows the items of `program` that `function` may use.
    pub fn within(self, program: &'a Program, function: &'a Function) -> Self {
        let home = Some((program, function));
        Self { home, ..self }
    }

    /// The leaf that is written `text`.
    pub fn leaf(&self, text: &str) -> Option<&Expression> {
        self.leaves.iter().find(|it| it.code.text == text)
    }

    /// The leaves that can stand for a `ty`, and the steps that give one.
    pub fn values(&self, ty: &Ty) -> Vec<Expression> {
        let gives = |it: &Signature| !it.is_command && may_give(&it.result, ty);
        let steps = self.variables().flat_map(|it| self.steps(it, &gives));
        let functions = self.functions(ty).into_iter().filter(gives);
        let calls = functions.flat_map(|it| self.apply(&it, None, None));
        let all = chain!(self.leaves.iter().cloned(), steps, calls);
        all.flat_map(|it| self.coerced(it, ty)).collect()
    }

    /// The steps that take `operand`, and whose result `is_wanted`.
    pub fn around(&self, operand: &Expression, is_wanted: &dyn Fn(&Ty) -> bool) -> Vec<Expression> {
        let gives = |it: &Signature| !it.is_command && is_wanted(&it.result);
        let mut steps = self.steps(operand, &gives);
        for receiver in self.variables().filter(|it| !it.ty.peeled().is_scalar()) {
            for signature in self.methods(&receiver.ty).iter().filter(|it| gives(it)) {
                steps.extend(self.apply(signature, Some(receiver), Some(operand)));
            }
        }
        let functions = self.functions(&operand.ty).into_iter().filter(gives);
        steps.extend(functions.flat_map(|it| self.apply(&it, None, Some(operand))));
        steps
    }

    /// The assignments to `place`, and the calls that change it.
    pub fn commands(&self, place: &Expression) -> Vec<Expression> {
        // A method that lends something out does nothing by itself.
        self.steps(place, &|it| {
            it.is_command && !it.result.as_str().starts_with(['&', '*'])
        })
    }

    /// The leaves that vary.
    fn variables(&self) -> impl Iterator<Item = &Expression> {
        self.leaves
            .iter()
            .filter(|it| it.operation().is_none() && !it.columns().is_empty())
    }

    fn steps(
        &self,
        receiver: &Expression,
        is_wanted: &dyn Fn(&Signature) -> bool,
    ) -> Vec<Expression> {
        let methods = self.methods(&receiver.ty);
        let wanted = methods.iter().filter(|it| is_wanted(it));
        wanted
            .flat_map(|it| self.apply(it, Some(receiver), None))
            .collect()
    }

    /// What can be applied to a `ty`. Queries are leaves already.
    fn methods(&self, ty: &Ty) -> Rc<[Signature]> {
        let own = self.home.iter().flat_map(|&(program, home)| {
            let usable = program.methods(ty).filter(move |it| match it.receiver {
                Some(Receiver::Shared) if it.parameters.is_empty() => false,
                receiver => receiver.is_some() && is_usable(program, home, it),
            });
            usable.map(|it| Signature::of_function(program, it, ty, None))
        });
        let mut known = self.methods.borrow_mut();
        let all = known.entry(ty.clone());
        all.or_insert_with(|| chain(Signature::standard(ty), own).collect())
            .clone()
    }

    /// The functions of the home's file and the variants that may give a `ty`.
    fn functions(&self, ty: &Ty) -> Vec<Signature> {
        let Some((program, home)) = self.home else {
            return Vec::new();
        };
        let functions = program.functions().map(|(_, it)| it).filter(|it| {
            let is_near =
                it.node.file == home.node.file && (it.owner.is_some() || it.module == home.module);
            is_near
                && it
                    .owner_name()
                    .is_none_or(|it| it.starts_with(char::is_uppercase))
                && it.receiver.is_none()
                && may_give(&it.output, ty)
                && is_usable(program, home, it)
        });
        let function = |it: &Function| {
            let path = match it.owner_name() {
                None => it.name.clone(),
                owner if owner == home.owner_name() => format!("Self::{}", it.name),
                Some(owner) => format!("{owner}::{}", it.name),
            };
            Signature::of_function(program, it, ty, Some(&path))
        };
        let variants = program
            .variants(ty)
            .iter()
            .map(|it| Signature::of_variant(&ty.peeled(), it));
        chain(functions.map(function), variants).collect()
    }
}

/// Whether a fix in `home` may call `function`.
fn is_usable(program: &Program, home: &Function, function: &Function) -> bool {
    let is_special = function.is_test
        || function.is_hook
        || function.is_async
        || function.is_macro()
        || function.name == "drop";
    // Another trait may not be in scope, and an operator is not called by its name.
    let trait_of = |it: &Function| it.owner.as_ref()?.of_trait.clone();
    let is_in_scope = trait_of(function)
        .is_none_or(|it| it.is("Iterator") || it.is("Default") || Some(it) == trait_of(home));
    !is_special
        && is_in_scope
        && function.node != home.node
        && (!function.is_unsafe || home.is_unsafe)
        && program.may_use(home.node.file, function.reach, function.node.file)
}
