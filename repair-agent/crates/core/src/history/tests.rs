//! Holds the eight spaces to examples, and to edits that are generated in each system's manner on real source.

use fastrand::Rng;
use itertools::Itertools;
use repair_syntax::source::{Edit, Kind, Node, apply, expr, layout, scope, tokens, type_of};

use super::*;

const FILE: &str = "
fn other(&mut self, n: usize, flag: bool) { self.count += n; self.log.push(n); if n > 2 { reset(); } }
fn f(&mut self, at: usize, size: usize, name: Option<Name>, v: &[u8]) -> Option<u8> {
    let sum: u16 = 0;
    if at < size && self.is_open { show(v[at]); }
    greet(name.unwrap());
    let known = self.find(at).unwrap();
    self.log.clear();
    self.last
}";

fn systems_of(before: &str, after: &str) -> Vec<&'static str> {
    let (before, after) = (Production::of(before).text(), Production::of(after).text());
    let (before, after) = (Program::of(&before), Program::of(&after));
    let [old, new] = [&before, &after].map(|it| it.files().next().unwrap().root());
    matches(&before, &after, old, new)
        .into_iter()
        .map(|(system, _)| system)
        .collect()
}

#[test]
fn each_change_lies_in_the_spaces_that_can_make_it() {
    for (old, new, systems) in [
        ("self.log.clear();", "", "arja genprog kali"),
        (
            "self.log.clear();",
            "self.log.clear(); reset();",
            "arja elixir genprog",
        ),
        (
            "self.log.clear();",
            "self.log.clear(); self.count += size;",
            "arja",
        ),
        (
            "self.log.clear();",
            "self.log.push(at);",
            "arja cardumen elixir",
        ),
        (
            "self.log.clear();",
            "self.log.clear(); return None;",
            "kali",
        ),
        (
            "self.log.clear();",
            "if size > 2 { self.log.clear(); }",
            "nopol",
        ),
        ("at < size &&", "at <= size &&", "elixir jmutrepair nopol"),
        ("&& self.is_open", "&& !self.is_open", "jmutrepair nopol"),
        (" && self.is_open", "", "cardumen elixir nopol"),
        ("at < size && self.is_open", "false", "kali nopol"),
        ("v[at]", "v[size]", "arja cardumen"),
        ("sum: u16", "sum: u64", "elixir"),
        ("self.last", "self.is_open", "arja cardumen elixir"),
        ("show(v[at]);", "if at < v.len() { show(v[at]); }", "elixir"),
        (
            "greet(name.unwrap());",
            "if let Some(name) = name { greet(name); }",
            "elixir npefix",
        ),
        (
            "greet(name.unwrap());",
            "if name.is_some() { greet(name.unwrap()); } else { return None; }",
            "npefix",
        ),
        (
            "greet(name.unwrap());",
            "if name.is_none() { name = Some(Name::new()); } greet(name.unwrap());",
            "npefix",
        ),
        ("name.unwrap()", "name.unwrap_or_default()", "npefix"),
        ("find(at).unwrap()", "find(at)?", "npefix"),
        (
            "let known = self.find(at).unwrap();",
            "let Some(known) = self.find(at) else { return None };",
            "npefix",
        ),
        // Near misses: an ingredient that the file lacks, a type that differs, one change too many.
        ("self.log.clear();", "self.log.clear(); flush();", ""),
        ("self.log.clear();", "self.log.shrink();", ""),
        ("at < size &&", "at < 77 &&", ""),
        ("at < size &&", "at < size && is_ready(at) &&", ""),
        (
            "greet(name.unwrap());",
            "greet(name.unwrap()); self.count += v;",
            "",
        ),
        ("sum: u16", "sum: u8", ""),
        (
            "greet(name.unwrap());",
            "if self.spare.is_some() { greet(name.unwrap()); }",
            "",
        ),
        ("self.log.clear();\n    self.last", "self.is_open", ""),
        ("at: usize, size", "at: u64, size", ""),
    ] {
        assert_eq!(
            systems_of(FILE, &FILE.replacen(old, new, 1)).join(" "),
            systems,
            "{old} to {new}"
        );
    }
}

const SOURCES: [&str; 4] = [
    include_str!("../../../../src/report/diff.rs"),
    include_str!("../../../probe/src/explorer.rs"),
    include_str!("../../../probe/src/sites.rs"),
    include_str!("../../../probe/src/shrink.rs"),
];

