//! A field that a constructor derives from another, and that a method leaves stale when it changes that other.

use itertools::Itertools;
use repair_syntax::source::expr::Code;
use repair_syntax::source::{Kind, Node, layout, scope};

use super::donors;
use crate::propose::context::quoted;
use crate::propose::{Proposal, SiteContext};

/// More statements than this are better called than copied.
const MOST_STATEMENTS: usize = 5;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let body = ctx.body();
    let is_last = ctx.is_at_end_of_block() && (ctx.node == body || ctx.node.parent() == Some(body));
    let Some(owner) = ctx.function.owner.as_ref().filter(|_| is_last) else {
        return Vec::new();
    };
    let changed = body
        .descendants()
        .filter(|it| it.kind() == Kind::Statement)
        .filter_map(donors::written)
        .collect_vec();
    let constructors = ctx
        .program
        .methods(&owner.ty)
        .filter(|it| it.receiver.is_none() && it.output.head() == owner.ty.head());
    let literals = constructors
        .filter_map(|it| ctx.program.node(it.body).children().last()?.child(0))
        .filter(|it| it.kind() == Kind::Struct);
    literals
        .flat_map(|literal| recomputations(ctx, literal, &changed))
        .collect()
}

fn recomputations<'a>(ctx: &SiteContext<'a>, literal: Node<'a>, changed: &[&str]) -> Vec<Proposal> {
    let fields = literal
        .children()
        .filter(|it| it.kind() == Kind::FieldValue)
        .filter_map(|it| Some((it.label(), it.child(0)?)));
    let (sources, others): (Vec<_>, Vec<_>) = fields.partition(|(name, _)| changed.contains(name));
    let sources = sources
        .into_iter()
        .filter_map(|(name, value)| Some((name, scope::resolve(value)?)))
        .collect_vec();
    let is_source = |binding: &Node<'_>| sources.iter().any(|(_, it)| it == binding);
    let rewrite = |node: Node<'_>| {
        let (name, _) = sources
            .iter()
            .find(|(_, it)| node.kind() == Kind::Path && scope::resolve(node) == Some(*it))?;
        Some(Code::atom(format!("self.{name}")))
    };
    let derived = others.into_iter().filter_map(|(name, value)| {
        let steps = steps(value, &is_source);
        let inputs = steps
            .iter()
            .chain([&value])
            .flat_map(|&it| scope::free(it))
            .collect_vec();
        let is_closed = inputs
            .iter()
            .all(|it| is_source(it) || steps.iter().any(|step| step.holds(&it.range())));
        (is_closed && inputs.iter().any(is_source) && steps.len() <= MOST_STATEMENTS)
            .then_some((steps, name, value))
    });
    // Fields that come out of the same statements go stale together.
    let groups = derived.chunk_by(|(steps, name, _)| steps.first().map(|it| it.id()).ok_or(*name));
    let proposal = |group: Vec<(Vec<Node<'a>>, &str, Node<'a>)>| {
        let steps = group[0]
            .0
            .iter()
            .map(|&it| layout::unindented(it, &Code::rewritten(it, &rewrite).text));
        let assignments = group.iter().map(|&(_, name, value)| {
            format!("self.{name} = {};", Code::rewritten(value, &rewrite).text)
        });
        let names = group
            .iter()
            .map(|(_, name, _)| quoted(&format!("self.{name}")))
            .join(" and ");
        Some(
            Proposal::new(
                ctx.insertion(&steps.chain(assignments).join("\n"))?,
                0.5,
                format!("work out {names} again, as the constructor does"),
            )
            .storing(),
        )
    };
    groups
        .into_iter()
        .filter_map(|(_, group)| proposal(group.collect()))
        .collect()
}

/// The statements in front of `value` that declare or use the variables it comes from, other than sources.
fn steps<'a>(value: Node<'a>, is_source: &dyn Fn(&Node<'_>) -> bool) -> Vec<Node<'a>> {
    let last = value.ancestors().find(|it| it.kind() == Kind::Statement);
    let earlier =
        std::iter::successors(last.and_then(Node::previous), |it| it.previous()).collect_vec();
    let (mut wanted, mut steps) = (scope::free(value), Vec::new());
    while let Some(binding) = wanted.pop() {
        let concerns = |it: &Node<'a>| {
            !is_source(&binding)
                && (it.holds(&binding.range()) || scope::free(*it).contains(&binding))
        };
        for step in earlier
            .iter()
            .copied()
            .filter(concerns)
            .filter(|it| !steps.contains(it))
            .collect_vec()
        {
            let declared = step
                .child(0)
                .filter(|_| step.kind() == Kind::Let)
                .into_iter()
                .flat_map(Node::descendants);
            wanted.extend(
                scope::free(step)
                    .into_iter()
                    .chain(declared.filter(|it| it.kind() == Kind::Binding)),
            );
            steps.push(step);
        }
    }
    steps.sort_by_key(|it| it.range().start);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::results;

    #[test]
    fn each_field_that_follows_from_a_changed_one_is_worked_out_again() {
        let text = "impl Text {
            fn new(words: Vec<Word>, width: usize) -> Self {
                let mut longest = 0;
                for word in words.iter() { longest = longest.max(word.len()); }
                Self { count: words.len(), words, longest, half: width / 2 }
            }
            fn add(&mut self, word: Word) -> bool { self.words.push(word); true }
        }";
        let found = results(propose, text, "true");
        let added = found
            .iter()
            .map(|it| it.split("push(word); ").nth(1).unwrap())
            .collect_vec();
        assert_eq!(
            added,
            [
                "self.count = self.words.len(); true } }",
                "let mut longest = 0; for word in self.words.iter() { longest = longest.max(word.len()); } self.longest = longest; true } }"
            ]
        );
    }
}
