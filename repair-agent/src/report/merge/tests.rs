use std::fs;

use anstream::adapter::strip_str;
use insta::assert_snapshot;
use itertools::Itertools;
use repair_model::error::Error;
use repair_model::findings::{CONTRAST, Finding, FixKind, Reproducer, fingerprint};

use super::*;
use crate::report::document::{self, Document};
use crate::report::samples::{change, fault, files, findings, tree};
use crate::report::{RepairRecord, apply, terminal};

const FILE: &str = "src/lib.rs";
const TEXT: &str = "\u{feff}a\r\nb\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni\r\nj\r\nk\r\nl\r\nm";

/// A fault of `tests` at the first of them. Each fix replaces one letter, and has a score.
fn found(tests: &str, fixes: &[(&str, &str, f64)]) -> Finding {
    let changes = fixes
        .iter()
        .map(|&(old, new, _)| change(FILE, TEXT, &[(old, new)]));
    let mut fault = fault(TEXT, &tests[..1], changes);
    fault.tests = tests.split(' ').map_into().collect();
    for (fix, &(_, new, score)) in fault.fixes.iter_mut().zip(fixes) {
        (fix.summary, fix.rank) = (new.into(), document::rank(score, [0, 0]));
    }
    fault
}

fn shard(id: &str, faults: impl IntoIterator<Item = Finding>) -> String {
    let findings = Findings {
        shard: id.parse().ok(),
        sources: [(FILE.into(), fingerprint(TEXT))].into(),
        ..findings(faults)
    };
    Document::new(&findings).to_json()
}

fn merged(reports: &[String], root: Option<&Path>) -> Result<Merged> {
    let folder = tree(&[]);
    let paths = reports.iter().zip(1..).map(|(json, number)| {
        let path = folder.path().join(format!("{number}.json"));
        fs::write(&path, json).unwrap();
        path
    });
    merge(&paths.collect_vec(), root)
}

/// The tests and the fixes of each fault, then the notes, whatever the order of `reports`.
fn outline(reports: &[String]) -> String {
    let root = tree(&[(FILE, TEXT)]);
    let outlines = [reports.to_vec(), reports.iter().rev().cloned().collect()].map(|reports| {
        let Findings { faults, notes, .. } = merged(&reports, Some(root.path())).unwrap().findings;
        let faults = faults.iter().map(|fault| {
            let fixes = fault.fixes.iter().map(|fix| &fix.summary).format(" ");
            format!("{}: [{fixes}]", fault.tests.join(" "))
        });
        faults.chain(notes).join("\n")
    });
    assert_eq!(outlines[0], outlines[1]);
    outlines[0].clone()
}

#[test]
fn the_three_best_distinct_fixes_stay() {
    let most = [("a", "A", 4.5), ("a", "B", 4.4), ("a", "C", 4.3)];
    let reports = [
        shard("1/3", [found("a", &[("a", "B", 4.4), ("a", "D", 4.2)])]),
        shard("2/3", [found("a", &most)]),
        shard("3/3", [found("a", &[("b", "A", 4.45)])]),
    ];
    assert_eq!(outline(&reports), "a: [A B C]");
}

#[test]
fn ties_long_odds_and_kinds_go_as_in_one_run() {
    let mut late = found("a", &[("a", "late", 4.5), ("b", "far", 4.01)]);
    late.fixes[0].rank.arrival = 9;
    let clause = ("c", "clause", 3.01);
    let mut early = found("a", &[("a", "early", 4.5), ("a", "third", 4.4), clause]);
    early.fixes[0].rank.arrival = 2;
    early.fixes[2].kind = FixKind::Strengthen;
    let reports = [shard("1/2", [late.clone()]), shard("2/2", [early])];
    assert_eq!(outline(&reports), "a: [early late clause]");
    assert_eq!(outline(&[shard("1/1", [late])]), "a: [late]");
}

