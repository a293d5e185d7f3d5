//! `cargo repair apply`: write fixes of the last run, named or chosen one by one.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use repair_lab::Workspace;
use repair_model::error::{Error, Result};
use repair_model::options::Selection;

use super::status::Status;
use super::{output, review};
use crate::report::{self, FaultEntry, FixEntry, RecordLock, RepairRecord, terminal};

const EXAMPLES: &str = "\
Examples:
  cargo repair apply           Review the fixes one by one
  cargo repair apply 1.1 2.3   Write these two";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Fixes to apply, such as 1.1; with none, review them one by one
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The directory that the run was given for its builds and reports
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
}

/// Runs the command.
pub fn run(arguments: Arguments) -> Result<Status> {
    let selection = Selection {
        manifest_path: arguments.manifest_path,
        target_dir: arguments.target_dir,
        ..Selection::default()
    };
    let (command, workspace) = (command_line(&selection), Workspace::locate(&selection)?);
    let record = RepairRecord::load(&workspace.output)?;
    if !arguments.ids.is_empty() {
        let ids = Vec::from_iter(arguments.ids.iter().map(String::as_str));
        output::print(&write(&record, &workspace, &ids)?)?;
        return Ok(Status::Success);
    }
    let faults = open_faults(&record, &workspace.root)?;
    if !output::is_interactive() {
        let first = Vec::from_iter(faults.iter().map(|fault| fault.fixes[0].id.as_str()));
        return Err(Error::Usage(format!(
            "reviewing fixes needs a terminal: name them instead, as in `{command} {}`",
            first.join(" ")
        )));
    }
    let write_one = |id: &str| write(&record, &workspace, &[id]);
    review::on_terminal(&record, &workspace.root, &faults, write_one)?;
    Ok(Status::Success)
}

/// Writes the fixes `ids` to the sources, and gives the lines that say so.
pub fn write(record: &RepairRecord, workspace: &Workspace, ids: &[&str]) -> Result<String> {
    // Of two commands that each read a file and then write it, one would undo the other.
    let _lock = RecordLock::take(&workspace.output)?;
    let fixes = report::apply(record, &workspace.root, ids)?;
    Ok(terminal::applied(record, &fixes))
}

/// This command as the user would type it where they stand, without ids.
pub fn command_line(selection: &Selection) -> String {
    let flags = [
        ("manifest-path", &selection.manifest_path),
        ("target-dir", &selection.target_dir),
    ];
    let flag = |(name, path): &(_, &Option<PathBuf>)| {
        Some(format!(" --{name} {}", quoted(path.as_ref()?)))
    };
    let flags = flags.iter().filter_map(flag).join("");
    format!("cargo repair apply{flags}")
}

fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-".contains(letter);
    if path.chars().all(is_plain) {
        path.into_owned()
    } else {
        format!("'{}'", path.replace('\'', r"'\''"))
    }
}

/// The faults that have fixes, none of them applied. It is an error if there are none.
fn open_faults<'a>(record: &'a RepairRecord, root: &Path) -> Result<Vec<&'a FaultEntry>> {
    let applied = report::applied(record, root)?;
    let is_applied = |fix: &FixEntry| applied.contains(&fix.id.as_str());
    let open: Vec<_> = (record.document.faults.iter())
        .filter(|fault| !fault.fixes.is_empty() && !fault.fixes.iter().any(is_applied))
        .collect();
    let reason = match (open.is_empty(), applied.is_empty()) {
        (false, _) => return Ok(open),
        (true, true) => "the last run found no fix",
        (true, false) => "the fixes of the last run are already applied",
    };
    Err(Error::Usage(format!("nothing to apply: {reason}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{change, fault, findings, tree};

    const TEXT: &str = "a\n\nb\n";

    /// Faults 1 and 3 have two fixes each, and fault 2 has none.
    fn record() -> RepairRecord {
        let fixes = |old| ["x", "y"].map(|new| change("lib.rs", TEXT, &[(old, new)]));
        let fixable = |old| fault(TEXT, old, fixes(old));
        let faults = [fixable("a"), fault(TEXT, "a", []), fixable("b")];
        RepairRecord::new(&findings(faults))
    }

    #[test]
    fn a_fixed_fault_is_not_offered_again() {
        let open = |text| {
            let record = record();
            let faults = open_faults(&record, tree(&[("lib.rs", text)]).path());
            faults.map(|faults| Vec::from_iter(faults.iter().map(|fault| fault.id.clone())))
        };
        assert_eq!(open("y\n\nb\n").unwrap(), ["3"]);
        let error = open("y\n\nx\n").unwrap_err().to_string();
        assert!(error.ends_with("already applied"), "{error}");
    }

    #[test]
    fn the_suggested_command_can_be_pasted() {
        for (path, expected) in [
            (None, ""),
            (Some("a/Cargo.toml"), " --manifest-path a/Cargo.toml"),
            (Some("it's a/b"), r" --manifest-path 'it'\''s a/b'"),
        ] {
            let command = command_line(&Selection {
                manifest_path: path.map(PathBuf::from),
                ..Selection::default()
            });
            assert_eq!(command, format!("cargo repair apply{expected}"));
        }
    }
}
