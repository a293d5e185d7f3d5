//! Reads one failure: its kind, its place, and who is to blame for a broken contract.

use std::ops::Range;

use contracts_runtime::records::{self, Moment, Violation};
use repair_model::evidence::{Failure, Run, violated};
use repair_model::fault::{Breach, Symptom};
use repair_model::findings::FaultKind;
use repair_probe::wire::{ENDLESS, law_in};
use repair_syntax::panic_log::Panic;
use repair_syntax::source::{FileId, Kind, Node, Program, SiteId, expr};

/// How `run`, which failed, did so.
pub fn symptom(program: &Program, run: &Run) -> Symptom {
    let stops = run.recording.iter().flat_map(|recording| &recording.stops);
    let stack_at = |line| {
        let stop = stops.clone().rfind(|stop| stop.line == line)?;
        Some(stop.stack.clone())
    };
    let latest_stack = || {
        let visits = run.recording.iter().flat_map(|recording| &recording.visits);
        let latest = visits.max_by_key(|&(_, latest)| latest);
        stack_at(0).unwrap_or_else(|| Vec::from_iter(latest.map(|(&site, _)| site)))
    };
    let (kind, message, stack) = match &run.outcome.failure {
        Some(Failure::Panic(panic)) => {
            let stack = stack_at(panic.line).unwrap_or_default();
            return of_panic(program, run, panic, stack);
        }
        Some(Failure::Timeout(Some(time))) => {
            let message = format!("the test did not end within {} s", time.as_secs());
            (FaultKind::Timeout, message, latest_stack())
        }
        Some(Failure::Timeout(None)) => (FaultKind::Timeout, ENDLESS.to_owned(), latest_stack()),
        Some(Failure::Abort(words)) => (FaultKind::Abort, words.clone(), latest_stack()),
        Some(Failure::Verdict(words)) => (FaultKind::Assertion, words.clone(), Vec::new()),
        None => (FaultKind::Assertion, String::new(), Vec::new()),
    };
    let place = stack.first().map(|&site| stuck_at(program, site));
    Symptom {
        kind,
        message,
        place: place.or_else(|| program.test_place(&run.name)),
        stack,
        breach: None,
    }
}

/// Whether the test of `run` has an assertion around or behind the call that fails with `symptom`.
pub fn is_checked_later(program: &Program, run: &Run, symptom: &Symptom) -> bool {
    let outermost = symptom.stack.last().map(|&site| program[site].function);
    let called = outermost
        .or(symptom.breach.as_ref().map(|it| it.function))
        .map(|it| program[it].name.as_str());
    let Some(test) = program.test_named(&run.name) else {
        return false;
    };
    let nodes = || program.node(test.body).descendants();
    let call = nodes().rfind(|&it| called.is_some() && expr::callee_name(it) == called);
    let from = call.map_or(0, |it| it.range().start);
    nodes().any(|it| it.kind() == Kind::Macro && expr::is_asserted(it) && it.range().end > from)
}

fn of_panic(program: &Program, run: &Run, panic: &Panic, stack: Vec<SiteId>) -> Symptom {
    let is_named = |function: &str| panic.message.contains(&format!("violated in `{function}`"));
    let mut violations = run.trace.violations.iter();
    let violation = violations.rfind(|it| is_named(&it.function));
    let breach = violation.and_then(|violation| breach(program, violation, &stack));
    let raises = |node: &Node<'_>| may_raise(*node, &panic.message);
    let located = program.file(&panic.file).and_then(|file| {
        let offset = file.offset_of(panic.line, panic.column?)?;
        let innermost = file.covering(&(offset..offset + 1));
        // Several operations may begin there, as in `a[i] - 1`.
        let starting_here = innermost
            .ancestors()
            .take_while(|node| node.range().start == offset);
        let culprit = starting_here.map(expr::unparenthesised).find(raises);
        Some(culprit.unwrap_or(innermost))
    });
    // A panic names the call of the macro that it comes from, and none of ours if it comes from a dependency.
    let located = match stack.first() {
        Some(&site) if located.is_none_or(|it| it.kind() == Kind::Item) => {
            let culprits = program.own_nodes(site).filter(raises);
            let culprit =
                culprits.min_by_key(|it| it.file.line_of(it.range().start).abs_diff(panic.line));
            culprit.or(Some(program.node(program[site].node)))
        }
        // A generated call gives no column, and an `async fn` has no frame.
        None if panic.column.is_none() => program.file(&panic.file).map(|file| {
            let line = file.covering(&file.line_range(panic.line));
            line.descendants().find(raises).unwrap_or(line)
        }),
        // The call of a macro that declares tests says less than the test's own name.
        None if located.is_some_and(|it| declares_test(program, it, run)) => None,
        _ => located,
    };
    let in_code = located.filter(|&node| program.site_around(node).is_some());
    let kind = match violation {
        Some(violation) => violation.clause.kind.into(),
        None if in_code.is_some() => FaultKind::Panic,
        None => FaultKind::Assertion,
    };
    let node = match &breach {
        Some(it) if kind == FaultKind::Precondition => {
            it.call.map(|call| program.node(call)).or(located)
        }
        Some(it) => Some(program.node(it.conjunct)),
        None => law_in(&panic.message)
            .and_then(|it| named(program, it))
            .or(located),
    };
    // A `const fn` that took no probes has no frame of its own.
    let function = |site: &SiteId| program[*site].function;
    let innermost = in_code.and_then(|node| program.site_around(node));
    let innermost = innermost.filter(|site| {
        program[function(site)].is_const && stack.first().map(function) != Some(function(site))
    });
    Symptom {
        kind,
        message: panic.message.clone(),
        place: node.map(place).or_else(|| program.test_place(&run.name)),
        stack: innermost.into_iter().chain(stack).collect(),
        breach,
    }
}

