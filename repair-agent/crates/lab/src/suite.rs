//! The selected tests, and running them one to a process.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Index;
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use cargo_metadata::{Artifact, Message};
use itertools::Itertools;
use repair_model::error::{Error, Result};
use repair_model::evidence::TestId;

use crate::cargo;
use crate::cargo::helper::{self, Launch};
use crate::process::{self, Finished, Limits};
use crate::workspace::{self, scratch};
use crate::{Lab, Mode, Sandbox};

/// The selected tests, without doc tests and ignored ones.
#[derive(Debug)]
pub struct Suite {
    targets: Vec<Target>,
    tests: Vec<Test>,
    sandbox: Sandbox,
    flaky: Mutex<BTreeSet<TestId>>,
}

/// One test binary.
#[derive(Debug)]
pub struct Target {
    /// What selects it on cargo's command line.
    pub(crate) flag: String,
    launch: Launch,
    has_harness: bool,
}

/// One test, or a whole binary that has `harness = false`.
#[derive(Debug)]
pub struct Test {
    /// As libtest lists it.
    pub name: String,
    target: usize,
}

impl Suite {
    /// All tests.
    pub fn ids(&self) -> impl Iterator<Item = TestId> + use<> {
        (0..self.tests.len()).map(TestId)
    }

    /// Marks `test` as flaky: from now on it speaks neither for nor against anything.
    pub fn set_aside(&self, test: TestId) {
        self.flaky().insert(test);
    }

    /// Whether `test` has been set aside.
    pub fn is_flaky(&self, test: TestId) -> bool {
        self.flaky().contains(&test)
    }

    /// The names of the tests that have been set aside. One with a steady namesake also has its binary's flag.
    pub fn flaky_names(&self) -> Vec<String> {
        let (flaky, steady): (Vec<_>, Vec<_>) = self.ids().partition(|&it| self.is_flaky(it));
        let name = |test| match &self[test].name {
            name if steady.iter().any(|&other| self[other].name == *name) => {
                format!("{} {name}", self.targets[self[test].target].flag)
            }
            name => name.clone(),
        };
        flaky.into_iter().map(name).collect()
    }

    /// Whether two tests lie in one binary.
    pub fn share_target(&self, one: TestId, other: TestId) -> bool {
        self[one].target == self[other].target
    }

    /// The binaries that hold `tests`.
    pub fn targets_of(&self, tests: impl IntoIterator<Item = TestId>) -> Vec<&Target> {
        let indices = tests.into_iter().map(|test| self[test].target);
        indices.unique().map(|index| &self.targets[index]).collect()
    }

    /// Runs one test as it was last built, with `variables` added to its environment.
    pub fn run(
        &self,
        test: TestId,
        variables: &[(&str, OsString)],
        limits: Limits,
    ) -> Result<Finished> {
        self.sandbox
            .confine(|| process::silently(self.command(test, variables), limits))
    }

    /// The same, and keeps what it prints.
    pub fn capture(
        &self,
        test: TestId,
        variables: &[(&str, OsString)],
        limits: Limits,
    ) -> Result<Finished> {
        self.sandbox
            .confine(|| process::capture(self.command(test, variables), limits))
    }

    /// Whether a test of the user's own source passes when it is not confined.
    pub fn passes_unconfined(&self, test: TestId, limits: Limits) -> Result<bool> {
        Ok(process::silently(self.command(test, &[]), limits)?.passed())
    }

    fn flaky(&self) -> MutexGuard<'_, BTreeSet<TestId>> {
        self.flaky.lock().expect("no holder of the lock panics")
    }

    fn command(&self, test: TestId, variables: &[(&str, OsString)]) -> Command {
        let target = &self.targets[self[test].target];
        let mut command = target.command();
        command.envs(variables.iter().map(|(name, value)| (name, value)));
        if target.has_harness {
            command.args([
                "--exact",
                "--nocapture",
                "--test-threads=1",
                &self[test].name,
            ]);
        }
        command
    }
}

impl Index<TestId> for Suite {
    type Output = Test;

    fn index(&self, id: TestId) -> &Test {
        &self.tests[id.0]
    }
}

impl Target {
    /// Whether it links to the library, and does not compile that code once more.
    pub fn is_integration_test(&self) -> bool {
        self.flag.starts_with("--test=")
    }

