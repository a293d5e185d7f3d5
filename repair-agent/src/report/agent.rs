//! Results for a language model: short, and with every fix in full, as it cannot ask to see one.

use itertools::Itertools;
use repair_lab::Ending;
use repair_lab::observe::inspect::Inspection;
use repair_model::findings::{Findings, count};
use repair_probe::MOST_TOLD;

use super::record::RepairRecord;
use super::terminal;
use super::text::inert;
use super::totals::{remarks, totals};

const MOST_FAULTS: usize = 5;
/// So many of the first and of the last visits are shown.
const VISITS: [usize; 2] = [15, 10];

/// The faults of a run, with their suspects and fixes.
pub fn faults(findings: &Findings) -> String {
    let record = RepairRecord::new(findings);
    let mut sections = Vec::new();
    for (finding, entry) in findings
        .faults
        .iter()
        .zip(&record.document.faults)
        .take(MOST_FAULTS)
    {
        sections.push(terminal::fault(&entry.id, finding, findings));
        sections.push(terminal::suspects(&finding.suspects, false));
        sections.extend(
            entry
                .fixes
                .iter()
                .map(|it| terminal::fix(it, record.changes(it))),
        );
    }
    let more = findings.faults.len().saturating_sub(MOST_FAULTS);
    let more = (more > 0).then(|| format!("{} left out", count(more, "fault")));
    let notes = more
        .into_iter()
        .chain(remarks(findings))
        .map(|it| terminal::note(&it));
    sections.push(notes.collect::<String>() + &totals(findings));
    sections.retain(|it| !it.is_empty());
    sections.join("\n")
}

/// What `check` found with the patch `id`, which was read as `diff`.
pub fn verdict(id: &str, diff: &str, findings: &Findings) -> String {
    let verdict = match findings.faults.len() {
        0 => "passes".to_owned(),
        _ if findings.faults.iter().all(|it| it.reproducer.is_some()) => {
            "passes the tests, but generated calls fail with it. They know no rule that the code does not state, \
             so decide whether their input is valid"
                .to_owned()
        }
        faults => format!("does not pass, with {}", count(faults, "fault")),
    };
    let (found, diff) = (faults(findings), inert(diff));
    format!("Patch {id} {verdict}.\n\n{found}\n\nIt was read as:\n{diff}")
}

/// The values of `expressions` at each visit of `line`.
pub fn values(
    line: usize,
    expressions: &[String],
    Inspection { visits, finished }: &Inspection,
) -> String {
    let [first, last] = VISITS;
    let visit = |(number, values): (usize, &Vec<String>)| {
        let mut pairs = expressions
            .iter()
            .zip(values)
            .map(|(code, value)| format!("{code} = {value}"));
        match number {
            _ if number < first || number + last >= visits.len() => {
                Some(format!("{}: {}\n", number + 1, pairs.join(", ")))
            }
            _ => (number == first).then(|| "…\n".to_owned()),
        }
    };
    let is_cut = visits.iter().map(Vec::len).sum::<usize>() >= MOST_TOLD;
    let times = format!(
        "{}{}",
        if is_cut { "at least " } else { "" },
        count(visits.len(), "time")
    );
    let ending = match finished.ending {
        Ending::Exited(0) => "passed".to_owned(),
        Ending::TimedOut => "did not end".to_owned(),
        _ => {
            let lines = finished
                .stderr
                .trim()
                .lines()
                .filter(|it| !it.contains("RUST_BACKTRACE"));
            // The probe has shifted the columns of its line.
            let lines = lines.map(|it| match it.trim_end_matches(':').rsplit_once(':') {
                Some((place, _)) if it.contains(" panicked at ") => place,
                _ => it,
            });
            format!("failed:\n{}", lines.tail(6).join("\n"))
        }
    };
    let visits = visits.iter().enumerate().filter_map(visit).join("");
    inert(&format!(
        "The test came to line {line} {times}.\n{visits}It then {ending}"
    ))
}
