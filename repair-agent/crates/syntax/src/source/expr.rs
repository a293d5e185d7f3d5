//! Questions about expressions.

use std::ops::Range;

use itertools::Itertools;

pub use super::code::{Code, Precedence, negation};
use super::{Edit, Kind, Node};

/// Code in a sentence is shortened beyond this many characters.
pub const LONGEST_QUOTE: usize = 64;

/// Whether `operator` compares.
pub fn is_comparison(operator: &str) -> bool {
    Precedence::of(operator) == Precedence::of("==")
}

/// The comparison that holds exactly when `operator` does not.
pub fn opposite(operator: &str) -> &'static str {
    match operator {
        "==" => "!=",
        "!=" => "==",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        _ => "<",
    }
}

/// `||` for `&&`, and `&&` for `||`.
pub fn dual(operator: &str) -> &'static str {
    if operator == "&&" { "||" } else { "&&" }
}

/// The operands of a chain of `operator`; any other node is a chain of one.
pub fn chain<'a>(node: Node<'a>, operator: &str) -> Vec<Node<'a>> {
    match node.operands() {
        Some((left, right)) if node.kind() == Kind::Binary && node.label() == operator => {
            [chain(left, operator), chain(right, operator)].concat()
        }
        _ => vec![node],
    }
}

/// `node` without the parentheses around it.
pub fn unparenthesised(node: Node<'_>) -> Node<'_> {
    match node.child(0) {
        Some(inner) if node.kind() == Kind::Paren => unparenthesised(inner),
        _ => node,
    }
}

/// `node`, then each pair of parentheses right around it.
pub fn with_parentheses(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.ancestors()
        .take_while(move |&it| it == node || it.kind() == Kind::Paren)
}

/// Whether `node` is a `for`, a `while` or a `loop`.
pub fn is_loop(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::For | Kind::While | Kind::Loop)
}

/// Whether `node` lies in a closure.
pub fn is_in_closure(node: Node<'_>) -> bool {
    let mut around = node.ancestors().skip(1).map(Node::kind);
    around.find(|it| matches!(it, Kind::Closure | Kind::Function)) == Some(Kind::Closure)
}

/// Whether a condition has a `let` in it, so that it is no expression of its own.
pub fn binds(condition: Node<'_>) -> bool {
    chain(condition, "&&")
        .iter()
        .any(|part| part.kind() == Kind::Matches)
}

/// Whether `node` is the condition of an `if` or a `while`, or the guard of an arm.
pub fn is_condition(node: Node<'_>) -> bool {
    match node.parent_kind() {
        Some(Kind::If | Kind::While) => node.previous().is_none(),
        Some(Kind::Arm) => node.previous().is_some() && node.next().is_some(),
        _ => false,
    }
}

/// Whether `node` is an expression, and not a statement, a pattern, a type or an item.
pub fn is_expression(node: Node<'_>) -> bool {
    use Kind::*;
    let is_part = |kind| matches!(kind, Pattern | Binding | Type);
    !node.ancestors().any(|it| is_part(it.kind()))
        && !matches!(
            node.kind(),
            File | Impl | Function | Clause | Item | Let | Statement
        )
        && !matches!(node.kind(), Arm | FieldValue | Matches | Constant)
}

/// The name of the function or method that `node` calls, if it is a call by name.
pub fn callee_name(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        Kind::MethodCall => Some(node.label()),
        Kind::Call => {
            let mut segments = node.child(0)?.text().rsplit("::");
            segments.find(|segment| !segment.starts_with('<'))
        }
        _ => None,
    }
}

/// Whether `node` is what a call calls.
pub fn is_callee(node: Node<'_>) -> bool {
    node.parent_kind() == Some(Kind::Call) && node.previous().is_none()
}

/// `e`, if `node` is `old(e)`.
pub fn inside_old(node: Node<'_>) -> Option<Node<'_>> {
    node.child(1).filter(|_| callee_name(node) == Some("old"))
}

/// Whether `node` names a place in memory, and not a value.
pub fn is_place(node: Node<'_>) -> bool {
    let node = unparenthesised(node);
    matches!(node.kind(), Kind::Path | Kind::Field | Kind::Index)
        || (node.kind() == Kind::Unary && node.label() == "*")
}

/// Whether control never comes out behind `node`, as far as its form shows.
pub fn diverges(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::Return | Kind::Break | Kind::Continue => true,
        Kind::Macro => matches!(
            node.label(),
            "panic" | "unreachable" | "todo" | "unimplemented"
        ),
        Kind::Statement | Kind::Block => node.children().last().is_some_and(diverges),
        _ => false,
    }
}

/// Whether `node` is or lies in an assertion, whose change would only hide a symptom.
pub fn is_asserted(node: Node<'_>) -> bool {
    let asserts = |name: &str| name.contains("assert") || name == "check";
    let inner = node.child(0).filter(|_| node.kind() == Kind::Statement);
    (inner.unwrap_or(node).ancestors()).any(|it| it.kind() == Kind::Macro && asserts(it.label()))
}

/// Whether `node` lies inside `quote!` or its like, so that it does not run where it stands.
pub fn is_quoted(node: Node<'_>) -> bool {
    let mut around = node.ancestors().skip(1);
    around.any(|it| it.kind() == Kind::Macro && super::macros::is_quoting(it.label()))
}

/// `text` with its white space squeezed, for a sentence or a comparison.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().join(" ").replace(" .", ".")
}

