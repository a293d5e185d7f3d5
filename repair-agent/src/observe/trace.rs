//! Reads the trace that contracts write.

use std::fs;
use std::path::Path;

use contracts_runtime::records::{Call, Record, VERSION, Violation};
use itertools::Itertools;

use crate::error::{Error, IoContext, Result};

/// What the contracts of one or more processes recorded.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// The calls, grouped by the transition that they made.
    pub calls: Vec<Call>,
    /// The violations, in order.
    pub violations: Vec<Violation>,
}

impl Trace {
    /// Reads every file in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut trace = Self::default();
        let entries = fs::read_dir(folder).during("read", folder)?;
        for path in entries.flatten().map(|entry| entry.path()).sorted() {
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
        for (index, line) in text.split_inclusive('\n').enumerate() {
            match serde_json::from_str(line) {
                Ok(Record::Header(header)) if header.version > VERSION => {
                    return Err((
                        index + 1,
                        format!("version {} needs a newer `cargo repair`", header.version),
                    ));
                }
                Ok(Record::Call(call)) => self.calls.push(call),
                Ok(Record::Violation(violation)) => self.violations.push(violation),
                // A process may be killed in the middle of its last line.
                Err(cause) if line.ends_with('\n') => return Err((index + 1, cause.to_string())),
                _ => {}
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = "{\"record\":\"call\",\"function\":\"f\",\"later\":1}\n";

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
