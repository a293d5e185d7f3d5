//! One test binary, as cargo has built it and would start it.

use std::time::Duration;

use cargo_metadata::Artifact;
use itertools::Itertools;
use repair_model::error::{Error, Result};

use super::libtest::{self, TestArguments};
use crate::Lab;
use crate::cargo::helper::PROBE_CRATE;
use crate::cargo::launch::Launch;
use crate::process::{self, Limits};
use crate::workspace::scratch;

/// One test binary.
#[derive(Debug)]
pub struct Target {
    /// What names it on cargo's command line.
    pub(super) flag: String,
    /// What has cargo build it, and nothing that the user's own choice leaves out.
    pub(crate) build_flags: Vec<String>,
    pub(super) launch: Launch,
    pub(super) has_harness: bool,
    /// What `cargo test` would pass to it.
    pub(super) arguments: Vec<String>,
}

impl Target {
    /// Whether the user has asked that its tests run one at a time.
    pub(super) fn is_serial(&self, given: &TestArguments) -> bool {
        let mut variables = self.launch.environment.iter();
        let variable = variables.find(|(name, _)| name == "RUST_TEST_THREADS");
        let configured = variable.and_then(|(_, it)| it.to_str());
        given.threads.as_deref().or(configured) == Some("1")
    }

    /// The tests that `cargo test` would run.
    pub(super) fn tests(&self) -> Result<Vec<String>> {
        let mut names = self.list(None)?;
        let runs_ignored = |word: &String| word == "--ignored" || word == "--include-ignored";
        if !self.arguments.iter().any(runs_ignored) {
            let ignored = self.list(Some("--ignored"))?;
            names.retain(|it| !ignored.contains(it));
        }
        Ok(names)
    }

    fn list(&self, option: Option<&str>) -> Result<Vec<String>> {
        let mut command = self.launch.command();
        command.args(["--list", "--format=terse"]);
        command.args(option).args(&self.arguments);
        let listed = process::capture(command, Limits::for_test(Duration::from_secs(60)))?;
        if listed.passed() {
            return Ok(libtest::listed(&listed.stdout).map(str::to_owned).collect());
        }
        Err(match listed.stderr.strip_prefix("error: ") {
            Some(complaint) => Error::Usage(format!(
                "the tests refuse the words after `--`: {}",
                complaint.trim_end()
            )),
            None => Error::Failed(format!(
                "cannot list the tests of `{}`: {}",
                self.flag, listed.stderr
            )),
        })
    }
}

impl Lab<'_> {
    /// The binary of `artifact`, which is one of `all` that cargo has chosen.
    pub(super) fn target(
        &self,
        (artifact, launch): &(Artifact, Launch),
        all: &[(Artifact, Launch)],
    ) -> Target {
        let flag = flag(&artifact.target);
        // `--lib` also selects a library with `test = false`, and a name may be that of other members' targets.
        let namesakes = self.workspace.selected().flat_map(|it| &it.targets);
        let namesakes = namesakes.filter(|it| !it.is_custom_build() && self::flag(it) == flag);
        let artifacts = all.iter().map(|(it, _)| it);
        let chosen = artifacts.filter(|it| self::flag(&it.target) == flag);
        let is_exact = namesakes.count() <= chosen.unique_by(|it| &it.package_id).count();
        let has_harness = has_harness(artifact).unwrap_or(true);
        let words = &self.selection.test_arguments;
        Target {
            build_flags: match self.selection.targets.flags() {
                _ if is_exact => vec![flag.clone()],
                flags if flags.is_empty() => vec!["--tests".to_owned()],
                flags => flags,
            },
            arguments: match has_harness {
                // Added tests were chosen when they were written.
                _ if artifact.target.name.starts_with(PROBE_CRATE) => Vec::new(),
                true => TestArguments::new(words).all(),
                false => words.clone(),
            },
            launch: launch.clone(),
            flag,
            has_harness,
        }
    }
}

/// The table of a manifest that lists such targets; none for a library.
fn table(target: &cargo_metadata::Target) -> Option<&'static str> {
    let tables = [
        (target.is_test(), "test"),
        (target.is_bin(), "bin"),
        (target.is_example(), "example"),
        (target.is_bench(), "bench"),
    ];
    tables.into_iter().find_map(|(is, name)| is.then_some(name))
}

fn flag(target: &cargo_metadata::Target) -> String {
    table(target).map_or("--lib".to_owned(), |it| format!("--{it}={}", target.name))
}

/// Cargo's messages leave this setting out.
fn has_harness(artifact: &Artifact) -> Option<bool> {
    let target = &artifact.target;
    let manifest = scratch::read_manifest(artifact.manifest_path.as_std_path())?;
    let name = |it: &toml_edit::Item| it.get("name")?.as_str().map(str::to_owned);
    let settings = match table(target) {
        None => manifest.get("lib")?,
        Some(table) => {
            let mut listed = (0..).map_while(|index| manifest.get(table)?.get(index));
            listed.find(|it| name(it).as_ref() == Some(&target.name))?
        }
    };
    settings.get("harness")?.as_bool()
}
