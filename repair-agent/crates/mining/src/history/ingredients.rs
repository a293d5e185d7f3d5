//! What a file offers to a repair system: its code, its names and its literals.

use std::collections::HashSet;

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program, expr, scope, tokens, type_of};

use super::spaces::Swap;

const CONSTRUCTORS: [&str; 5] = ["new", "default", "Some", "Ok", "Err"];

/// The old version of a file. Nodes that are asked about lie in the new one, unless they are called `old`.
#[derive(Debug)]
pub struct Ingredients<'a> {
    old: &'a Program,
    new: &'a Program,
    root: Node<'a>,
    tokens: HashSet<&'a str>,
}

impl<'a> Ingredients<'a> {
    /// Those of the one file of `old`.
    pub fn new(old: &'a Program, new: &'a Program) -> Self {
        let root = super::root(old);
        Self {
            old,
            new,
            root,
            tokens: tokens::of(root.text()).collect(),
        }
    }

    /// Whether some function of the file has `code`, but for the `swaps`.
    pub fn has_original(&self, code: Node<'_>, swaps: &[Swap]) -> bool {
        self.root.descendants().any(|original| {
            self.is_copy(original, code, code, swaps)
                && renames_throughout(original, code)
                && self.old.function_around(original).is_some()
        })
    }

    /// Whether both may have one type. Without a compiler, only declarations can say that they do not.
    pub fn may_be_alike(&self, old: Node<'_>, new: Node<'_>) -> bool {
        match (type_of(self.old, old), type_of(self.new, new)) {
            (Some(old), Some(new)) => old.fits(&new),
            _ => true,
        }
    }

    /// Whether `old` may be an `Option`, and is not known to be a `Result`.
    pub fn may_be_option(&self, old: Node<'_>) -> bool {
        let fails = |name: &str| {
            matches!(name, "parse" | "lock" | "recv" | "send" | "join")
                || name.starts_with("try_")
                || name.starts_with("from_")
        };
        match type_of(self.old, old) {
            Some(ty) => ty.head() == "Option",
            None => !expr::callee_name(old).is_some_and(fails),
        }
    }

    /// Whether the function around `old` returns an `Option`.
    pub fn returns_option(&self, old: Node<'_>) -> bool {
        self.old
            .function_around(old)
            .is_some_and(|it| self.old[it].output.head() == "Option")
    }

    /// Whether `code` is operators and calls over what the file has.
    pub fn can_build(&self, code: Node<'_>) -> bool {
        use Kind::*;
        code.descendants().all(|part| match part.kind() {
            Binary | Unary | Paren | Reference | Call | Index => true,
            Field | MethodCall => self.tokens.contains(part.label()),
            Path | Literal => self.is_known(part),
            _ => false,
        })
    }

