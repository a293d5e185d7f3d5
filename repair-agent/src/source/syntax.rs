//! Questions about expressions, and ways to put them together with no needless parentheses.

use std::ops::Range;

use super::{Edit, Kind, Node, apply};

/// How tightly an expression holds together; a higher one binds first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence(u8);

impl Precedence {
    /// A whole argument or statement: nothing needs parentheses here.
    pub const LOOSE: Self = Self(0);
    /// `as`.
    pub const CAST: Self = Self(11);
    /// `!`, `-`, `*` and `&`.
    pub const PREFIX: Self = Self(12);
    /// Names, literals, calls, fields and indexing.
    pub const TIGHT: Self = Self(13);

    /// That of a binary operator.
    pub fn of(operator: &str) -> Self {
        Self(match operator {
            "*" | "/" | "%" => 10,
            "+" | "-" => 9,
            "<<" | ">>" => 8,
            "&" => 7,
            "^" => 6,
            "|" => 5,
            "==" | "!=" | "<" | "<=" | ">" | ">=" => 4,
            "&&" => 3,
            "||" => 2,
            ".." | "..=" => 1,
            _ => 0,
        })
    }

    /// What the left and the right operand of `operator` must have.
    fn around(operator: &str) -> (Self, Self) {
        let own = Self::of(operator);
        let tighter = Self(own.0 + 1);
        match operator {
            "&&" | "||" => (own, own),
            _ if is_comparison(operator) => (tighter, tighter),
            _ => (own, tighter),
        }
    }
}

/// An expression as text, which knows when it needs parentheses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Code {
    /// The expression.
    pub text: String,
    /// How tightly it binds.
    pub precedence: Precedence,
}

impl Code {
    /// A name, a literal, a call, or an expression that starts with a prefix operator.
    pub fn atom(text: impl Into<String>) -> Self {
        let text = text.into();
        let prefixed = text.starts_with(['*', '!', '-', '&']);
        Self {
            text,
            precedence: if prefixed {
                Precedence::PREFIX
            } else {
                Precedence::TIGHT
            },
        }
    }

    /// What `node` says, without parentheses around it.
    pub fn of(node: Node<'_>) -> Self {
        Self::rewritten(node, &|_| None)
    }

    /// What `node` says, once each part for which `rewrite` answers is replaced.
    pub fn rewritten(node: Node<'_>, rewrite: &dyn Fn(Node<'_>) -> Option<Self>) -> Self {
        let node = unparenthesised(node);
        if let Some(code) = rewrite(node) {
            return code;
        }
        let (start, mut edits) = (node.range().start, Vec::<Edit>::new());
        for part in node.descendants().skip(1) {
            if edits
                .last()
                .is_none_or(|last| last.range.end + start <= part.range().start)
                && let Some(code) = rewrite(part)
            {
                let Edit { range, text } = code.replacing(part);
                edits.push(Edit::replace(range.start - start..range.end - start, text));
            }
        }
        Self {
            text: apply(node.text(), &edits),
            precedence: precedence(node),
        }
    }

    /// Its text, for a place that needs at least `needed`.
    pub fn at(&self, needed: Precedence) -> String {
        if self.precedence < needed {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    /// `self operator right`.
    pub fn binary(&self, operator: &str, right: &Self) -> Self {
        let (mut left_needs, right_needs) = Precedence::around(operator);
        // After a type, `<` would open its arguments.
        if operator.starts_with('<') && self.precedence == Precedence::CAST {
            left_needs = Precedence::PREFIX;
        }
        let text = format!(
            "{} {operator} {}",
            self.at(left_needs),
            right.at(right_needs)
        );
        Self {
            text,
            precedence: Precedence::of(operator),
        }
    }

    /// `self.call`, for a field or a method with its arguments.
    pub fn dot(&self, call: &str) -> Self {
        Self::atom(format!("{}.{call}", self.at(Precedence::TIGHT)))
    }

    /// `!self`, with a double negation dropped.
    pub fn not(&self) -> Self {
        match self.text.strip_prefix('!') {
            Some(inner) if self.precedence == Precedence::PREFIX => Self::atom(inner),
            _ => self.prefixed("!"),
        }
    }

    /// `self` behind a prefix operator.
    pub fn prefixed(&self, operator: &str) -> Self {
        Self::atom(format!("{operator}{}", self.at(Precedence::PREFIX)))
    }

    /// `self as ty`.
    pub fn cast(&self, ty: &str) -> Self {
        Self {
            text: format!("{} as {ty}", self.at(Precedence::CAST)),
            precedence: Precedence::CAST,
        }
    }

    /// `self?`.
    pub fn tried(&self) -> Self {
        Self::atom(format!("{}?", self.at(Precedence::TIGHT)))
    }

    /// The edit that puts it in place of `node`.
    pub fn replacing(&self, node: Node<'_>) -> Edit {
        let text = self.at(needed_at(node));
        match node.parent() {
            Some(field) if field.kind() == Kind::FieldValue && field.range() == node.range() => {
                Edit::replace(node.range(), format!("{}: {text}", field.label()))
            }
            _ => Edit::replace(node.range(), text),
        }
    }
}

/// The opposite of the condition `node`, as a person would write it, with `rewrite` applied.
pub fn negation(node: Node<'_>, rewrite: &dyn Fn(Node<'_>) -> Option<Code>) -> Code {
    let node = unparenthesised(node);
    let code = |part| Code::rewritten(part, rewrite);
    match (node.kind(), node.label(), node.operands(), node.child(0)) {
        (Kind::Unary, "!", _, Some(inner)) => code(inner),
        (Kind::Binary, operator @ ("&&" | "||"), Some((left, right)), _) => {
            let dual = if operator == "&&" { "||" } else { "&&" };
            negation(left, rewrite).binary(dual, &negation(right, rewrite))
        }
        (Kind::Binary, operator, Some((left, right)), _) if is_comparison(operator) => {
            code(left).binary(opposite(operator), &code(right))
        }
        _ => code(node).not(),
    }
}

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
        Kind::Call => node
            .child(0)?
            .text()
            .rsplit("::")
            .find(|segment| !segment.starts_with('<')),
        _ => None,
    }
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

