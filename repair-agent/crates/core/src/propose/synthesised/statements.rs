//! A missing assignment or call, with its arguments. A broken clause is its goal: it should change what that reads.

use std::collections::{BTreeSet, HashMap};

use itertools::{Itertools, chain};
use repair_model::evidence::Term;
use repair_syntax::source::{
    Edit, Function, Kind, Node, Program, Reach, Receiver, SiteKind, expr, scope,
};

use super::shares;
use crate::propose::writing::quoted;
use crate::propose::{Proposal, SiteContext, nodes};
use crate::synthesis::Expression;

const MOST_STATEMENTS: usize = 20;
/// Fields are followed through this many calls of methods.
const DEEPEST: usize = 3;

pub(crate) fn propose(ctx: &SiteContext<'_>) -> Vec<Proposal> {
    if ctx.kind() == SiteKind::Expression {
        return Vec::new();
    }
    let around = Surroundings::of(ctx);
    let mut choices = Vec::new();
    for place in ctx
        .terms
        .iter()
        .filter(|it| it.depth < 3 && (ctx.is_mutable(it) || may_become_mutable(ctx, it)))
    {
        let Some(old) = ctx.synthesiser().leaf(&place.code.text) else {
            continue;
        };
        for command in ctx.synthesiser().commands(old) {
            let weight = around.weight(place, &command);
            choices.push(((place, command), weight));
        }
    }
    let prior = if ctx.is_boundary() { 0.5 } else { 0.3 };
    let mut proposals = Vec::new();
    for ((place, command), prior) in shares(choices, prior, MOST_STATEMENTS) {
        let fails_alike = ctx.program.unaliased(&ctx.function.output).head() == "Result"
            && command.ty.head() == "Result";
        let code = if fails_alike {
            command.code.tried()
        } else {
            command.code
        };
        for mut proposal in ctx.insertions(
            &format!("{};", code.text),
            prior,
            format!("add {}", quoted(&code.text)),
        ) {
            if !ctx.is_mutable(place) {
                proposal.edits.insert(
                    0,
                    Edit::insert(ctx.program.node(place.root).range().start, "mut "),
                );
            }
            proposals.push(proposal.storing(&code.text));
        }
    }
    proposals
}

/// Whether `place` is a collection that the statement in front of the site has just made, with no `mut`.
fn may_become_mutable(ctx: &SiteContext<'_>, place: &Term) -> bool {
    let is_fresh = ctx
        .previous()
        .is_some_and(|it| it.holds(&ctx.program.node(place.root).range()));
    is_fresh && place.depth == 0 && place.ty.referent().is_none() && place.ty.is_collection()
}

/// What makes one statement likelier than another at a site.
struct Surroundings<'s, 'a> {
    ctx: &'s SiteContext<'a>,
    /// The fields that the broken clause or the failing statement reads.
    goal: BTreeSet<&'a str>,
    /// The fields that the function changes already.
    written: BTreeSet<&'a str>,
    /// The methods that could be called, by name.
    methods: HashMap<&'a str, Method<'a>>,
}

struct Method<'a> {
    /// The fields that it changes.
    written: BTreeSet<&'a str>,
    /// Whether it is private, and nothing calls it.
    is_dead: bool,
}

