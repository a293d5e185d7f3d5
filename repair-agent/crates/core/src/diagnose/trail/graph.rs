//! Which earlier visits each visit of a trail depends on.

use std::collections::HashMap;
use std::iter::successors;

use itertools::Itertools;
use repair_syntax::source::{FunctionId, Kind, Node, Program, expr};

use super::statements::{Access, Place, Statement};
use super::{Calls, Statements};

/// Why one visit depends on another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason<'a> {
    /// It reads this, which the other wrote last.
    Wrote(Node<'a>),
    /// It reads this, a parameter of the call that the other made.
    Passed(Node<'a>),
    /// The other gave the result of a call or a block in it.
    Gave,
    /// It reads a place that the other did not write, as it passed over this mention of it.
    Skipped(Node<'a>),
    /// The other let it run.
    Decided,
    /// The other changed an object that it uses, though perhaps no part that it reads.
    Touched,
}

/// One dependence.
#[derive(Debug, Clone, Copy)]
pub struct Link<'a> {
    /// The position in the trail of the visit that is depended on.
    pub cause: usize,
    /// Why.
    pub reason: Reason<'a>,
    /// The part of the cause that matters, if one is known: a field of a struct literal, or an argument.
    pub part: Option<Node<'a>>,
    /// The code of the dependent visit that the value goes into, if that is known.
    into: Option<Node<'a>>,
}

impl Link<'_> {
    /// One between two whole statements.
    pub(super) fn new(cause: usize, reason: Reason<'_>) -> Link<'_> {
        Link {
            cause,
            reason,
            part: None,
            into: None,
        }
    }

    /// Whether it can bear on `part` of the dependent visit. `None` is all of that.
    pub fn feeds(&self, part: Option<Node<'_>>) -> bool {
        let pair = part.zip(self.into);
        pair.is_none_or(|(part, into)| part.holds(&into.range()))
    }
}

/// A place, and for a variable the call that it lives in.
type Slot<'a> = (Option<usize>, Place<'a>);

/// A call that is under way.
#[derive(Default)]
struct Frame {
    call: usize,
    /// The call whose variables it sees: another, for a closure.
    scope: usize,
    /// The visits of the statements that it is inside, each with that of its latest condition.
    open: Vec<(usize, usize)>,
    /// The latest visit that could have left it.
    guard: Option<usize>,
}

struct Builder<'a, 't> {
    program: &'a Program,
    statements: &'t Statements<'a>,
    calls: &'t Calls<'a>,
    links: Vec<Vec<Link<'a>>>,
    frames: Vec<Frame>,
    latest_calls: HashMap<FunctionId, usize>,
    writers: HashMap<Slot<'a>, usize>,
    /// Since the last write, the latest visit that passed over one.
    skippers: HashMap<Slot<'a>, Link<'a>>,
}

/// The links of each visit of `calls`.
pub fn links<'a>(
    program: &'a Program,
    statements: &Statements<'a>,
    calls: &Calls<'a>,
) -> Vec<Vec<Link<'a>>> {
    let mut builder = Builder {
        program,
        statements,
        calls,
        links: vec![Vec::new(); calls.trail.len()],
        frames: Vec::new(),
        latest_calls: HashMap::new(),
        writers: HashMap::new(),
        skippers: HashMap::new(),
    };
    for at in 0..calls.trail.len() {
        let mut frame = builder.frame_of(at);
        builder.visit(&mut frame, at);
        builder.frames.push(frame);
    }
    while let Some(frame) = builder.frames.pop() {
        builder.end_call(frame);
    }
    builder.links
}

impl<'a, 't> Builder<'a, 't> {
    fn statement(&self, at: usize) -> &'t Statement<'a> {
        self.statements.at(self.calls.trail[at].point)
    }

    fn link(&mut self, at: usize, cause: Option<usize>, reason: Reason<'a>) {
        self.links[at].extend(cause.map(|cause| Link::new(cause, reason)));
    }

    /// Ends the calls that have returned by the visit `at`, and takes out the frame of its own.
    fn frame_of(&mut self, at: usize) -> Frame {
        let (call, own) = (self.calls.positions[at], self.calls.around(at));
        let outer = own.caller.map(|it| self.calls.positions[it]);
        while let Some(frame) = self.frames.pop_if(|it| Some(it.call) != outer) {
            if frame.call == call {
                return frame;
            }
            self.end_call(frame);
        }
        let is_in_closure = expr::is_in_closure(self.statement(at).node);
        let mut scopes = self.frames.iter().map(|it| it.scope);
        let running = scopes.rfind(|&it| self.calls.all[it].function == own.function);
        let around = running.or(self.latest_calls.get(&own.function).copied());
        let scope = around.filter(|_| is_in_closure).unwrap_or(call);
        self.latest_calls.insert(own.function, scope);
        Frame {
            call,
            scope,
            ..Frame::default()
        }
    }

