//! The one place where results and errors become exit statuses.

use std::process::ExitCode;

use repair_model::error::Error;
use repair_model::findings::Findings;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// No fault is left, or the command did what it was asked to.
    Success = 0,
    /// The tool could not do its job.
    Failed = 1,
    /// The request cannot be met as it stands.
    Usage = 2,
    /// There are faults, each with a fix.
    Fixable = 3,
    /// Some fault has no fix.
    Unfixed = 4,
    /// The package does not build.
    DoesNotBuild = 5,
    /// The user pressed Ctrl-C; the number is the one that shells report for it.
    Interrupted = 130,
}

impl Status {
    /// The status of a run, whose first fixes may have been `applied`.
    pub fn of_run(findings: &Findings, applied: bool) -> Self {
        if findings.faults.is_empty() || applied && findings.cures_all {
            Self::Success
        } else if findings.faults.iter().any(|fault| fault.fixes.is_empty()) {
            Self::Unfixed
        } else {
            Self::Fixable
        }
    }
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        match error {
            Error::Usage(_) | Error::NoTests => Self::Usage,
            Error::Build(_) => Self::DoesNotBuild,
            Error::Io { .. } | Error::Failed(_) => Self::Failed,
            Error::Interrupted => Self::Interrupted,
        }
    }
}

impl From<&clap::Error> for Status {
    fn from(error: &clap::Error) -> Self {
        // To clap, `--help` and `--version` are errors too.
        if error.use_stderr() {
            Self::Usage
        } else {
            Self::Success
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::samples::{change, fault, findings};

    #[test]
    fn a_run_succeeds_only_when_no_fault_is_left() {
        let fixed = || fault("a", "a", [change("lib.rs", "a", &[("a", "b")])]);
        let unfixed = || fault("a", "a", []);
        // The faults, whether their fixes cure all, and the status without and with `--apply`.
        for (faults, cures_all, expected) in [
            (vec![], false, [0, 0]),
            (vec![fixed()], true, [3, 0]),
            (vec![fixed()], false, [3, 3]),
            (vec![fixed(), unfixed()], false, [4, 4]),
        ] {
            let mut findings = findings(faults);
            findings.cures_all = cures_all;
            let statuses = [false, true].map(|applied| Status::of_run(&findings, applied) as u8);
            assert_eq!(statuses, expected);
        }
    }
}
