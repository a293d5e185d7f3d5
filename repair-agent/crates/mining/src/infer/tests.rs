//! Source and a table of calls in, clauses out.

use itertools::Itertools;

use super::Attribute::{Invariant, Postcondition, Precondition};
use super::CallOrigin::{Generated, Test, TestOfMessage};
use super::subjects::Variable;
use super::*;

/// A library, and the calls that it is said to have had.
struct Fixture {
    program: Program,
    subjects: Subjects,
    calls: Calls,
}

impl Fixture {
    fn new(source: &str) -> Self {
        let program = Program::of(source);
        Self {
            subjects: Subjects::of(&program, &["subject"]),
            program,
            calls: Calls::default(),
        }
    }

    /// Records a run of one call.
    fn call(&mut self, origin: CallOrigin, name: &str, entry: &str, exit: Option<&str>) {
        let line = self.line(name, entry, exit);
        self.calls.read(&self.subjects, origin, &line);
    }

    /// What the probes write for a call. Values are `name=value`; with no `exit`, it panicked.
    fn line(&self, name: &str, entry: &str, exit: Option<&str>) -> String {
        let mut functions = self.subjects.functions.iter();
        let (index, subject) = functions
            .find_position(|it| self.program[it.function].name == name)
            .unwrap();
        let words = |text: &str, is_at_entry: bool| {
            let word = |pair: &str| {
                let (name, value) = pair.split_once('=').unwrap();
                let is_named =
                    |own: &Variable| own.text() == name && own.is_at_entry() == is_at_entry;
                let position = subject.variables.iter().position(is_named).expect(name);
                let value = value.replace("true", "1").replace("false", "0");
                format!(" {position}={value}")
            };
            text.split_whitespace().map(word).join("")
        };
        let outcome = exit.map_or("panicked", |_| "returned");
        let (entry, exit) = (words(entry, true), words(exit.unwrap_or(""), false));
        format!("{index} o {outcome}{entry}{exit}\n")
    }

    fn clauses(&self) -> Vec<Clause> {
        infer(&self.program, &self.subjects, &self.calls)
    }

    /// The conditions of this `kind`, with `; ` between them.
    fn conditions(&self, kind: Attribute) -> String {
        let mut clauses = self.clauses();
        clauses.retain(|it| it.kind == kind && it.is_informative());
        clauses.iter().map(|it| &it.condition).join("; ")
    }
}

const TANK: &str = "\
pub struct Tank { level: u32, size: u32 }

impl Tank {
    pub fn level(&self) -> u32 { self.level }
    pub fn size(&self) -> u32 { self.size }
    pub fn is_dry(&self) -> bool { self.level == 0 }
    /// Takes some out.
    #[inline]
    pub fn drain(&mut self, amount: u32) { self.level -= amount }
    pub fn fill(&mut self, amount: u32) { self.level += amount }
    pub fn report(&self) -> String { (self.size - self.level).to_string() }
}
";

fn tank(level: u32, size: u32) -> String {
    let (fields, is_dry) = (format!("self.level={level} self.size={size}"), level == 0);
    format!("{fields} self.level()={level} self.size()={size} self.is_dry()={is_dry}")
}

/// Every level, size and amount below 6.
fn tanks() -> impl Iterator<Item = (u32, u32, u32)> {
    itertools::iproduct!(0..6, 0..6, 0..6).filter(|(level, size, _)| level <= size)
}

fn drained(source: &str) -> Fixture {
    let mut fixture = Fixture::new(source);
    for (level, size, amount) in tanks() {
        let exit = level.checked_sub(amount).map(|left| tank(left, size));
        let entry = format!("{} amount={amount}", tank(level, size));
        fixture.call(Generated, "drain", &entry, exit.as_deref());
    }
    fixture
}

#[test]
fn each_kind_is_found_in_public_terms_and_nothing_that_follows_from_it() {
    let fixture = drained(TANK);
    assert_eq!(fixture.conditions(Invariant), "self.level <= self.size");
    assert_eq!(fixture.conditions(Precondition), "amount <= self.level()");
    let balance = "self.level() + amount == old(self.level())";
    assert_eq!(fixture.conditions(Postcondition), balance);
}

#[test]
fn one_call_that_returned_or_whose_words_a_test_expects_rules_a_precondition_out() {
    for (origin, exit) in [(Generated, Some(tank(0, 5))), (TestOfMessage, None)] {
        let mut fixture = drained(TANK);
        let entry = format!("{} amount=9", tank(0, 5));
        fixture.call(origin, "drain", &entry, exit.as_deref());
        assert_eq!(fixture.conditions(Precondition), "", "{origin:?}");
    }
}

