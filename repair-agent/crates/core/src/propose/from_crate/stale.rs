//! A field that a constructor derives from another, and that a method leaves stale when it changes that other.

use itertools::Itertools;
use repair_syntax::source::expr::Code;
use repair_syntax::source::{Kind, Node, layout, scope};

use super::donors;
use crate::propose::context::quoted;
use crate::propose::{Proposal, SiteContext, nodes};

/// More statements than this are better called than copied.
const MOST_STATEMENTS: usize = 5;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    let body = ctx.body();
    let is_last = ctx.is_at_end_of_block() && (ctx.node == body || ctx.is_in_body());
    let Some(owner) = ctx.function.owner.as_ref().filter(|_| is_last) else {
        return Vec::new();
    };
    let changed = donors::all_written(body);
    let constructors = ctx
        .siblings()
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
    let is_source = |binding: &Node<'_>| sources.iter().any(|(_, source)| source == binding);
    let rewrite = |node: Node<'_>| {
        let binding = scope::resolve(node).filter(|_| node.kind() == Kind::Path)?;
        let (name, _) = sources.iter().find(|&&(_, source)| source == binding)?;
        Some(Code::atom(format!("self.{name}")))
    };
    let derived = others.into_iter().filter_map(|(name, value)| {
        let steps = steps(value, &is_source);
        let code = steps.iter().copied().chain([value]);
        let inputs = code.flat_map(scope::free).collect_vec();
        let is_local = |input: &Node<'_>| steps.iter().any(|step| step.holds(&input.range()));
        let is_closed = inputs
            .iter()
            .all(|input| is_source(input) || is_local(input));
        (is_closed && inputs.iter().any(is_source) && steps.len() <= MOST_STATEMENTS)
            .then_some((steps, name, value))
    });
    // Fields that come out of the same statements go stale together.
    let groups =
        derived.chunk_by(|(steps, name, _)| steps.first().map(|step| step.id()).ok_or(*name));
    let proposal = |group: Vec<(Vec<Node<'a>>, &str, Node<'a>)>| {
        let (steps, ..) = &group[0];
        let steps = steps
            .iter()
            .map(|&step| layout::unindented(step, &Code::rewritten(step, &rewrite).text));
        let assignments = group.iter().map(|&(_, name, value)| {
            format!("self.{name} = {};", Code::rewritten(value, &rewrite).text)
        });
        let names = group
            .iter()
            .map(|(_, name, _)| quoted(&format!("self.{name}")))
            .join(" and ");
        let code = steps.chain(assignments).join("\n");
        let summary = format!("work out {names} again, as the constructor does");
        Some(ctx.insertion(&code, 0.5, summary)?.storing())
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
        if is_source(&binding) {
            continue;
        }
        for &step in &earlier {
            let is_concerned = step.holds(&binding.range()) || scope::free(step).contains(&binding);
            if !is_concerned || steps.contains(&step) {
                continue;
            }
            wanted.extend(scope::free(step));
            if let (Kind::Let, Some(pattern)) = (step.kind(), step.child(0)) {
                wanted.extend(nodes::of_kind(pattern, Kind::Binding));
            }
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
        let added = found.iter().map(|it| it.split("push(word); ").nth(1));
        assert_eq!(
            added.map(Option::unwrap).collect_vec(),
            [
                "self.count = self.words.len(); true } }",
                "let mut longest = 0; for word in self.words.iter() { longest = longest.max(word.len()); } self.longest = longest; true } }"
            ]
        );
    }
}
