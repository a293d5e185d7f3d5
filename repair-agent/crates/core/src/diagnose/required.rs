//! What the failing code needed and did not have, as a condition that can be written at a site.
//!
//! A precondition states it. So does an assertion, and the language has clauses of its own: an index
//! is within bounds, a divisor is not zero.

use repair_model::evidence::Types;
use repair_model::fault::{Breach, Symptom};
use repair_model::findings::FaultKind;
use repair_syntax::source::expr::{self, Code};
use repair_syntax::source::{Kind, Node, Program, SiteId, scope};

/// A violated clause, in the words of the code that violated it.
#[derive(Debug)]
pub struct RequiredCondition<'a> {
    /// The call or the operation that failed.
    pub failing: Node<'a>,
    /// The condition that it needs.
    pub met: Code,
    /// Its opposite, which held at the failure.
    pub unmet: Code,
    /// For a call, each parameter's name and its argument.
    pub arguments: Vec<(&'a str, Node<'a>)>,
}

impl<'a> RequiredCondition<'a> {
    /// What the code that failed with `symptom` requires, if that is known.
    pub fn of(program: &'a Program, types: &Types, symptom: &Symptom) -> Option<Self> {
        match (&symptom.breach, &symptom.place) {
            (Some(breach), _) if !breach.blames_body => Self::of_call(program, breach),
            (_, Some((file, range)))
                if matches!(symptom.kind, FaultKind::Panic | FaultKind::Check) =>
            {
                let node = program[*file].covering(range);
                let failing = node
                    .ancestors()
                    .find(|it| symptom.kind == FaultKind::Panic || it.kind() == Kind::Macro)?;
                of_operation(types, failing, &symptom.message)
            }
            _ => None,
        }
    }

    /// Whether all that it speaks of can be named at `site`.
    pub fn is_nameable_at(&self, program: &Program, site: SiteId) -> bool {
        let in_scope = program.scope(site);
        let words: Vec<_> = expr::words(&self.met.text).collect();
        let variables = self
            .failing
            .descendants()
            .filter(|it| it.kind() == Kind::Path && words.contains(&it.text()));
        program.function_around(self.failing) == Some(program[site].function)
            && variables
                .filter_map(scope::resolve)
                .all(|it| in_scope.contains(&it))
    }

    /// A `clause` of the callee with the arguments in place of the parameters, but for one that is `renamed`.
    pub fn said_of(&self, clause: Node<'_>, renamed: Option<(&str, &str)>) -> Code {
        Code::rewritten(clause, &|node| match renamed {
            Some((old, new)) if node.kind() == Kind::Path && node.text() == old => {
                Some(Code::atom(new))
            }
            _ => argument_for(&self.arguments, node),
        })
    }

    fn of_call(program: &'a Program, breach: &Breach) -> Option<Self> {
        let (failing, conjunct) = (program.node(breach.call?), program.node(breach.conjunct));
        let callee = &program[breach.function];
        let names = callee.parameters.iter().map(|(name, _)| name.as_deref());
        let receiver = callee.receiver.map(|_| Some("self"));
        // The first child of a plain call is the name of the function.
        let skipped = usize::from(failing.kind() == Kind::Call);
        let arguments: Vec<_> = receiver
            .into_iter()
            .chain(names)
            .zip(failing.children().skip(skipped))
            .filter_map(|(name, value)| Some((name?, value)))
            .collect();
        let rewrite = |node: Node<'_>| argument_for(&arguments, node);
        let is_unsigned = |name: &str| {
            let mut parameters = callee.parameters.iter();
            parameters.any(|(own, ty)| own.as_deref() == Some(name) && ty.is_unsigned())
        };
        // Clippy objects to `n <= 0` where `n` has no sign.
        let unmet = match conjunct.operands() {
            Some((n, bound))
                if is_unsigned(n.text())
                    && matches!((conjunct.label(), bound.text()), (">", "0") | (">=", "1")) =>
            {
                Code::rewritten(n, &rewrite).binary("==", &Code::atom("0"))
            }
            _ => expr::negation(conjunct, &rewrite),
        };
        Some(Self {
            failing,
            met: Code::rewritten(conjunct, &rewrite),
            unmet,
            arguments,
        })
    }
}

fn argument_for(arguments: &[(&str, Node<'_>)], node: Node<'_>) -> Option<Code> {
    let &(_, argument) = arguments
        .iter()
        .find(|(name, _)| node.kind() == Kind::Path && node.text() == *name)?;
    let lent = argument
        .child(0)
        .filter(|_| expr::is_base(node) && argument.kind() == Kind::Reference);
    Some(Code::of(lent.unwrap_or(argument)))
}

fn of_operation<'a>(
    types: &Types,
    failing: Node<'a>,
    message: &str,
) -> Option<RequiredCondition<'a>> {
    let (first, second) = (failing.child(0)?, failing.child(1));
    let value = |node| types.value(node);
    let compare = |left: Code, operator, right: Code| {
        [operator, expr::opposite(operator)].map(|sense| left.binary(sense, &right))
    };
    let filled = |collection| {
        let is_empty = value(collection).dot("is_empty()");
        [is_empty.negated(), is_empty]
    };
    // The collection, if the node is its length.
    let measured = |node: Node<'a>| {
        let is_length = node.kind() == Kind::MethodCall && node.label() == "len";
        node.child(0).filter(|_| is_length)
    };
    let length = || Code::of(first).dot("len()");
    let operator = failing.label().trim_end_matches('=');
    let [met, unmet] = match (failing.kind(), operator, second) {
        (Kind::Macro, "assert" | "debug_assert" | "check", _) => {
            [Code::of(first), expr::negation(first, &|_| None)]
        }
        (Kind::Index, _, Some(_)) if message.contains("char boundary") => {
            let is_ascii = Code::of(first).dot("is_ascii()");
            [is_ascii.clone(), is_ascii.negated()]
        }
        (Kind::Index, _, Some(index)) if index.kind() == Kind::Range => {
            let is_reversed = message.contains("starts at") || message.contains("begin > end");
            let within = if index.label() == "..=" { "<" } else { "<=" };
            match index.operands() {
                Some((start, end)) if is_reversed => compare(value(start), "<=", value(end)),
                _ => compare(value(index.children().last()?), within, length()),
            }
        }
        (Kind::Index, _, Some(index)) if index.text() == "0" => filled(first),
        (Kind::Index, _, Some(index)) if message.contains("index") => {
            compare(value(index), "<", length())
        }
        (Kind::Binary | Kind::Assign, "-", Some(by)) if by.text() == "1" => match measured(first) {
            Some(collection) => filled(collection),
            None => [">", "=="].map(|it| value(first).binary(it, &Code::atom("0"))),
        },
        (Kind::Binary | Kind::Assign, "-", Some(right)) => {
            compare(value(first), ">=", value(right))
        }
        (Kind::Binary | Kind::Assign, "/" | "%", Some(divisor)) => match measured(divisor) {
            Some(collection) => filled(collection),
            None => compare(value(divisor), "!=", Code::atom("0")),
        },
        (Kind::MethodCall, "unwrap" | "expect", _)
            if expr::is_place(first) && message.contains("None") =>
        {
            ["is_some()", "is_none()"].map(|it| Code::of(first).dot(it))
        }
        _ => return None,
    };
    Some(RequiredCondition {
        failing,
        met,
        unmet,
        arguments: Vec::new(),
    })
}
