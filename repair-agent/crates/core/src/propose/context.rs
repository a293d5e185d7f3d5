//! A suspect site, with all that a strategy may know about it.

use itertools::Itertools;
use repair_model::evidence::{Term, Types, terms};
use repair_model::fault::{Breach, Symptom};
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{
    Edit, Function, Kind, Node, Program, SiteId, SiteKind, Ty, layout, scope,
};

use super::{Donors, Proposal};
use crate::diagnose::{Background, Model, Profile, RequiredCondition};

/// What is known beyond the source.
#[derive(Debug, Clone, Copy)]
pub struct FaultContext<'a> {
    /// The types.
    pub types: &'a Types,
    /// Which command leads to which state.
    pub model: &'a Model,
    /// The crate's own code, as material.
    pub donors: &'a Donors,
    /// The known ways to panic.
    pub patterns: &'a PatternSet,
    /// The failure.
    pub symptom: Option<&'a Symptom>,
    /// The body of a test that fails so.
    pub test: Option<Node<'a>>,
    /// What sets the failing state apart at the site.
    pub profile: Option<&'a Profile>,
}

/// A condition that marks the failing state.
#[derive(Debug)]
pub(crate) struct Failing {
    pub code: Code,
    pub opposite: Code,
    /// How far it can be trusted to be the cause, up to 1.
    pub weight: f64,
}

/// A site and its context. Types may be missing, and so may the failure.
#[derive(Debug)]
pub struct SiteContext<'a> {
    pub(crate) program: &'a Program,
    pub(crate) types: &'a Types,
    pub(crate) symptom: Option<&'a Symptom>,
    pub(crate) test: Option<Node<'a>>,
    pub(crate) model: &'a Model,
    pub(crate) donors: &'a Donors,
    pub(crate) patterns: &'a PatternSet,
    pub(crate) profile: Option<&'a Profile>,
    pub(crate) background: Background,
    pub(crate) site: SiteId,
    pub(crate) node: Node<'a>,
    pub(crate) function: &'a Function,
    pub(crate) terms: Vec<Term>,
}

impl<'a> SiteContext<'a> {
    /// Looks around `site`.
    pub fn new(
        program: &'a Program,
        site: SiteId,
        FaultContext {
            types,
            model,
            donors,
            patterns,
            test,
            symptom,
            profile,
        }: FaultContext<'a>,
    ) -> Self {
        let (node, function) = (
            program.node(program[site].node),
            &program[program[site].function],
        );
        let terms = terms::at(program, types, site);
        let background = Background::new(program, terms.iter());
        Self {
            program,
            types,
            symptom,
            test,
            model,
            donors,
            patterns,
            profile,
            background,
            site,
            node,
            function,
            terms,
        }
    }

