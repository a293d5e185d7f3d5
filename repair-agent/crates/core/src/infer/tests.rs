//! Source and a table of calls in, clauses out.

use itertools::Itertools;

use super::*;

/// A library, and the calls that it is said to have had.
struct Case {
    program: Program,
    subjects: Subjects,
    calls: Calls,
}

impl Case {
    fn new(source: &str) -> Self {
        let program = Program::of(source);
        Self {
            subjects: Subjects::of(&program, &["subject"]),
            program,
            calls: Calls::default(),
        }
    }

    /// Records a run of one call.
    fn call(&mut self, origin: Origin, name: &str, entry: &str, exit: Option<&str>) {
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
                let mut variables = subject.variables.iter();
                let position =
                    variables.position(|it| it.text() == name && it.is_at_entry() == is_at_entry);
                let value = value.replace("true", "1").replace("false", "0");
                format!(
                    " {}={value}",
                    position.unwrap_or_else(|| panic!("no `{name}`"))
                )
            };
            text.split_whitespace().map(word).join("")
        };
        let ending = if exit.is_some() {
            "returned"
        } else {
            "panicked"
        };
        format!(
            "{index} o {ending}{}{}\n",
            words(entry, true),
            words(exit.unwrap_or(""), false)
        )
    }

    fn clauses(&self) -> Vec<Clause> {
        infer(&self.program, &self.subjects, &self.calls)
    }

    fn conditions(&self, kind: Kind) -> Vec<String> {
        let clauses = self
            .clauses()
            .into_iter()
            .filter(|it| it.kind == kind && it.is_informative());
        clauses.map(|it| it.condition).collect()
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
    let fields = format!("self.level={level} self.size={size}");
    format!(
        "{fields} self.level()={level} self.size()={size} self.is_dry()={}",
        level == 0
    )
}

/// Every level, size and amount below 6.
fn tanks() -> impl Iterator<Item = (u32, u32, u32)> {
    itertools::iproduct!(0..6, 0..6, 0..6).filter(|(level, size, _)| level <= size)
}

fn drained(source: &str) -> Case {
    let mut case = Case::new(source);
    for (level, size, amount) in tanks() {
        let exit = level.checked_sub(amount).map(|left| tank(left, size));
        case.call(
            Origin::Generated,
            "drain",
            &format!("{} amount={amount}", tank(level, size)),
            exit.as_deref(),
        );
    }
    case
}

#[test]
fn each_kind_is_found_in_public_terms_and_nothing_that_follows_from_it() {
    let case = drained(TANK);
    assert_eq!(
        case.conditions(Kind::Invariant),
        ["self.level <= self.size"]
    );
    assert_eq!(
        case.conditions(Kind::Precondition),
        ["amount <= self.level()"]
    );
    assert_eq!(
        case.conditions(Kind::Postcondition),
        ["self.level() + amount == old(self.level())"]
    );
}

#[test]
fn one_call_that_returned_or_whose_words_a_test_expects_rules_a_precondition_out() {
    for (origin, exit) in [
        (Origin::Generated, Some(tank(0, 5))),
        (Origin::TestOfMessage, None),
    ] {
        let mut case = drained(TANK);
        case.call(
            origin,
            "drain",
            &format!("{} amount=9", tank(0, 5)),
            exit.as_deref(),
        );
        assert_eq!(case.conditions(Kind::Precondition), [""; 0], "{origin:?}");
    }
}

#[test]
fn stated_contracts_are_not_proposed_again() {
    let source = TANK
        .replace("impl", "#[invariant(self.size >= self.level)] impl")
        .replace(
            "#[inline]",
            "#[ensure(self.level() == old(self.level() + 1) - amount - 1)]",
        );
    let case = drained(&source);
    assert_eq!(
        case.clauses().iter().map(|it| it.kind).collect_vec(),
        [Kind::Precondition]
    );
}

#[test]
fn an_invariant_of_the_tests_is_guarded_only_if_breaking_it_does_harm() {
    let filled = |does_harm: bool| {
        let mut case = Case::new(TANK);
        for (level, size, amount) in tanks() {
            let (entry, full) = (
                format!("{} amount={amount}", tank(level, size)),
                level + amount,
            );
            let origin = if full <= size {
                Origin::Test
            } else {
                Origin::Generated
            };
            let fill = case.line("fill", &entry, Some(&tank(full, size)));
            let report = case.line(
                "report",
                &tank(full, size),
                (full <= size || !does_harm).then_some(""),
            );
            case.calls.read(&case.subjects, origin, &(fill + &report));
        }
        case
    };
    let (harmless, case) = (filled(false), filled(true));
    assert_eq!(harmless.conditions(Kind::Invariant), [""; 0]);
    assert_eq!(harmless.conditions(Kind::Precondition), [""; 0]);
    assert_eq!(
        case.conditions(Kind::Invariant),
        ["self.level <= self.size"]
    );
    assert_eq!(
        case.conditions(Kind::Precondition),
        ["self.level() + amount <= self.size()"]
    );

    // The guard goes with its invariant.
    let mut clauses = case.clauses();
    clauses.retain(|it| !(it.kind == Kind::Invariant && it.is_informative()));
    let settled = settle(&case.program, clauses);
    assert!(settled.iter().all(|it| it.kind != Kind::Precondition));
}

#[test]
fn few_calls_and_untouched_bounds_are_put_down_to_chance() {
    let conditions = |count: u32, result: fn(u32) -> u32| {
        let mut case = Case::new("pub fn f(n: u32) -> u32 { 0 }");
        for n in 10..10 + count {
            case.call(
                Origin::Test,
                "f",
                &format!("n={n}"),
                Some(&format!("ret={}", result(n))),
            );
        }
        case.conditions(Kind::Postcondition)
    };
    assert_eq!(conditions(9, |n| n + 1), ["ret == n + 1"]);
    assert_eq!(conditions(3, |n| n + 1), [""; 0]);
    assert_eq!(conditions(9, |n| n & !1), ["ret <= n"]);
    assert_eq!(conditions(9, |n| n / 2), [""; 0]);
}

#[test]
fn the_patch_keeps_the_files_style_and_knows_its_own_lines() {
    let mut case = drained(&TANK.replace("    ", "\t").replace('\n', "\r\n"));
    case.call(
        Origin::Test,
        "size",
        "self.level=1 self.size=2 self.level()=1",
        Some("ret=2"),
    );
    let (clauses, root) = (case.clauses(), case.program.files().next().unwrap().id);
    let patch = Patch::new(&case.program, &clauses, &[root]);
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
    let kinds = |positions: Vec<usize>| {
        positions
            .into_iter()
            .map(|it| clauses[it].kind)
            .collect_vec()
    };
    let near = |words| kinds(patch.near("src/lib.rs", text.find(words).unwrap()));
    assert_eq!(
        kinds(Vec::from_iter(patch.on_line("src/lib.rs", 15))),
        [Kind::Precondition]
    );
    assert_eq!(patch.on_line("src/lib.rs", 17), None);
    assert_eq!(near("old("), [Kind::Postcondition]);
    assert_eq!(near("-= amount"), [Kind::Precondition, Kind::Postcondition]);
    assert_eq!(near("pub struct"), []);
}
