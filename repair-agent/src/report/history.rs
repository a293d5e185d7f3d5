//! A survey of history, for people and as JSON.

use annotate_snippets::renderer::{DEFAULT_EMPHASIS_STYLE as BOLD, DEFAULT_LINE_NUM_STYLE as HASH};
use itertools::Itertools;
use repair_core::history::{Detected, Reason, Survey};
use repair_model::findings::count;
use serde_json::{Map, json};

use super::document::VERSION;
use super::terminal::note;
use super::text::one_line;

const MOST_MISSES: usize = 10;

/// The commits, the table of systems, and what our own space misses, as styled text.
pub fn to_text(survey: &Survey) -> String {
    let hash = |id: &str| format!("{HASH}{id:.10}{HASH:#}");
    let commit = |it: &Detected| {
        let groups = it
            .matches
            .iter()
            .into_group_map_by(|(_, pattern)| *pattern)
            .into_iter()
            .sorted_by_key(|(_, systems)| systems[0].0);
        let matches = groups
            .map(|(pattern, systems)| {
                format!("{}: {pattern}", systems.iter().map(|(it, _)| it).join(", "))
            })
            .join("; ");
        format!(
            "{} {}\n    {}:{}  {matches}\n",
            hash(&it.id),
            one_line(&it.subject),
            one_line(&it.path),
            it.line
        )
    };
    let row = |name: &str, commits, unique: String| {
        format!(
            "{name:13}{commits:8}{:8.2}%{unique:>8}",
            100.0 * survey.share(commits)
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    let rows = survey
        .systems()
        .map(|(name, commits, unique)| row(name, commits, unique.to_string()))
        .join("");
    let table = format!(
        "{BOLD}system        commits    share  unique{BOLD:#}\n{rows}{}",
        row("any", survey.commits.len(), String::new())
    );
    let missed = survey
        .missed()
        .take(MOST_MISSES)
        .map(|(change, count, id)| format!("{count:6}  {change}, as in {}\n", hash(id)))
        .join("");
    let missed = (!missed.is_empty())
        .then(|| format!("{BOLD}small changes that cargo-repair misses{BOLD:#}\n{missed}"));
    let skipped = survey
        .skipped
        .iter()
        .map(|(&reason, count)| format!("{count:6}  {}\n", phrase(reason)))
        .join("");
    let skipped = (!skipped.is_empty())
        .then(|| format!("{BOLD}commits that no system could have made{BOLD:#}\n{skipped}"));
    let totals = format!(
        "{} of {} in a search space, {:.1} s.\n",
        survey.commits.len(),
        count(survey.scanned, "commit"),
        survey.seconds
    );
    let sections = [
        Some(survey.commits.iter().map(commit).join("")),
        (survey.scanned > 0).then_some(table),
        missed,
        skipped,
    ];
    sections
        .into_iter()
        .flatten()
        .filter(|it| !it.is_empty())
        .chain([survey.notes.iter().map(|it| note(it)).join("") + &totals])
        .join("\n")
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
    let commit = |it: &Detected| {
        json!({
            "id": it.id,
            "subject": it.subject,
            "systems": it.matches.iter().map(|(system, _)| system).collect_vec(),
            "patterns": it.matches.iter().map(|&(system, pattern)| (system.to_owned(), pattern.into())).collect::<Map<_, _>>(),
            "location": { "file": it.path, "line": it.line },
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
