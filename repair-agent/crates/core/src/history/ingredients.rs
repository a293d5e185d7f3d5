//! What a file offers to a repair system: its code, its names and its literals.

use std::collections::HashSet;

use itertools::Itertools;
use repair_syntax::source::{Kind, Node, Program, expr, scope, tokens, type_of};

use super::spaces::Swap;

/// The old version of a file. Nodes that are asked about lie in the new one, unless they are called `old`.
#[derive(Debug)]
pub struct Ingredients<'a> {
    old: &'a Program,
    new: &'a Program,
    root: Node<'a>,
    tokens: HashSet<&'a str>,
}

impl<'a> Ingredients<'a> {
    /// Those of `root`, the one file of `old`.
    pub fn new(old: &'a Program, new: &'a Program, root: Node<'a>) -> Self {
        Self {
            old,
            new,
            root,
            tokens: tokens::of(root.text()).collect(),
        }
    }

    /// Whether some function of the file has `code`, but for the `swaps`.
    pub fn has_original(&self, code: Node<'_>, swaps: &[Swap]) -> bool {
        let mut originals = self
            .root
            .descendants()
            .filter(|it| it.kind() == code.kind());
        originals.any(|it| {
            self.is_copy(it, code, code, swaps)
                && renames_throughout(it, code)
                && self.old.function_around(it).is_some()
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
        type_of(self.old, old).map_or(!expr::callee_name(old).is_some_and(fails), |it| {
            it.head() == "Option"
        })
    }

    /// Whether the function around `old` returns an `Option`.
    pub fn returns_option(&self, old: Node<'_>) -> bool {
        self.old
            .function_around(old)
            .is_some_and(|it| self.old[it].output.head() == "Option")
    }

    /// Whether `code` is operators and calls over what the file has.
    pub fn can_build(&self, code: Node<'_>) -> bool {
        code.descendants().all(|it| match it.kind() {
            Kind::Binary
            | Kind::Unary
            | Kind::Paren
            | Kind::Reference
            | Kind::Call
            | Kind::Index => true,
            Kind::Field | Kind::MethodCall => self.tokens.contains(it.label()),
            Kind::Path | Kind::Literal => self.is_known(it),
            _ => false,
        })
    }

    /// Whether `code` is one variable, field, constant or literal.
    pub fn is_term(&self, code: Node<'_>) -> bool {
        code.descendants().all(|it| {
            matches!(
                it.kind(),
                Kind::Path | Kind::Literal | Kind::Field | Kind::Reference
            ) || it.label() == "*" && it.kind() == Kind::Unary
        }) && self.can_build(code)
    }

    /// Whether `code` is a term, `None`, or a new object made of terms.
    pub fn is_value(&self, code: Node<'_>) -> bool {
        let is_new = matches!(
            expr::callee_name(code),
            Some("new" | "default" | "Some" | "Ok" | "Err")
        ) && code.kind() == Kind::Call;
        code.text() == "None"
            || code.text() == "()"
            || self.is_term(code)
            || (is_new && code.children().skip(1).all(|it| self.is_value(it)))
    }

    /// Whether the file already calls what `code` calls, and each operand is a term or kept from the `old` call.
    pub fn is_known_call(&self, code: Node<'_>, old: Option<Node<'_>>) -> bool {
        let name = expr::callee_name(code).filter(|it| it.starts_with(char::is_lowercase));
        let is_kept = |part: Node<'_>| {
            old.iter()
                .flat_map(|it| it.children())
                .any(|it| tokens::same(it.text(), part.text()))
        };
        name.is_some()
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
        let are_parts_copies = || {
            original
                .children()
                .zip(code.children())
                .all(|(a, b)| self.is_copy(a, b, whole, swaps))
        };
        let may_swap = |swap| swaps.contains(&swap) && self.may_be_alike(original, code);
        let is_variable =
            |it: Node<'_>| scope::resolve(it).is_some() || !it.text().contains(char::is_lowercase);
        let is_callee = expr::is_callee(code);
        let is_function = |it: Node<'_>| {
            it.parent()
                .and_then(expr::callee_name)
                .is_some_and(|it| it.starts_with(char::is_lowercase))
        };
        let same_but_label = || {
            tokens::own(original)
                .iter()
                .filter(|it| **it != original.label())
                .eq(tokens::own(code).iter().filter(|it| **it != code.label()))
        };
        are_parts_copies()
            && (tokens::own(original) == tokens::own(code)
                || match code.kind() {
                    Kind::Path if is_callee => {
                        swaps.contains(&Swap::Methods)
                            && is_function(original)
                            && is_function(code)
                            && self.is_known(code)
                    }
                    Kind::Path => {
                        let is_outer =
                            scope::resolve(code).is_none_or(|it| !whole.holds(&it.range()));
                        is_variable(original)
                            && is_variable(code)
                            && is_outer
                            && self.is_known(code)
                            && may_swap(Swap::Variables)
                    }
                    Kind::Field => self.tokens.contains(code.label()) && may_swap(Swap::Variables),
                    Kind::Literal => {
                        class(original.text()) == class(code.text())
                            && self.tokens.contains(code.text())
                            && may_swap(Swap::Literals)
                    }
                    Kind::MethodCall => {
                        same_but_label() && may_swap(Swap::Methods) && self.is_called(code)
                    }
                    _ => false,
                })
    }
}

/// Whether each variable of `original` is one and the same wherever `copy` has it.
fn renames_throughout(original: Node<'_>, copy: Node<'_>) -> bool {
    let pairs = original
        .descendants()
        .zip(copy.descendants())
        .filter(|(it, _)| matches!(it.kind(), Kind::Path | Kind::Field));
    pairs
        .map(|(a, b)| (tokens::fingerprint(a.text()), tokens::fingerprint(b.text())))
        .unique()
        .map(|(a, _)| a)
        .all_unique()
}

/// The kind of the literal `text`.
pub fn class(text: &str) -> &'static str {
    match text.chars().last() {
        Some('"' | '#') => "string",
        Some('\'') => "character",
        _ if matches!(text, "true" | "false") => "truth value",
        _ if expr::integer(text).is_some() => "integer",
        _ => "float",
    }
}
