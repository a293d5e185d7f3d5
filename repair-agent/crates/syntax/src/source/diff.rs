//! The edit script between two syntax trees.
//!
//! It works from the top down. Lists, such as the statements of a block, are aligned by their unchanged
//! members, and those in between are paired by likeness.

use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use super::{Kind, Node, tokens};

/// Two members of a list that share fewer of their tokens are not two versions of one.
const LEAST_LIKENESS: f64 = 0.35;
/// Longer runs of changed members are not searched for pairs.
const MOST_PAIRS: usize = 400;

/// One step of an edit script. `old` nodes lie in the first tree, and `new` ones in the second.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "each variant names its fields")]
pub enum Action<'a> {
    /// A new member of a list.
    Insert { new: Node<'a>, gap: Gap<'a> },
    /// A member of a list is gone.
    Delete { old: Node<'a> },
    /// A node has another name, operator or value. Its children have actions of their own.
    Update { old: Node<'a>, new: Node<'a> },
    /// One subtree takes the place of another, and may hold parts of it.
    Replace { old: Node<'a>, new: Node<'a> },
    /// A member of a list now stands in `gap`; or, with none, inside what another action adds.
    Move {
        old: Node<'a>,
        new: Node<'a>,
        gap: Option<Gap<'a>>,
    },
}

/// A place between the members of a list in the old tree.
#[derive(Debug, Clone, Copy)]
pub struct Gap<'a> {
    /// The list.
    pub parent: Node<'a>,
    /// The member behind it, unless it is at the end.
    pub next: Option<Node<'a>>,
}

impl<'a> Gap<'a> {
    /// The member in front of it.
    pub fn previous(self) -> Option<Node<'a>> {
        self.next
            .map_or_else(|| self.parent.children().last(), Node::previous)
    }
}

impl<'a> Action<'a> {
    /// What it changes or takes away.
    pub fn old_node(self) -> Option<Node<'a>> {
        (!matches!(self, Self::Insert { .. })).then(|| self.place())
    }

    /// Where it acts in the old tree.
    pub fn place(self) -> Node<'a> {
        match self {
            Self::Insert { gap, .. } => gap.next.unwrap_or(gap.parent),
            Self::Delete { old }
            | Self::Update { old, .. }
            | Self::Replace { old, .. }
            | Self::Move { old, .. } => old,
        }
    }

    /// What it leaves.
    pub fn new_node(self) -> Option<Node<'a>> {
        match self {
            Self::Delete { .. } => None,
            Self::Insert { new, .. }
            | Self::Update { new, .. }
            | Self::Replace { new, .. }
            | Self::Move { new, .. } => Some(new),
        }
    }
}

/// The actions that turn `old` into `new`, in the order of the source. Layout and comments take none.
pub fn script<'a>(old: Node<'a>, new: Node<'a>) -> Vec<Action<'a>> {
    let mut actions = Vec::new();
    compare(old, new, &mut actions);
    find_moves(&mut actions);
    actions
}

/// The pairs of an old and a new node that hold all the difference, from the outermost; none if there is none.
pub fn focus<'a>(old: Node<'a>, new: Node<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let differs = |&(old, new): &(Node<'a>, Node<'a>)| !script(old, new).is_empty();
    let inner = |&(old, new): &(Node<'a>, Node<'a>)| {
        let is_alike = old.kind() == new.kind()
            && frame(old).eq(frame(new))
            && old.children().count() == new.children().count();
        let olds = old.children().map(unbraced);
        let pairs = olds.zip(new.children().map(unbraced));
        let differing = pairs.filter(|_| is_alike).filter(differs);
        differing.exactly_one().ok()
    };
    std::iter::successors(Some((old, new)).filter(differs), inner).collect()
}

/// The first node under `whole` that is the same code as `part`.
pub fn kept<'a>(whole: Node<'a>, part: Node<'_>) -> Option<Node<'a>> {
    let mut inner = whole.descendants().skip(1);
    inner.find(|it| it.kind() == part.kind() && tokens::same(it.text(), part.text()))
}