/// Code for a sentence, on one line. If it is long, `…` stands for what some of its brackets hold, so that it stays whole.
pub fn abridged(text: &str) -> String {
    let mut line = one_line(text);
    while line.chars().count() > LONGEST_QUOTE {
        let (mut open, mut insides) = (Vec::new(), Vec::new());
        for (at, token) in super::tokens::spanned(&line) {
            match token {
                "(" | "[" | "{" => open.push(at + 1),
                ")" | "]" | "}" => insides.extend(open.pop().map(|start| start..at)),
                _ => {}
            }
        }
        // A long chain must lose all that its brackets hold, and one pass for each would take long.
        let mut outermost = insides.clone();
        outermost.reverse();
        outermost.dedup_by(|inner, outer| outer.start <= inner.start);
        outermost.retain(|it| it.len() > "…".len());
        if line.len() - outermost.iter().map(|it| it.len()).sum::<usize>() > LONGEST_QUOTE {
            for inside in outermost {
                line.replace_range(inside, "…");
            }
            break;
        }
        insides.sort_by_key(|it| it.len());
        let enough = insides
            .iter()
            .find(|it| line.len() - it.len() < LONGEST_QUOTE);
        match enough.or(insides.last()) {
            Some(inside) if inside.len() > "…".len() => line.replace_range(inside.clone(), "…"),
            _ => break,
        }
    }
    line
}

/// The smallest range around all `edits`.
pub fn extent<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Range<usize> {
    let ranges = edits.into_iter().map(|edit| edit.range.clone());
    ranges
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or_default()
}

/// Whether `node` is the receiver of a method, or what a field or an index is taken of.
pub fn is_base(node: Node<'_>) -> bool {
    let has_base = |parent| matches!(parent, Kind::MethodCall | Kind::Field | Kind::Index);
    node.parent_kind().is_some_and(has_base) && node.previous().is_none()
}

/// `node` with the fields that are taken of it: for the `a` of `a.b.c.len()`, `a.b.c`.
pub fn with_fields(node: Node<'_>) -> Node<'_> {
    let fields = node.ancestors().skip(1);
    let fields = fields.take_while(|it| it.kind() == Kind::Field);
    fields.last().unwrap_or(node)
}

/// The names and numbers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty())
}

/// The value of `text`, if it is an integer literal.
pub fn integer(text: &str) -> Option<i128> {
    let literal: syn::LitInt = syn::parse_str(text).ok()?;
    literal.base10_parse().ok()
}

/// The type and the value of `text`, if it is an integer, a byte or a character.
pub fn scalar(text: &str) -> Option<(&'static str, i128)> {
    match syn::parse_str(text).ok()? {
        syn::Lit::Byte(it) => Some(("u8", it.value().into())),
        syn::Lit::Char(it) => Some(("char", u32::from(it.value()).into())),
        _ => Some(("{integer}", integer(text)?)),
    }
}

/// Whether the place `node`, or a part of it, seems to be changed where it stands.
pub fn is_written(node: Node<'_>) -> bool {
    const VERBS: [&str; 12] = [
        "append", "drain", "extend", "insert", "pop", "push", "remove", "replace", "retain", "set",
        "swap", "take",
    ];
    let Some(parent) = node.parent().filter(|_| node.previous().is_none()) else {
        return false;
    };
    match parent.kind() {
        Kind::Assign => true,
        Kind::Reference => super::tokens::of(parent.text()).nth(1) == Some("mut"),
        Kind::Field | Kind::Index | Kind::Unary | Kind::Paren => is_written(parent),
        Kind::MethodCall => {
            let is_for_effect = parent
                .parent()
                .is_some_and(|it| it.kind() == Kind::Statement && it.text().ends_with(';'));
            let verb = parent.label().split('_').next().unwrap_or_default();
            is_for_effect || parent.label().ends_with("_mut") || VERBS.contains(&verb)
        }
        _ => false,
    }
}

/// Whether an assignment gives all of the place `node` a new value, and so does not read it.
pub fn is_overwritten(node: Node<'_>) -> bool {
    let mut around = node.ancestors();
    let target = around.find(|it| !matches!(it.parent_kind(), Some(Kind::Tuple | Kind::Other)));
    let assignment = target
        .filter(|it| it.previous().is_none())
        .and_then(Node::parent);
    assignment.is_some_and(|it| it.kind() == Kind::Assign && it.label() == "=")
}

/// What `node` is compared with, assigned to or given as its value.
pub fn partner(node: Node<'_>) -> Option<Node<'_>> {
    let parent = node.parent()?;
    let is_pair = matches!(parent.kind(), Kind::Assign | Kind::Let) && parent.label().len() < 2;
    let other = parent.children().find(|&it| it != node);
    other.filter(|_| is_pair || (parent.kind() == Kind::Binary && is_comparison(parent.label())))
}

#[test]
fn long_code_loses_the_inside_of_its_brackets_and_not_its_end() {
    let code = "self.items.iter()\n    .filter(|it| it.is_open() && it.owner == \"é)\").take(limit).count()";
    assert_eq!(
        abridged(code),
        "self.items.iter().filter(…).take(limit).count()"
    );
    let chain = |link: &str| format!("new(){}", link.repeat(20));
    assert_eq!(
        abridged(&chain(".arg(of(\"é\"), f()).at(1)")),
        chain(".arg(…).at(1)")
    );
}
