//! Findings as a SARIF 2.1.0 log, with all that GitHub's code scanning asks for.

use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use repair_model::findings::{Change, FaultKind, Finding, Findings, Fix, Place};
use serde_json::{Value, json};

use super::blocks::{Block, blocks, lines};
use super::text::{BOM, inert, position};
use super::totals::remarks;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The log. Code scanning wants paths from the top of the repository, in which the workspace is `folder`.
pub fn to_json(findings: &Findings, folder: &Path) -> String {
    let kinds = findings.faults.iter().map(|it| it.kind).sorted().dedup();
    let notes = remarks(findings)
        .into_iter()
        .map(|it| json!({ "level": "note", "message": message(&it) }));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cargo-repair",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": kinds.map(rule).collect_vec(),
            }},
            "invocations": [{
                "executionSuccessful": !findings.is_interrupted,
                "toolExecutionNotifications": notes.collect_vec(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings.faults.iter().map(|it| result(it, folder)).collect_vec(),
        }],
    });
    format!("{log:#}\n")
}

fn rule(kind: FaultKind) -> Value {
    let description = match kind {
        FaultKind::Precondition => "A caller broke a precondition.",
        FaultKind::Postcondition => "A function broke its postcondition.",
        FaultKind::Invariant => "An invariant did not hold.",
        FaultKind::Check => "A check did not hold.",
        FaultKind::Panic => "The code under test panicked.",
        FaultKind::Assertion => "A test did not get what it expected.",
        FaultKind::Timeout => "A test did not end.",
        FaultKind::Abort => "The test process died.",
    };
    json!({
        "id": kind,
        "shortDescription": { "text": description },
        "fullDescription": { "text": description },
        "help": { "text": "Run `cargo repair` for the evidence, and `cargo repair apply` to review the fixes." },
        "defaultConfiguration": { "level": "error" },
    })
}

fn result(fault: &Finding, folder: &Path) -> Value {
    let Place { path, text, range } = &fault.place;
    let tests = fault.tests.iter().map(|it| format!("`{it}`")).join(", ");
    // Code scanning shows the message and not the fixes.
    let paragraphs = [fault.message.clone()]
        .into_iter()
        .chain((!tests.is_empty()).then(|| format!("fails {tests}")))
        .chain(fault.explanation.iter().cloned())
        .chain(fault.suspects.first().map(|it| {
            format!(
                "suspect: {}:{} in `{}`: {}",
                it.file, it.line, it.function, it.why
            )
        }))
        .chain(fault.fixes.iter().map(|it| match it.confidence {
            Some(confidence) => format!("fix ({}): {}", confidence.certainty(), it.summary),
            None => format!("fix: {}", it.summary),
        }));
    let fixes = fault.fixes.iter().map(|it| fix(it, folder));
    json!({
        "ruleId": fault.kind,
        "level": "error",
        "message": message(&paragraphs.format("\n").to_string()),
        "locations": [{ "physicalLocation": {
            "artifactLocation": artifact(path, folder),
            "region": region(text, range.start, range.end),
        }}],
        "fixes": fixes.collect_vec(),
    })
}

fn fix(fix: &Fix, folder: &Path) -> Value {
    let of_file = |change: &Change| {
        let blocks = blocks(change).into_iter();
        let replacements = blocks.map(|block| replacement(&change.before, &block));
        json!({
            "artifactLocation": artifact(&change.path, folder),
            "replacements": replacements.collect_vec(),
        })
    };
    json!({
        "description": message(&fix.summary),
        "artifactChanges": fix.changes.iter().map(of_file).collect_vec(),
    })
}

/// Of whole lines, so that it holds however a reader counts columns.
fn replacement(text: &str, block: &Block) -> Value {
    let lines = lines(text);
    let offset = |index: usize| lines[..index].iter().map(|line| line.len()).sum();
    // A BOM lies before the first column, where it stays.
    let new = block.new.concat();
    let bare = new.strip_prefix(BOM).filter(|_| block.old.start == 0);
    json!({
        "deletedRegion": region(text, offset(block.old.start), offset(block.old.end)),
        "insertedContent": { "text": bare.unwrap_or(&new) },
    })
}

