//! A survey of history, for people and as JSON.

use annotate_snippets::renderer::{DEFAULT_EMPHASIS_STYLE as BOLD, DEFAULT_LINE_NUM_STYLE as HASH};
use itertools::Itertools;
use repair_mining::history::{Detected, Reason, Survey};
use repair_model::findings::count;
use serde_json::{Map, json};

use super::document::VERSION;
use super::terminal::note;
use super::text::one_line;

const MOST_MISSES: usize = 10;

/// The commits, the table of systems, and what our own space misses, as styled text.
pub fn to_text(survey: &Survey) -> String {
    let mut sections = Vec::new();
    if !survey.commits.is_empty() {
        sections.push(survey.commits.iter().map(commit).join(""));
    }
    if survey.scanned > 0 {
        sections.push(table(survey));
    }
    let missed = (survey.missed().take(MOST_MISSES))
        .map(|(change, count, id)| format!("{count:6}  {change}, as in {}\n", hash(id)));
    sections.extend(section("small changes that cargo-repair misses", missed));
    let skipped = survey.skipped.iter();
    let skipped = skipped.map(|(&reason, count)| format!("{count:6}  {}\n", phrase(reason)));
    sections.extend(section("commits that no system could have made", skipped));

    let notes = survey.notes.iter().map(|it| note(it)).join("");
    let (found, seconds) = (survey.commits.len(), survey.seconds);
    let scanned = count(survey.scanned, "commit");
    sections.push(format!(
        "{notes}{found} of {scanned} in a search space, {seconds:.1} s.\n"
    ));
    sections.join("\n")
}

/// `rows` under their `heading`, if there are any.
pub(super) fn section(heading: &str, mut rows: impl Iterator<Item = String>) -> Option<String> {
    let rows = rows.join("");
    (!rows.is_empty()).then(|| format!("{BOLD}{heading}{BOLD:#}\n{rows}"))
}

fn commit(commit: &Detected) -> String {
    let swapped = commit
        .matches
        .iter()
        .map(|&(system, pattern)| (pattern, system));
    let groups = swapped.into_group_map().into_iter();
    let matches = groups
        .sorted_by_key(|(_, systems)| systems[0])
        .map(|(pattern, systems)| format!("{}: {pattern}", systems.join(", ")))
        .join("; ");
    let (id, subject) = (hash(&commit.id), one_line(&commit.subject));
    let (path, line) = (one_line(&commit.path), commit.line);
    format!("{id} {subject}\n    {path}:{line}  {matches}\n")
}

fn table(survey: &Survey) -> String {
    let row = |name: &str, commits| {
        let percent = 100.0 * survey.share(commits);
        format!("{name:13}{commits:8}{percent:8.2}%")
    };
    let rows = survey
        .systems()
        .map(|(name, commits, unique)| format!("{}{unique:8}\n", row(name, commits)))
        .join("");
    let any = row("any", survey.commits.len());
    format!("{BOLD}system        commits    share  unique{BOLD:#}\n{rows}{any}\n")
}

pub(super) fn hash(id: &str) -> String {
    format!("{HASH}{id:.10}{HASH:#}")
}

fn phrase(reason: Reason) -> &'static str {
    match reason {
        Reason::Merge => "merges",
        Reason::Root => "with no parent",
        Reason::NoCode => "only tests, docs, manifests, comments or layout",
        Reason::OtherFiles => "files that are not Rust",
        Reason::MovesFiles => "source added, deleted or renamed",
        Reason::Declarations => "changes outside the bodies of functions",
        Reason::Large => "several files of code, or much new code",
        Reason::Unreadable => "a file that is absent, too long, not UTF-8 or not Rust",
    }
}

/// The document that `--format json` prints.
pub fn to_json(survey: &Survey) -> String {
    let commit = |commit: &Detected| {
        let patterns = commit
            .matches
            .iter()
            .map(|&(system, pattern)| (system.to_owned(), pattern.into()));
        json!({
            "id": commit.id,
            "subject": commit.subject,
            "systems": commit.matches.iter().map(|(system, _)| system).collect_vec(),
            "patterns": Map::from_iter(patterns),
            "location": { "file": commit.path, "line": commit.line },
        })
    };
    let system = |(name, commits, unique)| json!({ "name": name, "commits": commits, "share": survey.share(commits), "unique": unique });
    let document = json!({
        "version": VERSION,
        "scanned": survey.scanned,
        "commits": survey.commits.iter().map(commit).collect_vec(),
        "systems": survey.systems().map(system).collect_vec(),
        "missed": survey.missed().map(|(change, commits, id)| json!({ "change": change, "commits": commits, "example": id })).collect_vec(),
        "skipped": survey.skipped,
        "notes": survey.notes,
        "seconds": survey.seconds,
    });
    format!("{document:#}\n")
}
