//! The ways in which a command can stop without a result.

use std::io;
use std::path::{Path, PathBuf};

/// A result whose failure ends the command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command stopped. `cli` maps each kind to an exit status.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line, the manifest or the configuration cannot be used.
    #[error("{0}")]
    Usage(String),
    /// The selection holds no test to run.
    #[error("no tests to run: `cargo repair` needs a failing test to work from")]
    NoTests,
    /// The package does not build; this holds the compiler's own words.
    #[error("the package does not build\n\n{0}")]
    Build(String),
    /// A file or a program could not be used.
    #[error("cannot {action} `{}`: {source}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// What the system answered.
        source: io::Error,
    },
    /// The user pressed Ctrl-C.
    #[error("interrupted")]
    Interrupted,
    /// Anything else that keeps the tool from doing its job.
    #[error("{0}")]
    Failed(String),
}

/// `result`, with `None` for a file that is not there.
pub fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Names the path in an I/O error.
pub trait IoContext<T> {
    /// Turns a failure into "cannot `action` `path`".
    fn during(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn during(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            action,
            path: path.as_ref().to_owned(),
            source,
        })
    }
}
