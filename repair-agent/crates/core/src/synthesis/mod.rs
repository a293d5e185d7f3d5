//! The one synthesiser: builds typed expressions from the bottom up, for fixes, explanations and inferred contracts.
//!
//! Its *leaves* are what can be read at one place. A *step* applies an operator, a method, a function or a variant
//! to them. A step that has the values of an operand or of a cheaper step, in all recorded rows, is not built on.

mod conditions;
mod expression;
pub(crate) mod library;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::{Itertools, chain};
use repair_model::evidence::{Sample, Term};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Constant, Function, Kind, Node, Program, Receiver, Ty};

use self::expression::STEEPNESS;
use self::library::Signature;
pub use expression::{Expression, Row, Undefined};

/// How many of the cheapest leaves are tried for one operand, by the number of operands.
const CHOICES: [usize; 4] = [0, 12, 4, 2];
/// Up to this many likely choices cost nothing more.
const FEW: f64 = 2.5;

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

    /// `node` in terms of the leaves, as far as that goes. It costs nothing, being there already.
    pub fn read(&self, node: Node<'_>, ty: &dyn Fn(Node<'_>) -> Option<Ty>) -> Expression {
        let node = expr::unparenthesised(node);
        let leaf = self.leaf(node.text());
        let known = leaf.map(|it| it.ty.clone()).or_else(|| ty(node));
        let whole = Expression::opaque(Code::of(node), known.unwrap_or_else(Ty::unknown), 0.0);
        let is_logical =
            node.kind() == Kind::Unary && node.label() == "!" && !whole.ty.is_integer();
        match (
            leaf,
            expr::scalar(node.text()).filter(|_| node.kind() == Kind::Literal),
        ) {
            (Some(leaf), _) if leaf.is_constant() || !leaf.columns().is_empty() => {
                leaf.clone().dearer(-leaf.cost)
            }
            (_, Some((_, value))) => whole.fixed(value),
            _ if is_logical || matches!(node.kind(), Kind::Binary | Kind::MethodCall) => whole
                .applying(
                    node.label(),
                    node.children().map(|it| self.read(it, ty)).collect(),
                ),
            _ => whole,
        }
    }

    /// The same for some `texts`, each with its type. There are none if one of them is no expression.
    pub fn read_texts(&self, texts: &[(&str, &Ty)]) -> Vec<Expression> {
        let list = texts.iter().map(|it| it.0).join(", ");
        let parsed = Some(list)
            .filter(|it| !it.is_empty())
            .and_then(|it| Program::lone(&format!("fn f() {{ ({it},) }}")).ok());
        let mut nodes = parsed
            .iter()
            .flat_map(Program::files)
            .flat_map(|it| it.root().descendants());
        let parts = nodes
            .find(|it| it.kind() == Kind::Tuple)
            .into_iter()
            .flat_map(Node::children);
        let read = |(node, &(_, ty)): (Node<'_>, &(_, &Ty))| {
            self.read(node, &|it| {
                (it == expr::unparenthesised(node)).then(|| ty.clone())
            })
        };
        parts.zip(texts).map(read).collect()
    }

    /// Whether `expression`, which was read, is a leaf or two steps at most from some.
    pub fn may_build(&self, expression: &Expression) -> bool {
        let is_leaf = |it: &Expression| self.leaf(&it.code.text).is_some();
        let is_step = |it: &Expression, is_operand: &dyn Fn(&Expression) -> bool| {
            let is_known = |name: &str| {
                !name.starts_with(char::is_alphabetic)
                    || library::knows(name)
                    || ["len", "is_empty", "is_none", "is_some"].contains(&name)
            };
            is_leaf(it)
                || it.operation().is_some_and(|(name, operands)| {
                    is_known(name) && operands.iter().all(is_operand)
                })
        };
        is_step(expression, &|it| is_step(it, &is_leaf))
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

    /// `signature` with each choice of leaves, or with `sole` as its only operand.
    fn apply(
        &self,
        signature: &Signature,
        receiver: Option<&Expression>,
        sole: Option<&Expression>,
    ) -> Vec<Expression> {
        let Signature {
            spelling, operands, ..
        } = signature;
        let is_idle = |it: &Expression| {
            let is_neutral = match it.code.text.as_str() {
                "0" => {
                    let is_signed = receiver.is_some_and(|it| !it.ty.is_unsigned());
                    signature.is_standard
                        && !(["=", "[$]"].contains(&&**spelling)
                            || (is_signed && spelling.starts_with('m')))
                }
                "1" => ["*", "/", "%", "min($)"].contains(&&**spelling),
                _ => false,
            };
            is_neutral
                || receiver.is_some_and(|own| own.code.text == it.code.text.trim_start_matches('&'))
        };
        let choices = |ty: &Ty| match sole {
            Some(sole) if operands.len() == 1 => self.coerced(sole.clone(), ty),
            Some(_) => Vec::new(),
            None => {
                let fitting = self.operands(ty).into_iter().filter(|it| !is_idle(it));
                fitting
                    .take(CHOICES.get(operands.len()).copied().unwrap_or(0))
                    .collect()
            }
        };
        if sole.is_some() && operands.is_empty() {
            return Vec::new();
        }
        let mut choices = operands.iter().map(choices).collect_vec();
        // What is passed to a function mostly has the name of its parameter, and is seldom a bare number.
        for (all, name) in choices.iter_mut().zip(&signature.names) {
            for it in all {
                let is_namesake =
                    expr::words(&it.code.text).any(|word| Some(word) == name.as_deref());
                it.cost += if is_namesake {
                    -0.7
                } else if it.is_constant() {
                    0.9
                } else {
                    0.0
                };
            }
        }
        // A step is no likelier for having many operands to choose from.
        let crowd = |all: &Vec<Expression>| {
            (all.iter().map(Expression::odds).sum::<f64>() / FEW)
                .max(1.0)
                .ln()
                / STEEPNESS
        };
        let own_cost = signature.cost
            + choices
                .iter()
                .filter(|_| sole.is_none())
                .map(crowd)
                .sum::<f64>()
            + f64::from(u8::from(!signature.has_receiver));
        let step = |chosen: Vec<Expression>| {
            let codes = chosen.iter().map(|it| it.code.clone()).collect_vec();
            let code = library::write(spelling, receiver.map(|it| &it.code), &codes);
            let all = chain(receiver.cloned(), chosen).collect_vec();
            let cost = own_cost + all.iter().map(|it| it.cost).sum::<f64>();
            // The crate's own `min` may mean anything.
            let name = if signature.is_standard {
                signature.name()
            } else {
                spelling
            };
            Expression::opaque(code, signature.result.clone(), cost).applying(name, all)
        };
        let products = choices.into_iter().multi_cartesian_product();
        let distinct = products.filter(|it| it.iter().map(|it| &it.code.text).all_unique());
        distinct.map(step).collect()
    }

    /// The leaves and the plain variants that can stand for a `ty`, cheapest first.
    fn operands(&self, ty: &Ty) -> Vec<Expression> {
        let leaves = self
            .leaves
            .iter()
            .filter(|it| may_give(&it.ty, ty))
            .cloned();
        let variants = self
            .home
            .iter()
            .flat_map(|(program, _)| program.variants(ty));
        let plain = variants.filter(|it| it.fields.is_empty());
        let plain = plain.map(|it| format!("{}::{}", ty.head(), it.name));
        let neutral: &[&str] = match ty.head() {
            "bool" => &["false", "true"],
            "Option" => &["None"],
            _ => &[],
        };
        let constants = chain(plain, neutral.iter().map(|&it| it.to_owned())).map(|text| {
            let value = text.parse::<bool>().map(i128::from);
            let constant = Expression::opaque(Code::atom(text), ty.peeled(), 0.9);
            value.into_iter().fold(constant, Expression::fixed)
        });
        let fitting = chain(leaves, constants).flat_map(|it| self.coerced(it, ty));
        fitting
            .sorted_by(|a, b| a.cost.total_cmp(&b.cost))
            .collect()
    }

    /// The ways in which `value` can stand for a `wanted`: as it is, lent, copied or wrapped.
    fn coerced(&self, value: Expression, wanted: &Ty) -> Vec<Expression> {
        let (ty, code) = (&value.ty, &value.code);
        let as_code =
            |code: Code, cost| vec![Expression::opaque(code, wanted.clone(), value.cost + cost)];
        let is_place =
            !value.columns().is_empty() && value.operation().is_none() && !code.text.ends_with(')');
        match wanted.referent() {
            _ if wanted.is("_") => Vec::from_iter(
                (code.text.starts_with(['"', '\'']) || ty.is("&str")).then_some(value),
            ),
            None if ty.fits(wanted) && is_place && !self.is_copy(ty) => {
                let moved = (!code.text.contains('.')).then(|| value.clone());
                chain(moved, as_code(code.dot("clone()"), 0.1)).collect()
            }
            _ if ty.fits(wanted) => vec![value],
            Some(inner)
                if ty.referent().is_none()
                    && (ty.fits(&inner) || (ty.is_text() && inner.is_text())) =>
            {
                let sign = if wanted.is_mutable_reference() {
                    "&mut "
                } else {
                    "&"
                };
                as_code(code.prefixed(sign), 0.0)
            }
            Some(inner) if ty.is_text() && inner.is_text() && !wanted.is_mutable_reference() => {
                vec![value]
            }
            None if ty.is_text() && wanted.is_text() => as_code(code.dot("to_string()"), 0.1),
            None if ty.peeled().fits(wanted) && !self.is_copy(wanted) => {
                as_code(code.dot("clone()"), 0.1)
            }
            None if wanted.head() == "Option"
                && wanted.arguments().iter().any(|it| ty.fits(it)) =>
            {
                as_code(Code::atom(format!("Some({})", code.text)), 0.3)
            }
            _ => Vec::new(),
        }
    }

    /// Whether a `ty` may be `Copy`.
    fn is_copy(&self, ty: &Ty) -> bool {
        let derives = self.home.and_then(|(program, _)| program.derives(ty));
        let is_own_copy = derives.is_none_or(|all| all.iter().any(|it| it == "Copy"));
        ty.referent().is_some()
            || (!ty.is_collection()
                && is_own_copy
                && ty.arguments().iter().all(|it| self.is_copy(it)))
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

/// Whether [`Synthesiser::coerced`] may make a `wanted` of a `ty`.
fn may_give(ty: &Ty, wanted: &Ty) -> bool {
    let is_wrapped = wanted.head() == "Option" && wanted.arguments().iter().any(|it| ty.fits(it));
    ty.peeled().fits(&wanted.peeled())
        || (ty.is_text() && wanted.is_text())
        || is_wrapped
        || wanted.is("_")
}

/// Whether a fix in `home` may call `function`.
fn is_usable(program: &Program, home: &Function, function: &Function) -> bool {
    let is_special =
        function.is_test || function.is_async || function.is_macro() || function.name == "drop";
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
