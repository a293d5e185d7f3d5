//! Decides whether a change is an instance of a change pattern.

use itertools::Itertools;
use repair_syntax::source::diff::{self, Action};
use repair_syntax::source::expr::{self, unparenthesised};
use repair_syntax::source::{Kind, Node, Ty, tokens};

use super::ingredients::Ingredients;
use super::spaces::{ChangeKind, ChangePattern, Check, Entity, Rule};

/// One way to see a whole change as a single deletion, insertion or replacement.
#[derive(Debug, Clone, Copy)]
pub struct Interpretation<'a> {
    kind: ChangeKind,
    /// What is deleted or replaced; for an insertion, the statement behind it.
    old: Option<Node<'a>>,
    new: Option<Node<'a>>,
}

/// The interpretations of the change from `old` to `new`. Another name in a call is also another call, and another statement.
pub fn interpretations<'a>(old: Node<'a>, new: Node<'a>) -> Vec<Interpretation<'a>> {
    let pairs = diff::focus(old, new);
    let Some(&(old, new)) = pairs.last().filter(|(old, _)| is_in_body(*old)) else {
        return Vec::new();
    };
    let change = |kind, old, new| Interpretation { kind, old, new };
    match diff::script(old, new)[..] {
        [Action::Insert { new, gap }] if old.kind() == Kind::Block => {
            vec![change(ChangeKind::Insert, gap.next, Some(new))]
        }
        [Action::Delete { old }] if old.parent_kind() == Some(Kind::Block) => {
            vec![change(ChangeKind::Delete, Some(old), None)]
        }
        // To copy the statement around several changes is to make several changes.
        _ if matches!(old.kind(), Kind::Block | Kind::Match) => Vec::new(),
        _ => pairs
            .into_iter()
            .rev()
            .take_while_inclusive(|&(old, _)| !is_statement(old))
            .map(|(old, new)| change(ChangeKind::Replace, Some(old), Some(new)))
            .collect(),
    }
}

impl Interpretation<'_> {
    /// Whether it is an instance of `pattern`.
    pub fn is_instance(self, pattern: &ChangePattern, ingredients: &Ingredients<'_>) -> bool {
        let &ChangePattern(_, kind, entity, rule) = pattern;
        let removed = self.old.filter(|_| kind != ChangeKind::Insert);
        kind == self.kind
            && removed
                .into_iter()
                .chain(self.new)
                .all(|it| is_entity(entity, it))
            && (self.new.is_none() || obeys(rule, self, ingredients) == Some(true))
    }
}

/// Whether `node` is or lies in a block, as all of a function's body does.
pub fn is_in_body(node: Node<'_>) -> bool {
    node.ancestors().any(|it| it.kind() == Kind::Block)
}

fn is_statement(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Statement | Kind::Let)
}

fn is_entity(entity: Entity, node: Node<'_>) -> bool {
    let is_logic = |it: Node<'_>| it.kind() == Kind::Paren || matches!(it.label(), "&&" | "||");
    let parent = node.parent();
    match entity {
        Entity::Statement => is_statement(node),
        // The name of a function is no value, and what holds a statement is one to these systems.
        Entity::Expression => {
            let is_code = |part: Node<'_>| {
                use Kind::{Arm, Assign, Let, Return};
                matches!(part.kind(), Let | Arm | Assign | Return) || part.text().ends_with(';')
            };
            expr::is_expression(node)
                && !expr::is_callee(node)
                && node.kind() != Kind::Block
                && !node.descendants().any(is_code)
        }
        Entity::Condition => {
            node.parent_kind() == Some(Kind::If) && node.previous().is_none() && !expr::binds(node)
        }
        Entity::InCondition => node
            .ancestors()
            .take_while(|it| it.kind() != Kind::Block)
            .any(|it| is_entity(Entity::Condition, it)),
        Entity::Returned => is_entity(Entity::Expression, node) && is_returned(node),
        Entity::Predicate => {
            is_entity(Entity::Condition, node)
                || is_entity(Entity::Returned, node)
                || parent.is_some_and(|it| is_logic(it) && is_entity(entity, it))
        }
        Entity::DeclaredType => {
            node.kind() == Kind::Type && parent.and_then(Node::parent_kind) == Some(Kind::Let)
        }
    }
}