    /// What the failing code needed, if that can be said here.
    pub(crate) fn need(&self) -> Option<RequiredCondition<'a>> {
        RequiredCondition::of(self.program, self.types, self.symptom?)
            .filter(|it| it.is_nameable_at(self.program, self.site))
    }

    /// The broken contract, if the body of this function is to blame for it.
    pub(crate) fn own_breach(&self) -> Option<&'a Breach> {
        let breach = self.symptom?.breach.as_ref();
        breach.filter(|it| it.blames_body && it.function == self.program[self.site].function)
    }

    /// The clause that this function broke on its way out, if the site is its last chance to keep it.
    pub(crate) fn owed(&self) -> Option<Node<'a>> {
        let breach = self.own_breach()?;
        self.is_at_end_of_block()
            .then(|| self.program.node(breach.conjunct))
    }

    /// The violated clause, then the fault profile.
    pub(crate) fn failing(&self) -> Vec<Failing> {
        let need = self.need().map(|it| Failing {
            code: it.unmet,
            opposite: it.met,
            weight: 1.0,
        });
        let owed = self.owed().filter(|it| {
            it.descendants()
                .all(|it| !["old", "ret", "implies"].contains(&it.text()))
        });
        let owed = owed.map(|it| Failing {
            code: expr::negation(it, &|_| None),
            opposite: Code::of(it),
            weight: 0.3,
        });
        let causes = self
            .profile
            .iter()
            .flat_map(|it| &it.causes)
            .zip(1..)
            .map(|(cause, rank)| {
                // What merely tells a few runs apart may do so by chance, and a comparison more easily than a query.
                let support = cause.passing as f64 / (cause.passing as f64 + 10.0);
                let trust = if cause.is_sufficient {
                    0.9
                } else if cause.predicate.code.text.contains(' ') {
                    0.06 * support
                } else {
                    0.25 * support
                };
                Failing {
                    code: cause.predicate.code.clone(),
                    opposite: cause.predicate.opposite.clone(),
                    weight: trust / f64::from(rank),
                }
            });
        need.into_iter()
            .chain(owed)
            .chain(causes)
            .unique_by(|it| it.code.text.clone())
            .collect()
    }

    /// Whether nothing follows the site in its block but the block's value, or a `return`.
    pub(crate) fn is_at_end_of_block(&self) -> bool {
        match self.program[self.site].kind {
            SiteKind::End => true,
            SiteKind::Statement => self.is_value(),
            SiteKind::Expression => false,
        }
    }

    /// Whether the site is the last of a block that gives a value, or is left by a jump.
    pub(crate) fn is_value(&self) -> bool {
        self.node.next().is_none()
            && self
                .node
                .parent()
                .is_some_and(|block| !self.program.has_end_site(block))
    }

    /// The operation that panicked, if the site evaluates it.
    pub(crate) fn failing_node(&self) -> Option<Node<'a>> {
        let (file, range) = self.symptom?.place.as_ref()?;
        Some(self.program[*file].covering(range))
            .filter(|&it| self.program.site_around(it) == Some(self.site))
    }

    /// Whether the failing test expects a panic.
    pub(crate) fn wants_panic(&self) -> bool {
        self.symptom.is_some_and(Symptom::wants_panic)
    }

    /// Whether to leave here when `failing` holds is to do nothing at all, in a way that no sibling does.
    pub(crate) fn would_idle(&self, failing: &Code) -> bool {
        let mut earlier = std::iter::successors(self.node.previous(), |it| it.previous());
        let is_first = self
            .node
            .parent()
            .is_some_and(|it| it.id() == self.function.body)
            && earlier.all(|it| it.kind() == Kind::Let);
        let siblings = self
            .function
            .owner
            .iter()
            .flat_map(|it| self.program.methods(&it.ty));
        let mut guards =
            siblings.filter_map(|it| self.program.node(it.body).child(0)?.child(0)?.operands());
        is_first
            && !guards
                .any(|(condition, block)| condition.text() == failing.text && expr::diverges(block))
    }

    /// The body of the site's function.
    pub(crate) fn body(&self) -> Node<'a> {
        self.program.node(self.function.body)
    }

    /// The expressions that the site evaluates.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.program
            .own_nodes(self.site)
            .filter(|&node| expr::is_expression(node))
    }

    /// Those of them that are of `kind`.
    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.expressions().filter(move |node| node.kind() == kind)
    }

    pub(crate) fn ty(&self, node: Node<'_>) -> Option<&'a Ty> {
        self.types.of(node)
    }

    pub(crate) fn value(&self, node: Node<'_>) -> Code {
        self.types.value(node)
    }

    /// Whether `node` is an integer, or may be one.
    pub(crate) fn may_be_integer(&self, node: Node<'_>) -> bool {
        self.ty(node).is_none_or(|ty| ty.peeled().is_integer())
    }

    /// Whether `term` may be assigned to, or lent out mutably.
    pub(crate) fn is_mutable(&self, term: &Term) -> bool {
        let root = self.program.node(term.root);
        let is_writable = match self.ty(root) {
            Some(ty) if ty.referent().is_some() => ty.is_mutable_reference(),
            _ => scope::is_mutable(root),
        };
        is_writable && !term.is_call
    }

    /// The edits that make `code` run when control comes to the site, if statements can go there.
    pub(crate) fn insertion(&self, code: &str) -> Option<Vec<Edit>> {
        match self.program[self.site].kind {
            SiteKind::Statement => Some(vec![layout::insert_before(self.node, code)]),
            SiteKind::End => Some(layout::append(self.node, code)),
            SiteKind::Expression => None,
        }
    }

    /// Whether the stack of the failure runs through the site, or through one inside it.
    pub(crate) fn leads_to_failure(&self) -> bool {
        let mut frames = self
            .symptom
            .iter()
            .flat_map(|it| &it.stack)
            .map(|&site| self.program.node(self.program[site].node));
        self.program[self.site].kind != SiteKind::End
            && frames.any(|it| it.ancestors().any(|it| it == self.node))
    }

    /// Whether the site is the one that failed.
    pub(crate) fn leads_to_failure_here(&self) -> bool {
        self.symptom
            .is_some_and(|it| it.stack.first() == Some(&self.site))
    }
}

/// The idea of writing `code` in place of `node`.
pub(crate) fn replacement(node: Node<'_>, code: &Code, prior: f64) -> Proposal {
    let summary = format!(
        "use {} instead of {}",
        quoted(&code.text),
        quoted(node.text())
    );
    Proposal::new([code.replacing(node)], discounted(node, prior), summary)
}

/// `prior`, lowered where changing `node` would more likely hide a symptom than cure it.
pub(crate) fn discounted(node: Node<'_>, prior: f64) -> f64 {
    if expr::is_asserted(node) {
        prior * 0.25
    } else {
        prior
    }
}

/// Code in a sentence.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", expr::abridged(text))
}