/// Makes one edit as a system would, with `foreign` in place of an ingredient if there is one.
struct Mutator<'a> {
    root: Node<'a>,
    random: Rng,
    foreign: Option<&'a str>,
}

impl<'a> Mutator<'a> {
    fn pick(&mut self, wanted: impl Fn(Node<'a>) -> bool) -> Option<Node<'a>> {
        let in_body = |it: &Node<'_>| {
            it.ancestors().skip(1).any(|it| it.kind() == Kind::Block) && it.text().len() < 300
        };
        self.random.choice(
            self.root
                .descendants()
                .filter(|&it| wanted(it) && in_body(&it))
                .collect_vec(),
        )
    }

    fn statement(&mut self) -> Option<Node<'a>> {
        self.pick(|it| it.kind() == Kind::Statement && it.text().ends_with(';'))
    }

    fn condition(&mut self) -> Option<Node<'a>> {
        self.pick(|it| {
            it.parent_kind() == Some(Kind::If) && it.previous().is_none() && !expr::binds(it)
        })
    }

    fn variable(&mut self, at: Node<'a>) -> Option<&'a str> {
        self.foreign
            .or(self.random.choice(scope::before(at)).map(Node::label))
    }

    /// `donor` with one variable swapped for one at `target` that is not declared to be of another type.
    fn adapted(&mut self, donor: Node<'a>, target: Node<'a>, program: &Program) -> Option<String> {
        let uses = donor.descendants().filter(|&it| {
            it.kind() == Kind::Path
                && scope::resolve(it).is_some_and(|it| !donor.holds(&it.range()))
        });
        let used = self.random.choice(uses.collect_vec()).filter(|it| {
            it.parent()
                .is_some_and(|parent| parent.kind() != Kind::FieldValue)
        })?;
        let ty = |it| type_of(program, it);
        let other = self
            .random
            .choice(scope::before(target))
            .filter(|&it| ty(it).is_none() || ty(used).is_none() || ty(it) == ty(used))?;
        let (start, name) = (donor.range().start, self.foreign.unwrap_or(other.label()));
        let same = donor
            .descendants()
            .filter(|it| it.kind() == Kind::Path && it.text() == used.text());
        Some(apply(
            donor.text(),
            &same
                .map(|it| Edit::replace(it.range().start - start..it.range().end - start, name))
                .collect_vec(),
        ))
    }

    fn edit(&mut self, system: &str, program: &Program) -> Option<Vec<Edit>> {
        let (statement, variant) = (self.statement()?, self.random.usize(..3));
        let replace = |node: Node<'_>, text: &str| Some(vec![Edit::replace(node.range(), text)]);
        let ty = |it| type_of(program, it);
        match (system, variant) {
            ("genprog" | "arja" | "kali", 0) if self.foreign.is_none() => {
                Some(vec![layout::remove(statement)])
            }
            ("genprog" | "arja", _) => {
                let donor = self.statement()?;
                let is_exact = system == "genprog" && self.foreign.is_none();
                let code = if is_exact {
                    donor.text().to_owned()
                } else {
                    self.adapted(donor, statement, program)?
                };
                replace(
                    statement,
                    &if variant == 1 {
                        code
                    } else {
                        format!("{code} {}", statement.text())
                    },
                )
            }
            ("kali", 1) => replace(self.condition()?, ["true", "false"][self.random.usize(..2)]),
            ("kali", _) => Some(vec![layout::insert_before(statement, "return;")]),
            ("cardumen", _) => {
                let is_value = |it: Node<'_>| {
                    matches!(
                        it.kind(),
                        Kind::Binary | Kind::MethodCall | Kind::Field | Kind::Index
                    ) && expr::is_expression(it)
                        && !it.text().contains('{')
                };
                let (donor, target) = (
                    self.pick(is_value)?,
                    self.pick(|it| is_value(it) && it.parent_kind() == Some(Kind::Let))?,
                );
                replace(
                    target,
                    &self.adapted(donor, target, program).filter(|_| {
                        ty(donor).is_none() || ty(target).is_none() || ty(donor) == ty(target)
                    })?,
                )
            }
            ("jmutrepair", 0) => self
                .condition()
                .and_then(|it| replace(it, &expr::Code::of(it).prefixed("!").text)),
            ("jmutrepair", _) | ("elixir", 0) if self.foreign.is_none() => {
                let comparison = self
                    .condition()?
                    .descendants()
                    .find(|it| it.kind() == Kind::Binary && expr::is_comparison(it.label()))?;
                Some(vec![Edit::replace(
                    comparison.label_range(),
                    expr::opposite(comparison.label()),
                )])
            }
            ("elixir", 1) => {
                let name = self
                    .pick(|it| it.kind() == Kind::MethodCall && it.children().count() == 2)?
                    .label();
                let call = format!(
                    "{}.{name}({});",
                    self.variable(statement)?,
                    self.variable(statement)?
                );
                Some(vec![layout::insert_before(statement, &call)])
            }
            ("elixir", _) | ("nopol", 0) => {
                let condition = self.condition()?;
                let test = format!("{} > 0", self.variable(condition)?);
                replace(
                    condition,
                    &if system == "nopol" {
                        test
                    } else {
                        format!("({}) && {test}", condition.text())
                    },
                )
            }
            ("nopol", _) => {
                let head = format!(
                    "if {} != {} {{",
                    self.variable(statement)?,
                    self.variable(statement)?
                );
                Some(layout::wrap(statement, statement, &head, "}"))
            }
            _ => None,
        }
    }

    /// The source never unwraps, so each of these first makes it: the text before and after the fix.
    fn unwrapping(&mut self) -> Option<[String; 2]> {
        let statement = self.statement()?;
        let used = self.random.choice(
            statement
                .descendants()
                .filter(|&it| it.kind() == Kind::Path && scope::resolve(it).is_some())
                .collect_vec(),
        )?;
        let (start, other) = (statement.range().start, self.variable(statement)?);
        let with = |code: &str| {
            apply(
                statement.text(),
                &[Edit::replace(
                    used.range().start - start..used.range().end - start,
                    code,
                )],
            )
        };
        let (option, old) = ("cache.get(0)", with("cache.get(0).unwrap()"));
        let new = match self
            .random
            .usize(if self.foreign.is_some() { 2 } else { 0 }..5)
        {
            0 => format!("if {option}.is_some() {{ {old} }}"),
            1 => format!("if let Some(found) = {option} {{ {} }}", with("found")),
            2 => format!("if {option}.is_some() {{ {old} }} else {{ return {other}; }}"),
            3 => format!("if {option}.is_none() {{ return {other}; }} {old}"),
            _ => with(&format!("{option}.unwrap_or({other})")),
        };
        Some([old, new].map(|it| apply(self.root.text(), &[Edit::replace(statement.range(), it)])))
    }
}

