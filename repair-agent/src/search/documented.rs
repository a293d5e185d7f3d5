//! Faults that only a doc test shows.

use super::summary::{nowhere, place};
use crate::error::{Error, Result};
use crate::findings::{FaultKind, Finding, Findings};
use crate::lab::DocTests;
use crate::source::Program;

/// The findings when all `others` passed, so that only doc tests can fail.
pub fn of_doc_tests(program: &Program, others: usize, docs: &DocTests) -> Result<Findings> {
    let tests = others + docs.passed + docs.failed.len();
    if tests == 0 {
        return Err(Error::NoTests);
    }
    let finding = |name: &String| {
        let located = name.split_once(" - ").and_then(|(path, rest)| {
            let (file, line) = (
                program.file(path)?,
                rest.rsplit_once("(line ")?.1.split(')').next()?,
            );
            let start = file.offset_of(line.parse().ok()?, 1)?;
            Some(place(
                file,
                start..start + file.text[start..].lines().next()?.len(),
            ))
        });
        Finding {
            kind: FaultKind::Assertion,
            message: "a doc test fails".to_owned(),
            place: located.unwrap_or_else(nowhere),
            label: None,
            tests: vec![name.clone()],
            explanation: vec![
                "doc tests cannot be observed: copy this one into `tests/` to get a fix".to_owned(),
            ],
            link: None,
            reproducer: None,
            fixes: Vec::new(),
        }
    };
    let notes = docs
        .cut_short
        .then(|| "the doc tests did not end in time".to_owned());
    Ok(Findings {
        faults: docs.failed.iter().map(finding).collect(),
        tests,
        notes: Vec::from_iter(notes),
        ..Findings::default()
    })
}
