//! Foresees which terms the borrow checker would not let a probe read. Each wrong guess costs a build, or a value.

use std::iter::successors;

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program, SiteId, SiteKind, Ty, expr, scope};

use super::Term;

/// Whether each of `terms`, which are those of `site`, is likely to be readable there.
pub(super) fn readable(program: &Program, terms: &[Term], site: SiteId) -> Vec<bool> {
    let variables = terms.iter().filter(|it| it.depth == 0);
    let borrowers = variables.filter(|it| borrows_mutably(&it.ty));
    let borrowers = borrowers.map(|it| program.node(it.root)).collect_vec();
    let live = borrowers.iter().filter(|&&it| is_needed(program, it, site));
    // A variable that has borrowed from another borrower keeps that one's loan alive too.
    let lender = |place: &Node<'_>| {
        let lender = scope::resolve(place.descendants().find(|it| it.kind() == Kind::Path)?)?;
        borrowed_place(*borrowers.iter().find(|it| it.id() == lender.id())?)
    };
    let loans = live.flat_map(|&it| successors(borrowed_place(it), lender));
    let loans = loans.map(|it| expr::words(it.text()).collect_vec());
    let loans = loans.collect_vec();
    let is_lent = |term: &Term| {
        let root = program.node(term.root).label();
        let path = expr::words(&term.code.text).skip_while(|it| *it != root);
        // An observer is given the whole variable.
        let path = path.take(if term.is_observed { 1 } else { usize::MAX });
        let overlaps = |loan: &Vec<&str>| path.clone().zip(loan).all(|(a, b)| a == *b);
        loans.iter().any(overlaps)
    };
    let is_readable = |term| is_alive(program, term, site) && !is_lent(term);
    terms.iter().map(is_readable).collect()
}

/// The body of the innermost function or closure around `node`.
pub(super) fn body_around(node: Node<'_>) -> Option<Node<'_>> {
    let mut around = node.ancestors().skip(1);
    let owner = around.find(|it| matches!(it.kind(), Kind::Function | Kind::Closure))?;
    owner.children().last()
}

fn borrows_mutably(ty: &Ty) -> bool {
    let endings = ["mut", "Mut", "Entry", "Drain"];
    expr::words(ty.as_str()).any(|word| endings.iter().any(|it| word.ends_with(it)))
}

/// The variable or field at the start of the expression that gives `binding` its value.
fn borrowed_place(binding: Node<'_>) -> Option<Node<'_>> {
    let source = scope::source(binding)?;
    let is_path = |node: Node<'_>| {
        let mut parts = node.descendants();
        parts.all(|it| matches!(it.kind(), Kind::Field | Kind::Path))
    };
    successors(Some(source), |it| it.child(0)).find(|&it| is_path(it))
}

/// Whether the value of `binding` may still be used once control is at `site`.
fn is_needed(program: &Program, binding: Node<'_>, site: SiteId) -> bool {
    let node = program.node(program[site].node);
    let loops = node.ancestors().skip(1).filter(|&it| expr::is_loop(it));
    let again = loops.filter(|it| it.range().start > binding.range().start);
    let from = again
        .last()
        .map_or(start(program, site), |it| it.range().start);
    let holder = binding
        .ancestors()
        .skip(1)
        .find(|it| it.kind() != Kind::Pattern);
    let is_use = |it: Node<'_>| {
        it.range().start >= from
            && is_mention(it, binding)
            && scope::resolve(it).is_some_and(|it| it.id() == binding.id())
    };
    // The iterator of a loop holds the same loan as its items.
    holder.is_some_and(|it| it.kind() == Kind::For)
        || body_around(binding).is_some_and(|body| body.descendants().any(is_use))
}

/// Whether reading `term` at `site` is unlikely to use a moved value or to stretch a borrow.
fn is_alive(program: &Program, term: &Term, site: SiteId) -> bool {
    let (root, node) = (program.node(term.root), program.node(program[site].node));
    let mut body = body_around(node).into_iter().flat_map(Node::descendants);
    if body_around(node) != body_around(root) {
        // A probe must not make a closure capture more than it did.
        return body.any(|it| it.text() == term.code.text);
    }
    let parameter_type = root.next().map_or(root.text(), Node::text);
    let is_lent = root.parent().and_then(Node::parent_kind) == Some(Kind::Function)
        && parameter_type.starts_with('&');
    let here = start(program, site);
    is_lent
        || term.code.text == root.label()
        || body.any(|it| it.range().start >= here && is_mention(it, root))
}

fn is_mention(node: Node<'_>, binding: Node<'_>) -> bool {
    node.kind() == Kind::Path && node.text() == binding.label()
}

fn start(program: &Program, site: SiteId) -> usize {
    let range = program.node(program[site].node).range();
    match program[site].kind {
        SiteKind::End => range.end,
        _ => range.start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Types, terms};

    /// The scalar terms of `self` that can be read in front of `here();`, where each variable is a `&mut u8`.
    fn left(body: &str) -> String {
        let program = Program::of(&format!(
            "struct S {{ a: u8, v: Vec<u8> }}
             impl S {{ fn size(&self) -> u8 {{ 0 }} fn f(&mut self) {{ {body} }} }}"
        ));
        let ids = program.functions().map(|(id, _)| id);
        let types = Types::assuming(&program, ids, &Ty::new("&mut u8"));
        let site = program.site_around(program.find("here()")).unwrap();
        let terms = terms::at(&program, &types, site);
        let kept = terms.iter().zip(readable(&program, &terms, site));
        let kept = kept.filter(|(it, is_kept)| *is_kept && it.ty.is_integer());
        let names = kept.filter_map(|(it, _)| it.code.text.strip_prefix("self."));
        names.sorted().join(" ")
    }

    #[test]
    fn what_is_lent_out_is_not_read_while_the_borrower_is_needed() {
        let all = "a size() v.len()";
        for (body, expected) in [
            ("let x = self.v.pick(); here(); g(x);", "a"),
            ("let x = self.v.pick(); g(x); here();", all),
            ("let x = self.v.pick(); loop { g(x); here(); }", "a"),
            (
                "let x = self.v.pick(); let y = x.pick(); here(); g(y);",
                "a",
            ),
            ("if let Some(x) = self.pick() { here(); g(x); }", ""),
            ("match &mut self.a { x => { here(); g(x); } }", "v.len()"),
            ("for x in self.v.iter_mut() { g(x); here(); }", "a"),
            ("let x = pick(self.a); here(); g(x);", all),
        ] {
            assert_eq!(left(body), expected, "{body}");
        }
    }
}
