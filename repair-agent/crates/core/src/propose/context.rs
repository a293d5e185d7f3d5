//! A suspect site, with all that a strategy may know about it.

use std::cell::OnceCell;

use itertools::{Itertools, chain};
use repair_model::evidence::{Point, Term, Types, Visit, shown, terms};
use repair_model::fault::{Breach, Symptom};
use repair_model::findings::FaultKind;
use repair_syntax::patterns::PatternSet;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Constant, Function, Kind, Node, Program, SiteId, SiteKind, Ty, scope};

use super::synthesised::States;
use super::{Donors, nodes};
use crate::diagnose::{Background, Mismatch, Model, Profile, RequiredCondition};
use crate::synthesis::{Expression, Synthesiser};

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
    /// How what it found differs from what it expects.
    pub mismatches: &'a [Mismatch<'a>],
    /// The visits of its run.
    pub trail: &'a [Visit],
    /// What sets the failing state apart at the site.
    pub profile: Option<&'a Profile>,
}

impl<'a> FaultContext<'a> {
    /// One that knows of no failure.
    pub fn new(
        types: &'a Types,
        model: &'a Model,
        donors: &'a Donors,
        patterns: &'a PatternSet,
    ) -> Self {
        Self {
            types,
            model,
            donors,
            patterns,
            symptom: None,
            test: None,
            mismatches: &[],
            trail: &[],
            profile: None,
        }
    }
}

/// A condition that marks the failing state.
#[derive(Debug)]
pub(crate) struct FailingCondition {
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
    pub(crate) mismatches: &'a [Mismatch<'a>],
    trail: &'a [Visit],
    pub(crate) model: &'a Model,
    pub(crate) donors: &'a Donors,
    pub(crate) patterns: &'a PatternSet,
    pub(crate) profile: Option<&'a Profile>,
    pub(crate) background: Background,
    pub(crate) site: SiteId,
    pub(crate) node: Node<'a>,
    pub(crate) function: &'a Function,
    pub(crate) terms: Vec<Term>,
    pub(crate) states: States,
    /// Code that all evidence is assumed to speak for, where there are no runs.
    pub(super) favoured: &'a str,
    pub(super) synthesiser: OnceCell<Synthesiser<'a>>,
    pub(super) exits: OnceCell<Vec<(String, f64)>>,
    test_texts: OnceCell<Vec<String>>,
}

impl<'a> SiteContext<'a> {
    /// Looks around `site`.
    pub fn new(program: &'a Program, site: SiteId, fault: FaultContext<'a>) -> Self {
        let terms = terms::at(program, fault.types, site);
        Self {
            program,
            types: fault.types,
            symptom: fault.symptom,
            test: fault.test,
            mismatches: fault.mismatches,
            trail: fault.trail,
            model: fault.model,
            donors: fault.donors,
            patterns: fault.patterns,
            profile: fault.profile,
            background: Background::new(program, terms.iter()),
            site,
            node: program.node(program[site].node),
            function: &program[program[site].function],
            terms,
            states: States::default(),
            favoured: "",
            synthesiser: OnceCell::new(),
            exits: OnceCell::new(),
            test_texts: OnceCell::new(),
        }
    }

    pub(crate) fn kind(&self) -> SiteKind {
        self.program[self.site].kind
    }

