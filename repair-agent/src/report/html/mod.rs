//! The page: one file with no script and no outside resource.
//!
//! The templates escape all markup, and the whole page is made inert at the end.

mod figure;
mod listing;
mod spans;
#[cfg(test)]
mod tests;

use askama::Template;
use itertools::Itertools;
use repair_model::findings::{Finding, Findings, FixKind, Insight, Reading, States, count};

use self::figure::Figure;
use self::listing::{Diff, Listing};
use self::spans::Spans;
use super::document::{Document, FaultEntry, FixEntry};
use super::text::{inert, is_web_address, line_index, one_line};
use super::totals::{remarks, totals};

/// The page of a run in the workspace `name`. `apply_command` applies a fix, once its id is added.
pub fn page(name: &str, findings: &Findings, document: &Document, apply_command: &str) -> String {
    let unwatched = Insight::default();
    let pairs = findings.faults.iter().zip(&document.faults);
    let faults = pairs.map(|(finding, entry)| {
        let test = finding.tests.first();
        let insight = test.and_then(|test| findings.insights.get(test));
        FaultView::new(finding, entry, insight.unwrap_or(&unwatched))
    });
    let page = Page {
        name,
        totals: totals(findings),
        notes: remarks(findings),
        seeks_fixes: findings.sought_fixes(),
        apply_command,
        faults: faults.collect(),
    };
    inert(&page.to_string())
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    name: &'a str,
    totals: String,
    notes: Vec<String>,
    seeks_fixes: bool,
    apply_command: &'a str,
    faults: Vec<FaultView<'a>>,
}

struct FaultView<'a> {
    entry: &'a FaultEntry,
    headline: Spans,
    /// The rest of the message.
    details: &'a str,
    listings: Vec<Listing>,
    states: Option<&'a States>,
    figures: Vec<Figure>,
}

impl<'a> FaultView<'a> {
    fn new(finding: &'a Finding, entry: &'a FaultEntry, insight: &'a Insight) -> Self {
        let message = &finding.message;
        let (headline, details) = message.split_once('\n').unwrap_or((message, ""));
        Self {
            entry,
            headline: Spans::prose(&one_line(headline)),
            details: details.trim_end(),
            listings: Listing::all(finding, &insight.functions),
            states: insight.states.as_ref(),
            figures: insight.machines.iter().map(Figure::of).collect(),
        }
    }

    fn is_shaded(&self) -> bool {
        self.listings.iter().any(|it| it.worst().is_some())
    }
}

fn kind_of(fix: &FixEntry) -> &'static str {
    match fix.kind {
        FixKind::Implementation => "changes the code",
        FixKind::Weaken => "weakens a contract",
        FixKind::Strengthen => "strengthens a contract",
    }
}

/// Whether `reading` is the same in all of several states, and so not worth a row.
fn is_steady(reading: &Reading) -> bool {
    reading.values.len() > 1 && reading.values.iter().all_equal()
}

/// "src/lib.rs:42".
fn site_of(States { place, .. }: &States) -> String {
    let line = line_index(&place.text, place.range.start) + 1;
    format!("{}:{line}", place.path)
}
