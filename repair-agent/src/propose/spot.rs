//! A suspect site, with all that a strategy may know about it.

use super::Idea;
use crate::diagnose::Symptom;
use crate::observe::{Term, Types, terms};
use crate::source::syntax::{self, Code};
use crate::source::{Edit, Function, Kind, Node, Program, SiteId, SiteKind, Ty, layout, scope};

/// A site and its context. Types may be missing, and so may the failure.
#[derive(Debug)]
pub struct Spot<'a> {
    pub(super) program: &'a Program,
    pub(super) types: &'a Types,
    pub(super) symptom: Option<&'a Symptom>,
    pub(super) site: SiteId,
    pub(super) node: Node<'a>,
    pub(super) function: &'a Function,
    pub(super) terms: Vec<Term>,
}

impl<'a> Spot<'a> {
    /// Looks around `site`.
    pub fn new(
        program: &'a Program,
        types: &'a Types,
        symptom: Option<&'a Symptom>,
        site: SiteId,
    ) -> Self {
        let (node, function) = (
            program.node(program[site].node),
            &program[program[site].function],
        );
        Self {
            program,
            types,
            symptom,
            site,
            node,
            function,
            terms: terms::at(program, types, site),
        }
    }

    /// The expressions that the site evaluates.
    pub(super) fn expressions(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.program
            .own_nodes(self.site)
            .filter(|&node| syntax::is_expression(node))
    }

    /// Those of them that are of `kind`.
    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.expressions().filter(move |node| node.kind() == kind)
    }

    pub(super) fn ty(&self, node: Node<'_>) -> Option<&'a Ty> {
        self.types.of(node)
    }

    /// `node` as a plain value. Arithmetic accepts a reference to a number, but little else does.
    pub(super) fn value(&self, node: Node<'_>) -> Code {
        match self.ty(node).and_then(Ty::referent) {
            Some(referent) if referent.is_scalar() => Code::of(node).prefixed("*"),
            _ => Code::of(node),
        }
    }

    /// Whether `node` is an integer, or may be one.
    pub(super) fn may_be_integer(&self, node: Node<'_>) -> bool {
        self.ty(node).is_none_or(|ty| ty.peeled().is_integer())
    }

    /// Whether `term` may be assigned to, or lent out mutably.
    pub(super) fn is_mutable(&self, term: &Term) -> bool {
        let root = self.program.node(term.root);
        let is_writable = match self.ty(root) {
            Some(ty) if ty.referent().is_some() => ty.is_mutable_reference(),
            _ => scope::is_mutable(root),
        };
        is_writable && !term.is_call
    }

    /// The edits that make `code` run when control comes to the site, if statements can go there.
    pub(super) fn insertion(&self, code: &str) -> Option<Vec<Edit>> {
        match self.program[self.site].kind {
            SiteKind::Statement => Some(vec![layout::insert_before(self.node, code)]),
            SiteKind::End => Some(layout::append(self.node, code)),
            SiteKind::Expression => None,
        }
    }

    /// Whether a failure passes through the site, or through one inside it.
    pub(super) fn leads_to(&self, node: Node<'_>) -> bool {
        self.program[self.site].kind != SiteKind::End && node.ancestors().any(|it| it == self.node)
    }
}

/// The idea of writing `code` in place of `node`.
pub(super) fn replacement(node: Node<'_>, code: &Code, prior: f64) -> Idea {
    let summary = format!(
        "use {} instead of {}",
        quoted(&code.text),
        quoted(node.text())
    );
    Idea::new([code.replacing(node)], discounted(node, prior), summary)
}

/// `prior`, lowered where changing `node` would more likely hide a symptom than cure it.
pub(super) fn discounted(node: Node<'_>, prior: f64) -> f64 {
    if syntax::is_asserted(node) {
        prior * 0.25
    } else {
        prior
    }
}

/// Code for a sentence: on one line, and not too long.
pub(super) fn quoted(text: &str) -> String {
    let line = syntax::one_line(text);
    match line.char_indices().nth(60) {
        Some((cut, _)) => format!("`{}…`", &line[..cut]),
        None => format!("`{line}`"),
    }
}