impl<'s, 'a> Surroundings<'s, 'a> {
    fn of(ctx: &'s SiteContext<'a>) -> Self {
        let program = ctx.program;
        let breach = ctx.symptom.and_then(|it| it.breach.as_ref());
        let failing = breach
            .map(|it| (program.node(it.conjunct), &program[it.function]))
            .or_else(|| {
                let site = &program[*ctx.symptom?.stack.first()?];
                Some((program.node(site.node), &program[site.function]))
            });
        let commands = ctx
            .mutable_terms()
            .filter(|it| it.depth < 2)
            .flat_map(|it| program.methods(&it.ty));
        let effects = |method: &'a Function| {
            let (body, call) = (program.node(method.body), format!(".{}(", method.name));
            let is_called = || program.files().any(|it| it.text.contains(&call));
            let written = fields(program, method, body, expr::is_written, DEEPEST);
            let is_dead = method.reach != Reach::World && !is_called();
            (method.name.as_str(), Method { written, is_dead })
        };
        let is_command = |it: &&Function| it.receiver == Some(Receiver::Mutable);
        Self {
            goal: failing
                .map(|(node, home)| fields(program, home, node, |_| true, DEEPEST))
                .unwrap_or_default(),
            written: fields(program, ctx.function, ctx.body(), expr::is_written, 1),
            methods: commands.filter(is_command).map(effects).collect(),
            ctx,
        }
    }

    /// How likely `command`, which changes `place`, is to be the missing one.
    fn weight(&self, place: &Term, command: &Expression) -> f64 {
        let ctx = self.ctx;
        let Some((name, [old, arguments @ ..])) = command.operation() else {
            return 0.0;
        };
        let method = name
            .split_once('(')
            .and_then(|(it, _)| self.methods.get(it));
        let mut block = chain(ctx.node.parent(), [ctx.node]).flat_map(Node::children);
        let is_present = block.any(|it| it.text().trim_end_matches(';') == command.code.text);
        if is_present || (name == "=" && place.ty.is_mutable_reference()) {
            return 0.0;
        }
        let support = match (name, arguments) {
            ("=", [value]) => ctx.states.support(old, value),
            ("+=" | "-=", [value]) => ctx.states.support(old, &old.binary(&name[..1], value)),
            _ => 1.0,
        };
        let is_for_result = !command.ty.is("()") && command.ty.head() != "Result";
        let is_near = self.is_near(&place.code.text) && place.code.text != "self";
        let signs = product([
            (method.is_some_and(|it| it.is_dead), 10.0),
            (method.is_some() && is_for_result, 0.3),
            (is_near, 1.5),
            (!ctx.is_mutable(place) && name != "sort", 0.3),
        ]);
        // What is passed to a method is bound to be there, and so costs less than what is assigned.
        let rebate = method.map_or(0.0, |_| 0.5 * arguments.len() as f64);
        let own = ctx.weight(&command.clone().dearer(-rebate)) * support.sqrt();
        own * signs * self.aim(place, method) * self.aptness(old, arguments)
    }

    /// More for a change of `place`, or a `method` of it, that bears on the goal.
    fn aim(&self, place: &Term, method: Option<&Method<'_>>) -> f64 {
        let inner = method.iter().flat_map(|it| it.written.iter().copied());
        let changed = chain(expr::words(&place.code.text).skip(1), inner).collect_vec();
        let hits = || changed.iter().filter(|it| self.goal.contains(**it));
        let misses = !self.goal.is_empty() && !changed.is_empty() && hits().count() == 0;
        product([
            (hits().count() > 0, 3.0),
            (hits().any(|it| !self.written.contains(it)), 1.5),
            (misses, 0.5),
        ])
    }

    /// More for `arguments` that have the name of `place`, were worked out from it, or are at hand.
    fn aptness(&self, place: &Expression, arguments: &[Expression]) -> f64 {
        let ctx = self.ctx;
        let variables = || {
            arguments
                .iter()
                .filter(|it| !it.is_constant())
                .map(|it| &it.code.text)
        };
        let bindings = || {
            let terms = arguments
                .iter()
                .filter_map(|it| ctx.terms.get(*it.columns().first()?));
            terms
                .filter(|it| it.depth == 0)
                .map(|it| ctx.program.node(it.root))
        };
        let name = place.code.text.as_str();
        let is_namesake = |it: &String| expr::words(it).last() == expr::words(name).last();
        let is_fresh = |it: Node<'_>| {
            ctx.previous()
                .is_some_and(|previous| previous.holds(&it.range()))
        };
        let is_derived = bindings()
            .filter_map(scope::source)
            .any(|it| nodes::mentions(it, &[name]));
        let is_near = variables().any(|it| self.is_near(it.trim_start_matches('&')));
        product([
            (variables().any(is_namesake), 5.0),
            (bindings().any(is_fresh), 1.5),
            (is_derived, 2.5),
            (is_near, 1.5),
        ])
    }

    /// Whether the statements on either side of the site have `code` in them.
    fn is_near(&self, code: &str) -> bool {
        let mut beside = chain(self.ctx.previous(), [self.ctx.node]);
        beside.any(|it| it.kind() != Kind::Block && nodes::mentions(it, &[code]))
    }
}