fn is_returned(node: Node<'_>) -> bool {
    node.parent().is_some_and(|parent| match parent.kind() {
        Kind::Return | Kind::Function => true,
        Kind::Statement => !parent.text().ends_with(';') && is_returned(parent),
        Kind::Block | Kind::Arm => node.next().is_none() && is_returned(parent),
        Kind::If | Kind::Match => node.previous().is_some() && is_returned(parent),
        _ => false,
    })
}

/// `None` is a refusal too.
fn obeys(rule: Rule, change: Interpretation<'_>, ingredients: &Ingredients<'_>) -> Option<bool> {
    let (old, new) = (change.old, change.new?);
    let is_inserted = change.kind == ChangeKind::Insert;
    let inner = new.child(0).filter(|_| new.kind() == Kind::Statement);
    let value = inner.unwrap_or(new);
    Some(match rule {
        Rule::Anything => true,
        Rule::Copy(swaps) => {
            ingredients.has_original(new, swaps)
                && (is_inserted || ingredients.may_be_alike(old?, new))
        }
        Rule::FromScope => ingredients.can_build(new),
        Rule::Term => ingredients.is_term(new) || ingredients.is_known_call(new, None),
        Rule::KnownCall if is_inserted => ingredients.is_known_call(value, None),
        Rule::KnownCall => expr::callee_name(old?).is_some() && ingredients.is_known_call(new, old),
        Rule::OtherOperator => {
            [old?, new].iter().all(|it| it.kind() == Kind::Binary)
                && old?.children().zip(new.children()).all(|(a, b)| same(a, b))
        }
        Rule::OtherSign => adds_sign(old?, new) || adds_sign(new, old?),
        Rule::Truth => matches!(new.text(), "true" | "false"),
        Rule::Leaves => value.kind() == Kind::Return,
        Rule::Wider => {
            let (old, new) = (Ty::new(old?.text()), Ty::new(new.text()));
            std::iter::successors(old.doubled(), Ty::doubled).contains(&new)
                || (old.is("f32") && new.is("f64"))
        }
        Rule::DropsPredicate => extra_predicate(old?, new).is_some(),
        Rule::AddsPredicate => ingredients.can_build(extra_predicate(new, old?)?),
        Rule::Guarded(check) => {
            value.child(2).is_none() && guards(check, value, old?, ingredients)?
        }
        Rule::GuardedOrElse => match (new.kind(), new.child(2)) {
            (Kind::Let, Some(otherwise)) => {
                let (option, before) = (new.child(1)?, old?.child(1)?);
                new.child(0)?.text().starts_with("Some")
                    && is_unwrap_of(before, option)
                    && returns(otherwise, ingredients)?
            }
            _ => {
                let (otherwise, old) = (value.child(2)?, old?);
                let uses_another = || {
                    let (_, other) = differs_only_at_unwrap(old, only(otherwise)?)?;
                    Some(ingredients.is_value(other))
                };
                guards(Check::IsSome, value, old, ingredients)?
                    && (returns(otherwise, ingredients) == Some(true) || uses_another()?)
            }
        },
        Rule::SettlesNone => {
            let (condition, block) = value.operands()?;
            if value.kind() != Kind::If
                || value.child(2).is_some()
                || condition.label() != "is_none"
            {
                return None;
            }
            let option = condition.child(0)?;
            let assignment = only(block)?.child(0)?.operands();
            let sets = assignment
                .is_some_and(|(target, value)| same(target, option) && ingredients.is_value(value));
            unwraps(old?, option) && (sets || returns(block, ingredients)?)
        }
        Rule::AvoidsUnwrap => {
            let inner = new.child(0)?;
            match (new.kind(), new.label()) {
                _ if !ingredients.may_be_option(old?.child(0)?) => false,
                (Kind::Try, _) if matches!(inner.label(), "ok_or" | "ok_or_else") => {
                    is_unwrap_of(old?, inner.child(0)?)
                }
                (Kind::Try, _) => is_unwrap_of(old?, inner) && ingredients.returns_option(old?),
                (_, "unwrap_or_default") => is_unwrap_of(old?, inner),
                (_, "unwrap_or") => {
                    is_unwrap_of(old?, inner) && ingredients.is_value(new.child(1)?)
                }
                _ => false,
            }
        }
    })
}