/// Whether `node` lies in a macro that asserts, whose change would only hide a symptom.
pub fn is_asserted(node: Node<'_>) -> bool {
    let asserts = |name: &str| name.contains("assert") || name == "check";
    node.ancestors()
        .any(|it| it.kind() == Kind::Macro && asserts(it.label()))
}

/// `text` with its white space squeezed, for a sentence or a comparison.
pub fn one_line(text: &str) -> String {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace(" .", ".")
}

/// The smallest range around all `edits`.
pub fn extent<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Range<usize> {
    let ranges = edits.into_iter().map(|edit| edit.range.clone());
    ranges
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or_default()
}

fn precedence(node: Node<'_>) -> Precedence {
    match node.kind() {
        Kind::Binary | Kind::Range => Precedence::of(node.label()),
        Kind::Cast => Precedence::CAST,
        Kind::Unary | Kind::Reference => Precedence::PREFIX,
        Kind::Matches => Precedence::of("&&"),
        Kind::Assign | Kind::Closure | Kind::Return | Kind::Break => Precedence::LOOSE,
        Kind::If | Kind::Match | Kind::Block => Precedence::LOOSE,
        _ => Precedence::TIGHT,
    }
}

/// What an expression must have to stand in place of `node` without parentheses.
fn needed_at(node: Node<'_>) -> Precedence {
    let Some(parent) = node.parent() else {
        return Precedence::LOOSE;
    };
    let is_first = node.previous().is_none();
    match parent.kind() {
        Kind::Binary if is_first => Precedence::around(parent.label()).0,
        Kind::Binary | Kind::Range => Precedence::around(parent.label()).1,
        Kind::Cast => Precedence::CAST,
        Kind::Unary | Kind::Reference => Precedence::PREFIX,
        Kind::Field | Kind::Try => Precedence::TIGHT,
        Kind::MethodCall | Kind::Index | Kind::Call if is_first => Precedence::TIGHT,
        _ => Precedence::LOOSE,
    }
}

/// Whether `node` is the receiver of a method, or what a field or an index is taken of.
pub fn is_base(node: Node<'_>) -> bool {
    matches!(
        node.parent_kind(),
        Some(Kind::MethodCall | Kind::Field | Kind::Index)
    ) && node.previous().is_none()
}

/// The names and numbers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty())
}

/// The value of `text`, if it is an integer literal.
pub fn integer(text: &str) -> Option<i128> {
    syn::parse_str::<syn::LitInt>(text)
        .ok()?
        .base10_parse()
        .ok()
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
        Kind::Reference => parent.text().starts_with("&mut"),
        Kind::Field | Kind::Index | Kind::Unary | Kind::Paren => is_written(parent),
        Kind::MethodCall => {
            let is_for_effect = parent
                .parent()
                .is_some_and(|it| it.kind() == Kind::Statement && it.text().ends_with(';'));
            is_for_effect
                || parent.label().ends_with("_mut")
                || parent
                    .label()
                    .split('_')
                    .next()
                    .is_some_and(|it| VERBS.contains(&it))
        }
        _ => false,
    }
}

/// What `node` is compared with, assigned to or given as its value.
pub fn partner(node: Node<'_>) -> Option<Node<'_>> {
    let parent = node.parent()?;
    let is_pair = matches!(parent.kind(), Kind::Assign | Kind::Let) && parent.label().len() < 2;
    let other = parent.children().find(|&it| it != node);
    other.filter(|_| is_pair || (parent.kind() == Kind::Binary && is_comparison(parent.label())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Program;

    #[test]
    fn negations_read_naturally() {
        for (condition, expected) in [
            ("!self.off()", "self.off()"),
            ("a + 1 <= b", "a + 1 > b"),
            ("a && (b || !c)", "!a || !b && c"),
            ("x as u8 >= y", "(x as u8) < y"),
            ("!(a && b)", "a && b"),
        ] {
            let program = Program::of(&format!("fn f() {{ g({condition}); }}"));
            assert_eq!(negation(program.find(condition), &|_| None).text, expected);
        }
    }

    #[test]
    fn a_replacement_gets_parentheses_only_where_it_needs_them() {
        let sum = Code::atom("a").binary("+", &Code::atom("b"));
        for (context, expected) in [
            ("g(X)", "g(a + b)"),
            ("X - 1", "a + b - 1"),
            ("1 - X", "1 - (a + b)"),
            ("X.abs()", "(a + b).abs()"),
            ("0..X", "0..a + b"),
            ("S { X }", "S { X: a + b }"),
        ] {
            let program = Program::of(&format!("fn f() {{ h({context}); }}"));
            let node = program.find("X");
            assert!(
                apply(&node.file.text, &[sum.replacing(node)]).contains(expected),
                "{context}"
            );
        }
    }
}
