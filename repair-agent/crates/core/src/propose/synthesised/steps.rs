//! A value that lacks a step, or has one too many: a bound, a term of a sum, a lookup, a stage of a chain.

use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Edit, Kind, Node, Ty, scope};

use super::shares;
use crate::propose::writing::{discounted, quoted, replacement};
use crate::propose::{Proposal, SiteContext, nodes};
use crate::synthesis::Expression;
use crate::synthesis::library::is_iterator;

const MOST_STEPS: usize = 10;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for node in ctx
        .expressions()
        .filter(|&it| !nodes::is_target(it) && !matches!(it.kind(), Kind::Literal | Kind::Paren))
    {
        let mut old = ctx.read(node);
        if node.kind() == Kind::Range && node.parent_kind() == Some(Kind::For) {
            old.ty = Ty::new("Range");
        }
        // A receiver may be of any type that has the same methods.
        let is_base = expr::is_base(node);
        let fits = |ty: &Ty| ty.fits(&old.ty) || (is_base && ty.is_text() && old.ty.is_text());
        if old.ty.is("bool") || old.ty.is("()") || old.ty == Ty::unknown() {
            continue;
        }
        // An input is best tidied as it comes in.
        let is_input = scope::resolve(node).is_some_and(|it| scope::source(it).is_none());
        let prior = match node.parent_kind() {
            Some(Kind::Binary | Kind::Unary | Kind::Cast | Kind::Field) => 0.08,
            _ if is_input && old.ty.is_text() => 0.25,
            _ if old.ty.is("String") => 0.06,
            _ => 0.16,
        };
        let weigh = |new: Expression| {
            let weight =
                ctx.weight(&new) * ctx.states.support(&old, &new) * text_support(ctx, node, &new);
            (new.code, weight)
        };
        let is_repeated =
            |it: &Expression| matches!(it.operation(), Some((name, [_])) if name == node.label());
        let steps = ctx
            .synthesiser()
            .around(&old, &fits)
            .into_iter()
            .filter(|it| !is_repeated(it))
            .map(weigh);
        proposals.extend(
            shares(steps, prior, MOST_STEPS)
                .into_iter()
                .map(|(code, prior)| added(node, &code, prior)),
        );
        let inner = match node.kind() {
            Kind::MethodCall => node.child(0),
            Kind::Call if node.child(2).is_none() => node.child(1),
            _ => None,
        };
        let is_stage = |ty: &Ty| fits(ty) || (is_iterator(ty) && is_iterator(&old.ty));
        let inner = inner.filter(|&it| ctx.ty(it).is_some_and(is_stage) && node.label() != "clone");
        proposals.extend(inner.map(|it| replacement(node, &Code::of(it), 0.04)));
    }
    proposals
}

/// The proposal to write `code`, which holds `node`, in its place.
fn added(node: Node<'_>, code: &Code, prior: f64) -> Proposal {
    match code
        .text
        .strip_prefix(node.text())
        .filter(|it| it.starts_with('.'))
    {
        Some(stage)
            if node
                .parent()
                .is_none_or(|it| it.range() != node.range() || it.kind() != Kind::FieldValue) =>
        {
            let summary = format!("add `{stage}` to {}", quoted(node.text()));
            Proposal::new(
                [Edit::insert(node.range().end, stage)],
                discounted(node, prior),
                summary,
            )
        }
        _ => replacement(node, code, prior),
    }
}

/// Whether `step` would change the texts that the failing run had as `node`, or else those of its test.
fn text_support(ctx: &SiteContext<'_>, node: Node<'_>, step: &Expression) -> f64 {
    let changes: fn(&str) -> bool = match step.operation().map_or("", |it| it.0) {
        "trim" => |it| it.trim() != it,
        "trim_start" => |it| it.trim_start() != it,
        "trim_end" => |it| it.trim_end() != it,
        "to_lowercase" => |it| it.contains(char::is_uppercase),
        _ => return 1.0,
    };
    let seen = ctx
        .values(node)
        .into_iter()
        .filter_map(|it| syn::parse_str::<syn::LitStr>(it).ok());
    let seen = Vec::from_iter(seen.map(|it| it.value()));
    match seen.is_empty() {
        true if ctx
            .test_texts()
            .iter()
            .any(|it| !it.trim().is_empty() && changes(it)) =>
        {
            3.0
        }
        true => 0.4,
        false if seen.iter().any(|it| changes(it)) => 6.0,
        false => 0.02,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{assert_offers, results};

    #[test]
    fn a_step_comes_or_goes() {
        for (before, after) in [
            ("g(id)", "g(self.slots[id])"),
            ("g(id)", "g(self.home(id))"),
            ("g(id)", "g(id.min(self.slots.len()))"),
            ("g(name)", "g(name.trim())"),
            ("g(name.len())", "g(name.to_lowercase().len())"),
            ("g(self.home(id))", "g(self.home(self.home(id)))"),
            ("g(id.min(7))", "g(id)"),
            ("for at in 0..id {}", "for at in (0..id).rev() {}"),
        ] {
            let parameter = if before.contains("name") {
                "name: &str"
            } else {
                "id: usize"
            };
            let text = format!(
                "struct Shelf {{ slots: Vec<usize> }} impl Shelf {{
                    fn home(&self, key: usize) -> usize {{ key }}
                    fn f(&self, {parameter}) {{ {before} }}
                }}"
            );
            assert_offers(&results(propose, &text, before), &format!("{{ {after} }}"));
        }
    }
}