fn same(one: Node<'_>, other: Node<'_>) -> bool {
    tokens::same(unparenthesised(one).text(), unparenthesised(other).text())
}

/// The statement of a block that has just one.
fn only(block: Node<'_>) -> Option<Node<'_>> {
    let statement = block.children().exactly_one().ok();
    statement.filter(|_| block.kind() == Kind::Block)
}

/// Whether `signed` is `plain` behind a `!` or a `-`.
fn adds_sign(signed: Node<'_>, plain: Node<'_>) -> bool {
    signed.kind() == Kind::Unary
        && signed.label() != "*"
        && signed.child(0).is_some_and(|it| same(it, plain))
}

/// The one operand of `&&` or `||` that `longer` has beyond `shorter`.
fn extra_predicate<'a>(longer: Node<'a>, shorter: Node<'_>) -> Option<Node<'a>> {
    let longer = Some(unparenthesised(longer)).filter(|it| matches!(it.label(), "&&" | "||"))?;
    let all = expr::chain(longer, longer.label());
    let rest = expr::chain(unparenthesised(shorter), longer.label());
    let is_extra = |&at: &usize| {
        let others = all[..at].iter().chain(&all[at + 1..]);
        others.zip(&rest).all(|(one, other)| same(*one, *other))
    };
    let extra = (0..all.len()).find(is_extra)?;
    (all.len() == rest.len() + 1).then_some(all[extra])
}

/// Whether the first block of `branch` is the statement `old`, under a condition that makes `check`.
fn guards(
    check: Check,
    branch: Node<'_>,
    old: Node<'_>,
    ingredients: &Ingredients<'_>,
) -> Option<bool> {
    let (condition, block) = branch.operands().filter(|_| branch.kind() == Kind::If)?;
    let inner = only(block)?;
    let is_kept = tokens::same(
        inner.text().trim_end_matches(';'),
        old.text().trim_end_matches(';'),
    );
    Some(match check {
        Check::Free => is_kept && ingredients.can_build(condition),
        Check::IsSome if condition.kind() == Kind::Matches => {
            let (pattern, option) = condition.operands()?;
            let (unwrap, name) = differs_only_at_unwrap(old, inner)?;
            pattern.text().starts_with("Some")
                && is_unwrap_of(unwrap, option)
                && name.kind() == Kind::Path
        }
        Check::IsSome => {
            is_kept
                && condition.label() == "is_some"
                && condition
                    .child(0)
                    .is_some_and(|option| unwraps(old, option))
        }
        Check::InRange => {
            let is_checked = |(items, index): (Node<'_>, Node<'_>)| {
                let (length, index) = (format!("{}.len()", items.text()), index.text());
                tokens::same(&format!("{index} < {length}"), condition.text())
                    || tokens::same(&format!("{length} > {index}"), condition.text())
            };
            let indexings = old.descendants().filter(|it| it.kind() == Kind::Index);
            is_kept && indexings.filter_map(Node::operands).any(is_checked)
        }
    })
}

/// The `unwrap` in `old` and what stands for it in `new`, if that is all the difference.
fn differs_only_at_unwrap<'a>(old: Node<'a>, new: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    diff::focus(old, new)
        .into_iter()
        .rfind(|(old, _)| matches!(old.label(), "unwrap" | "expect"))
}

fn unwraps(code: Node<'_>, option: Node<'_>) -> bool {
    code.descendants().any(|it| is_unwrap_of(it, option))
}

/// `&a` and `a.as_ref()` are the same option as `a`.
fn is_unwrap_of(call: Node<'_>, option: Node<'_>) -> bool {
    fn bare(node: Node<'_>) -> Node<'_> {
        let lends = node.kind() == Kind::Reference || matches!(node.label(), "as_ref" | "as_mut");
        node.child(0).filter(|_| lends).unwrap_or(node)
    }
    matches!(call.label(), "unwrap" | "expect")
        && call.child(0).is_some_and(|it| same(bare(it), bare(option)))
}

fn returns(block: Node<'_>, ingredients: &Ingredients<'_>) -> Option<bool> {
    let exit = only(block)?.child(0)?;
    (exit.kind() == Kind::Return).then(|| exit.child(0).is_none_or(|it| ingredients.is_value(it)))
}