/// How many of `count` generated edits of `system` are found in its space.
fn detected(system: &str, foreign: Option<&str>, count: usize) -> usize {
    let programs = SOURCES.map(|it| Program::of(&Production::of(it).text()));
    let edit = |seed: u64| {
        let program = &programs[seed as usize % programs.len()];
        let mut mutator = Mutator {
            root: program.files().next().unwrap().root(),
            random: Rng::with_seed(seed),
            foreign,
        };
        let text = mutator.root.text();
        let pair = if system == "npefix" {
            mutator.unwrapping()?
        } else {
            [
                text.to_owned(),
                apply(text, &mutator.edit(system, program)?),
            ]
        };
        (!tokens::same(&pair[0], &pair[1]) && pair.iter().all(|it| syn::parse_file(it).is_ok()))
            .then_some(pair)
    };
    (0..)
        .filter_map(edit)
        .take(count)
        .filter(|[before, after]| systems_of(before, after).contains(&system))
        .count()
}

/// `EDITS=500 cargo test --release -p repair-agent recall -- --nocapture` gives the figures in `docs/history.md`.
#[test]
#[expect(
    clippy::disallowed_methods,
    clippy::disallowed_macros,
    reason = "it is a measurement too"
)]
fn recall_is_high_and_foreign_ingredients_are_refused() {
    let count = std::env::var("EDITS").map_or(20, |it| it.parse().unwrap());
    let mut short = Vec::new();
    for Space { name, .. } in &SPACES {
        let found = detected(name, None, count);
        let needs_none = matches!(*name, "kali" | "jmutrepair");
        let wrong = if needs_none {
            0
        } else {
            detected(name, Some("not_in_the_file"), count / 4)
        };
        println!(
            "{name}: {found} of {count} found, {wrong} of {} near misses accepted",
            if needs_none { 0 } else { count / 4 }
        );
        if found * 100 < count * 95 || wrong > 0 {
            short.push(format!("{name}: {found} found, {wrong} wrong"));
        }
    }
    assert_eq!(short, [""; 0]);
}
