//! The selected tests, and running them one to a process.

pub(crate) mod libtest;
mod target;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Index;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use itertools::Itertools;
use repair_model::compiler::{Texts, must_build};
use repair_model::error::Result;
use repair_model::evidence::TestId;

use self::libtest::TestArguments;
use crate::cargo::Built;
use crate::cargo::launch::Launch;
use crate::process::{self, Finished, Limits};
use crate::{Lab, Sandbox, locked};

pub use target::Target;

/// The tests that `cargo test` would run.
#[derive(Debug)]
pub struct Suite {
    targets: Vec<Target>,
    tests: Vec<Test>,
    /// How the doc tests are run.
    pub(crate) rustdocs: Vec<Launch>,
    sandbox: Sandbox,
    flaky: Mutex<BTreeSet<TestId>>,
    /// Whether no two tests may run at once. `turn` is then held while one does.
    pub(crate) is_serial: AtomicBool,
    turn: Mutex<()>,
    /// Whether tests get the user's `RUST_BACKTRACE`, though that makes a failing one forty times slower.
    pub(crate) has_backtraces: AtomicBool,
}

/// One test, or a whole binary that has `harness = false`.
#[derive(Debug)]
pub struct Test {
    /// As libtest lists it.
    pub name: String,
    target: usize,
    /// Whether it fails only beside the other tests of its binary, which then all run with it.
    pub(crate) needs_company: AtomicBool,
    /// Whether it passes under `cargo test` but never in a process of its own, so that it is set aside.
    pub(crate) cannot_run_alone: AtomicBool,
}

impl Suite {
    /// All tests.
    pub fn ids(&self) -> impl Iterator<Item = TestId> + use<> {
        (0..self.tests.len()).map(TestId)
    }

    /// Whether rustdoc has a library to look for doc tests in.
    pub fn has_doc_tests(&self) -> bool {
        !self.rustdocs.is_empty()
    }

    /// Marks `test` as flaky: from now on it speaks neither for nor against anything.
    pub fn set_aside(&self, test: TestId) {
        locked(&self.flaky).insert(test);
    }

    /// Whether `test` has been set aside.
    pub fn is_flaky(&self, test: TestId) -> bool {
        locked(&self.flaky).contains(&test)
    }