#[test]
fn stated_contracts_are_not_proposed_again() {
    let invariant = "#[invariant(self.size >= self.level)] impl";
    let ensure = "#[ensure(self.level() == old(self.level() + 1) - amount - 1)]";
    let fixture = drained(&TANK.replace("impl", invariant).replace("#[inline]", ensure));
    let kinds = fixture.clauses().iter().map(|it| it.kind).collect_vec();
    assert_eq!(kinds, [Precondition]);
}

#[test]
fn an_invariant_of_the_tests_is_guarded_only_if_breaking_it_does_harm() {
    let filled = |does_harm: bool| {
        let mut fixture = Fixture::new(TANK);
        for (level, size, amount) in tanks() {
            let entry = format!("{} amount={amount}", tank(level, size));
            let (exit, fits) = (tank(level + amount, size), level + amount <= size);
            let origin = if fits { Test } else { Generated };
            let fill = fixture.line("fill", &entry, Some(&exit));
            let report = fixture.line("report", &exit, (fits || !does_harm).then_some(""));
            let run = fill + &report;
            fixture.calls.read(&fixture.subjects, origin, &run);
        }
        fixture
    };
    let (harmless, fixture) = (filled(false), filled(true));
    assert_eq!(harmless.conditions(Invariant), "");
    assert_eq!(harmless.conditions(Precondition), "");
    assert_eq!(fixture.conditions(Invariant), "self.level <= self.size");
    let guard = "self.level() + amount <= self.size()";
    assert_eq!(fixture.conditions(Precondition), guard);

    // The guard goes with its invariant.
    let mut clauses = fixture.clauses();
    clauses.retain(|it| !(it.kind == Invariant && it.is_informative()));
    let settled = settle(&fixture.program, clauses);
    assert!(settled.iter().all(|it| it.kind != Precondition));
}

#[test]
fn few_calls_and_untouched_bounds_are_put_down_to_chance() {
    let conditions = |count: u32, result: fn(u32) -> u32| {
        let mut fixture = Fixture::new("pub fn f(n: u32) -> u32 { 0 }");
        for n in 10..10 + count {
            let (entry, exit) = (format!("n={n}"), format!("ret={}", result(n)));
            fixture.call(Test, "f", &entry, Some(&exit));
        }
        fixture.conditions(Postcondition)
    };
    assert_eq!(conditions(9, |n| n + 1), "ret == n + 1");
    assert_eq!(conditions(3, |n| n + 1), "");
    assert_eq!(conditions(9, |n| n & !1), "ret <= n");
    assert_eq!(conditions(9, |n| n / 2), "");
}

#[test]
fn the_patch_keeps_the_files_style_and_knows_its_own_lines() {
    let mut fixture = drained(&TANK.replace("    ", "\t").replace('\n', "\r\n"));
    let entry = "self.level=1 self.size=2 self.level()=1";
    fixture.call(Test, "size", entry, Some("ret=2"));
    let clauses = fixture.clauses();
    let root = fixture.program.files().next().unwrap().id;
    let patch = ContractPatch::new(&fixture.program, &clauses, &[root]);
    let text = &patch.texts()["src/lib.rs"];
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    insta::assert_snapshot!(text.lines().take(16).join("\n").replace('\t', "→"), @r"
    extern crate contracts_runtime;

    use contracts_runtime::{ensure, invariant, query, require};

    pub struct Tank { level: u32, size: u32 }

    #[invariant(self.level <= self.size)]
    impl Tank {
    →pub fn level(&self) -> u32 { self.level }
    →#[query]
    →pub fn size(&self) -> u32 { self.size }
    →pub fn is_dry(&self) -> bool { self.level == 0 }
    →/// Takes some out.
    →#[inline]
    →#[require(amount <= self.level())]
    →#[ensure(self.level() + amount == old(self.level()))]
    ");
    let kind = |position: usize| clauses[position].kind;
    let near = |words| {
        let positions = patch.near("src/lib.rs", text.find(words).unwrap());
        positions.into_iter().map(kind).collect_vec()
    };
    let on_line = |line| patch.on_line("src/lib.rs", line).map(kind);
    assert_eq!([15, 17].map(on_line), [Some(Precondition), None]);
    assert_eq!(near("old("), [Postcondition]);
    assert_eq!(near("-= amount"), [Precondition, Postcondition]);
    assert_eq!(near("pub struct"), []);
}
