//! Runs a process under limits, in a group that never outlives the call.

pub mod platform;
pub mod reaper;
pub mod sandbox;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use process_wrap::std::ChildWrapper;
use repair_model::error::{IoContext, Result};

use crate::interrupt;

/// More output than this, on one stream, is not read.
const MOST_OUTPUT: u64 = 256 << 20;

/// What a process may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Time on the clock.
    pub wall: Option<Duration>,
    /// More time on the clock, for a process that mostly waits.
    pub patience: Duration,
    /// Time on the processors, rounded up to seconds.
    pub cpu: Option<Duration>,
    /// Bytes of writable memory.
    pub memory: Option<u64>,
}

impl Limits {
    /// For our own tools, which end by themselves.
    pub const NONE: Self = Self {
        wall: None,
        patience: Duration::ZERO,
        cpu: None,
        memory: None,
    };

    /// Only `time` on the clock.
    pub fn within(time: Duration) -> Self {
        Self {
            wall: Some(time),
            ..Self::NONE
        }
    }

    /// For a test that should be done within `time`.
    pub fn for_test(time: Duration) -> Self {
        // To ask reads several files.
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        Self {
            cpu: Some(time.mul_f64(*CORES as f64)),
            memory: Some(4 << 30),
            ..Self::within(time)
        }
    }
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// Through a signal: an abort, a stack overflow, or a limit.
    Killed,
    /// It was still running when its time was up.
    TimedOut,
}

/// A process that has ended.
#[derive(Debug, Clone)]
pub struct Finished {
    /// How.
    pub ending: Ending,
    /// After how long.
    pub time: Duration,
    /// Its standard output, if that was captured.
    pub stdout: String,
    /// Its standard error, if that was captured.
    pub stderr: String,
}

impl Finished {
    /// Whether it exited with status 0.
    pub fn passed(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

/// Runs `command` and keeps its output.
pub fn capture(mut command: Command, limits: Limits) -> Result<Finished> {
    command.stdin(Stdio::null());
    capture_in(&std::env::temp_dir(), command, limits, true)
}

/// The same, with `input` as its standard input.
pub fn filter(mut command: Command, input: &str, limits: Limits) -> Result<Finished> {
    let folder = std::env::temp_dir();
    let filled = tempfile::tempfile_in(&folder).and_then(|mut file| {
        file.write_all(input.as_bytes())?;
        file.rewind().map(|()| file)
    });
    command.stdin(filled.during("write to", &folder)?);
    capture_in(&folder, command, limits, true)
}

/// Runs `command` and keeps its standard error, by way of its working folder.
pub fn capture_errors(mut command: Command, limits: Limits) -> Result<Finished> {
    command.stdin(Stdio::null());
    let working = command.get_current_dir();
    let folder = working.map_or_else(std::env::temp_dir, Path::to_owned);
    capture_in(&folder, command, limits, false)
}

fn capture_in(
    folder: &Path,
    mut command: Command,
    limits: Limits,
    keeps_output: bool,
) -> Result<Finished> {
    // Files, unlike pipes, need no reader and cannot be held open by a stray grandchild.
    let stream = || tempfile::tempfile_in(folder).and_then(|file| Ok((file.try_clone()?, file)));
    let (out, kept_out) = stream().during("write to", folder)?;
    let (err, kept_err) = stream().during("write to", folder)?;
    command.stdout(Stdio::null()).stderr(err);
    if keeps_output {
        command.stdout(out);
    }
    let finished = run(command, limits)?;
    let text = |mut file: File| {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Finished {
        stdout: text(kept_out).during("read from", folder)?,
        stderr: text(kept_err).during("read from", folder)?,
        ..finished
    })
}

/// Runs `command` and throws its output away.
pub fn silently(mut command: Command, limits: Limits) -> Result<Finished> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    run(command, limits)
}

fn run(command: Command, limits: Limits) -> Result<Finished> {
    interrupt::check()?;
    let program = PathBuf::from(command.get_program());
    let start = Instant::now();
    let mut group = Group(platform::grouped(command).spawn().during("run", &program)?);
    reaper::tell(group.0.id(), true);
    platform::limit(group.0.id(), limits);
    let end = platform::End::of(group.0.id());
    let ending = loop {
        interrupt::check()?;
        if let Some(status) = group.0.try_wait().during("wait for", &program)? {
            break status.code().map_or(Ending::Killed, Ending::Exited);
        }
        let is_busy =
            |wall: Duration| platform::cpu_time(group.0.id()).is_some_and(|used| used > wall / 2);
        if let Some(wall) = limits.wall
            && start.elapsed() > wall
            && (start.elapsed() > wall + limits.patience || is_busy(wall))
        {
            break Ending::TimedOut;
        }
        end.wait(start.elapsed());
    };
    Ok(Finished {
        ending,
        time: start.elapsed(),
        stdout: String::new(),
        stderr: String::new(),
    })
}

struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        // This fails when the group has ended by itself.
        let _ = self.0.start_kill();
        reaper::tell(self.0.id(), false);
        let _ = self.0.wait();
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn shell(script: &str, limits: Limits) -> Finished {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        capture(command, limits).unwrap()
    }

    #[test]
    fn a_process_that_ignores_sigterm_is_stopped_on_time() {
        let limits = Limits::for_test(Duration::from_millis(50));
        let finished = shell("trap '' TERM; sleep 100", limits);
        assert_eq!(finished.ending, Ending::TimedOut);
    }

    #[test]
    fn only_a_process_that_waits_is_borne_with() {
        let limits = Limits {
            patience: Duration::from_secs(60),
            ..Limits::within(Duration::from_millis(200))
        };
        assert!(shell("sleep 0.4", limits).passed());
        assert!(shell("while :; do :; done", limits).time < limits.patience);
    }

    #[test]
    fn a_busy_process_is_stopped_by_its_cpu_limit() {
        let limits = Limits {
            cpu: Some(Duration::ZERO),
            ..Limits::NONE
        };
        assert_eq!(shell("while :; do :; done", limits).ending, Ending::Killed);
    }

    #[test]
    fn a_child_does_not_outlive_its_parent() {
        let finished = shell("sleep 100 & echo $!", Limits::NONE);
        assert!(finished.passed());
        let status = format!("/proc/{}/status", finished.stdout.trim());
        let is_gone = |_| {
            std::thread::sleep(Duration::from_millis(10));
            std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
        };
        assert!((0..500).any(is_gone));
    }
}
