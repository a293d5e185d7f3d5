//! Results in the manner of rustc's diagnostics.
//!
//! Every function returns styled text. `anstream` strips the styles where they are not wanted,
//! and they are the only escape codes: all text from the user's side is made inert.

mod fault;
mod fix;
mod inferred;
mod suspects;
#[cfg(test)]
mod tests;
mod trace;

use annotate_snippets::renderer::{
    DEFAULT_EMPHASIS_STYLE as BOLD, DEFAULT_ERROR_STYLE as ERROR, DEFAULT_HELP_STYLE as HELP,
    DEFAULT_NOTE_STYLE as GOOD,
};
use itertools::Itertools;
use repair_model::confidence::Certainty;
use repair_model::error::Error;
use repair_model::findings::{Finding, Findings};

pub use self::fault::{fault, heading};
pub use self::fix::{fix, title};
pub use self::inferred::inferred;
pub use self::suspects::suspects;
pub use self::trace::trace;
use super::document::{FaultEntry, FixEntry};
use super::record::RepairRecord;
use super::text::{inert, list, one_line};
use super::totals::{remarks, totals};

/// A whole run: each fault with its fixes, then the totals.
///
/// `apply_command` is what to suggest for applying the fixes, without their ids.
pub fn run(findings: &Findings, record: &RepairRecord, apply_command: Option<&str>) -> String {
    let faults = findings.faults.iter().zip(&record.document.faults);
    let mut sections = Vec::from_iter(
        faults.flat_map(|(finding, entry)| sections(findings, record, finding, entry)),
    );
    let mut end = remarks(findings).iter().map(|it| note(it)).join("") + &totals(findings);
    let firsts = record
        .document
        .faults
        .iter()
        .filter_map(|it| it.fixes.first());
    let (guesses, shown): (Vec<_>, Vec<_>) = firsts.partition(|it| is_guess(it));
    if let Some(command) = apply_command.map(inert) {
        // Nobody should apply what they have not seen.
        if !shown.is_empty() {
            let ids = shown.iter().map(|it| &it.id).join(" ");
            end += &format!(" Apply with `{command} {ids}`.");
        }
        if !guesses.is_empty() {
            end += &format!(" `{command}` shows each guess in full, and asks.");
        }
    }
    sections.push(end + "\n");
    sections.join("\n")
}

/// One fault of a run, its suspects and its fixes.
pub fn sections(
    findings: &Findings,
    record: &RepairRecord,
    finding: &Finding,
    entry: &FaultEntry,
) -> Vec<String> {
    let mut sections = Vec::new();
    sections.push(fault(&entry.id, finding, findings));
    if !finding.suspects.is_empty() {
        let confidence = entry.fixes.first().and_then(|it| it.confidence);
        let is_settled = confidence.is_some_and(|it| it.certainty() == Certainty::Likely);
        sections.push(suspects(&finding.suspects, is_settled));
    }
    for fixes in entry.fixes.chunk_by(|a, b| is_guess(a) && is_guess(b)) {
        let draw = if is_guess(&fixes[0]) { fix::brief } else { fix };
        sections.push(fixes.iter().map(|it| draw(it, record.changes(it))).join(""));
    }
    sections.extend(entry.deciding_test.iter().map(|test| {
        let id = one_line(&entry.id);
        let help = format!("fixes {id}.1 and {id}.2 are close; complete this test, and run again");
        format!("{HELP}help{HELP:#}: {help}\n{}\n", inert(test.trim_end()))
    }));
    sections
}

fn is_guess(fix: &FixEntry) -> bool {
    (fix.confidence).is_some_and(|it| it.certainty() == Certainty::Guess)
}

/// One line for each of the `fixes` that were just written.
pub fn applied(record: &RepairRecord, fixes: &[&FixEntry]) -> String {
    let line = |fix: &&FixEntry| {
        let files = list(record.changes(fix).iter().map(|change| &change.path));
        let what = format!("fix {} to {files}: {}", fix.id, fix.summary);
        format!("{GOOD}applied{GOOD:#} {}\n", inert(&what))
    };
    fixes.iter().map(line).collect()
}

/// A remark on a run as a whole.
pub fn note(text: &str) -> String {
    format!("{GOOD}note{GOOD:#}: {}\n", inert(text))
}

/// One line for a file that was just written to `path`.
pub fn saved(path: &str) -> String {
    format!("{GOOD}saved{GOOD:#} {}\n", inert(path))
}

/// Why a command stopped.
pub fn error(error: &Error) -> String {
    let message = inert(error.to_string().trim_end());
    format!("{ERROR}error{ERROR:#}{BOLD}:{BOLD:#} {message}\n")
}
