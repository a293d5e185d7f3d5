//! What the synthesiser has to work with at a site.

use std::cmp::Reverse;

use itertools::{Itertools, chain};
use repair_model::evidence::Term;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Ty, type_of};

use crate::diagnose::{definition, on};
use crate::propose::{SiteContext, nodes};
use crate::synthesis::{self, Expression, Synthesiser};

/// How many expressions are taken from elsewhere.
const MOST_BORROWED: usize = 60;

impl<'a> SiteContext<'a> {
    /// One for the site's terms, the function's literals, the file's constants, and expressions from nearby.
    pub(crate) fn synthesiser(&self) -> &Synthesiser<'a> {
        self.synthesiser.get_or_init(|| {
            let literal = |node: Node<'_>| match expr::scalar(node.text()) {
                Some((ty, value)) => {
                    Some(Expression::opaque(Code::of(node), Ty::new(ty), 1.3).fixed(value))
                }
                None => (node.text().starts_with('"') && node.parent_kind() != Some(Kind::Macro))
                    .then(|| Expression::opaque(Code::of(node), Ty::new("&str"), 1.5)),
            };
            let mut terms = synthesis::leaves(&self.terms, |it| {
                (!self.is_alias(it)).then(|| self.cost(it))
            });
            // What belongs to the nearest variable reads best on the left of a comparison.
            terms.sort_by_cached_key(|it| Reverse(self.terms[it.columns()[0]].root));
            let own = chain!(
                terms,
                nodes::of_kind(self.body(), Kind::Literal).filter_map(literal),
                self.constants().map(|it| synthesis::constant(it, 1.2)),
            );
            let own = own.collect_vec();
            let borrowed = self.borrowed(&Synthesiser::new(own.clone()));
            Synthesiser::new(chain(own, borrowed)).within(self.program, self.function)
        })
    }

    /// `node` as the synthesiser sees it.
    pub(crate) fn read(&self, node: Node<'_>) -> Expression {
        self.synthesiser().read(node, &|it| self.ty(it).cloned())
    }

    /// Whether `term` is a query that only reads another term, and the function does not use it.
    fn is_alias(&self, term: &Term) -> bool {
        let meaning = || {
            let (object, name) = term.code.text.strip_suffix("()")?.rsplit_once('.')?;
            let object = self.terms.iter().find(|it| it.code.text == object)?;
            let query = self
                .program
                .methods(&object.ty)
                .find(|it| it.name == name)?;
            Some(on(definition(self.program, query)?, &object.code))
        };
        term.is_observed
            && meaning().is_some_and(|code| self.terms.iter().any(|it| it.code == code))
            && !nodes::mentions(self.body(), &[&term.code.text])
    }

    /// What the function already speaks of is likelier to be meant than what is merely in reach, unless it was forgotten.
    fn cost(&self, term: &Term) -> f64 {
        let is_used = nodes::mentions(self.body(), &[&term.code.text]);
        // Most cases that are forgotten are those of nothing at all.
        let boundaries = ["is_empty()", "is_zero()", "is_none()"];
        let is_boundary = boundaries.iter().any(|call| term.code.text.ends_with(call));
        let is_forgotten = self.is_unused(term) && !term.code.text.starts_with('_');
        let discount = u8::from(is_used) + u8::from(is_boundary) + 3 * u8::from(is_forgotten);
        [0.95, 1.25, 1.5, 1.8][term.depth.min(3)] - 0.2 * f64::from(discount)
    }

    /// The short expressions of related functions, in the variables of the site.
    fn borrowed(&self, own: &Synthesiser<'_>) -> Vec<Expression> {
        let mut borrowed = Vec::new();
        for (donor, origin, kinship) in self.donors().filter(|it| it.2 >= 0.5) {
            let size = origin.descendants().count();
            if size > 10
                || origin.kind() == Kind::Statement
                || self.program.site_around(origin) == Some(self.site)
            {
                continue;
            }
            let is_test = expr::is_condition(origin)
                || matches!(origin.parent().map(Node::label), Some("&&" | "||" | "!"));
            let declared = || type_of(self.program, origin).or(is_test.then(Ty::boolean));
            let Some(ty) = self
                .ty(origin)
                .cloned()
                .or_else(declared)
                .filter(|it| !it.is("()"))
            else {
                continue;
            };
            for (code, share) in self
                .transplants(donor)
                .filter(|it| !it.0.text.contains(['\n', '$']))
            {
                borrowed.push((
                    code.text,
                    ty.clone(),
                    0.9 + 0.05 * size as f64 - 0.5 * (kinship * share).ln(),
                ));
            }
        }
        borrowed.sort_by(|a, b| a.2.total_cmp(&b.2));
        let borrowed = borrowed
            .iter()
            .unique_by(|it| &it.0)
            .take(MOST_BORROWED)
            .collect_vec();
        let texts = borrowed
            .iter()
            .map(|it| (it.0.as_str(), &it.1))
            .collect_vec();
        let read = own.read_texts(&texts).into_iter().zip(borrowed);
        read.map(|(expression, it)| expression.dearer(it.2))
            .collect()
    }
}
