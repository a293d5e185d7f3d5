//! What a statement reads and writes, as far as its text shows.

use std::collections::{HashMap, HashSet};

use itertools::{Itertools, chain};
use rayon::prelude::*;
use repair_model::evidence::{Point, Visit};
use repair_syntax::source::{
    Function, Kind, Node, NodeId, Program, Receiver, Site, SiteKind, expr, scope,
};

/// How the names of standard methods begin that give a value and also move their receiver on.
const ADVANCING: [&str; 7] = ["by", "entry", "flush", "next", "nth", "read", "write"];

/// Where a value is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    /// A variable, by its binding.
    Variable(NodeId),
    /// A field, by its name.
    Field(&'a str),
}

/// One mention of a place.
#[derive(Debug, Clone, Copy)]
pub struct Access<'a> {
    pub place: Place<'a>,
    pub node: Node<'a>,
    /// Whether it only leads to a field, or to a method that the trail goes on into.
    pub is_holder: bool,
}

/// What one point does itself, without the points inside it.
#[derive(Debug)]
pub struct Statement<'a> {
    pub node: Node<'a>,
    pub is_end: bool,
    pub reads: Vec<Access<'a>>,
    /// Its calls by name.
    pub calls: Vec<Node<'a>>,
    /// The fields of its struct literals.
    built: Vec<Node<'a>>,
    /// What it binds, or changes through a call.
    pub changes: Vec<Place<'a>>,
    /// What it writes when all inside it has run.
    pub assigns: Vec<Place<'a>>,
    /// What the code would write that it may pass over.
    pub could_write: Vec<Access<'a>>,
    /// Whether its value becomes that of the statement around it.
    pub gives_value: bool,
    /// Whether it may keep what follows from running.
    pub may_leave: bool,
}

impl<'a> Statement<'a> {
    /// The one field of a struct literal with which it writes `place`.
    pub fn field_value(&self, place: Place<'_>) -> Option<Node<'a>> {
        let fields = self.built.iter().copied();
        fields
            .filter(|it| Place::Field(it.label()) == place)
            .exactly_one()
            .ok()
    }
}

/// The statements that some trails come to.
#[derive(Debug, Default)]
pub struct Statements<'a>(HashMap<Point, Statement<'a>>);

impl<'a> Statements<'a> {
    /// Those of `visits`.
    pub fn of<'v>(program: &'a Program, visits: impl Iterator<Item = &'v Visit>) -> Self {
        let functions = program.functions().map(|(_, it)| (it.name.as_str(), it));
        let reader = Reader {
            program,
            by_name: functions.into_group_map(),
        };
        let points: HashSet<_> = visits.map(|it| it.point).collect();
        let read = |point: Point| (point, reader.statement(point.within(program)));
        Self(points.into_par_iter().map(read).collect())
    }

    pub(super) fn at(&self, point: Point) -> &Statement<'a> {
        &self.0[&point]
    }
}

struct Reader<'a> {
    program: &'a Program,
    by_name: HashMap<&'a str, Vec<&'a Function>>,
}

