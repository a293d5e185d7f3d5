//! Reads the folder into which contracts write their trace.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use itertools::Itertools;
use repair_model::error::{Error, IoContext, Result};
use repair_model::evidence::Trace;

/// Reads a folder that the user named, so that whatever is wrong with it is a usage error.
pub fn open(folder: &Path) -> Result<Trace> {
    let trace = read(folder).map_err(|error| Error::Usage(error.to_string()))?;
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
pub fn read(folder: &Path) -> Result<Trace> {
    let mut trace = Trace::default();
    let entries = fs::read_dir(folder).during("read the trace folder", folder)?;
    let paths = entries.flatten().map(|entry| entry.path());
    let is_trace = |path: &Path| path.extension() == Some("jsonl".as_ref()) && path.is_file();
    for path in paths.filter(|path| is_trace(path)).sorted() {
        let file = File::open(&path).during("read", &path)?;
        trace.add(BufReader::new(file)).map_err(|(line, cause)| {
            Error::Failed(format!(
                "cannot read the trace `{}`, line {line}: {cause}",
                path.display()
            ))
        })?;
    }
    Ok(trace)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TANK: &str =
        include_str!("../../../../../contracts-runtime/tests/library/traces/version-1.jsonl");

    fn open(files: &[(&str, &str)]) -> Result<Trace> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        super::open(folder.path())
    }

    #[test]
    fn a_trace_survives_an_editor_and_the_files_beside_it() {
        let edited = format!("\u{feff}{}\r\n", TANK.replace('\n', "\r\n"));
        let trace = open(&[("a.jsonl", &edited), ("notes.txt", "oops\n")]).unwrap();
        let untouched = open(&[("a.jsonl", TANK)]).unwrap();
        assert_eq!(format!("{trace:?}"), format!("{untouched:?}"));
    }

    #[test]
    fn a_folder_without_a_sound_trace_is_a_usage_error() {
        let damaged = format!("{}\noops\n", TANK.lines().next().unwrap());
        let no_record = "a.jsonl`, line 2: not a record (expected value)";
        for (result, expected) in [
            (super::open(Path::new("absent")), "trace folder `absent`"),
            (open(&[]), "no trace in"),
            (open(&[("a.jsonl", "")]), "no trace in"),
            (open(&[("a.jsonl", &damaged)]), no_record),
        ] {
            let error = result.unwrap_err();
            let is_expected = matches!(&error, Error::Usage(it) if it.contains(expected));
            assert!(is_expected, "{error}");
        }
    }
}
