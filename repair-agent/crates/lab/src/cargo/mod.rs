//! Builds in the scratch copy.

mod diagnostics;
pub mod helper;
pub mod probe_crate;

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::Ordering;

use cargo_metadata::Message;
use itertools::Itertools;
use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::{Error, IoContext, Result};

use crate::process::{self, Finished, Limits};
use crate::{Lab, Target, workspace};

/// How source is compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// As the user's own build would, with their lints.
    Plain,
    /// With the probe crate in reach, and no lints.
    Woven,
}

impl Lab<'_> {
    /// Builds the test binaries of `targets` with `texts` in place. No errors means success.
    pub fn build(&self, texts: &Texts, mode: Mode, targets: &[&Target]) -> Result<Vec<Diagnostic>> {
        let flags = targets.iter().map(|target| target.flag.clone()).unique();
        Ok(self.build_with(texts, mode, flags)?.0)
    }

    /// Builds all that `cargo test` would build for the user, with `texts` in place.
    pub fn build_all(&self, texts: &Texts) -> Result<Vec<Diagnostic>> {
        Ok(self.build_with(texts, Mode::Plain, self.target_flags())?.0)
    }

    /// Builds the programs and libraries that hold `texts`, as the user would, and no test.
    pub fn compile(&self, texts: &Texts) -> Result<Vec<Diagnostic>> {
        let packages = texts
            .keys()
            .filter_map(|it| self.workspace.package_of(it))
            .map(|it| format!("--package={}", it.name));
        let has_example = texts
            .keys()
            .any(|path| path.split('/').any(|part| part == "examples"));
        let mut command = self.cargo("build", Mode::Plain)?;
        command
            .args(packages.unique().filter(|_| !self.selection.workspace))
            .args(has_example.then_some("--all-targets"));
        Ok(self.run_build(command, texts)?.0)
    }

    pub(crate) fn cargo_test(&self, mode: Mode) -> Result<Command> {
        self.cargo("test", mode)
    }

    /// Cargo on the copy, with the user's choice of packages and features.
    ///
    /// It runs in the user's folder, so that it finds their configuration and toolchain.
    fn cargo(&self, verb: &str, mode: Mode) -> Result<Command> {
        let (selection, mut command) = (self.selection, workspace::cargo());
        let manifest = &self.workspace.manifest;
        let manifest = self.scratch.root.join(
            manifest
                .strip_prefix(&self.workspace.root)
                .unwrap_or(manifest),
        );
        command.arg(verb).arg("--manifest-path").arg(manifest);
        command.args(
            selection
                .packages
                .iter()
                .map(|spec| format!("--package={spec}")),
        );
        command.args(
            selection
                .features
                .iter()
                .map(|list| format!("--features={list}")),
        );
        command.args(selection.jobs.map(|jobs| format!("--jobs={jobs}")));
        let switches = [
            (selection.workspace, "--workspace"),
            (selection.all_features, "--all-features"),
            (selection.no_default_features, "--no-default-features"),
            (selection.offline, "--offline"),
            (selection.locked, "--locked"),
        ];
        command.args(
            switches
                .into_iter()
                .filter_map(|(on, flag)| on.then_some(flag)),
        );
        command
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_BUILD_BUILD_DIR", &self.target)
            .env("RUSTC_WORKSPACE_WRAPPER", own_path()?)
            .env(helper::PROBE_FOLDER, &self.probe.folder)
            .envs((mode == Mode::Woven).then_some((helper::WOVEN, "1")))
            // A backtrace makes a failing test forty times slower, and a snapshot test that may
            // update itself approves anything.
            .envs([
                ("RUST_BACKTRACE", "0"),
                ("INSTA_UPDATE", "no"),
                ("CONTRACTS_POLICY", "panic"),
            ])
            .env_remove("CONTRACTS_TRACE");
        for approving in ["INSTA_FORCE_PASS", "SNAPSHOTS", "TRYBUILD", "UPDATE_EXPECT"] {
            command.env_remove(approving);
        }
        Ok(command)
    }

    /// The user's choice of targets; empty for cargo's default.
    pub(crate) fn target_flags(&self) -> Vec<String> {
        let tests = self
            .selection
            .tests
            .iter()
            .map(|name| format!("--test={name}"));
        self.selection
            .lib
            .then(|| "--lib".to_owned())
            .into_iter()
            .chain(tests)
            .collect()
    }

    /// The errors, and the programs that were built.
    pub(crate) fn build_with(
        &self,
        texts: &Texts,
        mode: Mode,
        flags: impl IntoIterator<Item = String>,
    ) -> Result<(Vec<Diagnostic>, Vec<PathBuf>)> {
        let mut command = self.cargo_test(mode)?;
        command.arg("--no-run").args(flags);
        self.run_build(command, texts)
    }

    fn run_build(
        &self,
        mut command: Command,
        texts: &Texts,
    ) -> Result<(Vec<Diagnostic>, Vec<PathBuf>)> {
        self.scratch.lay_out(texts)?;
        self.builds.fetch_add(1, Ordering::Relaxed);
        command.arg("--message-format=json");
        let finished = process::capture(command, Limits::NONE)?;
        let errors = diagnostics::errors(&finished.stdout, &self.scratch);
        log::debug!(
            "a cargo build took {:.2?}, with {} errors",
            finished.time,
            errors.len()
        );
        errors
            .iter()
            .for_each(|error| log::trace!("{} {}", error.code, error.message));
        // No fault of the package or of a candidate, though cargo reports it as one.
        let placeless = errors.iter().filter(|it| it.spans.is_empty());
        let words = placeless.map(|it| &it.rendered).join("") + &finished.stderr;
        if !finished.passed() && words.contains("No space left on device") {
            return Err(Error::Failed(format!(
                "no space is left for a build in {} and {}",
                self.target.display(),
                std::env::temp_dir().display()
            )));
        }
        if errors.is_empty() && !finished.passed() {
            return Err(self.refusal(&finished));
        }
        let programs =
            Message::parse_stream(finished.stdout.as_bytes()).filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => artifact.executable.map(PathBuf::from),
                _ => None,
            });
        Ok((errors, programs.collect()))
    }

    /// Why cargo failed before rustc had anything to say.
    fn refusal(&self, finished: &Finished) -> Error {
        let (copy, root) = (
            self.scratch.root.to_string_lossy(),
            self.workspace.root.to_string_lossy(),
        );
        let complaint = workspace::complaint(&finished.stderr).replace(&*copy, &root);
        let misuses = [
            "no test target",
            "no library target",
            "did not match any",
            "not found in workspace",
        ];
        let is_misuse = misuses.iter().any(|words| complaint.contains(words))
            || complaint
                .lines()
                .next()
                .is_some_and(|line| line.contains("feature") && line.contains("contain"));
        if is_misuse {
            Error::Usage(complaint)
        } else {
            Error::Build(complaint)
        }
    }
}

pub(crate) fn own_path() -> Result<PathBuf> {
    std::env::current_exe().during("find", "cargo-repair")
}