#[test]
fn faults_are_grouped_by_the_best_patches() {
    let apart = |score| shard("1/2", [found("a", &[("a", "A", score)]), found("k", &[])]);
    let together = |score| shard("2/2", [found("a k", &[("f", "F", score)])]);
    assert_eq!(outline(&[apart(4.1), together(4.5)]), "a k: [F]");
    assert_eq!(outline(&[apart(4.9), together(4.5)]), "a k: [F]");
    assert_snapshot!(outline(&[apart(4.9), together(4.01)]), @r"
    a: [A]
    k: [F]
    fixes 1.1 and 2.1 come from different runs and were never confirmed together: run the tests once they are applied
    ");
}

#[test]
fn first_fixes_keep_out_of_each_others_way_where_they_can() {
    let first = shard("1/2", [found("a", &[("c", "C", 4.9)]), found("k", &[])]);
    let second = |fixes| shard("2/2", [found("a", &[]), found("k", fixes)]);
    let avoided = outline(&[first.clone(), second(&[("c", "X", 4.5), ("k", "K", 4.4)])]);
    assert!(avoided.contains("k: [K X]"), "{avoided}");
    assert!(!avoided.contains("too close"), "{avoided}");
    let forced = outline(&[first, second(&[("c", "X", 4.5)])]);
    assert!(forced.contains("k: [X]"), "{forced}");
    assert!(forced.contains("too close"), "{forced}");
}

#[test]
fn tests_of_one_name_stay_two_faults() {
    let faults = || [("a", "A", 4.5), ("k", "K", 4.5)].map(|fix| found("a", &[fix]));
    let reports = [shard("1/2", faults()), shard("2/2", faults())];
    assert_eq!(outline(&reports), "a: [A]\na: [K]");
}

#[test]
fn a_generated_fault_keeps_its_shortest_test() {
    let explored = |at, message: &str, text: &str| Finding {
        message: message.into(),
        tests: Vec::new(),
        reproducer: Some(Reproducer {
            folder: String::new(),
            name: String::new(),
            text: text.into(),
        }),
        ..found(at, &[])
    };
    let long = explored("a", "index 7", "a long one");
    let other = explored("k", "index 1", "other");
    let short = explored("a", "index 12", "short");
    let reports = [shard("1/2", [long]), shard("2/2", [other, short])];
    let findings = merged(&reports, None).unwrap().findings;
    assert!(!findings.sought_fixes());
    let faults = findings.faults.into_iter();
    let texts = faults.map(|it| it.reproducer.unwrap().text);
    assert_eq!(texts.collect_vec(), ["short", "other"]);
}

#[test]
fn a_contrast_goes_when_the_first_fix_is_another() {
    let mut pair = found("a", &[("a", "B", 4.4), ("a", "C", 4.3)]);
    pair.fixes[1].evidence = vec![format!("{CONTRAST}, it differs")];
    for (score, expected) in [(4.35, 1), (4.5, 0)] {
        let reports = [
            shard("1/2", [pair.clone()]),
            shard("2/2", [found("a", &[("a", "A", score)])]),
        ];
        let faults = merged(&reports, None).unwrap().findings.faults;
        assert_eq!(faults[0].fixes[2].evidence.len(), expected);
    }
}

#[test]
fn missing_shards_are_named_and_a_repeated_one_counts_once() {
    let reports = [shard("2/3", []), shard("2/3", [])];
    assert_eq!(
        outline(&reports),
        "shards 1/3 and 3/3 are missing, so there may be more faults or better fixes"
    );
}

/// Whether the fixes of `faults` had any.
fn take_edits(faults: &mut serde_json::Value) -> bool {
    let faults = faults.as_array_mut().unwrap().iter_mut();
    let fixes = faults.flat_map(|it| it["fixes"].as_array_mut().unwrap());
    fixes
        .filter_map(|it| it.as_object_mut().unwrap().remove("edits"))
        .count()
        > 0
}

#[test]
fn the_diffs_are_those_of_one_run_with_or_without_the_source() {
    let faults = [
        found("a", &[("a", "A", 4.5)]),
        found("g", &[("c", "C\r\nC", 4.5), ("m", "M", 4.4)]),
    ];
    let reports = [
        shard("1/2", [faults[0].clone(), found("g", &[])]),
        shard("2/2", [found("a", &[]), faults[1].clone()]),
    ];
    let json = |findings: &Findings| serde_json::to_value(&Document::new(findings).faults).unwrap();
    let (same, other) = (tree(&[(FILE, TEXT)]), tree(&[(FILE, &format!("{TEXT}\n"))]));
    for (root, fits) in [
        (None, false),
        (Some(other.path()), false),
        (Some(same.path()), true),
    ] {
        let merged = merged(&reports, root).unwrap();
        let [mut ours, mut expected] = [&merged.findings, &findings(faults.clone())].map(json);
        // Edits that are read from a diff are whole lines, and have no ranges without the source.
        assert_eq!(
            (take_edits(&mut ours), take_edits(&mut expected)),
            (fits, true)
        );
        assert_eq!(ours, expected);
        assert_eq!(merged.fits_workspace, fits);
    }

    let record = RepairRecord::new(&merged(&reports, Some(same.path())).unwrap().findings);
    apply(&record, same.path(), &["1.1", "2.1"]).unwrap();
    let expected = TEXT.replace('a', "A").replace('c', "C\r\nC");
    assert_eq!(files(same.path())[FILE], expected);
}

#[test]
fn without_the_source_a_fault_shows_its_position() {
    let report = shard("1/1", [found("k", &[("a", "A", 4.5)])]);
    let findings = merged(&[report], None).unwrap().findings;
    assert_snapshot!(strip_str(&terminal::run(&findings, &RepairRecord::new(&findings), None)), @r"
    fault 1: it broke
    --> src/lib.rs:11:1
     = note: fails `k`

    fix 1.1 (likely): A
     --> src/lib.rs:1
      |
    1 - a
    1 + A
      = passes 14 tests

    note: nothing was saved for `apply` or for a browser, as there is no workspace here; `--format json` gives the diffs
    1 fault, 1 fix, 0.0 s.
    ");
}

#[test]
fn a_report_survives_an_editor() {
    let clean = shard("1/1", [found("a", &[("a", "A", 4.5)])]);
    let edited = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let [clean, edited] = [clean, edited].map(|it| format!("{:?}", merged(&[it], None).unwrap()));
    assert_eq!(clean, edited);
}

#[test]
fn a_report_that_cannot_be_merged_is_named() {
    let report = |id| shard(id, [found("a", &[("a", "A", 4.5)])]);
    let good = report("2/2");
    let edited = |old: &str, new| good.replace(old, new);
    let survey = r#"{"version": 1, "commits": []}"#;
    let unsharded = report("no shard").replace(r" b\r", r" B\r");
    let far_line = edited("\"line\": 1", "\"line\": 99999999999");
    let other_source = edited(&fingerprint(TEXT), "0");
    for (bad, expected) in [
        (String::new(), "is damaged (EOF"),
        (good[..good.len() / 2].into(), "is damaged (EOF"),
        (survey.into(), "missing field `faults`"),
        (r#"{"version": 2}"#.into(), "from a newer"),
        (edited("2/2", "3/2"), "expected K/N"),
        (edited("@@ -1,4", "@@ -1,9"), "fix 1.1 has no valid diff"),
        (edited("@@ -1,4", "@@ -99999999999,4"), "no valid diff"),
        (edited("a/src", "a/../src"), "no valid diff"),
        (far_line, "out of range"),
        (other_source, "different sources: `src/lib.rs`"),
        (unsharded, "different sources"),
        (report("2/3"), "different searches"),
    ] {
        match merged(&[report("1/2"), bad], None) {
            Err(Error::Usage(it)) => {
                assert!(it.contains("2.json`") && it.contains(expected), "{it}")
            }
            other => panic!("expected {expected:?}, got {other:?}"),
        }
    }
}
