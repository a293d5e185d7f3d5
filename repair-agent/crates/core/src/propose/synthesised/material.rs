//! What the synthesiser has to work with at a site, and what the recorded values say of its results.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::{Itertools, chain};
use repair_model::evidence::{Sample, Term};
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, Ty, apply, type_of};

use crate::diagnose::{definition, on};
use crate::propose::{Proposal, SiteContext, nodes};
use crate::synthesis::{self, Expression, Synthesiser, Undefined};

/// How many distinct states of each kind are looked at, and how many expressions are taken from elsewhere.
const MOST_STATES: usize = 48;
const MOST_BORROWED: usize = 60;

/// The distinct states in which tests came to a site.
#[derive(Debug, Default)]
pub(crate) struct States {
    failing: Vec<Vec<Option<i128>>>,
    passing: Vec<Vec<Option<i128>>>,
}

impl States {
    pub fn new<'a>(
        failing: impl Iterator<Item = &'a Sample>,
        passing: impl Iterator<Item = &'a Sample>,
    ) -> Self {
        fn rows<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<Vec<Option<i128>>> {
            let distinct = samples.unique_by(|it| &it.values).take(MOST_STATES);
            distinct.map(synthesis::row).collect()
        }
        Self {
            failing: rows(failing),
            passing: rows(passing),
        }
    }

    /// Whether the value of `expression` is known where a test fails.
    pub fn know(&self, expression: &Expression) -> bool {
        self.failing
            .iter()
            .any(|it| expression.value(it) != Err(Undefined::Unknown))
    }

    /// How much they speak for `new` in place of `old`; 1 if they say nothing.
    ///
    /// A fix must change some value of a failing test, and seldom changes those of the passing ones.
    pub fn support(&self, old: &Expression, new: &Expression) -> f64 {
        let tally = |rows: &[Vec<_>]| {
            let pairs = rows.iter().map(|it| [old.value(it), new.value(it)]);
            let known = pairs.filter(|it| !it.contains(&Err(Undefined::Unknown)));
            known.fold((0.0_f64, 0.0), |(all, kept), [a, b]| {
                (all + 1.0, kept + f64::from(u8::from(a == b)))
            })
        };
        match tally(&self.failing) {
            (0.0, _) => 1.0,
            // Not every visit is recorded.
            (all, kept) if all == kept => (0.02 * all).min(0.5),
            _ => match tally(&self.passing) {
                (all, kept) if all == kept => 1.2 + 2.0 * all.ln_1p(),
                (all, kept) => 0.4 + 0.5 * kept / all,
            },
        }
    }
}

/// Divides `prior` by the weights of `choices`, leaves a part for what none of them is, and keeps the `most` likeliest.
pub(crate) fn shares<T>(
    choices: impl IntoIterator<Item = (T, f64)>,
    prior: f64,
    most: usize,
) -> Vec<(T, f64)> {
    let mut choices = Vec::from_iter(choices);
    choices.sort_by(|a, b| b.1.total_cmp(&a.1));
    choices.truncate(most);
    let total = 2.0 + choices.iter().map(|it| it.1).sum::<f64>();
    choices
        .into_iter()
        .map(|(it, weight)| (it, prior * weight / total))
        .collect()
}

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

    /// Weighs each of `proposals` that changes a calculation by what it does to the recorded values of that.
    pub(crate) fn weigh_by_values(&self, proposals: &mut [Proposal]) {
        let is_calculation = |it: &Node<'_>| {
            matches!(
                it.kind(),
                Kind::Binary | Kind::Unary | Kind::Paren | Kind::Literal
            )
        };
        let mut known = HashMap::new();
        let mut changes = Vec::new();
        for proposal in proposals {
            let changed = self.node.file.covering(&expr::extent(&proposal.edits));
            let around = chain(
                [changed],
                changed.ancestors().skip(1).take_while(is_calculation),
            );
            let wholes = around
                .filter(|&it| expr::is_expression(it) && it.kind() != Kind::Block)
                .collect_vec();
            let whole = wholes.into_iter().rev().find_map(|whole| {
                let old = known.entry(whole.id()).or_insert_with(|| {
                    Some(self.read(whole)).filter(|it| self.states.know(it) && !it.is_constant())
                });
                Some((whole, old.clone()?))
            });
            if let Some((whole, old)) = whole {
                let start = whole.range().start;
                let inner = |it: &Edit| {
                    Edit::replace(it.range.start - start..it.range.end - start, &it.text)
                };
                let text = apply(
                    whole.text(),
                    &proposal.edits.iter().map(inner).collect_vec(),
                );
                changes.push((proposal, old, text));
            }
        }
        let news = self.synthesiser().read_texts(
            &changes
                .iter()
                .map(|it| (it.2.as_str(), &it.1.ty))
                .collect_vec(),
        );
        for ((proposal, old, _), new) in changes.into_iter().zip(news) {
            // Most edits that pass the tests spare their values, so that says little of which is right.
            proposal.prior *= self.states.support(&old, &new).sqrt().min(1.5);
        }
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

#[test]
fn values_speak_for_what_changes_only_the_failing_runs() {
    let variable = |name, at| Expression::opaque(Code::atom(name), Ty::new("u8"), 1.0).recorded(at);
    let states = States {
        failing: vec![[1, 1, 2, 2].map(Some).into()],
        passing: vec![[5, 5, 5, 6].map(Some).into()],
    };
    let [idle, apt, disturbing, unknown] =
        [1, 2, 3, 4].map(|at| states.support(&variable("old", 0), &variable("new", at)));
    assert!(idle < disturbing && disturbing < unknown && unknown < apt);
}
