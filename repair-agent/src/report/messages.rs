//! Faults as the JSON messages of cargo, for editors and `rustfix`.
//!
//! A fault is an error, and each fix a suggestion. The rustc book describes the form.

use std::ops::Range;

use anstream::adapter::strip_str;
use itertools::{Itertools, chain};
use repair_model::confidence::Certainty;
use repair_model::findings::{Finding, Findings, Fix, Place};
use serde_json::{Value, json};

use super::document::{FaultEntry, FixEntry};
use super::record::RepairRecord;
use super::terminal;
use super::text::{BOM, inert, line_end, line_start, one_line, position};

/// One line for each fault, and one for the end. `origin` gives the keys that say whose target a file is in.
pub fn to_json(
    findings: &Findings,
    record: &RepairRecord,
    has_colours: bool,
    origin: impl Fn(&str) -> Value,
) -> String {
    let message = |(finding, entry): (&Finding, &FaultEntry)| {
        let rendered = terminal::sections(findings, record, finding, entry).join("\n") + "\n";
        let mut message = origin(&finding.place.path);
        message["reason"] = json!("compiler-message");
        message["message"] = diagnostic(finding, entry);
        message["message"]["rendered"] = json!(if has_colours {
            rendered
        } else {
            strip_str(&rendered).to_string()
        });
        format!("{message}\n")
    };
    let messages = findings
        .faults
        .iter()
        .zip(&record.document.faults)
        .map(message);
    messages.collect::<String>() + &finished(findings.faults.is_empty())
}

/// The line that ends a run.
fn finished(is_success: bool) -> String {
    format!(
        "{}\n",
        json!({ "reason": "build-finished", "success": is_success })
    )
}

fn diagnostic(finding: &Finding, entry: &FaultEntry) -> Value {
    let Place { path, text, range } = &finding.place;
    let mut place = span(path, text, range);
    place["label"] = json!(finding.label.as_deref().map(one_line));
    let details = finding
        .message
        .split_once('\n')
        .map(|(_, rest)| rest.to_owned());
    let tests =
        (!finding.tests.is_empty()).then(|| format!("fails `{}`", finding.tests.join("`, `")));
    let suspects = finding.suspects.iter().take(3);
    let suspects =
        suspects.map(|it| format!("suspect: `{}`, at {}:{}", it.function, it.file, it.line));
    let notes = chain!(details, tests, finding.explanation.clone(), suspects);
    let notes = notes.map(|note| child("note", &inert(&note), Vec::new()));
    let fixes = finding.fixes.iter().zip(&entry.fixes).enumerate();
    let fixes = fixes.map(|(rank, (fix, entry))| suggestion(fix, entry, rank == 0));
    json!({
        "$message_type": "diagnostic",
        "message": one_line(finding.message.lines().next().unwrap_or_default()),
        "code": { "code": format!("repair::{}", json!(finding.kind).as_str().unwrap_or_default()), "explanation": null },
        "level": "error",
        "spans": [place],
        "children": chain(notes, fixes).collect_vec(),
    })
}

fn suggestion(fix: &Fix, entry: &FixEntry, is_first: bool) -> Value {
    // `rustfix` makes every edit that a machine may make, so one fix of a fault at most can be such.
    let is_likely = fix
        .confidence
        .is_some_and(|it| it.certainty() == Certainty::Likely);
    let applicability = if is_first && is_likely {
        "MachineApplicable"
    } else {
        "MaybeIncorrect"
    };
    let spans = fix.changes.iter().flat_map(|change| {
        change.edits.iter().map(|edit| {
            let mut span = span(&change.path, &change.before, &edit.range);
            span["suggested_replacement"] = json!(edit.text);
            span["suggestion_applicability"] = json!(applicability);
            span
        })
    });
    child(
        "help",
        &strip_str(&terminal::title(entry)).to_string(),
        spans.collect(),
    )
}

fn child(level: &str, message: &str, spans: Vec<Value>) -> Value {
    json!({ "message": message, "code": null, "level": level, "spans": spans, "children": [], "rendered": null })
}

/// Bytes are counted in the file as it is stored, and columns in characters with no BOM.
fn span(path: &str, text: &str, range: &Range<usize>) -> Value {
    let [(first, start), (last, end)] = [range.start, range.end].map(|it| position(text, it));
    let lines = text[line_start(text, range.start)..line_end(text, range.end)].split('\n');
    let line = |(line, number): (&str, usize)| {
        let line = line.trim_start_matches(BOM).trim_end_matches('\r');
        json!({
            "text": line,
            "highlight_start": if number == first { start } else { 1 },
            "highlight_end": if number == last { end } else { line.chars().count() + 1 },
        })
    };
    json!({
        "file_name": path,
        "byte_start": range.start,
        "byte_end": range.end,
        "line_start": first,
        "line_end": last,
        "column_start": start,
        "column_end": end,
        "is_primary": true,
        "text": lines.zip(first..=last).map(line).collect_vec(),
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::report::samples::{change, fault, findings};

    #[test]
    fn rustfix_makes_the_first_fix_alone_and_columns_count_characters() {
        let text = "\u{feff}let é = a < b;\r\nend();\r\n";
        let fixes = [&[("<", "<="), ("end();\r\n", "")][..], &[("a", "c")]];
        let findings = findings([fault(
            text,
            "a < b",
            fixes.map(|it| change("src/lib.rs", text, it)),
        )]);
        let lines = to_json(&findings, &RepairRecord::new(&findings), false, |_| {
            json!({})
        });
        let [message, end] = lines
            .lines()
            .map(|it| it.parse::<Value>().unwrap())
            .collect_array()
            .unwrap();
        assert_eq!(end["success"], false);
        let place = &message["message"]["spans"][0];
        assert_eq!(
            [
                &place["column_start"],
                &place["column_end"],
                &place["byte_start"]
            ],
            [9, 14, 12]
        );

        let only = rustfix::Filter::MachineApplicableOnly;
        let suggestions = rustfix::get_suggestions_from_json(
            &message["message"].to_string(),
            &HashSet::new(),
            only,
        );
        let fixed = rustfix::apply_suggestions(text, &suggestions.unwrap()).unwrap();
        assert_eq!(fixed, "\u{feff}let é = a <= b;\r\n");
    }
}
