//! A missing assignment or call, with its arguments. A broken clause is its goal: it should change what that reads.

use std::collections::{BTreeSet, HashMap};

use itertools::{Itertools, chain};
use repair_model::evidence::Term;
use repair_syntax::source::{
    Edit, Function, Kind, Node, Program, Reach, Receiver, SiteKind, expr, scope,
};

use super::shares;
use crate::propose::context::quoted;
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
    /// The fields that each method changes, and whether anything calls it.
    methods: HashMap<&'a str, (BTreeSet<&'a str>, bool)>,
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
            let is_called = || {
                program
                    .files()
                    .any(|it| it.text.contains(&format!(".{}(", method.name)))
            };
            let written = fields(
                program,
                method,
                program.node(method.body),
                expr::is_written,
                DEEPEST,
            );
            (
                method.name.as_str(),
                (written, method.reach == Reach::World || is_called()),
            )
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

    fn weight(&self, place: &Term, command: &Expression) -> f64 {
        let ctx = self.ctx;
        let Some((name, [old, arguments @ ..])) = command.operation() else {
            return 0.0;
        };
        let (name, own_method) = match name.split_once('(') {
            Some((name, _)) => (name, self.methods.get(name)),
            None => (name, None),
        };
        let is_present = ctx
            .node
            .parent()
            .into_iter()
            .chain([ctx.node])
            .flat_map(Node::children)
            .any(|it| it.text().trim_end_matches(';') == command.code.text);
        if is_present
            || (name == "=" && place.ty.referent().is_some() && place.ty.is_mutable_reference())
        {
            return 0.0;
        }
        let last_name = |it: &'_ Expression| expr::words(&it.code.text).last().map(str::to_owned);
        let path = || expr::words(&place.code.text).skip(1);
        let changed: Vec<&str> = chain(
            path(),
            own_method.iter().flat_map(|it| it.0.iter().copied()),
        )
        .collect();
        let is_near = |text: &str| {
            chain(ctx.previous(), [ctx.node])
                .any(|it| it.kind() != Kind::Block && nodes::mentions(it, &[text]))
        };
        let source = |it: &Expression| {
            let term = &ctx.terms[*it.columns().first()?];
            Some(ctx.program.node(term.root)).filter(|_| term.depth == 0)
        };
        let is_fresh = |it: &Expression| {
            source(it)
                .zip(ctx.previous())
                .is_some_and(|(binding, previous)| previous.holds(&binding.range()))
        };
        let is_derived = |it: &Expression| {
            source(it)
                .and_then(scope::source)
                .is_some_and(|it| nodes::mentions(it, &[&place.code.text]))
        };
        let is_namesake = |it: &Expression| !it.is_constant() && last_name(it) == last_name(old);
        let signs = [
            (changed.iter().any(|it| self.goal.contains(it)), 3.0),
            (
                changed
                    .iter()
                    .any(|it| self.goal.contains(it) && !self.written.contains(it)),
                1.5,
            ),
            (
                !self.goal.is_empty()
                    && !changed.is_empty()
                    && changed.iter().all(|it| !self.goal.contains(it)),
                0.5,
            ),
            (own_method.is_some_and(|it| !it.1), 10.0),
            (
                own_method.is_some() && !command.ty.is("()") && command.ty.head() != "Result",
                0.3,
            ),
            (is_near(&place.code.text) && place.code.text != "self", 1.5),
            (!ctx.is_mutable(place) && name != "sort", 0.3),
            (arguments.iter().any(is_namesake), 5.0),
            (arguments.iter().any(is_fresh), 1.5),
            (arguments.iter().any(is_derived), 2.5),
            (
                arguments
                    .iter()
                    .any(|it| !it.is_constant() && is_near(it.code.text.trim_start_matches('&'))),
                1.5,
            ),
        ];
        let support = match (name, arguments) {
            ("=", [value]) => ctx.states.support(old, value),
            ("+=" | "-=", [value]) => ctx
                .states
                .support(old, &old.binary(&name[..1], value))
                .max(0.02),
            _ => 1.0,
        };
        // What is passed to a method is bound to be there, and so costs less than what is assigned.
        let rebate = if own_method.is_some() {
            0.5 * arguments.len() as f64
        } else {
            0.0
        };
        let factors = signs.into_iter().filter(|it| it.0).map(|it| it.1);
        ctx.weight(&command.clone().dearer(-rebate)) * support.sqrt() * factors.product::<f64>()
    }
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
