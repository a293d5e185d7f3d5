//! Ways to put expressions together with no needless parentheses.

use super::expr::{dual, is_comparison, opposite, unparenthesised};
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
        let precedence = if text.starts_with(['*', '!', '-', '&']) {
            Precedence::PREFIX
        } else {
            Precedence::TIGHT
        };
        Self { text, precedence }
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
            let done = edits.last().map(|last| last.range.end + start);
            if done.is_none_or(|end| end <= part.range().start)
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
        let (left, right) = (self.at(left_needs), right.at(right_needs));
        Self {
            text: format!("{left} {operator} {right}"),
            precedence: Precedence::of(operator),
        }
    }

    /// `self.call`, for a field or a method with its arguments.
    pub fn dot(&self, call: &str) -> Self {
        Self::atom(format!("{}.{call}", self.at(Precedence::TIGHT)))
    }

    /// `!self`, with a double negation dropped.
    pub fn negated(&self) -> Self {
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
        // After a type, `<` would open its arguments.
        let precedes_angle = node.next().is_some()
            && node
                .parent()
                .is_some_and(|it| it.kind() == Kind::Binary && it.label().starts_with('<'));
        let text = self.at(if precedes_angle && self.precedence == Precedence::CAST {
            Precedence::PREFIX
        } else {
            needed_at(node)
        });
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
            negation(left, rewrite).binary(dual(operator), &negation(right, rewrite))
        }
        (Kind::Binary, operator, Some((left, right)), _) if is_comparison(operator) => {
            code(left).binary(opposite(operator), &code(right))
        }
        _ => code(node).negated(),
    }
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
            let text = apply(&node.file.text, &[sum.replacing(node)]);
            assert!(text.contains(expected), "{context}");
        }
    }
}