    /// Whether `code` is one variable, field, constant or literal.
    pub fn is_term(&self, code: Node<'_>) -> bool {
        let is_plain = |part: Node<'_>| match part.kind() {
            Kind::Path | Kind::Literal | Kind::Field | Kind::Reference => true,
            kind => kind == Kind::Unary && part.label() == "*",
        };
        code.descendants().all(is_plain) && self.can_build(code)
    }

    /// Whether `code` is a term, `None`, or a new object made of terms.
    pub fn is_value(&self, code: Node<'_>) -> bool {
        let is_new = code.kind() == Kind::Call
            && expr::callee_name(code).is_some_and(|it| CONSTRUCTORS.contains(&it));
        matches!(code.text(), "None" | "()")
            || self.is_term(code)
            || (is_new && code.children().skip(1).all(|it| self.is_value(it)))
    }

    /// Whether the file already calls what `code` calls, and each operand is a term or kept from the `old` call.
    pub fn is_known_call(&self, code: Node<'_>, old: Option<Node<'_>>) -> bool {
        let is_kept = |part: Node<'_>| {
            let mut kept = old.into_iter().flat_map(Node::children);
            kept.any(|operand| tokens::same(operand.text(), part.text()))
        };
        calls_function(code)
            && self.is_called(code)
            && code.children().all(|it| self.is_term(it) || is_kept(it))
    }

    fn is_called(&self, call: Node<'_>) -> bool {
        self.root
            .descendants()
            .any(|it| it.kind() == call.kind() && expr::callee_name(it) == expr::callee_name(call))
    }

    /// A variable is in scope wherever the new code, which was committed, uses it.
    fn is_known(&self, leaf: Node<'_>) -> bool {
        matches!(leaf.text(), "0" | "1" | "true" | "false")
            || tokens::of(leaf.text()).all(|it| self.tokens.contains(it))
    }

    /// Whether `code`, a part of `whole`, is `original` but for the `swaps`.
    fn is_copy(&self, original: Node<'_>, code: Node<'_>, whole: Node<'_>, swaps: &[Swap]) -> bool {
        if original.kind() != code.kind() || original.children().count() != code.children().count()
        {
            return false;
        }
        let mut parts = original.children().zip(code.children());
        parts.all(|(old, new)| self.is_copy(old, new, whole, swaps))
            && (tokens::own(original) == tokens::own(code)
                || self.is_swap(original, code, whole, swaps))
    }

    /// Whether one of the `swaps` gives `code` its own tokens in place of those of `original`.
    fn is_swap(&self, original: Node<'_>, code: Node<'_>, whole: Node<'_>, swaps: &[Swap]) -> bool {
        let may_swap = |swap| swaps.contains(&swap) && self.may_be_alike(original, code);
        let both = |test: fn(Node<'_>) -> bool| test(original) && test(code);
        match code.kind() {
            Kind::Path if expr::is_callee(code) => {
                swaps.contains(&Swap::Methods)
                    && both(|it| it.parent().is_some_and(calls_function))
                    && self.is_known(code)
            }
            Kind::Path => {
                let is_outer = scope::resolve(code).is_none_or(|it| !whole.holds(&it.range()));
                both(is_variable) && is_outer && self.is_known(code) && may_swap(Swap::Variables)
            }
            Kind::Field => self.tokens.contains(code.label()) && may_swap(Swap::Variables),
            Kind::Literal => {
                literal_kind(original.text()) == literal_kind(code.text())
                    && self.tokens.contains(code.text())
                    && may_swap(Swap::Literals)
            }
            Kind::MethodCall => {
                unlabelled(original).eq(unlabelled(code))
                    && may_swap(Swap::Methods)
                    && self.is_called(code)
            }
            _ => false,
        }
    }
}

/// Whether `call` calls a function or a method, and not a constructor such as `Some`.
fn calls_function(call: Node<'_>) -> bool {
    expr::callee_name(call).is_some_and(|it| it.starts_with(char::is_lowercase))
}

/// A constant counts as one.
fn is_variable(path: Node<'_>) -> bool {
    scope::resolve(path).is_some() || !path.text().contains(char::is_lowercase)
}

/// The own tokens of `node`, but for its label.
fn unlabelled(node: Node<'_>) -> impl Iterator<Item = &str> {
    let own = tokens::own(node).into_iter();
    own.filter(move |&it| it != node.label())
}

/// Whether each variable of `original` is one and the same wherever `copy` has it.
fn renames_throughout(original: Node<'_>, copy: Node<'_>) -> bool {
    original
        .descendants()
        .zip(copy.descendants())
        .filter(|(it, _)| matches!(it.kind(), Kind::Path | Kind::Field))
        .map(|(a, b)| (tokens::fingerprint(a.text()), tokens::fingerprint(b.text())))
        .unique()
        .map(|(a, _)| a)
        .all_unique()
}

/// The kind of the literal `text`.
pub fn literal_kind(text: &str) -> &'static str {
    match text.chars().last() {
        Some('"' | '#') => "string",
        Some('\'') => "character",
        _ if matches!(text, "true" | "false") => "truth value",
        _ if expr::integer(text).is_some() => "integer",
        _ => "float",
    }
}
