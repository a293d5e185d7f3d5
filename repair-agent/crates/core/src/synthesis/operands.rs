//! What can stand where a value of some type is wanted.

use itertools::{Itertools, chain};
use repair_syntax::source::Ty;
use repair_syntax::source::expr::Code;

use super::{Expression, Synthesiser};

impl Synthesiser<'_> {
    /// The leaves and the plain variants that can stand for a `ty`, cheapest first.
    pub(super) fn operands(&self, ty: &Ty) -> Vec<Expression> {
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
    pub(super) fn coerced(&self, value: Expression, wanted: &Ty) -> Vec<Expression> {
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
}

/// Whether `coerced` may make a `wanted` of a `ty`.
pub(super) fn may_give(ty: &Ty, wanted: &Ty) -> bool {
    let is_wrapped = wanted.head() == "Option" && wanted.arguments().iter().any(|it| ty.fits(it));
    ty.peeled().fits(&wanted.peeled())
        || (ty.is_text() && wanted.is_text())
        || is_wrapped
        || wanted.is("_")
}