    /// What the failing code needed, if that can be said here.
    pub(crate) fn required_condition(&self) -> Option<RequiredCondition<'a>> {
        RequiredCondition::of(self.program, self.types, self.symptom?)
            .filter(|it| it.is_nameable_at(self.program, self.site))
    }

    /// The broken contract, if the body of this function is to blame for it.
    pub(crate) fn own_breach(&self) -> Option<&'a Breach> {
        let breach = self.symptom?.breach.as_ref();
        breach.filter(|it| it.blames_body && it.function == self.program[self.site].function)
    }

    /// Whether the function only called one that broke its promise, though it got all that it asks for.
    pub(crate) fn is_excused(&self) -> bool {
        let own = self.program[self.site].function;
        self.symptom.is_some_and(|it| {
            let blames_other = it
                .breach
                .as_ref()
                .is_some_and(|it| it.blames_body && it.function != own);
            blames_other
                && it
                    .stack
                    .iter()
                    .any(|&frame| self.program[frame].function == own)
        })
    }

    /// The clause that this function broke on its way out, if the site is its last chance to keep it.
    pub(crate) fn owed_clause(&self) -> Option<Node<'a>> {
        let breach = self.own_breach()?;
        self.is_at_end_of_block()
            .then(|| self.program.node(breach.conjunct))
    }

    /// The violated clause, then the fault profile.
    pub(crate) fn failing_conditions(&self) -> Vec<FailingCondition> {
        let required = self.required_condition().map(|required| FailingCondition {
            code: required.unmet,
            opposite: required.met,
            weight: 1.0,
        });
        let is_plain = |&clause: &Node<'_>| !nodes::mentions(clause, &["old", "ret", "implies"]);
        let owed = self
            .owed_clause()
            .filter(is_plain)
            .map(|clause| FailingCondition {
                code: expr::negation(clause, &|_| None),
                opposite: Code::of(clause),
                // To put an invariant right by force would silence it whatever had gone wrong.
                weight: if self
                    .symptom
                    .is_some_and(|it| it.kind == FaultKind::Invariant)
                {
                    0.06
                } else {
                    0.3
                },
            });
        let causes = self.profile.iter().flat_map(|it| &it.causes);
        let causes = causes.zip(1..).map(|(cause, rank)| {
            // What merely tells a few runs apart may do so by chance, and a comparison more easily than a query.
            let support = cause.passing as f64 / (cause.passing as f64 + 10.0);
            let trust = if cause.is_sufficient {
                0.9
            } else if cause.predicate.code.text.contains(' ') {
                0.06 * support * (1.0 + (cause.failing.0 as f64).ln())
            } else {
                0.25 * support
            };
            FailingCondition {
                code: cause.predicate.code.clone(),
                opposite: cause.predicate.opposite.clone(),
                weight: trust / f64::from(rank),
            }
        });
        let all = chain!(required, owed, causes);
        all.unique_by(|it| it.code.text.clone()).collect()
    }

    /// Whether nothing follows the site in its block but the block's value, or a `return`.
    pub(crate) fn is_at_end_of_block(&self) -> bool {
        match self.kind() {
            SiteKind::End => true,
            SiteKind::Statement => self.is_value(),
            SiteKind::Expression => false,
        }
    }

    /// Whether the site is the last of a block that gives a value, or is left by a jump.
    pub(crate) fn is_value(&self) -> bool {
        let block = self.node.parent();
        self.node.next().is_none() && block.is_some_and(|it| !self.program.has_end_site(it))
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
        let is_first = self.is_in_body() && earlier.all(|it| it.kind() == Kind::Let);
        let bodies = self.siblings().map(|it| self.program.node(it.body));
        let mut guards = bodies.filter_map(|body| body.child(0)?.child(0)?.operands());
        is_first
            && !guards
                .any(|(condition, block)| condition.text() == failing.text && expr::diverges(block))
    }

    /// The methods of the type that the site's function belongs to.
    pub(crate) fn siblings(&self) -> impl Iterator<Item = &'a Function> {
        let owner = self.function.owner.iter();
        owner.flat_map(|owner| self.program.methods(&owner.ty))
    }

    /// The constants that the site's file can name.
    pub(crate) fn constants(&self) -> impl Iterator<Item = &'a Constant> {
        self.program.constants(self.node.file.id)
    }

    /// Whether the site stands right in the body of its function, and in no inner block.
    pub(crate) fn is_in_body(&self) -> bool {
        self.node.parent() == Some(self.body())
    }

    /// The body of the site's function.
    pub(crate) fn body(&self) -> Node<'a> {
        self.program.node(self.function.body)
    }

    /// The nodes that the site evaluates; all of them, where `node` is a clause.
    pub(crate) fn own_nodes(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let (program, site) = (self.program, self.site);
        let is_clause = program[site].node != self.node.id();
        self.node
            .descendants()
            .filter(move |&it| is_clause || program.site_around(it) == Some(site))
    }

    /// The expressions among them.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.own_nodes().filter(|&node| expr::is_expression(node))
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

    /// What the failing run read as the variable or field `node`, as `Debug` writes it, from the latest.
    pub(crate) fn values(&self, node: Node<'_>) -> Vec<&'a str> {
        let places = shown::places(self.program, self.site);
        let position = places
            .iter()
            .position(|it| it.text() == node.text().trim_start_matches(['*', '&']));
        let visits = self
            .trail
            .iter()
            .rev()
            .filter(|it| it.point == Point::Site(self.site));
        let values = visits
            .flat_map(|it| &it.values)
            .filter(|it| Some(it.0) == position);
        values.map(|it| it.1.as_str()).unique().collect()
    }

    /// What the string and character literals of the failing test say.
    pub(crate) fn test_texts(&self) -> &[String] {
        let text = |literal: Node<'_>| match syn::parse_str(literal.text()).ok()? {
            syn::Lit::Str(it) => Some(it.value()),
            syn::Lit::ByteStr(it) => String::from_utf8(it.value()).ok(),
            syn::Lit::Char(it) => Some(it.value().into()),
            syn::Lit::Byte(it) => Some(char::from(it.value()).into()),
            _ => None,
        };
        let literals = self
            .test
            .iter()
            .flat_map(|&it| nodes::of_kind(it, Kind::Literal));
        self.test_texts
            .get_or_init(|| literals.filter_map(text).collect())
    }

    /// How much likelier `code` is for naming a variant or a constant that the failing test names too.
    pub(crate) fn expectation(&self, code: &str) -> f64 {
        let test = self.test.map_or("", Node::text);
        let name = code
            .split(['(', '{'])
            .next()
            .and_then(|it| expr::words(it).last());
        let is_named = name.is_some_and(|it| {
            it.starts_with(char::is_uppercase) && expr::words(test).contains(&it)
        });
        if is_named { 4.0 } else { 1.0 }
    }

    /// How likely `expression` is to be meant, before any run.
    pub(crate) fn weight(&self, expression: &Expression) -> f64 {
        let code = &expression.code.text;
        expression.odds()
            * self.expectation(code)
            * if self.favoured.contains(code) {
                1e3
            } else {
                1.0
            }
    }

    /// Whether nothing reads the variable of `term`, which was then most likely meant to be read somewhere.
    pub(crate) fn is_unused(&self, term: &Term) -> bool {
        let root = self.program.node(term.root);
        let mut uses = nodes::of_kind(self.body(), Kind::Path);
        root.label() != "self"
            && !uses.any(|it| it.text() == root.label() && scope::resolve(it) == Some(root))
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

    /// The terms that are mutable.
    pub(crate) fn mutable_terms(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| self.is_mutable(term))
    }

    /// The statement that runs right before the site in its block.
    pub(crate) fn previous(&self) -> Option<Node<'a>> {
        match self.kind() {
            SiteKind::End => self.node.children().last(),
            SiteKind::Statement => self.node.previous(),
            SiteKind::Expression => None,
        }
    }

    /// Whether the site is one of the few that stand for all places in its block where state could be set.
    pub(crate) fn is_boundary(&self) -> bool {
        self.is_at_end_of_block() || self.node.previous().is_none() || self.leads_to_failure()
    }

    /// The code that each frame of the failure's stack was at, innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = Node<'a>> {
        let stack = self.symptom.into_iter().flat_map(|it| &it.stack);
        stack.map(|&site| self.program.node(self.program[site].node))
    }

    /// Whether the stack of the failure runs through the site, or through one inside it.
    pub(crate) fn leads_to_failure(&self) -> bool {
        let mut around = self.frames().flat_map(Node::ancestors);
        self.kind() != SiteKind::End && around.contains(&self.node)
    }

    /// Whether the site is the one that failed.
    pub(crate) fn is_failing_site(&self) -> bool {
        self.symptom
            .is_some_and(|it| it.stack.first() == Some(&self.site))
    }
}