impl<'a> Reader<'a> {
    fn statement(&self, point: Site) -> Statement<'a> {
        let (node, is_end) = (self.program.node(point.node), point.kind == SiteKind::End);
        let marks: HashSet<_> = (self.program.marks_of(point.function))
            .map(|(_, it)| it.node)
            .collect();
        let is_point = |it: Node<'_>| {
            it.kind() != Kind::Block
                && (marks.contains(&it.id()) || self.program.site_at(it).is_some())
        };
        let is_own = |it: &Node<'_>| it.ancestors().find(|&it| is_point(it)) == Some(node);
        let inside = node.descendants().filter(|_| !is_end);
        let (own, nested): (Vec<_>, Vec<_>) = inside.partition(is_own);

        let mentions = own.iter().filter_map(|&it| self.access(it)).collect_vec();
        let written = mentions.iter().filter(|it| self.is_written(it.node));
        let (assigned, changed): (Vec<&Access<'a>>, Vec<_>) =
            written.partition(|it| assignment(it.node).is_some());
        let lenders = chain!(&assigned, &changed).flat_map(|it| self.lenders(it));
        let of_kind = |kind| own.iter().filter(move |it| it.kind() == kind);
        let bound = of_kind(Kind::Binding).map(|it| Place::Variable(it.id()));
        let built = of_kind(Kind::FieldValue).map(|it| Place::Field(it.label()));
        let is_read = |it: &&Access<'a>| !expr::is_overwritten(it.node);
        let captured = of_kind(Kind::Literal).flat_map(|&it| captures(it));
        let is_exit = |it: Node<'_>| {
            it.kind() == Kind::Try || is_jump(it) || matches!(it.label(), "try" | "bail" | "ensure")
        };
        let passed_over = chain!(nested, passed_over(node));
        Statement {
            node,
            is_end,
            calls: own
                .iter()
                .copied()
                .filter(|&it| expr::callee_name(it).is_some())
                .collect(),
            built: of_kind(Kind::FieldValue).copied().collect(),
            changes: chain!(bound, changed.iter().map(|it| it.place), lenders).collect(),
            assigns: chain!(built, assigned.iter().map(|it| it.place)).collect(),
            reads: chain!(mentions.iter().filter(is_read).copied(), captured).collect(),
            could_write: (passed_over.flat_map(|it| self.writes(it)))
                .unique_by(|it| it.place)
                .collect(),
            gives_value: point.kind == SiteKind::Expression || self.is_value(node),
            may_leave: !is_end && node.descendants().any(is_exit),
        }
    }

    /// Whether `statement` is the value of its block.
    fn is_value(&self, statement: Node<'a>) -> bool {
        let is_in_plain_block = statement
            .parent()
            .is_some_and(|it| self.program.has_end_site(it));
        statement.next().is_none() && !is_in_plain_block && !statement.text().ends_with(';')
    }

    fn access(&self, node: Node<'a>) -> Option<Access<'a>> {
        let place = match node.kind() {
            Kind::Field => Place::Field(node.label()),
            Kind::Path => Place::Variable(scope::resolve(node)?.id()),
            _ => return None,
        };
        let holds =
            |outer: Node<'a>| outer.kind() == Kind::Field || self.methods(outer).next().is_some();
        Some(Access {
            place,
            node,
            is_holder: expr::is_base(node) && node.parent().is_some_and(holds),
        })
    }

    /// The program's methods that `call` may call. A field's method is mostly that of a standard collection.
    fn methods(&self, call: Node<'a>) -> impl Iterator<Item = &&'a Function> {
        let is_of_variable = call.child(0).is_some_and(|it| it.kind() == Kind::Path);
        let is_call = call.kind() == Kind::MethodCall && is_of_variable;
        let namesakes = self.by_name.get(call.label()).filter(|_| is_call);
        namesakes
            .into_iter()
            .flatten()
            .filter(|it| it.receiver.is_some())
    }

    /// Whether the variable or field `node` may be changed where it stands.
    fn is_written(&self, node: Node<'a>) -> bool {
        let whole = expr::with_fields(node);
        let Some(user) = whole.parent() else {
            return false;
        };
        let root = whole.descendants().find(|it| it.kind() == Kind::Path);
        let declaration = root.and_then(scope::resolve).and_then(Node::parent);
        let says = |word| declaration.is_some_and(|it| it.text().contains(word));
        match user.kind() {
            Kind::MethodCall if expr::is_base(whole) => {
                let verb = user.label().split('_').next().unwrap_or_default();
                let mut methods = self.methods(user).peekable();
                match methods.peek() {
                    Some(_) => methods.any(|it| it.receiver == Some(Receiver::Mutable)),
                    None => expr::is_written(node) || (says("mut ") && ADVANCING.contains(&verb)),
                }
            }
            Kind::Macro if user.label().starts_with("write") => whole.previous().is_none(),
            Kind::Call | Kind::MethodCall => {
                whole == node && node.kind() == Kind::Path && says("&mut ")
            }
            _ => expr::is_written(node),
        }
    }

    /// What `node` writes; for a call, the fields that its function writes.
    fn writes(&self, node: Node<'a>) -> Vec<Access<'a>> {
        let called = self.methods(node).map(|it| self.program.node(it.body));
        let fields = called.flat_map(Node::descendants);
        let fields = fields.filter(|it| it.kind() == Kind::Field);
        let accesses =
            chain!([node], fields).filter(|&it| expr::is_place(it) && self.is_written(it));
        let accesses = accesses.filter_map(|it| self.access(it));
        accesses.filter(|it| !it.is_holder).collect()
    }

    /// The places that a variable which is written through was borrowed from.
    fn lenders(&self, access: &Access<'a>) -> Vec<Place<'a>> {
        let Place::Variable(binding) = access.place else {
            return Vec::new();
        };
        let source = scope::source(self.program.node(binding));
        let source = source.filter(|it| it.text().contains("mut") || it.text().contains("entry"));
        let mentions = source.into_iter().flat_map(Node::descendants);
        let lent = mentions.filter(|&it| expr::is_written(it));
        lent.filter_map(|it| Some(self.access(it)?.place)).collect()
    }
}

fn is_jump(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Return | Kind::Break | Kind::Continue)
}

/// The assignment on whose left `node` stands.
fn assignment(node: Node<'_>) -> Option<Node<'_>> {
    let mut leftmost = node.ancestors().take_while(|it| it.previous().is_none());
    leftmost.find_map(|it| it.parent().filter(|it| it.kind() == Kind::Assign))
}

/// The code that `statement` jumps over, if it is a jump.
fn passed_over(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let jump = statement.descendants().take(2).find(|&it| is_jump(it));
    let left = jump.and_then(|jump| {
        jump.ancestors().find(|&it| match it.kind() {
            Kind::Function | Kind::Closure => true,
            _ => expr::is_loop(it) && jump.kind() != Kind::Return,
        })
    });
    let inside = left.into_iter().flat_map(Node::descendants);
    inside.filter(move |it| it.range().start >= statement.range().end)
}

/// The variables that a format string names.
fn captures(literal: Node<'_>) -> Vec<Access<'_>> {
    let is_format = literal.parent_kind() == Some(Kind::Macro);
    let holes = literal.text().split('{').skip(1).filter(|_| is_format);
    let capture = |hole: &str| {
        let name = hole.split(['}', ':']).next()?;
        let node = scope::before(literal)
            .into_iter()
            .find(|it| it.label() == name)?;
        Some(Access {
            place: Place::Variable(node.id()),
            node,
            is_holder: false,
        })
    };
    holes.filter_map(capture).collect()
}
