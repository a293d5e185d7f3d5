use anstream::adapter::strip_str;
use insta::assert_snapshot;
use repair_model::confidence::Confidence;
use repair_model::findings::Finding;

use super::*;
use crate::report::samples::{change, fault, findings};

fn styled(findings: &Findings) -> String {
    let record = RepairRecord::new(findings);
    run(findings, &record, Some("cargo repair apply"))
}

fn plain(findings: &Findings) -> String {
    strip_str(&styled(findings)).to_string()
}

#[test]
fn evidence_comes_before_the_patch() {
    let text = "\n".repeat(7) + "    while more {\n        copy.push(self.item());\n    }\n";
    let guard = "    if self.before() {\n        self.start();\n    }\n    while";
    let fixes = [
        change("src/lib.rs", &text, &[("    while", guard)]),
        change("src/lib.rs", &text, &[("more", "more && !self.before()")]),
    ];
    let mut findings = findings([Finding {
        message: "precondition violated in `Set::item`: not off\n  before: true\n  len: 3".into(),
        label: Some("`!self.before()` is false".into()),
        explanation: vec!["`self.before()` holds in 3 of 3 failing calls".into()],
        ..fault(&text, "self.item()", fixes)
    }]);
    findings.stats.seconds = 4.12;
    assert_snapshot!(plain(&findings), @r"
    fault 1: precondition violated in `Set::item`: not off
     --> src/lib.rs:9:19
      |
    9 |         copy.push(self.item());
      |                   ^^^^^^^^^^^ `!self.before()` is false
      |
      = note: before: true
              len: 3
      = note: fails `works`
      = note: `self.before()` holds in 3 of 3 failing calls

    fix 1.1 (likely): change it
      --> src/lib.rs:8
       |
     8 +     if self.before() {
     9 +         self.start();
    10 +     }
    11 |     while more {
       = passes 14 tests

    fix 1.2 (likely): change it
     --> src/lib.rs:8
      |
    8 -     while more {
    8 +     while more && !self.before() {
      = passes 14 tests

    1 fault, 2 fixes, 4.1 s. Apply with `cargo repair apply 1.1`.
    ");
}

#[test]
fn no_fault_is_one_line() {
    let expected = "all 14 tests pass: nothing to repair\n";
    assert_eq!(plain(&findings([])), expected);
}

#[test]
fn long_places_messages_and_test_lists_are_cut() {
    let text = format!("fn long() {{\n{}}}\n", "    step();\n".repeat(40));
    let mut findings = findings([Finding {
        message: (0..30).map(|line| format!("line {line}")).join("\n"),
        tests: (0..30).map(|test| format!("case_{test}")).collect(),
        ..fault(&text, &text, [])
    }]);
    findings.notes.push("the budget ran out".into());
    assert_snapshot!(plain(&findings), @r"
    fault 1: line 0
      --> src/lib.rs:1:1
       |
     1 | / fn long() {
     2 | |     step();
     3 | |     step();
     4 | |     step();
    ...  |
    41 | |     step();
    42 | | }
       | |_^
       |
       = note: line 1
               line 2
               line 3
               line 4
               line 5
               line 6
               line 7
               line 8
               line 9
               … and 20 more lines
       = note: fails `case_0`, `case_1`, `case_2` and 27 more tests
       = help: no fix was found for this fault

    note: the budget ran out
    1 fault, no fix, 0.0 s.
    ");
}

#[test]
fn marks_line_up_under_any_text() {
    let text = "\u{feff}\tlet 大小 = é(\"\u{9b}\") + x;\r\nend\r\n";
    let fix = change("src/lib.rs", text, &[("x", "y")]);
    let findings = findings([fault(text, "x", [fix]), fault(text, "end\r\n", [])]);
    assert_snapshot!(plain(&findings), @r#"
    fault 1: it broke
     --> src/lib.rs:1:20
      |
    1 |     let 大小 = é("�") + x;
      |                         ^
      |
      = note: fails `works`

    fix 1.1 (likely): change it
     --> src/lib.rs:1
      |
    1 -     let 大小 = é("�") + x;
    1 +     let 大小 = é("�") + y;
      = passes 14 tests

    fault 2: it broke
     --> src/lib.rs:2:1
      |
    2 | end
      | ^^^
      |
      = note: fails `works`
      = help: no fix was found for this fault

    2 faults (1 with no fix), 1 fix, 0.0 s. Apply with `cargo repair apply 1.1`.
    "#);
}

#[test]
fn distant_edits_are_set_apart() {
    let text = "a\nb\nc\nd\ne\nf\ng\nh\n";
    let edits = [("a\n", "{\na\n}\n"), ("c\n", ""), ("h", "H")];
    let fault = fault(text, "a", [change("x.rs", text, &edits)]);
    let record = RepairRecord::new(&findings([fault]));
    let entry = &record.document.faults[0].fixes[0];
    assert_snapshot!(strip_str(&fix(entry, record.changes(entry))), @r"
    fix 1.1 (likely): change it
     --> x.rs:1
      |
    1 + {
    2 | a
    3 + }
    4 | b
    3 - c
    ...
    8 - h
    9 + H
      = passes 14 tests
    ");
}

#[test]
fn an_empty_place_can_be_shown() {
    for (text, at) in [("", 0), ("a\n", 2), ("\u{feff}a", 0), ("a\r\nb", 2)] {
        let mut fault = fault(text, "", []);
        fault.place.range = at..at;
        assert!(plain(&findings([fault])).contains("--> src/lib.rs"));
    }
}

#[test]
fn escape_codes_from_the_user_stay_text() {
    let code = "\x1b[2J\u{202e}\u{200f}";
    let text = format!("{code} x\n");
    let mut fault = fault(&text, "x", [change(code, &text, &[("x", code)])]);
    fault.message = format!("{code}\n{code}");
    fault.place.path = code.into();
    fault.label = Some(code.into());
    fault.tests = vec![code.into()];
    fault.explanation = vec![code.into()];
    fault.fixes[0].summary = code.into();
    fault.fixes[0].evidence = vec![code.into()];
    let mut findings = findings([fault]);
    findings.notes.push(code.into());

    let record = RepairRecord::new(&findings);
    let entry = &record.document.faults[0];
    for output in [
        styled(&findings),
        heading(entry),
        applied(&record, &[&entry.fixes[0]]),
        error(&Error::Build(code.into())),
    ] {
        assert!(output.contains("␛[2J��"), "{output:?}");
        assert!(!output.contains(code), "{output:?}");
    }
}

#[test]
fn a_guess_is_one_line_and_close_fixes_come_with_a_test() {
    let text = "a\nb\n";
    let changes = ["x", "y", "z"].map(|new| change("src/lib.rs", text, &[("b", new)]));
    let mut findings = findings([Finding {
        deciding_test: Some("#[test]\nfn f() {}\n".into()),
        ..fault(text, "a", changes)
    }]);
    for (fix, probability) in findings.faults[0].fixes.iter_mut().zip([0.2, 0.15, 0.1]) {
        fix.confidence = Some(Confidence::new(probability));
    }
    let ending = |findings: &Findings| {
        plain(findings)
            .split_once("`works`\n\n")
            .unwrap()
            .1
            .to_owned()
    };
    assert_snapshot!(ending(&findings), @r"
    fix 1.1 (a guess): change it, at src/lib.rs:2
    fix 1.2 (a guess): change it, at src/lib.rs:2
    fix 1.3 (a guess): change it, at src/lib.rs:2

    help: fixes 1.1 and 1.2 are close; complete this test, and run again
    #[test]
    fn f() {}

    1 fault, 3 fixes, 0.0 s. `cargo repair apply` shows each guess in full, and asks.
    ");

    findings.cures_all = true;
    findings.hold_to(Confidence::new(0.2));
    assert_snapshot!(ending(&findings), @r"
    fix 1.1 (a guess): change it, at src/lib.rs:2

    note: a least confidence of 0.2 leaves out 2 fixes
    1 fault, 1 fix, 0.0 s. `cargo repair apply` shows each guess in full, and asks.
    ");
    assert!(findings.cures_all);
    findings.hold_to(Confidence::new(0.21));
    assert!(!findings.cures_all && findings.faults[0].fixes.is_empty());
}
