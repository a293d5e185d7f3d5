//! What the terminal and the page say of a run as a whole.

use repair_model::findings::{Findings, TaskKind, count};

/// The notes of `findings`, and that they are a shard's if so.
pub fn remarks(findings: &Findings) -> Vec<String> {
    let shard = findings.shard.map(|it| format!("this is shard {it}: `cargo repair merge` joins its `report.json` with those of the others"));
    findings.notes.iter().cloned().chain(shard).collect()
}

/// The counts of `findings`, in one sentence.
pub fn totals(findings: &Findings) -> String {
    let faults = &findings.faults;
    let (calls, seconds) = (findings.stats.calls, findings.stats.seconds);
    let found = if faults.is_empty() {
        "no fault".to_owned()
    } else {
        count(faults.len(), "fault")
    };
    let tests = findings.stats.tests;
    let fixes = faults.iter().map(|fault| fault.fixes.len()).sum();
    let unfixed = faults.iter().filter(|fault| fault.fixes.is_empty()).count();
    let counts = match findings.task {
        TaskKind::Explore => format!("{found} in {calls} generated calls"),
        TaskKind::Check => {
            let tests = count(tests, "test");
            format!("{found} with the patch, in {tests} and {calls} generated calls")
        }
        TaskKind::Panic if faults.is_empty() => return "the input holds no panic".to_owned(),
        TaskKind::Panic => {
            let panics = count(faults.len(), "panic");
            format!("{panics}, {}", count(fixes, "suggestion"))
        }
        TaskKind::Merge if faults.is_empty() => return "no report holds a fault".to_owned(),
        TaskKind::Repair if faults.is_empty() => {
            return match tests {
                1 => "the only test passes: nothing to repair".to_owned(),
                _ => format!("all {tests} tests pass: nothing to repair"),
            };
        }
        TaskKind::Repair | TaskKind::Merge => match (fixes, unfixed) {
            (0, _) => format!("{found}, no fix"),
            (_, 0) => format!("{found}, {}", count(fixes, "fix")),
            _ => format!("{found} ({unfixed} with no fix), {}", count(fixes, "fix")),
        },
    };
    format!("{counts}, {seconds:.1} s.")
}