    /// The names of the tests that were set aside as flaky. One with a steady namesake also has its binary's flag.
    pub fn flaky_names(&self) -> Vec<String> {
        let (mut flaky, steady): (Vec<_>, Vec<_>) = self.ids().partition(|&it| self.is_flaky(it));
        flaky.retain(|&it| !self[it].cannot_run_alone.load(Ordering::Relaxed));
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

    /// A sentence for each test that does not run as the others do.
    pub fn notes(&self) -> Vec<String> {
        let note = |test: &Test| {
            let name = &test.name;
            if test.cannot_run_alone.load(Ordering::Relaxed) {
                Some(format!(
                    "`{name}` passes under `cargo test` but not alone in the sandbox, so it judged no fix; if it writes outside the workspace, `--no-sandbox` allows that"
                ))
            } else {
                let note = format!("`{name}` fails only beside the other tests of its binary");
                test.needs_company.load(Ordering::Relaxed).then_some(note)
            }
        };
        self.tests.iter().filter_map(note).collect()
    }

    /// Runs one test as it was last built, with `variables` added to its environment.
    pub fn run(
        &self,
        test: TestId,
        variables: &[(&str, OsString)],
        limits: Limits,
    ) -> Result<Finished> {
        self.start(test, &self.sandbox, variables, |it| {
            process::silently(it, limits)
        })
    }

    /// The same, and keeps what it prints.
    pub fn capture(
        &self,
        test: TestId,
        variables: &[(&str, OsString)],
        limits: Limits,
    ) -> Result<Finished> {
        self.start(test, &self.sandbox, variables, |it| {
            process::capture(it, limits)
        })
    }

    /// Whether `cargo test` would run `test` with backtraces on.
    pub(crate) fn wants_backtraces(&self, test: TestId) -> bool {
        let mut variables = self.targets[self[test].target].launch.environment.iter();
        variables.any(|(name, value)| name == "RUST_BACKTRACE" && value != "0")
    }

    /// The tests of each binary.
    pub(crate) fn by_binary(&self) -> Vec<Vec<TestId>> {
        let groups = self.ids().chunk_by(|&it| self[it].target);
        groups.into_iter().map(|(_, it)| it.collect()).collect()
    }

    /// Runs the binary of `test` as `cargo test` would, but for the tests `skipped`, and gives the tests that fail.
    ///
    /// It may write anywhere but in `protected`. `None` if it dies, or does not end in `time`.
    pub(crate) fn run_binary(
        &self,
        test: TestId,
        skipped: &[TestId],
        protected: &Path,
        time: Duration,
    ) -> Result<Option<Vec<TestId>>> {
        let target = &self.targets[self[test].target];
        let mut command = target.launch.command();
        command.args(&target.arguments);
        for name in skipped
            .iter()
            .map(|&it| &self[it].name)
            .filter(|_| target.has_harness)
        {
            // It would also skip each test that has this name in its own.
            if self
                .tests
                .iter()
                .all(|it| it.name == *name || !it.name.contains(name))
            {
                command.args(["--skip", name]);
            }
        }
        let sandbox = self.sandbox.clone().all_but(protected);
        let finished = sandbox.confine(|| process::capture(command, Limits::within(time)))?;
        let failed = match libtest::failed(&finished.stdout) {
            _ if finished.passed() => Vec::new(),
            _ if !target.has_harness => vec![&*self[test].name],
            Some(names) if !names.is_empty() => names,
            _ => return Ok(None),
        };
        let fails = |&it: &TestId| self.share_target(it, test) && failed.contains(&&*self[it].name);
        Ok(Some(self.ids().filter(fails).collect()))
    }

    /// Whether `test` passes by itself within `time`, if it may write anywhere but in `protected`.
    pub(crate) fn passes_unconfined(
        &self,
        test: TestId,
        protected: &Path,
        time: Duration,
    ) -> Result<bool> {
        let sandbox = self.sandbox.clone().all_but(protected);
        let run = |it| process::silently(it, Limits::within(time));
        Ok(self.start(test, &sandbox, &[], run)?.passed())
    }

    fn start(
        &self,
        test: TestId,
        sandbox: &Sandbox,
        variables: &[(&str, OsString)],
        run: impl FnOnce(Command) -> Result<Finished> + Send,
    ) -> Result<Finished> {
        let (test, target) = (&self[test], &self.targets[self[test].target]);
        let mut command = target.launch.command();
        if !self.has_backtraces.load(Ordering::Relaxed) {
            command.env("RUST_BACKTRACE", "0");
        }
        command.envs(variables.iter().cloned());
        command.args(target.has_harness.then_some("--nocapture"));
        if !target.has_harness || test.needs_company.load(Ordering::Relaxed) {
            command.args(&target.arguments);
        } else {
            command.args(["--include-ignored", "--test-threads=1"]);
            command.args(["--exact", &test.name]);
        }
        let is_serial = self.is_serial.load(Ordering::Relaxed);
        let _turn = is_serial.then(|| self.turn.lock());
        let finished = sandbox.confine(|| run(command))?;
        log::trace!("`{}` ran for {:.2?}", test.name, finished.time);
        Ok(finished)
    }
}

impl Index<TestId> for Suite {
    type Output = Test;

    fn index(&self, id: TestId) -> &Test {
        &self.tests[id.0]
    }
}

impl Lab<'_> {
    /// Builds the user's source, and lists its tests.
    pub fn build_suite(&self) -> Result<Suite> {
        let mut built = Built::default();
        self.first_build(|| {
            built = self.build_selected(&Texts::new())?;
            Ok(built.errors.clone())
        })?;
        self.list(built)
    }

    /// The same for the source with `texts` in place, which must build.
    pub fn suite_with(&self, texts: &Texts) -> Result<Suite> {
        let built = self.build_selected(texts)?;
        must_build(&built.errors)?;
        self.list(built)
    }

    fn list(&self, built: Built) -> Result<Suite> {
        let binaries = built.binaries;
        let targets = Vec::from_iter(binaries.iter().map(|it| self.target(it, &binaries)));
        let mut tests = Vec::new();
        for (position, (target, (artifact, _))) in targets.iter().zip(&binaries).enumerate() {
            let names = match target.has_harness {
                true => target.tests()?,
                false => vec![artifact.target.name.clone()],
            };
            let names = names.into_iter().filter(|it| self.is_chosen(artifact, it));
            tests.extend(names.map(|name| Test {
                name,
                target: position,
                needs_company: false.into(),
                cannot_run_alone: false.into(),
            }));
        }
        let given = TestArguments::new(&self.selection.test_arguments);
        Ok(Suite {
            is_serial: targets.iter().any(|it| it.is_serial(&given)).into(),
            targets,
            tests,
            // Nextest has no doc tests, so no filterset matches one.
            rustdocs: if self.chosen.is_some() {
                Vec::new()
            } else {
                built.rustdocs
            },
            sandbox: self.sandbox(true),
            flaky: Mutex::default(),
            turn: Mutex::default(),
            has_backtraces: false.into(),
        })
    }
}
