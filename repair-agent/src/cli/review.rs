//! The review of `cargo repair apply`: one question for each fix.

use std::io;
use std::path::Path;

use repair_model::error::{Error, Result};
use repair_model::findings::count;

use super::output;
use crate::report::{self, FaultEntry, FixEntry, RepairRecord, terminal};

const HELP: &str = "\
y  write this fix and go on to the next fault
n  show the next fix
s  skip the other fixes of this fault
q  stop, and keep what is written
";

#[derive(Debug, Clone, Copy)]
enum Answer {
    Yes,
    No,
    Skip,
    Quit,
}

/// Asks about the fixes of `faults`, and has `write` apply those that are taken and say so.
pub fn on_terminal(
    record: &RepairRecord,
    root: &Path,
    faults: &[&FaultEntry],
    write: impl Fn(&str) -> Result<String>,
) -> Result<()> {
    let check = |fix: &FixEntry| report::check_applies(record, root, &fix.id);
    let mut fixes = faults.iter().flat_map(|fault| &fault.fixes);
    if !fixes.clone().any(|fix| check(fix).is_ok()) {
        return fixes.try_for_each(check);
    }
    let ask = |fault: &FaultEntry, position: usize| {
        if position == 0 {
            output::print(&format!("\n{}", terminal::heading(fault)))?;
        }
        let fix = &fault.fixes[position];
        // An earlier answer may rule a fix out, and then there is nothing to ask.
        if let Err(reason) = check(fix) {
            let note = terminal::note(&format!("fix {} is left out: {reason}", fix.id));
            return output::print(&format!("\n{note}")).map(|()| Answer::No);
        }
        output::print(&format!("\n{}\n", terminal::fix(fix, record.changes(fix))))?;
        let (number, total) = (position + 1, fault.fixes.len());
        prompt(&format!("Apply this fix ({number} of {total})?"))
    };
    let written = review(faults, ask, |id| output::print(&write(id)?))?;
    if written == 0 {
        return output::print("\nNothing was applied.\n");
    }
    let fixes = count(written, "fix");
    output::print(&format!(
        "\nApplied {fixes}. No test has run since: `cargo test` is next.\n"
    ))
}

/// Offers each fault's fixes until one is taken, and counts those. Each is written at once, so
/// quitting loses none.
fn review(
    faults: &[&FaultEntry],
    mut ask: impl FnMut(&FaultEntry, usize) -> Result<Answer>,
    mut write: impl FnMut(&str) -> Result<()>,
) -> Result<usize> {
    let mut written = 0;
    for fault in faults {
        for (position, fix) in fault.fixes.iter().enumerate() {
            match ask(fault, position)? {
                Answer::Yes => {
                    write(&fix.id)?;
                    written += 1;
                    break;
                }
                Answer::No => {}
                Answer::Skip => break,
                Answer::Quit => return Ok(written),
            }
        }
    }
    Ok(written)
}

fn prompt(question: &str) -> Result<Answer> {
    let question = format!("{question} [y]es, [n]o, [s]kip the fault, [q]uit: ");
    loop {
        output::print(&question)?;
        let Some(line) = io::stdin().lines().next() else {
            output::print("\n")?;
            return Ok(Answer::Quit);
        };
        let line = line.map_err(|error| Error::Failed(format!("cannot read a reply: {error}")))?;
        match line.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(Answer::Yes),
            "n" | "no" => return Ok(Answer::No),
            "s" | "skip" => return Ok(Answer::Skip),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => output::print(HELP)?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Answer::{No, Quit, Skip, Yes};
    use super::*;
    use crate::report::samples::{change, fault, findings};

    #[test]
    fn a_review_takes_at_most_one_fix_of_each_fault() {
        let fix = |new| change("lib.rs", "a", &[("a", new)]);
        let fixable = || fault("a", "a", [fix("x"), fix("y")]);
        let record = RepairRecord::new(&findings([fixable(), fixable()]));
        let faults = Vec::from_iter(&record.document.faults);
        let cases: [(&[Answer], &[&str]); 4] = [
            (&[Yes, No, Yes], &["1.1", "2.2"]),
            (&[No, No, Yes], &["2.1"]),
            (&[Skip, Yes], &["2.1"]),
            (&[No, Yes, Quit], &["1.2"]),
        ];
        for (answers, expected) in cases {
            let (mut answers, mut written) = (answers.iter(), Vec::new());
            let write = |id: &str| {
                written.push(id.to_owned());
                Ok(())
            };
            let count = review(&faults, |_, _| Ok(*answers.next().unwrap()), write).unwrap();
            assert_eq!(written, expected);
            assert_eq!(count, expected.len());
        }
    }
}
