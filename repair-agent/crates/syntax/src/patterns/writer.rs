//! Writes an example's new code in the user's names and types, and with their function's ways out.

use std::cell::Cell;

use super::correspondence::Correspondence;
use super::shape::{Typing, spelling};
use super::snippet::Snippet;
use crate::source::expr::{self, Code};
use crate::source::{Edit, Kind, Node, Ty, scope};

/// Stands for a line break in the user's own code, which must not be indented again.
const KEPT_BREAK: &str = "\u{1}";

/// What is known of the place where a patch is to go.
pub struct PatchContext<'a> {
    /// The types of its expressions.
    pub typing: Typing<'a>,
    /// The statements that leave it, without their `;`, each with how likely it is to be the one meant.
    pub exits: Vec<(String, f64)>,
    /// What the function returns; `None` inside a closure.
    pub output: Option<&'a Ty>,
}

/// One way to leave.
#[derive(Debug, Clone)]
pub struct WayOut {
    /// The statement; `None` to hand on an error as it is.
    pub exit: Option<String>,
    /// How likely it is to be the one meant.
    pub share: f64,
}

impl Default for WayOut {
    fn default() -> Self {
        Self {
            exit: None,
            share: 1.0,
        }
    }
}

impl PatchContext<'_> {
    /// Whether the function returns the type called `name`.
    pub(super) fn returns(&self, name: &str) -> bool {
        self.output.is_some_and(|it| it.head() == name)
    }

    pub(super) fn ways(&self) -> Vec<WayOut> {
        let exits = self.exits.iter().map(|(exit, share)| WayOut {
            exit: Some(exit.clone()),
            share: *share,
        });
        let as_it_is = self.returns("Result").then_some(WayOut {
            exit: None,
            share: 1.15,
        });
        as_it_is.into_iter().chain(exits).collect()
    }
}

pub(super) struct Writer<'a, 'w> {
    before: &'a Snippet,
    ties: &'w Correspondence<'a>,
    setting: &'w PatchContext<'w>,
    exit: Option<&'w str>,
    needs_exit: Cell<bool>,
}

impl<'a, 'w> Writer<'a, 'w> {
    pub fn new(
        before: &'a Snippet,
        ties: &'w Correspondence<'a>,
        setting: &'w PatchContext<'w>,
        way: &'w WayOut,
    ) -> Self {
        Self {
            before,
            ties,
            setting,
            exit: way.exit.as_deref(),
            needs_exit: Cell::new(false),
        }
    }

    /// Whether what it was asked to write depends on the way out.
    pub fn needs_exit(&self) -> bool {
        self.needs_exit.get()
    }

    /// `new` for the user; `None` if it speaks of something that they do not have.
    pub fn write(&self, new: Node<'_>) -> Option<Code> {
        self.write_except(new, None)
    }

    /// The same, with `text` in place of `inner`.
    pub fn write_around(&self, new: Node<'_>, inner: Node<'_>, text: &str) -> Option<Code> {
        self.write_except(new, Some((inner, text)))
    }

    /// `edit` once its code is laid out.
    pub fn finish(edit: Edit) -> Edit {
        Edit::replace(edit.range, edit.text.replace(KEPT_BREAK, "\n"))
    }

