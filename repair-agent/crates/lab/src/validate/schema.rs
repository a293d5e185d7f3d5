//! The schema: one program that holds many candidates, each as an arm of a switch.
//!
//! A switch stands around a whole condition, initialiser, statement or run of statements, never
//! inside an expression: there it could turn a place into a copy, or drop a guard early.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use repair_model::candidate::{Candidate, Part, edits_by_file};
use repair_model::evidence::Probes;
use repair_syntax::source::{
    FileId, FunctionId, Kind, Node, Program, Weave, Woven, apply_within, expr,
};

/// How much code the switch of a candidate stands around.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// As little as possible, which compiles fastest.
    Narrow,
    /// The function's whole body, so that the candidate has no bearing on any other.
    Body,
    /// No switch can hold it: it gets a build of its own.
    Alone,
}

/// Woven source, and the arms that switch each candidate on.
#[derive(Debug)]
pub struct Schema {
    /// The source; an arm's tag is its candidate's key.
    pub woven: Woven<usize>,
    /// By the candidates' keys.
    pub arms: BTreeMap<usize, Vec<usize>>,
}

/// The code that one switch stands around.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    file: FileId,
    start: usize,
    end: usize,
    /// Whether statements follow it, so that it must end with `;`.
    is_followed: bool,
}

/// The least width at which a switch can hold `candidate`.
pub fn least_width(program: &Program, candidate: &Candidate) -> Width {
    let fits = |(_, part): &(_, Part)| unit(program, part, Width::Narrow).is_some();
    if by_function(program, candidate).iter().all(fits) {
        Width::Narrow
    } else {
        Width::Alone
    }
}

/// Weaves `candidates`, each with a key and a width at which a switch can hold it.
pub fn weave<'a>(
    program: &Program,
    probes: &Probes,
    candidates: impl Iterator<Item = (usize, &'a Candidate, Width)>,
) -> Schema {
    let mut units: BTreeMap<Unit, Vec<(usize, Part)>> = BTreeMap::new();
    for (key, candidate, width) in candidates {
        for (_, part) in by_function(program, candidate) {
            if let Some(unit) = unit(program, &part, width) {
                units.entry(unit).or_default().push((key, part));
            }
        }
    }
    let (mut weave, mut arms, mut last) = (Weave::new(program), BTreeMap::<_, Vec<_>>::new(), 0);
    probes.weave_thaw(program, &mut weave);
    for &function in &probes.functions {
        probes.weave_entry(program, function, &mut weave);
    }
    for (unit, parts) in units {
        let (first, end) = (last + 1, last + parts.len());
        let mut close = vec![("\n}".to_owned(), None)];
        for (key, part) in parts {
            last += 1;
            arms.entry(key).or_default().push(last);
            let pattern = if last == end { "_" } else { &last.to_string() };
            let code = patched(program, &unit, &part);
            close.push((format!(" {pattern} => {{ {code}\n}}"), Some(key)));
        }
        let braces = if unit.is_followed { "} };" } else { "} }" };
        close.push((braces.to_owned(), None));
        // The original comes first, and so decides the type.
        let open = format!("{{ match __repair::pick({first}, {last}) {{ 0 => {{ ");
        weave.wrap(unit.file, unit.start..unit.end, vec![(open, None)], close);
    }
    Schema {
        woven: weave.finish(),
        arms,
    }
}

/// The parts of `candidate`, with those in one function as one, since only one arm of a switch can be on.
pub fn by_function(program: &Program, candidate: &Candidate) -> Vec<(Option<FunctionId>, Part)> {
    let place = |part: &&Part| {
        let function = program.function_around(changed_node(program, part));
        (part.file, function)
    };
    let groups = candidate.parts.iter().into_group_map_by(place);
    let mut merged = Vec::new();
    for ((_, function), parts) in BTreeMap::from_iter(groups) {
        let files = edits_by_file(parts).into_iter();
        merged.extend(files.map(|(file, edits)| (function, Part { file, edits })));
    }
    merged
}

/// The functions that `candidate` edits.
pub fn changed_functions(
    program: &Program,
    candidate: &Candidate,
) -> impl Iterator<Item = FunctionId> {
    let nodes = candidate.parts.iter().map(|it| changed_node(program, it));
    nodes.filter_map(|node| program.function_around(node))
}

/// The innermost node around all edits of `part`.
pub fn changed_node<'a>(program: &'a Program, part: &Part) -> Node<'a> {
    program[part.file].covering(&expr::extent(&part.edits))
}

fn patched(program: &Program, unit: &Unit, part: &Part) -> String {
    apply_within(&program[unit.file].text, unit.start..unit.end, &part.edits)
}