fn compare<'a>(old: Node<'a>, new: Node<'a>, actions: &mut Vec<Action<'a>>) {
    let (old, new) = (unbraced(old), unbraced(new));
    if tokens::same(old.text(), new.text()) {
        return;
    }
    let is_list = matches!(
        old.kind(),
        Kind::File | Kind::Impl | Kind::Item | Kind::Block | Kind::Match
    );
    if old.kind() != new.kind() || (!is_list && kept(new, old).or_else(|| kept(old, new)).is_some())
    {
        return actions.push(Action::Replace { old, new });
    }
    let (olds, news) = (old.children().collect_vec(), new.children().collect_vec());
    if is_list {
        if frame(old).ne(frame(new)) {
            actions.push(Action::Update { old, new });
        }
        return align(old, &olds, &news, actions);
    }
    let is_updated = tokens::own(old) != tokens::own(new);
    let is_kept = |(old, new): (&Node<'_>, &Node<'_>)| tokens::same(old.text(), new.text());
    let keeps_none = || !olds.iter().zip(&news).any(is_kept);
    if olds.len() != news.len()
        || (is_updated && !olds.is_empty() && old.kind() != Kind::Function && keeps_none())
    {
        return actions.push(Action::Replace { old, new });
    }
    actions.extend(is_updated.then_some(Action::Update { old, new }));
    for (old, new) in olds.into_iter().zip(news) {
        compare(old, new, actions);
    }
}

/// The tokens of `node` that do not depend on how many children it has.
fn frame(node: Node<'_>) -> impl Iterator<Item = &str> {
    tokens::own(node)
        .into_iter()
        .filter(|it| !matches!(*it, "" | ","))
}

/// A formatter adds and drops the braces around the one expression of an arm or a closure.
fn unbraced(node: Node<'_>) -> Node<'_> {
    let is_body =
        node.kind() == Kind::Block && matches!(node.parent_kind(), Some(Kind::Arm | Kind::Closure));
    let only = node.children().exactly_one().ok();
    only.filter(|it| is_body && it.kind() == Kind::Statement && !it.text().ends_with(';'))
        .and_then(|it| it.child(0))
        .unwrap_or(node)
}

fn align<'a>(
    parent: Node<'a>,
    olds: &[Node<'a>],
    news: &[Node<'a>],
    actions: &mut Vec<Action<'a>>,
) {
    // Most members are untouched, and their bytes say so sooner than their tokens.
    let is_untouched = |(a, b): &(&Node<'_>, &Node<'_>)| a.text() == b.text();
    let head = olds.iter().zip(news).take_while(is_untouched).count();
    let backwards = olds[head..].iter().rev().zip(news[head..].iter().rev());
    let tail = backwards.take_while(is_untouched).count();
    let print = |node: &Node<'_>| tokens::fingerprint(node.text());
    let old_prints = olds[head..olds.len() - tail]
        .iter()
        .map(print)
        .collect_vec();
    let new_prints = news[head..news.len() - tail]
        .iter()
        .map(print)
        .collect_vec();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_prints, &new_prints) {
        let (tag, gone, come) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            let next = olds.get(head + gone.end).copied();
            let gap = Gap { parent, next };
            pair(gap, &olds[head..][gone], &news[head..][come], actions);
        }
    }
}

/// Pairs the most alike of `olds` and `news`, which stand in front of `gap`, and then those on each side.
fn pair<'a>(gap: Gap<'a>, olds: &[Node<'a>], news: &[Node<'a>], actions: &mut Vec<Action<'a>>) {
    let kept_in = |new| olds.iter().filter(move |&&old| kept(new, old).is_some());
    let likeness = |old: Node<'a>, new: Node<'a>| match old.kind() {
        Kind::Function if old.label() == new.label() => 1.0,
        // A wrapper of several statements is no version of one of them.
        _ if olds.len() > 1 && kept_in(new).count() > 1 => 0.0,
        _ if olds.len() == 1 && (news.len() == 1 || kept(new, old).is_some()) => 1.0,
        _ => tokens::likeness(old.text(), new.text()),
    };
    let pairs = (0..olds.len())
        .cartesian_product(0..news.len())
        .filter(|_| olds.len() * news.len() <= MOST_PAIRS);
    let best = pairs
        .map(|(o, n)| (likeness(olds[o], news[n]), o, n))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match best.filter(|&(likeness, ..)| likeness >= LEAST_LIKENESS) {
        Some((_, o, n)) => {
            let next = Some(olds[o]);
            pair(Gap { next, ..gap }, &olds[..o], &news[..n], actions);
            compare(olds[o], news[n], actions);
            pair(gap, &olds[o + 1..], &news[n + 1..], actions);
        }
        None => {
            actions.extend(olds.iter().map(|&old| Action::Delete { old }));
            actions.extend(news.iter().map(|&new| Action::Insert { new, gap }));
        }
    }
}

