//! Builds in the scratch copy.
//!
//! Each build is a `cargo test` whose runner and rustdoc are this binary. So cargo selects the targets and
//! says how it would start each, and nothing runs.

mod compile_time;
pub mod config;
mod diagnostics;
pub mod helper;
pub mod launch;
mod messages;
mod mode;
pub mod probe_crate;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::{Itertools, chain};
use repair_model::compiler::{Diagnostic, Texts};
use repair_model::error::{Error, IoContext, Result};

use crate::process::{self, Finished, Limits};
use crate::{Lab, Target, locked, workspace};

pub(crate) use messages::Built;
pub use mode::Mode;

/// The variables with which snapshot tests approve anything.
const APPROVING: [&str; 4] = ["INSTA_FORCE_PASS", "SNAPSHOTS", "TRYBUILD", "UPDATE_EXPECT"];

/// A block with a late error, so that a build in which all else compiles stops before it generates code.
pub(crate) const STOP: &str = "{ let __a = &mut 0; let __b = &mut *__a; *__a = 1; *__b = 2; }";

impl Lab<'_> {
    /// Builds the test binaries of `targets` with `texts` in place. No errors means success.
    pub fn build(&self, texts: &Texts, mode: Mode, targets: &[&Target]) -> Result<Vec<Diagnostic>> {
        let command = self.build_command(targets, &[]);
        Ok(self.run_build(command, texts, mode)?.errors)
    }

    /// Builds all that `cargo test` would build for the user, with `texts` in place.
    pub fn build_all(&self, texts: &Texts) -> Result<Vec<Diagnostic>> {
        Ok(self.build_selected(texts)?.errors)
    }

    /// Builds the programs and libraries that hold `texts`, as the user would, and no test.
    pub fn compile(&self, texts: &Texts) -> Result<Vec<Diagnostic>> {
        let packages = texts.keys().filter_map(|it| self.workspace.package_of(it));
        let packages = packages.map(|it| format!("--package={}", it.name)).unique();
        let has_example = texts.keys().any(|it| it.split('/').contains("examples"));
        let mut command = self.cargo("build");
        command.args(packages.filter(|_| !self.selection.workspace));
        command.args(has_example.then_some("--all-targets"));
        Ok(self.run_build(command, texts, Mode::Plain)?.errors)
    }

    /// Builds the user's choice of targets, and the tests that were added to the copy.
    pub(crate) fn build_selected(&self, texts: &Texts) -> Result<Built> {
        let flags = self.selection.targets.flags();
        let mut built = self.build_with(texts, Mode::Plain, &flags)?;
        let targets = built.binaries.iter().map(|(it, _)| &it.target);
        let is_built = |name: &str| targets.clone().any(|target| target.name == name);
        let added = locked(&self.added_tests).clone();
        let files = added.iter().map(Path::new);
        let names = files.filter_map(|it| it.file_stem()?.to_str());
        let left_out = names.filter(|it| !is_built(it));
        let left_out = left_out.map(|it| format!("--test={it}")).collect_vec();
        if built.errors.is_empty() && !left_out.is_empty() {
            let more = self.build_with(texts, Mode::Plain, &left_out)?;
            built.errors = more.errors;
            built.binaries.extend(more.binaries);
        }
        Ok(built)
    }

    /// Builds the targets that `flags` select.
    pub(crate) fn build_with(
        &self,
        texts: &Texts,
        mode: Mode,
        flags: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Built> {
        let mut command = self.cargo("test");
        command.args(flags);
        self.run_build(command, texts, mode)
    }

    /// Cargo on the copy, with the user's choice of packages and their way to build.
    fn cargo(&self, verb: &str) -> Command {
        let (workspace, scratch) = (self.workspace, &self.scratch);
        let manifest = workspace.manifest.strip_prefix(&workspace.root);
        let manifest = scratch.root.join(manifest.unwrap_or(&workspace.manifest));
        let mut command = workspace::cargo();
        command.args([verb, "--message-format=json", "--manifest-path"]);
        command.arg(manifest).args(self.selection.package_flags());
        command.args(self.selection.build_flags());
        command.current_dir(&scratch.working_folder);
        command.env("PWD", &scratch.working_folder);
        command.env("CARGO_TARGET_DIR", &self.target);
        command.env("CARGO_BUILD_BUILD_DIR", &self.target);
        command.env("INSTA_UPDATE", "no");
        command.env("CONTRACTS_POLICY", "panic");
        command.env_remove("CONTRACTS_TRACE");
        for name in APPROVING {
            command.env_remove(name);
        }
        command
    }

    /// Makes this binary the wrapper, the runner and the rustdoc of `cargo`. Gives the variables that do so.
    fn interpose(&self, cargo: &mut Command, mode: Mode) -> Result<Vec<(OsString, OsString)>> {
        let (config, own) = (&self.config, own_path()?);
        let mut variables: Vec<(OsString, OsString)> = Vec::new();
        let mut set = |name: &str, value: &OsStr| variables.push((name.into(), value.into()));
        set("RUSTC_WORKSPACE_WRAPPER", own.as_ref());
        set("RUSTDOC", own.as_ref());
        set(helper::PROBE_FOLDER, self.probe.folder.as_ref());
        set(helper::USER_RUSTDOC, config.rustdoc.as_ref());
        if let Some(wrapper) = &config.wrapper {
            set(helper::USER_WRAPPER, wrapper.as_ref());
        }
        for (name, value) in self.wrapper_variables(mode) {
            set(name, value.as_ref());
        }
        // A variable replaces a configured runner of either form, but cargo splits it at spaces.
        let mut program = own.to_string_lossy();
        if program.contains(char::is_whitespace) {
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = chain!(own.parent().map(Path::to_owned), env::split_paths(&path));
            set("PATH", &env::join_paths(folders).unwrap_or(path));
            program = own.file_name().unwrap_or_default().to_string_lossy();
        }
        for platform in config.runners.keys() {
            let words = [&*program, helper::RUNNER, platform];
            let key = platform.to_uppercase().replace(['-', '.'], "_");
            let name = format!("CARGO_TARGET_{key}_RUNNER");
            set(&name, words.join(" ").as_ref());
            if let Some(given) = config.given_runners.get(platform) {
                let value = match given.as_str() {
                    Some(_) => toml_edit::Value::from(words.join(" ")),
                    None => toml_edit::Value::from_iter(words),
                };
                cargo.arg(format!("--config=target.'{platform}'.runner={value}"));
            }
        }
        cargo.envs(variables.iter().cloned());
        Ok(variables)
    }

    /// Runs `command`, a cargo, with `texts` in place.
    pub(crate) fn run_build(&self, command: Command, texts: &Texts, mode: Mode) -> Result<Built> {
        self.scratch.lay_out(texts)?;
        let built = self.run_cargo(copy_of(&command), mode)?;
        if self.lint_objects(mode, &built.errors) {
            self.cap_lints();
            return self.run_cargo(command, mode);
        }
        Ok(built)
    }

    fn run_cargo(&self, mut command: Command, mode: Mode) -> Result<Built> {
        let overrides = self.interpose(&mut command, mode)?;
        let finished = process::capture(command, Limits::NONE)?;
        self.count_compiler_run(finished.time);
        let built = self.read_messages(&finished.stdout, &overrides);
        let (time, count) = (finished.time, built.all_errors().count());
        log::debug!("a cargo build took {time:.2?}, with {count} errors");
        for error in built.all_errors() {
            log::trace!("{} {}", error.code, error.message);
        }
        // No fault of the package or of a candidate, though cargo reports it as one.
        let placeless = built.all_errors().filter(|it| it.spans.is_empty());
        let words = placeless.map(|it| &it.rendered).join("") + &finished.stderr;
        if (count > 0 || !finished.passed()) && words.contains("No space left on device") {
            return Err(Error::Failed(format!(
                "no space is left for a build in {} and {}",
                self.target.display(),
                env::temp_dir().display()
            )));
        }
        if built.errors.is_empty() && !finished.passed() {
            return Err(self.refusal(&finished));
        }
        Ok(built)
    }

    /// Why cargo failed before rustc had anything to say.
    fn refusal(&self, finished: &Finished) -> Error {
        let copy = self.scratch.root.to_string_lossy();
        let root = self.workspace.root.to_string_lossy();
        let complaint = workspace::complaint(&finished.stderr).replace(&*copy, &root);
        let misuses = [
            " target named",
            " target matches",
            "no library target",
            "requires the features",
            "is not defined",
            "--exclude can only",
            "mix --doc",
            "did not match any",
            "not found in workspace",
        ];
        let headline = complaint.lines().next().unwrap_or_default();
        let lacks_feature = headline.contains("feature") && headline.contains("contain");
        if lacks_feature || misuses.iter().any(|words| complaint.contains(words)) {
            Error::Usage(complaint)
        } else {
            Error::Build(complaint)
        }
    }
}

/// A `Command` cannot be cloned.
fn copy_of(command: &Command) -> Command {
    let mut copy = Command::new(command.get_program());
    copy.args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        copy.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => copy.env(name, value),
            None => copy.env_remove(name),
        };
    }
    copy
}

pub(crate) fn own_path() -> Result<PathBuf> {
    std::env::current_exe().during("find", "cargo-repair")
}
