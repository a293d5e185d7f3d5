//! Carries an example's edit script over to the user's code.

use itertools::Itertools;

use super::correspondence::Correspondence;
use super::snippet::Snippet;
use super::writer::{PatchContext, WayOut, Writer};
use crate::source::diff::{self, Action, Gap};
use crate::source::expr::{self, Code};
use crate::source::{Edit, Kind, Node, layout, scope, tokens};

/// Stands for the user's statement inside new code that wraps it.
const WRAPPED: &str = "\u{0}";

/// The edits that the fix from `before` to `after` comes to, for each way to leave that it may take.
pub fn edits<'a>(
    before: &'a Snippet,
    after: &'a Snippet,
    ties: &Correspondence<'a>,
    setting: &PatchContext<'_>,
) -> Vec<(Vec<Edit>, WayOut)> {
    let script = diff::script(before.root(), after.root());
    // An example has other lines, to be complete, and may change those too.
    let is_relevant = |action: &&Action<'_>| match **action {
        Action::Insert { new, gap } => {
            let mut beside = gap.next.into_iter().chain(gap.previous());
            new.descendants()
                .any(|node| node.kind() == Kind::Path && ties.like(node).is_some())
                || (expr::diverges(new) && beside.any(|node| ties.concerns(node)))
        }
        other => other.old_node().is_some_and(|node| ties.concerns(node)),
    };
    let script = script.iter().filter(is_relevant).copied().collect_vec();
    let attempt = |way: WayOut| {
        let writer = &Writer::new(before, ties, setting, &way);
        let edits = Transfer { writer, ties }.all(&script);
        let needs_exit = writer.needs_exit();
        let edits = edits.filter(|edits| !edits.is_empty());
        (edits.map(|edits| (edits, way)), needs_exit)
    };
    let (found, needs_exit) = attempt(WayOut::default());
    if !needs_exit {
        return found.into_iter().collect();
    }
    let ways = setting.ways().into_iter();
    ways.filter_map(|way| attempt(way).0).collect()
}

struct Transfer<'a, 'w> {
    writer: &'w Writer<'a, 'w>,
    ties: &'w Correspondence<'a>,
}

