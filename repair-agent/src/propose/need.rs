//! What the failing code needed and did not have, as a condition that can be written at a site.
//!
//! A precondition states it. So does an assertion, and the language has clauses of its own: an index
//! is within bounds, a divisor is not zero.

use super::Spot;
use crate::diagnose::Breach;
use crate::findings::FaultKind;
use crate::source::syntax::{self, Code};
use crate::source::{Kind, Node, scope};

/// A violated clause, in the words of the code that violated it.
#[derive(Debug)]
pub struct Need<'a> {
    /// The call or the operation that failed.
    pub failing: Node<'a>,
    /// The condition that it needs.
    pub met: Code,
    /// Its opposite, which held at the failure.
    pub unmet: Code,
}

/// The need of the failing code, if all that it speaks of can be named at `spot`.
pub fn of<'a>(spot: &Spot<'a>) -> Option<Need<'a>> {
    let symptom = spot.symptom?;
    let (need, mentioned) = match (&symptom.breach, &symptom.place) {
        (Some(breach), _) if !breach.blames_body => of_call(spot, breach)?,
        (_, Some((file, range))) if symptom.kind == FaultKind::Panic => {
            let failing = spot.program[*file].covering(range);
            (
                of_operation(spot, failing, &symptom.message)?,
                failing.children().collect(),
            )
        }
        _ => return None,
    };
    let in_scope = spot.program.scope(spot.site);
    let variables = mentioned
        .into_iter()
        .flat_map(Node::descendants)
        .filter(|it| it.kind() == Kind::Path);
    let mut spoken = variables
        .filter(|it| need.met.text.contains(it.text()))
        .filter_map(scope::resolve);
    let is_here =
        spot.program.function_around(need.failing) == Some(spot.program[spot.site].function);
    (is_here && spoken.all(|binding| in_scope.contains(&binding))).then_some(need)
}

/// A precondition with the call's arguments in place of the parameters, and those arguments.
fn of_call<'a>(spot: &Spot<'a>, breach: &Breach) -> Option<(Need<'a>, Vec<Node<'a>>)> {
    let (call, conjunct) = (
        spot.program.node(breach.call?),
        spot.program.node(breach.conjunct),
    );
    let callee = &spot.program[breach.function];
    let names = callee.parameters.iter().map(|(name, _)| name.as_deref());
    let names = callee
        .receiver
        .map(|_| Some("self"))
        .into_iter()
        .chain(names);
    let arguments = call.children().skip(usize::from(call.kind() == Kind::Call));
    let bound: Vec<_> = names
        .zip(arguments)
        .filter_map(|(name, argument)| Some((name?, argument)))
        .collect();
    let argument_for = |node: Node<'_>| {
        let found = bound
            .iter()
            .find(|(name, _)| node.kind() == Kind::Path && node.text() == *name);
        found.map(|&(_, argument)| argument)
    };
    let rewrite = |node: Node<'_>| {
        let argument = argument_for(node)?;
        let lent = argument
            .child(0)
            .filter(|_| syntax::is_base(node) && argument.kind() == Kind::Reference);
        Some(Code::of(lent.unwrap_or(argument)))
    };
    let (met, unmet) = (
        Code::rewritten(conjunct, &rewrite),
        syntax::negation(conjunct, &rewrite),
    );
    Some((
        Need {
            failing: call,
            met,
            unmet,
        },
        conjunct.descendants().filter_map(argument_for).collect(),
    ))
}

fn of_operation<'a>(spot: &Spot<'a>, failing: Node<'a>, message: &str) -> Option<Need<'a>> {
    let (first, second) = (failing.child(0)?, failing.child(1));
    let value = |node| spot.value(node);
    let compare = |left: Code, operator, right: Code| {
        (
            left.binary(operator, &right),
            left.binary(syntax::opposite(operator), &right),
        )
    };
    let filled = |collection| {
        (
            value(collection).dot("is_empty()").not(),
            value(collection).dot("is_empty()"),
        )
    };
    let length = || Code::of(first).dot("len()");
    let (met, unmet) = match (
        failing.kind(),
        failing.label().trim_end_matches('='),
        second,
    ) {
        (Kind::Macro, "assert" | "debug_assert", _) => {
            (Code::of(first), syntax::negation(first, &|_| None))
        }
        (Kind::Index, _, Some(_)) if message.contains("char boundary") => (
            Code::of(first).dot("is_ascii()"),
            Code::of(first).dot("is_ascii()").not(),
        ),
        (Kind::Index, _, Some(index)) if index.kind() == Kind::Range => match index.operands() {
            Some((start, end))
                if message.contains("starts at") || message.contains("begin > end") =>
            {
                compare(value(start), "<=", value(end))
            }
            _ => compare(
                value(index.children().last()?),
                if index.label() == "..=" { "<" } else { "<=" },
                length(),
            ),
        },
        (Kind::Index, _, Some(index)) if index.text() == "0" => filled(first),
        (Kind::Index, _, Some(index)) if message.contains("index") => {
            compare(value(index), "<", length())
        }
        (Kind::Binary | Kind::Assign, "-", Some(one)) if one.text() == "1" => {
            match first.child(0) {
                Some(collection) if first.kind() == Kind::MethodCall && first.label() == "len" => {
                    filled(collection)
                }
                _ => (
                    value(first).binary(">", &Code::atom("0")),
                    value(first).binary("==", &Code::atom("0")),
                ),
            }
        }
        (Kind::Binary | Kind::Assign, "-", Some(right)) => {
            compare(value(first), ">=", value(right))
        }
        (Kind::Binary | Kind::Assign, "/" | "%", Some(divisor)) => match divisor.child(0) {
            Some(collection) if divisor.kind() == Kind::MethodCall && divisor.label() == "len" => {
                filled(collection)
            }
            _ => compare(value(divisor), "!=", Code::atom("0")),
        },
        (Kind::MethodCall, "unwrap" | "expect", _)
            if syntax::is_place(first) && message.contains("None") =>
        {
            (
                Code::of(first).dot("is_some()"),
                Code::of(first).dot("is_none()"),
            )
        }
        _ => return None,
    };
    Some(Need {
        failing,
        met,
        unmet,
    })
}

#[cfg(test)]
mod tests {
    use crate::propose::guards;
    use crate::propose::testing::{offers, results_after_panic};

    #[test]
    fn the_languages_own_clauses_read_as_people_write_them() {
        for (operation, message, unmet) in [
            ("v[0]", "index out of bounds", "v.is_empty()"),
            ("v[i + 1]", "index out of bounds", "i + 1 >= v.len()"),
            ("v[..i]", "range end index 3 out of range", "i > v.len()"),
            ("v[i..2]", "slice index starts at 3 but ends at 2", "i > 2"),
            (
                "v.len() - 1",
                "attempt to subtract with overflow",
                "v.is_empty()",
            ),
            ("i - 1", "attempt to subtract with overflow", "i == 0"),
            (
                "i % r",
                "attempt to calculate the remainder with a divisor of zero",
                "*r == 0",
            ),
            ("assert!(i < 3)", "assertion failed: i < 3", "i >= 3"),
        ] {
            let text = format!("fn f(v: &[u8], i: usize, r: &usize) {{ g({operation}); }}");
            let found = results_after_panic(guards::propose, &text, "g(", operation, message);
            assert!(
                offers(&found, &format!("if {unmet} {{ return; }}")),
                "{operation}: {found:?}"
            );
        }
    }
}
