//! Formulas, and reading them from Rust.

use syn::spanned::Spanned;
use syn::{BinOp, Expr, Lit, UnOp};

use super::{Bound, Sum};

/// A condition over boolean and integer terms.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula {
    /// A boolean term, named by its source text.
    Atom(String),
    /// The sum is at most 0.
    AtMostZero(Sum),
    /// The opposite.
    Not(Box<Self>),
    /// Every one of these; true if there is none.
    All(Vec<Self>),
}

impl Formula {
    /// Reads a Rust condition. `is_integer` says which terms are; a comparison of others is an atom.
    pub fn read(text: &str, is_integer: &dyn Fn(&str) -> bool) -> Self {
        match syn::parse_str(text) {
            Ok(expr) => Reader { text, is_integer }.formula(&expr),
            Err(_) => Self::Atom(text.to_owned()),
        }
    }

    /// `left operator right`, for one of Rust's comparisons.
    pub fn compare(left: &Sum, operator: &str, right: &Sum) -> Option<Self> {
        let at_most = |a: &Sum, b| a.plus(-1, b).map(Self::AtMostZero);
        Some(match operator {
            "<=" => at_most(left, right)?,
            ">=" => at_most(right, left)?,
            "<" => at_most(right, left)?.negated(),
            ">" => at_most(left, right)?.negated(),
            "==" => Self::All(vec![at_most(left, right)?, at_most(right, left)?]),
            _ => Self::compare(left, "==", right)?.negated(),
        })
    }

    /// The opposite.
    pub fn negated(self) -> Self {
        if let Self::Not(inner) = self {
            *inner
        } else {
            Self::Not(self.into())
        }
    }

    /// If this holds, so does `other`.
    pub fn implying(self, other: Self) -> Self {
        Self::All(vec![self, other.negated()]).negated()
    }

    /// Whether it holds, if `value` knows enough of its terms. Booleans are 0 and 1.
    pub fn evaluate(&self, value: &dyn Fn(&str) -> Option<i128>) -> Option<bool> {
        match self {
            Self::Atom(name) => value(name).map(|it| it != 0),
            Self::AtMostZero(sum) => sum.evaluate(value).map(|it| it <= 0),
            Self::Not(inner) => inner.evaluate(value).map(|it| !it),
            Self::All(parts) => {
                let values: Vec<_> = parts.iter().map(|part| part.evaluate(value)).collect();
                if values.contains(&Some(false)) {
                    Some(false)
                } else {
                    values.iter().all(Option::is_some).then_some(true)
                }
            }
        }
    }

    /// The bounds that it sets on `variable`, as far as it is a conjunction of inequalities.
    pub fn bounds(&self, variable: &str) -> Vec<Bound> {
        match self {
            Self::AtMostZero(sum) => sum.bound(variable).into_iter().collect(),
            Self::Not(inner) => match &**inner {
                Self::AtMostZero(sum) => {
                    let opposite = sum.opposite();
                    Vec::from_iter(opposite.and_then(|it| it.bound(variable)))
                }
                _ => Vec::new(),
            },
            Self::All(parts) => parts.iter().flat_map(|it| it.bounds(variable)).collect(),
            Self::Atom(_) => Vec::new(),
        }
    }

    /// The names of its terms, as often as they stand in it.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Atom(name) => vec![name],
            Self::AtMostZero(sum) => sum.names().collect(),
            Self::Not(inner) => inner.names(),
            Self::All(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }

    /// Its atoms and inequalities.
    pub(super) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::All(parts) => parts.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    is_integer: &'a dyn Fn(&str) -> bool,
}

impl Reader<'_> {
    fn formula(&self, expr: &Expr) -> Formula {
        self.compound(expr)
            .unwrap_or_else(|| Formula::Atom(self.text(expr)))
    }

    /// `None` if `expr` is opaque.
    fn compound(&self, expr: &Expr) -> Option<Formula> {
        let read = |part| self.formula(part);
        Some(match expr {
            Expr::Paren(it) => read(&it.expr),
            Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => read(&it.expr).negated(),
            Expr::Lit(it) if let Lit::Bool(truth) = &it.lit => {
                let always = Formula::All(Vec::new());
                if truth.value {
                    always
                } else {
                    always.negated()
                }
            }
            Expr::Call(it) if self.text(&it.func) == "implies" && it.args.len() == 2 => {
                read(&it.args[0]).implying(read(&it.args[1]))
            }
            Expr::Binary(it) => match self.text(&it.op).as_str() {
                "&&" => Formula::All(vec![read(&it.left), read(&it.right)]),
                "||" => read(&it.left).negated().implying(read(&it.right)),
                operator @ ("<" | "<=" | ">" | ">=" | "==" | "!=") => {
                    self.comparison(&it.left, operator, &it.right)?
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn comparison(&self, left: &Expr, operator: &str, right: &Expr) -> Option<Formula> {
        let (left, right) = (self.sum(left), self.sum(right));
        // Both sides have one type, so one integer among them settles it.
        let is_integer = |sum: &Sum| sum.as_number().is_some() || sum.names().any(self.is_integer);
        Formula::compare(&left, operator, &right)
            .filter(|_| is_integer(&left) || is_integer(&right))
    }

    fn sum(&self, expr: &Expr) -> Sum {
        let read = match expr {
            Expr::Paren(it) => Some(self.sum(&it.expr)),
            Expr::Lit(it) if let Lit::Int(number) = &it.lit => {
                number.base10_parse().ok().map(Sum::number)
            }
            Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => {
                Sum::default().plus(-1, &self.sum(&it.expr))
            }
            Expr::Binary(it) => {
                let (left, right) = (self.sum(&it.left), self.sum(&it.right));
                match (it.op, left.as_number(), right.as_number()) {
                    (BinOp::Add(_), ..) => left.plus(1, &right),
                    (BinOp::Sub(_), ..) => left.plus(-1, &right),
                    (BinOp::Mul(_), Some(factor), _) => Sum::default().plus(factor, &right),
                    (BinOp::Mul(_), _, Some(factor)) => Sum::default().plus(factor, &left),
                    _ => Some(Sum::term(&format!("({})", self.text(expr)))),
                }
            }
            _ => None,
        };
        read.unwrap_or_else(|| Sum::term(&self.text(expr)))
    }

    fn text(&self, node: &impl Spanned) -> String {
        self.text[node.span().byte_range()].to_owned()
    }
}