impl<'a> Transfer<'a, '_> {
    fn all(&self, script: &[Action<'a>]) -> Option<Vec<Edit>> {
        let (mut edits, mut replaced) = (Vec::new(), Vec::<Node<'_>>::new());
        for &action in script {
            if let Some(old) = action.old_node()
                && replaced.iter().any(|it| it.holds(&old.range()))
            {
                continue;
            }
            match action {
                Action::Insert { new, gap } => edits.extend(self.insert(new, gap)?),
                Action::Delete { old } => edits.push(layout::remove(self.ties.of(old)?)),
                Action::Move { old, new, gap } => {
                    edits.push(layout::remove(self.ties.of(old)?));
                    edits.extend(self.insert(new, gap?)?);
                }
                Action::Update { old, new } if let Some(edit) = self.relabel(old, new) => {
                    edits.push(edit)
                }
                Action::Update { old, new } | Action::Replace { old, new } => {
                    edits.extend(self.replace(old, new)?);
                    replaced.push(old);
                }
            }
        }
        // The sort is stable, so insertions at one place keep their order.
        edits.sort_by_key(|it| (it.range.start, it.range.end));
        edits
            .is_sorted_by(|a, b| a.range.end <= b.range.start)
            .then(|| edits.into_iter().map(Writer::finish).collect())
    }

    /// Another operator or method, where the user spells the old one as the example does.
    fn relabel(&self, old: Node<'a>, new: Node<'a>) -> Option<Edit> {
        let theirs = self.ties.of(old)?;
        let is_alike = theirs.kind() == old.kind() && theirs.label() == old.label();
        (is_alike && old.label() != new.label())
            .then(|| Edit::replace(theirs.label_range(), new.label()))
    }

    fn replace(&self, old: Node<'a>, new: Node<'a>) -> Option<Vec<Edit>> {
        if let Some(wrapped) = self.wrap(old, new) {
            return Some(wrapped);
        }
        let theirs = self.ties.of(old)?;
        if old.kind() == Kind::Statement && !is_ended_statement(theirs) {
            return None;
        }
        let code = self.writer.write(new)?;
        let text = layout::as_new_code(new, &code.text);
        let is_lent = theirs.parent().filter(|it| it.kind() == Kind::Reference);
        // Indexing gives a place, and what stands for it gives a reference.
        let reference = match text.strip_prefix('*') {
            _ if old.kind() != Kind::Index => None,
            Some(inner) if new.kind() == Kind::Unary => Some(Code::atom(inner)),
            _ => (expr::is_base(old) && new.kind() != Kind::Index).then(|| Code::atom(&text)),
        };
        let loses_index = old.kind() == Kind::Index && new.kind() != Kind::Index;
        let (target, code) = match (reference, is_lent) {
            _ if theirs.kind() == Kind::Assign && old.kind() == Kind::Binary => {
                let assignment = format!("{} = {text}", theirs.child(0)?.text());
                return Some(vec![layout::replace(theirs, &assignment)]);
            }
            // What is written to a copy would be lost.
            (None, _) if loses_index && expr::is_written(theirs) => return None,
            (Some(reference), Some(lent)) => (lent, reference),
            (Some(reference), _) if expr::is_base(theirs) => (theirs, reference),
            (Some(reference), _) => (theirs, reference.prefixed("*")),
            _ => (theirs, Code { text, ..code }),
        };
        // Parentheses that the old code needed go with it.
        let target = expr::with_parentheses(target).last()?;
        Some(vec![layout::replace(target, &code.replacing(target).text)])
    }

    /// New code around the failing statement, which may itself change where it panicked.
    fn wrap(&self, old: Node<'a>, new: Node<'a>) -> Option<Vec<Edit>> {
        let failing = self.ties.failing_statement();
        let (_, theirs) = failing.filter(|&(ours, _)| ours == old)?;
        let is_tied_part = |node| node != old && self.ties.of(node).is_some();
        let changes_part = |action: &Action<'a>| action.old_node().is_some_and(is_tied_part);
        let is_version = |node: &Node<'a>| {
            node.kind() == old.kind() && diff::script(old, *node).iter().all(changes_part)
        };
        let inner = new.descendants().skip(1).find(is_version)?;
        if !is_ended_statement(theirs) || !self.can_be_decided_before(theirs) {
            return None;
        }
        let around = layout::as_new_code(new, &self.writer.write_around(new, inner, WRAPPED)?.text);
        let (head, tail) = around.split_once(WRAPPED)?;
        let mut edits = self.all(&diff::script(old, inner))?;
        let frame = layout::wrap(theirs, theirs, head.trim_end(), tail.trim_start());
        let is_free = |edit: &Edit| {
            let at = edit.range.start;
            edits
                .iter()
                .all(|inner| at <= inner.range.start || at >= inner.range.end)
        };
        edits.extend(frame.into_iter().filter(is_free).collect_vec());
        Some(edits)
    }

    fn insert(&self, new: Node<'a>, gap: Gap<'a>) -> Option<Vec<Edit>> {
        let code = layout::as_new_code(new, &self.writer.write(new)?.text);
        let tied = |node: Option<Node<'a>>| self.ties.of_statement(node?);
        let (_, failing) = self.ties.failing_statement()?;
        let next = match (tied(gap.next), tied(gap.previous())) {
            (Some(next), _) => next,
            (None, Some(previous)) if previous.next().is_some() => previous.next()?,
            _ if gap.previous().is_none() => self.first_chance(new, failing),
            _ => failing,
        };
        if next == failing && !self.can_be_decided_before(failing) {
            return None;
        }
        Some(if next.parent_kind() == Some(Kind::Block) {
            vec![layout::insert_before(next, &code)]
        } else {
            layout::brace(next, &code)
        })
    }

    /// The first statement of the function, if `check` reads only parameters that cannot change.
    fn first_chance(&self, check: Node<'a>, failing: Node<'a>) -> Node<'a> {
        let tied = check.descendants().filter_map(|it| self.ties.like(it));
        let is_fixed = |binding: Node<'_>| {
            binding.parent().is_some_and(|pattern| {
                pattern.parent_kind() == Some(Kind::Function)
                    && !tokens::of(pattern.text()).contains(&"mut")
            })
        };
        let mut around = failing.ancestors();
        let function = around.find(|it| matches!(it.kind(), Kind::Function | Kind::Closure));
        let body = function.and_then(|it| it.children().last());
        let first = body.and_then(|body| body.children().find(|node| node.kind() != Kind::Item));
        let mut read = tied.flat_map(|(_, theirs)| scope::free(theirs));
        let reads_parameters = read.all(is_fixed);
        first
            .filter(|it| reads_parameters && it.parent_kind() == Some(Kind::Block))
            .unwrap_or(failing)
    }

    /// Whether `statement` evaluates the operation exactly once, so that a test in front of it is as good as one there.
    fn can_be_decided_before(&self, statement: Node<'_>) -> bool {
        let (_, operation) = self.ties.operation;
        let mut path = operation.ancestors().take_while(|&it| it != statement);
        path.all(
            |node| match node.parent().map(|parent| (parent.kind(), parent.label())) {
                Some((Kind::Binary, "&&" | "||") | (Kind::If, _)) => node.previous().is_none(),
                Some((Kind::While | Kind::Arm, _)) => false,
                _ => true,
            },
        )
    }
}

fn is_ended_statement(node: Node<'_>) -> bool {
    node.kind() == Kind::Statement && node.text().ends_with(';')
}
