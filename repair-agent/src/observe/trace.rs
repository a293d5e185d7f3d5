//! Reads the trace that contracts write.

use std::fs;
use std::path::Path;

use contracts_runtime::records::{Call, Clause, Record, Repair, VERSION, Violation};
use itertools::Itertools;

use crate::error::{Error, IoContext, Result};

/// What the contracts of one or more processes recorded.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// How many processes wrote it.
    pub processes: usize,
    /// The clauses that were compiled in, once for each process.
    pub clauses: Vec<Clause>,
    /// The clauses that were evaluated, as often as the trace says so.
    pub reached: Vec<Clause>,
    /// The calls, grouped by the transition that they made.
    pub calls: Vec<Call>,
    /// The violations, in order.
    pub violations: Vec<Violation>,
    /// The runs of hooks that restored an invariant, in order.
    pub repairs: Vec<Repair>,
    /// Whether a file reached its size limit.
    pub is_truncated: bool,
}

impl Trace {
    /// Reads a folder that the user named, so that whatever is wrong with it is a usage error.
    pub fn open(folder: &Path) -> Result<Self> {
        let trace = Self::read(folder).map_err(|error| Error::Usage(error.to_string()))?;
        if trace.processes == 0 {
            return Err(Error::Usage(format!(
                "no trace in `{}`: expected the `*.jsonl` files that a program with contracts \
                 writes where `CONTRACTS_TRACE` points",
                folder.display()
            )));
        }
        Ok(trace)
    }

    /// Reads every `*.jsonl` file in `folder`, of which there may be none.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut trace = Self::default();
        let entries = fs::read_dir(folder).during("read the trace folder", folder)?;
        let paths = entries.flatten().map(|entry| entry.path());
        let is_trace = |path: &Path| path.extension() == Some("jsonl".as_ref()) && path.is_file();
        for path in paths.filter(|path| is_trace(path)).sorted() {
            let bytes = fs::read(&path).during("read", &path)?;
            trace
                .add(&String::from_utf8_lossy(&bytes))
                .map_err(|(line, cause)| {
                    Error::Failed(format!(
                        "cannot read the trace `{}`, line {line}: {cause}",
                        path.display()
                    ))
                })?;
        }
        Ok(trace)
    }

    fn add(&mut self, text: &str) -> Result<(), (usize, String)> {
        let text = text.trim_start_matches('\u{feff}');
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            match serde_json::from_str(line) {
                Ok(Record::Header(header)) if header.version > VERSION => {
                    let cause = format!("version {} needs a newer `cargo repair`", header.version);
                    return Err((number, cause));
                }
                Ok(Record::Header(_)) => self.processes += 1,
                Ok(Record::Clause(clause)) => self.clauses.push(clause),
                Ok(Record::Reached(clause)) => self.reached.push(clause),
                Ok(Record::Call(call)) => self.calls.push(call),
                Ok(Record::Violation(violation)) => self.violations.push(violation),
                Ok(Record::Repair(repair)) => self.repairs.push(repair),
                Ok(Record::Truncated) => self.is_truncated = true,
                Ok(Record::Unknown) => {}
                // A process may be killed in the middle of its last line.
                Err(_) if !line.ends_with('\n') || line.trim().is_empty() => {}
                Err(cause) => return Err((number, damage(&cause))),
            }
        }
        Ok(())
    }
}

/// The parser's complaint without its position, which counts from the line and not from the file.
fn damage(cause: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", cause.line(), cause.column());
    let complaint = cause.to_string();
    format!("not a record ({})", complaint.trim_end_matches(&position))
}

#[cfg(test)]
impl Trace {
    /// The recorded trace of version 1: a tank that overflows, runs dry and bursts.
    pub fn of_tank() -> Self {
        let mut trace = Self::default();
        trace.add(tests::TANK).unwrap();
        trace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = "{\"record\":\"call\",\"function\":\"f\",\"later\":1}\n";

    pub const TANK: &str =
        include_str!("../../../contracts-runtime/tests/library/traces/version-1.jsonl");

    fn open(files: &[(&str, &str)]) -> Result<Trace> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        Trace::open(folder.path())
    }

    #[test]
    fn a_trace_survives_an_editor_and_the_files_beside_it() {
        let edited = format!("\u{feff}{}\r\n", TANK.replace('\n', "\r\n"));
        let trace = open(&[("a.jsonl", &edited), ("notes.txt", "oops\n")]).unwrap();
        assert_eq!(format!("{trace:?}"), format!("{:?}", Trace::of_tank()));
    }

    #[test]
    fn a_folder_without_a_sound_trace_is_a_usage_error() {
        let damaged = format!("{CALL}oops\n");
        for (result, expected) in [
            (Trace::open(Path::new("absent")), "trace folder `absent`"),
            (open(&[]), "no trace in"),
            (open(&[("a.jsonl", "")]), "no trace in"),
            (
                open(&[("a.jsonl", &damaged)]),
                "a.jsonl`, line 2: not a record (expected value)",
            ),
        ] {
            let error = result.unwrap_err();
            assert!(
                matches!(&error, Error::Usage(it) if it.contains(expected)),
                "{error}"
            );
        }
    }

    #[test]
    fn unknown_keys_and_a_cut_off_last_line_are_skipped() {
        let mut trace = Trace::default();
        trace.add(&format!("{CALL}{}", &CALL[..20])).unwrap();
        assert_eq!(trace.calls.len(), 1);
    }

    #[test]
    fn damage_and_newer_versions_are_refused_with_their_line() {
        assert_eq!(
            Trace::default()
                .add(&format!("{CALL}oops\n{CALL}"))
                .unwrap_err()
                .0,
            2
        );
        let newer = Trace::default()
            .add("{\"record\":\"header\",\"version\":2}\n")
            .unwrap_err();
        assert!(newer.1.contains("version 2"));
    }
}