/// Turns each deletion of code that comes back elsewhere into a move.
fn find_moves<'a>(actions: &mut Vec<Action<'a>>) {
    let mut position = 0;
    while let Some(&action) = actions.get(position) {
        if let Action::Delete { old } = action {
            let whole = actions
                .iter()
                .zip(0..)
                .find_map(|(&other, at)| match other {
                    Action::Insert { new, gap } if tokens::same(old.text(), new.text()) => {
                        Some((at, new, Some(gap)))
                    }
                    _ => None,
                });
            let inner = |other: &Action<'a>| match *other {
                Action::Insert { new, .. } | Action::Replace { new, .. } => kept(new, old),
                _ => None,
            };
            if let Some((at, new, gap)) = whole {
                actions[position] = Action::Move { old, new, gap };
                actions.remove(at);
                position -= usize::from(at < position);
            } else if let Some(new) = actions.iter().find_map(inner) {
                actions[position] = Action::Move {
                    old,
                    new,
                    gap: None,
                };
            }
        }
        position += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Program, expr};

    fn steps(before: &str, after: &str) -> Vec<String> {
        let [before, after] = [before, after].map(|it| Program::of(&format!("fn f() {{ {it} }}")));
        let text = |node: Option<Node<'_>>| expr::one_line(node.map_or("", Node::text));
        let step = |action: Action<'_>| {
            let debug = format!("{action:?}");
            let (name, _) = debug.split_once(' ').unwrap();
            let (old, new) = (text(action.old_node()), text(action.new_node()));
            format!("{name} {old} > {new}")
        };
        let actions = script(before.root(), after.root());
        actions.into_iter().map(step).collect()
    }

    #[test]
    fn each_change_is_found_at_its_smallest() {
        for (before, after, expected) in [
            (
                "a(); g(x < 1);",
                "a(); g(x <= 1);",
                &["Update x < 1 > x <= 1"][..],
            ),
            ("g(x, 1);", "g(y, 2);", &["Update x > y", "Update 1 > 2"]),
            (
                "g(v.pop());",
                "g(v.last());",
                &["Update v.pop() > v.last()"],
            ),
            (
                "if a { b(); }",
                "if a && c { b(); }",
                &["Replace a > a && c"],
            ),
            ("a(); c();", "a(); b(); c();", &["Insert  > b();"]),
            ("a(); b(); c();", "a(); c();", &["Delete b(); > "]),
            (
                "a(); b(1); c(); d();",
                "b(1); c(); d(); a();",
                &["Move a(); > a();"],
            ),
            (
                "a(); b();",
                "a(); if c { b(); }",
                &["Replace b(); > if c { b(); }"],
            ),
            (
                "a(); b();",
                "if c { a(); b(); }",
                &[
                    "Move a(); > a();",
                    "Move b(); > b();",
                    "Insert  > if c { a(); b(); }",
                ],
            ),
            (
                "g(v[i]);",
                "if z { return; } g(v[j]);",
                &["Insert  > if z { return; }", "Update i > j"],
            ),
            (
                "match a { 1 => b, _ => c }",
                "match a { 1 => b, 2 => d, _ => c }",
                &["Insert  > 2 => d,"],
            ),
        ] {
            assert_eq!(steps(before, after), expected, "{before} to {after}");
        }
    }

    #[test]
    fn formatting_and_comments_take_no_action() {
        let before = "let a = g(1, |x| x + 1); match a { 1 => h(), _ => {} }";
        let after = "// Why.\r\nlet a = g(\n1,\n|x| { x + 1 },\n);\nmatch a { 1 => { h() } /* é */ _ => {}, }";
        assert_eq!(steps(before, after), [""; 0]);
    }
}
