//! One subject as a package in a temporary folder: building it, running it, counting.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::subject::Style;

/// How a subject is compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Build {
    ReleaseOff,
    ReleaseOn,
    Debug,
}

#[derive(Debug)]
pub struct Package {
    style: Style,
    folder: TempDir,
}

impl Package {
    pub fn new(style: Style, default_features: bool) -> Result<Self> {
        let folder = TempDir::new()?;
        let package = Self { style, folder };
        let runtime = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../../contracts-runtime")
            .canonicalize()?;
        fs::create_dir(package.path("src"))?;
        let manifest = style.manifest(&runtime, default_features);
        fs::write(package.path("Cargo.toml"), manifest)?;
        package.write(1)?;
        timed(package.cargo().arg("fetch"))?;
        Ok(package)
    }

    /// Gives the program `methods` annotated methods.
    pub fn write(&self, methods: usize) -> Result<()> {
        let source = self.style.source(methods);
        Ok(fs::write(self.path("src/main.rs"), source)?)
    }

    /// Builds it, and says how long that took.
    pub fn build(&self, build: Build) -> Result<Duration> {
        let profile = match build {
            Build::ReleaseOff => "release",
            Build::ReleaseOn => "checked",
            Build::Debug => "dev",
        };
        let flags = self.style.flags(build != Build::ReleaseOff);
        let mut cargo = self.cargo();
        cargo.args(["build", "--profile", profile]);
        timed(cargo.env("RUSTFLAGS", flags))
    }

    /// Instructions for each call. Two runs of different lengths cancel the cost of starting.
    pub fn instructions(&self, build: Build) -> Result<u64> {
        const CALLS: u64 = 100_000;
        self.build(build)?;
        // A figure means nothing unless the build checks, or does not, as intended.
        let broken_run = self.program(build).args(["1", "broken"]).output()?;
        let checks = !broken_run.status.success();
        let should_check = build != Build::ReleaseOff && !matches!(self.style, Style::None);
        let name = self.style.name();
        ensure!(
            checks == should_check,
            "{name} in {build:?} checks: {checks}"
        );
        let count = |calls: u64| -> Result<u64> {
            let mut command = Command::new("valgrind");
            command
                .arg("--tool=callgrind")
                .arg(self.program(build).get_program())
                .arg(calls.to_string());
            let output = command
                .current_dir(&self.folder)
                .env_remove("CONTRACTS_TRACE")
                .output()
                .context("cannot run valgrind")?;
            let log = String::from_utf8(output.stderr)?;
            let total = log.lines().find_map(|line| line.split_once("Collected : "));
            Ok(total.context("valgrind gave no count")?.1.trim().parse()?)
        };
        Ok((count(2 * CALLS)? - count(CALLS)? + CALLS / 2) / CALLS)
    }

    /// The time of one call in a release build that checks and writes a trace.
    pub fn traced_call(&self) -> Result<Duration> {
        const CALLS: u32 = 5_000_000;
        self.build(Build::ReleaseOn)?;
        let mut program = self.program(Build::ReleaseOn);
        program.arg(CALLS.to_string());
        program.env("CONTRACTS_TRACE", self.path("trace"));
        Ok(timed(&mut program)? / CALLS)
    }

    fn program(&self, build: Build) -> Command {
        let folder = match build {
            Build::ReleaseOff => "release",
            Build::ReleaseOn => "checked",
            Build::Debug => "debug",
        };
        Command::new(self.path("target").join(folder).join("subject"))
    }

    fn cargo(&self) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", self.path("target"));
        // With a cache, rebuilding unchanged source would measure the cache.
        command.env("CARGO_INCREMENTAL", "0");
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn timed(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let output = command.output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{stderr}");
    Ok(start.elapsed())
}
