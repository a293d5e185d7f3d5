//! The trace file of this process.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, format, process};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::Registered;
use crate::policy::warn;
use crate::records::{Header, Record, VERSION};

/// Calls stop being written at this size, which leaves room for violations.
const CALL_LIMIT: usize = 48 << 20;
/// No file grows beyond this size.
const FILE_LIMIT: usize = 64 << 20;

static SINK: Lazy<Option<Mutex<Sink>>> = Lazy::new(|| {
    let folder = PathBuf::from(env::var_os("CONTRACTS_TRACE").filter(|path| !path.is_empty())?);
    Sink::open(&folder)
        .inspect_err(|error| give_up(&folder, error))
        .ok()
        .map(Mutex::new)
});

static SHOWS_VALUES: Lazy<bool> =
    Lazy::new(|| env::var_os("CONTRACTS_TRACE_VALUES").is_some_and(|value| value == "1"));

/// Whether there is a trace. The first call creates the file.
pub(crate) fn is_on() -> bool {
    SINK.is_some()
}

/// Whether the user has agreed to values other than numbers, booleans and lengths.
pub(super) fn shows_values() -> bool {
    *SHOWS_VALUES
}

pub(super) fn write(record: &Record) {
    let Some(sink) = &*SINK else { return };
    let mut sink = sink.lock();
    if let Err(error) = sink.write(record) {
        sink.file = None;
        give_up(&sink.folder, &error);
    }
}

fn give_up(folder: &Path, error: &io::Error) {
    warn(format_args!(
        "cannot write the contract trace in {}: {error}",
        folder.display()
    ));
}

struct Sink {
    folder: PathBuf,
    /// Unbuffered, so that a kill loses at most part of a line. `None` after an error.
    file: Option<File>,
    size: usize,
    truncated: bool,
}

impl Sink {
    fn open(folder: &Path) -> io::Result<Self> {
        let executable = env::current_exe().unwrap_or_default();
        let program = executable
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let process = process::id();
        let file = create_unique(folder, &format!("{program}-{process}"))?;
        let mut sink = Self {
            folder: folder.into(),
            file: Some(file),
            size: 0,
            truncated: false,
        };

        sink.write(&Record::Header(Header {
            version: VERSION,
            program,
            process,
        }))?;
        let sites = (inventory::iter::<Registered>.into_iter()).flat_map(|table| table.0.sites());
        let clauses: BTreeSet<_> = sites
            .flat_map(super::checked)
            .map(super::describe)
            .collect();
        for clause in clauses {
            sink.write(&Record::Clause(clause))?;
        }
        Ok(sink)
    }

    fn write(&mut self, record: &Record) -> io::Result<()> {
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        let line = format!("{record}\n");
        let limit = if matches!(record, Record::Call(_)) {
            CALL_LIMIT
        } else {
            FILE_LIMIT
        };
        if self.size + line.len() <= limit {
            self.size += line.len();
            file.write_all(line.as_bytes())
        } else if core::mem::replace(&mut self.truncated, true) {
            Ok(())
        } else {
            self.write(&Record::Truncated)
        }
    }
}

/// Process ids repeat, between runs and between containers that share the folder.
fn create_unique(folder: &Path, stem: &str) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let mut attempt = 0;
    loop {
        match File::create_new(folder.join(format!("{stem}-{attempt}.jsonl"))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => attempt += 1,
            result => return result,
        }
    }
}