/// That of the factors whose signs are there.
fn product<const N: usize>(signs: [(bool, f64); N]) -> f64 {
    signs.iter().filter(|it| it.0).map(|it| it.1).product()
}

/// The names of the fields in `node` that are `wanted`, and of those in the methods that it calls, `depth` calls deep.
fn fields<'a>(
    program: &'a Program,
    home: &Function,
    node: Node<'a>,
    wanted: fn(Node<'_>) -> bool,
    depth: usize,
) -> BTreeSet<&'a str> {
    let own = nodes::of_kind(node, Kind::Field)
        .filter(|&it| wanted(it))
        .map(Node::label);
    let calls = nodes::of_kind(node, Kind::MethodCall)
        .filter(|&it| depth > 0 && nodes::has_base(it, "self"));
    let callees = calls.map(Node::label).unique().filter_map(|name| {
        program
            .methods(&home.owner.as_ref()?.ty)
            .find(|it| it.name == name)
            .map(|it| it.body)
    });
    let inner =
        callees.flat_map(|body| fields(program, home, program.node(body), wanted, depth - 1));
    chain(own, inner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::propose::testing::{
        assert_offers, offers, results, results_after_breach, results_at_exit,
    };

    #[test]
    fn the_call_comes_first_that_changes_what_the_clause_reads() {
        let tape = "struct Tape { at: usize, notes: u8 } impl Tape {
            fn is_at(&self, place: usize) -> bool { self.at == place }
            pub fn note(&mut self, length: usize) { self.notes += 1; }
            fn seek(&mut self, place: usize) { self.at = place; }
            pub fn rewind(&mut self) { self.seek(0) }";
        let text = format!(
            "{tape} #[require(self.is_at(to))] fn write(&mut self, to: usize) {{}} fn f(&mut self, n: usize) {{ self.write(n); }} }}"
        );
        let found = results_after_breach(
            propose,
            &text,
            "self.write",
            "self.write(n)",
            "self.is_at(to)",
        );
        assert_offers(&found[..2], "{ self.seek(n); self.write(n); }");
        let text =
            format!("{tape} #[ensure(self.is_at(n))] fn f(&mut self, n: usize) {{ g(n); }} }}");
        assert_offers(
            &results_at_exit(propose, &text, "self.is_at(n)")[..2],
            "{ g(n); self.seek(n); }",
        );
    }

    #[test]
    fn what_was_taken_from_a_field_may_have_to_leave_it() {
        let text = "struct Tank { litres: u8, taps: u8 }
            fn f(tank: &mut Tank, n: u8) { let drawn: u8 = n.min(tank.litres); pour(drawn); }";
        let found = results(propose, text, "pour(");
        assert!(
            offers(&found[..3], "tank.litres -= drawn; pour")
                && !offers(&found[..3], "taps -= drawn")
        );
    }

    #[test]
    fn a_new_collection_becomes_mutable_to_be_sorted() {
        let found = results(
            propose,
            "fn f() { let all: Vec<u8> = g(); h(all); }",
            "h(all)",
        );
        assert_offers(
            &found[..1],
            "let mut all: Vec<u8> = g(); all.sort(); h(all);",
        );
    }
}
