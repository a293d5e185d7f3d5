//! Builds and runs `cargo-repair`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

use crate::case::Case;
use crate::process::{self, Finished};
use crate::report::Report;
use crate::{files, tree::Tree};

/// The exit statuses of a run that found faults, with a fix for each and without.
const FOUND_FAULTS: [i32; 2] = [3, 4];

/// The binary under test.
pub struct Tool {
    binary: PathBuf,
    budget: NonZeroU32,
}

/// One run of the tool.
pub struct Run {
    /// From its start to its exit.
    pub time: Duration,
    /// Its report, or the way in which it misbehaved.
    pub report: Result<Report, String>,
}

impl Tool {
    /// The binary at a path, with `budget` seconds for a case.
    pub fn at(binary: &Path, budget: NonZeroU32) -> Result<Self> {
        ensure!(
            binary.is_file(),
            "{} is not a file: `--bin` takes the path of a cargo-repair binary",
            binary.display()
        );
        let binary = std::path::absolute(binary)?;
        Ok(Self { binary, budget })
    }

    /// A release build of this repository, with `budget` seconds for a case.
    pub fn build(budget: NonZeroU32) -> Result<Self> {
        let build = Command::new("cargo")
            .current_dir(files::project())
            .args(["build", "--release", "--package=repair-agent"])
            .arg("--message-format=json-render-diagnostics")
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(build.status.success(), "cargo-repair does not build");
        let binary = Message::parse_stream(&build.stdout[..])
            .find_map(|message| match message {
                Ok(Message::CompilerArtifact(built)) if built.target.name == "cargo-repair" => {
                    built.executable
                }
                _ => None,
            })
            .context("cargo built no binary named cargo-repair")?;
        Self::at(binary.as_std_path(), budget)
    }

    /// Runs the tool on the tests of `case`, with further `flags`.
    pub fn repair(&self, case: &Case, tree: &Tree, flags: &[String]) -> Result<Run> {
        let mut command = tree.command(&self.binary);
        command
            .args(["--format=json", &format!("--budget={}", self.budget)])
            .args(&case.test_args)
            .args(flags);
        self.run(command, tree)
    }

    /// Runs `panic` on what the failing tests print.
    pub fn panic(&self, tree: &Tree) -> Result<Run> {
        let mut repro = tree.cargo(&["test", "--test=repro"]);
        let tests = process::run(repro.env("RUST_BACKTRACE", "1"), process::PATIENCE)?;
        files::write(&tree.path("target/panic.log"), tests.stdout)?;
        let mut command = tree.command(&self.binary);
        command.args(["panic", "--format=json", "target/panic.log"]);
        self.run(command, tree)
    }

    fn run(&self, mut command: Command, tree: &Tree) -> Result<Run> {
        // The budget starts only after the tool's first build.
        let budget = Duration::from_secs(self.budget.get().into());
        let limit = budget * 3 / 2 + Duration::from_secs(120);
        let finished = process::run(&mut command, limit)?;
        Ok(Run {
            time: finished.time,
            report: if tree.has_changes_in(".")? {
                Err("it changed the package's files".into())
            } else {
                report(&finished)
            },
        })
    }
}

fn report(finished: &Finished) -> Result<Report, String> {
    if !FOUND_FAULTS.map(Some).contains(&finished.code()) {
        let complaint = finished.stderr.trim().lines().last().unwrap_or_default();
        return Err(format!("{}: {complaint}", finished.ending()));
    }
    serde_json::from_str(&finished.stdout).map_err(|error| format!("unreadable report: {error}"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn defect(script: &str) -> Option<String> {
        let finished = process::run(Command::new("sh").args(["-c", script]), process::PATIENCE);
        report(&finished.unwrap()).err()
    }

    #[test]
    fn only_a_readable_report_of_faults_is_accepted() {
        let print = r#"echo '{"faults": []}'; echo 'last words' >&2"#;
        assert_eq!(defect(&format!("{print}; exit 3")), None);
        assert_eq!(defect(&format!("{print}; exit 4")), None);
        assert_eq!(defect(print).unwrap(), "exit status: 0: last words");
        let unreadable = defect("echo '{}'; exit 3").unwrap();
        assert!(unreadable.starts_with("unreadable report: missing field `faults`"));
    }
}
