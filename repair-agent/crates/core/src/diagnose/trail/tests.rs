//! Follows made-up trails through small programs.

use itertools::Itertools;
use repair_model::evidence::{Point, Visit};
use repair_model::fault::Fault;
use repair_syntax::source::{Kind, Program, SiteId};

use super::*;

/// Reads a trail from `script`: for each visit its depth, a `>` if it enters a call, and some text of its statement.
/// Behind ` @ ` stand the values that it reads.
pub fn trail(program: &Program, script: &str) -> Vec<Visit> {
    let visit = |(line, step): (&str, u64)| {
        let (depth, rest) = line.trim().split_once(' ').unwrap();
        let mut columns = rest.split(" @ ");
        let node = program.find(columns.next().unwrap());
        let statement = node
            .ancestors()
            .find(|it| matches!(it.kind(), Kind::Statement | Kind::Let));
        let mut marks = program.marks_of(program.function_around(node).unwrap());
        let mark = marks.find(|(_, it)| Some(it.node) == statement.map(|it| it.id()));
        Visit {
            point: mark.map_or_else(
                || Point::Site(program.site_around(node).unwrap()),
                |it| Point::Mark(it.0),
            ),
            step,
            depth: depth.trim_end_matches('>').parse().unwrap(),
            is_entry: depth.ends_with('>'),
            values: columns.map(str::to_owned).enumerate().collect(),
        }
    };
    script.trim().lines().zip(1..).map(visit).collect()
}

/// The detours from the last assertion of `text` to each visit of `script`; `-` if it does not depend on that.
fn detours(text: &str, script: &str) -> String {
    let program = Program::of(text);
    let (trail, assertion) = (trail(&program, script), program.find("assert"));
    let mut symptom = Fault::at(SiteId(0)).symptom;
    (symptom.stack, symptom.place) = (Vec::new(), Some((assertion.file.id, assertion.range())));
    let slice = Slice::new(
        &program,
        &Statements::of(&program, trail.iter()),
        &trail,
        &symptom,
    );
    let detours = |at| {
        slice
            .distance(at)
            .map_or("-".to_owned(), |it| it.detours.to_string())
    };
    (0..trail.len()).map(detours).join(" ")
}

#[test]
fn a_value_is_followed_through_a_getter_to_the_method_that_wrote_it() {
    let text = "impl S {
            fn add(&mut self, n: u8) { let twice = n * 2; log(); self.sum += twice; }
            fn rename(&mut self) { self.name = 1; }
            fn get(&self) -> u8 { self.sum + 0 }
        }
        #[test] fn t() { s.add(1); s.rename(); assert!(s.get() == 1); }";
    let script = "1> s.add\n 2> let twice\n 2 log()\n 2 += twice\n 1 s.rename\n 2> self.name\n 1 assert\n 2> + 0";
    assert_eq!(detours(text, script), "0 0 - 0 - - 0 0");
}

#[test]
fn a_branch_that_would_have_written_the_value_counts_and_another_does_not() {
    let text = "fn f(a: bool) -> u8 { let mut n = 0; if a { n = 1; } if !a { log(); } n + 0 }
        #[test] fn t() { assert!(f(false) == 1); }";
    let script = "1> assert\n 2> let mut\n 2 if a\n 2 if !a\n 2 log()\n 2 n + 0";
    assert_eq!(detours(text, script), "0 0 1 - - 0");
}

#[test]
fn of_a_struct_only_the_field_that_is_read_counts_as_direct() {
    let text = "fn make() -> S { let a = 1; let b = 2; let c = 3; S { x: second(a, b), y: c } }
        fn second(p: u8, q: u8) -> u8 { q + 0 }
        #[test] fn t() { let s = make(); assert!(s.x == 1); }";
    let script = "1> let s\n 2> let a\n 2 let b\n 2 let c\n 2 S { x\n 3> q + 0\n 1 assert";
    // The first argument lies within the field's value, and the trail cannot tell that it went unused.
    assert_eq!(detours(text, script), "1 0 0 1 0 0 0");
}

#[test]
fn a_recursive_call_has_variables_of_its_own_and_a_closure_those_of_its_function() {
    let text = "fn f(deep: bool) -> u8 { let n = 1; if deep { f(false); } run(|| n + 0) }
        #[test] fn t() { assert!(f(true) == 2); }";
    let script = "1> assert\n 2> let n\n 2 if deep\n 2 f(false)\n 3> let n\n 3 if deep\n 3 run(\n 2 run(\n 3> n + 0";
    assert_eq!(detours(text, script), "0 0 - - - - - 0 0");
}

#[test]
fn a_helper_that_the_failing_assertion_calls_is_neither_the_failure_nor_behind_it() {
    let text = "fn f() -> u8 { 7 }
        #[cfg(test)] fn helper() -> u8 { 8 }
        #[test] fn t() { debug_assert!(true); assert!(f() == helper()); }";
    let script = "1> debug_assert\n 1 f() ==\n 2> 7\n 2> 8";
    assert_eq!(detours(text, script), "- 0 0 0");
    let program = Program::of(text);
    assert_eq!(
        Calls::of(&program, &trail(&program, script)).checked(&program),
        1
    );
}