fn region(text: &str, start: usize, end: usize) -> Value {
    let (start, end) = (position(text, start), position(text, end));
    json!({ "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1 })
}

fn artifact(path: &str, folder: &Path) -> Value {
    let folders = folder.iter().map(|it| it.as_encoded_bytes());
    let parts = folders.chain(path.split('/').map(str::as_bytes));
    json!({ "uri": parts.map(|it| percent_encode(it, RESERVED)).join("/"), "uriBaseId": "%SRCROOT%" })
}

/// In a message, braces would make a placeholder and `[a](b)` a link.
fn message(text: &str) -> Value {
    let mut text = inert(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({ "text": text })
}

#[cfg(test)]
mod tests {
    use repair_syntax::source::{Edit, apply};

    use super::*;
    use crate::report::samples::{change, fault, findings};

    fn first_result(fault: Finding, folder: &str) -> Value {
        let log = to_json(&findings([fault]), Path::new(folder));
        let log: Value = serde_json::from_str(&log).unwrap();
        let run = &log["runs"][0];
        let result = &run["results"][0];
        assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
        result.clone()
    }

    /// The bytes of `text` that a reader of the standard takes `region` for.
    fn bytes(text: &str, region: &Value) -> std::ops::Range<usize> {
        let offset = |line: &str, column: &str| {
            let [line, column] = [line, column].map(|key| region[key].as_u64().unwrap() as usize);
            let mut rest = text.strip_prefix(BOM).unwrap_or(text);
            for _ in 1..line {
                rest = rest.split_once('\n').unwrap().1;
            }
            let lead = rest.chars().take(column - 1).map(char::len_utf8);
            text.len() - rest.len() + lead.sum::<usize>()
        };
        offset("startLine", "startColumn")..offset("endLine", "endColumn")
    }

    #[test]
    fn replacements_give_the_text_that_the_diff_gives() {
        let cases: &[(&str, &[(&str, &str)])] = &[
            ("a\r\nb\r\nc\r\n", &[("b", "x\r\ny")]),
            ("\u{feff}a\r\nb\r\n", &[("a", "x")]),
            ("\u{feff}a\nb\n", &[("a", "x\na")]),
            ("a\n🦀é b", &[("b", "x")]),
            ("a\nb\n", &[("b\n", "b\nc\n")]),
            ("a\nb\nc\nd\n", &[("a\n", ""), ("c", "{\nc\n}")]),
        ];
        for (text, replacements) in cases {
            let change = change("lib.rs", text, replacements);
            let result = first_result(fault(text, "b", [change.clone()]), "");
            let region = &result["locations"][0]["physicalLocation"]["region"];
            assert_eq!(&text[bytes(text, region)], "b");

            let all = result["fixes"][0]["artifactChanges"][0]["replacements"].as_array();
            let edits = all.unwrap().iter().map(|replacement| {
                let new = replacement["insertedContent"]["text"].as_str().unwrap();
                Edit::replace(bytes(text, &replacement["deletedRegion"]), new)
            });
            let edits = edits.collect_vec();
            assert_eq!(apply(text, &edits), apply(text, &change.edits));
        }
    }

    #[test]
    fn paths_are_uris_and_messages_hold_no_placeholder_or_link() {
        let mut fault = fault("a", "a", []);
        fault.place.path = "src/é #1%:.rs".into();
        fault.message = "P {0} in [f](0)\x1b".into();
        let result = first_result(fault, "my crates/a");
        assert_eq!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "my%20crates/a/src/%C3%A9%20%231%25%3A.rs"
        );
        assert_eq!(
            result["message"]["text"],
            "P {{0}} in \\[f\\](0)␛\nfails `works`"
        );
    }
}