    fn new(artifact: &Artifact, launch: Launch) -> Self {
        let (target, name) = (&artifact.target, &artifact.target.name);
        let kinds = [
            (target.is_test(), "test"),
            (target.is_bin(), "bin"),
            (target.is_example(), "example"),
            (target.is_bench(), "bench"),
        ];
        let kind = kinds.into_iter().find_map(|(is, kind)| is.then_some(kind));
        // Cargo's metadata leaves this setting out.
        let harness =
            scratch::read_manifest(artifact.manifest_path.as_std_path()).and_then(|manifest| {
                let table = match kind {
                    None => manifest.get("lib")?,
                    Some(kind) => {
                        let tables = (0..).map_while(|index| manifest.get(kind)?.get(index));
                        { tables }.find(|table| {
                            table.get("name").and_then(toml_edit::Item::as_str) == Some(name)
                        })?
                    }
                };
                table.get("harness")?.as_bool()
            });
        let flag = kind.map_or("--lib".to_owned(), |kind| format!("--{kind}={name}"));
        Self {
            flag,
            launch,
            has_harness: harness.unwrap_or(true),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.launch.program);
        command
            .current_dir(&self.launch.folder)
            .env_clear()
            .envs(&self.launch.environment);
        command
    }

    fn list(&self, options: &[&str], filters: &[String]) -> Result<Vec<String>> {
        let mut command = self.command();
        command
            .args(["--list", "--format=terse"])
            .args(options)
            .args(filters);
        let listed = process::capture(command, Limits::for_test(Duration::from_secs(60)))?;
        if !listed.passed() {
            return Err(Error::Failed(format!(
                "cannot list the tests of `{}`: {}",
                self.flag, listed.stderr
            )));
        }
        Ok(listed
            .stdout
            .lines()
            .filter_map(|line| line.strip_suffix(": test"))
            .map(str::to_owned)
            .collect())
    }
}

impl Lab<'_> {
    /// Lists the tests of the plain build, which must have succeeded.
    pub fn suite(&self) -> Result<Suite> {
        let mut suite = Suite {
            targets: Vec::new(),
            tests: Vec::new(),
            sandbox: self.sandbox(true),
            flaky: Mutex::default(),
        };
        for (artifact, launch) in self.launches()? {
            // The filters have been applied to the doc tests for which these stand in.
            let filters = if artifact.target.name.starts_with(helper::PROBE_CRATE) {
                &[]
            } else {
                &self.selection.filters[..]
            };
            let target = Target::new(&artifact, launch);
            let names = if target.has_harness {
                let ignored = target.list(&["--ignored"], filters)?;
                target
                    .list(&[], filters)?
                    .into_iter()
                    .filter(|name| !ignored.contains(name))
                    .collect()
            } else {
                let name = artifact.target.name;
                Vec::from_iter(
                    (filters.is_empty() || filters.iter().any(|it| name.contains(it)))
                        .then_some(name),
                )
            };
            suite.tests.extend(names.into_iter().map(|name| Test {
                name,
                target: suite.targets.len(),
            }));
            suite.targets.push(target);
        }
        Ok(suite)
    }

    /// Has cargo "run" each test binary through a runner that only describes the launch.
    fn launches(&self) -> Result<Vec<(Artifact, Launch)>> {
        let host = self.probe.host();
        let runner =
            toml_edit::Array::from_iter([&*cargo::own_path()?.to_string_lossy(), helper::RUNNER]);
        let mut command = self.cargo_test(Mode::Plain)?;
        command
            .arg("--message-format=json")
            .arg(format!("--config=target.{host}.runner={runner}"));
        let flags = self.target_flags();
        command
            .args(flags.is_empty().then_some("--tests"))
            .args(flags);
        let finished = process::capture(command, Limits::NONE)?;
        if !finished.passed() {
            return Err(Error::Failed(workspace::complaint(&finished.stderr)));
        }
        let (mut artifacts, mut launches) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(finished.stdout.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::TextLine(line) => launches.extend(serde_json::from_str::<Launch>(&line)),
                _ => {}
            }
        }
        let with_artifact = |launch: Launch| {
            let is_launched = |artifact: &&Artifact| {
                artifact
                    .executable
                    .as_ref()
                    .is_some_and(|path| *path == launch.program)
            };
            Some((artifacts.iter().find(is_launched)?.clone(), launch))
        };
        Ok(launches.into_iter().filter_map(with_artifact).collect())
    }
}