/// The function with `title`. For one that is derived, another method of a trait for its type.
fn named<'a>(program: &'a Program, title: &str) -> Option<Node<'a>> {
    let functions = || program.functions().map(|(_, it)| it);
    let beside = || {
        let (ty, _) = title.split_once("::")?;
        functions().find(|it| {
            it.owner
                .iter()
                .any(|it| it.of_trait.is_some() && it.ty.head() == ty)
        })
    };
    let function = functions().find(|it| it.title() == title).or_else(beside)?;
    Some(program.node(function.node))
}

/// Whether `node` is the call of a macro that declares the test of `run`.
fn declares_test(program: &Program, node: Node<'_>, run: &Run) -> bool {
    let holds = |(file, range)| node.file.id == file && node.holds(&range);
    node.kind() == Kind::Item && program.test_place(&run.name).is_some_and(holds)
}

/// Whether `node` is an operation that panics with `message`.
fn may_raise(node: Node<'_>, message: &str) -> bool {
    let verbs = [
        ("subtract", "-"),
        ("add", "+"),
        ("multiply", "*"),
        ("divide", "/"),
        ("remainder", "%"),
        ("left", "<<"),
        ("right", ">>"),
    ];
    let is_told = |verb| message.starts_with("attempt to") && message.contains(verb);
    match verbs.into_iter().find(|&(verb, _)| is_told(verb)) {
        Some((_, operator)) => {
            (matches!(node.kind(), Kind::Binary | Kind::Assign)
                && node.label().starts_with(operator))
                || (operator == "*" && node.label() == "pow")
        }
        None if message.starts_with("attempt to negate") => {
            node.label() == "abs" || (node.kind() == Kind::Unary && node.label() == "-")
        }
        None if message.contains("index") => node.kind() == Kind::Index,
        None if message.contains("unwrap()") => node.label() == "unwrap",
        None => matches!(node.kind(), Kind::Index | Kind::Call | Kind::Macro),
    }
}

fn breach(program: &Program, violation: &Violation, stack: &[SiteId]) -> Option<Breach> {
    let (clause, conjunct) = violated(program, violation)?;
    let named = || {
        let mut functions = program.functions();
        functions.find_map(|(id, function)| (function.title() == violation.function).then_some(id))
    };
    let function = program.function_around(clause).or_else(named)?;
    let is_call = |node: &Node<'_>| expr::callee_name(*node) == Some(&program[function].name);
    let call = stack
        .first()
        .and_then(|&site| program.own_nodes(site).find(is_call));
    Some(Breach {
        clause: clause.id(),
        conjunct: conjunct.id(),
        function,
        blames_body: violation.clause.kind != records::Kind::Precondition
            && violation.moment != Some(Moment::Entry),
        call: call.map(Node::id),
    })
}

/// The loop around `site`, or else its function's name: the same wherever in it a run was stopped.
fn stuck_at(program: &Program, site: SiteId) -> (FileId, Range<usize>) {
    let node = program.node(program[site].node);
    let mut around = node.ancestors();
    let holder = around.find(|&it| expr::is_loop(it) || it.kind() == Kind::Function);
    place(holder.unwrap_or(node))
}

fn place(node: Node<'_>) -> (FileId, Range<usize>) {
    match node.kind() {
        Kind::Function => (node.file.id, node.label_range()),
        _ => (node.file.id, node.range()),
    }
}
