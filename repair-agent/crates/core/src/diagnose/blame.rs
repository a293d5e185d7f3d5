//! Reads one failure: its kind, its place, and who is to blame for a broken contract.

use std::ops::Range;

use contracts_runtime::records::{self, Moment, Violation};
use repair_model::evidence::{Failure, Run, violated};
use repair_model::fault::{Breach, Symptom};
use repair_model::findings::FaultKind;
use repair_probe::wire::ENDLESS;
use repair_syntax::panic_log::Panic;
use repair_syntax::source::{FileId, Kind, Node, Program, SiteId, expr};

/// How `run`, which failed, did so.
pub fn symptom(program: &Program, run: &Run) -> Symptom {
    let stops = run.recording.iter().flat_map(|recording| &recording.stops);
    let stack_at = |line| {
        stops
            .clone()
            .rfind(|stop| stop.line == line)
            .map(|stop| stop.stack.clone())
    };
    let at_latest_site = |kind, message: String| {
        let visits = run.recording.iter().flat_map(|recording| &recording.visits);
        let latest = visits
            .max_by_key(|&(_, latest)| latest)
            .map(|(&site, _)| vec![site]);
        let stack = stack_at(0).or(latest).unwrap_or_default();
        let place = stack
            .first()
            .map(|&site| stuck_at(program, site))
            .or(test_place(program, run));
        Symptom {
            kind,
            message,
            place,
            stack,
            breach: None,
        }
    };
    match &run.outcome.failure {
        Some(Failure::Panic(panic)) => of_panic(
            program,
            run,
            panic,
            stack_at(panic.line).unwrap_or_default(),
        ),
        Some(Failure::Timeout(time)) => at_latest_site(
            FaultKind::Timeout,
            time.map_or(ENDLESS.to_owned(), |it| {
                format!("the test did not end within {} s", it.as_secs())
            }),
        ),
        Some(Failure::Abort(words)) => at_latest_site(FaultKind::Abort, words.clone()),
        verdict => Symptom {
            kind: FaultKind::Assertion,
            message: if let Some(Failure::Verdict(words)) = verdict {
                words.clone()
            } else {
                String::new()
            },
            place: test_place(program, run),
            stack: Vec::new(),
            breach: None,
        },
    }
}

/// Whether the test of `run` has an assertion around or behind the call that fails with `symptom`.
pub fn is_checked_later(program: &Program, run: &Run, symptom: &Symptom) -> bool {
    let outermost = symptom.stack.last().map(|&site| program[site].function);
    let called = outermost
        .or(symptom.breach.as_ref().map(|it| it.function))
        .map(|it| program[it].name.as_str());
    program.test_named(&run.name).is_some_and(|test| {
        let nodes = || program.node(test.body).descendants();
        let call = nodes().rfind(|&it| called.is_some() && expr::callee_name(it) == called);
        let from = call.map_or(0, |it| it.range().start);
        nodes().any(|it| it.kind() == Kind::Macro && expr::is_asserted(it) && it.range().end > from)
    })
}

fn of_panic(program: &Program, run: &Run, panic: &Panic, stack: Vec<SiteId>) -> Symptom {
    let is_reported = |it: &&Violation| {
        panic
            .message
            .contains(&format!("violated in `{}`", it.function))
    };
    let violation = run.trace.violations.iter().rfind(is_reported);
    let breach = violation.and_then(|violation| breach(program, violation, &stack));
    let located = program.file(&panic.file).and_then(|file| {
        let offset = file.offset_of(panic.line, panic.column?)?;
        let innermost = file.covering(&(offset..offset + 1));
        // Several operations may begin there, as in `a[i] - 1`.
        let starting_here = innermost
            .ancestors()
            .take_while(|node| node.range().start == offset);
        Some(
            starting_here
                .map(expr::unparenthesised)
                .find(|&node| may_raise(node, &panic.message))
                .unwrap_or(innermost),
        )
    });
    // A panic names the call of the macro that it comes from, and none of ours if it comes from a dependency.
    let located = match stack.first() {
        Some(&site) if located.is_none_or(|it| it.kind() == Kind::Item) => {
            let culprits = program
                .own_nodes(site)
                .filter(|&node| may_raise(node, &panic.message));
            let culprit =
                culprits.min_by_key(|it| it.file.line_of(it.range().start).abs_diff(panic.line));
            culprit.or(Some(program.node(program[site].node)))
        }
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
        None => located,
    };
    // A `const fn` has no frame of its own.
    let innermost = in_code.and_then(|node| program.site_around(node));
    let innermost = innermost.filter(|&site| program[program[site].function].is_const);
    Symptom {
        kind,
        message: panic.message.clone(),
        place: node.map(place).or(test_place(program, run)),
        stack: innermost.into_iter().chain(stack).collect(),
        breach,
    }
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
    match verbs
        .iter()
        .find(|(verb, _)| message.starts_with("attempt to") && message.contains(verb))
    {
        Some((_, operator)) => {
            (matches!(node.kind(), Kind::Binary | Kind::Assign)
                && node.label().starts_with(operator))
                || (*operator == "*" && node.label() == "pow")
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
        program
            .functions()
            .find(|(_, it)| it.title() == violation.function)
            .map(|(id, _)| id)
    };
    let function = program.function_around(clause).or_else(named)?;
    let is_call = |node: &Node<'_>| expr::callee_name(*node) == Some(&program[function].name);
    let calls: Vec<_> = stack
        .first()
        .into_iter()
        .flat_map(|&site| program.own_nodes(site))
        .filter(is_call)
        .collect();
    Some(Breach {
        clause: clause.id(),
        conjunct: conjunct.id(),
        function,
        blames_body: violation.clause.kind != records::Kind::Precondition
            && violation.moment != Some(Moment::Entry),
        call: calls.first().map(|call| call.id()),
    })
}

/// The loop around `site`, or else its function's name: the same wherever in it a run was stopped.
fn stuck_at(program: &Program, site: SiteId) -> (FileId, Range<usize>) {
    let around = program.node(program[site].node).ancestors();
    let holder = { around }.find(|it| {
        matches!(
            it.kind(),
            Kind::While | Kind::Loop | Kind::For | Kind::Function
        )
    });
    place(holder.unwrap_or(program.node(program[site].node)))
}

fn test_place(program: &Program, run: &Run) -> Option<(FileId, Range<usize>)> {
    program
        .test_named(&run.name)
        .map(|test| place(program.node(test.node)))
}

fn place(node: Node<'_>) -> (FileId, Range<usize>) {
    (
        node.file.id,
        if node.kind() == Kind::Function {
            node.label_range()
        } else {
            node.range()
        },
    )
}