    fn visit(&mut self, frame: &mut Frame, at: usize) {
        let statement = self.statement(at);
        let is_over = |it: &Statement<'_>| {
            it.is_end || it.node == statement.node || !it.node.holds(&statement.node.range())
        };
        while let Some((ended, _)) = frame.open.pop_if(|it| is_over(self.statement(it.0))) {
            self.end_statement(frame, ended);
        }
        let caller = self.calls.all[frame.call].caller;
        let decider = frame.open.last().map(|&(_, condition)| condition);
        self.link(at, decider.or(caller), Reason::Decided);
        self.link(at, frame.guard, Reason::Decided);
        if let Some((outer, condition)) = frame.open.last_mut() {
            if expr::is_condition(statement.node) {
                *condition = at;
                self.link(*outer, Some(at), Reason::Decided);
            } else if statement.gives_value && !statement.is_end {
                self.links[*outer].push(Link {
                    into: Some(statement.node),
                    ..Link::new(at, Reason::Gave)
                });
            }
        }
        for access in &statement.reads {
            self.read(frame, at, access);
        }
        for &place in &statement.changes {
            self.write(frame, at, place);
        }
        frame.open.push((at, at));
    }

    fn read(&mut self, frame: &Frame, at: usize, access: &Access<'a>) {
        let (slot, node) = (slot(frame, access.place), access.node);
        let link = match (self.writers.get(&slot), access.place) {
            (Some(&writer), _) => Some(Link {
                part: self.statement(writer).field_value(access.place),
                ..Link::new(writer, Reason::Wrote(node))
            }),
            (None, Place::Field(_)) => None,
            (None, Place::Variable(binding)) => {
                self.calls.all[frame.scope].caller.map(|caller| Link {
                    part: self.argument(caller, frame.scope, self.program.node(binding)),
                    ..Link::new(caller, Reason::Passed(node))
                })
            }
        };
        let link = link.map(|link| Link {
            reason: if access.is_holder {
                Reason::Touched
            } else {
                link.reason
            },
            ..link
        });
        let links = link.into_iter().chain(self.skippers.get(&slot).copied());
        self.links[at].extend(links.map(|link| Link {
            into: Some(node),
            ..link
        }));
    }

    /// The code with which the visit `caller` makes `call`, if it does so by name, and only once.
    fn call_node(&self, caller: usize, call: usize) -> Option<Node<'a>> {
        let name = &self.program[self.calls.all[call].function].name;
        let calls = self.statement(caller).calls.iter().copied();
        calls
            .filter(|&it| expr::callee_name(it) == Some(name))
            .exactly_one()
            .ok()
    }

    /// What that gives for `parameter`. Both are counted from the end, as a call may have a callee or a receiver.
    fn argument(&self, caller: usize, call: usize, parameter: Node<'a>) -> Option<Node<'a>> {
        let pattern = parameter
            .ancestors()
            .find(|it| it.parent_kind() == Some(Kind::Function))?;
        let later = successors(pattern.next(), |it| it.next())
            .count()
            .checked_sub(1)?;
        let arguments = self.call_node(caller, call)?.children();
        arguments
            .clone()
            .nth(arguments.count().checked_sub(later + 1)?)
    }

    fn write(&mut self, frame: &Frame, at: usize, place: Place<'a>) {
        let slot = slot(frame, place);
        let earlier = self.writers.insert(slot, at);
        // The field that was written before may be that of another object.
        if matches!(place, Place::Field(_)) {
            self.link(at, earlier, Reason::Touched);
        }
        self.skippers.remove(&slot);
    }

    fn end_statement(&mut self, frame: &mut Frame, at: usize) {
        let statement = self.statement(at);
        for &place in &statement.assigns {
            self.write(frame, at, place);
        }
        for access in &statement.could_write {
            let slot = slot(frame, access.place);
            // A statement inside it that wrote the place, or passed over that, says more.
            let inner = [
                self.writers.get(&slot),
                self.skippers.get(&slot).map(|it| &it.cause),
            ];
            if inner.into_iter().flatten().all(|&visit| visit < at) {
                let reason = Reason::Skipped(access.node);
                let earlier = self.skippers.insert(slot, Link::new(at, reason));
                self.links[at].extend(earlier);
            }
        }
        if statement.may_leave {
            frame.guard = Some(at);
        }
    }

    /// Links the caller to the call's result, and to what the call did to its arguments.
    fn end_call(&mut self, mut frame: Frame) {
        while let Some((ended, _)) = frame.open.pop() {
            self.end_statement(&mut frame, ended);
        }
        let call = &self.calls.all[frame.call];
        let Some(caller) = call.caller else { return };
        let function = &self.program[call.function];
        let output = function.output.as_str();
        let is_command = frame.scope == frame.call
            && (output == "()" || output == "Result" || output.contains("<()"));
        let mut statements = call.visits.iter().copied();
        let last = statements.rfind(|&it| !self.statement(it).is_end);
        let into = self.call_node(caller, frame.call);
        let reason = if is_command {
            Reason::Touched
        } else {
            Reason::Gave
        };
        self.links[caller].extend(last.map(|it| Link {
            into,
            ..Link::new(it, reason)
        }));
        let item = self.program.node(function.node);
        let patterns = item.children().filter(|it| it.id() != function.body);
        for parameter in patterns.filter_map(|it| it.child(0)) {
            let slot = (Some(frame.call), Place::Variable(parameter.id()));
            let is_result = is_command && parameter.label() != "self";
            let reason = if is_result {
                Reason::Gave
            } else {
                Reason::Touched
            };
            self.link(caller, self.writers.get(&slot).copied(), reason);
            self.links[caller].extend(self.skippers.get(&slot));
        }
    }
}

fn slot<'a>(frame: &Frame, place: Place<'a>) -> Slot<'a> {
    let is_variable = matches!(place, Place::Variable(_));
    (is_variable.then_some(frame.scope), place)
}