fn unit(program: &Program, part: &Part, width: Width) -> Option<Unit> {
    let extent = expr::extent(&part.edits);
    let innermost = program[part.file].covering(&extent);
    let body = program.node(program[program.function_around(innermost)?].body);
    let (range, is_followed) = match width {
        _ if !is_inside(body, &extent) => return None,
        Width::Narrow => innermost.ancestors().find_map(|node| match node.kind() {
            _ if expr::is_quoted(node) => None,
            Kind::Block if is_inside(node, &extent) => Some(statements(node, &extent, part)),
            _ => (!extent.is_empty() && is_switchable(node)).then(|| (node.range(), false)),
        })?,
        Width::Body => (body.range().start + 1..body.range().end - 1, false),
        Width::Alone => return None,
    };
    Some(Unit {
        file: part.file,
        start: range.start,
        end: range.end,
        is_followed,
    })
}

fn is_inside(block: Node<'_>, extent: &Range<usize>) -> bool {
    block.range().start < extent.start && extent.end < block.range().end
}

/// Whether `node` is an expression whose value is all that its surroundings take from it.
fn is_switchable(node: Node<'_>) -> bool {
    let Some(parent) = node.parent() else {
        return false;
    };
    match parent.kind() {
        _ if node.kind() == Kind::Block || !expr::is_expression(node) => false,
        Kind::Let => {
            let name = parent.child(0).and_then(|pattern| {
                let first = pattern.child(0)?;
                (first.range().start == pattern.range().start).then_some(first)
            });
            let takes_value =
                name.is_some_and(|it| !it.text().starts_with("ref ")) || !expr::is_place(node);
            takes_value && node.next().is_none()
        }
        Kind::Arm | Kind::Closure => !expr::binds(node),
        _ => expr::is_condition(node) && !expr::binds(node),
    }
}

/// The unit within `block`: the gap between two statements, one statement with the gap before it, or
/// all from there to the end. These nest, and never cross.
fn statements(block: Node<'_>, extent: &Range<usize>, part: &Part) -> (Range<usize>, bool) {
    let is_unended = |it: Node<'_>| it.next().is_none() && !it.text().ends_with(';');
    let before = block
        .children()
        .take_while(|&it| it.range().end <= extent.start && !is_unended(it))
        .last();
    let start = before.map_or(block.range().start + 1, |it| it.range().end);
    let declares = part.edits.iter().any(|edit| edit.text.contains("let "));
    let is_followed = |node: Node<'_>| node.kind() == Kind::Statement && node.next().is_some();
    let next = before.map_or(block.child(0), Node::next);
    match next.filter(|_| !declares) {
        Some(next) if extent.end <= next.range().start => (start..next.range().start, true),
        Some(next) if extent.end <= next.range().end && is_followed(next) => {
            (start..next.range().end, true)
        }
        _ => (start..block.range().end - 1, false),
    }
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::Edit;

    use super::*;

    /// The code that the switch stands around when `old` is replaced by `new`.
    fn switched(function: &str, old: &str, new: &str) -> Option<String> {
        let program = Program::of(function);
        let (file, start) = (program.find(old).file.id, function.rfind(old).unwrap());
        let edits = vec![Edit::replace(start..start + old.len(), new)];
        let unit = unit(&program, &Part { file, edits }, Width::Narrow)?;
        Some(function[unit.start..unit.end].trim().to_owned())
    }

    #[test]
    fn a_switch_stands_around_the_least_code_that_keeps_its_meaning() {
        for marked in [
            "if «a < X» { b } else { c }",
            "let n = «g(X)»; h(n)",
            "«v[X].push(1);» h()",
            "match a { 0 => «X + 1», _ => 2 }",
            "«if let Some(n) = X { h(n) }» g()",
            "g(); «let (ref a, _) = v[X]; h(a)»",
            "g(); «let Some(a) = X else { return }; h(a)»",
        ] {
            let function = format!("fn f() {{ {} }}", marked.replace(['«', '»'], ""));
            let expected = marked.split(['«', '»']).nth(1).unwrap();
            assert_eq!(switched(&function, "X", "Y").unwrap(), expected);
        }
    }

    #[test]
    fn a_new_variable_takes_its_whole_scope_along() {
        let code = switched("fn f() { a(); b(); c(); }", "b()", "let x = b()");
        assert_eq!(code.unwrap(), "b(); c();");
    }

    #[test]
    fn a_signature_takes_no_switch() {
        assert_eq!(switched("fn f(x: X) {}", "X", "Y"), None);
    }
}