    fn write_except(&self, new: Node<'_>, except: Option<(Node<'_>, &str)>) -> Option<Code> {
        let is_possible = Cell::new(true);
        let code = Code::rewritten(new, &|node| {
            let written = match except {
                Some((inner, text)) if inner == node => Some(Code::atom(text)),
                _ => self.part(node)?,
            };
            is_possible.set(is_possible.get() && written.is_some());
            written
        });
        is_possible.get().then_some(code)
    }

    /// `None` for a node that stays as the example has it, and `Some(None)` for one that cannot be written.
    fn part(&self, node: Node<'_>) -> Option<Option<Code>> {
        if let Some((ours, theirs)) = self.ties.like(node).filter(|_| node.kind() != Kind::Paren) {
            return Some(self.users_code(node, ours, theirs));
        }
        Some(match node.kind() {
            Kind::Paren => self.write(node.child(0)?),
            Kind::Return | Kind::Break | Kind::Continue => self.exit(node)?,
            Kind::Try => self.propagation(node.child(0)?),
            Kind::Cast => self.cast(node)?,
            Kind::MethodCall => self.call(node)?,
            Kind::Type | Kind::Path if Ty::new(node.text().split("::").next()?).is_integer() => {
                let name = node.text().split("::").next()?;
                self.integer_type(name)
                    .map(|it| Code::atom(node.text().replacen(name, &it, 1)))
            }
            Kind::Path | Kind::Binding if !expr::is_callee(node) => self.variable(node)?,
            _ => return None,
        })
    }

    /// The user's code for `node`, which is the same as `ours` in the example.
    fn users_code(&self, node: Node<'_>, ours: Node<'_>, theirs: Node<'_>) -> Option<Code> {
        let is_declared = matches!(node.kind(), Kind::Pattern | Kind::Binding);
        let is_copy = |other: &Node<'_>| other.kind() == node.kind() && other.text() == node.text();
        let copies = |root: Node<'_>| root.descendants().filter(is_copy).count();
        let runs_more_often = copies(node.file.root()) > copies(ours.file.root());
        if (runs_more_often && has_effect(theirs))
            || (theirs.kind() == Kind::Assign && ours.kind() != Kind::Assign)
        {
            return None;
        }
        let code = match theirs.kind() {
            Kind::Pattern if is_declared && theirs.children().any(|it| it.kind() == Kind::Type) => {
                return None;
            }
            Kind::Pattern | Kind::Binding if is_declared => Code::atom(theirs.text()),
            Kind::Pattern | Kind::Binding => Code::atom(spelling(theirs)),
            // A method cannot be called on a literal whose type is still open.
            Kind::Literal
                if expr::is_base(node)
                    && theirs.text().starts_with(|it: char| it.is_ascii_digit())
                    && !theirs.text().contains(['u', 'i']) =>
            {
                let ty = self.type_of_literal(theirs);
                Code::atom(format!("{}_{ty}", theirs.text()))
            }
            Kind::Unary if expr::is_base(node) && theirs.label() == "*" => {
                Code::of(theirs.child(0)?)
            }
            _ if !expr::is_base(node)
                && theirs.parent_kind() == Some(Kind::Binary)
                && self.refers_to_scalar(theirs) =>
            {
                Code::of(theirs).prefixed("*")
            }
            _ => Code::of(theirs),
        };
        let text = code.text.replace('\n', KEPT_BREAK);
        Some(Code { text, ..code })
    }

    fn refers_to_scalar(&self, node: Node<'_>) -> bool {
        let referent = (self.setting.typing)(node).and_then(|it| it.referent());
        referent.is_some_and(|it| it.is_scalar())
    }

    /// A lookup is spelled as the user's operands ask, and a step that they already take is not taken twice.
    fn call(&self, node: Node<'_>) -> Option<Option<Code>> {
        let receiver = node.child(0)?;
        if self.ties.like(receiver).is_some_and(|(_, theirs)| {
            theirs.kind() == Kind::MethodCall && theirs.label() == node.label()
        }) {
            return Some(None);
        }
        let argument = node.child(1).filter(|_| node.label() == "get")?;
        let is_written = expr::is_written(self.ties.operation.1);
        let suffix = if is_written { "_mut" } else { "" };
        let lookup = |(base, argument): (Code, Code)| match argument.text.as_str() {
            "0" => base.dot(&format!("first{suffix}()")),
            index => base.dot(&format!("get{suffix}({index})")),
        };
        Some(self.write(receiver).zip(self.write(argument)).map(lookup))
    }

    /// A variable of the example that the pattern does not tie has no counterpart. A new one gets a free name.
    fn variable(&self, node: Node<'_>) -> Option<Option<Code>> {
        let name = spelling(node);
        let holds = |root: Node<'_>, name: &str| {
            root.descendants().any(|node| {
                matches!(node.kind(), Kind::Path | Kind::Binding) && spelling(node) == name
            })
        };
        if !name.starts_with(char::is_lowercase) || name.contains("::") {
            return None;
        } else if holds(self.before.root(), name) {
            return Some(None);
        }
        let mut around = self.ties.operation.1.ancestors();
        let function = around.find(|it| it.kind() == Kind::Function)?;
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        let free = names.find(|it| !holds(function, it))?;
        Some(Some(Code::atom(node.text().replace(name, &free))))
    }

    /// An exit with a value of its own is kept where the function returns the same. Any other is the user's:
    /// any of theirs for `return None`, one that reports a failure for an error, and one that does not for the rest.
    fn exit(&self, node: Node<'_>) -> Option<Option<Code>> {
        let value = node.child(0);
        let is_error = value.is_some_and(|it| expr::callee_name(it) == Some("Err"));
        if !is_error && value.is_some_and(|it| !scope::free(it).is_empty()) {
            let output = self.before.output_at(self.ties.operation.0);
            return (!self.setting.returns(output)).then_some(None);
        }
        self.needs_exit.set(true);
        let suits = |exit: &&str| match node.kind() {
            Kind::Return if value.is_some_and(|value| value.text() == "None") => true,
            Kind::Return => is_error == matches!(expr::words(exit).nth(1), Some("None" | "Err")),
            _ => *exit == node.text(),
        };
        Some(self.exit.filter(suits).map(Code::atom))
    }

    /// `operand?`, whatever conversion the example needed there, with the one that the user needs.
    fn propagation(&self, operand: Node<'_>) -> Option<Code> {
        self.needs_exit.set(true);
        let output = self.before.output_at(self.ties.operation.0);
        let (operand, is_result) = match operand.label() {
            "ok_or" | "ok_or_else" => (operand.child(0)?, false),
            "ok" | "map_err" => (operand.child(0)?, true),
            _ => (operand, output == "Result"),
        };
        let value = self.write(operand)?;
        let error = self
            .exit
            .and_then(|it| it.strip_prefix("return Err(")?.strip_suffix(')'));
        let converted = match (is_result, self.exit, error) {
            (false, Some("return None"), _) | (true, None, _) => value,
            (true, Some("return None"), _) => value.dot("ok()"),
            (false, _, Some(error)) if error.contains('(') => {
                value.dot(&format!("ok_or_else(|| {error})"))
            }
            (false, _, Some(error)) => value.dot(&format!("ok_or({error})")),
            (true, _, Some(error)) => value.dot(&format!("map_err(|_| {error})")),
            _ => return None,
        };
        Some(converted.tried())
    }

    /// A cast that the user's operand does not need goes, and one that loses nothing says so.
    fn cast(&self, node: Node<'_>) -> Option<Option<Code>> {
        let (operand, target) = node.operands()?;
        let (_, theirs) = self.ties.like(expr::unparenthesised(operand))?;
        let (code, target) = (self.write(operand)?, self.write(target)?.text);
        let ty = (self.setting.typing)(theirs).map(|it| it.peeled());
        if theirs.kind() == Kind::Literal || ty.as_ref().is_some_and(|it| it.is(&target)) {
            return Some(Some(code));
        }
        let mut wider =
            std::iter::successors(ty.filter(|it| !it.as_str().ends_with("size")), Ty::doubled);
        wider
            .any(|it| it.is(&target))
            .then(|| Some(Code::atom(format!("{target}::from({})", code.text))))
    }

    /// The user's type for the example's `name`: that of the operation, or twice as wide, or else the same.
    fn integer_type(&self, name: &str) -> Option<String> {
        let (ours, theirs) = self.ties.operation;
        let written = ours.descendants().find_map(scope::written_type);
        let Some(own) = written.filter(Ty::is_integer) else {
            return Some(name.to_owned());
        };
        let users = || {
            let is_shift = matches!(theirs.label(), "<<" | ">>");
            let operands = theirs.children().take(if is_shift { 1 } else { 2 });
            let known = operands
                .filter(|operand| operand.kind() != Kind::Literal)
                .find_map(self.setting.typing)
                .map(|ty| ty.peeled());
            let literal = theirs.child(0).filter(|left| left.kind() == Kind::Literal);
            known
                .filter(Ty::is_integer)
                .or_else(|| Some(self.type_of_literal(literal?)))
        };
        match name {
            _ if own.is(name) => Some(users()?.to_string()),
            _ if own.doubled().is_some_and(|it| it.is(name)) => {
                Some(users()?.doubled()?.to_string())
            }
            _ => Some(name.to_owned()),
        }
    }

    /// A guess: the type of the variable that it goes into, or the first integer that the function returns.
    fn type_of_literal(&self, literal: Node<'_>) -> Ty {
        let statement = literal.ancestors().find(|it| it.kind() == Kind::Let);
        let variable = statement.and_then(|it| (self.setting.typing)(it.child(0)?.child(0)?));
        let output = self.setting.output.map_or("", Ty::as_str);
        let mut guesses = variable.into_iter().chain(expr::words(output).map(Ty::new));
        let guess = guesses.find(|it| it.is_integer() && !it.is("{integer}"));
        guess.unwrap_or_else(|| Ty::new("u32"))
    }
}

/// Whether to evaluate `code` once more might do something.
fn has_effect(code: Node<'_>) -> bool {
    code.descendants().any(|node| match node.kind() {
        Kind::MethodCall => {
            let verb = node.label().split('_').next().unwrap_or_default();
            matches!(verb, "next" | "read" | "recv" | "nth" | "write" | "send")
                || node.child(0).is_some_and(expr::is_written)
        }
        Kind::Call => node.children().count() > 1,
        kind => matches!(kind, Kind::Macro | Kind::Try | Kind::Assign | Kind::Closure),
    })
}
